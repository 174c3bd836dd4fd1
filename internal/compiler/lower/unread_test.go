package lower_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// unreadSlots names the slots that neither a stage nor a caller of generated code reads, except to update them.
func unreadSlots(controller *lower.Controller) (names []string) {
	program := controller.Program
	if controller.Guarded != nil {
		program = controller.Guarded
	}
	isRead := map[*ir.Slot]bool{controller.NetworkDue(): true}
	for _, network := range program.Networks() {
		isRead[network.Due] = true
	}
	isRead[controller.PicturesDue()] = true
	if controller.Player != nil {
		isRead[controller.Player.Tick] = true
	}
	markReads := func(written *ir.Slot, roots ...*ir.Node) {
		for _, n := range ir.Order(roots...) {
			isRead[n.Slot] = isRead[n.Slot] || n.Slot != written
		}
	}
	for _, stage := range program.Stages() {
		withoutWrites := ir.Stage{Checks: stage.Checks, Outputs: stage.Outputs}
		markReads(nil, withoutWrites.Roots()...)
		for _, write := range stage.Writes {
			markReads(write.Slot, write.Value)
		}
	}
	for _, slot := range program.Slots {
		if !isRead[slot] {
			names = append(names, slot.Name)
		}
	}
	return names
}

func TestGeneratedCodeKeepsNoStateThatNothingReads(t *testing.T) {
	for name, loaded := range testkit.Assorted(t) {
		for _, style := range []lower.Style{lower.ForLoops, lower.ForTensors, lower.ForBatches} {
			controller, findings := lower.Lower(loaded.Contract, style, lower.WithPlayer, lower.WithoutUnreadState)
			if findings != nil {
				t.Fatal(findings)
			}
			if unread := unreadSlots(controller); unread != nil {
				t.Errorf("%s keeps %v", name, unread)
			}
			if player := controller.Player; player != nil && !slices.Contains(controller.Program.Slots, player.Tick) {
				t.Errorf("%s has lost the tick that its player reads", name)
			}
			if due := controller.NetworkDue(); due != nil && !slices.Contains(controller.Program.Slots, due) {
				t.Errorf("%s has lost the slot that says when the network is due", name)
			}
		}
	}
}

// A baked graph has an input for the queue, and the runtime hands the last reading on to the next controller.
func TestUnreadStateStaysUnlessItIsAskedToGo(t *testing.T) {
	loaded := testkit.Ready(t, "../examples/act_audit/horizon_1_queue")
	if got, want := unreadSlots(loaded.Controller), []string{"queued_rows", "last_reading"}; !slices.Equal(got, want) {
		t.Errorf("the unread slots are %v, and should be %v", got, want)
	}
	controller, _ := lower.Lower(loaded.Contract, lower.ForLoops, lower.WithoutUnreadState)
	if unread := unreadSlots(controller); unread != nil {
		t.Errorf("%v are left", unread)
	}
}
