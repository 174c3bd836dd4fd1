package cpp

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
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

// flags names the members that hold the flags, less their underscore.
func (g *generator) flags() []string {
	if emit.RandomSignals(g.Program) != nil {
		return append(emit.Flags(g.Program), emit.Drawn)
	}
	return emit.Flags(g.Program)
}

// draws names the distribution of each random signal, by its field.
func (g *generator) draws() map[string]ir.Distribution {
	draws := map[string]ir.Distribution{}
	for _, port := range emit.RandomSignals(g.Program) {
		draws[Identifier(port.Name)] = port.Random
	}
	return draws
}

// networkID names the enumerator of a network.
func networkID(name string) string { return "k" + words.Camel(name) }

// parameter names the variable of a structure.
func parameter(structure emit.Structure) string { return strings.ToLower(string(structure)) }

func (g *generator) step(id ir.StageID) {
	step := emit.StepOf(g.Program, id).WithDraw(g.Program)
	code := g.code.Stages[id]
	for _, port := range code.Inputs {
		g.names[port] = parameter(step.From) + "." + Identifier(port.Name)
	}
	for _, port := range code.Outputs {
		g.names[port] = parameter(step.To) + "." + Identifier(port.Name)
	}
	declarations := lists.Map(step.Structures(), func(structure emit.Structure) string {
		declaration := structure.Type() + "& " + parameter(structure)
		if structure != step.To {
			return "[[maybe_unused]] const " + declaration
		}
		// A network may take only images, which leaves observe nothing to give.
		if len(code.Outputs) == 0 {
			return "[[maybe_unused]] " + declaration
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
func attempt(step emit.Step) string {
	arguments := lists.Map(step.Structures(), func(structure emit.Structure) string {
		if structure == emit.Wanted {
			return "wanted_"
		}
		return parameter(structure)
	})
	call := fmt.Sprintf("controller_.%s(%s)", step.Name, strings.Join(arguments, ", "))
	if emit.AlwaysRuns(step.ID) {
		return "static_cast<void>(" + call + ");  // It cannot fail."
	}
	return "if (reason_.ok()) reason_ = " + call + ";"
}
