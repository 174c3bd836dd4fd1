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
	// beamWidth is how many partial answers are built on, and mostSteps how many changes of its kinds an answer may have.
	beamWidth, mostSteps = 4, 12
	// ticksPerLowering is what trying a controller costs besides its ticks.
	ticksPerLowering = 40
	// rivalsCost is how many times more a replay counts for with its rivals.
	rivalsCost = 3
)

// suspect is a change that may explain the log.
type suspect struct {
	faults.Change
	// fitted counts the numbers that were chosen to suit the log. The fewer, the more specific.
	fitted int
	// alternatives are kinds that no log could tell from it.
	alternatives []finding.Kind
}

// step is a suspect that was taken, with what it was taken for.
type step struct {
	suspect
	before, after *outcome
}

// theory is a controller with some mistakes, and how it compares with the log.
type theory struct {
	faults.Fault
	*outcome
	steps []step
}

func (t *theory) kinds() (kinds []finding.Kind) {
	for _, step := range t.steps {
		if !slices.Contains(kinds, step.Kind) {
			kinds = append(kinds, step.Kind)
		}
	}
	return kinds
}

func (t *theory) fitted() (count int) {
	for _, step := range t.steps {
		count += step.fitted
	}
	return count
}

func compareTheories(a, b *theory) int {
	return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.fitted(), b.fitted()))
}

type search struct {
	*log
	options Options
	stated  *pb.Contract
	caller  lower.Caller
	// length is how many ticks theories are tried on.
	length int
	// period is the length of a tick in the log, if that is not the contract's.
	period          float64
	withoutPictures bool
	// withRivals tells that the log follows one of replay's, as one does whose clock was summed in float32.
	withRivals bool
	// work counts replayed ticks. It bounds the search, so that an answer never depends on the machine.
	work, budget int
}

// try gives nil if the change cannot be made.
func (s *search) try(from *theory, change suspect) *theory {
	if s.work > s.budget {
		return nil
	}
	fault, ok := from.With(change.Change)
	if !ok {
		return nil
	}
	after := s.compare(fault, s.length)
	return &theory{fault, after, append(slices.Clip(from.steps), step{change, from.outcome, after})}
}

// suspects lists the catalogue's changes of the wanted kinds, and then those that are fitted to what is still wrong.
func (s *search) suspects(from *theory, wanted func(kind finding.Kind) bool) (all []suspect) {
	// A wrong output may come from any term, and there is nothing to fit to it.
	wrong := slices.DeleteFunc(from.wrongGroups(), func(g *group) bool { return g.isOutput })
	anyTerm := len(wrong) < len(from.wrongGroups())
	for _, kind := range faults.Kinds {
		if !wanted(kind.ID) {
			continue
		}
		for _, change := range kind.Changes(from.Controller) {
			touchesWrong := anyTerm || change.Term == "" || slices.ContainsFunc(wrong, func(g *group) bool { return g.name == change.Term })
			if !change.IsProbe && touchesWrong {
				all = append(all, suspect{Change: change})
			}
		}
	}
	f := &fitter{search: s, theory: from, wrong: wrong, wanted: wanted}
	for _, fit := range []func(){f.lines, f.orders, f.termOrder, f.widths, f.clips, f.lags, f.lookahead, f.filters, f.clocks, f.rates, f.chunks, f.headings, f.sentGains} {
		fit()
	}
	return slices.DeleteFunc(append(all, f.found...), func(c suspect) bool { return !wanted(c.Kind) })
}

// improves asks more of a change from the catalogue than of a fitted one, as some of those come a little nearer by chance.
func improves(to, from *theory) bool {
	const clearly = 0.02
	fitted := to.steps[len(to.steps)-1].fitted > 0
	return to.cost < from.cost-clearly || to.cost < from.cost-1e-9 && (fitted || to.wrong < from.wrong*9/10)
}

// bestOfEachKind takes one more step.
func (s *search) bestOfEachKind(from *theory, wanted func(kind finding.Kind) bool) (best []*theory) {
	for _, change := range s.suspects(from, wanted) {
		at := slices.IndexFunc(best, func(t *theory) bool { return t.Kind == change.Kind })
		if at >= 0 && best[at].cost == 0 {
			continue
		}
		switch next := s.try(from, change); {
		case next == nil || !improves(next, from):
		case at < 0:
			best = append(best, next)
		case compareTheories(next, best[at]) < 0:
			best[at] = next
		}
	}
	slices.SortStableFunc(best, compareTheories)
	return best
}

// complete adds changes of a theory's own kinds, as one mistake may show in several terms.
func (s *search) complete(t *theory) *theory {
	for t.cost > 0 && len(t.steps) < mostSteps {
		kinds := t.kinds()
		next := s.bestOfEachKind(t, func(kind finding.Kind) bool { return slices.Contains(kinds, kind) })
		if next == nil {
			break
		}
		t = next[0]
	}
	return t
}

// solve gives the theories with the fewest kinds that reproduce the log, the most specific first. If none does, it gives the best part of an answer.
func (s *search) solve(start *theory, mostKinds int) (solved []*theory, partial *theory) {
	partial = start
	for beam := []*theory{start}; len(beam) > 0 && len(beam[0].kinds()) < mostKinds && solved == nil; {
		var next []*theory
		for _, from := range beam {
			kinds := from.kinds()
			for _, t := range s.bestOfEachKind(from, func(kind finding.Kind) bool { return !slices.Contains(kinds, kind) }) {
				if t = s.complete(t); t.cost == 0 {
					solved = append(solved, t)
				} else if next = append(next, t); t.isSound() && t.cost < partial.cost {
					partial = t
				}
			}
			if solved != nil {
				break
			}
		}
		slices.SortStableFunc(next, compareTheories)
		beam = slices.CompactFunc(next, func(a, b *theory) bool { return math.Abs(a.cost-b.cost) < 1e-9 && sameKinds(a, b) })
		beam = beam[:min(beamWidth, len(beam))]
	}
	slices.SortStableFunc(solved, compareTheories)
	return solved, partial
}

func sameKinds(a, b *theory) bool {
	return slices.Equal(slices.Sorted(slices.Values(a.kinds())), slices.Sorted(slices.Values(b.kinds())))
}

// isSound reports whether each kind in a theory has made some term right on every tick, and none wrong.
func (t *theory) isSound() bool {
	mended := map[finding.Kind]bool{}
	for _, step := range t.steps {
		before, after := step.before.wrongGroups(), step.after.wrongGroups()
		if slices.ContainsFunc(after, func(g *group) bool { return !slices.ContainsFunc(before, g.sameAs) }) && step.before.misfit == nil {
			return false
		}
		mended[step.Kind] = mended[step.Kind] || len(after) < len(before) || step.before.misfit != nil
	}
	return !slices.ContainsFunc(t.steps, func(s step) bool { return !mended[s.Kind] })
}

func (g *group) sameAs(other *group) bool {
	return g.name == other.name && g.input == other.input && g.isChannel == other.isChannel
}
