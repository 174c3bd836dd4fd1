package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// torchSections returns the generated parts of torch_controller.py.
func (c *class) torchSections() map[string]string {
	sections := map[string]string{
		"Helpers": c.section(0, c.helpers),
		"Command": c.section(1, func() { c.commandFields("Tensor") }),
		"Memory": c.section(1, func() {
			for _, slot := range c.remembered() {
				c.text.Line("%s: Tensor", c.slots[slot])
			}
		}),
		"Blank": c.section(2, func() {
			c.text.Line("memory = %s", c.memory("self._zeros((), torch.int64)", func(slot *ir.Slot) string {
				return fmt.Sprintf("self._zeros(%s, %s)", tuple(integers(slot.Shape)), c.dtype(slot.DType))
			}))
		}),
		"Reset": c.section(2, func() {
			c.text.Line("return %s", c.memory("memory.faults.masked_fill(mask, 0)", func(slot *ir.Slot) string {
				if slot.Initial == nil {
					return ""
				}
				return fmt.Sprintf("torch.where(mask[:%s], %s, %s)", strings.Repeat(", None", len(slot.Shape)), c.initial(slot).text, c.slotRef(slot))
			}))
		}),
		"Steps": c.section(1, func() {
			for _, stage := range c.Program.Stages()[1:] {
				c.torchStep(stage)
			}
		}),
	}
	sections["NetworkDue"] = emit.SlotName(c.NetworkDue, c.slotRef)
	sections["Bind"] = c.section(2, c.bind)
	sections["Tables"] = c.section(2, func() { c.text.Line("%s", strings.Join(c.tableLines, "\n")) })
	sections["Faults"] = tuple(lists.Map(append([]string{""}, c.faults...), quote))
	return sections
}

// remembered lists the slots that each environment has its own of.
func (c *class) remembered() []*ir.Slot {
	return slices.DeleteFunc(slices.Clone(c.Program.Slots), func(slot *ir.Slot) bool { return c.bound[slot] })
}

// memory spells a new Memory. A slot for which next gives nothing keeps its value.
func (c *class) memory(faults string, next func(*ir.Slot) string) string {
	fields := []string{"faults=" + faults}
	for _, slot := range c.remembered() {
		value := next(slot)
		if value == "" {
			value = c.slotRef(slot)
		}
		fields = append(fields, c.slots[slot]+"="+value)
	}
	return "Memory(\n" + indent + strings.ReplaceAll(strings.Join(fields, ",\n"), "\n", "\n"+indent) + ",\n)"
}

func (c *class) torchStep(stage *ir.Stage) {
	m, about := c.newMethod(stage), stepOf(stage.ID)
	declarations, checks := m.parameters("Tensor")
	result, passed := fmt.Sprintf(about.result, "Tensor"), []string{"self.memory", "outputs"}
	if !takesOutputs(stage.ID) {
		passed = append(passed[:1], lists.Map(stage.Inputs, func(port *ir.Port) string { return m.ports[port] + "=" + m.ports[port] })...)
	}
	m.signature(about.name, append([]string{"self"}, declarations...), result)
	c.text.Indented(func() {
		c.text.Line("%s", c.stepDoc(stage))
		about.requireTurn(c.text)
		name := m.locals.Take("result")
		c.text.Line("%s, self.memory = %s", name, emit.Wrap("self.pure_"+about.name+"(", passed, ")", indent))
		c.text.Line("%s\n", strings.TrimSpace(about.sets+"\nreturn "+name))
	})
	m.signature("pure_"+about.name, append([]string{"self", "memory: Memory"}, declarations...), "tuple["+result+", Memory]")
	c.text.Indented(func() {
		c.text.Line(`"""Does the work of %s on a memory that it leaves as it is, and also returns the next one."""`, about.name)
		m.torchBody(checks)
	})
	c.text.Line("")
}

func (m *method) torchBody(checks []string) {
	outer := m.text
	m.text = &emit.Text{Step: indent}
	for _, line := range checks {
		m.text.Line("%s", line)
	}
	faults := "memory.faults"
	if checks := m.stage.Checks; checks != nil {
		holds := tuple(lists.Map(checks, func(check ir.Check) string { return m.torchHolds(check.Holds).text }))
		faults = m.variable("faults", primary(fmt.Sprintf("_mark(%s, %d, %s)", faults, len(m.faults)+1, holds))).text
		m.faults = append(m.faults, lists.Map(checks, ir.Check.Message)...)
	}
	next := map[*ir.Slot]string{}
	for _, write := range m.stage.Writes {
		next[write.Slot] = m.written(write).text
	}
	// The memory comes first, as the results may be changed in place.
	memory := m.variable("next memory", primary(m.memory(faults, func(slot *ir.Slot) string { return next[slot] })))
	result := m.result(func(at int, shape []int64) expr { return m.torchOutput(at, shape, faults) })
	m.text.Line("return %s, %s", result.text, memory.text)
	body := m.text.String()
	if m.text = outer; strings.Contains(body, "(batch, ") {
		m.text.Line("batch = memory.faults.shape[0]")
	}
	m.text.Line("%s", body)
}

// torchHolds spells, for each environment, whether a check holds.
func (m *method) torchHolds(holds *ir.Node) expr {
	if !m.varies[holds] {
		return m.array(holds).then(".all().expand(batch, 1)[:, 0]")
	}
	if holds.Op == ir.IsFinite {
		return call("_finite", m.array(holds.Args[0]))
	}
	return m.array(holds).then(".flatten(1).all(1)")
}

// torchOutput spells an output. It is zero for a marked environment, so that nothing computed over the batch is spoilt.
func (m *method) torchOutput(at int, shape []int64, faults string) expr {
	n := m.stage.Outputs[at].Value
	e := m.array(n)
	switch {
	case !m.varies[n]:
		e = e.then(".to(self._dtype).expand(" + strings.Join(m.shapeOf(n.Shape, true), ", ") + ").clone()")
	case m.isPrivate(at):
		e = call("self._blank", e.then(".nan_to_num_(0.0, 0.0, 0.0)"), primary(faults))
	default:
		e = call("self._blank", e.then(".nan_to_num(0.0, 0.0, 0.0)"), primary(faults))
	}
	if len(shape) > 1 && shape[0] == 1 {
		shape = shape[1:]
	}
	if len(shape) > 1 {
		return e.then(".reshape(batch, " + strings.Join(integers(shape), ", ") + ")")
	}
	return e
}
