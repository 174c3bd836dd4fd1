package ir

import (
	"slices"
)

// Partition makes each stage stand alone. Until then, a stage's nodes may depend on the
// inputs of earlier stages. Each such value is now computed in the stage that first knows
// it, and handed on through a slot. Partition also fills in the program's Slots and Funcs.
// If there are guards, it returns a second program that has them too.
func (p *Program) Partition(guards []*Stage) (guarded *Program) {
	cut := partition{carriers: map[carrierKey]*Slot{}}
	cut.apply(p)
	if guards == nil {
		return nil
	}
	// The guards have a Bind of their own at first, so that the program without them computes nothing for them.
	guarded = &Program{
		Slots:  slices.Clone(p.Slots),
		Funcs:  slices.Clone(p.Funcs),
		Bind:   &Stage{ID: Bind, Inputs: p.Bind.Inputs},
		Guards: guards,
	}
	cut.apply(guarded)
	guarded.Bind.Writes = slices.Concat(p.Bind.Writes, guarded.Bind.Writes)
	guarded.Schedule = p.Schedule
	guarded.Publish = p.Publish
	guarded.Optional = p.Optional
	return guarded
}

type partition struct {
	program  *Program
	carriers map[carrierKey]*Slot

	// stage is the one that is being cut out, and local has its copy of each node so far.
	stage StageID
	local map[*Node]*Node
}

// carrierKey identifies the slot in which a stage hands a value on.
type carrierKey struct {
	value  *Node
	writer StageID
}

// apply takes the last stage first, as each adds writes to earlier ones.
func (p *partition) apply(program *Program) {
	p.program = program
	for _, stage := range slices.Backward(program.Stages()) {
		p.localizeStage(stage)
	}
	program.listSlotsAndFuncs()
}

func (p *partition) localizeStage(stage *Stage) {
	p.stage = stage.ID
	p.local = map[*Node]*Node{}
	for i := range stage.Checks {
		check := &stage.Checks[i]
		check.Holds = p.localize(check.Holds)
		check.Value = p.localize(check.Value)
		check.Joint = p.localize(check.Joint)
	}
	for i := range stage.Outputs {
		stage.Outputs[i].Value = p.localize(stage.Outputs[i].Value)
	}
	for i := range stage.Writes {
		stage.Writes[i].Value = p.localize(stage.Writes[i].Value)
	}
}

// localize returns a copy of a node that depends only on the current stage's inputs, and on slots.
func (p *partition) localize(n *Node) *Node {
	if n == nil || n.Op == Const {
		return n
	}
	if local, ok := p.local[n]; ok {
		return local
	}
	local := *n
	// State does not change between Observe and Act, and a change of shape is not worth a slot.
	repeatable := n.Op == Read && Observe < p.stage && p.stage <= Act || n.Op == Broadcast || n.Op == Reshape
	if n.stage < p.stage && !repeatable {
		local = Node{Op: Read, DType: n.DType, Shape: n.Shape, Slot: p.carrier(n), bound: n.bound}
	} else {
		local.Args = make([]*Node, len(n.Args))
		for i, arg := range n.Args {
			local.Args[i] = p.localize(arg)
		}
	}
	p.local[n] = &local
	return &local
}

// carrier has an earlier stage store a value. What is read after a tick passes through Act,
// so that Publish still sees the last committed tick after the next Observe.
func (p *partition) carrier(n *Node) *Slot {
	key := carrierKey{value: n, writer: n.stage}
	if n.stage != Bind && p.stage > Act {
		key.writer = Act
	}
	if p.carriers[key] == nil {
		slot := &Slot{Name: n.Name, DType: n.DType, Shape: n.Shape, isCarrier: true}
		p.carriers[key] = slot
		p.program.Stage(key.writer).Write(slot, n)
	}
	return p.carriers[key]
}

func (p *Program) listSlotsAndFuncs() {
	listed := map[*Slot]bool{}
	for _, stage := range p.Stages() {
		for _, write := range stage.Writes {
			if !listed[write.Slot] {
				listed[write.Slot] = true
				p.Slots = append(p.Slots, write.Slot)
			}
		}
		for _, n := range Order(stage.Roots()...) {
			if n.Op == Call && !slices.Contains(p.Funcs, n.Func) {
				p.Funcs = append(p.Funcs, n.Func)
			}
		}
	}
}
