package retime

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// verdict is what becomes of a state at another rate. Whatever is not shown to keep its behaviour is taken to change.
type verdict int

const (
	changes verdict = iota
	// latched keeps its initial value.
	latched
	// sampled keeps its value until it is set to another. It may be a tick old, but what reads it keeps its timing.
	sampled
	// integrated adds a rate times dt, and may restart, stop or wrap. Clocks are such.
	integrated
)

// States sorts a contract's state, and its trainer's, for a change to a tick of another length. Those that are moved
// keep their timing in seconds. Those that are left do not. One that never changes is in neither list.
func States(c *pb.Contract, otherDt float64) (moved, left []string) {
	c = contract.ForTrainer(c)
	d := newDeclarations(c)
	dt := contract.Float(contract.Dt(c))
	ticks := lengths{coarse: max(dt, otherDt), fine: min(dt, otherDt)}
	if ticks.fine == ticks.coarse {
		ticks.fine /= 2
	}
	verdicts := map[string]verdict{}
	readers := map[string][]string{}
	var changed []string
	for _, state := range c.State {
		if d.copied(state.Name) != nil {
			continue
		}
		used := parts(d.updates[state.Name], d.meaning)
		s := &stateCheck{model: &model{declarations: d, self: state.Name}, lengths: ticks}
		verdicts[state.Name] = s.verdict(parse(state.Initial), used)
		if verdicts[state.Name] == changes {
			changed = append(changed, state.Name)
		}
		for _, part := range used {
			if part.Kind == formula.Name {
				readers[part.Text] = append(readers[part.Text], state.Name)
			}
		}
	}
	// What is fed by a state that changes, changes with it.
	for i := 0; i < len(changed); i++ {
		for _, reader := range readers[changed[i]] {
			if verdicts[reader] != changes {
				verdicts[reader] = changes
				changed = append(changed, reader)
			}
		}
	}
	for _, name := range contract.Names(c.State) {
		if verdicts[name] == integrated {
			moved = append(moved, name)
		} else if verdicts[name] != latched {
			left = append(left, name)
		}
	}
	return moved, left
}

// lengths are those of the two ticks.
type lengths struct{ coarse, fine float64 }

// Lengths of a tick that show the limit as it shrinks, and the value that a state is given.
const (
	tiny, tinier = 1e-6, 1e-7
	someState    = 0.61
)

// stateCheck decides the verdict on one state.
type stateCheck struct {
	*model
	lengths
	// step is the most that the state moves in the longer tick.
	step float64
}

// curve is one branch of a formula.
type curve func(point) float64

func (f curve) at(dt float64) float64 { return f(point{state: someState, dt: dt}) }

// slope is how much of a change in the state is passed on.
func (f curve) slope(draw uint32, dt float64) float64 {
	const nudge = 1e-4
	return (f(point{draw, someState + nudge, dt}) - f(point{draw, someState, dt})) / nudge
}

func within(share, a, b float64) bool {
	const rounding = 1e-7
	return math.Abs(a-b) <= share*max(math.Abs(a), math.Abs(b))+rounding
}

// flows reports whether the update adds a rate times dt, as the tick shrinks. That rate may be 0.
func (f curve) flows() bool {
	return within(1e-3, (f.at(tiny)-someState)/tiny, (f.at(tinier)-someState)/tinier)
}

// verdict takes all the parts of the state's update, starting with the whole.
func (s *stateCheck) verdict(initial *formula.Expr, used []*formula.Expr) verdict {
	update := used[0]
	elements := 1
	for _, part := range used {
		if part.Kind == formula.Call && part.Text == "vec" {
			elements = max(elements, len(part.Args))
		}
	}
	result := latched
	for s.element = range elements {
		own := s.elementVerdict(initial, update)
		if own == changes || slices.ContainsFunc(used, s.dependsOnRate) || s.gaveUp {
			return changes
		}
		result = max(result, own)
	}
	return result
}

