package policy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// ErrNotSet is why a robot was stopped if a step needed a signal of int64 or bool that it had not been given.
var ErrNotSet = errors.New("has not been set")

// signal is one that the model reads.
type signal struct {
	*ir.Port
	vm.Buffer
	// read is the slot that tells whether a tick has read the signal. It is nil if every tick does.
	read []float32
	// isDrawn tells that the controller draws its values.
	isDrawn bool
	// A signal of int64 or bool has no NaN, so isSet tells that it has values. If it lasts, it keeps them.
	isSet, lasts bool
	// These tell that the stages Publish and WarmUp read it too.
	inPublish, inWarmUp bool
}

func (s *signal) isReadByPublish() bool { return s.inPublish }
func (s *signal) isReadByWarmUp() bool  { return s.inWarmUp }

// wasRead is valid once Observe has run.
func (s *signal) wasRead() bool { return s.read == nil || s.read[0] != 0 }

func (s *signal) isMissing() bool { return s.DType != ir.Float32 && !s.isSet }

func (s *signal) notSet() error {
	method := "SetIntegers"
	if s.DType == ir.Bool {
		method = "SetBools"
	}
	return fmt.Errorf("signal %s %w: give it with State.%s", s.Name, ErrNotSet, method)
}

func (c *Controller) connectSignals(program *ir.Program) {
	stated := contract.ByName(c.lowered.Contract.Signals)
	var signals []*signal
	for _, port := range program.Signals() {
		s := &signal{Port: port, Buffer: c.machine.Buffer(port), isDrawn: c.setup.draws(stated[port.Name])}
		s.lasts = stated[port.Name].Source == pb.Signal_GIVEN
		s.inPublish, s.inWarmUp = takes(program.Publish, port), takes(program.Stage(ir.WarmUp), port)
		if slot := c.lowered.SignalsRead[port.Name]; slot != nil {
			s.read = c.machine.Slot(slot)
		}
		signals = append(signals, s)
	}
	c.state = newState(signals, len(c.setup.Joints))
	c.random = rand.New(rand.NewPCG(c.setup.Seed, 0))
	for _, s := range c.state.drawn {
		c.draw(s)
	}
}

func takes(stage *ir.Stage, port *ir.Port) bool {
	return stage != nil && slices.Contains(stage.Inputs, port)
}

// draws reports whether the controller is to draw a signal, as the robot does not supply it.
func (s Setup) draws(signal *pb.Signal) bool {
	return contract.Word(signal.Random) != "" && !slices.Contains(s.Signals, signal.Name)
}

func (c *Controller) draw(s *signal) {
	for i := range s.Floats {
		if s.Random == ir.Normal {
			s.Floats[i] = float32(c.random.NormFloat64())
		} else {
			s.Floats[i] = c.random.Float32()
		}
	}
}

// drawAnew replaces the random values that a step has read. The others wait for one that reads them.
func (c *Controller) drawAnew(wasRead func(*signal) bool) {
	for _, s := range c.state.drawn {
		if wasRead(s) {
			c.draw(s)
		}
	}
}

// checkSet refuses a signal of int64 or bool that a step needs and lacks.
func (c *Controller) checkSet(needs func(*signal) bool) error {
	for _, s := range c.state.exact {
		if s.isMissing() && needs(s) {
			return s.notSet()
		}
	}
	return nil
}

// SetIntegers copies in a signal of int64, such as a prompt's tokens. One that the model has no use for is ignored.
//
// A signal whose source is "given" keeps its values until it is set again, also through a reset. Any other must be
// set for each step that reads it.
func (s *State) SetIntegers(name string, values []int64) error {
	target, err := s.settable(name, ir.Int64, len(values))
	if target == nil {
		return err
	}
	const largestExact = 1 << 53
	for i, value := range values {
		if value > largestExact || value < -largestExact {
			return fmt.Errorf("%s[%d] is %d, and the limit is 2^53", name, i, value)
		}
		target.Integers[i] = float64(value)
	}
	target.isSet = true
	return nil
}

// SetBools is SetIntegers for a signal of bool, such as a mask.
func (s *State) SetBools(name string, values []bool) error {
	target, err := s.settable(name, ir.Bool, len(values))
	if target == nil {
		return err
	}
	clear(target.Floats)
	for i, value := range values {
		if value {
			target.Floats[i] = 1
		}
	}
	target.isSet = true
	return nil
}

// settable gives the signal that can take some values, or nil. It is left unset, so that after an error that
// the caller ignores, the old values cannot pass for the new.
func (s *State) settable(name string, dtype ir.DType, count int) (*signal, error) {
	target := s.used[name]
	if target == nil {
		return nil, nil
	}
	target.isSet = false
	if target.DType != dtype {
		return nil, fmt.Errorf("the signal %s is of %s, and not of %s", name, target.DType, dtype)
	}
	if count != target.Shape.Size() {
		return nil, fmt.Errorf("the signal %s has %d values, and not %d", name, target.Shape.Size(), count)
	}
	return target, nil
}
