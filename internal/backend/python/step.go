package python

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// summaries replace those of emit.Steps where a step takes or gives a dict, and not a structure.
var summaries = map[ir.StageID]string{
	ir.Observe: "Builds the network's inputs, by name. Only act ends a tick, so it may be called again.",
	ir.Act:     "Turns the network's outputs, by name, into the command, and ends the tick.",
	ir.Publish: "Recomputes the last command from fresh signals. Call it each time that you send to the motors.",
}

func methodName(step emit.Step) string {
	if emit.IsPrivate(step.ID) {
		return "_" + step.Name
	}
	return step.Name
}

func (m *method) step() emit.Step { return emit.StepOf(m.Program, m.stage.ID) }

// tensorType is the type of a network's input.
func (c *class) tensorType() string {
	isTyped := func(output ir.Output) bool { return output.Port.DType != ir.Float32 }
	if !c.pure && slices.ContainsFunc(c.Program.ToNetworks(), isTyped) {
		return "npt.NDArray[Any]"
	}
	return c.arrayType
}

func (m *method) resultType() string {
	switch m.step().To {
	case "":
		return "None"
	case emit.Command:
		return "Command"
	case emit.Inputs:
		return "dict[str, " + m.tensorType() + "]"
	}
	return "dict[str, " + m.arrayType + "]"
}

// parameters declares what a stage takes, and returns the lines that check it.
// The network's outputs come in a dict, and anything else as keyword arguments.
func (m *method) parameters() (declarations, checks []string) {
	memory := ""
	if m.batched {
		memory = "memory, "
	}
	takesOutputs := m.step().From == emit.Outputs
	if takesOutputs {
		declarations = []string{m.locals.Take("outputs") + ": Mapping[str, " + m.argumentType + "]"}
	} else if len(m.stage.Inputs) > 0 {
		declarations = []string{"*"}
	}
	for _, port := range m.stage.Inputs {
		name := m.locals.Take(Identifier(port.Name))
		m.ports[port] = ident(name)
		if takesOutputs {
			arguments := []string{"outputs", quote(port.Name), strconv.Itoa(port.Shape.Size())}
			if due := m.dueOf(port); due != nil {
				arguments = append(arguments, m.slotRef(due))
			}
			checks = append(checks, fmt.Sprintf("%s = self._output(%s%s)", name, memory, commas(arguments)))
			continue
		}
		declarations = append(declarations, m.declaration(name, port))
		checks = append(checks, m.signalCheck(name, port, memory))
	}
	return declarations, checks
}

// dueOf gives the slot that tells whether the network of an output has run, or nil.
func (c *class) dueOf(output *ir.Port) *ir.Slot {
	for _, network := range c.Program.Networks() {
		if slices.Contains(network.Outputs, output) {
			return network.Due
		}
	}
	return nil
}

// isOptional reports whether a caller may leave a signal out. It is then NaN, which a tick that reads it refuses.
func (c *class) isOptional(port *ir.Port) bool {
	return c.Occasional[port.Name] && port.DType == ir.Float32 && slices.Contains(c.Program.Observe().Inputs, port)
}

// declaration spells the parameter of a signal or a picture.
func (c *class) declaration(name string, port *ir.Port) string {
	if c.isOptional(port) {
		return name + ": " + c.argumentType + " | None = None"
	}
	return name + ": " + c.argumentType
}

// signalCheck spells the line that checks the argument of a signal or a picture, and gives it its type.
func (m *method) signalCheck(name string, port *ir.Port, memory string) string {
	checker, arguments := "_signal", []string{name, extents(port.Shape), quote(Identifier(port.Name))}
	switch {
	case port.DType == ir.Uint8:
		checker = "_picture"
	case m.stage.ID == ir.Look:
		checker = "_depth"
	case port.DType != ir.Float32:
		checker = "_exact"
		arguments = append(arguments, m.dtype(port.DType))
	case m.isOptional(port):
		checker = "_optional"
	}
	if checker == "_exact" && !m.pure && port.Shape.Size() == 1 {
		m.ports[port] = ident(name + ".item()")
	}
	return fmt.Sprintf("%s = self.%s(%s%s)", name, checker, memory, commas(arguments))
}

func (c *class) signature(name string, parameters []string, result string) {
	c.text.Line("def %s(", name)
	c.text.Line("%sself,", indent)
	for _, parameter := range parameters {
		c.text.Line("%s%s,", indent, parameter)
	}
	c.text.Line(") -> %s:", result)
}

// doc explains a step. That of a public one lists the signals or the pictures that it takes.
func (m *method) doc() string {
	summary, replaced := summaries[m.stage.ID]
	if !replaced {
		summary = m.step().Summary()
	}
	lines := []string{summary}
	byKeyword := m.step().From == emit.State || m.step().From == emit.Pictures
	if byKeyword && !emit.IsPrivate(m.stage.ID) {
		lines = append(lines, "")
		for _, port := range m.stage.Inputs {
			lines = append(lines, fmt.Sprintf("%s %v: %s", Identifier(port.Name), port.Shape, m.Docs[port][0]))
		}
	}
	if m.stage.ID == ir.Observe || m.stage.ID.IsFeed() {
		for _, output := range m.stage.Outputs {
			lines = append(lines, "", "It gives "+strings.Join(m.Docs[output.Port], "\n"))
		}
	}
	return docstring(strings.Join(lines, "\n"))
}

// requireFlag refuses a step that is called out of order.
func (m *method) requireFlag() {
	if flag := m.step().Needs; flag != "" {
		m.text.Line("if not self._%s:", flag)
		m.text.Line("%sraise binding.OutOfTurnError", indent)
	}
}

func (m *method) setFlags() {
	for _, flag := range m.step().Sets {
		m.text.Line("self._%s = %s", flag.Name, truth(flag.Value))
	}
}

// result spells what a stage returns. give spells one output; shape is the model's, for an input tensor.
func (m *method) result(give func(at int, shape []int64) expr) expr {
	to := m.step().To
	if to == "" {
		return ident("None")
	}
	tensors := contract.ByName(m.Expected.Inputs)
	items := make([]expr, len(m.stage.Outputs))
	for at, output := range m.stage.Outputs {
		name := output.Port.Name
		switch to {
		case emit.Inputs, emit.Images:
			items[at] = compose(atom, "%s: %s", quote(name), give(at, tensors[name].Shape))
		case emit.Command:
			items[at] = compose(atom, "%s=%s", Identifier(name), give(at, nil))
		case emit.State:
			items[at] = compose(atom, "%s: %s", quote(Identifier(name)), give(at, nil))
		default:
			items[at] = compose(atom, "%s: %s", quote(name), give(at, nil))
		}
	}
	if to == emit.Command {
		return call("Command", items...)
	}
	return primary(dict(texts(items)), items...)
}
