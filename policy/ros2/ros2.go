// Package ros2 is a [policy.Robot] for the topics of ROS 2 that a contract's deployment names. It speaks DDS itself,
// and needs no ROS. It has been tested against rclpy, and never on a robot.
//
// [Open] only listens. Nothing is sent to the motors until [Robot.Claim] has passed.
package ros2

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/dds"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options says where the robot is.
type Options struct {
	// Interface is the name of the network interface that leads to the robot, or "lo". It is required.
	Interface string
	// Domain is the robot's ROS_DOMAIN_ID.
	Domain int
}

// Robot is a connection to one robot.
type Robot struct {
	contract    *pb.Contract
	bus         *pb.ROS2
	places      map[string]int
	participant *dds.Participant
	outlets     []*outlet
	// rival is one on any of the outlets.
	rival     link.Rival
	isClaimed bool

	// mutex guards the rest, which is what has been received.
	mutex       sync.Mutex
	joints      []joint
	imu         source
	orientation [4]float32
	gyro        [3]float32
	command     [3]float32
	commandAt   time.Time
}

// source is what one publisher gives. Several may each give some of the joints.
type source struct {
	link.Arrivals
	stamp stamp
}

// accept drops a message with the stamp of the one before. A publisher may leave all its stamps at zero.
func (s *source) accept(next stamp, now time.Time) bool {
	if next == s.stamp && next != (stamp{}) {
		return false
	}
	s.stamp = next
	s.Note(now)
	return true
}

type joint struct {
	source
	position, velocity, effort float32
}

// Open listens to the robot of a contract's deployment, and waits for its state. The caller must Close the result.
func Open(ctx context.Context, c *pb.Contract, options Options) (_ *Robot, err error) {
	if err := Check(c); err != nil {
		return nil, err
	}
	motors := contract.MotorOrder(c)
	r := &Robot{contract: c, bus: c.Deployment.Bus.Ros2, places: contract.Positions(motors)}
	r.joints, r.outlets = make([]joint, len(motors)), newOutlets(r.bus)
	if r.participant, err = dds.Join(options.Interface, options.Domain); err != nil {
		return nil, err
	}
	if err = r.subscribe(); err == nil && !link.Await(ctx, link.Patience, func() bool { return r.missing() == "" }) {
		silence := fmt.Errorf("%s, on %s in domain %d", r.missing(), options.Interface, options.Domain)
		err = cmp.Or(context.Cause(ctx), silence)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close leaves the network. It sends nothing: a [policy.Loop] has sent the stop when it ends.
func (r *Robot) Close() { r.participant.Close() }

func (r *Robot) subscribe() error {
	reliability := dds.BestEffort
	if r.bus.Subscribe == pb.ROS2_RELIABLE {
		reliability = dds.Reliable
	}
	err := dds.Subscribe(r.participant, onWire(r.bus.JointState), reliability, r.receiveJoints)
	if err == nil && r.bus.Imu != "" {
		err = dds.Subscribe(r.participant, onWire(r.bus.Imu), reliability, r.receiveIMU)
	}
	if err == nil && r.bus.Twist != "" {
		err = dds.Subscribe(r.participant, onWire(r.bus.Twist), reliability, r.receiveTwist)
	}
	return err
}

// missing says what has not arrived yet.
func (r *Robot) missing() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	isThere := func(name string) bool { return r.joints[r.places[name]].HasAny() }
	switch absent := slices.DeleteFunc(contract.MotorOrder(r.contract), isThere); {
	case len(absent) > 0:
		return fmt.Sprintf("no JointState on %s has given %s", r.bus.JointState, finding.Some(absent, 3))
	case r.bus.Imu != "" && !r.imu.HasAny():
		return "no Imu has come on " + r.bus.Imu
	}
	return ""
}

func (r *Robot) receiveJoints(message *jointState) {
	now := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	names := message.Name.View()
	// Each list is as long as the names, or empty.
	value := func(list dds.Sequence[float64], i int) float32 {
		if len(list.View()) != len(names) {
			return link.Unknown
		}
		return float32(list.View()[i])
	}
	for i, name := range names {
		place, isOurs := r.places[name.View()]
		if isOurs && r.joints[place].accept(message.Header.Stamp, now) {
			j := &r.joints[place]
			j.position, j.velocity, j.effort = value(message.Position, i), value(message.Velocity, i), value(message.Effort, i)
		}
	}
}

func (r *Robot) receiveIMU(message *imu) {
	now := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.imu.accept(message.Header.Stamp, now) {
		measured(r.orientation[:], message.Orientation[:], message.OrientationCovariance)
		measured(r.gyro[:], message.AngularVelocity[:], message.AngularVelocityCovariance)
	}
}

func measured(to []float32, from []float64, covariance [9]float64) {
	for i, value := range from {
		to[i] = float32(value)
		if covariance[0] == -1 {
			to[i] = link.Unknown
		}
	}
}

func (r *Robot) receiveTwist(message *twist) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.command = [3]float32{float32(message.Linear[0]), float32(message.Linear[1]), float32(message.Angular[2])}
	r.commandAt = time.Now()
}

// Velocity gives the last Twist's forward speed, sideways speed and rate of turning.
// They are 0 if none has come for half a second.
func (r *Robot) Velocity() [3]float32 {
	const longestSilence = 500 * time.Millisecond
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.commandAt) > longestSilence {
		return [3]float32{}
	}
	return r.command
}

// Read implements [policy.Robot]. The age is the time since the oldest part of the state arrived.
func (r *Robot) Read(state *policy.State) (age time.Duration, err error) {
	if velocity := r.Velocity(); r.bus.Twist != "" && len(state.Command) == len(velocity) {
		copy(state.Command, velocity[:])
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now, limit := time.Now(), link.OldestState(r.contract)
	if r.bus.Imu != "" {
		q := &r.orientation
		link.PutQuaternion(r.contract, state.RootQuat, q[3], q[0], q[1], q[2])
		copy(state.RootAngVel, r.gyro[:])
		age, err = r.imu.Age(now, limit)
	}
	for place := range r.joints {
		j := &r.joints[place]
		state.JointPos[place], state.JointVel[place], state.Torque[place] = j.position, j.velocity, j.effort
		own, dropped := j.Age(now, limit)
		age, err = max(age, own), cmp.Or(err, dropped)
	}
	return age, policy.NewFault(cmp.Or(r.rival.Err(), err))
}
