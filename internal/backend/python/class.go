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
	bound map[*ir.Slot]bool
	// tables and scalars name the attributes that hold constants.
	tables  map[*ir.Node]string
	scalars map[string]string
	// lists names the copy, as Python integers, of a bound slot that needs one.
	lists map[*ir.Slot]string
	// tableLines set the tables and the scalars, in the constructor.
	tableLines []string
	// faults has the message of each check so far, for a pure controller's FAULTS.
	faults []string
	// unsupported is set if the program has something that cannot be spelt.
	unsupported error
}

// templateAttributes are the names that the templates and torch.nn.Module have taken, less their underscore.
const templateAttributes = `
	table bind observed acted places precision dtype device num_envs faults signal output zeros blank apply buffers
	parameters modules version name replicate_for_data_parallel note_timing note_reading check_timing check_state
	set_start_pose check_action end_tick limit_command hold halt align picture depth exact optional`

func newClass(request *emit.Request, library *library) *class {
	c := &class{
		Request:    request,
		library:    library,
		names:      ir.NameValues(request.Program),
		attributes: emit.NewNamer(emit.NewNamer(nil, keywords...), strings.Fields(templateAttributes)...),
		slots:      map[*ir.Slot]string{},
		bound:      map[*ir.Slot]bool{},
		tables:     map[*ir.Node]string{},
		scalars:    map[string]string{},
		lists:      map[*ir.Slot]string{},
	}
	if library == jax {
		for _, name := range strings.Fields(jaxAttributes) {
			c.attributes.Take(name)
		}
	}
	for _, feed := range emit.TickFlags(request.Program)[1:] {
		c.attributes.Take(feed)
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
	outer := c.text
	defer func() { c.text = outer }()
	c.text = &emit.Text{Step: indent}
	return c.text.Section(depth, write)
}

func (c *class) slotRef(slot *ir.Slot) string {
	if c.keepsFramesApart(slot) {
		return "jnp.stack(memory." + c.slots[slot] + ")"
	} else if c.pure && !c.bound[slot] {
		return "memory." + c.slots[slot]
	}
	return "self._" + c.slots[slot]
}

// remembered lists the slots that steps write. In a batch, each environment has its own.
func (c *class) remembered() []*ir.Slot {
	return slices.DeleteFunc(slices.Clone(c.Program.Slots), func(slot *ir.Slot) bool { return c.bound[slot] })
}

func (c *class) holdsPlain(slot *ir.Slot) bool {
	return isPlain(slot.DType, slot.Shape) && (!c.pure || c.bound[slot])
}

// attribute returns a new private attribute of the controller.
func (c *class) attribute(wanted string) string { return "self._" + c.attributes.Take(wanted) }

// constant spells data as an array that nothing may change.
func (c *class) constant(dtype ir.DType, shape ir.Shape, data []float64) string {
	text := fmt.Sprintf("self._table(%s, %s)", list(dtype, data), c.dtype(dtype))
	if len(shape) > 1 {
		text += ".reshape(" + commas(emit.Integers(shape)) + ")"
	}
	return text
}

// list spells numbers as briefly as it can.
func list(dtype ir.DType, data []float64) string {
	items := lists.Map(data, func(v float64) string { return literal(dtype, v) })
	differ := slices.ContainsFunc(items, func(item string) bool { return item != items[0] })
	if len(data) > 1 && !differ {
		return fmt.Sprintf("[%s] * %d", items[0], len(data))
	}
	if dtype == ir.Int64 {
		items = withRanges(data)
	}
	return emit.Wrap("[", items, "]", indent)
}

// withRanges spells integers, and each long run of them as a range.
func withRanges(data []float64) (items []string) {
	const shortestRun = 4
	for len(data) > 0 {
		length := 1
		for length < len(data) && data[length] == data[length-1]+1 {
			length++
		}
		switch first := int(data[0]); {
		case length < shortestRun:
			items = append(items, literal(ir.Int64, data[0]))
			length = 1
		case first == 0:
			items = append(items, fmt.Sprintf("*range(%d)", length))
		default:
			items = append(items, fmt.Sprintf("*range(%d, %d)", first, first+length))
		}
		data = data[length:]
	}
	return items
}

func (c *class) table(n *ir.Node) expr {
	if c.tables[n] == "" {
		c.tables[n] = c.attribute(words.Snake(c.names.Value(n)))
		c.tableLines = append(c.tableLines, c.tables[n]+" = "+c.constant(n.DType, n.Shape, n.Data))
	}
	return ident(c.tables[n])
}

// initial gives the table of a slot's value after a reset.
func (c *class) initial(slot *ir.Slot) expr {
	name := "initial " + c.names.Slot(slot)
	return c.table(&ir.Node{Op: ir.Const, DType: slot.DType, Shape: slot.Shape, Data: slot.Initial, Name: name})
}

var numberInName = strings.NewReplacer(".", "_", "-", "minus_", "+", "")

// scalar gives a number as an array without axes, which NumPy combines with another twice as fast as it does a float.
func (c *class) scalar(value float64) expr {
	text := literal(ir.Float32, value)
	if c.scalars[text] == "" {
		c.scalars[text] = c.attribute("number_" + numberInName.Replace(text))
		c.tableLines = append(c.tableLines, fmt.Sprintf("%s = np.array(%s, np.float32)", c.scalars[text], text))
	}
	return ident(c.scalars[text])
}

// writeTables comes after every section that may need a table.
func (c *class) writeTables() { c.text.Line("%s", strings.Join(c.tableLines, "\n")) }

// bind writes the body of _bind, whose parameters are the stage's ports.
func (c *class) bind() {
	m := c.newMethod(c.Program.Bind)
	for _, port := range c.Program.Bind.Inputs {
		m.ports[port] = ident(m.locals.Take(port.Name))
		if port.DType != ir.Bool && isPlain(port.DType, port.Shape) {
			m.ports[port] = call("int", m.ports[port].then("[0]"))
		}
	}
	for _, write := range c.Program.Bind.Writes {
		c.text.Line("%s = %s", c.slotRef(write.Slot), m.written(write))
		if name := c.lists[write.Slot]; name != "" {
			c.text.Line("%s: list[int] = %s.tolist()", name, c.slotRef(write.Slot))
		}
	}
}

func (c *class) commandFields() {
	for _, output := range c.Program.Act().Outputs {
		c.text.Line("%s: %s", Identifier(output.Port.Name), c.arrayType)
		c.text.Line("%s", docstring(c.Docs[output.Port][0]))
	}
}
