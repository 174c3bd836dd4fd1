package golang

import (
	"fmt"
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

func methodName(step emit.Step) string {
	if emit.IsPrivate(step.ID) {
		return unexported(step.Name)
	}
	return words.Camel(step.Name)
}

// method starts the declaration of one of Controller's.
func method(file *jen.File, name string) *jen.Statement {
	return file.Func().Params(jen.Id("c").Op("*").Id("Controller")).Id(name)
}

// neededFlag gives the flag that must be set before a step, or "".
func neededFlag(step emit.Step) string {
	// Go lets a caller make a controller's zero value, which knows no joint order.
	if step.Needs == "" && slices.Contains([]ir.StageID{ir.Observe, ir.WarmUp, ir.Follow}, step.ID) {
		return "bound"
	}
	return step.Needs
}

// flags names the fields that hold the flags.
func (g *generator) flags() []string {
	flags := emit.Flags(g.Program)
	if emit.RandomSignals(g.Program) != nil {
		flags = append(flags, emit.Drawn)
	}
	return lists.Map(flags, unexported)
}

func (g *generator) step(file *jen.File, id ir.StageID) {
	step := emit.StepOf(g.Program, id).WithDraw(g.Program)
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
	if flag := neededFlag(step); flag != "" {
		body = append(body, unless(jen.Id("c").Dot(unexported(flag)), jen.Id("ErrOutOfTurn")))
	}
	body = append(body, f.block(code.Body)...)
	body = append(body, jen.Empty())
	for _, flag := range step.Sets {
		body = append(body, jen.Id("c").Dot(unexported(flag.Name)).Op("=").Lit(flag.Value))
	}
	body = append(body, jen.Return(jen.Nil()))

	file.Add(commentLines(methodName(step) + " " + step.Doc(words.Camel)))
	method(file, methodName(step)).Params(declarations...).Error().Block(body...).Line()
}

// draws spells how to draw one element of each random signal, by its field.
func (g *generator) draws() map[string]string {
	generators := map[ir.Distribution]string{ir.Normal: "float32(random.NormFloat64())", ir.Uniform: "random.Float32()"}
	draws := map[string]string{}
	for _, port := range emit.RandomSignals(g.Program) {
		draws[g.fields[portField{emit.State.Type(), port.Name}]] = generators[port.Random]
	}
	return draws
}

// findIn spells ports as the fields of a parameter.
func (f *function) findIn(structure emit.Structure, ports []*loops.Array) {
	for _, port := range ports {
		field := f.fields[portField{structure.Type(), port.Name}]
		f.spelling[port] = []string{parameters[structure], field}
	}
}

// attempt spells one stage of a GuardedController's step.
func attempt(step emit.Step) string {
	arguments := lists.Map(step.Structures(), func(structure emit.Structure) string {
		if structure == emit.Wanted {
			return "&g.wanted"
		}
		return parameters[structure]
	})
	call := fmt.Sprintf("g.controller.%s(%s)", methodName(step), strings.Join(arguments, ", "))
	if emit.AlwaysRuns(step.ID) {
		return "_ = " + call + " // it cannot fail"
	}
	return fmt.Sprintf("if g.reason == nil {\n\tg.reason = %s\n}", call)
}
