package backend_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// severalNetworks has an encoder that runs on every second tick, and two policies that take turns.
const severalNetworks = `
inputs: null
signals: goal: {type: "array", shape: [1], source: "given"}
networks: {
	encoder: {
		every_ticks: 2
		inputs: {
			x: terms: [{name: "goal", formula: "goal"}]
			tokens: {supplied_by: "caller", dtype: "int64", shape: [1, 2]}
			mask: {supplied_by: "caller", dtype: "bool", shape: [1]}
			noise: {random: "normal", shape: [1, 2]}
		}
		recurrent: h: {from: "next_h", shape: [1]}
		outputs: y: shape: [1]
	}
	walk: {
		inputs: x: {
			history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}
			terms: [{name: "latent", formula: "outputs.encoder.y"}]
		}
		outputs: y: per_joint: true
	}
	stand: {
		inputs: x: {dtype: "int64", terms: [{name: "count", formula: "vec(tick, 5)"}]}
		outputs: y: per_joint: true
	}
}
switches: gait: [{network: "stand", when: "command.vx < 0.1"}, {network: "walk"}]
action: output: "gait/y"
`

// A network runs whenever the one that reads it does, and a case that has been chosen stays so for longer.
func TestConditionsThatReadWhatRuns(t *testing.T) {
	const overlay = `
		inputs: null
		networks: {
			planner: {when: "runs.rescue", inputs: x: terms: [{name: "c", formula: "command"}], outputs: plan: shape: [1]}
			rescue: {inputs: x: terms: [{name: "plan", formula: "outputs.plan"}], outputs: y: per_joint: true}
			walk: {inputs: x: terms: [{name: "c", formula: "command"}], outputs: y: per_joint: true}
		}
		switches: mode: [
			{network: "rescue", when: "command.vx > select(past(runs.rescue, 1, false), 1, 2)"}, {network: "walk"},
		]
		action: output: "mode/y"`
	at := func(speed, rescues float64) tick {
		want := values{"due/planner": {rescues}, "due/rescue": {rescues}, "due/walk": {1 - rescues}}
		if rescues == 1 {
			want["rescue/x"] = []float64{speed}
		}
		return tick{given: values{"command": {speed, 0, 0}, "planner/plan": {speed}}, want: want}
	}
	ticks := []tick{at(1.5, 0), at(3, 1), at(1.5, 1), at(0.5, 0), at(1.5, 0), at(3, 1), at(1.5, 0)}
	ticks[6].reset = true
	runScenarios(t, []scenario{{name: "hysteresis", overlay: overlay, ticks: ticks}})
}

func TestSeveralNetworks(t *testing.T) {
	const large = 1<<40 + 1
	nan, walking := []float64{math.NaN()}, []float64{1, 0, 0}
	unread := []float64{math.NaN(), math.NaN(), math.NaN()}
	ticks := []tick{
		{
			given: values{
				"command": walking, "goal": {3}, "tokens": {large, -2}, "mask": {1}, "noise": {0.5, 1},
				"encoder/y": {7}, "encoder/next_h": {4}, "walk/y": {2, 2, 2}, "stand/y": unread,
			},
			want: values{
				"due/encoder": {1}, "due/walk": {1}, "due/stand": {0}, "encoder/x": {3}, "encoder/h": {0},
				"encoder/tokens": {large, -2}, "encoder/mask": {1}, "encoder/noise": {0.5, 1},
				"walk/x": {7, 7}, "position": {1.1, 1.2, 1.3},
			},
		},
		// The encoder is not due, so neither its signals nor its outputs are looked at.
		{
			given: values{"goal": nan, "noise": nan, "encoder/y": nan, "encoder/next_h": nan, "walk/y": unread, "stand/y": {-2, -2, -2}},
			want:  values{"due/encoder": {0}, "due/walk": {0}, "due/stand": {1}, "stand/x": {1, 5}, "position": {-0.9, -0.8, -0.7}},
		},
		{given: values{"command": walking, "goal": nan}, refusal: "signal goal is not finite"},
		{given: values{"command": walking, "encoder/y": nan}, refusal: "output encoder/y is not finite"},
		{given: values{"command": walking, "walk/y": unread}, refusal: "output walk/y is not finite"},
		// The history has gone on while its network rested, and no refused tick has left a mark.
		{
			given: values{"command": walking, "encoder/y": {9}},
			want:  values{"due/encoder": {1}, "encoder/h": {4}, "walk/x": {7, 9}},
		},
		{given: values{"command": walking, "encoder/y": {100}}, want: values{"walk/x": {9, 9}}},
		{given: values{"command": walking, "encoder/y": {1}, "encoder/next_h": {6}}, want: values{"walk/x": {9, 1}}},
		{reset: true, given: values{"command": walking, "encoder/y": {2}}, want: values{"due/encoder": {1}, "encoder/h": {0}, "walk/x": {2, 2}}},
	}
	guarded := severalNetworks + anywhere + `deployment: stop: {mode: "damp", kd: 2}`
	upright := func(given values) values {
		given["root_quat"] = []float64{1, 0, 0, 0}
		return given
	}
	runScenarios(t, []scenario{
		{name: "bare", overlay: severalNetworks, ticks: ticks},
		{name: "guarded", overlay: guarded, guarded: true, ticks: []tick{
			{given: upright(values{"command": walking})},
			{given: upright(values{"goal": nan})},
			{
				given:   upright(values{"command": walking, "encoder/y": nan}),
				stopped: "output encoder/y is not finite",
				want:    values{"due/walk": {0}, "kp": {0, 0, 0}, "kd": {2, 2, 2}},
			},
		}},
	})
}

// Each program runs three ticks through infer, with networks that give their own place in the schedule.
// It prints the networks that ran and the first target, and then whether steps out of turn are refused.
const scheduleWant = "encoder walk 1.6\nstand 1.1\nencoder walk 1.6\nundrawn refused\nunfed refused\nfailed refused\n"

func TestInferFollowsTheScheduleInEachLanguage(t *testing.T) {
	t.Parallel()
	loaded := testkit.Load(t, variant(t, severalNetworks))
	check := func(t *testing.T, got string) {
		if got != scheduleWant {
			t.Errorf("got\n%swant\n%s", got, scheduleWant)
		}
	}
	t.Run("go", func(t *testing.T) {
		dir := t.TempDir()
		testkit.Generate(t, filepath.Join(dir, "policy"), loaded, "policy", "go")
		source := testkit.ReadFile(t, "testdata/schedule.go.txt")
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module user\n\ngo 1.22\n"), 0o600))
		command := exec.Command("go", "run", ".")
		command.Dir = dir
		check(t, testkit.Output(t, command))
	})
	t.Run("cpp", func(t *testing.T) {
		headers := testkit.Generate(t, t.TempDir(), loaded, "policy", "cpp")
		check(t, testkit.Output(t, exec.Command(testkit.Compile(t, headers, "testdata/schedule.cpp"))))
	})
	t.Run("python", func(t *testing.T) {
		packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
		check(t, testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/schedule.py")))
	})
}
