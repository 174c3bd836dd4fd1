package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

var sentinels = map[ir.Problem]string{
	ir.NotFinite: "ErrNotFinite", ir.NotUnit: "ErrNotUnit", ir.NotPrimed: "ErrNotPrimed", ir.BadPixels: "ErrBadPixels",
	ir.Stale: "ErrStale", ir.Late: "ErrLate", ir.Tilted: "ErrTilted", ir.OutOfRange: "ErrOutOfRange", ir.NoCommand: "ErrNoCommand",
}

func (g *generator) controller(file *jen.File) {
	g.packageDoc(file)
	observe, act := g.code.Stages[ir.Observe], g.code.Stages[ir.Act]
	g.structure(file, "State", "is what the robot or the simulator reports on one tick.", g.code.Signals)
	g.structure(file, "Inputs", "holds the network's input tensors, flattened.", observe.Outputs)
	g.tensors(file, "in", "Inputs", observe.Outputs)
	g.structure(file, "Outputs", "holds the network's output tensors, flattened.", act.Inputs)
	g.tensors(file, "out", "Outputs", act.Inputs)
	g.structure(file, "Command", "is what to send to the motors. Each applies Kp*(Position-q) + Kd*(Velocity-dq) + Torque.", act.Outputs)
	if look := g.code.Stages[ir.Look]; look != nil {
		g.structure(file, "Pictures", "is what the cameras give.", look.Inputs)
		g.structure(file, "Images", "holds the network's input tensors that are made of pictures, flattened.", look.Outputs)
		g.tensors(file, "images", "Images", look.Outputs)
	}
	if g.Guarded {
		for _, port := range slices.Concat(g.code.Stages[ir.NoteTiming].Inputs, g.code.Stages[ir.CheckTiming].Inputs) {
			port.Scalar = true
		}
		g.structure(file, "Timing", "is what the guards need to know of the caller's loop.", g.code.Stages[ir.CheckTiming].Inputs)
	}
	g.controllerType(file)
	g.reset(file)
	for _, stage := range g.Program.Stages()[1:] {
		g.step(file, stage.ID)
	}
	g.bind(file)
	for _, helper := range g.Program.Funcs {
		g.helper(file, helper)
	}
	g.variables(file)
}

func (g *generator) packageDoc(file *jen.File) {
	doc := fmt.Sprintf("Package %s builds a policy's inputs and turns its outputs into motor commands.\n", g.Package)
	if g.Description != "" {
		doc += "\n" + g.Description + "\n"
	}
	doc += "\nCheck the model with [CheckModel], and build a [Controller]. Then, on every tick, call\n[Controller.Observe], run the network, and call [Controller.Act]."
	for _, line := range words.CommentLines(doc) {
		file.PackageComment(commentLine(line))
	}
}

func (g *generator) structure(file *jen.File, name, doc string, ports []*loops.Array) {
	names := emit.NewNamer(nil, "Tensors")
	file.Add(commentLines(name + " " + doc))
	file.Type().Id(name).StructFunc(func(fields *jen.Group) {
		for _, port := range ports {
			field := names.Take(words.Camel(port.Name))
			g.fields[[2]string{name, port.Name}] = field
			fields.Add(commentLines(field + " holds " + strings.Join(g.Docs[port.Port], "\n")))
			fields.Id(field).Add(arrayType(port))
		}
	}).Line()
}

func (g *generator) tensors(file *jen.File, receiver, structure string, ports []*loops.Array) {
	entries := jen.Dict{}
	for _, port := range ports {
		entries[jen.Lit(port.Name)] = jen.Id(receiver).Dot(g.fields[[2]string{structure, port.Name}]).Index(jen.Empty(), jen.Empty())
	}
	result := jen.Map(jen.String()).Index().Float32()
	file.Add(commentLines("Tensors gives each field by its name in the model. The slices share the fields' memory, so call it once."))
	file.Func().Params(jen.Id(receiver).Op("*").Id(structure)).Id("Tensors").Params().Add(result).Block(jen.Return(result.Clone().Values(entries))).Line()
}

