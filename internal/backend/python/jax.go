package python

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// jaxAttributes are the names that the template of JAX has taken besides templateAttributes.
const jaxAttributes = "integer checks mark counts_fit"

// jaxSections returns the generated parts of jax_controller.py.
func (c *class) jaxSections() map[string]string {
	limits, fits := countLimits(c.Program, c.bound)
	sections := c.pureSections(c.jaxBlank, c.jaxReset, func(m *method) { m.jaxStep(limits) })
	sections["NeedsX64"] = truth(!fits)
	return sections
}

// keepsFramesApart reports whether a Memory has a slot's few rows as a tuple. XLA then shifts a history by renaming
// them, where it would build the whole anew.
func (c *class) keepsFramesApart(slot *ir.Slot) bool {
	const mostFrames = 8
	isHistory := slot.DType == ir.Float32 && slot.Lasts && len(slot.Shape) == 2 && !c.bound[slot]
	return c.library == jax && isHistory && slot.Shape[0] > 1 && slot.Shape[0] <= mostFrames
}

// roundedNodes marks those whose last digit may decide a rounding, or is all that a remainder is left with. XLA would
// fuse a product with a sum, multiply by the reciprocal of a constant, and add two constants first.
func roundedNodes(stage *ir.Stage) map[*ir.Node]bool {
	isFloor := func(n *ir.Node) bool { return n.Op == ir.Floor }
	// A sum with such a number has no fraction in float32, and so is a way to round.
	isHuge := func(n *ir.Node) bool {
		value, isSplat := n.Splat()
		return isSplat && n.DType == ir.Float32 && value >= 1<<23
	}
	marked := map[*ir.Node]bool{}
	var roundings []*ir.Node
	for _, n := range ir.Order(stage.Roots()...) {
		rounds := n.Op == ir.Add && slices.ContainsFunc(n.Args, isHuge)
		if rounds || isFloor(n) {
			roundings = append(roundings, n)
		}
		marked[n] = rounds || n.Op == ir.Mul && slices.ContainsFunc(n.Args, isFloor)
	}
	for _, n := range ir.Order(roundings...) {
		marked[n] = marked[n] || n.DType == ir.Float32 && (n.Op == ir.Mul || n.Op == ir.Div)
	}
	return marked
}

// asWritten spells one of those.
func asWritten(n *ir.Node, a, b expr) expr {
	if n.Op == ir.Div {
		return call("_quotient", a, b)
	}
	return call("_rounded", binary(operators[n.Op], a, b))
}

func (c *class) jaxBlank() {
	zeros := map[*ir.Slot]expr{}
	for _, slot := range c.remembered() {
		zeros[slot] = compose(atom, "jnp.zeros(%s, %s)", extents(slot.Shape), c.dtype(slot.DType))
	}
	c.text.Line("memory = %s", c.memory(primary(noFault), zeros))
}

const noFault = "jnp.zeros((), jnp.int32)"

func (c *class) jaxReset() {
	next := map[*ir.Slot]expr{}
	for _, slot := range c.remembered() {
		if slot.Initial != nil {
			next[slot] = call("jnp.asarray", c.initial(slot))
		} else if slot.DType == ir.Float32 && slot.Lasts {
			// The bad value that ended an episode must not reach the next, whose faults start anew.
			next[slot] = compose(atom, "jnp.nan_to_num(%s, posinf=0, neginf=0)", c.slotRef(slot))
		}
	}
	c.text.Line("return %s", c.memory(primary(noFault), next))
}

// jaxStep writes a step as a pure function of the memory. limits has how far each count may grow in 32 bits.
func (m *method) jaxStep(limits map[*ir.Slot]int64) {
	m.rounded = roundedNodes(m.stage)
	declarations, checks := m.parameters()
	declarations = append([]string{"memory: Memory"}, declarations...)
	m.signature(methodName(m.step()), declarations, "tuple["+m.resultType()+", Memory]")
	m.text.Indented(func() {
		m.text.Line("%s", m.doc())
		m.text.Line("_check_memory(memory)")
		if m.stage.ID == ir.Act && len(limits) > 0 {
			m.checkCounts(limits)
		}
		m.pureBody(checks, m.jaxHolds, m.jaxOutput)
	})
	m.text.Line("")
}

// checkCounts marks an environment before a count of its could overflow.
func (m *method) checkCounts(limits map[*ir.Slot]int64) {
	var fit []expr
	for _, slot := range m.remembered() {
		if limits[slot] > 0 {
			fit = append(fit, compose(atom, "self._counts_fit(%s, %d)", m.slotRef(slot), limits[slot]))
		}
	}
	for range fit {
		m.faults = append(m.faults, "a clock has run for longer than 32 bits can count: reset, or set jax_enable_x64")
	}
	marked := compose(atom, "self._mark(memory.faults, %d, %s)", len(m.faults)-len(fit)+1, tupleOf(fit))
	m.text.Line("memory = memory._replace(faults=%s)", marked)
}

func (m *method) jaxHolds(holds *ir.Node) expr {
	if holds.Op == ir.IsFinite {
		return call("_finite", m.array(holds.Args[0]))
	}
	return m.array(holds).then(".all()")
}

// jaxOutput is zero for a marked environment, so that nothing computed over a batch is spoilt.
func (m *method) jaxOutput(at int, shape []int64, faults expr) expr {
	n := m.stage.Outputs[at].Value
	e := m.array(n)
	if !m.varies[n] {
		e = m.forEveryEnvironment(e, n.Shape)
	} else if n.DType == ir.Float32 {
		e = call("self._blank", e, faults)
	}
	return m.inModelShape(e, n, shape)
}
