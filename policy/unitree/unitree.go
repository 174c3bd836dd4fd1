// Package unitree is a [policy.Robot] for Unitree's G1, H1, H1-2 and Go2, over their low-level DDS interface.
// It has been tested against Unitree's software, and never on a robot.
//
// [Open] only listens. Nothing is sent to the motors until [Robot.Claim] has passed.
package unitree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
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

// Options says where the robot is, and how it is operated.
type Options struct {
	// Interface is the name of the network interface that leads to the robot. It is required.
	Interface string
	// Domain is 0 for a robot. unitree_mujoco uses 1.
	Domain int
	// Simulator takes states without a CRC, a tick or a variant, as unitree_mujoco sends them. It works only on loopback.
	Simulator bool

	// NeedsRemote stops the robot if the remote is off or lost.
	NeedsRemote bool
	// MaxCommand is the command that full sticks give: forward and sideways in m/s, and turning in rad/s.
	MaxCommand [3]float32
	// OnButtons, if given, is told of the buttons that have just been pressed, and of all that are down.
	// It is called for each state in which one is down, on a goroutine of the robot's, and must be quick.
	OnButtons func(pressed, held Buttons)
}

// Robot is a connection to one robot.
type Robot struct {
	contract    *pb.Contract
	options     Options
	family      family
	slots       []int64
	participant *dds.Participant
	rival       link.Rival
	// sender is nil until the motors are claimed.
	sender   sender
	switcher *switcher

	// mutex guards the rest, which is what has been received.
	mutex      sync.Mutex
	last       report
	arrivals   link.Arrivals
	wrongCRCs  int
	hasRestart bool
	// remoteAt is when the remote last gave a sign of life.
	remoteAt time.Time
}

// Setup describes the robot to [policy.Open].
func Setup(c *pb.Contract) policy.Setup {
	return policy.HardwareSetup(c, contract.JointPos, contract.JointVel, contract.JointTorque,
		contract.RootQuat, contract.RootAngVel, contract.Command)
}

// Check refuses a contract that this bus cannot carry.
func Check(c *pb.Contract) error {
	if c.GetDeployment().GetBus().GetUnitree() == nil {
		return finding.New(finding.MetadataGap, "deployment.bus.unitree", "not stated").Err()
	}
	findings := link.Check(c)
	if !contract.HasGains(c) {
		findings.Add(finding.Gains, "actuators", "Unitree's motors are sent Kp and Kd, and the contract does not know them")
	}
	return findings.Err()
}

