// Package interp runs an IR program directly. It is the reference for every back end.
package interp

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// Machine holds one controller's state. A stage that succeeds does not allocate.
type Machine struct {
	Observe, Act *Stage

	program *ir.Program
	stages  map[ir.StageID]*Stage
	slots   map[*ir.Slot][]float64
}

// Stage is one runnable stage. Inputs and Outputs hold a buffer per port, in the order of
// the IR's: fill the inputs, call Run, and read the outputs.
type Stage struct {
	Inputs, Outputs [][]float64

	ports   []*ir.Port
	buffers map[*ir.Node][]float64
	kernels []func()
	checks  []ir.Check
	// Results go through a second buffer, because one may be a slot that another overwrites.
	results, commits []move
}

type move struct{ to, from []float64 }

// New returns a machine in its reset state. Run its Bind stage before any other.
func New(program *ir.Program) *Machine {
	m := &Machine{program: program, stages: map[ir.StageID]*Stage{}, slots: map[*ir.Slot][]float64{}}
	for _, slot := range program.Slots {
		m.slots[slot] = make([]float64, slot.Shape.Size())
		copy(m.slots[slot], slot.Initial)
	}
	m.Observe = m.Stage(ir.Observe)
	m.Act = m.Stage(ir.Act)
	return m
}

// Stage returns any of the program's stages, or nil. Its buffers are made when it is first asked for, as those of
// an image are large.
func (m *Machine) Stage(id ir.StageID) *Stage {
	if m.stages[id] == nil && m.program.Stage(id) != nil {
		m.stages[id] = m.compile(m.program.Stage(id))
	}
	return m.stages[id]
}

// Slot returns the values that a slot holds.
func (m *Machine) Slot(slot *ir.Slot) []float64 { return m.slots[slot] }

// Reset starts a new episode.
func (m *Machine) Reset() {
	for slot, buffer := range m.slots {
		if !slot.IsStale {
			copy(buffer, slot.Initial)
		}
	}
}

// BindTo runs the Bind stage.
func (m *Machine) BindTo(binding ir.Binding) error {
	values := binding.Values()
	bind := m.Stage(ir.Bind)
	for i, port := range bind.ports {
		copy(bind.Inputs[i], values[port.Name])
	}
	return bind.Run()
}

func (m *Machine) compile(source *ir.Stage) *Stage {
	stage := &Stage{ports: source.Inputs, checks: source.Checks}
	inputs := map[*ir.Port][]float64{}
	for _, port := range source.Inputs {
		inputs[port] = make([]float64, port.Shape.Size())
		stage.Inputs = append(stage.Inputs, inputs[port])
	}
	buffers, kernels := ir.Plan(source.Roots(), func(leaf *ir.Node) []float64 {
		if leaf.Op == ir.Input {
			return inputs[leaf.Port]
		}
		return m.slots[leaf.Slot]
	})
	stage.buffers, stage.kernels = buffers, kernels
	result := func(n *ir.Node) []float64 {
		buffer := make([]float64, n.Shape.Size())
		stage.results = append(stage.results, move{buffer, buffers[n]})
		return buffer
	}
	for _, output := range source.Outputs {
		stage.Outputs = append(stage.Outputs, result(output.Value))
	}
	for _, write := range source.Writes {
		stage.commits = append(stage.commits, move{m.slots[write.Slot], result(write.Value)})
	}
	return stage
}

// Value returns what a node of the stage held in the last run. A slot has moved on since.
func (s *Stage) Value(n *ir.Node) []float64 { return s.buffers[n] }

// Run computes the stage. After an error, which is an ir.Failure, its outputs and the machine's state are as they were.
func (s *Stage) Run() error {
	if err := s.Rehearse(); err != nil {
		return err
	}
	for _, commit := range s.commits {
		copy(commit.to, commit.from)
	}
	return nil
}

// Rehearse gives the outputs that Run would, and leaves the machine's state as it is.
func (s *Stage) Rehearse() error {
	for i, port := range s.ports {
		for j, v := range s.Inputs[i] {
			s.Inputs[i][j] = port.DType.Round(v)
		}
	}
	for _, kernel := range s.kernels {
		kernel()
	}
	for _, check := range s.checks {
		if element := slices.Index(s.buffers[check.Holds], 0); element >= 0 {
			return s.failure(check, element)
		}
	}
	for _, result := range s.results {
		copy(result.to, result.from)
	}
	return nil
}

func (s *Stage) failure(check ir.Check, element int) error {
	failure := &ir.Failure{Check: check, Joint: ir.NoJoint}
	if check.Value != nil {
		failure.Value = s.buffers[check.Value][element]
	}
	if check.Joint != nil {
		failure.Joint = int(s.buffers[check.Joint][element])
	}
	return failure
}
