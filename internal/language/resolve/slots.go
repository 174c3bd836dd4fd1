package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// isSlot reports whether an entry in a list of joints is an empty slot. A robot's joint of that name comes first.
func (r *resolver) isSlot(entry string) bool {
	return entry == contract.EmptySlot && r.root.Get("robot").Get("joints").Get(entry) == nil
}

// withoutSlots gives the joints in a list.
func (r *resolver) withoutSlots(list *node) []string { return slices.DeleteFunc(names(list), r.isSlot) }

func (r *resolver) slotPositions(list *node) (positions []int64) {
	for i, entry := range names(list) {
		if r.isSlot(entry) {
			positions = append(positions, int64(i))
		}
	}
	return positions
}

// emptySlots completes a term whose list of joints has empty slots. list is nil for the policy's joints.
func (r *resolver) emptySlots(term *pb.Term, source, list *node) {
	list = cmp.Or(list, r.root.Get("joints"))
	positions, content := r.slotPositions(list), source.Get("empty_slots")
	if positions == nil {
		r.idle(content, finding.TermSet, `the term's list of joints has no "-"`)
		return
	}
	if len(positions) == len(list.Children) {
		r.refuse(list, finding.TermSet, "the list has only empty slots").WithHint(`use a term such as "zeros(6)"`)
	}
	slots := &pb.EmptySlots{Positions: positions}
	switch {
	case content.Is(cuetree.String):
		slots.HoldAction = true
	case content.Is(cuetree.List):
		slots.Values = numbers(content)
	case content == nil && term.Feedback != nil && r.slotPositions(r.actionJoints()) != nil:
		r.Add(finding.LastAction, source.Path+".empty_slots",
			"not stated: what is fed back for the action's columns that drive no joint?").At(source.Position).
			WithHint(`write "action" for what the network gave there, or 0`)
	default:
		slots.Values = slices.Repeat([]float64{content.Float()}, len(positions))
	}
	term.EmptySlots = slots
	// A map has entries only for joints, and leaves the empty slots as they are.
	if source.Get("scale").Is(cuetree.Struct) {
		term.Scale = contract.WithSlots(term.Scale, positions, 1)
	}
	if source.Get("clip").Is(cuetree.Struct) {
		term.Clip = contract.WithSlots(term.Clip, positions, &pb.Range{})
	}
	if term.Noise != nil && source.Get("noise").Children[0].Is(cuetree.Struct) {
		term.Noise.Size = contract.WithSlots(term.Noise.Size, positions, 0)
	}
}
