// Package impact says how much a change matters. It runs two controllers on the states of one recorded run, and
// measures how far their commands lie apart.
package impact

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Side is a controller with its network. Either both sides have a network, or neither has.
type Side struct {
	*lower.Controller
	// Network is nil if the recorded outputs are to stand in for it.
	Network *network.Network
}

// Result is the new side less the old.
type Result struct {
	Ticks int `json:"ticks"`
	// RanNetworks is false if both sides were given the recorded outputs.
	RanNetworks bool `json:"ran_networks"`
	// OwnActions tells that the networks saw different earlier actions, each its own.
	OwnActions bool `json:"own_actions"`
	// A difference is nil if no joint has that. Target is of position joints, and TargetVelocity of velocity joints.
	Target         *Difference `json:"target,omitempty"`
	TargetVelocity *Difference `json:"target_velocity,omitempty"`
	Torque         *Difference `json:"torque,omitempty"`
	// Channels has the named ones.
	Channels map[string]*Difference `json:"channels,omitempty"`
	// NotCompared words what these figures do not cover.
	NotCompared []string `json:"not_compared"`
}

// ErrNeedsNetwork ends a comparison without networks, once the two sides give them different inputs.
var ErrNeedsNetwork = errors.New("the network's inputs differ, and the recorded outputs fit only one side")

// comparison is a Result in the making.
type comparison struct {
	Result
	old, new  *runner
	header    trace.Header
	translate translation
	// joints are those that both sides command, and that the trace has.
	joints []joint
	// lacksTorque says why the torque cannot be computed, or is "".
	lacksTorque string
}

// runner is a side that is under way.
type runner struct {
	*replay.Driver
	Side
	step *replay.Step
}

// joint has its places in each side's commands, and in the trace.
type joint struct {
	name                  string
	inOld, inNew, inTrace int
	mode                  pb.Joint_Mode
}

// Measure runs both sides. A trace that does not suit one of them gives a finding.List.
func Measure(older, newer Side, sameWeights bool, ticks *trace.Reader) (_ *Result, err error) {
	header := ticks.Header
	c := &comparison{header: header, old: &runner{Side: older}, new: &runner{Side: newer}}
	c.RanNetworks = older.Network != nil
	c.translate = translationOf(older, newer, sameWeights)
	// A trace need not hold the pictures that would show this.
	if !c.RanNetworks && imagesDigest(older.Contract) != imagesDigest(newer.Contract) {
		return nil, ErrNeedsNetwork
	}
	for _, r := range []*runner{c.old, c.new} {
		if r.Driver, err = replay.NewDriver(r.Controller, header, r.Network); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, r.Close()) }()
	}
	c.pairJoints()
	skipped := 0
	for {
		tick, err := ticks.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if c.old.step, err = c.old.Step(tick, c.toOld); err != nil {
			return nil, err
		}
		if c.new.step, err = c.new.Step(tick, c.toNew); err != nil {
			return nil, err
		}
		if c.old.step == nil {
			skipped++
		} else if err := c.compare(tick); err != nil {
			return nil, err
		}
	}
	if c.Ticks == 0 {
		return nil, fmt.Errorf("%s: the trace has no tick on which the policy ran", header.Position.File)
	}
	c.finish(skipped)
	return &c.Result, nil
}

func (c *comparison) pairJoints() {
	inOld, inTrace := contract.Positions(c.old.Joints), contract.Positions(c.header.Joints)
	oldJoints := contract.ByName(c.old.Contract.Robot.Joints)
	newJoints := contract.ByName(c.new.Contract.Robot.Joints)
	for place, name := range c.new.Joints {
		oldPlace, isShared := inOld[name]
		column, isRecorded := inTrace[name]
		if !isShared || !isRecorded {
			continue
		}
		j := joint{name: name, inOld: oldPlace, inNew: place, inTrace: column}
		// Targets of two modes have no difference.
		if oldJoints[name].Mode == newJoints[name].Mode {
			j.mode = newJoints[name].Mode
		}
		c.joints = append(c.joints, j)
	}
}

