package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// FixedTicks is in Controller.Used if a formula looks back by a count of ticks that does not follow the rate.
const FixedTicks = "past()"

// recallFunctions look back to earlier ticks.
func recallFunctions() []function {
	return []function{
		define("past(x, ticks, start)",
			"x as it was some ticks ago. `start`, as it is on the reset tick, stands in for values before the reset. "+
				"Write the count as `0.04 / dt` to have it follow the control rate.",
			call.past),
		define("moving_average(x, ticks, start)",
			"The mean of x over this tick and those before it, so many in all. `start` is as in `past`.",
			call.movingAverage),
		define("at_reset(x)", "x as it was on the reset tick.", func(c call) value {
			x := c.recalled(0)
			return x.with(c.atReset(x.node, c.subject(x)))
		}),
		define("held(x, condition)", "x as it was when the condition last held, or else on the reset tick.", call.held),
		define("frames(x)",
			"x with a row for each frame of the term's `history`. The term is then computed anew for each frame on "+
				"every tick, and laid out as that history says.",
			call.frames),
	}
}

// recollection identifies what a function that looks back was given.
type recollection struct {
	what     string
	x, other *ir.Node
	ticks    int
}

// once builds the state of a recollection when it is first asked for.
func (l *lowering) once(key recollection, build func() *ir.Node) *ir.Node {
	if l.memory.recalled == nil {
		l.memory.recalled = map[recollection]*ir.Node{}
	}
	if l.memory.recalled[key] == nil {
		l.memory.recalled[key] = build()
	}
	return l.memory.recalled[key]
}

// with gives a value of another tick, which has the same tags.
func (v value) with(n *ir.Node) value {
	v.node, v.exact, v.sums = n, nil, nil
	return v
}

// recalled compiles an argument that is to be remembered. Only a tick records, so it sees what Act does.
func (c call) recalled(i int) value {
	if c.priming {
		c.fail(finding.Invalid, "%s cannot be used before the first tick", c.expr.Text)
	}
	phase, known := c.phase, c.known
	if phase > acting {
		c.phase, c.known = acting, map[string]value{}
	}
	v := c.arg(i)
	c.phase, c.known = phase, known
	if v.rows.ages != nil {
		c.fail(finding.Invalid, "%s cannot take the frames of a history", c.expr.Text)
	}
	if c.isOfChunk(v) {
		c.failWith("use it in action.channels or in formulas.target, which run on every tick", finding.ChunkTiming,
			"%s has a row for each tick of a chunk, so %s cannot take it", c.expr.Args[i], c.expr.Text)
	}
	if v.node.Stage() > ir.Act {
		c.fail(finding.Invalid, "%s is not known when a tick ends, so %s cannot take it", c.expr.Args[i], c.expr.Text)
	}
	return v
}

// subject names the first argument, for generated code.
func (c call) subject(x value) string {
	name := ""
	c.expr.Args[0].Rewrite(func(part *formula.Expr) *formula.Expr {
		if name == "" && part.Kind == formula.Name {
			name = part.Text
		}
		return nil
	})
	if x.node != nil && x.node.Name != "" {
		name = x.node.Name
	}
	return words.Snake(cmp.Or(name, "value"))
}

// lookBack reads the count of ticks, which is the second argument.
func (c call) lookBack() int {
	if c.phase == scoring {
		c.failWith(`for the action use previous_action, and for a signal a state with when: "after_read"`,
			finding.Invalid, "a reward or a termination is computed between two ticks, so it cannot use %s",
			c.expr.Text)
	}
	if !c.mentions(c.expr.Args[1], "dt") {
		c.Used[FixedTicks] = true
	}
	return c.wholeNumber(c.expr.Args[1], 1, contract.MaxTicks)
}

// storable gives a value in a type that can also hold its stand-in.
func (s *scope) storable(x, start value) value {
	if x.kind == quaternion || x.kind == start.kind || x.kind == duration && s.ticks(start) != nil {
		return x
	}
	return s.asNumbers(x)
}

