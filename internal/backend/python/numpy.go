package python

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// numpySections returns the generated parts of numpy_controller.py.
func (c *class) numpySections() map[string]string {
	sections := map[string]string{
		"Helpers": c.section(0, c.helpers),
		"Command": c.section(1, c.commandFields),
		"Bind":    c.section(2, c.bind),
		"Reset":   c.section(2, c.numpyReset),
		"Steps": c.section(1, func() {
			for _, stage := range c.Program.Stages()[1:] {
				c.newMethod(stage).numpyStep()
			}
		}),
	}
	maps.Copy(sections, c.scheduleSections())
	sections["Tables"] = c.section(2, func() {
		c.writeTables()
		c.numpySlots()
	})
	if follow := c.Program.Stage(ir.Follow); follow != nil {
		arguments := lists.Map(follow.Inputs, func(port *ir.Port) string {
			return fmt.Sprintf("%s=signals[%[1]q]", Identifier(port.Name))
		})
		sections["Align"] = emit.Wrap("self._align(", arguments, ")", indent)
	}
	if c.Guarded {
		maps.Copy(sections, c.guardedSections())
	}
	return sections
}

// numpySlots declares the slots that steps write.
func (c *class) numpySlots() {
	for _, slot := range c.remembered() {
		if c.holdsPlain(slot) {
			c.text.Line("%s: %s = %s", c.slotRef(slot), plainTypes[slot.DType], literal(slot.DType, 0))
		} else {
			zeros := fmt.Sprintf("np.zeros(%s, %s)", extents(slot.Shape), c.dtype(slot.DType))
			c.text.Line("%s: npt.NDArray[Any] = %s", c.slotRef(slot), zeros)
		}
	}
}

func (c *class) numpyReset() {
	for _, slot := range c.Program.Slots {
		if slot.Initial == nil {
			continue
		}
		if c.holdsPlain(slot) {
			c.text.Line("%s = %s", c.slotRef(slot), literal(slot.DType, slot.Initial[0]))
		} else {
			c.text.Line("%s = %s", c.slotRef(slot), c.initial(slot))
		}
	}
}

func (m *method) numpyStep() {
	declarations, checks := m.parameters()
	m.text.Line(`@np.errstate(all="ignore")`)
	m.signature(methodName(m.step()), declarations, m.resultType())
	m.text.Indented(func() {
		m.text.Line("%s", m.doc())
		body := m.section(0, func() { m.numpyBody(checks) })
		m.text.Line("%s", freeing(body, m.large))
	})
	m.text.Line("")
}

func (m *method) numpyBody(checks []string) {
	m.requireFlag()
	for _, line := range checks {
		m.text.Line("%s", line)
	}
	m.numpyChecks()
	var result expr
	if m.step().To != "" {
		result = m.result(m.numpyOutput)
	}
	switch {
	case len(m.stage.Outputs) == 0:
	case strings.HasPrefix(m.resultType(), "dict"):
		// NumPy's type stubs take a quotient of two float32 arrays for float64.
		name := m.locals.Take("result")
		m.text.Line("%s: dict[str, Any] = %s", name, result)
		result = ident(name)
	default:
		result = m.variable("result", result)
	}
	m.numpyWrites()
	m.setFlags()
	if m.step().To != "" {
		m.text.Line("return %s", result)
	}
}

// numpyWrites computes every value before it stores any, as each may read another's slot.
func (m *method) numpyWrites() {
	values := lists.Map(m.stage.Writes, func(write ir.Write) expr {
		value := m.written(write)
		if value.readsSlot {
			return m.variable("next "+m.names.Slot(write.Slot), value)
		}
		return value
	})
	for i, write := range m.stage.Writes {
		m.text.Line("%s = %s", m.slotRef(write.Slot), values[i])
	}
}

func (m *method) numpyOutput(at int, shape []int64) expr {
	n := m.stage.Outputs[at].Value
	if shape != nil {
		n = n.Unshaped()
	}
	e := m.array(n)
	// What never changes is read-only, and so can be shared. An input of the network is always the caller's own.
	constant := n.Op == ir.Const || n.Op == ir.Read && m.bound[n.Slot]
	shared := constant && shape == nil
	if !m.isPrivate(at) && !shared {
		e = e.then(".copy()")
	}
	if shape != nil {
		return e.then(".reshape(%s)", commas(emit.Integers(shape)))
	}
	return e
}