func (c *comparison) compare(tick *trace.Tick) error {
	older, newer := c.old.step, c.new.step
	if !c.RanNetworks && !maps.EqualFunc(older.Inputs, newer.Inputs, sameInput) {
		return ErrNeedsNetwork
	}
	c.Ticks++
	for _, j := range c.joints {
		change := func(channel string) float64 { return newer.Command[channel][j.inNew] - older.Command[channel][j.inOld] }
		switch j.mode {
		case pb.Joint_POSITION:
			c.Target = c.Target.with(tick.Index, j.name, change("position"))
		case pb.Joint_VELOCITY:
			c.TargetVelocity = c.TargetVelocity.with(tick.Index, j.name, change("velocity"))
		}
	}
	for name, values := range newer.Command {
		if !slices.Contains(contract.Channels, name) && len(values) == len(older.Command[name]) {
			c.compareChannel(tick, name, older.Command[name], values)
		}
	}
	c.compareTorque(tick)
	return nil
}

// sameInput allows for what replay does.
func sameInput(a, b []float64) bool {
	tolerance := replay.Defaults().InputTolerance
	return slices.EqualFunc(a, b, func(x, y float64) bool { return !(math.Abs(x-y) > tolerance) })
}

func (c *comparison) compareChannel(tick *trace.Tick, name string, older, newer []float64) {
	if c.Channels == nil {
		c.Channels = map[string]*Difference{}
	}
	for i := range newer {
		c.Channels[name] = c.Channels[name].with(tick.Index, fmt.Sprint("element ", i), newer[i]-older[i])
	}
}

// compareTorque takes the torque that each command implies at the recorded state, before any limit.
func (c *comparison) compareTorque(tick *trace.Tick) {
	positions, _ := tick.Numbers(contract.JointPos)
	velocities, _ := tick.Numbers(contract.JointVel)
	hasGains := func(r *runner) bool { return r.step.Command["kp"] != nil && r.step.Command["kd"] != nil }
	switch {
	case len(c.joints) == 0:
		return
	case !hasGains(c.old) || !hasGains(c.new):
		c.lacksTorque = "the gains are not known"
	case len(positions) != len(c.header.Joints) || len(velocities) != len(c.header.Joints):
		c.lacksTorque = fmt.Sprintf("the trace lacks %s or %s", contract.JointPos, contract.JointVel)
	}
	if c.lacksTorque != "" {
		return
	}
	for _, j := range c.joints {
		torque := func(command map[string][]float64, place int) float64 {
			stiffness := command["kp"][place] * (command["position"][place] - positions[j.inTrace])
			damping := command["kd"][place] * (command["velocity"][place] - velocities[j.inTrace])
			return stiffness + damping + command["torque"][place]
		}
		c.Torque = c.Torque.with(tick.Index, j.name, torque(c.new.step.Command, j.inNew)-torque(c.old.step.Command, j.inOld))
	}
}

func (c *comparison) finish(skipped int) {
	c.NotCompared = []string{}
	omit := func(format string, args ...any) { c.NotCompared = append(c.NotCompared, fmt.Sprintf(format, args...)) }
	if c.lacksTorque != "" {
		c.Torque = nil
		omit("the torque, as %s", c.lacksTorque)
	}
	if skipped > 0 {
		omit("%d ticks on which the robot was stopped, or that follow a gap", skipped)
	}
	older, newer := c.old.Contract, c.new.Contract
	if left := max(len(older.Robot.Joints), len(newer.Robot.Joints)) - len(c.joints); left > 0 {
		omit("%d joints that one side or the trace lacks", left)
	}
	oldSignals := contract.ByName(older.Signals)
	for _, signal := range newer.Signals {
		if before := oldSignals[signal.Name]; before != nil && contract.Digest(before) != contract.Digest(signal) {
			omit("the new meaning of the signal %s, as both sides get its recorded values", signal.Name)
		}
	}
	hasOwnGains := func(motor *pb.Motor) bool { return motor.Kp != nil || motor.Kd != nil }
	switch {
	case contract.DeploymentFingerprint(older) == contract.DeploymentFingerprint(newer):
		if !c.header.MotorSpace && slices.ContainsFunc(newer.Deployment.Motors, hasOwnGains) {
			omit(`this robot's own gains, as the trace's header does not say "motor_space": true`)
		}
	case c.header.MotorSpace:
		omit("the guards, and the hardware's orders of motors and of quaternions")
	default:
		omit(`the change of set-up, as the trace's header does not say "motor_space": true`)
	}
	for _, d := range append(slices.Collect(maps.Values(c.Channels)), c.Target, c.TargetVelocity, c.Torque) {
		d.finish()
	}
}

func imagesDigest(c *pb.Contract) string {
	return contract.Digest(&pb.Contract{Cameras: c.Cameras, Images: c.Images})
}