// standIn gives what stands in for x before the reset, as one vector of x's type and size.
func (s *scope) standIn(x, start value) *ir.Node {
	fits := start.width() == x.width() || start.width() == 1 && x.kind != quaternion
	if !fits || start.hasRows() && !start.rows.equal(x.rows) || (x.kind == quaternion) != (start.kind == quaternion) {
		s.fail(finding.HistoryFill, "%s cannot stand in for %s", start, x)
	}
	s.sameFrame(x.frame, start.frame)
	s.sameFrame(x.to, start.to)
	s.sameUnit(x.unit, start.unit)
	n := start.node
	switch x.kind {
	case duration:
		n = s.ticks(start)
	case numbers:
		n = s.asNumbers(start).node
	}
	s.keepStorable(n, "the value before the reset in "+s.field)
	return s.b.Flatten(s.b.Broadcast(n, x.node.Shape))
}

// keepStorable checks a value that a slot is to hold, as slots are taken to be finite.
func (l *lowering) keepStorable(n *ir.Node, subject string) {
	if n.DType == ir.Float32 {
		l.keepFinite(l.Program.Observe(), n, subject)
	}
}

// lineOf starts the line of a value that is recalled, and has the tick record it.
func (c call) lineOf(x value, fill *ir.Node, depth int) *delayLine {
	c.checkSize(depth * x.node.Shape.Size())
	c.keepStorable(x.node, fmt.Sprintf("%.80s", c.expr.Args[0]))
	line := c.newDelayLine("last_"+c.subject(x), depth, fill)
	line.push(x.node)
	return line
}

func (c call) past() value {
	ticks := c.lookBack()
	if c.phase < acting && c.mentions(c.expr.Args[0], "outputs", "runs", "action", "target") {
		return c.pastOfAct(ticks)
	}
	x, start := c.recalled(0), c.recalled(2)
	x = c.storable(x, start)
	fill := c.standIn(x, start)
	return x.with(c.once(recollection{"past", x.node, fill, ticks}, func() *ir.Node {
		earlier := c.lineOf(x, fill, ticks).at(ir.Observe, ticks)
		return ir.Hinted(c.b.Reshape(earlier, x.node.Shape...), "past_"+c.subject(x))
	}))
}

// mentions reports whether a formula uses any of some names, itself or through named values.
func (s *scope) mentions(e *formula.Expr, names ...string) (found bool) {
	contract.EachPart(e.String(), s.Contract.Values, func(part *formula.Expr) {
		found = found || part.Kind == formula.Name && slices.Contains(names, part.Text)
	})
	return found
}

// pastOfAct is past for a value that this tick does not know yet. As with state, the start fixes its type.
func (c call) pastOfAct(ticks int) value {
	start := c.recalled(2)
	if start.kind == duration {
		start = c.asNumbers(start)
	}
	// Which of these the value covers shows only later.
	c.usesJoints = true
	// The action's line must be there before the action is fed back.
	if c.mentions(c.expr.Args[0], "previous_action") {
		c.name("previous_action", c.joints)
	}
	what := fmt.Sprintf("%s %q %v %p", c.expr.Args[0], c.joints, c.steps, c.feedback)
	return start.with(c.once(recollection{what, nil, start.node, ticks}, func() *ir.Node {
		c.checkSize(ticks * start.node.Shape.Size())
		line := c.newDelayLine("last_"+c.subject(value{}), ticks, c.standIn(start, start))
		later := c.newScope(c.field, acting).over(c.joints)
		later.steps, later.bodies, later.feedback = c.steps, c.bodies, c.feedback
		c.memory.pending = append(c.memory.pending, func() { later.recordLate(c.expr.Args[0], start, line) })
		return ir.Hinted(c.b.Reshape(line.at(ir.Observe, ticks), start.node.Shape...), "past_"+c.subject(value{}))
	}))
}

