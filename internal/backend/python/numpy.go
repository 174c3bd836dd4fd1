package python

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

var exceptions = map[ir.Problem]string{ir.NotFinite: "NotFiniteError", ir.NotUnit: "NotUnitError", ir.NoCommand: "NoCommandError", ir.NotPrimed: "OutOfTurnError", ir.BadPixels: "BadPixelsError"}

// numpySections returns the generated parts of numpy_controller.py.
func (c *class) numpySections() map[string]string {
	sections := map[string]string{
		"Helpers": c.section(0, c.helpers),
		"Command": c.section(1, func() { c.commandFields("Array") }),
		"Bind":    c.section(2, c.bind),
		"Reset":   c.section(2, c.numpyReset),
		"Steps": c.section(1, func() {
			for _, stage := range c.Program.Stages()[1:] {
				c.numpyStep(stage)
			}
		}),
	}
	sections["Tables"] = c.section(2, func() {
		c.text.Line("%s", strings.Join(c.tableLines, "\n"))
		for _, slot := range c.Program.Slots {
			if c.bound[slot] {
				continue
			}
			if c.holdsPlain(slot) {
				c.text.Line("%s: %s = %s", c.slotRef(slot), plainTypes[slot.DType], literal(slot.DType, 0))
			} else {
				c.text.Line("%s: npt.NDArray[Any] = np.zeros(%s, %s)", c.slotRef(slot), tuple(integers(slot.Shape)), c.dtype(slot.DType))
			}
		}
	})
	sections["NetworkDue"] = emit.SlotName(c.NetworkDue, c.slotRef)
	if follow := c.Program.Stage(ir.Follow); follow != nil {
		sections["Align"] = emit.Wrap("self._align(", lists.Map(follow.Inputs, func(port *ir.Port) string {
			return fmt.Sprintf("%s=signals[%[1]q]", Identifier(port.Name))
		}), ")", indent)
	}
	if c.Guarded {
		maps.Copy(sections, c.guardedSections())
	}
	return sections
}

func (c *class) numpyReset() {
	for _, slot := range c.Program.Slots {
		if slot.Initial != nil && c.holdsPlain(slot) {
			c.text.Line("%s = %s", c.slotRef(slot), literal(slot.DType, slot.Initial[0]))
		} else if slot.Initial != nil {
			c.text.Line("%s = %s", c.slotRef(slot), c.initial(slot).text)
		}
	}
}

func (c *class) initial(slot *ir.Slot) expr {
	return c.table(&ir.Node{Op: ir.Const, DType: slot.DType, Shape: slot.Shape, Data: slot.Initial, Name: "initial " + c.names.Slot(slot)})
}

// step describes one method of a controller.
type step struct {
	name, summary, result string
	// needs is the flag that must be set first, and sets is what the method then does to the flags.
	needs, sets string
}

var steps = map[ir.StageID]step{
	ir.Observe: {"observe", "Builds the network's inputs, by name. Only act ends a tick, so it may be called again.", "dict[str, %s]", "", "self._observed = True"},
	ir.Act:     {"act", "Turns the network's outputs, by name, into the command, and ends the tick.", "Command%.0s", "self._observed", "self._observed, self._acted = False, True"},
	ir.Publish: {"publish", "Recomputes the last command from fresh signals. Call it each time that you send to the motors.", "Command%.0s", "self._acted", ""},
	ir.Score:   {"score", "Gives the last tick's rewards and terminations, from the signals after the simulator's step.", "dict[str, %s]", "self._acted", ""},
}

// stepOf describes any stage but Bind.
func stepOf(id ir.StageID) step {
	if own, ok := steps[id]; ok {
		return own
	}
	about := emit.Steps[id]
	result := cmp.Or(map[string]string{"Command": "Command%.0s", "": "None%.0s"}[about.To], "dict[str, %s]")
	return step{name: map[bool]string{true: "_"}[emit.IsPrivate(id)] + about.Name, summary: strings.ToUpper(about.Doc[:1]) + about.Doc[1:], result: result}
}

func takesOutputs(id ir.StageID) bool { return emit.Steps[id].From == "Outputs" }

func (s step) requireTurn(text *emit.Text) {
	if s.needs != "" {
		text.Line("if not %s:\n%sraise binding.OutOfTurnError", s.needs, indent)
	}
}

// parameters declares what a stage takes, and returns the lines that check it.
func (m *method) parameters(arrayType string) (declarations, checks []string) {
	memory := map[bool]string{true: "memory, "}[m.batched]
	if !takesOutputs(m.stage.ID) {
		declarations = m.signalParameters(arrayType)
		return declarations, lists.Map(m.stage.Inputs, func(port *ir.Port) string {
			check := map[bool]string{false: "_signal", true: "_picture"}[port.DType == ir.Uint8]
			return fmt.Sprintf("%s = self.%s(%s%[1]s, %[4]s, %s)", m.ports[port], check, memory, tuple(integers(port.Shape)), quote(Identifier(port.Name)))
		})
	}
	m.locals.Take("outputs")
	return []string{"outputs: Mapping[str, " + arrayType + "]"}, lists.Map(m.stage.Inputs, func(port *ir.Port) string {
		m.ports[port] = m.locals.Take(Identifier(port.Name))
		return fmt.Sprintf("%s = self._output(%soutputs, %s, %d)", m.ports[port], memory, quote(port.Name), port.Shape.Size())
	})
}

func (c *class) stepDoc(stage *ir.Stage) string {
	if _, own := steps[stage.ID]; stage.ID == ir.Act || !own && stage.ID != ir.Look {
		return docstring(stepOf(stage.ID).summary)
	}
	return c.signalDocs(stepOf(stage.ID).summary, stage)
}

