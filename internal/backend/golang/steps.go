package golang

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// parameters names the variable of each structure.
var parameters = map[emit.Structure]string{
	emit.State:    "s",
	emit.Timing:   "timing",
	emit.Inputs:   "in",
	emit.Outputs:  "out",
	emit.Pictures: "pictures",
	emit.Images:   "images",
	emit.Command:  "cmd",
	emit.Wanted:   "wanted",
}

func methodName(id ir.StageID) string {
	if emit.IsPrivate(id) {
		return unexported(emit.Steps[id].Name)
	}
	return words.Camel(emit.Steps[id].Name)
}

// method starts the declaration of one of Controller's.
func method(file *jen.File, name string) *jen.Statement {
	return file.Func().Params(jen.Id("c").Op("*").Id("Controller")).Id(name)
}

// neededFlag gives the flag that must be set before a step, or "".
func neededFlag(id ir.StageID) string {
	// Go lets a caller make a controller's zero value, which knows no joint order.
	if id == ir.Observe || id == ir.Follow {
		return "bound"
	}
	return emit.Steps[id].Needs
}

func (g *generator) step(file *jen.File, id ir.StageID) {
	step := emit.Steps[id]
	code := g.code.Stages[id]
	var names []string
	var declarations []jen.Code
	for _, structure := range step.Structures() {
		names = append(names, parameters[structure])
		declarations = append(declarations, jen.Id(parameters[structure]).Op("*").Id(structure.Type()))
	}
	f := g.newFunction(names...)
	f.findIn(step.From, code.Inputs)
	f.findIn(step.To, code.Outputs)

	var body []jen.Code
	if flag := neededFlag(id); flag != "" {
		body = append(body, unless(jen.Id("c").Dot(flag), jen.Id("ErrOutOfTurn")))
	}
	body = append(body, f.block(code.Body)...)
	body = append(body, jen.Empty())
	for _, flag := range step.Sets {
		body = append(body, jen.Id("c").Dot(flag.Name).Op("=").Lit(flag.Value))
	}
	body = append(body, jen.Return(jen.Nil()))

	file.Add(commentLines(methodName(id) + " " + step.Doc(words.Camel)))
	method(file, methodName(id)).Params(declarations...).Error().Block(body...).Line()
}

// findIn spells ports as the fields of a parameter.
func (f *function) findIn(structure emit.Structure, ports []*loops.Array) {
	for _, port := range ports {
		field := f.fields[portField{structure.Type(), port.Name}]
		f.spelling[port] = []string{parameters[structure], field}
	}
}

// attempt spells one stage of a GuardedController's step.
func attempt(id ir.StageID, step emit.Step) string {
	arguments := lists.Map(step.Structures(), func(structure emit.Structure) string {
		if structure == emit.Wanted {
			return "&g.wanted"
		}
		return parameters[structure]
	})
	call := fmt.Sprintf("g.controller.%s(%s)", methodName(id), strings.Join(arguments, ", "))
	if emit.AlwaysRuns(id) {
		return "_ = " + call + " // it cannot fail"
	}
	return fmt.Sprintf("if g.reason == nil {\n\tg.reason = %s\n}", call)
}
