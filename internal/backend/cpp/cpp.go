// Package cpp generates one C++17 header that needs only the standard library.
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
	// names gives the expression for each array.
	names map[*loops.Array]string
}

var namespaceName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// Generate returns NAME.hpp, and NAME.cmake, which makes a target of it.
func Generate(c *pb.Contract, name string) ([]emit.File, error) {
	if !namespaceName.MatchString(name) || slices.Contains(reserved, name) || name == "main" {
		return nil, fmt.Errorf("%q cannot name a C++ namespace: choose another with --package", name)
	}
	request, err := emit.ForOneRobot(c, name, lower.ForLoops)
	if err != nil {
		return nil, err
	}
	g := &generator{Request: request, code: loops.Compile(request.Program), names: map[*loops.Array]string{}}
	data := request.TemplateData()
	data["Code"] = g.sections()
	slotName := func(slot *ir.Slot) string { return g.names[g.code.Slots[slices.Index(g.Program.Slots, slot)]] }
	data["Player"], data["NetworkDue"] = g.PlayerData(slotName, quote), emit.SlotName(g.NetworkDue, slotName)
	header, err := templates.Render("cpp/controller.hpp.tmpl", data, "cpp/clip.hpp.tmpl", "cpp/guards.hpp.tmpl", "cpp/model.hpp.tmpl")
	if err != nil {
		return nil, err
	}
	target, err := templates.Render("cpp/target.cmake.tmpl", data)
	return []emit.File{{Path: name + ".hpp", Data: header}, {Path: name + ".cmake", Data: target}}, err
}

func (g *generator) sections() map[string]string {
	members, tables := emit.NewNamer(nil, "observed", "acted", "order", "culprit"), emit.NewNamer(nil, "kNeeded")
	for _, slot := range g.code.Slots {
		g.names[slot] = members.Take(words.Snake(slot.Name)) + "_"
	}
	for _, table := range g.code.Tables {
		g.names[table] = "detail::" + tables.Take("k"+words.Camel(table.Name)+"Table")
	}
	section := func(depth int, write func()) string {
		g.text = &emit.Text{Step: indent}
		return g.text.Section(depth, write)
	}
	sections := map[string]string{
		"Description":  comment(strings.TrimSpace("Builds a policy's inputs, and turns its outputs into motor commands.\n\n" + g.Description)),
		"Constants":    section(0, g.constants),
		"Structures":   section(0, g.structures),
		"Details":      section(0, g.details),
		"Reset":        section(2, g.reset),
		"Steps":        section(1, func() { g.steps(false) }),
		"PrivateSteps": section(1, func() { g.steps(true) }),
		"Bind":         section(1, g.bind),
		"Members": section(1, func() {
			for _, slot := range g.code.Slots {
				g.text.Line("%s %s{};", arrayType(slot), g.names[slot])
			}
		}),
	}
	sections["QuotedJoints"] = braces(lists.Map(g.QuotedJoints, quote))
	maps.Copy(sections, emit.GuardedSteps(g.Program, indent+indent, attempt))
	return sections
}

func (g *generator) constants() {
	for _, constant := range g.Constants {
		name := "k" + words.Camel(constant.Name)
		g.text.Line("%s", comment(name+" "+constant.Doc))
		rows, isTable := constant.Value.(emit.Table)
		if !isTable {
			kind, value := spell(constant.Value)
			g.text.Line("inline constexpr %s %s = %s;\n", kind, name, value)
			continue
		}
		kind, _ := spell(rows[0].Value)
		entries := lists.Map(rows, func(row emit.Row) string {
			_, key := spell(row.Key)
			_, value := spell(row.Value)
			if shape, ok := row.Value.([]int64); ok {
				kind, value = "Shape", fmt.Sprintf("{%s, %d}", value, len(shape))
			}
			return "{" + key + ", " + value + "}"
		})
		g.text.Line("inline constexpr %s %s = {%s};\n", arrayOf("Named<"+kind+">", len(rows)), name, braces(entries))
	}
}

func spell(value any) (kind, text string) {
	list := func(element string, items []string) (string, string) {
		return arrayOf(element, len(items)), braces(items)
	}
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "\x00") {
			return "std::string_view", fmt.Sprintf("std::string_view(%s, %d)", quote(value), len(value))
		}
		return "std::string_view", quote(value)
	case bool:
		return "bool", strconv.FormatBool(value)
	case float64:
		return "double", emit.Float(value, 64)
	case []string:
		return list("std::string_view", lists.Map(value, func(item string) string { _, text := spell(item); return text }))
	case []int64:
		return list("std::int64_t", lists.Map(value, func(item int64) string { return strconv.FormatInt(item, 10) }))
	case []float32:
		return list("float", lists.Map(value, func(item float32) string { return literal(ir.Float32, float64(item)) }))
	}
	return "std::size_t", fmt.Sprint(value)
}

