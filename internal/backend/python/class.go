package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// class writes the parts of a controller's module that come from the IR. The rest is in its template.
type class struct {
	*emit.Request
	*library
	text *emit.Text

	names      *ir.Names
	attributes *emit.Namer
	slots      map[*ir.Slot]string
	// bound marks the slots that the Bind stage writes.
	bound   map[*ir.Slot]bool
	tables  map[*ir.Node]string
	scalars map[string]string
	// lists names the copy, as Python integers, of a bound slot that needs one.
	lists       map[*ir.Slot]string
	tableLines  []string
	faults      []string
	unsupported error
}

// templateAttributes are the names that the templates and torch.nn.Module have taken, less their underscore.
const templateAttributes = `table bind observed acted places precision dtype device num_envs faults signal output zeros blank apply buffers parameters modules version name replicate_for_data_parallel
	note_timing note_reading check_timing check_state set_start_pose check_action end_tick limit_command hold halt align picture`

func newClass(request *emit.Request, library *library) *class {
	c := &class{
		Request: request, library: library, names: ir.NameValues(request.Program), attributes: emit.NewNamer(emit.NewNamer(nil, keywords...), strings.Fields(templateAttributes)...),
		slots: map[*ir.Slot]string{}, bound: map[*ir.Slot]bool{}, tables: map[*ir.Node]string{}, scalars: map[string]string{}, lists: map[*ir.Slot]string{},
	}
	for _, write := range request.Program.Bind.Writes {
		c.bound[write.Slot] = true
	}
	for _, slot := range request.Program.Slots {
		c.slots[slot] = c.attributes.Take(words.Snake(c.names.Slot(slot)))
	}
	return c
}

// section returns what write adds, at a depth of indentation.
func (c *class) section(depth int, write func()) string {
	c.text = &emit.Text{Step: indent}
	return c.text.Section(depth, write)
}

func (c *class) slotRef(slot *ir.Slot) string {
	if c.batched && !c.bound[slot] {
		return "memory." + c.slots[slot]
	}
	return "self._" + c.slots[slot]
}

func (c *class) holdsPlain(slot *ir.Slot) bool {
	return isPlain(slot.DType, slot.Shape) && (!c.batched || c.bound[slot])
}

func (c *class) fromList(list string, dtype ir.DType) expr {
	if c.batched {
		return call("self._table", primary(list), primary(c.dtype(dtype)))
	}
	return call("np.array", primary(list), primary(c.dtype(dtype)))
}

// constant spells data as an array that nothing may change.
func (c *class) constant(dtype ir.DType, shape ir.Shape, data []float64) string {
	items := lists.Map(data, func(v float64) string { return literal(dtype, v) })
	list := emit.Wrap("[", items, "]", indent)
	if dtype == ir.Int64 {
		list = emit.Wrap("[", withRanges(data), "]", indent)
	}
	if len(slices.Compact(items)) == 1 && len(data) > 1 {
		list = fmt.Sprintf("[%s] * %d", items[0], len(data))
	}
	text := fmt.Sprintf("self._table(%s, %s)", list, c.dtype(dtype))
	if len(shape) > 1 {
		text += ".reshape(" + strings.Join(integers(shape), ", ") + ")"
	}
	return text
}

// withRanges spells integers, and each long run of them as a range.
func withRanges(data []float64) (items []string) {
	const shortestRun = 4
	for start := 0; start < len(data); {
		end := start + 1
		for end < len(data) && data[end] == data[end-1]+1 {
			end++
		}
		if end-start >= shortestRun {
			items, start = append(items, strings.Replace(fmt.Sprintf("*range(%.0f, %.0f)", data[start], data[end-1]+1), "(0, ", "(", 1)), end
		} else {
			items, start = append(items, literal(ir.Int64, data[start])), start+1
		}
	}
	return items
}

func (c *class) table(n *ir.Node) expr {
	if c.tables[n] == "" {
		c.tables[n] = "self._" + c.attributes.Take(words.Snake(c.names.Value(n)))
		c.tableLines = append(c.tableLines, c.tables[n]+" = "+c.constant(n.DType, n.Shape, n.Data))
	}
	return primary(c.tables[n])
}

// scalar gives a number as an array without axes, which NumPy combines with another twice as fast as it does a float.
func (c *class) scalar(value float64) expr {
	text := literal(ir.Float32, value)
	if c.scalars[text] == "" {
		c.scalars[text] = "self._" + c.attributes.Take("number_"+strings.NewReplacer(".", "_", "-", "minus_", "+", "").Replace(text))
		c.tableLines = append(c.tableLines, fmt.Sprintf("%s = np.array(%s, np.float32)", c.scalars[text], text))
	}
	return primary(c.scalars[text])
}

