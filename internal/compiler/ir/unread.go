package ir

import "slices"

// DropUnread removes from some stages each write to a slot that no check and no output depends on, on any tick.
// The caller itself reads the slots in keep.
func DropUnread(stages []*Stage, keep ...*Slot) {
	written := map[*Slot][]*Node{}
	var pending []*Node
	for _, stage := range stages {
		for _, check := range stage.Checks {
			pending = append(pending, check.Nodes()...)
		}
		for _, output := range stage.Outputs {
			pending = append(pending, output.Value)
		}
		for _, write := range stage.Writes {
			written[write.Slot] = append(written[write.Slot], write.Value)
		}
	}
	isRead := map[*Slot]bool{}
	markRead := func(slot *Slot) {
		if !isRead[slot] {
			isRead[slot] = true
			pending = append(pending, written[slot]...)
		}
	}
	for _, slot := range keep {
		markRead(slot)
	}
	for pending != nil {
		nodes := Order(pending...)
		pending = nil
		for _, n := range nodes {
			if n.Op == Read {
				markRead(n.Slot)
			}
		}
	}
	for _, stage := range stages {
		stage.Writes = slices.DeleteFunc(stage.Writes, func(write Write) bool { return !isRead[write.Slot] })
	}
}
