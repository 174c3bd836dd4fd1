package python

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// torchSections returns the generated parts of torch_controller.py.
func (c *class) torchSections() map[string]string {
	return c.pureSections(c.torchBlank, c.torchReset, (*method).torchStep)
}

func (c *class) torchBlank() {
	zeros := map[*ir.Slot]expr{}
	for _, slot := range c.remembered() {
		zeros[slot] = compose(atom, "self._zeros(%s, %s)", extents(slot.Shape), c.dtype(slot.DType))
	}
	c.text.Line("memory = %s", c.memory(primary("self._zeros((), torch.int64)"), zeros))
}

func (c *class) torchReset() {
	next := map[*ir.Slot]expr{}
	for _, slot := range c.remembered() {
		if slot.Initial != nil {
			mask := "mask[:" + strings.Repeat(", None", len(slot.Shape)) + "]"
			next[slot] = compose(atom, "torch.where(%s, %s, %s)", mask, c.initial(slot), c.slotRef(slot))
		}
	}
	c.text.Line("return %s", c.memory(primary("memory.faults.masked_fill(mask, 0)"), next))
}

// torchStep writes a step as a pure function of the memory, and as a method that calls that.
func (m *method) torchStep() {
	name := methodName(m.step())
	declarations, checks := m.parameters()
	m.signature(name, declarations, m.resultType())
	m.text.Indented(func() {
		m.text.Line("%s", m.doc())
		m.requireFlag()
		result := m.locals.Take("result")
		m.text.Line("%s, self.memory = %s", result, emit.Wrap("self.pure_"+name+"(", m.passedOn(), ")", indent))
		m.setFlags()
		m.text.Line("return %s\n", result)
	})
	m.signature("pure_"+name, append([]string{"memory: Memory"}, declarations...), "tuple["+m.resultType()+", Memory]")
	m.text.Indented(func() {
		const doc = "Does the work of %s on a memory that it leaves as it is, and also returns the next one."
		m.text.Line("%s", docstring(fmt.Sprintf(doc, name)))
		// Only once the body is spelt is it known whether it needs the size of the batch.
		body := m.section(0, func() { m.pureBody(checks, m.torchHolds, m.torchOutput) })
		if m.usesBatch {
			m.text.Line("batch = memory.faults.shape[0]")
		}
		m.text.Line("%s", body)
	})
	m.text.Line("")
}

// passedOn lists the arguments that a step gives to its pure function.
func (m *method) passedOn() []string {
	arguments := []string{"self.memory"}
	if m.step().From == emit.Outputs {
		return append(arguments, "outputs")
	}
	for _, port := range m.stage.Inputs {
		arguments = append(arguments, fmt.Sprintf("%s=%[1]s", m.ports[port]))
	}
	return arguments
}

// torchHolds spells, for each environment, whether a check holds.
func (m *method) torchHolds(holds *ir.Node) expr {
	if !m.varies[holds] {
		return m.array(holds).then(".all().expand(%s, 1)[:, 0]", m.batch())
	}
	if holds.Op == ir.IsFinite {
		return call("_finite", m.array(holds.Args[0]))
	}
	return m.array(holds).then(".flatten(1).all(1)")
}

// torchOutput spells an output. It is zero for a marked environment, so that nothing computed over the batch is spoilt.
func (m *method) torchOutput(at int, shape []int64, faults expr) expr {
	n := m.stage.Outputs[at].Value
	e := m.array(n)
	switch {
	case n.DType != ir.Float32 && m.varies[n]:
		e = e.then(".clone()")
	case n.DType != ir.Float32:
		e = m.forEveryEnvironment(e, n.Shape).then(".clone()")
	case !m.varies[n]:
		e = m.forEveryEnvironment(e.then(".to(self._dtype)"), n.Shape).then(".clone()")
	case m.isPrivate(at):
		e = call("self._blank", e.then(".nan_to_num_(0.0, 0.0, 0.0)"), faults)
	default:
		e = call("self._blank", e.then(".nan_to_num(0.0, 0.0, 0.0)"), faults)
	}
	return m.inModelShape(e, n, shape)
}
