package python

import (
	"fmt"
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

func methodName(id ir.StageID) string {
	if emit.IsPrivate(id) {
		return "_" + emit.Steps[id].Name
	}
	return emit.Steps[id].Name
}

func (m *method) step() emit.Step { return emit.Steps[m.stage.ID] }

func (m *method) resultType() string {
	switch m.step().To {
	case "":
		return "None"
	case emit.Command:
		return "Command"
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
			const format = "%s = self._output(%soutputs, %s, %d)"
			checks = append(checks, fmt.Sprintf(format, name, memory, quote(port.Name), port.Shape.Size()))
			continue
		}
		checker := "_signal"
		if port.DType == ir.Uint8 {
			checker = "_picture"
		}
		arguments := []string{name, extents(port.Shape), quote(Identifier(port.Name))}
		declarations = append(declarations, name+": "+m.argumentType)
		checks = append(checks, fmt.Sprintf("%s = self.%s(%s%s)", name, checker, memory, commas(arguments)))
	}
	return declarations, checks
}

func (m *method) signature(name string, parameters []string, result string) {
	m.text.Line("def %s(", name)
	m.text.Line("%sself,", indent)
	for _, parameter := range parameters {
		m.text.Line("%s%s,", indent, parameter)
	}
	m.text.Line(") -> %s:", result)
}

// doc explains a step. That of a public one lists the signals or the pictures that it takes.
func (m *method) doc() string {
	summary, replaced := summaries[m.stage.ID]
	if !replaced {
		summary = m.step().Summary()
	}
	byKeyword := m.step().From == emit.State || m.step().From == emit.Pictures
	if !byKeyword || emit.IsPrivate(m.stage.ID) {
		return docstring(summary)
	}
	lines := []string{summary, ""}
	for _, port := range m.stage.Inputs {
		lines = append(lines, fmt.Sprintf("%s %v: %s", Identifier(port.Name), port.Shape, m.Docs[port][0]))
	}
	if m.stage.ID == ir.Observe {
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
	if m.stage.Outputs == nil {
		return ident("None")
	}
	to := m.step().To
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
