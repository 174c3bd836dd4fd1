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

// problems names each problem. The templates declare an error for it, with "Err" in front.
var problems = map[ir.Problem]string{
	ir.NotFinite:  "NotFinite",
	ir.NotUnit:    "NotUnit",
	ir.NotPrimed:  "NotPrimed",
	ir.NotWarm:    "NotWarm",
	ir.BadPixels:  "BadPixels",
	ir.BadDepth:   "BadDepth",
	ir.NoPicture:  "NoPicture",
	ir.Stale:      "Stale",
	ir.Late:       "Late",
	ir.Tilted:     "Tilted",
	ir.OutOfRange: "OutOfRange",
	ir.NotReady:   "NotReady",
	ir.NoCommand:  "NoCommand",
}

func (g *generator) controller(file *jen.File) {
	g.packageDoc(file)
	g.structures(file)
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
	middle := ", run the network, and call"
	if g.Program.Networks()[0].Name != "" {
		middle = ", [Controller.Infer] and"
	}
	doc += "\nCheck the model with [CheckModel], and build a [Controller]. Then, on every tick, call" +
		"\n[Controller.Observe]" + middle + " [Controller.Act]."
	for _, line := range words.CommentLines(doc) {
		file.PackageComment(commentLine(line))
	}
}

func (g *generator) structures(file *jen.File) {
	const commandDoc = "is what to send to the motors. Each applies Kp*(Position-q) + Kd*(Velocity-dq) + Torque."
	g.structure(file, emit.State, "is what the robot or the simulator reports on one tick.", g.code.Signals)
	g.tensors(file, emit.Inputs, "holds the network's input tensors, flattened.", g.code.ToNetworks)
	g.tensors(file, emit.Outputs, "holds the network's output tensors, flattened.", g.code.FromNetworks)
	g.structure(file, emit.Command, commandDoc, g.code.Stages[ir.Act].Outputs)
	if look := g.code.Stages[ir.Look]; look != nil {
		const imagesDoc = "holds the network's input tensors that are made of pictures, flattened."
		g.structure(file, emit.Pictures, "is what the cameras give.", look.Inputs)
		g.tensors(file, emit.Images, imagesDoc, look.Outputs)
	}
	if g.Guarded {
		timing := g.code.Stages[ir.CheckTiming].Inputs
		g.structure(file, emit.Timing, "is what the guards need to know of the caller's loop.", timing)
	}
}

func (g *generator) structure(file *jen.File, structure emit.Structure, doc string, ports []*loops.Array) {
	name := structure.Type()
	names := emit.NewNamer(nil, slices.Collect(maps.Values(tensorMethods))...)
	file.Add(commentLines(name + " " + doc))
	file.Type().Id(name).StructFunc(func(fields *jen.Group) {
		for _, port := range ports {
			field := names.Take(words.Camel(port.Name))
			g.fields[portField{name, port.Name}] = field
			fields.Add(commentLines(field + " holds " + strings.Join(g.Docs[port.Port], "\n")))
			fields.Id(field).Add(arrayType(port))
		}
	}).Line()
}

// tensorMethods names the method that lists a structure's tensors of each type.
var tensorMethods = map[ir.DType]string{ir.Float32: "Tensors", ir.Int64: "Int64Tensors", ir.Bool: "BoolTensors"}

// tensors declares a structure of the network's tensors, and the methods that list them.
func (g *generator) tensors(file *jen.File, structure emit.Structure, doc string, ports []*loops.Array) {
	g.structure(file, structure, doc, ports)
	entries := map[ir.DType]jen.Dict{ir.Float32: {}}
	for _, port := range ports {
		if entries[port.DType] == nil {
			entries[port.DType] = jen.Dict{}
		}
		field := jen.Id(parameters[structure]).Dot(g.fields[portField{structure.Type(), port.Name}])
		entries[port.DType][jen.Lit(port.Name)] = field.Index(jen.Empty(), jen.Empty())
	}
	for _, dtype := range slices.Sorted(maps.Keys(entries)) {
		which := "each field"
		if len(entries) > 1 {
			which += " of " + string(dtype)
		}
		receiver := jen.Id(parameters[structure]).Op("*").Id(structure.Type())
		result := jen.Map(jen.String()).Index().Id(string(dtype))
		body := jen.Return(result.Clone().Values(entries[dtype]))
		file.Add(commentLines(tensorMethods[dtype] + " gives " + which + " by its name in the model. " +
			"The slices share the fields' memory, so call it once."))
		file.Func().Params(receiver).Id(tensorMethods[dtype]).Params().Add(result).Block(body).Line()
	}
}

