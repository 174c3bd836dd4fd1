package cpp

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// turns gives the flag that a step needs, and what it then does to the flags.
var turns = map[ir.StageID]struct{ needs, sets string }{
	ir.Observe: {"", "observed_ = true;\n"},
	ir.Act:     {"observed_", "observed_ = false;\nacted_ = true;\n"},
	ir.Publish: {"acted_", ""},
}

// steps writes the private stages, or the others.
func (g *generator) steps(private bool) {
	for _, stage := range g.Program.Stages()[1:] {
		if emit.IsPrivate(stage.ID) == private {
			g.step(stage.ID)
		}
	}
}

func (g *generator) step(id ir.StageID) {
	step, code, turn := emit.Steps[id], g.code.Stages[id], turns[id]
	for _, port := range code.Inputs {
		g.names[port] = strings.ToLower(step.From) + "." + identifier(port.Name)
	}
	for _, port := range code.Outputs {
		g.names[port] = strings.ToLower(step.To) + "." + identifier(port.Name)
	}
	declarations := step.Arguments(func(structure string) string {
		declaration := strings.Replace(structure, "Wanted", "Command", 1) + "& " + strings.ToLower(structure)
		if structure != step.To {
			return "[[maybe_unused]] const " + declaration
		}
		return declaration
	})
	g.text.Line("// %s\nStatus %s(%s) noexcept {", strings.ToUpper(step.Doc[:1])+step.Doc[1:], step.Name, strings.Join(declarations, ", "))
	g.text.Indented(func() {
		if turn.needs != "" {
			g.text.Line("if (!%s) return detail::kOutOfTurn;", turn.needs)
		}
		g.newFunction(step.Arguments(strings.ToLower)...).block(code.Body)
		g.text.Line("\n%sreturn {};", turn.sets)
	})
	g.text.Line("}\n")
}

// attempt spells one stage of a GuardedController's step.
func attempt(id ir.StageID, step emit.Step) string {
	arguments := strings.Replace(strings.Join(step.Arguments(strings.ToLower), ", "), "wanted", "wanted_", 1)
	call := fmt.Sprintf("controller_.%s(%s)", step.Name, arguments)
	if emit.AlwaysRuns(id) {
		return "static_cast<void>(" + call + ");  // It cannot fail."
	}
	return "if (reason_.ok()) reason_ = " + call + ";"
}
