package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MaxCauses is how many kinds of fault an answer may have.
const MaxCauses = 3

const (
	// beamWidth is how many partial answers are built on.
	beamWidth = 4
	// mostSteps is how many changes an answer may have.
	mostSteps = 12
	// ticksPerLowering is what trying a controller costs besides its ticks.
	ticksPerLowering = 40
	// deviationsCost is how many times more a replay counts for with its deviations.
	deviationsCost = 3
)

// candidate is a change that may explain the log.
type candidate struct {
	faults.Change
	// fitted counts the numbers that were chosen to suit the log. The fewer, the more specific.
	fitted int
	// alternatives are kinds that no log could tell from it.
	alternatives []finding.Kind
}

// step is a candidate that was taken, with what it was taken for.
type step struct {
	candidate
	before, after *outcome
}

// hypothesis is a controller with some mistakes, and how it compares with the log.
type hypothesis struct {
	faults.Fault
	*outcome
	steps []step
}

func (h *hypothesis) kinds() (kinds []finding.Kind) {
	for _, step := range h.steps {
		if !slices.Contains(kinds, step.Kind) {
			kinds = append(kinds, step.Kind)
		}
	}
	return kinds
}

func (h *hypothesis) fitted() (count int) {
	for _, step := range h.steps {
		count += step.fitted
	}
	return count
}

func compareHypotheses(a, b *hypothesis) int {
	return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.fitted(), b.fitted()))
}

type search struct {
	*log
	options Options
	stated  *pb.Contract
	caller  lower.Caller
	// length is how many ticks hypotheses are tried on.
	length int
	// period is the length of a tick in the log, if that is not the contract's.
	period          float64
	withoutPictures bool
	// withDeviations tells that the log follows one of replay's, as one does whose clock was summed in float32.
	withDeviations bool
	// work counts replayed ticks. It bounds the search, so that an answer never depends on the machine.
	work, budget int
}

// try gives nil if the change cannot be made.
func (s *search) try(from *hypothesis, change candidate) *hypothesis {
	if s.work > s.budget {
		return nil
	}
	fault, ok := from.With(change.Change)
	if !ok {
		return nil
	}
	after := s.compare(fault, s.length)
	return &hypothesis{fault, after, append(slices.Clip(from.steps), step{change, from.outcome, after})}
}

// candidates lists the catalogue's changes of the wanted kinds, and then those that are fitted to what is still wrong.
func (s *search) candidates(from *hypothesis, wanted func(kind finding.Kind) bool) (all []candidate) {
	// A wrong output may come from any term, and there is nothing to fit to it.
	wrong := slices.DeleteFunc(from.wrongGroups(), func(g *group) bool { return g.isOutput })
	anyTerm := len(wrong) < len(from.wrongGroups())
	for _, kind := range faults.Kinds {
		if !wanted(kind.ID) {
			continue
		}
		for _, change := range kind.Changes(from.Controller) {
			inTerm := func(g *group) bool { return g.name == change.Term }
			touchesWrong := anyTerm || change.Term == "" || slices.ContainsFunc(wrong, inTerm)
			if !change.IsProbe && touchesWrong {
				all = append(all, candidate{Change: change})
			}
		}
	}
	f := &fitter{search: s, hypothesis: from, wrong: wrong, wanted: wanted}
	fits := []func(){
		f.lines, f.orders, f.termOrder, f.widths, f.clips, f.lags, f.lookahead,
		f.filters, f.clocks, f.rates, f.chunks, f.headings, f.sentGains,
	}
	for _, fit := range fits {
		fit()
	}
	return slices.DeleteFunc(append(all, f.found...), func(c candidate) bool { return !wanted(c.Kind) })
}

// improves asks more of a change from the catalogue than of a fitted one, as some of those come a little nearer by
// chance.
func improves(to, from *hypothesis) bool {
	const clearly = 0.02
	fitted := to.steps[len(to.steps)-1].fitted > 0
	return to.cost < from.cost-clearly || to.cost < from.cost-1e-9 && (fitted || to.wrong < from.wrong*9/10)
}

// bestOfEachKind takes one more step.
func (s *search) bestOfEachKind(from *hypothesis, wanted func(kind finding.Kind) bool) (best []*hypothesis) {
	for _, change := range s.candidates(from, wanted) {
		at := slices.IndexFunc(best, func(h *hypothesis) bool { return h.Kind == change.Kind })
		if at >= 0 && best[at].cost == 0 {
			continue
		}
		switch next := s.try(from, change); {
		case next == nil || !improves(next, from):
		case at < 0:
			best = append(best, next)
		case compareHypotheses(next, best[at]) < 0:
			best[at] = next
		}
	}
	slices.SortStableFunc(best, compareHypotheses)
	return best
}

// complete adds changes of a hypothesis's own kinds, as one mistake may show in several terms.
func (s *search) complete(h *hypothesis) *hypothesis {
	for h.cost > 0 && len(h.steps) < mostSteps {
		kinds := h.kinds()
		next := s.bestOfEachKind(h, func(kind finding.Kind) bool { return slices.Contains(kinds, kind) })
		if next == nil {
			break
		}
		h = next[0]
	}
	return h
}

// solve gives the hypotheses with the fewest kinds that reproduce the log, the most specific first. If none does, it
// gives the best part of an answer.
func (s *search) solve(start *hypothesis, mostKinds int) (solved []*hypothesis, partial *hypothesis) {
	partial = start
	beam := []*hypothesis{start}
	for len(beam) > 0 && len(beam[0].kinds()) < mostKinds {
		var next []*hypothesis
		for _, from := range beam {
			kinds := from.kinds()
			isNew := func(kind finding.Kind) bool { return !slices.Contains(kinds, kind) }
			for _, h := range s.bestOfEachKind(from, isNew) {
				h = s.complete(h)
				if h.cost == 0 {
					solved = append(solved, h)
					continue
				}
				next = append(next, h)
				if h.isSound() && h.cost < partial.cost {
					partial = h
				}
			}
			if solved != nil {
				slices.SortStableFunc(solved, compareHypotheses)
				return solved, partial
			}
		}
		slices.SortStableFunc(next, compareHypotheses)
		beam = slices.CompactFunc(next, areAlike)
		beam = beam[:min(beamWidth, len(beam))]
	}
	return nil, partial
}

func areAlike(a, b *hypothesis) bool {
	sorted := func(h *hypothesis) []finding.Kind { return slices.Sorted(slices.Values(h.kinds())) }
	return math.Abs(a.cost-b.cost) < 1e-9 && slices.Equal(sorted(a), sorted(b))
}

// isSound reports whether each kind in a hypothesis has made some term right on every tick, and none wrong.
func (h *hypothesis) isSound() bool {
	mended := map[finding.Kind]bool{}
	for _, step := range h.steps {
		before, after := step.before.wrongGroups(), step.after.wrongGroups()
		wasRight := func(g *group) bool { return !slices.ContainsFunc(before, g.sameAs) }
		if slices.ContainsFunc(after, wasRight) && step.before.misfit == nil {
			return false
		}
		mended[step.Kind] = mended[step.Kind] || len(after) < len(before) || step.before.misfit != nil
	}
	return !slices.ContainsFunc(h.steps, func(s step) bool { return !mended[s.Kind] })
}

func (g *group) sameAs(other *group) bool {
	return g.name == other.name && g.input == other.input && g.isChannel == other.isChannel
}
