package ir

import (
	"slices"
	"testing"
)

func vectorPort(name string) *Port { return &Port{Name: name, DType: Float32, Shape: Shape{3}} }

func TestOnlyStateThatNothingReadsIsDropped(t *testing.T) {
	b := NewBuilder()
	slots := map[string]*Slot{}
	read := func(name string) *Node {
		if slots[name] == nil {
			slots[name] = &Slot{Name: name, DType: Float32, Shape: Shape{1}, Lasts: true}
		}
		return b.Read(Act, slots[name])
	}
	act := &Stage{
		ID:      Act,
		Checks:  []Check{{Holds: b.Apply(IsFinite, read("checked"))}},
		Outputs: []Output{{Value: read("given")}},
	}
	for _, write := range []struct{ slot, from string }{
		{"checked", "checked"},
		{"given", "feeds_given"},
		{"feeds_given", "feeds_given"},
		{"kept", "feeds_kept"},
		{"feeds_kept", "feeds_kept"},
		{"unread", "feeds_unread"},
		{"feeds_unread", "given"},
		{"feeds_itself", "feeds_itself"},
	} {
		act.Write(read(write.slot).Slot, read(write.from))
	}

	DropUnread([]*Stage{act}, slots["kept"], nil)

	var left []string
	for _, write := range act.Writes {
		left = append(left, write.Slot.Name)
	}
	if want := []string{"checked", "given", "feeds_given", "kept", "feeds_kept"}; !slices.Equal(left, want) {
		t.Errorf("the stage writes %v, and should write %v", left, want)
	}
}

func TestValuesAreNamedAfterTheirSourceOrPurpose(t *testing.T) {
	b := NewBuilder()
	gains, speed := vectorPort("gains"), vectorPort("speed")
	stiffness := b.Apply(Abs, b.Input(Bind, gains))
	wave := b.Apply(Sin, b.Input(Observe, speed))
	limit := Named(b.Floats(5, 5, 5), "limit")
	gait := Named(b.Apply(Min, b.Apply(Mul, wave, stiffness), limit), "gait")
	program := &Program{
		Bind:     &Stage{ID: Bind, Inputs: []*Port{gains}},
		Schedule: []*Stage{{ID: Observe, Inputs: []*Port{speed}, Outputs: []Output{{vectorPort("obs"), gait}}}},
	}
	program.Partition(nil)

	names := NameValues(program)
	var got []string
	for _, n := range Order(program.Observe().Roots()...) {
		got = append(got, names.Value(n))
	}
	if want := []string{"speed", "speed_sin", "gains_abs", "gait_product", "limit", "gait"}; !slices.Equal(got, want) {
		t.Errorf("the names are %v, and should be %v", got, want)
	}
}

func TestASharedNumberTakesNoNameFromOneOfItsUses(t *testing.T) {
	b := NewBuilder()
	half := Named(Named(b.Floats(0.5), "action_scale"), "action_scale")
	if got := splatName(half, 0.5); got != "action_scale" {
		t.Errorf("with one use, the name is %s", got)
	}
	if got := splatName(b.Floats(0.5), 0.5); got != "float_0_5" {
		t.Errorf("with a second use, the name is %s", got)
	}
}
