package fromlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *writer) clockTerm(t *term) draft.Term {
	waves := lists.Map(t.columns, func(c *column) *wave { return w.roles[c.origin.Quantity].wave })
	first := waves[0]
	standard, function, shift := "ClockSin", "sin", 0.0
	if first.isCosine() {
		standard, function, shift = "ClockCos", "cos", 0.25
	}
	phases := lists.Map(waves, func(w *wave) float64 { return w.phase - shift })
	var offsets any = phases
	const askPhase = "write each column's phase at a reset, in cycles. On the log's first tick that is %.4g. %s"
	switch {
	case first.isAdrift:
		offsets = w.hole(phases, askPhase, phases, w.whyNoStart())
	case w.mayStartMidway() && slices.ContainsFunc(phases, func(phase float64) bool { return phase != 0 }):
		offsets = w.hole(phases, askPhase, phases, "Nothing shows that the controller started there. Record a reset")
	case len(phases) == 1:
		offsets = phases[0]
	}
	time, standing := w.writeClock(first.clock)
	if first.frequency != "" {
		text := fmt.Sprintf("%s(2 * pi * (%s + offsets))", function, time)
		return draft.Term{Name: "clock_" + function, Formula: text, Params: cuewrite.Of("offsets", offsets)}
	}
	params := cuewrite.Of("clock", time).With("period", periodOf(first.clock))
	if first.rest == nil {
		if offsets != 0.0 {
			params = params.With("offsets", offsets)
		}
		return draft.Term{Standard: standard, Params: params}
	}
	rests := vector(lists.Map(waves, func(w *wave) float64 { return *w.rest }))
	text := fmt.Sprintf("select(%s, %s, %s(2 * pi * (cycle(clock, period) + offsets)))", standing, rests, function)
	return draft.Term{Name: "clock_" + function, Formula: text, Params: params.With("offsets", offsets)}
}

// mayStartMidway reports whether nothing vouches for the log's one reset, as no input remembers an earlier tick.
func (r *recovery) mayStartMidway() bool {
	remembers := func(t *tensor) bool {
		return t.memory != nil || slices.ContainsFunc(t.blocks, (*block).hasHistory) ||
			slices.ContainsFunc(r.termsOf(t), (*term).looksBack)
	}
	return r.resetsOnlyAtFirst() && !slices.ContainsFunc(r.inputs, remembers)
}

// periodOf writes a period by its frequency, if that is the plain number.
func periodOf(c *clock) any {
	const mostDigits = 7
	if series.Significant(c.period, mostDigits) == c.period {
		return c.period
	}
	return "1 / " + contract.Number(series.Significant(1/c.period, mostDigits))
}

// writeClock declares a clock once, and gives the names of its time and of its gate.
func (w *writer) writeClock(c *clock) (time, standing string) {
	if names, isWritten := w.clockNames[c]; isWritten {
		return names[0], names[1]
	}
	sections := &w.c.Sections
	isTaken := func(name string) bool {
		return slices.Contains(slices.Concat(contract.Names(sections.State), contract.Names(sections.Values),
			contract.Names(w.signals)), name)
	}
	time, standing = "time", unique("standing", isTaken)
	if c.gate != nil {
		w.writeGate(standing, c.gate)
	} else if w.has(commandKey) && !w.standsAndWalks() {
		w.c.Note("The log lacks either a zero command or a moving one, so it does not show whether the clock stops " +
			"while the robot stands. It runs on here. Record a run in which the robot stands and walks on.")
	}
	if w.resetsOnlyAtFirst() {
		w.c.Note("The log has one reset, so it does not show whether a later one restarts the clock. " +
			"It does here. A log with two episodes would show it.")
	}
	if c.update != counters[0].update || c.when != counters[0].when || c.isDoubtful || c.frequency != "" {
		time = unique("gait_time", isTaken)
		advanced := time + " + dt"
		if c.frequency != "" {
			// It counts cycles, so that the phase does not jump if the frequency changes.
			w.declare(c.frequency)
			time = unique("gait_cycle", isTaken)
			advanced = fmt.Sprintf("(%s + %s[0] * dt) %% 1", time, c.frequency)
		}
		update := strings.NewReplacer("%[1]s + dt", advanced, "%[1]s", time, "%[2]s", standing).Replace(c.update)
		state := &pb.State{Name: time, Initial: "0", Update: update, When: c.when}
		if c.isDoubtful {
			w.c.Put(state, "update", w.hole(update, "write whether the clock runs on, pauses or starts again while the "+
				"robot stands, as in %q. Record a run in which the robot stands and walks on, to show it", update))
		}
		sections.State = append(sections.State, state)
	}
	w.clockNames[c] = [2]string{time, standing}
	return time, standing
}

// writeGate leaves a hole, as a log only brackets a threshold.
func (w *writer) writeGate(name string, g *gate) {
	w.declare(commandKey)
	value := &pb.NamedFormula{Name: name, Formula: g.measure + " < " + contract.Number((g.below+g.above)/2)}
	w.c.Sections.Values = append(w.c.Sections.Values, value)
	if !w.standsIn {
		w.c.Lacks(value, "", draft.Holef("write when the robot stands, as in \"%[1]s < LIMIT\". In the log it stands "+
			"while %[1]s is at most %.3[2]g, and walks while that is at least %.3[3]g. A command that falls slowly "+
			"to zero would narrow that", g.measure, g.below, g.above))
	}
}

func (w *writer) standsAndWalks() bool {
	return slices.ContainsFunc(w.gates(), func(g *gate) bool { return g.below == 0 })
}