func (g *generator) structures() {
	observe, act := g.code.Stages[ir.Observe], g.code.Stages[ir.Act]
	g.structure("State", "What the robot or the simulator reports on one tick.", g.code.Signals, nil)
	g.structure("Inputs", "The network's input tensors, flattened.", observe.Outputs, g.Expected.Inputs)
	g.structure("Outputs", "The network's output tensors, flattened.", act.Inputs, g.Expected.Outputs)
	g.structure("Command", "What to send to the motors. Each applies kp * (position - q) + kd * (velocity - dq) + torque.", act.Outputs, nil)
	if look := g.code.Stages[ir.Look]; look != nil {
		g.structure("Pictures", "What the cameras give. It is large, so keep it off the stack.", look.Inputs, nil)
		g.structure("Images", "The network's input tensors that are made of pictures, flattened. Keep it off the stack too.", look.Outputs, g.Expected.Inputs)
	}
	if g.Guarded {
		for _, port := range slices.Concat(g.code.Stages[ir.NoteTiming].Inputs, g.code.Stages[ir.CheckTiming].Inputs) {
			port.Scalar = true
		}
		g.structure("Timing", "What the guards need to know of the caller's loop.", g.code.Stages[ir.CheckTiming].Inputs, nil)
	}
}

func (g *generator) structure(name, doc string, ports []*loops.Array, tensors []onnxfile.Tensor) {
	g.text.Line("// %s\nstruct %s {", doc, name)
	g.text.Indented(func() {
		for _, port := range ports {
			g.text.Line("%s\n%s %s{};", comment("Holds "+strings.Join(g.Docs[port.Port], "\n")), arrayType(port), identifier(port.Name))
		}
	})
	g.text.Line("};\n")
	if tensors != nil {
		entries := lists.Map(ports, func(port *loops.Array) string {
			shape := contract.ByName(tensors)[port.Name].Shape
			_, extents := spell(shape)
			return fmt.Sprintf("{%s, fields.%s.data(), %d, {%s, %d}}", quote(port.Name), identifier(port.Name), port.Size, extents, len(shape))
		})
		g.text.Line("// Lists the fields as the model knows them, for binding to a runtime.")
		g.text.Line("inline %s tensors([[maybe_unused]] %s& fields) noexcept {\n%sreturn {%s};\n}\n", arrayOf("Tensor", len(ports)), name, indent, braces(entries))
	}
}

func values(array *loops.Array) string {
	if array.Scalar {
		return literal(array.DType, array.Data[0])
	}
	if !slices.ContainsFunc(array.Data, func(v float64) bool { return v != 0 }) {
		return "{}"
	}
	return braces(lists.Map(array.Data, func(v float64) string { return literal(array.DType, v) }))
}

func (g *generator) newFunction(parameters ...string) *function {
	return &function{g, emit.NewNamer(emit.NewNamer(nil, reserved...), append(parameters, loops.LoopVars()...)...)}
}

func (g *generator) details() {
	for _, table := range g.code.Tables {
		g.text.Line("inline constexpr %s %s = %s;", arrayType(table), strings.TrimPrefix(g.names[table], "detail::"), values(table))
	}
	for _, helper := range g.Program.Funcs {
		code := g.code.Helpers[helper]
		g.names[code.Outputs[0]] = map[bool]string{true: "*out", false: "out"}[code.Outputs[0].Scalar]
		parameters := lists.Map(helper.Params, func(param ir.Param) string { return "const float* " + param.Name + "_parts" })
		g.text.Line("\n%s\ninline void %s(float* out, %s) noexcept {", comment(helper.Name+" "+helper.Doc), helper.Name, strings.Join(parameters, ", "))
		g.text.Indented(func() {
			components := code.Inputs
			for _, param := range helper.Params {
				var loads []string
				for i, component := range components[:len(param.Components)] {
					g.names[component] = component.Name
					loads = append(loads, fmt.Sprintf("%s = %s_parts[%d]", component.Name, param.Name, i))
				}
				components = components[len(loads):]
				g.text.Line("const float %s;", strings.Join(loads, ", "))
			}
			g.newFunction("out").block(code.Body)
		})
		g.text.Line("}")
	}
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
	parameters := lists.Map(code.Inputs, func(port *loops.Array) string {
		port.Scalar, g.names[port] = port.DType == ir.Bool, port.Name
		return fmt.Sprintf("[[maybe_unused]] const %s& %s", arrayType(port), port.Name)
	})
	g.text.Line("// Computes what depends only on the caller's conventions.\nvoid bind(%s) noexcept {", strings.Join(parameters, ",\n          "))
	g.text.Indented(func() {
		g.newFunction(lists.Map(code.Inputs, func(port *loops.Array) string { return port.Name })...).block(code.Body)
	})
	g.text.Line("}")
}
