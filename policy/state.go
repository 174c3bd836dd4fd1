package policy

import (
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// State is what the robot reports. Its slices have their lengths: copy into them, and do not replace them.
// A value that a step needs and the robot has left unset is NaN, and stops the robot.
type State struct {
	// These are per joint, in rad, rad/s and N·m.
	JointPos, JointVel, Torque []float32
	// RootQuat turns the base into the world. The velocities are in the base's frame, and RootPos is in the world's.
	RootQuat, RootAngVel, RootLinVel, RootPos []float32
	// Command is the operator's, unscaled.
	Command []float32

	signals map[string][]float32
	// all has those of the slices that must be filled in for each step.
	all [][]float32
	// used has the model's own signals. exact lists those of int64 and bool, and drawn those that are drawn for it.
	used         map[string]*signal
	exact, drawn []*signal

	cameras     []*camera
	shots       *shots
	wantsImages bool
}

// Signal gives any signal of float32 by its name in the contract. A reference has a row for each of
// [Controller.ReferenceSteps]. It is nil if the model has no use for it, so a copy into it does nothing.
func (s *State) Signal(name string) []float32 { return s.signals[name] }

type standardSignal struct {
	name  string
	field *[]float32
	size  int
}

func (s *State) standard(joints int) []standardSignal {
	return []standardSignal{
		{"joint_pos", &s.JointPos, joints},
		{"joint_vel", &s.JointVel, joints},
		{"torque", &s.Torque, joints},
		{"root_quat", &s.RootQuat, 4},
		{"root_ang_vel", &s.RootAngVel, 3},
		{"root_lin_vel", &s.RootLinVel, 3},
		{"root_pos", &s.RootPos, 3},
		{"command", &s.Command, 3},
	}
}

// newState adds the standard signals to those that a model uses, so that one robot serves every model.
func newState(used []*signal, joints int) *State {
	s := &State{signals: map[string][]float32{}, used: contract.ByName(used)}
	for _, signal := range used {
		switch {
		case signal.DType != ir.Float32:
			s.exact = append(s.exact, signal)
			continue
		case signal.isDrawn:
			s.drawn = append(s.drawn, signal)
		default:
			s.all = append(s.all, signal.Floats)
		}
		s.signals[signal.Name] = signal.Floats
	}
	for _, signal := range s.standard(joints) {
		if s.signals[signal.name] == nil {
			s.signals[signal.name] = make([]float32, signal.size)
			s.all = append(s.all, s.signals[signal.name])
		}
		*signal.field = s.signals[signal.name]
	}
	s.blank()
	return s
}

// blank fills every signal with NaN, so that one which the robot leaves unset next time is noticed.
func (s *State) blank() {
	for _, values := range s.all {
		simd.Fill(values, float32(math.NaN()))
	}
	for _, signal := range s.exact {
		signal.isSet = signal.isSet && signal.lasts
	}
}

// Command is what to send to the motors. Each applies Kp*(Position-q) + Kd*(Velocity-dq) + Torque.
// It is valid until the controller's next step.
type Command struct {
	// A gain is nil if the contract does not know it.
	Position, Velocity, Torque, Kp, Kd []float32
	// Stopped tells that this is the contract's stop, and not the policy's command.
	Stopped bool

	channels map[string][]float32
}

// Channel gives one of the contract's named channels, or nil.
func (c *Command) Channel(name string) []float32 { return c.channels[name] }

func newCommand(channels map[string][]float32) Command {
	return Command{
		Position: channels["position"],
		Velocity: channels["velocity"],
		Torque:   channels["torque"],
		Kp:       channels["kp"],
		Kd:       channels["kd"],
		channels: channels,
	}
}

// Timing is what the guards need to know of the caller's loop.
type Timing struct {
	// StateAge is that of the oldest measurement in the state.
	StateAge time.Duration
	// MissedDeadlines counts the ticks that have ended without their command since the last observe or publish step.
	MissedDeadlines int
}
