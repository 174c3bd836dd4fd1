package state

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Reader turns the ticks of one trace into states, in their order.
type Reader struct {
	contract *pb.Contract
	header   trace.Header
	joints   []wiring
	// imu is nil unless the trace has a mounted sensor's own orientation. carrier gives that of its body.
	imu     *pb.Mount
	carrier *Skeleton

	model modelFrame

	started bool
	// seconds and stated are the last tick's time, and its "t".
	seconds, stated float64
}

// wiring relates one of the robot's joints to the trace.
type wiring struct {
	// place is the trace's column, or -1.
	place int
	motor *pb.Motor
	// usual stands in for the channels that a tick lacks.
	usual Command
}

// NewReader is for a trace with a header.
func NewReader(c *pb.Contract, header trace.Header) *Reader {
	r := &Reader{contract: c, header: header, model: findModelFrame(c)}
	var motors map[string]*pb.Motor
	if header.MotorSpace {
		motors = contract.Motors(c)
		r.findIMU()
	}
	for _, joint := range c.Robot.Joints {
		motor := cmp.Or(motors[joint.Name], &pb.Motor{Sign: 1})
		r.joints = append(r.joints, wiring{slices.Index(header.Joints, joint.Name), motor, usualCommand(joint, motor)})
	}
	return r
}

func (r *Reader) findIMU() {
	for _, mount := range r.contract.Deployment.Mounts {
		if mount.Sensor == contract.IMU {
			r.imu = mount
			r.carrier = NewSkeleton(r.contract, nil, []string{mount.Body})
		}
	}
}

// usualCommand has NaN for each channel that is not a known constant.
func usualCommand(joint *pb.Joint, motor *pb.Motor) Command {
	constant := func(formula, name string, value *float64) float64 {
		switch {
		case formula == "0":
			return 0
		case formula == name && value != nil:
			return *value
		}
		return math.NaN()
	}
	formulas := joint.GetCommand()
	return Command{
		TargetVelocity: constant(formulas.GetVelocity(), "", nil),
		TargetTorque:   constant(formulas.GetTorque(), "", nil),
		Kp:             constant(formulas.GetKp(), "kp", cmp.Or(motor.Kp, joint.Kp)),
		Kd:             constant(formulas.GetKd(), "kd", cmp.Or(motor.Kd, joint.Kd)),
	}
}

// Read always gives a state, in which a malformed value is not known. The error is that of the first such value among
// the positions, targets, torques, stamps and poses.
func (r *Reader) Read(tick *trace.Tick) (*State, error) {
	main, further := &Fields{Tick: tick}, &Fields{Tick: tick}
	dropped, err := tick.Dropped()
	s := &State{
		Tick:     tick.Index,
		Seconds:  r.advance(further.Number("t"), dropped),
		Reset:    tick.Reset,
		Dropped:  dropped,
		Stop:     tick.Stop,
		Joints:   r.readJoints(main, further),
		Sampled:  main.Number("stamps", "sampled"),
		Inferred: main.Number("stamps", "inferred"),
		Sent:     main.Number("stamps", "sent"),
		Age:      further.Number("state_age"),
	}
	s.RootPos, s.RootQuat = r.rootPose(main, s)
	s.Reference = r.nearestFrame(main)
	s.Wanted = s.Reference
	if s.Wanted == nil || s.Wanted.AnchorQuat == nil {
		s.Wanted = r.model.read(further)
	}
	return s, cmp.Or(err, main.Err)
}

// advance follows the trace's own clock while that runs forward, and otherwise counts ticks.
func (r *Reader) advance(stated float64, dropped int) float64 {
	const longestStep, perSecond = 1e6, 1e6
	step := stated - r.stated
	if !(step > 0 && step < longestStep) {
		step = min(longestStep, float64(1+dropped)*r.header.Dt)
	}
	if r.started {
		r.seconds += step
	}
	r.started, r.stated = true, stated
	return math.Round(r.seconds*perSecond) / perSecond
}

// at is NaN for a row or a joint that the trace lacks.
func (w wiring) at(row []float64) float64 {
	if row == nil || w.place < 0 || math.Abs(row[w.place]) > math.MaxFloat32 {
		return math.NaN()
	}
	return row[w.place]
}

func (r *Reader) readJoints(main, further *Fields) []Joint {
	width := len(r.header.Joints)
	position, target := main.Numbers(width, contract.JointPos), main.Numbers(width, "target")
	torque, velocity := main.Numbers(width, contract.JointTorque), further.Numbers(width, contract.JointVel)
	targetVelocity, targetTorque := further.Numbers(width, "target_vel"), further.Numbers(width, "target_torque")
	kp, kd := further.Numbers(width, "kp"), further.Numbers(width, "kd")
	joints := make([]Joint, len(r.joints))
	for i, w := range r.joints {
		sign, scale := w.motor.Sign, contract.MotorScale(w.motor)
		channel := func(row []float64, factor, usual float64) float64 {
			if row == nil {
				return usual
			}
			return factor * w.at(row)
		}
		joints[i] = Joint{
			Position: contract.PositionAt(w.motor, w.at(position)),
			Velocity: sign * w.at(velocity) / scale,
			Torque:   sign * w.at(torque),
			Command: Command{
				Target:         contract.PositionAt(w.motor, w.at(target)),
				TargetVelocity: channel(targetVelocity, sign/scale, w.usual.TargetVelocity),
				TargetTorque:   channel(targetTorque, sign, w.usual.TargetTorque),
				Kp:             channel(kp, scale, w.usual.Kp),
				Kd:             channel(kd, scale, w.usual.Kd),
			},
		}
	}
	return joints
}

// wxyz is nil if the order is not stated.
func (r *Reader) wxyz(q []float64) []float64 {
	if q == nil || r.header.Quat == "" {
		return nil
	}
	if r.header.Quat == "wxyz" {
		return q
	}
	reordered := spatial.FromXYZW(q)
	return reordered[:]
}

func (r *Reader) rootPose(fields *Fields, s *State) (pos, quat []float64) {
	pos = fields.Numbers(3, contract.RootPos)
	quat = r.wxyz(fields.Numbers(4, contract.RootQuat))
	if r.contract.Robot.FixedBase {
		return Origin, Level
	}
	if r.imu == nil || quat == nil {
		return pos, quat
	}
	carrier := r.carrier.Poses(s.Positions(), Origin, Level)
	if carrier == nil {
		return pos, nil
	}
	sensorToRoot := spatial.Quaternion(carrier[0]).Mul(spatial.Quaternion(r.imu.QuatWxyz))
	root := spatial.Quaternion(quat).Mul(sensorToRoot.Conjugate())
	return pos, root[:]
}

func (r *Reader) nearestFrame(fields *Fields) *Frame {
	steps := fields.Numbers(0, "ref", "steps")
	if len(steps) == 0 {
		return nil
	}
	nearest := slices.Min(steps)
	if !(nearest >= 0 && nearest <= contract.MaxTicks) {
		return nil
	}
	row := func(key string, width int) []float64 {
		if values := fields.Numbers(len(steps)*width, "ref", key); values != nil {
			return values[slices.Index(steps, nearest)*width:][:width]
		}
		return nil
	}
	joints := row("joint_pos", len(r.header.Joints))
	frame := &Frame{Step: int(nearest), AnchorPos: row("anchor_pos", 3), AnchorQuat: r.wxyz(row("anchor_quat", 4))}
	for _, w := range r.joints {
		frame.Joints = append(frame.Joints, w.at(joints))
	}
	return frame
}