func (c *class) numpyStep(stage *ir.Stage) {
	m, about := c.newMethod(stage), stepOf(stage.ID)
	declarations, checks := m.parameters("npt.ArrayLike")
	c.text.Line(`@np.errstate(all="ignore")`)
	m.signature(about.name, append([]string{"self"}, declarations...), fmt.Sprintf(about.result, "Array"))
	c.text.Indented(func() {
		c.text.Line("%s", c.stepDoc(stage))
		about.requireTurn(c.text)
		for _, line := range checks {
			c.text.Line("%s", line)
		}
		m.numpyChecks()
		ending := about.sets
		if stage.Outputs != nil {
			ending += "\nreturn " + m.variable("result", m.result(m.numpyOutput)).text
		}
		var assignments []string
		for _, write := range stage.Writes {
			// Every value is computed before any is stored, as each may read another's slot.
			value := m.written(write)
			if strings.Contains(value.text, "self.") {
				value = m.variable("next "+c.names.Slot(write.Slot), value)
			}
			assignments = append(assignments, c.slotRef(write.Slot)+" = "+value.text)
		}
		c.text.Line("%s", strings.TrimSpace(strings.Join(append(assignments, strings.TrimSpace(ending)), "\n")))
	})
	c.text.Line("")
}

func (m *method) numpyOutput(at int, shape []int64) expr {
	n := m.stage.Outputs[at].Value
	for shape != nil && n.Op == ir.Reshape {
		n = n.Args[0]
	}
	e := m.array(n)
	// What never changes is read-only, and so can be shared.
	if constant := n.Op == ir.Const || n.Op == ir.Read && m.bound[n.Slot]; !m.isPrivate(at) && (!constant || shape != nil) {
		e = e.then(".copy()")
	}
	if shape != nil {
		return e.then(".reshape(" + strings.Join(integers(shape), ", ") + ")")
	}
	return e
}

// result spells what a stage returns. give spells one output; shape is the model's, for an input tensor.
func (m *method) result(give func(at int, shape []int64) expr) expr {
	if m.stage.Outputs == nil {
		return primary("None")
	}
	to, items := emit.Steps[m.stage.ID].To, make([]string, len(m.stage.Outputs))
	for at, output := range m.stage.Outputs {
		switch name := output.Port.Name; to {
		case "Inputs", "Images":
			items[at] = quote(name) + ": " + give(at, contract.ByName(m.Expected.Inputs)[name].Shape).text
		case "Command":
			items[at] = Identifier(name) + "=" + give(at, nil).text
		case "State":
			items[at] = quote(Identifier(name)) + ": " + give(at, nil).text
		default:
			items[at] = quote(name) + ": " + give(at, nil).text
		}
	}
	if to == "Command" {
		return primary(emit.Wrap("Command(", items, ")", indent))
	}
	return primary(emit.Wrap("{", items, "}", indent))
}

// numpyChecks tests the stage's inputs all together, and one by one only to name a bad one.
func (m *method) numpyChecks() {
	write := func(check ir.Check) {
		m.text.Line("if not %s:", m.numpyHolds(check.Holds).at(logicalNot))
		m.text.Indented(func() {
			m.text.Line("raise binding.%s(%s)", cmp.Or(exceptions[check.Problem], "GuardError"), m.message(check))
		})
	}
	var together, others []ir.Check
	for _, check := range m.stage.Checks {
		if check.Holds.Op == ir.IsFinite && check.Holds.Args[0].Op == ir.Input {
			together = append(together, check)
		} else {
			others = append(others, check)
		}
	}
	if len(together) > 2 {
		m.text.Line("if not _finite(np.concatenate(%s, None)):", tuple(lists.Map(together, func(check ir.Check) string { return m.array(check.Holds.Args[0]).text })))
		m.text.Indented(func() {
			for _, check := range together {
				write(check)
			}
		})
		together = nil
	}
	for _, check := range append(together, others...) {
		write(check)
	}
}

// numpyHolds spells a check. The two usual ones have quicker forms than a reduction over an array.
func (m *method) numpyHolds(holds *ir.Node) expr {
	if holds.Op == ir.IsFinite && len(holds.Shape) > 1 {
		return call("_finite", m.array(holds.Args[0]).then(".ravel()"))
	} else if holds.Op == ir.IsFinite {
		return call("_finite", m.array(holds.Args[0]))
	}
	// A comparison of one helper's number is made in plain Python.
	spelt := map[*ir.Node]expr{}
	var source *ir.Node
	var spell func(n *ir.Node) bool
	spell = func(n *ir.Node) bool {
		if _, splat := n.Splat(); n.Op == ir.Call && len(n.Func.Results) == 1 && source == nil {
			source, spelt[n] = n, primary("row[0]")
			return true
		} else if !splat && !slices.Contains([]ir.Op{ir.Abs, ir.Sub, ir.LessEqual}, n.Op) || slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return !spell(arg) }) {
			return false
		}
		spelt[n] = m.scalarOperation(n, spelt)
		return true
	}
	if spell(holds) && source != nil && len(source.Shape) == 1 {
		return expr{strings.Replace(spelt[holds].text, "row", m.components(source).at(atom), 1), comparison}
	} else if spelt[holds].text != "" && source != nil {
		return primary(fmt.Sprintf("all(%s for row in %s)", spelt[holds].text, m.components(source).text))
	}
	if m.isPlain(holds) {
		return m.plain(holds)
	}
	return m.array(holds).then(".all()")
}
