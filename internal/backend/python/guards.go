package python

import (
	"fmt"
	"maps"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// guardedSections returns the generated parts of GuardedController.
func (c *class) guardedSections() map[string]string {
	sections := emit.GuardedSteps(c.Program, strings.Repeat(indent, 4), c.attempt)
	sections["GuardedSense"] = emit.GuardedSteps(c.Program, strings.Repeat(indent, 3), c.attempt)["GuardedSense"]
	sections["QuotedJoints"] = tuple(lists.Map(c.QuotedJoints, quote))
	parameters := []string{"self", "*", ir.StateAge + ": float", ir.MissedDeadlines + ": int"}
	for _, port := range c.Program.Signals() {
		parameters = append(parameters, Identifier(port.Name)+": npt.ArrayLike")
	}
	sections["GuardedParameters"] = c.section(2, func() { c.text.Line("%s,", strings.Join(parameters, ",\n")) })
	if look := c.Program.Stage(ir.Look); look != nil {
		sections["ImageNames"] = tuple(lists.Map(look.Outputs, func(output ir.Output) string { return quote(output.Port.Name) }))
	}
	if follow := c.Program.Stage(ir.Follow); follow != nil {
		sections["NoReference"] = emit.Wrap("{", lists.Map(follow.Outputs, func(output ir.Output) string {
			return fmt.Sprintf("%q: np.zeros(%s, np.float32)", Identifier(output.Port.Name), tuple(integers(output.Port.Shape)))
		}), "}", indent)
	}
	return sections
}

// attempt spells one stage of a step. An exception ends the step.
func (c *class) attempt(id ir.StageID, step emit.Step) string {
	arguments := lists.Map(c.Program.Stage(id).Inputs, func(port *ir.Port) string {
		name := Identifier(port.Name)
		return name + "=" + map[string]string{"State": name, "Timing": "[" + name + "]", "Wanted": "self._wanted." + name}[step.From]
	})
	if takesOutputs(id) {
		arguments = []string{"outputs"}
	}
	use := map[string]string{"Wanted": "self._wanted = ", "Inputs": "return ", "Command": "return "}[step.To]
	return use + emit.Wrap("self._controller."+stepOf(id).name+"(", arguments, ")", indent)
}

// message spells a failed check's text, inside the branch that raises it. A guard's names the joint and the value.
func (m *method) message(check ir.Check) string {
	if check.Value == nil {
		return quote(check.Message())
	}
	// A variable that is set in this branch is of no use after it.
	arrays, plains, rows := maps.Clone(m.arrays), maps.Clone(m.plains), maps.Clone(m.rows)
	defer func() { m.arrays, m.plains, m.rows = arrays, plains, rows }()
	arguments := lists.Map(check.Nodes(), func(n *ir.Node) string { return m.array(n).text })
	return emit.Wrap("_blame(", append([]string{quote(check.Message())}, arguments...), ")", indent)
}
