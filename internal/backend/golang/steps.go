package golang

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// parameters names the variable of each structure.
var parameters = map[string]string{"State": "s", "Inputs": "in", "Outputs": "out", "Command": "cmd", "Wanted": "wanted", "Timing": "timing", "Pictures": "pictures", "Images": "images"}

// turns gives the flag that a step needs, and those that it sets.
var turns = map[ir.StageID]struct {
	needs string
	sets  map[string]bool
}{
	ir.Observe: {"bound", map[string]bool{"observed": true}},
	ir.Act:     {"observed", map[string]bool{"observed": false, "acted": true}},
	ir.Publish: {"acted", nil},
	ir.Follow:  {"bound", nil},
}

func methodName(id ir.StageID) string {
	if emit.IsPrivate(id) {
		return unexported(emit.Steps[id].Name)
	}
	return words.Camel(emit.Steps[id].Name)
}

func typeName(structure string) string { return strings.Replace(structure, "Wanted", "Command", 1) }

func (g *generator) step(file *jen.File, id ir.StageID) {
	step, code, turn := emit.Steps[id], g.code.Stages[id], turns[id]
	f := g.newFunction(step.Arguments(func(structure string) string { return parameters[structure] })...)
	for i, ports := range [][]*loops.Array{code.Inputs, code.Outputs} {
		structure := []string{step.From, step.To}[i]
		for _, port := range ports {
			f.spelling[port] = []string{parameters[structure], g.fields[[2]string{typeName(structure), port.Name}]}
		}
	}
	var body []jen.Code
	if turn.needs != "" {
		body = append(body, jen.If(jen.Op("!").Id("c").Dot(turn.needs)).Block(jen.Return(jen.Id("ErrOutOfTurn"))))
	}
	body = append(append(body, f.block(code.Body)...), jen.Empty())
	for _, flag := range slices.Sorted(maps.Keys(turn.sets)) {
		body = append(body, jen.Id("c").Dot(flag).Op("=").Lit(turn.sets[flag]))
	}
	declarations := lists.Map(step.Arguments(func(structure string) string { return structure }), func(structure string) jen.Code {
		return jen.Id(parameters[structure]).Op("*").Id(typeName(structure))
	})
	file.Add(commentLines(methodName(id) + " " + strings.NewReplacer(" act ", " Act ", " observe ", " Observe ").Replace(step.Doc)))
	file.Func().Params(jen.Id("c").Op("*").Id("Controller")).Id(methodName(id)).Params(declarations...).Error().Block(append(body, jen.Return(jen.Nil()))...).Line()
}

// attempt spells one stage of a GuardedController's step.
func attempt(id ir.StageID, step emit.Step) string {
	arguments := step.Arguments(func(structure string) string { return strings.Replace(parameters[structure], "wanted", "&g.wanted", 1) })
	call := fmt.Sprintf("g.controller.%s(%s)", methodName(id), strings.Join(arguments, ", "))
	if emit.AlwaysRuns(id) {
		return "_ = " + call + " // it cannot fail"
	}
	return fmt.Sprintf("if g.reason == nil {\n\tg.reason = %s\n}", call)
}
