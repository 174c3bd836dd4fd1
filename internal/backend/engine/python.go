package engine

import (
	"cmp"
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
	return func(controller *lower.Controller, binding lower.Caller) (Engine, error) {
		interpreter, err := tool.Python(library)
		if err != nil {
			return nil, err
		}
		files, err := withDriver(controller, python.Generate, "python/driver.py.tmpl", "driver.py")
		if err != nil {
			return nil, err
		}
		return startScript(controller, binding, files, interpreter, library)
	}
}

func startONNX(controller *lower.Controller, binding lower.Caller) (Engine, error) {
	return StartONNX(controller, binding, onnx.UsualOpset)
}

// StartONNX runs a graph that is baked in a given opset, without a network. It has no Publish.
func StartONNX(controller *lower.Controller, binding lower.Caller, opset int64) (Engine, error) {
	interpreter, err := tool.Python("onnxruntime")
	if err != nil {
		return nil, err
	}
	model, err := bake.WithoutNetwork(controller.Contract, binding, opset)
	if err != nil {
		return nil, err
	}
	driver, err := templates.Render("python/driver.py.tmpl", nil)
	if err != nil {
		return nil, err
	}
	return startScript(controller, binding, []emit.File{{Path: "baked.onnx", Data: model}, {Path: "driver.py", Data: driver}}, interpreter, "onnxruntime")
}

// startScript runs driver.py, and tells it the ports of each stage.
func startScript(controller *lower.Controller, binding lower.Caller, files []emit.File, interpreter, library string) (Engine, error) {
	type port struct {
		Name, Identifier string
		Shape            ir.Shape
	}
	describe := func(p *ir.Port) port { return port{p.Name, python.Identifier(p.Name), p.Shape} }
	stages := map[string]any{"observe_checks": len(controller.Program.Observe.Checks) + len(cmp.Or(controller.Program.Stage(ir.Look), &ir.Stage{}).Checks), "by_caller": byCaller}
	for id, letter := range stepLetters {
		// Publish is sent the same values as Observe, and without guards it takes only its own.
		var inputs []*ir.Port
		if stage := controller.Program.Stage(id); stage != nil && !binding.Guarded {
			inputs = stage.Inputs
		} else if binding.Guarded {
			inputs = Inputs(controller, id, true)
		}
		outputs := lists.Map(Outputs(controller, id), func(output ir.Output) port { return describe(output.Port) })
		stages[string(letter)] = map[string][]port{"inputs": lists.Map(inputs, describe), "outputs": outputs}
	}
	description, err := json.Marshal(stages)
	if err != nil {
		return nil, err
	}
	return startProcess(controller, binding, append(files, emit.File{Path: "ports.json", Data: description}), func(dir string) (*exec.Cmd, error) {
		return exec.Command(interpreter, "-W", "error::RuntimeWarning", filepath.Join(dir, "driver.py"), library), nil
	})
}
