package explain

import (
	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// unseen lists the kinds whose faults, as the catalogue has them, would all leave the log as it is.
func (s *search) unseen(h *hypothesis, ticks []*trace.Tick, judgedGains bool) []string {
	kinds := []string{}
	for _, kind := range faults.Kinds {
		alwaysShows := kind.ID == finding.Rate || kind.ID == finding.Gains && judgedGains
		if !alwaysShows && s.hides(h.Controller, kind, ticks) {
			kinds = append(kinds, string(kind.ID))
		}
	}
	return kinds
}

// hides reports whether a kind applies to a controller, and its first few faults all leave the log as it is.
func (s *search) hides(controller *lower.Controller, kind faults.Kind, ticks []*trace.Tick) bool {
	const mostTried = 8
	hidden := 0
	for fault := range kind.Apply(controller) {
		s.withoutPictures = !fault.InPictures(controller)
		// Most faults show early, which is quicker to find.
		if s.compareOn(fault, ticks[:min(s.window(), len(ticks))]).cost > 0 {
			return false
		}
		if len(ticks) > s.window() && s.compareOn(fault, ticks).cost > 0 {
			return false
		}
		hidden++
		if hidden == mostTried {
			break
		}
	}
	return hidden > 0
}