// bind writes the body of _bind, whose parameters are the stage's ports.
func (c *class) bind() {
	m := c.newMethod(c.Program.Bind)
	for _, port := range c.Program.Bind.Inputs {
		m.ports[port] = m.locals.Take(port.Name)
		if port.DType != ir.Bool && isPlain(port.DType, port.Shape) {
			m.ports[port] = "int(" + m.ports[port] + "[0])"
		}
	}
	for _, write := range c.Program.Bind.Writes {
		c.text.Line("%s = %s", c.slotRef(write.Slot), m.written(write).text)
		if list := c.lists[write.Slot]; list != "" {
			c.text.Line("%s: list[int] = %s.tolist()", list, c.slotRef(write.Slot))
		}
	}
}

// signalParameters declares the signals as keyword parameters, and returns their names.
func (m *method) signalParameters(arrayType string) (declarations []string) {
	for _, port := range m.stage.Inputs {
		m.ports[port] = m.locals.Take(Identifier(port.Name))
		declarations = append(declarations, m.ports[port]+": "+arrayType)
	}
	if declarations == nil {
		return nil
	}
	return append([]string{"*"}, declarations...)
}

func (m *method) signature(name string, parameters []string, result string) {
	m.text.Line("def %s(", name)
	m.text.Indented(func() { m.text.Line("%s,", strings.Join(parameters, ",\n")) })
	m.text.Line(") -> %s:", result)
}

// signalDocs explains a stage's signals and, for Observe, the tensors that it gives.
func (c *class) signalDocs(summary string, stage *ir.Stage) string {
	lines := []string{summary, ""}
	for _, port := range stage.Inputs {
		lines = append(lines, fmt.Sprintf("%s %v: %s", Identifier(port.Name), port.Shape, c.Docs[port][0]))
	}
	for i := 0; stage.ID == ir.Observe && i < len(stage.Outputs); i++ {
		lines = append(lines, "", "It gives "+strings.Join(c.Docs[stage.Outputs[i].Port], "\n"))
	}
	return docstring(strings.Join(lines, "\n"))
}

func (c *class) commandFields(arrayType string) {
	for _, output := range c.Program.Act.Outputs {
		c.text.Line("%s: %s\n%s", Identifier(output.Port.Name), arrayType, docstring(c.Docs[output.Port][0]))
	}
}

// helpers writes each function of the IR once.
func (c *class) helpers() {
	element := map[bool]string{false: "float", true: "Tensor"}[c.batched]
	for _, helper := range c.Program.Funcs {
		parameters := lists.Map(helper.Params, func(param ir.Param) string { return fmt.Sprintf("%s_parts: Sequence[%s]", param.Name, element) })
		c.text.Line("def _%s(%s) -> tuple[%s, ...]:", helper.Name, strings.Join(parameters, ", "), element)
		c.text.Indented(func() {
			c.text.Line("%s", docstring(strings.ToUpper(helper.Doc[:1])+helper.Doc[1:]))
			for _, param := range helper.Params {
				c.text.Line("%s = %s_parts", tuple(lists.Map(param.Components, (*ir.Port).GetName)), param.Name)
			}
			if c.batched {
				c.helperBody(helper)
				return
			}
			c.text.Line("try:")
			c.text.Indented(func() { c.helperBody(helper) })
			c.text.Line("except (ArithmeticError, ValueError):  # where an array would hold NaN\n%sreturn (math.nan,) * %d", indent, len(helper.Results))
		})
		c.text.Line("\n")
	}
}

// scalarOperation spells a constant, or an element-wise primitive on single numbers that are spelt already.
func (c *class) scalarOperation(n *ir.Node, spelt map[*ir.Node]expr) expr {
	args := lists.Map(n.Args, func(arg *ir.Node) expr { return spelt[arg] })
	switch operator, isOperator := operators[n.Op]; {
	case n.Op == ir.Const:
		return expr{literal(n.DType, n.Data[0]), unary}
	case n.Op == ir.Neg:
		return expr{"-" + args[0].at(atom), unary}
	case isOperator:
		return binary(operator, args[0], args[1])
	}
	return call(c.scalarFunction(n.Op), args...)
}

func (c *class) helperBody(helper *ir.Func) {
	spelt, uses, products := map[*ir.Node]expr{}, map[*ir.Node]int{}, emit.NewNamer(nil)
	for _, n := range ir.Order(helper.Results...) {
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	for _, n := range ir.Order(helper.Results...) {
		if spelt[n] = c.scalarOperation(n, spelt); n.Op == ir.Input {
			spelt[n] = primary(n.Port.Name)
		}
		name := n.Name
		if name == "" && c.batched && n.Op == ir.Mul && uses[n] > 1 {
			name = products.Take(words.Snake(spelt[n].text))
		}
		if name != "" {
			c.text.Line("%s = %s", name, spelt[n].text)
			spelt[n] = primary(name)
		}
	}
	c.text.Line("return %s", tuple(lists.Map(helper.Results, func(n *ir.Node) string { return spelt[n].text })))
}
