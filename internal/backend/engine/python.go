package engine

import (
	"encoding/json"
	"os/exec"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/onnx"
	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/templates"
)

func startPython(library string) starter {
	return func(controller *lower.Controller, caller lower.Caller) (Engine, error) {
		interpreter, err := tool.Python(library)
		if err != nil {
			return nil, err
		}
		files, err := withDriver(controller, python.Generate, "python/driver.py.tmpl", "driver.py")
		if err != nil {
			return nil, err
		}
		return startScript(controller, caller, script{files, interpreter, library})
	}
}

func startONNX(controller *lower.Controller, caller lower.Caller) (Engine, error) {
	return StartONNX(controller, caller, onnx.UsualOpset)
}

// StartONNX runs a graph that is baked in a given opset, without a network. It has no Publish.
func StartONNX(controller *lower.Controller, caller lower.Caller, opset int64) (Engine, error) {
	interpreter, err := tool.Python("onnxruntime")
	if err != nil {
		return nil, err
	}
	model, err := bake.WithoutNetwork(controller.Contract, caller, opset)
	if err != nil {
		return nil, err
	}
	source, err := templates.Render("python/driver.py.tmpl", nil)
	if err != nil {
		return nil, err
	}
	files := []emit.File{{Path: "baked.onnx", Data: model}, {Path: "driver.py", Data: source}}
	return startScript(controller, caller, script{files, interpreter, "onnxruntime"})
}

// script is driver.py with what it runs, the Python to run it in, and the library that it is to use.
type script struct {
	files                []emit.File
	interpreter, library string
}

func startScript(controller *lower.Controller, caller lower.Caller, s script) (Engine, error) {
	ports, err := describePorts(controller, caller.Guarded)
	if err != nil {
		return nil, err
	}
	files := append(s.files, emit.File{Path: "ports.json", Data: ports})
	prepare := func(dir string) (*exec.Cmd, error) {
		path := filepath.Join(dir, "driver.py")
		return exec.Command(s.interpreter, "-W", "error::RuntimeWarning", path, s.library), nil
	}
	return startProcess(controller, caller, driver{files, prepare})
}

// describePorts tells driver.py the ports of each step, by the step's letter.
func describePorts(controller *lower.Controller, guarded bool) ([]byte, error) {
	type port struct {
		Name, Identifier string
		Shape            ir.Shape
	}
	describe := func(p *ir.Port) port { return port{p.Name, python.Identifier(p.Name), p.Shape} }
	program := controller.Program
	description := map[string]any{
		"observe_checks": len(program.Observe().Checks) + len(stageOrEmpty(program, ir.Look).Checks),
		"by_caller":      byCaller,
	}
	for id, letter := range stepLetters {
		// Publish is sent the same values as Observe, and without guards it takes only its own.
		inputs := stageOrEmpty(program, id).Inputs
		if guarded {
			inputs = Inputs(controller, id, true)
		}
		outputs := lists.Map(Outputs(controller, id), func(output ir.Output) port { return describe(output.Port) })
		description[string(letter)] = map[string][]port{"inputs": lists.Map(inputs, describe), "outputs": outputs}
	}
	return json.Marshal(description)
}
