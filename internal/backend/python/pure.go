package python

import (
	"maps"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// pureSections returns the generated parts of a controller whose steps are pure functions of a Memory.
func (c *class) pureSections(blank, reset func(), step func(*method)) map[string]string {
	sections := map[string]string{
		"Helpers": c.section(0, c.helpers),
		"Command": c.section(1, c.commandFields),
		"Memory":  c.section(1, c.memoryFields),
		"Blank":   c.section(2, blank),
		"Reset":   c.section(2, reset),
		"Steps": c.section(1, func() {
			for _, stage := range c.Program.Stages()[1:] {
				step(c.newMethod(stage))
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
		fieldType := c.arrayType
		if c.keepsFramesApart(slot) {
			fieldType = "tuple[" + fieldType + ", ...]"
		}
		c.text.Line("%s: %s", c.slots[slot], fieldType)
	}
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
				value = ident("memory." + c.slots[slot])
			} else if c.keepsFramesApart(slot) {
				value = call("_frames", value)
			}
			text.Line("%s=%s,", c.slots[slot], value)
		}
	})
	text.Line(")")
	return primary(text.String())
}

// spellOutput gives a stage's output. shape is the model's, for an input tensor.
type spellOutput func(at int, shape []int64, faults expr) expr

// pureBody writes what a step computes. holds spells whether a check holds, and output what the caller is given.
func (m *method) pureBody(argumentChecks []string, holds func(*ir.Node) expr, output spellOutput) {
	for _, line := range argumentChecks {
		m.text.Line("%s", line)
	}
	faults := ident("memory.faults")
	if checks := m.stage.Checks; checks != nil {
		conditions := lists.Map(checks, func(check ir.Check) expr { return holds(check.Holds) })
		firstCode := len(m.faults) + 1
		faults = m.variable("faults", compose(atom, "%s(%s, %d, %s)", m.mark, faults, firstCode, tupleOf(conditions)))
		m.faults = append(m.faults, lists.Map(checks, ir.Check.Message)...)
	}
	next := map[*ir.Slot]expr{}
	for _, write := range m.stage.Writes {
		next[write.Slot] = m.written(write)
	}
	// The memory comes first, as the results may be changed in place.
	memory := m.variable("next memory", m.memory(faults, next))
	result := m.result(func(at int, shape []int64) expr { return output(at, shape, faults) })
	m.text.Line("return %s, %s", result, memory)
}

// inModelShape gives an output the shape of the model's tensor. The environments take the place of its batch axis.
func (m *method) inModelShape(e expr, n *ir.Node, shape []int64) expr {
	// A flag of shape [1] has only that axis.
	isFlag := len(shape) == 1 && n.Shape.Size() == 1 && n.DType != ir.Float32
	if len(shape) > 1 && shape[0] == 1 {
		shape = shape[1:]
	}
	switch {
	case isFlag && m.batched:
		return e.then("[:, 0]")
	case isFlag:
		return e.then("[0]")
	case len(shape) <= 1:
		return e
	}
	extents := emit.Integers(shape)
	if m.batched {
		extents = append([]string{m.batch()}, extents...)
	}
	return e.then(".reshape(%s)", commas(extents))
}
