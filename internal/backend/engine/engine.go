// Package engine runs a controller through one back end, behind one interface: the
// interpreter, or real generated code in a process of its own.
package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
)

// Interpreter names the engine that needs no other tool.
const Interpreter = "interpreter"

// Engine is a running controller.
type Engine interface {
	Reset() error
	// Run takes a value for each of a step's Inputs, and gives one for each of its Outputs, valid until the next
	// call. A failed check is a Refusal. A guarded controller gives Stopped instead, has the step Stop, and is
	// cleared by Reset.
	Run(stage ir.StageID, inputs [][]float64) ([][]float64, error)
	// Due reports whether one of several networks runs on this tick, once the stage before it has run.
	Due(network string) (bool, error)
	Close() error
}

// Refusal is a controller's own error for a step.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// PyTorch, JAX and ONNX have no guards, so theirs are the interpreter's.
var starters = map[string]starter{
	Interpreter: withGuards(startInterpreter, startInterpretedGuards),
	"policy":    withGuards(startRuntime, startRuntime),
	"go":        startGo,
	"onnx":      withGuards(startONNX, startInterpretedGuards),
	"cpp":       startCpp,
	"numpy":     startPython("numpy"),
	"torch":     withGuards(startPython("torch"), startInterpretedGuards),
	"jax":       withGuards(startPython("jax"), startInterpretedGuards),
}

// Names lists the engines.
func Names() []string { return slices.Sorted(maps.Keys(starters)) }

// Start builds a controller on the named engine.
func Start(name string, controller *lower.Controller, caller lower.Caller) (Engine, error) {
	if starters[name] == nil {
		return nil, fmt.Errorf("there is no back end %q: %s", name, finding.Suggest("", Names()))
	}
	if controller.LateChunks && name != Interpreter && name != "policy" {
		return nil, fmt.Errorf("only the Go runtime runs a slow network beside the loop: "+
			"replay this trace via %s or policy", Interpreter)
	}
	return starters[name](controller, caller)
}
