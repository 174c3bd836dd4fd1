package python

import (
	"fmt"
	"maps"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// torchSections returns the generated parts of torch_controller.py.
func (c *class) torchSections() map[string]string {
	sections := map[string]string{
		"Helpers": c.section(0, c.helpers),
		"Command": c.section(1, c.commandFields),
		"Memory":  c.section(1, c.memoryFields),
		"Blank":   c.section(2, c.blankMemory),
		"Reset":   c.section(2, c.torchReset),
		"Steps": c.section(1, func() {
			for _, stage := range c.Program.Stages()[1:] {
				c.newMethod(stage).torchStep()
			}
		}),
	}
	maps.Copy(sections, c.scheduleSections())
	// Each of these needs what the sections before it have gathered.
	sections["Bind"] = c.section(2, c.bind)
	sections["Tables"] = c.section(2, c.writeTables)
	sections["Faults"] = spell(append([]string{""}, c.faults...))
	return sections
}

func (c *class) memoryFields() {
	for _, slot := range c.remembered() {
		c.text.Line("%s: Tensor", c.slots[slot])
	}
}

func (c *class) blankMemory() {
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

// memory spells a new Memory, with a field to a line. A slot that next lacks keeps its value.
func (c *class) memory(faults expr, next map[*ir.Slot]expr) expr {
	text := &emit.Text{Step: indent}
	text.Line("Memory(")
	text.Indented(func() {
		text.Line("faults=%s,", faults)
		for _, slot := range c.remembered() {
			value, changes := next[slot]
			if !changes {
				value = ident(c.slotRef(slot))
			}
			text.Line("%s=%s,", c.slots[slot], value)
		}
	})
	text.Line(")")
	return primary(text.String())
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
		outer := m.text
		body := m.section(0, func() { m.torchBody(checks) })
		m.text = outer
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

func (m *method) torchBody(argumentChecks []string) {
	for _, line := range argumentChecks {
		m.text.Line("%s", line)
	}
	faults := ident("memory.faults")
	if checks := m.stage.Checks; checks != nil {
		holds := lists.Map(checks, func(check ir.Check) expr { return m.torchHolds(check.Holds) })
		firstCode := len(m.faults) + 1
		faults = m.variable("faults", compose(atom, "_mark(%s, %d, %s)", faults, firstCode, tupleOf(holds)))
		m.faults = append(m.faults, lists.Map(checks, ir.Check.Message)...)
	}
	next := map[*ir.Slot]expr{}
	for _, write := range m.stage.Writes {
		next[write.Slot] = m.written(write)
	}
	// The memory comes first, as the results may be changed in place.
	memory := m.variable("next memory", m.memory(faults, next))
	result := m.result(func(at int, shape []int64) expr { return m.torchOutput(at, shape, faults) })
	m.text.Line("return %s, %s", result, memory)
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
	if len(shape) == 1 && n.Shape.Size() == 1 && n.DType != ir.Float32 {
		return e.then("[:, 0]") // a flag of shape [1] has only the batch axis
	}
	// The environments take the place of the model's own batch axis.
	if len(shape) > 1 && shape[0] == 1 {
		shape = shape[1:]
	}
	if len(shape) > 1 {
		return e.then(".reshape(%s, %s)", m.batch(), commas(emit.Integers(shape)))
	}
	return e
}