func (g *generator) controllerType(file *jen.File) {
	file.Add(commentLines("Controller holds what lasts from tick to tick. Build one with [ForSimulator]" + map[bool]string{true: " or [ForRobotWithoutGuards]"}[g.ForRobot] +
		".\nIts methods do not allocate, and are not for concurrent use. One that returns an error has changed nothing."))
	file.Type().Id("Controller").StructFunc(func(fields *jen.Group) {
		fields.List(jen.Id("bound"), jen.Id("observed"), jen.Id("acted")).Bool()
		fields.Id("order").Index(jen.Id("NumJoints")).Int64()
		if g.Guarded {
			fields.Id("culprit").Id("culprit")
		}
		for _, slot := range g.code.Slots {
			fields.Id(g.names[slot]).Add(arrayType(slot))
		}
	}).Line()
}

func (g *generator) reset(file *jen.File) {
	file.Add(commentLines("Reset starts an episode: history, clocks, filters and recurrent state begin anew."))
	file.Func().Params(jen.Id("c").Op("*").Id("Controller")).Id("Reset").Params().BlockFunc(func(body *jen.Group) {
		body.List(jen.Id("c").Dot("observed"), jen.Id("c").Dot("acted")).Op("=").List(jen.False(), jen.False())
		for _, slot := range g.code.Slots {
			if slot.Data != nil {
				body.Id("c").Dot(g.names[slot]).Op("=").Add(arrayValue(slot))
			}
		}
	}).Line()
}

func arrayValue(array *loops.Array) *jen.Statement {
	if array.Scalar {
		return literal(array.DType, array.Data[0])
	}
	if !slices.ContainsFunc(array.Data, func(v float64) bool { return v != 0 }) {
		return arrayType(array).Values()
	}
	return arrayType(array).Add(items(array.Data, 8, func(v any) *jen.Statement { return literal(array.DType, v.(float64)) }))
}

func (g *generator) bind(file *jen.File) {
	code, f := g.code.Stages[ir.Bind], g.newFunction()
	var params []jen.Code
	for _, port := range code.Inputs {
		port.Scalar = port.DType == ir.Bool
		f.spelling[port] = []string{f.locals.Take(unexported(port.Name))}
		params = append(params, f.array(port).Add(arrayType(port)))
	}
	file.Add(commentLines("bind computes what depends only on the caller's conventions."))
	file.Func().Params(jen.Id("c").Op("*").Id("Controller")).Id("bind").Params(params...).Block(f.block(code.Body)...).Line()
}

func (g *generator) helper(file *jen.File, helper *ir.Func) {
	code, f := g.code.Helpers[helper], g.newFunction()
	out, components := code.Outputs[0], code.Inputs
	f.spelling[out] = []string{f.locals.Take(out.Name)}
	var params, results, body []jen.Code
	if out.Scalar {
		results = append(results, f.array(out).Float32())
	} else {
		params = append(params, f.array(out).Op("*").Add(arrayType(out)))
	}
	for _, param := range helper.Params {
		name := f.locals.Take(param.Name)
		var names, elements []jen.Code
		for i, component := range components[:len(param.Components)] {
			f.spelling[component] = []string{name}
			if len(param.Components) > 1 {
				f.spelling[component] = []string{f.locals.Take(component.Name)}
			}
			names, elements = append(names, f.array(component)), append(elements, jen.Id(name).Index(jen.Lit(i)))
		}
		if components = components[len(names):]; len(names) == 1 {
			params = append(params, jen.Id(name).Float32())
			continue
		}
		params = append(params, jen.Id(name).Op("*").Index(jen.Lit(len(names))).Float32())
		body = append(body, jen.List(names...).Op(":=").List(elements...))
	}
	if body = append(body, f.block(code.Body)...); out.Scalar {
		body = append(body, jen.Return(f.array(out)))
	}
	file.Add(commentLines(g.helperNames[helper] + " " + helper.Doc))
	file.Func().Id(g.helperNames[helper]).Params(params...).Params(results...).Block(body...).Line()
}

func (g *generator) variables(file *jen.File) {
	for _, table := range g.code.Tables {
		file.Var().Id(g.names[table]).Op("=").Add(arrayValue(table)).Line()
	}
	file.Comment("The errors are made once, so that a failing step does not allocate either.")
	file.Var().DefsFunc(func(defs *jen.Group) {
		for _, check := range g.failures {
			defs.Id(g.errorNames[check.Message()]).Op("=").Qual("fmt", "Errorf").Call(jen.Lit("%s %w"+check.Detail), jen.Lit(check.Subject), jen.Id(sentinels[check.Problem]))
		}
	})
}