// numpyChecks tests the stage's inputs first. Neighbouring tests for finite values are made together, and one by one
// only to name the bad value.
func (m *method) numpyChecks() {
	var ofInputs, others []ir.Check
	for _, check := range m.stage.Checks {
		if check.Holds.Op == ir.IsFinite && check.Holds.Args[0].Op == ir.Input {
			ofInputs = append(ofInputs, check)
		} else {
			others = append(others, check)
		}
	}
	checks := slices.Concat(ofInputs, others)
	for len(checks) > 0 {
		count := 0
		for count < len(checks) && isShortFiniteTest(checks[count].Holds) {
			count++
		}
		together := checks[:max(count, 1)]
		checks = checks[len(together):]
		if len(together) == 1 {
			m.raiseUnless(together)
			continue
		}
		values := lists.Map(together, func(check ir.Check) expr { return m.array(check.Holds.Args[0]) })
		m.text.Line("if not %s:", call("_finite", values...))
		m.text.Indented(func() { m.raiseUnless(together) })
	}
}

// isShortFiniteTest reports whether a check is one for _finite, which is slower than NumPy on a long array.
func isShortFiniteTest(holds *ir.Node) bool {
	const longest = 1024
	return holds.Op == ir.IsFinite && holds.Shape.Size() <= longest
}

func (m *method) raiseUnless(checks []ir.Check) {
	for _, check := range checks {
		m.text.Line("if not %s:", m.numpyHolds(check.Holds).at(logicalNot))
		m.text.Indented(func() {
			m.text.Line("raise binding.%s(%s)", exception(check.Problem), m.message(check))
		})
	}
}

func exception(problem ir.Problem) string {
	switch problem {
	case ir.NotFinite:
		return "NotFiniteError"
	case ir.NotUnit:
		return "NotUnitError"
	case ir.NoCommand:
		return "NoCommandError"
	case ir.NotPrimed, ir.NotWarm, ir.NoPicture:
		return "OutOfTurnError"
	case ir.BadPixels, ir.BadDepth:
		return "BadPixelsError"
	}
	return "GuardError"
}

// numpyHolds spells a check. The two usual ones have quicker forms than a reduction over an array.
func (m *method) numpyHolds(holds *ir.Node) expr {
	if isShortFiniteTest(holds) {
		return call("_finite", m.array(holds.Args[0]))
	}
	if calls, ok := comparedCalls(holds); ok && len(calls) == 1 {
		rows := m.components(calls[0])
		if len(calls[0].Shape) == 1 {
			return m.compareRow(holds, rows)
		}
		return compose(atom, "all(%s for row in %s)", m.compareRow(holds, ident("row")), rows)
	}
	if m.isPlain(holds) {
		return m.plain(holds)
	}
	return m.array(holds).then(".all()")
}

// comparedCalls lists the calls in a comparison that Python's floats can make. It has nothing but
// numbers and helpers that give one number, as the check of a quaternion's length does.
func comparedCalls(n *ir.Node) (calls []*ir.Node, ok bool) {
	switch n.Op {
	case ir.Call:
		return []*ir.Node{n}, len(n.Func.Results) == 1
	case ir.Abs, ir.Sub, ir.LessEqual:
		for _, arg := range n.Args {
			inner, ok := comparedCalls(arg)
			if !ok {
				return nil, false
			}
			calls = append(calls, inner...)
		}
		return calls, true
	}
	_, splat := n.Splat()
	return nil, splat
}

// compareRow spells such a comparison, given one result of its only call.
func (m *method) compareRow(n *ir.Node, row expr) expr {
	if n.Op == ir.Call {
		return row.then("[0]")
	}
	return m.scalarOperation(n, lists.Map(n.Args, func(arg *ir.Node) expr { return m.compareRow(arg, row) }))
}
