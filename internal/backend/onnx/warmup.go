package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// WarmUpInput is true on a run that only takes a reading from before the episode. A graph has it if it needs those.
const WarmUpInput = "warm_up"

// orWarmUp follows the stages of a tick, and takes their checks. Where the run is a warm-up, it puts other stages in
// their place, which start from the same slots.
func (t *tick) orWarmUp(checks []ir.Check, before map[*ir.Slot]*ir.Node, stages ...ir.StageID) []ir.Check {
	if t.warmsUp == nil {
		return checks
	}
	choose := func(warmed, ticked *ir.Node) *ir.Node {
		if warmed == nil || warmed == ticked {
			return ticked
		}
		return t.b.Apply(ir.Select, t.warmsUp, warmed, ticked)
	}
	tickedSlots, tickedPorts := t.slots, maps.Clone(t.ports)
	t.slots = maps.Clone(before)
	ownChecks := withoutRepeats(t.run(stages...))
	for _, slot := range t.program.Slots {
		if slot.Lasts {
			t.slots[slot] = choose(t.slots[slot], tickedSlots[slot])
		}
	}
	for _, channel := range t.stage(ir.Hold).Outputs {
		t.ports[channel.Port] = choose(t.ports[channel.Port], tickedPorts[channel.Port])
	}
	return append(t.unless(t.warmsUp, checks), t.unless(t.b.Apply(ir.Not, t.warmsUp), ownChecks)...)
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
