// Package engine runs a controller through one back end, behind one interface: the
// interpreter, or real generated code in a process of its own.
package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/gen/interp"
	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
)

// Interpreter names the engine that needs no other tool.
const Interpreter = "interpreter"

// Engine is a running controller.
type Engine interface {
	Reset() error
	// Run takes a value per input port of a stage, and gives one per output port, valid until
	// the next call. Publish takes the ports of Observe. A failed check is a Refusal.
	Run(stage ir.StageID, inputs [][]float64) ([][]float64, error)
	Close() error
}

// Refusal is a controller's own error for a step.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// MissingTool says what to install so that an engine can start.
type MissingTool string

func (m MissingTool) Error() string { return string(m) }

var starters = map[string]func(*lower.Controller, lower.Caller) (Engine, error){
	Interpreter: startInterpreter,
	"go":        startGo,
	"onnx":      startONNX,
	"cpp":       startCpp,
	"numpy":     startPython("numpy"),
	"torch":     startPython("torch"),
}

// Names lists the engines.
func Names() []string { return slices.Sorted(maps.Keys(starters)) }

// Start builds a controller on the named engine.
func Start(name string, controller *lower.Controller, binding lower.Caller) (Engine, error) {
	if starters[name] == nil {
		return nil, fmt.Errorf("there is no back end %q: %s", name, finding.Suggest("", Names()))
	}
	return starters[name](controller, binding)
}

type interpreter struct {
	program *ir.Program
	machine *interp.Machine
}

func startInterpreter(controller *lower.Controller, binding lower.Caller) (Engine, error) {
	bound, err := controller.Bind(binding)
	if err != nil {
		return nil, err
	}
	machine := interp.New(controller.Program)
	return interpreter{controller.Program, machine}, machine.BindTo(bound)
}

func (e interpreter) Reset() error { e.machine.Reset(); return nil }
func (e interpreter) Close() error { return nil }

func (e interpreter) Run(id ir.StageID, inputs [][]float64) ([][]float64, error) {
	stage := map[ir.StageID]*interp.Stage{ir.Observe: e.machine.Observe, ir.Act: e.machine.Act, ir.Publish: e.machine.Publish}[id]
	for i, buffer := range stage.Inputs {
		if id == ir.Publish {
			i = slices.Index(contract.Names(e.program.Observe.Inputs), e.program.Publish.Inputs[i].Name)
		}
		copy(buffer, inputs[i])
	}
	if err := stage.Run(); err != nil {
		return nil, Refusal(err.Error())
	}
	return stage.Outputs, nil
}
