package retime_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const timed = `contract: {
	name: "timed", joints: ["a"], robot: {name: "arm", base: "fixed", root: "base", joints: a: limits: "none"}
	time: {control_hz: 50, tuned_hz: 50, future_steps: [1, 8]}
	actuators: {q0: 0, kp: 1, kd: 1, effort: 1}
	inputs: obs: terms: [
		{name: "clock", formula: "sin(2 * pi * cycle(time, 0.7))"},
		{name: "ahead", formula: "ref.joint_pos"},
		{name: "past", formula: "joint_pos", history: {frames: 3, stride: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}},
	]
	action: {output: "actions", semantics: "raw", offset: "none", scale: 1, ema: 0.2}
}`

// sample plays one second of the same signals, and gives the inputs and the target every 20 ms.
func sample(t *testing.T, loaded *load.Loaded) (rows [][]float64) {
	rig, hz := testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: []string{"a"}}), int(loaded.Contract.ControlHz.Numerator)
	for tick := range hz {
		wave := func(ahead int64) float64 { return math.Sin(9 * float64(int64(tick)+ahead) / float64(hz)) }
		inputs, _ := rig.Step(ir.Observe, testkit.Values{"joint_pos": {wave(0)}, "ref.joint_pos": {wave(loaded.Steps[0]), wave(loaded.Steps[1])}})
		// The action steps from 0 to 1 just after 100 ms.
		command, _ := rig.Step(ir.Act, testkit.Values{"actions": {float64(min(1, max(0, tick-hz/10)))}})
		if tick%(hz/50) == 0 {
			rows = append(rows, append(inputs["obs"], command["position"]...))
		}
	}
	return rows
}

func TestPhysicalTimingIsKept(t *testing.T) {
	original := testkit.LoadText(t, timed)
	moved, err := original.At(big.NewRat(200, 1), false)
	testkit.Must(t, err)
	naive := testkit.LoadText(t, timed)
	naive.Contract.ControlHz = contract.Fraction(big.NewRat(200, 1))
	naive.Controller, _ = lower.Lower(naive.Contract, lower.ForLoops)

	want, got, wrong := sample(t, original), sample(t, moved), sample(t, naive)
	for column, name := range []string{"clock", "near step", "far step", "oldest frame", "middle frame", "newest frame", "smoothed target"} {
		var kept, lost float64
		for row := range want {
			kept, lost = max(kept, math.Abs(got[row][column]-want[row][column])), max(lost, math.Abs(wrong[row][column]-want[row][column]))
		}
		if needsRule := name != "clock" && name != "newest frame"; kept > 1e-5 || needsRule && lost < 0.1 {
			t.Errorf("the %s is off by %g when retimed, and by %g when only the rate changes", name, kept, lost)
		}
	}
}