func (s *stateCheck) elementVerdict(initial, update *formula.Expr) verdict {
	s.step = 0
	persists, jumps := false, false
	for f := range s.branches(update) {
		if !f.flows() {
			continue
		}
		if !s.sameDynamics(f) {
			return changes
		}
		persists = true
		s.step = max(s.step, math.Abs(f.at(s.coarse)-someState))
	}
	for f := range s.branches(update) {
		if f.flows() {
			continue
		}
		if !s.restarts(f) && !s.wraps(f) {
			return changes
		}
		jumps = true
	}
	for f := range s.branches(initial) {
		if !s.withinSteps(1, f) {
			return changes
		}
	}
	const rounding = 1e-14
	switch {
	case !persists:
		return changes
	case s.step > rounding:
		return integrated
	case jumps:
		return sampled
	}
	return latched
}

// sameDynamics compares, at the two real ticks, the equation ds/dt = leak * s + drive that the update solves exactly.
// Euler's step gives another at each rate, which matters once a tick nears the time constant.
func (s *stateCheck) sameDynamics(f curve) bool {
	const tolerance, draws = 0.15, 4
	equation := func(dt float64) (leak, drive float64) {
		for draw := range uint32(draws) {
			kept := f.slope(draw, dt)
			share := 1.0
			if !within(0, kept, 1) {
				leak += math.Abs(math.Log(kept)) / dt
				share = math.Log(kept) / (kept - 1)
			}
			drive += math.Abs(f(point{draw, someState, dt})-kept*someState) * share / dt
		}
		return leak, drive
	}
	leak, drive := equation(s.coarse)
	fineLeak, fineDrive := equation(s.fine)
	return within(tolerance, leak, fineLeak) && within(tolerance, drive, fineDrive)
}

// withinSteps reports whether a value depends on the tick by no more than some of the state's own steps.
// A clock may restart at dt, but 10 * dt is a count of ticks.
func (s *stateCheck) withinSteps(steps float64, f curve) bool {
	return math.Abs(f.at(s.coarse)-f.at(tiny)) <= steps*s.step+1e-12
}

func (s *stateCheck) restarts(f curve) bool {
	return within(0, f.slope(0, tiny), 0) && s.withinSteps(1, f)
}

// wraps reports whether a period is taken off when the state itself says so. A smaller amount is taken for a step.
func (s *stateCheck) wraps(f curve) bool {
	const shortestPeriod = 8
	isPeriod := s.step > 0 && math.Abs(f.at(tiny)-someState) >= shortestPeriod*s.step
	ownCondition := slices.ContainsFunc(s.choices, func(c choice) bool { return c.onSelf })
	return isPeriod && ownCondition && within(0, f.slope(0, tiny), 1) && s.withinSteps(1, f)
}

// dependsOnRate reports whether a part is a threshold or a period that means something else at another rate.
func (s *stateCheck) dependsOnRate(part *formula.Expr) bool {
	if part.Kind == formula.Call && part.Text == "cycle" {
		return s.reads(part.Args[1], "dt")
	}
	if !isComparison(part) && (part.Kind != formula.Binary || part.Text != "%") {
		return false
	}
	onSelf := s.readsSelf(part)
	oneVanishes := false
	for _, side := range part.Args {
		for f := range s.branches(side) {
			oneVanishes = oneVanishes || f.at(tiny) != 0 && f.scalesAs(1)
		}
	}
	for gap := range s.branches(&formula.Expr{Kind: formula.Binary, Text: "-", Args: part.Args}) {
		switch {
		case gap.scalesAs(0) && within(0, gap.at(s.coarse), gap.at(s.fine)), gap.scalesAs(1), gap.scalesAs(-1):
			// Its sign is the same at any rate.
		case onSelf:
			if !s.withinSteps(2, gap) {
				return true
			}
		// What is left is right for a signal that is a tick old, and not for its change since then.
		case oneVanishes || !gap.scalesAs(0) || within(1e-4, gap.at(tiny), gap(point{1, someState, tiny})):
			return true
		}
	}
	return false
}

// scalesAs reports whether a value goes with a power of the tick's length, as that shrinks.
func (f curve) scalesAs(power float64) bool {
	a, b := f.at(tiny)/math.Pow(tiny, power), f.at(tinier)/math.Pow(tinier, power)
	if power < 0 {
		// Anything finite would pass for a multiple of 0.
		return math.Abs(a-b) <= 1e-12*math.Abs(a)
	}
	return within(1e-3, a, b)
}
