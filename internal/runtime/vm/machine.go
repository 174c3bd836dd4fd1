package vm

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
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
	holds, values []float32
	joints        []float64
	failure       *ir.Failure
}

// fail fills in the check's one Failure, so that a stage which fails does not allocate either.
func (c check) fail(element int) error {
	if c.values != nil {
		c.failure.Value = float64(c.values[element])
	}
	if c.joints != nil {
		c.failure.Joint = int(c.joints[element])
	}
	return c.failure
}

// New returns a machine in its reset state. Whatever depends only on the binding is computed here.
func New(program *ir.Program, binding ir.Binding) *Machine {
	m := &Machine{stages: map[ir.StageID]*stage{}, ports: map[*ir.Port]Buffer{}, slots: map[*ir.Slot]Buffer{}}
	copier := program.Bound(ir.NewBuilder(), binding)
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

// Port is Buffer for a port that is not of integers. A Bool is 0 or 1.
func (m *Machine) Port(port *ir.Port) []float32 { return m.Buffer(port).Floats }

// Buffer returns the values of an input or an output. Stages that have the same port share them.
func (m *Machine) Buffer(port *ir.Port) Buffer {
	if _, ok := m.ports[port]; !ok {
		m.ports[port] = NewBuffer(port.DType, port.Shape.Size())
	}
	return m.ports[port]
}

func (m *Machine) compile(source *ir.Stage, copier *ir.Rebuilder) *stage {
	s := &stage{plan: NewPlan(func(leaf *ir.Node) Buffer {
		if leaf.Op == ir.Input {
			return m.Buffer(leaf.Port)
		}
		return m.slots[leaf.Slot]
	})}
	s.plan.ByRows = source.ID == ir.Look
	valueOf := func(n *ir.Node) Buffer { return s.plan.Value(copier.Copy(n)) }
	for _, c := range source.Checks {
		compiled := check{holds: valueOf(c.Holds).Floats, failure: &ir.Failure{Check: c, Joint: ir.NoJoint}}
		if c.Value != nil {
			compiled.values = valueOf(c.Value).Floats
		}
		if c.Joint != nil {
			compiled.joints = valueOf(c.Joint).Integers
		}
		s.checks = append(s.checks, compiled)
	}
	for _, output := range source.Outputs {
		s.transfers = append(s.transfers, transfer{m.Buffer(output.Port), valueOf(output.Value)})
	}
	written := map[*ir.Slot]bool{}
	for _, write := range source.Writes {
		n := copier.Copy(write.Value)
		value := s.plan.Value(n)
		// An earlier write would overwrite this value before it is stored.
		if written[mayShare(n)] {
			saved := transfer{NewBuffer(n.DType, n.Shape.Size()), value}
			s.plan.Then(func() { saved.to.copyFrom(saved.from) })
			value = saved.to
		}
		s.transfers = append(s.transfers, transfer{m.slots[write.Slot], value})
		written[write.Slot] = true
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

// SetCount gives such a slot a value.
func (m *Machine) SetCount(slot *ir.Slot, count int64) { m.slots[slot].Integers[0] = float64(count) }

// Run computes a stage. After an error, its outputs and the machine's state are as they were.
// The error is an ir.Failure, which is valid until the stage runs again.
func (m *Machine) Run(id ir.StageID) error {
	s := m.stages[id]
	s.plan.Run()
	for _, c := range s.checks {
		if element := slices.Index(c.holds, 0); element >= 0 {
			return c.fail(element)
		}
	}
	for _, t := range s.transfers {
		t.to.copyFrom(t.from)
	}
	return nil
}