func (s *scope) recordLate(e *formula.Expr, start value, line *delayLine) {
	x := s.compile(e)
	if start.kind == numbers {
		x = s.asNumbers(x)
	}
	if x.kind != start.kind || !slices.Equal(x.node.Shape, start.node.Shape) {
		const hint = "the start fixes the type of what only a network's run gives: write zeros(%d), for instance"
		s.failWith(fmt.Sprintf(hint, x.width()), finding.HistoryFill, "%s is %s, but its start is %s", e, x, start)
	}
	s.sameFrame(x.frame, start.frame)
	s.sameUnit(x.unit, start.unit)
	if x.node.DType == ir.Float32 {
		s.keepFinite(s.Program.Act(), x.node, fmt.Sprintf("%.80s", e))
	}
	line.push(x.node)
}

func (c call) movingAverage() value {
	ticks := c.lookBack()
	x := c.asNumbers(c.recalled(0))
	fill := c.standIn(x, c.recalled(2))
	if ticks == 1 {
		return x
	}
	return x.with(c.once(recollection{"moving_average", x.node, fill, ticks}, func() *ir.Node {
		ages := ir.Span(1, ticks)
		slices.Reverse(ages)
		earlier := c.b.Reduce(ir.Sum, c.lineOf(x, fill, ticks-1).past(ir.Observe, ages...), 0)
		total := c.b.Apply(ir.Add, c.b.Reshape(earlier, x.node.Shape...), x.node)
		return ir.Hinted(c.b.Apply(ir.Div, total, c.b.Floats(float64(ticks))), "mean_"+c.subject(x))
	}))
}

func (c call) held() value {
	x, condition := c.recalled(0), c.asTruths(c.recalled(1))
	fits := condition.width() == 1 || condition.width() == x.width() && x.kind != quaternion
	if !fits || condition.hasRows() && !condition.rows.equal(x.rows) {
		c.fail(finding.Invalid, "%s cannot be held by %d conditions", x, condition.node.Shape.Size())
	}
	return x.with(c.hold(x.node, condition.node, "held_"+c.subject(x)))
}

func (l *lowering) atReset(x *ir.Node, name string) *ir.Node {
	return l.hold(x, l.b.Truth(false), name+"_at_reset")
}

// hold keeps a value from the last tick on which a condition held, or else from the reset tick.
func (l *lowering) hold(x, condition *ir.Node, name string) *ir.Node {
	if x.Op == ir.Const {
		return x
	}
	return l.once(recollection{"held", x, condition, 0}, func() *ir.Node {
		line := l.newDelayLine("last_"+name, 1, x)
		kept := l.b.Reshape(line.at(ir.Observe, 1), x.Shape...)
		held := ir.Named(l.b.Apply(ir.Select, condition, x, kept), name)
		l.keepStorable(held, name)
		line.push(held)
		return held
	})
}

func (c call) frames() value {
	if c.history == nil {
		c.failWith("give the term a history of several frames. For one earlier value, use past(x, ticks, start)",
			finding.Invalid, "frames reads the history of an input's term, and there is none here")
	}
	x := c.recalled(0)
	if x.hasRows() {
		c.fail(finding.Invalid, "frames cannot take a value that has a row for each future step or body")
	}
	if x.kind != quaternion {
		x = c.asNumbers(x)
	}
	fill := c.history.Fill
	if x.kind == quaternion && (fill == pb.History_ZEROS || fill == pb.History_ZEROS_THEN_FIRST_FRAME) {
		failWith(`write fill: "first_frame" or "before_reset", or a fill_value such as "about_z(0)"`,
			finding.HistoryFill, c.historyField+".fill", "%s is a quaternion, and zeros are none", c.expr.Args[0])
	}
	ages := contract.Ages(c.history)
	c.checkSize(x.width() * (contract.OldestAge(c.history) + 1))
	r := recording{History: c.history, name: c.subject(x), owner: "frames", field: c.historyField, now: x.node}
	r.fill = c.fillValue(x)
	x.rows = rows{ages: ages}
	return x.with(c.once(recollection{"frames " + contract.Digest(c.history), x.node, r.fill, 0}, func() *ir.Node {
		c.keepStorable(r.now, fmt.Sprintf("%.80s", c.expr.Args[0]))
		return c.b.Reshape(c.record(r), len(ages), x.width())
	}))
}
