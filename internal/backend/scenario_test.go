package backend_test

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

type values = testkit.Values

// baseContract has a waist that turns about z, an arm on it that turns about y, and a finger that slides along x.
const baseContract = `
contract: {
	name: "test"
	robot: {
		name: "rig", base: "floating", root: "base", anchor: "arm", quaternion: "wxyz"
		joints: {
			a: {body: "waist", axis: [0, 0, 1], limits: [-2, 2]}
			b: {body: "arm", axis: [0, 1, 0], limits: [-1, 3]}
			c: {body: "finger", axis: [2, 0, 0], limits: "none", type: "prismatic"}
		}
		bodies: {
			waist: {parent: "base", pos: [0, 0, 1]}
			arm: {parent: "waist", pos: [1, 0, 0]}
			finger: {parent: "arm", pos: [1, 0, 0]}
		}
		motors: ["c", "a", "b"]
	}
	joints: ["a", "b", "c"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: {a: 0.1, b: 0.2, c: 0.3}, kp: {a: 10, b: 20, c: 30}, kd: 1, effort: 5}
	inputs: obs: terms: [{name: "position", formula: "joint_pos"}]
	action: {output: "act", semantics: "raw", offset: "q0", scale: 0.5}
}`

// variant loads the base contract with some fields laid over it.
func variant(t testing.TB, overlay string) string {
	t.Helper()
	base := testkit.WriteFile(t, "base.cue", baseContract)
	return testkit.WriteFile(t, "variant.cue", fmt.Sprintf("extends: %q\ncontract: {\n%s\n}\n", base, overlay))
}

// tick is one step of a scenario. given holds signals and outputs; want holds inputs and channels.
type tick struct {
	reset bool
	// These are the operator's words, before the tick. notReady is part of the refusal that start must give.
	stop, stand, start bool
	notReady           string
	given, want        values
	// refusal is part of the error that Observe or Act must give.
	refusal string
	// fresh, if set, is published after Act, and want describes that command.
	fresh values
	// waiting publishes in place of Act, and stopped is part of the reason that a guarded controller must end the tick with.
	waiting bool
	stopped string
}

type scenario struct {
	name, overlay    string
	binding          *lower.Caller
	onRobot, guarded bool
	ticks            []tick
}

func (s scenario) run(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, s.overlay))
	binding := *cmp.Or(s.binding, &lower.Caller{Joints: []string{"a", "b", "c"}})
	if s.onRobot {
		binding = lower.Hardware(loaded.Contract)
	}
	binding.Guarded = s.guarded
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, binding)
		for i, tick := range s.ticks {
			got, refusal := tick.play(t, rig)
			if (refusal == "") != (tick.refusal == "") || !strings.Contains(refusal, tick.refusal) {
				t.Fatalf("tick %d: got the refusal %q, want %q", i, refusal, tick.refusal)
			}
			if refusal == "" && ((rig.Stopped == "") != (tick.stopped == "") || !strings.Contains(rig.Stopped, tick.stopped)) {
				t.Fatalf("tick %d: got the stop %q, want %q", i, rig.Stopped, tick.stopped)
			}
			for name, want := range tick.want {
				if diff := gocmp.Diff(want, got[name], cmpopts.EquateApprox(1e-6, 2e-6)); diff != "" {
					t.Errorf("tick %d: %s (-want +got):\n%s", i, name, diff)
				}
			}
		}
	})
}

func (tick tick) play(t *testing.T, rig *testkit.Rig) (got values, refusal string) {
	if tick.reset {
		testkit.Must(t, rig.Reset())
	}
	if tick.stop {
		rig.Step(ir.Stop, nil)
	}
	if tick.stand {
		rig.Step(engine.Stand, nil)
	}
	if tick.start {
		if _, refusal := rig.Step(engine.StartPolicy, tick.given); (refusal == "") != (tick.notReady == "") || !strings.Contains(refusal, tick.notReady) {
			t.Fatalf("start gives %q, want %q", refusal, tick.notReady)
		}
	}
	got = values{}
	program := rig.Controller().Program
	// This changes nothing once an episode has begun.
	for range rig.Controller().WarmUpTicks {
		if program.Stage(ir.Look) != nil {
			rig.Step(ir.Look, tick.given)
		}
		if _, refusal := rig.Step(ir.WarmUp, tick.given); refusal != "" {
			return got, refusal
		}
	}
	for _, stage := range program.Schedule {
		id := stage.ID
		if id == ir.Act && tick.waiting {
			id = ir.Publish
		}
		outputs, refusal := rig.Step(id, tick.given)
		if refusal != "" {
			return got, refusal
		}
		maps.Copy(got, outputs)
		if id == ir.Observe && program.Stage(ir.Look) != nil {
			outputs, refusal = rig.Step(ir.Look, tick.given)
			maps.Copy(got, outputs)
		}
		if refusal != "" {
			return got, refusal
		}
		noteDue(rig, stage, got)
	}
	if tick.fresh != nil {
		outputs, refusal := rig.Step(ir.Publish, tick.fresh)
		maps.Copy(got, outputs)
		return got, refusal
	}
	return got, ""
}

// noteDue adds "due/NETWORK" for each of several networks. The inputs of one that is not due mean nothing.
func noteDue(rig *testkit.Rig, stage *ir.Stage, got values) {
	for _, network := range stage.Networks {
		if network.Name == "" {
			continue
		}
		got["due/"+network.Name] = []float64{1}
		if !rig.IsDue(network.Name) {
			got["due/"+network.Name] = []float64{0}
			for _, port := range network.Inputs {
				delete(got, port.Name)
			}
		}
	}
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, s.run)
	}
}

// terms makes the input "obs" of formulas.
func terms(formulas ...string) string {
	var list []string
	for i, formula := range formulas {
		list = append(list, fmt.Sprintf("{name: \"t%d\", formula: %q}", i, formula))
	}
	return "inputs: obs: terms: [" + strings.Join(list, ", ") + "]\n"
}
