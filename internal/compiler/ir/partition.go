package ir

import (
	"cmp"
	"slices"
)

// Partition makes each stage stand alone. Until then, a stage's nodes may depend on the
// inputs of earlier stages. Each such value is now computed in the stage that first knows
// it, and handed on through a slot. Partition also fills in the program's Slots and Funcs.
// If there are guards, it returns a second program that has them too.
func (p *Program) Partition(guards []*Stage) (guarded *Program) {
	cut := partition{held: map[heldKey]*Slot{}}
	if cut.apply(p); guards == nil {
		return nil
	}
	added := &Program{Bind: &Stage{ID: Bind}, Guards: guards, Slots: slices.Clone(p.Slots), Funcs: slices.Clone(p.Funcs)}
	cut.apply(added)
	added.Bind.Inputs, added.Bind.Writes = p.Bind.Inputs, slices.Concat(p.Bind.Writes, added.Bind.Writes)
	added.Observe, added.Act, added.Publish, added.Optional = p.Observe, p.Act, p.Publish, p.Optional
	return added
}

func (p *partition) apply(program *Program) {
	p.program = program
	for _, stage := range slices.Backward(program.Stages()) {
		p.stage, p.local = stage.ID, map[*Node]*Node{}
		for i := range stage.Checks {
			check := &stage.Checks[i]
			for _, n := range []**Node{&check.Holds, &check.Value, &check.Joint} {
				if *n != nil {
					*n = p.localize(*n)
				}
			}
		}
		for i := range stage.Outputs {
			stage.Outputs[i].Value = p.localize(stage.Outputs[i].Value)
		}
		for i := range stage.Writes {
			stage.Writes[i].Value = p.localize(stage.Writes[i].Value)
		}
	}
	listed := map[*Slot]bool{}
	for _, stage := range program.Stages() {
		for _, write := range stage.Writes {
			if !listed[write.Slot] {
				program.Slots, listed[write.Slot] = append(program.Slots, write.Slot), true
			}
		}
		for _, n := range Order(stage.Roots()...) {
			if n.Op == Call && !slices.Contains(program.Funcs, n.Func) {
				program.Funcs = append(program.Funcs, n.Func)
			}
		}
	}
}

type heldKey struct {
	value  *Node
	writer StageID
}

type partition struct {
	program *Program
	held    map[heldKey]*Slot

	stage StageID
	local map[*Node]*Node
}

func (p *partition) localize(n *Node) *Node {
	if local, ok := p.local[n]; ok {
		return local
	}
	local := *n
	// State does not change between Observe and Act, and a change of shape is not worth a slot.
	repeatable := n.Op == Read && p.stage == Act || n.Op == Broadcast || n.Op == Reshape
	if n.Op == Const {
		return n
	} else if n.stage < p.stage && !repeatable {
		local = Node{Op: Read, DType: n.DType, Shape: n.Shape, Slot: p.hold(n), bound: n.bound}
	} else {
		local.Args = make([]*Node, len(n.Args))
		for i, arg := range n.Args {
			local.Args[i] = p.localize(arg)
		}
	}
	p.local[n] = &local
	return &local
}

// hold has an earlier stage store a value. A tick's values pass through every stage between,
// so that Publish still sees the last committed tick after the next Observe.
func (p *partition) hold(n *Node) *Slot {
	key := heldKey{n, min(p.stage-1, Act)}
	if n.stage == Bind {
		key.writer = Bind
	}
	if p.held[key] == nil {
		p.held[key] = &Slot{Name: cmp.Or(n.Name, "held"), DType: n.DType, Shape: n.Shape, isCarrier: true}
		writer := p.program.Stage(key.writer)
		writer.Writes = append(writer.Writes, Write{p.held[key], n})
	}
	return p.held[key]
}
