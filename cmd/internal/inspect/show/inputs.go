package show

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) layout(title string, layout lower.Layout) {
	s.heading("%s %s %v", title, layout.Name, layout.Shape)
	for _, span := range layout.Spans() {
		s.row(fmt.Sprintf("%d:%d", span.Start, span.End), span.Text)
	}
	var notes []string
	for _, term := range layout.Terms {
		if term.History != nil {
			notes = append(notes, historyNote(layout.Terms, term.History))
		}
		if len(term.Joints) > 0 {
			notes = append(notes, term.Name+" covers "+strings.Join(term.Joints, ", "))
		}
	}
	input := contract.ByName(slices.Concat(s.c.Inputs, s.c.Training.Critic))[layout.Name]
	if input.GetClip() != nil {
		notes = append(notes, "every term is then clipped to "+contract.RangeText(input.Clip))
	}
	if input.GetNormalize() != nil {
		notes = append(notes, "last, the whole tensor is normalised "+contract.NormalizerText(input.Normalize))
	}
	for i, note := range notes {
		if slices.Index(notes, note) == i {
			s.row("", note)
		}
	}
	for i := 0; s.everyIndex && i < contract.Size(layout.Shape); i++ {
		block := layout.BlockAt(i)
		s.row(strconv.Itoa(i), block.Name, block.Label(i-block.Offset), block.When())
	}
}

// historyNote names the terms that have a history, unless all do.
func historyNote(terms []*lower.Term, history *pb.History) string {
	hasAnother := func(term *lower.Term) bool { return !proto.Equal(term.History, history) }
	owners := contract.Names(slices.DeleteFunc(slices.Clone(terms), hasAnother))
	if len(owners) == len(terms) {
		return "history: " + historyText(history)
	}
	return fmt.Sprintf("history of %s: %s", finding.Some(owners, 3), historyText(history))
}

func historyText(h *pb.History) string {
	var parts []string
	switch {
	case len(h.Ages) > 0:
		parts = []string{fmt.Sprint("frames of the ages ", contract.Ages(h)), contract.Word(h.Layout)}
	case h.Frames == 1:
		parts = []string{"1 frame"}
	default:
		parts = []string{
			fmt.Sprintf("%d frames, stride %d", h.Frames, h.Stride), contract.Word(h.Layout), contract.Word(h.Order),
		}
	}
	if h.NewestAge > 0 {
		parts = append(parts, fmt.Sprint("the newest of age ", h.NewestAge))
	}
	if h.Fill == pb.History_BEFORE_RESET {
		parts = append(parts, "filled with readings from before the reset")
	} else {
		parts = append(parts, "filled with "+cmp.Or(h.FillValue, contract.Word(h.Fill)))
	}
	if h.SkipTicks > 0 {
		parts = append(parts, fmt.Sprint("recorded from tick ", h.SkipTicks))
	}
	if h.KeepOnReset {
		parts = append(parts, "kept at a reset")
	}
	return strings.Join(parts, ", ")
}
