// Package cpp generates C++17 headers that need only the standard library.
package cpp

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
	"github.com/lockstep/lockstep/templates"
)

type generator struct {
	*emit.Request
	code *loops.Program
	text *emit.Text
	// names gives the expression for each array. That of a table lacks its namespace.
	names map[*loops.Array]string
}

var namespaceName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// Generate returns NAME.hpp, and NAME.cmake, which makes a target of it. A controller for the robot also gets
// NAME_recorder.hpp.
func Generate(c *pb.Contract, name string) ([]emit.File, error) {
	if !namespaceName.MatchString(name) || slices.Contains(reserved, name) || name == "main" {
		return nil, fmt.Errorf("%q cannot name a C++ namespace: choose another with --package", name)
	}
	request, err := emit.ForOneRobot(c, name, lower.ForLoops)
	if err != nil {
		return nil, err
	}
	g := newGenerator(request)
	data := request.TemplateData()
	data["Code"] = g.sections()
	data["Player"] = g.PlayerData(g.slotName, quote)
	data["PicturesDue"] = emit.SlotName(g.PicturesDue, g.slotName)
	data["NetworkDue"] = emit.SlotName(g.NetworkDue, g.slotName)
	data["Flags"] = g.flags()
	data["TickFlags"] = emit.TickFlags(g.Program)
	data["Draws"] = g.draws()
	data["Rounds"] = g.Rounds(emit.Spelling{Step: words.Snake, Network: networkID, Slot: g.slotName})
	included := []string{"cpp/clip.hpp.tmpl", "cpp/guards.hpp.tmpl", "cpp/model.hpp.tmpl"}
	header, err := templates.Render("cpp/controller.hpp.tmpl", data, included...)
	if err != nil {
		return nil, err
	}
	target, err := templates.Render("cpp/target.cmake.tmpl", data)
	files := []emit.File{{Path: name + ".hpp", Data: header}, {Path: name + ".cmake", Data: target}}
	if err != nil || !request.Guarded || !request.ForRobot {
		return files, err
	}
	data["Trace"] = g.traceSections(c)
	recorder, err := templates.Render("cpp/recorder.hpp.tmpl", data)
	return append(files, emit.File{Path: name + RecorderSuffix, Data: recorder}), err
}

func newGenerator(request *emit.Request) *generator {
	g := &generator{Request: request, code: loops.Compile(request.Program), names: map[*loops.Array]string{}}
	members := emit.NewNamer(nil, append(g.flags(), "order", "culprit")...)
	for _, slot := range g.code.Slots {
		g.names[slot] = members.Take(words.Snake(slot.Name)) + "_"
	}
	tables := emit.NewNamer(nil, "kNeeded")
	for _, table := range g.code.Tables {
		g.names[table] = tables.Take("k" + words.Camel(table.Name) + "Table")
	}
	return g
}

func (g *generator) slotName(slot *ir.Slot) string { return g.names[g.code.SlotArrays[slot]] }

// section returns what write adds, at a depth of indentation.
func (g *generator) section(depth int, write func()) string {
	g.text = &emit.Text{Step: indent}
	return g.text.Section(depth, write)
}

// sections returns the generated parts of the header.
func (g *generator) sections() map[string]string {
	const summary = "Builds a policy's inputs, and turns its outputs into motor commands."
	sections := map[string]string{
		"Description":  comment(strings.TrimSpace(summary + "\n\n" + g.Description)),
		"Constants":    g.section(0, g.constants),
		"Structures":   g.section(0, g.structures),
		"Details":      g.section(0, g.details),
		"Reset":        g.section(2, g.reset),
		"Steps":        g.section(1, func() { g.steps(false) }),
		"PrivateSteps": g.section(1, func() { g.steps(true) }),
		"Bind":         g.section(1, g.bind),
		"Members":      g.section(1, g.members),
		"Needed":       braces(lists.Map(g.Needed, strconv.FormatBool)),
		"MotorPlaces":  g.section(2, g.motorPlaces),
		"QuotedJoints": braces(lists.Map(g.QuotedJoints, quote)),
	}
	maps.Copy(sections, emit.GuardedSteps(g.Program, indent+indent, attempt))
	return sections
}

func (g *generator) motorPlaces() {
	g.text.Line("const Places places = %s;", braces(emit.Integers(g.MotorPlaces)))
}

func (g *generator) members() {
	for _, slot := range g.code.Slots {
		g.text.Line("%s %s{};", arrayType(slot), g.names[slot])
	}
}

func (g *generator) structures() {
	const commandDoc = "What to send to the motors. Each applies kp * (position - q) + kd * (velocity - dq) + torque."
	g.structure(emit.State, "What the robot or the simulator reports on one tick.", g.code.Signals)
	g.structure(emit.Inputs, "The network's input tensors, flattened.", g.code.ToNetworks)
	g.tensors(emit.Inputs, g.code.ToNetworks, g.Expected.Inputs)
	g.structure(emit.Outputs, "The network's output tensors, flattened.", g.code.FromNetworks)
	g.tensors(emit.Outputs, g.code.FromNetworks, g.Expected.Outputs)
	g.structure(emit.Command, commandDoc, g.code.Stages[ir.Act].Outputs)
	if look := g.code.Stages[ir.Look]; look != nil {
		const imagesDoc = "The network's input tensors that are made of pictures, flattened. Keep it off the stack too."
		g.structure(emit.Pictures, "What the cameras give. It is large, so keep it off the stack.", look.Inputs)
		g.structure(emit.Images, imagesDoc, look.Outputs)
		g.tensors(emit.Images, look.Outputs, g.Expected.Inputs)
	}
	if g.Guarded {
		timing := g.code.Stages[ir.CheckTiming].Inputs
		g.structure(emit.Timing, "What the guards need to know of the caller's loop.", timing)
	}
}

