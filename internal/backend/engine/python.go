package engine

import (
	"encoding/json"
	"os/exec"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/onnx"
	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/templates"
)

func startPython(library string) starter {
	return func(controller *lower.Controller, caller lower.Caller) (Engine, error) {
		interpreter, err := tool.Python(library)
		if err != nil {
			return nil, err
		}
		files, err := python.Generate(controller.Contract, packageName)
		if err != nil {
			return nil, err
		}
		return startScript(controller, caller, script{files, interpreter, library})
	}
}

func startONNX(controller *lower.Controller, caller lower.Caller) (Engine, error) {
	return StartONNX(controller, caller, onnx.UsualOpset)
}

// StartONNX runs a graph that is baked in a given opset, without a network.
func StartONNX(controller *lower.Controller, caller lower.Caller, opset int64) (Engine, error) {
	interpreter, err := tool.Python("onnxruntime")
	if err != nil {
		return nil, err
	}
	model, err := bake.WithoutNetwork(controller.Contract, caller, opset)
	if err != nil {
		return nil, err
	}
	files := []emit.File{{Path: "baked.onnx", Data: model}}
	return startScript(controller, caller, script{files, interpreter, "onnxruntime"})
}

// script is what driver.py runs, the Python to run it in, and the library that it is to use.
type script struct {
	files                []emit.File
	interpreter, library string
}

func startScript(controller *lower.Controller, caller lower.Caller, s script) (Engine, error) {
	data := driverData(controller, caller.Guarded)
	data["Networks"] = contract.Names(controller.Program.Networks())
	data["Checks"] = checksSoFar(controller.Program)
	protocol, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	source, err := templates.Render("python/driver.py.tmpl", nil, "python/driver_onnx.py.tmpl")
	if err != nil {
		return nil, err
	}
	files := append(s.files, emit.File{Path: "protocol.json", Data: protocol}, emit.File{Path: "driver.py", Data: source})
	prepare := func(dir string) (*exec.Cmd, error) {
		path := filepath.Join(dir, "driver.py")
		return exec.Command(s.interpreter, "-W", "error::RuntimeWarning", path, s.library), nil
	}
	return startProcess(controller, caller, driver{files, prepare})
}

// checksSoFar gives, for each step of a tick by its name, how many of a baked graph's faults it or an earlier step has.
func checksSoFar(program *ir.Program) map[string]int {
	count := len(stageOrEmpty(program, ir.Look).Checks)
	counts := map[string]int{"look": count + len(program.Observe().Checks)}
	for _, stage := range program.Schedule {
		count += len(stage.Checks)
		counts[stage.Name()] = count
	}
	counts[program.Observe().Name()] = len(program.Observe().Checks)
	return counts
}
