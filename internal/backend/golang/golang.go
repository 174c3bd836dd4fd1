// Package golang generates a Go package that needs only the standard library.
package golang

import (
	"bytes"
	"fmt"
	"go/format"
	"go/token"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	pb "github.com/lockstep/lockstep/schema/contractpb"
	"github.com/lockstep/lockstep/templates"
)

type generator struct {
	*emit.Request
	code *loops.Program

	globals     *emit.Namer
	names       map[*loops.Array]string
	helperNames map[*ir.Func]string
	// failures has one check for each message, and errorNames the variable of each message.
	failures   []ir.Check
	errorNames map[string]string
	// fields names the field that holds each port.
	fields map[portField]string
	// uses marks the functions of numeric.go that the code calls.
	uses map[string]bool
}

// portField identifies a field by the type of its structure and the name of its port.
type portField struct{ structure, port string }

// OptionalFiles are those that only some contracts' packages have.
var OptionalFiles = []string{"clip.go", "networks.go"}

// Generate returns the files of the package.
func Generate(c *pb.Contract, name string) ([]emit.File, error) {
	if !token.IsIdentifier(name) || name == "main" || name == "init" || name == "_" {
		return nil, fmt.Errorf("%q cannot name a Go package that others import: choose another with --package", name)
	}
	request, err := emit.ForOneRobot(c, name, lower.ForLoops)
	if err != nil {
		return nil, err
	}
	g := newGenerator(request)
	var files []emit.File
	parts := []struct {
		name  string
		write func(*jen.File)
	}{
		{"constants.go", g.constants},
		{"controller.go", g.controller},
		{"metadata.go", g.metadata},
	}
	for _, part := range parts {
		file := jen.NewFile(request.Package)
		for _, line := range request.Header() {
			file.HeaderComment(line)
		}
		part.write(file)
		var text bytes.Buffer
		if err := file.Render(&text); err != nil {
			return nil, err
		}
		files = append(files, emit.File{Path: part.name, Data: text.Bytes()})
	}
	fixed := []string{"binding.go", "guards.go", "model.go", "numeric.go"}
	if request.Player != nil {
		fixed = append(fixed, "clip.go")
	}
	if len(c.Networks) > 0 {
		fixed = append(fixed, "networks.go")
	}
	for _, name := range fixed {
		text, err := g.fromTemplate(name)
		if err != nil {
			return nil, err
		}
		files = append(files, emit.File{Path: name, Data: text})
	}
	return files, nil
}

func newGenerator(request *emit.Request) *generator {
	g := &generator{
		Request:     request,
		code:        loops.Compile(request.Program),
		globals:     emit.NewNamer(nil, reservedNames()...),
		names:       map[*loops.Array]string{},
		helperNames: map[*ir.Func]string{},
		errorNames:  map[string]string{},
		fields:      map[portField]string{},
		uses:        map[string]bool{},
	}
	for _, helper := range request.Program.Funcs {
		g.helperNames[helper] = g.globals.Take(unexported(helper.Name))
	}
	for _, table := range g.code.Tables {
		g.names[table] = g.globals.Take(unexported(table.Name + " table"))
	}
	fields := emit.NewNamer(emit.NewNamer(nil, reservedNames()...), append(g.flags(), privateNames...)...)
	for _, stage := range request.Program.Stages() {
		fields.Take(unexported(stage.Name()))
	}
	for _, slot := range slices.Concat(g.code.Slots, g.code.Scratch) {
		g.names[slot] = fields.Take(unexported(slot.Name))
	}
	for _, stage := range request.Program.Stages() {
		for _, check := range stage.Checks {
			if key := check.Message(); g.errorNames[key] == "" {
				g.failures = append(g.failures, check)
				g.errorNames[key] = g.globals.Take("err" + words.Camel(check.Subject) + problems[check.Problem])
			}
		}
	}
	return g
}

func (g *generator) slotName(slot *ir.Slot) string { return g.names[g.code.SlotArrays[slot]] }

func (g *generator) fromTemplate(name string) ([]byte, error) {
	data := g.TemplateData()
	data["Uses"] = g.uses
	data["Code"] = emit.GuardedSteps(g.Program, "\t", attempt)
	data["Needed"] = emit.Wrap("{", lists.Map(g.Needed, strconv.FormatBool), "}", "\t")
	data["MotorPlaces"] = emit.Wrap("{", emit.Integers(g.MotorPlaces), "}", "\t")
	data["Player"] = g.PlayerData(g.slotName, strconv.Quote)
	data["PicturesDue"] = emit.SlotName(g.PicturesDue, g.slotName)
	data["NetworkDue"] = emit.SlotName(g.NetworkDue, g.slotName)
	data["TickFlags"] = lists.Map(emit.TickFlags(g.Program), unexported)
	data["Draws"] = g.draws()
	data["Rounds"] = g.Rounds(emit.Spelling{Step: words.Camel, Network: networkID, Slot: g.slotName})
	text, err := templates.Render("go/"+name+".tmpl", data)
	if err != nil {
		return nil, err
	}
	return format.Source(text)
}
