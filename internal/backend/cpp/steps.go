package cpp

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// steps writes the private stages, or the others.
func (g *generator) steps(private bool) {
	for _, stage := range g.Program.Stages()[1:] {
		if emit.IsPrivate(stage.ID) == private {
			g.step(stage.ID)
		}
	}
}

// parameter names the variable of a structure.
func parameter(structure emit.Structure) string { return strings.ToLower(string(structure)) }

func (g *generator) step(id ir.StageID) {
	step := emit.Steps[id]
	code := g.code.Stages[id]
	for _, port := range code.Inputs {
		g.names[port] = parameter(step.From) + "." + identifier(port.Name)
	}
	for _, port := range code.Outputs {
		g.names[port] = parameter(step.To) + "." + identifier(port.Name)
	}
	declarations := lists.Map(step.Structures(), func(structure emit.Structure) string {
		declaration := structure.Type() + "& " + parameter(structure)
		if structure != step.To {
			return "[[maybe_unused]] const " + declaration
		}
		return declaration
	})
	g.text.Line("// %s", step.Summary())
	g.text.Line("Status %s(%s) noexcept {", step.Name, strings.Join(declarations, ", "))
	g.text.Indented(func() {
		if step.Needs != "" {
			g.text.Line("if (!%s_) return detail::kOutOfTurn;", step.Needs)
		}
		g.newFunction(lists.Map(step.Structures(), parameter)...).block(code.Body)
		g.text.Line("")
		for _, flag := range step.Sets {
			g.text.Line("%s_ = %t;", flag.Name, flag.Value)
		}
		g.text.Line("return {};")
	})
	g.text.Line("}\n")
}

// attempt spells one stage of a GuardedController's step.
func attempt(id ir.StageID, step emit.Step) string {
	arguments := lists.Map(step.Structures(), func(structure emit.Structure) string {
		if structure == emit.Wanted {
			return "wanted_"
		}
		return parameter(structure)
	})
	call := fmt.Sprintf("controller_.%s(%s)", step.Name, strings.Join(arguments, ", "))
	if emit.AlwaysRuns(id) {
		return "static_cast<void>(" + call + ");  // It cannot fail."
	}
	return "if (reason_.ok()) reason_ = " + call + ";"
}
