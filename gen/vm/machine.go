package vm

import (
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
)

// Machine holds the state of one controller, for one caller.
type Machine struct {
	stages map[ir.StageID]*stage
	ports  map[*ir.Port]Buffer
	slots  map[*ir.Slot]Buffer
	// initial restores the slots on a reset.
	initial []transfer
}

type transfer struct{ to, from Buffer }

type stage struct {
	plan   *Plan
	checks []check
	// transfers set the outputs and then the slots.
	transfers []transfer
}

type check struct {
	holds   []float32
	failure *Failure
}

// Failure is a check that does not hold. It is valid until the stage runs again.
type Failure struct {
	ir.Check
	// Element is the first for which it does not.
	Element int
}

func (f *Failure) Error() string { return f.Message() }

// New returns a machine in its reset state. Whatever depends only on the binding is computed here.
func New(program *ir.Program, binding ir.Binding) *Machine {
	m := &Machine{stages: map[ir.StageID]*stage{}, ports: map[*ir.Port]Buffer{}, slots: map[*ir.Slot]Buffer{}}
	b, given, bound := ir.NewBuilder(), binding.Values(), map[*ir.Slot]*ir.Node{}
	copier := &ir.Rebuilder{Builder: b, Stage: ir.Observe, Replace: func(n *ir.Node, _ []*ir.Node) *ir.Node {
		if n.Op == ir.Input && slices.Contains(program.Bind.Inputs, n.Port) {
			return b.Const(n.DType, n.Shape, given[n.Port.Name])
		}
		return bound[n.Slot]
	}}
	for _, write := range program.Bind.Writes {
		bound[write.Slot] = copier.Copy(write.Value)
	}
	for _, slot := range program.Slots {
		m.slots[slot] = NewBuffer(slot.DType, slot.Shape.Size())
		if slot.Initial != nil {
			initial := NewBuffer(slot.DType, slot.Shape.Size())
			initial.Set(slot.Initial)
			m.initial = append(m.initial, transfer{m.slots[slot], initial})
		}
	}
	for _, source := range program.Stages()[1:] {
		m.stages[source.ID] = m.compile(source, copier)
	}
	m.Reset()
	return m
}

// Port returns the values of an input or an output. Stages that have the same port share them.
func (m *Machine) Port(port *ir.Port) []float32 {
	if _, ok := m.ports[port]; !ok {
		m.ports[port] = NewBuffer(port.DType, port.Shape.Size())
	}
	return m.ports[port].Floats
}

func (m *Machine) compile(source *ir.Stage, copier *ir.Rebuilder) *stage {
	s := &stage{plan: NewPlan(func(leaf *ir.Node) Buffer {
		if leaf.Op == ir.Input {
			return Buffer{Floats: m.Port(leaf.Port)}
		}
		return m.slots[leaf.Slot]
	})}
	for _, c := range source.Checks {
		s.checks = append(s.checks, check{s.plan.Value(copier.Copy(c.Holds)).Floats, &Failure{Check: c}})
	}
	for _, output := range source.Outputs {
		s.transfers = append(s.transfers, transfer{Buffer{Floats: m.Port(output.Port)}, s.plan.Value(copier.Copy(output.Value))})
	}
	written := map[*ir.Slot]bool{}
	for _, write := range source.Writes {
		n := copier.Copy(write.Value)
		value := s.plan.Value(n)
		if written[mayShare(n)] {
			saved := transfer{NewBuffer(n.DType, n.Shape.Size()), value}
			s.plan.Then(func() { saved.to.copyFrom(saved.from) })
			value = saved.to
		}
		s.transfers, written[write.Slot] = append(s.transfers, transfer{m.slots[write.Slot], value}), true
	}
	return s
}

// mayShare gives the slot whose memory a node's buffer may be, or nil.
func mayShare(n *ir.Node) *ir.Slot {
	for n.Op == ir.Reshape || n.Op == ir.Gather || n.Op == ir.Cast {
		n = n.Args[0]
	}
	return n.Slot
}

// Reset starts a new episode.
func (m *Machine) Reset() {
	for _, t := range m.initial {
		t.to.copyFrom(t.from)
	}
}

// Slot returns the values of a slot that is not of integers.
func (m *Machine) Slot(slot *ir.Slot) []float32 { return m.slots[slot].Floats }

// Count returns the value of a slot that holds one integer.
func (m *Machine) Count(slot *ir.Slot) int64 { return int64(m.slots[slot].Integers[0]) }

// Run computes a stage. After an error, which is a Failure, its outputs and the machine's state are as they were.
func (m *Machine) Run(id ir.StageID) error {
	s := m.stages[id]
	s.plan.Run()
	for _, c := range s.checks {
		if c.failure.Element = slices.Index(c.holds, 0); c.failure.Element >= 0 {
			return c.failure
		}
	}
	for _, t := range s.transfers {
		t.to.copyFrom(t.from)
	}
	return nil
}
