package show

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

func (s *sheet) layout(title string, layout lower.Layout) {
	s.heading("%s %s %v", title, layout.Name, layout.Shape)
	for _, span := range layout.Spans() {
		s.row(fmt.Sprintf("%d:%d", span.Start, span.End), span.Text)
	}
	var notes []string
	for _, term := range layout.Terms {
		if h := term.History; h != nil {
			notes = append(notes, fmt.Sprintf("history: %d frames, stride %d, %s, %s, filled with %s",
				h.Frames, h.Stride, contract.Word(h.Layout), contract.Word(h.Order), contract.Word(h.Fill)))
		}
		if len(term.Joints) > 0 {
			notes = append(notes, term.Name+" covers "+strings.Join(term.Joints, ", "))
		}
	}
	if clip := contract.ByName(slices.Concat(s.c.Inputs, s.c.Training.Critic))[layout.Name].GetClip(); clip != nil {
		notes = append(notes, "every term is then clipped to "+contract.RangeText(clip))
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
