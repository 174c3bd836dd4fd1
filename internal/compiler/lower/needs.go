package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// A value is needed on a tick if some output or some state depends on it there. A network's inputs are needed only
// where it runs, and an initial value only on the reset tick. The checks of such values, and of the signals behind
// them, are skipped on the other ticks, so that the caller need not supply them.

// need says on which ticks a value is needed: on those where any of the clauses holds.
type need []clause

// clause holds where all of its conditions do. The empty clause always holds.
type clause []*ir.Node

// mostClauses keeps a need short. A value with more is taken to be needed always.
const mostClauses = 8

var always = need{clause{}}

// implies reports whether a clause has every condition of another.
func (c clause) implies(other clause) bool {
	return !slices.ContainsFunc(other, func(condition *ir.Node) bool { return !slices.Contains(c, condition) })
}

// contradicts reports whether two clauses are one condition and its opposite.
func (c clause) contradicts(other clause) bool {
	isOpposite := func(a, b *ir.Node) bool { return a.Op == ir.Not && a.Args[0] == b }
	return len(c) == 1 && len(other) == 1 && (isOpposite(c[0], other[0]) || isOpposite(other[0], c[0]))
}

func (n need) or(other need) need {
	for _, added := range other {
		if slices.ContainsFunc(n, added.implies) {
			continue
		}
		if slices.ContainsFunc(n, added.contradicts) || len(n) == mostClauses {
			return always
		}
		n = append(slices.DeleteFunc(slices.Clone(n), func(old clause) bool { return old.implies(added) }), added)
	}
	return n
}

// where narrows a need to the ticks on which a condition holds. nil always does.
func (n need) where(condition *ir.Node) (narrowed need) {
	for _, old := range n {
		if condition != nil && !slices.Contains(old, condition) {
			old = append(slices.Clone(old), condition)
		}
		narrowed = narrowed.or(need{old})
	}
	return narrowed
}

// findNeeds gives the need of each node that the schedule's stages and Publish use.
func (l *lowering) findNeeds() map[*ir.Node]need {
	needs := map[*ir.Node]need{}
	var roots []*ir.Node
	add := func(n *ir.Node, when need) {
		roots = append(roots, n)
		needs[n] = needs[n].or(when)
	}
	for _, stage := range l.Program.Stages() {
		for _, output := range stage.Outputs {
			add(output.Value, always.where(l.runsOn(stage, output.Port)))
		}
		for _, write := range stage.Writes {
			add(write.Value, always)
		}
		for _, check := range stage.Checks {
			if check.Problem != ir.NotFinite && check.Problem != ir.NotUnit {
				add(check.Holds, always)
			}
		}
	}
	for _, n := range l.networks {
		if n.due != nil {
			add(n.due, always)
		}
	}
	for _, n := range slices.Backward(ir.Order(roots...)) {
		for i, arg := range n.Args {
			needs[arg] = needs[arg].or(needs[n].where(l.takesOperand(n, i)))
		}
	}
	return needs
}

// runsOn gives the condition under which a network takes an output of a stage, or nil.
func (l *lowering) runsOn(stage *ir.Stage, port *ir.Port) *ir.Node {
	n := l.networkOf(port.Name)
	// A trainer takes each input on every tick. A late chunk's condition is that of its arrival, and not of its run.
	if n == nil || stage.ID >= ir.Act || l.trainer != nil || l.LateChunks {
		return nil
	}
	return n.due
}

// takesOperand gives the condition under which a choice by the schedule takes one of its operands, or nil.
func (l *lowering) takesOperand(n *ir.Node, operand int) *ir.Node {
	if n.Op != ir.Select || operand == 0 || n.Args[0].Shape.Size() != 1 {
		return nil
	}
	condition := n.Args[0]
	isDue := slices.ContainsFunc(l.networks, func(n *network) bool { return n.due == condition })
	if !isDue && !l.followsTicks(condition) {
		return nil
	}
	condition = l.b.Flatten(condition)
	if operand == 1 {
		return condition
	}
	return l.b.Apply(ir.Not, condition)
}

// followsTicks reports whether a value depends on nothing but the count of ticks.
func (l *lowering) followsTicks(n *ir.Node) bool {
	known, isKnown := l.ofTicksAlone[n]
	if !isKnown {
		isOther := func(arg *ir.Node) bool { return !l.followsTicks(arg) }
		known = n.Op != ir.Input && (n.Op != ir.Read || n.Slot == l.tickSlot) && !slices.ContainsFunc(n.Args, isOther)
		l.ofTicksAlone[n] = known
	}
	return known
}

// needCondition gives a need as one condition that a stage knows, or nil if the stage must take it for always.
func (l *lowering) needCondition(when need, stage ir.StageID) (needed *ir.Node) {
	early := &ir.Rebuilder{Builder: l.b, Stage: ir.Observe, Replace: func(*ir.Node, []*ir.Node) *ir.Node { return nil }}
	for _, conditions := range when {
		var holds *ir.Node
		for _, condition := range conditions {
			if l.followsTicks(condition) {
				condition = early.Copy(condition)
			}
			if condition.Stage() <= stage {
				holds = l.both(holds, condition)
			}
		}
		if holds == nil {
			return nil
		}
		if needed != nil {
			holds = l.b.Apply(ir.Or, needed, holds)
		}
		needed = holds
	}
	return needed
}

// findOccasionalSignals notes the signals that only some ticks read.
func (l *lowering) findOccasionalSignals() {
	needs := l.findNeeds()
	if l.has(WithSignalsRead) {
		l.SignalsRead = map[string]*ir.Slot{}
	}
	for _, name := range slices.Sorted(maps.Keys(l.observed.ports)) {
		isRead := l.needCondition(needs[l.b.Input(ir.Observe, l.observed.ports[name])], ir.Observe)
		if isRead == nil {
			continue
		}
		l.Occasional[name] = true
		if l.SignalsRead != nil {
			l.SignalsRead[name] = &ir.Slot{Name: words.Snake(name) + "_is_read", DType: ir.Bool, Shape: ir.Shape{1}}
			l.Program.Observe().Write(l.SignalsRead[name], isRead)
		}
	}
}

// skipIdleChecks lets each check of a signal or of a finite value pass on the ticks that do not need that.
func (l *lowering) skipIdleChecks() {
	needs := l.findNeeds()
	for _, stage := range l.Program.Schedule {
		for i, check := range stage.Checks {
			needed := l.needCondition(needs[l.checkedValue(check)], stage.ID)
			if needed != nil {
				stage.Checks[i].Holds = l.unless(needed, check.Holds, words.Snake(check.Subject))
			}
		}
	}
}

// unless lets a check's condition pass on the ticks that do not need it.
func (l *lowering) unless(needed, holds *ir.Node, name string) *ir.Node {
	if needed.Op == ir.Const && !isZero(needed) {
		return holds
	}
	isIdle := ir.Hinted(l.b.Apply(ir.Not, needed), name+"_is_unread")
	return ir.Hinted(l.b.Apply(ir.Or, isIdle, holds), name+"_is_fine")
}

// checkedValue gives the value that a check finds finite, or the signal that it finds a unit quaternion.
func (l *lowering) checkedValue(check ir.Check) *ir.Node {
	if name, isSignal := strings.CutPrefix(check.Subject, signalSubject); isSignal {
		return l.b.Input(ir.Observe, l.signalPorts[name])
	}
	if check.Holds.Op == ir.IsFinite {
		return check.Holds.Args[0]
	}
	return nil
}
