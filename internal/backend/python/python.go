// Package python generates a typed package with three controllers: NumPy for one robot, PyTorch for a batch, and JAX
// for one environment that vmap makes a batch of.
package python

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
	"github.com/lockstep/lockstep/templates"
)

var packageName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// libraries are those that the package imports, besides the ones among the keywords.
var libraries = []string{"numpy", "onnx", "jax"}

// OptionalFiles are those that only some contracts' packages have.
var OptionalFiles = []string{
	"clip.py", "demonstrations.py", torchTrainer, torchTrainerSteps, jaxTrainer, jaxTrainerSteps,
}

// Generate returns the files of the package, in a folder of its name.
func Generate(c *pb.Contract, name string) ([]emit.File, error) {
	if !packageName.MatchString(name) || slices.Contains(keywords, name) || slices.Contains(libraries, name) {
		return nil, fmt.Errorf("%q cannot name a Python package: choose another with --package", name)
	}
	request, err := emit.ForOneRobot(c, name, lower.ForTensors)
	if err != nil {
		return nil, err
	}
	forBatches, err := emit.NewRequest(c, name, lower.ForBatches, lower.WithoutUnreadState)
	if err != nil {
		return nil, err
	}
	single := newClass(request, numpy)
	// sections has the generated parts of each file, for its template.
	sections := map[string]map[string]string{
		"__init__.py":         initSections(request),
		"constants.py":        {"Constants": constants(request.Constants)},
		"binding.py":          bindingSections(c, request),
		"model.py":            {"Expected": expectation(request)},
		"model_file.py":       {"Constants": modelFileConstants()},
		"recorder.py":         recorderSections(c, request),
		"numpy_controller.py": single.numpySections(),
		torchController:       newClass(forBatches, torch).torchSections(),
		jaxController:         newClass(forBatches, jax).jaxSections(),
		"py.typed":            nil,
	}
	if contract.HasTrainer(c) {
		if err := addTrainers(sections, c, name); err != nil {
			return nil, err
		}
	}
	if c.Training.Data != nil {
		sections["demonstrations.py"] = demonstrationSections(c)
	}
	if request.Player != nil || contract.HasTrainer(c) {
		sections["clip.py"] = map[string]string{"Title": quote(request.ClipTitle)}
	}
	if single.unsupported != nil {
		return nil, single.unsupported
	}
	return render(request, sections, request.PlayerData(single.slotRef, quote))
}

const (
	torchController = "torch_controller.py"
	jaxController   = "jax_controller.py"
)

// templateOf names that of each file which has none of its own.
var templateOf = map[string]string{torchTrainerSteps: torchController, jaxTrainerSteps: jaxController}

func render(request *emit.Request, sections map[string]map[string]string, player map[string]any) ([]emit.File, error) {
	header := comment(strings.Join(request.Header(), "\n")) + "\n"
	var files []emit.File
	for _, file := range slices.Sorted(maps.Keys(sections)) {
		template := cmp.Or(templateOf[file], file)
		data := map[string]any{"Request": request, "Code": sections[file], "Player": player}
		text, err := templates.Render("python/"+template+".tmpl", data, "python/guards.py.tmpl")
		if err != nil {
			return nil, err
		}
		files = append(files, emit.File{Path: request.Package + "/" + file, Data: append([]byte(header), text...)})
	}
	return files, nil
}

// otherExports are the names that __init__.py offers besides the constants.
var otherExports = strings.Fields(`
	BadPixelsError ModelError NoCommandError NotFiniteError NotUnitError OutOfTurnError QuaternionOrder Recorder
	check_metadata check_model stamp_model`)

// initSections returns the generated parts of __init__.py.
func initSections(request *emit.Request) map[string]string {
	paragraphs := []string{"Builds a policy's inputs, and turns its outputs into motor commands."}
	if request.Description != "" {
		paragraphs = append(paragraphs, request.Description)
	}
	paragraphs = append(paragraphs,
		"numpy_controller.Controller runs one robot, and torch_controller.Controller a batch of environments.\n"+
			"jax_controller.Controller has pure functions for one environment.\n"+
			"Each is imported on its own, so that only its library is needed.")
	names := lists.Map(request.Constants, func(constant emit.Constant) string { return strings.ToUpper(constant.Name) })
	slices.Sort(names)
	return map[string]string{
		"Doc":     docstring(strings.Join(paragraphs, "\n\n")),
		"Imports": strings.Join(names, ",\n"+indent),
		"All":     emit.Wrap("[", lists.Map(slices.Concat(names, otherExports), quote), "]", indent),
	}
}

func bindingSections(c *pb.Contract, request *emit.Request) map[string]string {
	return map[string]string{
		"Needed":  tuple(lists.Map(request.Needed, truth)),
		"Several": marker(c.Networks != nil),
		"Trains":  marker(contract.HasTrainer(c)),
	}
}

func recorderSections(c *pb.Contract, request *emit.Request) map[string]string {
	var signals, channels emit.Table
	var optional []string
	for _, port := range request.Program.Observe().Inputs {
		if request.Occasional[port.Name] {
			optional = append(optional, Identifier(port.Name))
		}
		signals = append(signals, emit.Row{Key: Identifier(port.Name), Value: port.Name})
	}
	for _, output := range request.Program.Act().Outputs {
		name := output.Port.Name
		channels = append(channels, emit.Row{Key: Identifier(name), Value: trace.ChannelKey(c, name)})
	}
	return map[string]string{
		"Signals":  spell(signals),
		"Channels": spell(channels),
		"Optional": spell(optional),
		"Steps":    spell(request.Steps),
		"Images":   spell(contract.Names(c.Images)),
		"Stride":   spell(trace.SampleStride),
	}
}