// Open listens to the robot of a contract's deployment, and waits for its state. The caller must Close the result.
func Open(ctx context.Context, c *pb.Contract, options Options) (_ *Robot, err error) {
	if err := Check(c); err != nil {
		return nil, err
	}
	network, err := dds.FindInterface(options.Interface)
	if err != nil {
		return nil, err
	}
	if err := options.checkNetwork(network); err != nil {
		return nil, err
	}
	r := &Robot{contract: c, options: options, family: hgFamily{}, slots: contract.MotorSlots(c)}
	if r.bus().Family == pb.Unitree_GO {
		r.family = goFamily{}
	}
	if r.participant, err = dds.Join(options.Interface, options.Domain); err != nil {
		return nil, err
	}
	if err = r.family.subscribe(r.participant, r.receive); err == nil {
		err = r.awaitState(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (o Options) checkNetwork(network *net.Interface) error {
	if o.Simulator && network.Flags&net.FlagLoopback == 0 {
		return fmt.Errorf("a simulator is taken on trust only on loopback, and %q is not that", network.Name)
	}
	return nil
}

// Close leaves the network. It sends nothing: a [policy.Loop] has sent the stop when it ends.
func (r *Robot) Close() { r.participant.Close() }

func (r *Robot) bus() *pb.Unitree { return r.contract.Deployment.Bus.Unitree }

func (r *Robot) awaitState(ctx context.Context) error {
	wrongCRCs := 0
	if link.Await(ctx, link.Patience, func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		wrongCRCs = r.wrongCRCs
		return r.arrivals.HasAny()
	}) {
		return nil
	}
	if wrongCRCs > 0 {
		const wrong = "each of %d states has had a wrong CRC. If they are unitree_mujoco's, say that it is a simulator"
		return fmt.Errorf(wrong, wrongCRCs)
	}
	silence := fmt.Errorf("no state of the family %q with a running tick has come on %s in domain %d",
		contract.Word(r.bus().Family), r.options.Interface, r.options.Domain)
	return cmp.Or(context.Cause(ctx), silence)
}

func (r *Robot) receive(next *report) {
	pressed, isNew := r.accept(next)
	if held := decodeRemote(&next.remote).Held; isNew && held != 0 && r.options.OnButtons != nil {
		r.options.OnButtons(pressed, held)
	}
}

// accept drops a state with a wrong CRC, or with the tick of the one before. A robot's tick starts at 0.
func (r *Robot) accept(next *report) (pressed Buttons, isNew bool) {
	now := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.options.Simulator {
		if !next.hasRightCRC {
			r.wrongCRCs++
			return 0, false
		}
		if next.tick == r.last.tick {
			return 0, false
		}
		r.hasRestart = r.hasRestart || r.arrivals.HasAny() && int32(next.tick-r.last.tick) < 0
	}
	// A button that is down from the first has not been pressed for us.
	if r.arrivals.HasAny() {
		pressed = decodeRemote(&next.remote).Held &^ decodeRemote(&r.last.remote).Held
	}
	if next.remote != (remoteBytes{}) {
		r.remoteAt = now
	}
	r.last = *next
	r.arrivals.Note(now)
	return pressed, true
}

// Remote gives the remote's state.
func (r *Robot) Remote() Remote {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return decodeRemote(&r.last.remote)
}

// Read implements [policy.Robot]. It fills in the state even if it gives an error.
func (r *Robot) Read(state *policy.State) (age time.Duration, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for place, slot := range r.slots {
		motor := &r.last.motors[slot]
		state.JointPos[place], state.JointVel[place], state.Torque[place] = motor.Q, motor.Dq, motor.TauEst
	}
	q := &r.last.imu.Quaternion
	link.PutQuaternion(r.contract, state.RootQuat, q[0], q[1], q[2], q[3])
	copy(state.RootAngVel, r.last.imu.Gyroscope[:])
	if velocity := decodeRemote(&r.last.remote).Velocity(); len(state.Command) == len(velocity) {
		for i, share := range velocity {
			state.Command[i] = share * r.options.MaxCommand[i]
		}
	}
	now := time.Now()
	age, err = r.arrivals.Age(now, link.OldestState(r.contract))
	if r.last.linkage != 0 {
		return age, errLinkage
	}
	return age, policy.NewFault(cmp.Or(r.rival.Err(), r.robotFault(), r.motorFault(), r.remoteFault(now), err))
}

var (
	errRestart  = errors.New("its tick has gone back, as after a restart")
	errLinkage  = errors.New("it reports its ankles' and waist's motors in place of their angles (mode_pr is not 0)")
	errNoRemote = errors.New("the remote is off or lost")
)

func (r *Robot) robotFault() error {
	hasRestart := r.hasRestart
	r.hasRestart = false
	switch {
	case hasRestart:
		return errRestart
	case r.sender != nil:
		return r.variantFault()
	}
	return nil
}

func (r *Robot) variantFault() error {
	bus := r.bus()
	if r.options.Simulator || bus.Family == pb.Unitree_GO || slices.Contains(bus.Variants, int64(r.last.variant)) {
		return nil
	}
	listed := fmt.Sprint("is for ", bus.Variants)
	if len(bus.Variants) == 0 {
		listed = "lists none"
	}
	return finding.New(finding.Mismatch, "deployment.bus.unitree.variants",
		"the robot reports the variant %d, and the deployment %s", r.last.variant, listed).
		WithHint("variants differ in their joints, gearing and wrist motors: list this one only if the policy suits it").Err()
}

func (r *Robot) motorFault() error {
	// The limits of Unitree's SDK, in degrees Celsius.
	const hottestCasing, hottestWinding = 85, 120
	for place, slot := range r.slots {
		motor, joint := &r.last.motors[slot], r.contract.Deployment.Motors[place].Joint
		switch {
		case motor.fault != 0:
			return fmt.Errorf("the motor of %q reports the error %#x", joint, motor.fault)
		case motor.casing > hottestCasing || motor.winding > hottestWinding:
			return fmt.Errorf("the motor of %q is too hot, at %d °C", joint, max(motor.casing, motor.winding))
		}
	}
	return nil
}

// remoteFault waits as long as Unitree's SDK does. The sticks give 0 meanwhile.
func (r *Robot) remoteFault(now time.Time) error {
	const longestSilence = 3 * time.Second
	if r.options.NeedsRemote && now.Sub(r.remoteAt) > longestSilence {
		return errNoRemote
	}
	return nil
}

// Claim lets Write send. It refuses if the hardware is not the deployment's, if the built-in controller is
// on, or if another program commands the motors. From then on, such a program stops the robot.
func (r *Robot) Claim(ctx context.Context) error {
	if err := r.checkHardware(); err != nil {
		return err
	}
	if name, err := r.BuiltInController(ctx); err != nil {
		return err
	} else if name != "" {
		return fmt.Errorf("%w: %q", ErrBuiltInController, name)
	}
	if err := r.family.watch(r.participant, &r.rival); err != nil {
		return err
	}
	if err := r.rival.Listen(ctx); err != nil {
		return err
	}
	return r.announce(ctx, link.RobotAlone)
}

// checkHardware tells a motor from an empty slot by its temperature.
func (r *Robot) checkHardware() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	last := int(slices.Max(r.slots))
	for slot := len(r.last.motors) - 1; slot > last; slot-- {
		if motor := &r.last.motors[slot]; max(motor.casing, motor.winding) > 0 {
			return finding.New(finding.JointOrder, "deployment.motors",
				"the robot has a motor in slot %d, and the deployment ends at slot %d", slot, last).
				WithHint(`mark each empty slot with "-", and give joints that the policy lacks in deployment.robot and held`).Err()
		}
	}
	return r.variantFault()
}

// ClaimForStop is Claim for a process that stands by to send the stop in place of another. It ignores other programs.
func (r *Robot) ClaimForStop(ctx context.Context) error {
	return r.announce(ctx, link.RobotAndClaimant)
}

func (r *Robot) announce(ctx context.Context, readers int) error {
	sender, err := r.family.newSender(r.participant)
	if err != nil {
		return err
	}
	if !link.Await(ctx, link.Patience, func() bool { return sender.Readers() >= readers }) {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w %s", link.ErrUnheard, commandTopic))
	}
	for place, slot := range r.slots {
		sender.target(slot).Mode = 1
		if modes := r.bus().MotorMode; modes != nil {
			sender.target(slot).Mode = uint8(modes[place])
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.sender = sender
	return nil
}

// Write implements [policy.Robot]. It sends nothing while another program does, and only the stop to another variant.
func (r *Robot) Write(command *policy.Command) error {
	r.mutex.Lock()
	sender, variant, refusal := r.sender, r.last.variant, r.rival.Err()
	if refusal == nil && !command.Stopped {
		refusal = r.variantFault()
	}
	r.mutex.Unlock()
	if sender == nil {
		return link.ErrUnclaimed
	}
	if refusal != nil {
		return refusal
	}
	for place, slot := range r.slots {
		target := sender.target(slot)
		target.Q, target.Dq, target.Tau = command.Position[place], command.Velocity[place], command.Torque[place]
		target.Kp, target.Kd = command.Kp[place], command.Kd[place]
	}
	return sender.send(variant)
}
