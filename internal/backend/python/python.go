// Package python generates a typed package with two controllers: NumPy for one robot, and PyTorch for a batch.
package python

import (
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

var (
	packageName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	blankLines  = regexp.MustCompile(`\n{4,}`)
)

// OptionalFiles are those that only some contracts' packages have.
var OptionalFiles = []string{"clip.py", "demonstrations.py", "training.py", trainerSteps}

// Generate returns the files of the package, in a folder of its name.
func Generate(c *pb.Contract, name string) ([]emit.File, error) {
	if !packageName.MatchString(name) || slices.Contains(keywords, name) || name == "numpy" || name == "onnx" {
		return nil, fmt.Errorf("%q cannot name a Python package: choose another with --package", name)
	}
	request, err := emit.ForOneRobot(c, name, lower.ForTensors)
	if err != nil {
		return nil, err
	}
	forBatches, err := emit.NewRequest(c, name, lower.ForBatches)
	if err != nil {
		return nil, err
	}
	single, batched := newClass(request, numpy), newClass(forBatches, torch)
	sections := map[string]map[string]string{
		"__init__.py":         {"Doc": docstring(packageDoc(request)), "Imports": strings.Join(exports(request), ",\n"+indent), "All": allNames(request)},
		"constants.py":        {"Constants": constants(request.Constants)},
		"binding.py":          {"Needed": tuple(lists.Map(request.Needed, truth))},
		"model.py":            {"Expected": expectation(request)},
		"recorder.py":         recorderSections(c, request),
		"numpy_controller.py": single.numpySections(),
		"torch_controller.py": batched.torchSections(),
		"py.typed":            nil,
	}
	if contract.HasTrainer(c) {
		if sections[trainerSteps], sections["training.py"], err = trainerSections(c, name); err != nil {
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
	var files []emit.File
	for _, file := range slices.Sorted(maps.Keys(sections)) {
		data := map[string]any{"Request": request, "Code": sections[file], "Player": request.PlayerData(single.slotRef, quote)}
		text, err := templates.Render("python/"+strings.Replace(file, trainerSteps, "torch_controller.py", 1)+".tmpl", data, "python/guards.py.tmpl")
		if err != nil {
			return nil, err
		}
		header := comment(strings.Join(request.Header(), "\n")) + "\n"
		files = append(files, emit.File{Path: name + "/" + file, Data: blankLines.ReplaceAll(append([]byte(header), text...), []byte("\n\n\n"))})
	}
	return files, nil
}

func truth(holds bool) string { return map[bool]string{true: "True", false: "False"}[holds] }

func packageDoc(request *emit.Request) string {
	return strings.ReplaceAll("Builds a policy's inputs, and turns its outputs into motor commands.\n\n"+request.Description+`

numpy_controller.Controller runs one robot, and torch_controller.Controller a batch of environments.
Each is imported on its own, so that only its library is needed.`, "\n\n\n\n", "\n\n")
}

func exports(request *emit.Request) []string {
	return slices.Sorted(slices.Values(lists.Map(request.Constants, func(constant emit.Constant) string { return strings.ToUpper(constant.Name) })))
}

func allNames(request *emit.Request) string {
	others := strings.Fields("BadPixelsError ModelError NoCommandError NotFiniteError NotUnitError OutOfTurnError QuaternionOrder Recorder check_metadata check_model stamp_model")
	return emit.Wrap("[", lists.Map(append(exports(request), others...), quote), "]", indent)
}

func constants(all []emit.Constant) string {
	return strings.Join(lists.Map(all, func(constant emit.Constant) string {
		name := strings.ToUpper(constant.Name)
		annotation := "Final[" + typeOf(constant.Value) + "]"
		if _, text := constant.Value.(string); text {
			annotation = "Final" // so that its type is its own value, which a parameter such as a quaternion order needs
		}
		return fmt.Sprintf("%s: %s = %s\n%s", name, annotation, spell(constant.Value), docstring(name+" "+constant.Doc))
	}), "\n\n")
}

func typeOf(value any) string {
	switch value := value.(type) {
	case emit.Table:
		return "dict[str, " + typeOf(value[0].Value) + "]"
	case []string:
		return "tuple[str, ...]"
	case []int64:
		return "tuple[int, ...]"
	case []float32:
		return "tuple[float, ...]"
	}
	return map[string]string{"string": "str", "bool": "bool", "int64": "int", "float64": "float"}[fmt.Sprintf("%T", value)]
}

func spell(value any) string {
	switch value := value.(type) {
	case string:
		return quote(value)
	case bool:
		return truth(value)
	case float64:
		return emit.Float(value, 64)
	case []string:
		return tuple(lists.Map(value, quote))
	case []int64:
		return tuple(integers(value))
	case []float32:
		return tuple(lists.Map(value, func(v float32) string { return emit.Float(float64(v), 32) }))
	case emit.Table:
		return emit.Wrap("{", lists.Map(value, func(row emit.Row) string { return quote(row.Key) + ": " + spell(row.Value) }), "}", indent)
	}
	return fmt.Sprint(value)
}

func recorderSections(c *pb.Contract, request *emit.Request) map[string]string {
	var signals, channels emit.Table
	for _, port := range request.Program.Observe.Inputs {
		signals = append(signals, emit.Row{Key: Identifier(port.Name), Value: port.Name})
	}
	for _, output := range request.Program.Act.Outputs {
		channels = append(channels, emit.Row{Key: Identifier(output.Port.Name), Value: trace.ChannelKey(output.Port.Name)})
	}
	return map[string]string{
		"Signals": spell(signals), "Channels": spell(channels), "Steps": spell(request.Steps),
		"Images": spell(contract.Names(c.Images)), "Stride": spell(trace.SampleStride),
	}
}