func (g *generator) controllerType(file *jen.File) {
	builders := "[ForSimulator]"
	if g.ForRobot {
		builders += " or [ForRobotWithoutGuards]"
	}
	file.Add(commentLines("Controller holds what lasts from tick to tick. Build one with " + builders + ".\n" +
		"Its methods do not allocate, and are not for concurrent use. One that returns an error has changed nothing."))
	file.Type().Id("Controller").StructFunc(func(fields *jen.Group) {
		flags := append([]string{"bound"}, g.flags()...)
		fields.List(lists.Map(flags, func(name string) jen.Code { return jen.Id(name) })...).Bool()
		fields.Id("order").Index(jen.Id("NumJoints")).Int64()
		if g.Guarded {
			fields.Id("culprit").Id("culprit")
		}
		for _, slot := range g.code.Slots {
			fields.Id(g.names[slot]).Add(arrayType(slot))
		}
		if g.code.Scratch != nil {
			fields.Add(commentLines("The rest is scratch space, which Go would allocate anew if it were local."))
		}
		for _, array := range g.code.Scratch {
			fields.Id(g.names[array]).Add(arrayType(array))
		}
	}).Line()
}

func (g *generator) reset(file *jen.File) {
	file.Add(commentLines("Reset starts an episode: history, clocks, filters and recurrent state begin anew."))
	method(file, "Reset").Params().BlockFunc(func(body *jen.Group) {
		for _, flag := range g.flags() {
			body.Id("c").Dot(flag).Op("=").False()
		}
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
	if array.AllZero() {
		return arrayType(array).Values()
	}
	spell := func(v any) *jen.Statement { return literal(array.DType, v.(float64)) }
	return arrayType(array).Add(items(array.Data, floatsPerLine, spell))
}

func (g *generator) bind(file *jen.File) {
	code := g.code.Stages[ir.Bind]
	f := g.newFunction()
	var params []jen.Code
	for _, port := range code.Inputs {
		f.spelling[port] = []string{f.locals.Take(unexported(port.Name))}
		params = append(params, f.array(port).Add(arrayType(port)))
	}
	file.Add(commentLines("bind computes what depends only on the caller's conventions."))
	method(file, "bind").Params(params...).Block(f.block(code.Body)...).Line()
}

func (g *generator) helper(file *jen.File, helper *ir.Func) {
	code := g.code.Helpers[helper]
	f := g.newFunction()
	out := code.Outputs[0]
	f.spelling[out] = []string{f.locals.Take(out.Name)}
	var params, results, body []jen.Code
	if out.Scalar {
		results = append(results, f.array(out).Float32())
	} else {
		params = append(params, f.array(out).Op("*").Add(arrayType(out)))
	}
	for i, param := range helper.Params {
		name := f.locals.Take(param.Name)
		components := code.Params[i]
		if len(components) == 1 {
			f.spelling[components[0]] = []string{name}
			params = append(params, jen.Id(name).Float32())
			continue
		}
		params = append(params, jen.Id(name).Op("*").Index(jen.Lit(len(components))).Float32())
		body = append(body, f.unpack(name, components))
	}
	body = append(body, f.block(code.Body)...)
	if out.Scalar {
		body = append(body, jen.Return(f.array(out)))
	}
	file.Add(commentLines(g.helperNames[helper] + " " + helper.Doc))
	file.Func().Id(g.helperNames[helper]).Params(params...).Params(results...).Block(body...).Line()
}

// unpack gives each component of a helper's parameter a variable.
func (f *function) unpack(param string, components []*loops.Array) *jen.Statement {
	var names, elements []jen.Code
	for i, component := range components {
		f.spelling[component] = []string{f.locals.Take(component.Name)}
		names = append(names, f.array(component))
		elements = append(elements, jen.Id(param).Index(jen.Lit(i)))
	}
	return jen.List(names...).Op(":=").List(elements...)
}

func (g *generator) variables(file *jen.File) {
	for _, table := range g.code.Tables {
		file.Var().Id(g.names[table]).Op("=").Add(arrayValue(table)).Line()
	}
	file.Comment("The errors are made once, so that a failing step does not allocate either.")
	file.Var().DefsFunc(func(defs *jen.Group) {
		for _, check := range g.failures {
			format := jen.Lit("%s %w" + check.Detail)
			sentinel := jen.Id("Err" + problems[check.Problem])
			err := jen.Qual("fmt", "Errorf").Call(format, jen.Lit(check.Subject), sentinel)
			defs.Id(g.errorNames[check.Message()]).Op("=").Add(err)
		}
	})
}
