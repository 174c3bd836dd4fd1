package testkit

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
)

// Values holds tensors by name.
type Values map[string][]float64

// Rig drives a controller on one engine, by the names of its ports.
type Rig struct {
	engine.Engine
	t          testing.TB
	controller *lower.Controller
	guarded    bool
	// Stopped is the reason that a guarded controller gave on the last step, or "".
	Stopped string
}

// EveryEngine runs a subtest for every back end, or for those that LOCKSTEP_ENGINES lists.
func EveryEngine(t *testing.T, test func(t *testing.T, via string)) {
	t.Helper()
	runEngines(t, engine.Names(), test)
}

// EachEngine leaves out JAX unless LOCKSTEP_ENGINES lists it. That compiles for seconds on each start, and shares all
// but its table of operations with PyTorch.
func EachEngine(t *testing.T, test func(t *testing.T, via string)) {
	t.Helper()
	runEngines(t, slices.DeleteFunc(engine.Names(), func(via string) bool { return via == "jax" }), test)
}

func runEngines(t *testing.T, usual []string, test func(t *testing.T, via string)) {
	t.Helper()
	names := strings.Fields(os.Getenv("LOCKSTEP_ENGINES"))
	if len(names) == 0 {
		names = usual
	}
	for _, via := range names {
		t.Run(via, func(t *testing.T) { test(t, via) })
	}
}

// SkipForWantOfTool ends a test whose engine is not installed.
func SkipForWantOfTool(t testing.TB, err error) {
	t.Helper()
	if missing, ok := errors.AsType[tool.Missing](err); ok {
		Missing(t, missing.Error())
	}
}

// Start builds a controller, and stops it when the test ends.
func Start(t testing.TB, via string, controller *lower.Controller, binding lower.Caller) *Rig {
	t.Helper()
	running, err := engine.Start(via, controller, binding)
	rig := NewRig(t, controller, running, err)
	rig.guarded = binding.Guarded
	return rig
}

// NewRig is Start for an engine that was started, or failed to, in another way.
func NewRig(t testing.TB, controller *lower.Controller, running engine.Engine, err error) *Rig {
	t.Helper()
	SkipForWantOfTool(t, err)
	Must(t, err)
	t.Cleanup(func() { Must(t, running.Close()) })
	return &Rig{Engine: running, t: t, controller: controller}
}

// Step runs a stage, and returns its outputs or the controller's refusal. A port without a value is zero.
func (r *Rig) Step(stage ir.StageID, values Values) (Values, string) {
	r.t.Helper()
	var inputs [][]float64
	for _, port := range engine.Inputs(r.controller, stage, r.guarded) {
		input := make([]float64, port.Shape.Size())
		if len(values[port.Name]) > len(input) {
			r.t.Fatalf("%s takes %d values, not %d", port.Name, len(input), len(values[port.Name]))
		}
		copy(input, values[port.Name])
		inputs = append(inputs, input)
	}
	outputs, err := r.Run(stage, inputs)
	if refusal, ok := errors.AsType[engine.Refusal](err); ok {
		return nil, string(refusal)
	}
	stopped, ok := errors.AsType[engine.Stopped](err)
	r.Stopped = string(stopped)
	if ok && (stage < ir.Act || stage == ir.Look) {
		return nil, "" // the inputs of a stopped robot mean nothing
	} else if !ok {
		Must(r.t, err)
	}
	named := Values{}
	for i, output := range engine.Outputs(r.controller, stage) {
		named[output.Port.Name] = append([]float64{}, outputs[i]...)
	}
	return named, ""
}

// Controller is the one that the rig drives.
func (r *Rig) Controller() *lower.Controller { return r.controller }

// IsDue reports whether one of several networks runs on this tick.
func (r *Rig) IsDue(network string) bool {
	r.t.Helper()
	due, err := r.Due(network)
	Must(r.t, err)
	return due
}
