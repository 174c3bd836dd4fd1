package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// guardedSections returns the generated parts of GuardedController.
func (c *class) guardedSections() map[string]string {
	sections := emit.GuardedSteps(c.Program, strings.Repeat(indent, 4), c.attempt)
	// These stages run even while the robot is stopped, so they are not inside an if.
	sections["GuardedSense"] = emit.GuardedBody(c.Program, ir.GuardedSense, strings.Repeat(indent, 3), c.attempt)
	sections["QuotedJoints"] = spell(c.QuotedJoints)
	sections["GuardedStart"] = emit.GuardedBody(c.Program, ir.GuardedStart, strings.Repeat(indent, 3), c.attempt)
	declare := func(port *ir.Port) string { return c.declaration(Identifier(port.Name), port) }
	signals := lists.Map(c.Program.Signals(), declare)
	parameters := func(first ...string) string {
		all := slices.Concat([]string{"self", "*"}, first, signals)
		return c.section(2, func() { c.text.Line("%s,", strings.Join(all, ",\n")) })
	}
	sections["GuardedParameters"] = parameters(ir.StateAge+": float", ir.MissedDeadlines+": int")
	sections["StartParameters"] = parameters()
	sections["GuardedFeeds"] = c.section(1, c.guardedFeeds)
	sections["ZeroInputs"] = c.section(2, func() { c.text.Line("return %s", c.zeroInputs(c.Program.Observe())) })
	if look := c.Program.Stage(ir.Look); look != nil {
		names := lists.Map(look.Outputs, func(output ir.Output) string { return output.Port.Name })
		sections["ImageNames"] = spell(names)
	}
	if follow := c.Program.Stage(ir.Follow); follow != nil {
		zeros := lists.Map(follow.Outputs, func(output ir.Output) string {
			return fmt.Sprintf("%q: np.zeros(%s, np.float32)", Identifier(output.Port.Name), extents(output.Port.Shape))
		})
		sections["NoReference"] = dict(zeros)
	}
	return sections
}

// attempt spells one stage of a step. An exception ends the step.
func (c *class) attempt(step emit.Step) string {
	text := emit.Wrap("self._controller."+methodName(step)+"(", c.guardedArguments(step.ID, step.From), ")", indent)
	switch step.To {
	case emit.Wanted:
		return "self._wanted = " + text
	case emit.Inputs, emit.Command:
		return "return " + text
	}
	return text
}

func (c *class) guardedArguments(id ir.StageID, from emit.Structure) []string {
	if from == emit.Outputs {
		return []string{"outputs"}
	}
	return lists.Map(c.Program.Stage(id).Inputs, func(port *ir.Port) string {
		name := Identifier(port.Name)
		switch from {
		case emit.Timing:
			return name + "=[" + name + "]"
		case emit.Wanted:
			return name + "=self._wanted." + name
		}
		return name + "=" + name
	})
}

// message spells a failed check's text, inside the branch that raises it. A guard's names the joint and the value.
func (m *method) message(check ir.Check) string {
	if check.Value == nil {
		return quote(check.Message())
	}
	// A variable that is set in this branch is of no use after it.
	outer := m.scope
	m.scope = outer.inner()
	defer func() { m.scope = outer }()
	arguments := append([]expr{primary(quote(check.Message()))}, lists.Map(check.Nodes(), m.array)...)
	return call("_blame", arguments...).text
}
