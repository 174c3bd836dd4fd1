package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// The inputs that make a run of the graph something other than a tick. A graph has each only if it needs it.
const (
	// WarmUpInput is true on a run that only takes a reading from before the episode.
	WarmUpInput = "warm_up"
	// PublishInput is true on a run that only recomputes the command, between two ticks.
	PublishInput = "publish"
)

func (t *tick) declareOtherRuns() {
	if t.program.Stage(ir.WarmUp) != nil {
		t.warmsUp = t.input(WarmUpInput, ir.Bool, ir.Shape{1})
	}
	if t.program.Publish != nil {
		t.publishes = t.input(PublishInput, ir.Bool, ir.Shape{1})
		t.hasActed = &ir.Slot{Name: "has_acted", DType: ir.Bool, Shape: ir.Shape{1}, Initial: []float64{0}}
	}
}

// onlyOnTicks narrows a condition to the runs that are ticks. Nil stands for one that always holds.
func (t *tick) onlyOnTicks(condition *ir.Node) *ir.Node {
	for _, isOther := range []*ir.Node{t.warmsUp, t.publishes} {
		switch {
		case isOther == nil:
		case condition == nil:
			condition = t.b.Apply(ir.Not, isOther)
		default:
			condition = t.b.Apply(ir.And, t.b.Apply(ir.Not, isOther), condition)
		}
	}
	return condition
}

// stateSlots lists the slots that pass from one run to the next: those that last, and what Act leaves for Publish.
func (t *tick) stateSlots() []*ir.Slot {
	isLeft := map[*ir.Slot]bool{}
	if t.publishes != nil {
		isRead := map[*ir.Slot]bool{}
		for _, n := range ir.Order(t.program.Publish.Roots()...) {
			isRead[n.Slot] = true
		}
		for _, write := range t.program.Act().Writes {
			isLeft[write.Slot] = isRead[write.Slot]
		}
	}
	isLocal := func(slot *ir.Slot) bool { return !slot.Lasts && !isLeft[slot] }
	slots := slices.DeleteFunc(slices.Clone(t.program.Slots), isLocal)
	if t.hasActed != nil {
		slots = append(slots, t.hasActed)
	}
	return slots
}

// orOtherRuns follows the stages of a tick, and takes their checks. It adds the other kinds of run, which start from
// the slots as they were before the tick.
func (t *tick) orOtherRuns(checks []ir.Check, before map[*ir.Slot]*ir.Node) []ir.Check {
	b := t.b
	if t.publishes != nil {
		t.slots[t.hasActed] = b.Const(ir.Bool, ir.Shape{1}, []float64{1})
	}
	if t.warmsUp != nil {
		// A program without guards lacks the first and the last of these.
		stages := slices.Concat([]ir.StageID{ir.CheckState}, t.warmUpStages(), []ir.StageID{ir.Hold})
		checks = t.instead(t.warmsUp, checks, before, stages...)
	}
	if t.publishes == nil {
		return checks
	}
	stages := append([]ir.StageID{ir.CheckState}, ir.GuardedRepeat...)
	checks = t.instead(t.publishes, checks, before, stages...)
	isEarly := b.Apply(ir.And, t.publishes, b.Apply(ir.Not, before[t.hasActed]))
	if t.program.Guards != nil {
		return t.instead(isEarly, checks, before, ir.CheckState, ir.Hold)
	}
	inTurn := ir.Check{Holds: b.Apply(ir.Not, isEarly), Subject: "publish", Problem: "is out of turn"}
	return append(t.unless(isEarly, checks), inTurn)
}

// instead puts some stages in place of all that has run, where a condition holds.
func (t *tick) instead(
	condition *ir.Node, checks []ir.Check, before map[*ir.Slot]*ir.Node, stages ...ir.StageID,
) []ir.Check {
	choose := func(other, usual *ir.Node) *ir.Node {
		if other == usual {
			return usual
		}
		return t.b.Apply(ir.Select, condition, other, usual)
	}
	usualSlots, usualPorts := t.slots, maps.Clone(t.ports)
	t.startOver(before)
	ownChecks := withoutRepeats(t.run(stages...))
	for _, slot := range t.state {
		t.slots[slot] = choose(t.slots[slot], usualSlots[slot])
	}
	for _, channel := range t.channels() {
		t.ports[channel.Port] = choose(t.ports[channel.Port], usualPorts[channel.Port])
	}
	return append(t.unless(condition, checks), t.unless(t.b.Apply(ir.Not, condition), ownChecks)...)
}

// warmUpStages has Look too, if WarmUp would refuse to go without pictures.
func (t *tick) warmUpStages() []ir.StageID {
	wantsPicture := func(check ir.Check) bool { return check.Problem == ir.NoPicture }
	if slices.ContainsFunc(t.stage(ir.WarmUp).Checks, wantsPicture) {
		return []ir.StageID{ir.Look, ir.WarmUp}
	}
	return []ir.StageID{ir.WarmUp}
}

// unless lets checks pass where a condition holds.
func (t *tick) unless(condition *ir.Node, checks []ir.Check) []ir.Check {
	for i, check := range checks {
		checks[i].Holds = t.b.Apply(ir.Or, condition, check.Holds)
	}
	return checks
}