func (g *generator) structure(structure emit.Structure, doc string, ports []*loops.Array) {
	g.text.Line("// %s", doc)
	g.text.Line("struct %s {", structure.Type())
	g.text.Indented(func() {
		for _, port := range ports {
			g.text.Line("%s", comment("Holds "+strings.Join(g.Docs[port.Port], "\n")))
			g.text.Line("%s %s{};", arrayType(port), Identifier(port.Name))
		}
	})
	g.text.Line("};\n")
}

// tensors writes the functions that list a structure's fields, one for each type.
func (g *generator) tensors(structure emit.Structure, ports []*loops.Array, ofModel []onnxfile.Tensor) {
	byName := contract.ByName(ofModel)
	entries := map[ir.DType][]string{ir.Float32: nil}
	for _, port := range ports {
		data := "fields." + Identifier(port.Name) + ".data()"
		entry := fmt.Sprintf("{%s, %s, %d, %s}", quote(port.Name), data, port.Size, shape(byName[port.Name].Shape))
		entries[port.DType] = append(entries[port.DType], entry)
	}
	for _, dtype := range slices.Sorted(maps.Keys(entries)) {
		name, element, which := "tensors", "Tensor", "the fields"
		if dtype != ir.Float32 {
			name = string(dtype) + "_tensors"
			element = "TensorOf<" + types[dtype] + ">"
		}
		if len(entries) > 1 {
			which += " of " + string(dtype)
		}
		result := arrayOf(element, len(entries[dtype]))
		g.text.Line("// Lists %s as the model knows them, for binding to a runtime.", which)
		g.text.Line("inline %s %s([[maybe_unused]] %s& fields) noexcept {", result, name, structure.Type())
		g.text.Line("%sreturn {%s};", indent, braces(entries[dtype]))
		g.text.Line("}\n")
	}
}

// values spells the elements of a table, or those of a slot after a reset.
func values(array *loops.Array) string {
	if array.Scalar {
		return literal(array.DType, array.Data[0])
	}
	if array.AllZero() {
		return "{}"
	}
	return braces(lists.Map(array.Data, func(v float64) string { return literal(array.DType, v) }))
}

func (g *generator) newFunction(parameters ...string) *function {
	keywords := emit.NewNamer(nil, reserved...)
	return &function{g, emit.NewNamer(keywords, slices.Concat(parameters, loops.LoopVars())...)}
}

// details writes the tables and the helpers, which are in the namespace detail.
func (g *generator) details() {
	for _, table := range g.code.Tables {
		g.text.Line("inline constexpr %s %s = %s;", arrayType(table), g.names[table], values(table))
	}
	for _, helper := range g.Program.Funcs {
		g.helper(helper)
	}
}

func (g *generator) helper(helper *ir.Func) {
	code := g.code.Helpers[helper]
	out := code.Outputs[0]
	g.names[out] = "out"
	if out.Scalar {
		g.names[out] = "*out"
	}
	parameters := lists.Map(helper.Params, func(param ir.Param) string {
		return "const float* " + param.Name + "_parts"
	})
	g.text.Line("\n%s", comment(helper.Name+" "+helper.Doc))
	g.text.Line("inline void %s(float* out, %s) noexcept {", helper.Name, strings.Join(parameters, ", "))
	g.text.Indented(func() {
		for i, param := range helper.Params {
			g.unpack(param.Name, code.Params[i])
		}
		g.newFunction("out").block(code.Body)
	})
	g.text.Line("}")
}

// unpack gives each component of a helper's parameter a variable.
func (g *generator) unpack(param string, components []*loops.Array) {
	var loads []string
	for i, component := range components {
		g.names[component] = component.Name
		loads = append(loads, fmt.Sprintf("%s = %s_parts[%d]", component.Name, param, i))
	}
	g.text.Line("const float %s;", strings.Join(loads, ", "))
}

func (g *generator) reset() {
	for _, slot := range g.code.Slots {
		if slot.Data != nil {
			g.text.Line("%s = %s;", g.names[slot], values(slot))
		}
	}
}

func (g *generator) bind() {
	code := g.code.Stages[ir.Bind]
	var names, parameters []string
	for _, port := range code.Inputs {
		g.names[port] = port.Name
		names = append(names, port.Name)
		parameters = append(parameters, fmt.Sprintf("[[maybe_unused]] const %s& %s", arrayType(port), port.Name))
	}
	g.text.Line("// Computes what depends only on the caller's conventions.")
	g.text.Line("void bind(%s) noexcept {", strings.Join(parameters, ",\n          "))
	g.text.Indented(func() { g.newFunction(names...).block(code.Body) })
	g.text.Line("}")
}
