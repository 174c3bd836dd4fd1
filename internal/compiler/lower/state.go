package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// stateVariable is state that the contract declares. It gets a line when a formula first uses it.
type stateVariable struct {
	*pb.State
	line    *delayLine
	old     value
	updated *value
	// next is what the line takes at the end of the tick, and checked what must then be finite, if anything.
	next, checked *ir.Node
	// counter is nil unless the line holds a clock in a unit of its own.
	counter *counter
	// isFloat32Clock marks a clock that is not counted, as a feature asks.
	isFloat32Clock bool
}

// state gives a variable as the scope sees it.
func (s *scope) state(v *stateVariable) value {
	if v.line == nil {
		s.startState(v)
	}
	seen := v.old
	if v.When == pb.State_BEFORE_READ && s.phase > beforeRead {
		seen = s.update(v)
	}
	if v.isFloat32Clock {
		seen.node = s.leaning(seen.node)
	}
	return seen
}

func (l *lowering) updateScope(v *stateVariable) *scope {
	s := l.newScope(finding.Path("state", v.Name)+".update", acting).over(v.Joints)
	s.updating = true
	if v.When == pb.State_BEFORE_READ {
		s.phase = beforeRead
	}
	return s
}

// startState gives a variable its line. A clock is kept in whole ticks if it can be, or else as a count of some other
// unit. Any other state is kept as it is.
func (l *lowering) startState(v *stateVariable) {
	s := l.updateScope(v)
	update := s.parse(v.Update)
	initialScope := l.newScope(finding.Path("state", v.Name)+".initial", initialising).over(v.Joints)
	v.old = initialScope.evaluate(v.Initial)
	l.UsesDt[v.Name] = update.Mentions("dt")
	first := v.old.node
	inTicks := l.UsesDt[v.Name] && v.old.exact != nil && s.ticks(v.old) != nil && s.countsTime(update, v.Name)
	if inTicks && !l.has(WithSummedTime) {
		l.clocks.inTicks = true
		v.old = s.wholeTicks(v.old)
		first = v.old.node
	} else if counter, count := s.newCounter(v.Name, update, v.old); counter != nil && !l.has(WithFloat32Clocks) {
		l.clocks.differInFloat32 = true
		v.counter = counter
		first = count
	} else {
		v.isFloat32Clock = counter != nil
	}
	v.line = l.newDelayLine("last_"+v.Name, 1, first)
	if v.KeepOnReset {
		v.line.outliveResets()
	}
	v.old.node = l.b.Reshape(v.line.at(ir.Observe, 1), v.old.node.Shape...)
	v.old.exact, v.old.sums = nil, nil // they were those of the initial value
	if v.counter != nil {
		v.old = v.counter.read(v.old.node, v.old)
	}
	l.Used[v.Name] = true
	l.pendingState = append(l.pendingState, v)
}

// countsTime reports whether an update does no more than add dt, restart, wrap or stop, all on whole ticks.
func (s *scope) countsTime(e *formula.Expr, self string) bool {
	operands := e.Args
	switch {
	case e.Kind == formula.Name:
		return e.Text == self || e.Text == "dt"
	case e.Exact() != nil:
		return s.ticks(s.exactly(e.Exact())) != nil
	case e.Kind == formula.Call && e.Text == "select" && len(e.Args) == 3:
		operands = e.Args[1:]
	case e.Kind != formula.Binary && e.Kind != formula.Call:
		return false
	case !slices.Contains([]string{"+", "-", "%", "min", "max"}, e.Text):
		return false
	}
	return !slices.ContainsFunc(operands, func(operand *formula.Expr) bool { return !s.countsTime(operand, self) })
}

func (s *scope) wholeTicks(v value) value {
	ticks := s.ticks(v)
	if ticks == nil {
		s.failWith("let the clock run on, and read it with cycle(clock, period)",
			finding.Rate, "a clock's period must be one fixed time above 0")
	}
	return value{node: ticks, kind: duration, unit: seconds}
}

func (l *lowering) update(v *stateVariable) value {
	if v.updated != nil {
		return *v.updated
	}
	s := l.updateScope(v)
	next := s.evaluate(v.Update)
	switch v.old.kind {
	case duration:
		next = s.wholeTicks(next)
	case numbers:
		next = s.asNumbers(next)
	}
	widthFits := next.width() == 1 || next.width() == v.old.width()
	rowsFit := !next.hasRows() || next.rows.equal(v.old.rows)
	if next.kind != v.old.kind || !widthFits || !rowsFit {
		s.failWith(`the initial value fixes the type and the width: write false, zeros(3) or "0 * q0", for instance`,
			finding.Invalid, "the update gives %s, but the initial value is %s", next, v.old)
	}
	s.sameFrame(v.old.frame, next.frame)
	updated := v.old
	updated.node = l.b.Broadcast(next.node, v.old.node.Shape)
	v.next = updated.node
	// A count has no NaN, so the update in float32 shows a signal that is not finite.
	if v.counter == nil || v.counter.hasSignal {
		v.checked = updated.node
	}
	if v.counter != nil {
		v.next = ir.Named(v.counter.advance(s, v.line.at(ir.Observe, 1)), v.Name+"_count")
		updated = v.counter.read(v.next, v.old)
	}
	ir.Named(updated.node, v.Name)
	v.updated = &updated
	return updated
}

func (l *lowering) lowerStateUpdates() {
	// An update may use state that nothing has used yet, which lengthens the lists.
	for len(l.pendingState)+len(l.memory.pending) > 0 {
		if len(l.pendingState) == 0 {
			record := l.memory.pending[0]
			l.memory.pending = l.memory.pending[1:]
			record()
			continue
		}
		v := l.pendingState[0]
		l.pendingState = l.pendingState[1:]
		l.update(v)
		if v.checked != nil {
			l.keepFinite(l.Program.Act(), v.checked, "state "+v.Name)
		}
		v.line.push(v.next)
	}
}
