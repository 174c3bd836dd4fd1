package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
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
	// networkCost is how many times more a tick counts for with its network, and readingsCost with all its readings.
	networkCost, readingsCost = 4, 12
)

// candidate is a change that may explain the log.
type candidate struct {
	faults.Change
	// fitted counts the numbers that were chosen to suit the log. The fewer, the more specific.
	fitted int
	// alternatives are kinds that no log could tell from it.
	alternatives []finding.Kind
	// isPromising tells that it is known to fit under some choice of readings.
	isPromising bool
	// readings, unless it is nil, has the ticks that it must be tried on, with their readings chosen.
	readings []*trace.Tick
	// fix, unless it is "", takes the place of the kind's advice.
	fix string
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
	// asStated is the controller without any fault.
	asStated faults.Fault
	caller   lower.Caller
	// length is how many ticks hypotheses are tried on.
	length int
	// period is the length of a tick in the log, if that is not the contract's.
	period          float64
	withoutPictures bool
	// withDeviations tells that the log follows one of replay's, as one does whose clock was summed in float32.
	withDeviations bool
	// mostMiss is the medianMiss that an answer may leave. It is 0 unless the log lacks readings that were used.
	mostMiss float64
	// network is nil unless the log lacks its inputs, so that only its results can show what they were.
	network *network.Network
	// signals are the sources that follow from the log's signals. They are nil until they are needed.
	signals []*origin.Source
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
	ticks := s.ticks[:s.length]
	if change.readings != nil {
		ticks = change.readings
	} else if from.chosen != nil {
		ticks = from.chosen
	}
	after := s.compareOn(fault, ticks)
	// Choosing readings anew is slow, and helps only a change that comes nearer as it is.
	isNearer := func() bool { return from.misfit != nil || after.squares() < 0.7*from.squares() }
	if s.hasReadings && change.readings == nil && after.cost > 0 && (change.isPromising || isNearer()) {
		after = s.compare(fault, s.length)
	}
	// A change under which much depends on the unknown past would agree with any log.
	if s.isPartial && 4*after.compared() < 3*from.compared() {
		return nil
	}
	return &hypothesis{fault, after, append(slices.Clip(from.steps), step{change, from.outcome, after})}
}

// candidates lists the catalogue's changes of the wanted kinds, and then those that name what the wrong columns hold.
func (s *search) candidates(from *hypothesis, wanted func(kind finding.Kind) bool) (all []candidate) {
	wrong := slices.DeleteFunc(from.wrongGroups(), func(g *group) bool { return g.isOutput })
	for _, kind := range faults.Kinds {
		if !wanted(kind.ID) {
			continue
		}
		for _, change := range kind.Changes(from.Controller) {
			// Behind a network, an error may come from any term.
			inTerm := func(g *group) bool { return g.name == change.Term }
			touchesWrong := s.network != nil || change.Term == "" || slices.ContainsFunc(wrong, inTerm)
			if !change.IsProbe && touchesWrong {
				all = append(all, candidate{Change: change})
			}
		}
	}
	s.trace(from.outcome)
	f := &fitter{search: s, hypothesis: from, wrong: wrong, wanted: wanted}
	offers := []func(){
		f.lines, f.orders, f.termOrder, f.widths, f.clips, f.wraps, f.roundings, f.lags, f.ages, f.lookahead,
		f.otherSources, f.filters, f.clocks, f.rates, f.chunks, f.headings, f.sentGains,
	}
	for _, offer := range offers {
		offer()
	}
	return append(all, f.found...)
}

// improves asks more of a change from the catalogue than of a fitted one, as some of those come a little nearer by
// chance.
func improves(to, from *hypothesis) bool {
	const clearly = 0.02
	fitted := to.last().fitted > 0
	return to.cost < from.cost-clearly || to.cost < from.cost-1e-9 && (fitted || to.wrong < from.wrong*9/10)
}

// bestOfEachKind takes one more step.
func (s *search) bestOfEachKind(from *hypothesis, wanted func(kind finding.Kind) bool) (best []*hypothesis) {
	try := func(change candidate) {
		at := slices.IndexFunc(best, func(h *hypothesis) bool { return h.Kind == change.Kind })
		if !wanted(change.Kind) || at >= 0 && best[at].cost == 0 {
			return
		}
		switch next := s.try(from, change); {
		case next == nil || !improves(next, from):
		case at < 0:
			best = append(best, next)
		case compareHypotheses(next, best[at]) < 0:
			best[at] = next
		}
	}
	for _, change := range s.candidates(from, wanted) {
		try(change)
	}
	// Looking behind the network is slow, and finds nothing plainer than what has been tried.
	isSolved := func(h *hypothesis) bool { return h.cost == 0 }
	for _, offer := range behindNetwork {
		f := &fitter{search: s, hypothesis: from, wrong: from.wrongGroups(), wanted: wanted}
		if s.network != nil && len(f.results()) > 0 && !slices.ContainsFunc(best, isSolved) && s.work < s.budget {
			offer(f)
		}
		for _, change := range f.found {
			try(change)
		}
	}
	slices.SortStableFunc(best, compareHypotheses)
	return best
}

// mended lists the groups that a step has made right.
func (s step) mended() []*group {
	left := s.after.wrongGroups()
	return slices.DeleteFunc(s.before.wrongGroups(), func(g *group) bool { return slices.ContainsFunc(left, g.sameAs) })
}

func (h *hypothesis) last() step { return h.steps[len(h.steps)-1] }

// claims has the groups that some change makes right without a fitted number.
type claims []*group

func claimsOf(hypotheses []*hypothesis) (all claims) {
	for _, h := range hypotheses {
		if h.last().fitted == 0 {
			all = append(all, h.last().mended()...)
		}
	}
	return all
}

// isNeedless reports whether a step fits numbers to what another change accounts for without any.
func (c claims) isNeedless(s step) bool {
	isUnclaimed := func(g *group) bool { return !slices.ContainsFunc(c, g.sameAs) }
	return s.fitted > 0 && len(s.mended()) > 0 && !slices.ContainsFunc(s.mended(), isUnclaimed)
}

// complete adds changes of a hypothesis's own kinds, as one mistake may show in several terms. Each must make some
// values right, or else changes that come a little nearer by chance would pile up.
func (s *search) complete(h *hypothesis, claimed claims) *hypothesis {
	for h.cost > 0 && len(h.steps) < mostSteps {
		kinds := h.kinds()
		next := s.bestOfEachKind(h, func(kind finding.Kind) bool { return slices.Contains(kinds, kind) })
		next = slices.DeleteFunc(next, func(n *hypothesis) bool {
			return claimed.isNeedless(n.last()) || n.wrongColumns() >= h.wrongColumns() && !isClearlyNearer(n, h)
		})
		if len(next) == 0 {
			break
		}
		h = next[0]
	}
	return h
}

func isClearlyNearer(to, from *hypothesis) bool { return to.cost < from.cost-0.15 }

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
			firsts := s.bestOfEachKind(from, isNew)
			claimed := claimsOf(firsts)
			for _, h := range firsts {
				if h.cost > 0 && claimed.isNeedless(h.last()) {
					continue
				}
				// One that needs more steps would not be the answer.
				if solved == nil || len(solved[0].steps) > len(from.steps)+1 {
					h = s.complete(h, claimed)
				}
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
