package load_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const twoJoints = `contract: {
	name: "pair"
	robot: {name: "pair", base: "fixed", root: "base", joints: {a: limits: [-1, 1], b: limits: [-1, 1]}}
	joints: ["a", "b"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: 10, kd: 1, effort: 5}
	inputs: obs: terms: [{name: "position", formula: "joint_pos"}]
	action: {output: "act", semantics: "raw", offset: "q0", scale: 0.5}
}`

const (
	onARobot  = `robot: motors: ["a", "b"], `
	aChunk    = `action: chunk: {horizon: 3, mode: "queue", replan_ticks: 3}, `
	noJoints  = `outputs: act: shape: [1, 3, 2], action: {joints: [], others: "q0"}, `
	feedsBack = `inputs: obs: terms: [{name: "last", formula: "previous_action", `
)

var actionMistakes = []string{
	`action: command: position: "previous_action"`,
	`action: scale: "0.25 * command.vx"`,
	`action: scale: "1 / (kd - 1)"`,
	`action: offset: "mesured"`,
	`action: offset: "command"`,
	`action: offset: {a: "measured", b: 1}`,
	`actuators: q0: null`,
	`actuators: q0: b: "unknown", action: {offset: "none", ema: 0.5, ema_initial: "q0"}`,
	`actuators: q0: null, action: {joints: ["a"], offset: "none", others: "q0"}`,
	`actuators: null`,
	`actuators: kp: "none"`,
	`actuators: kp: b: "none", deployment: stop: mode: "hold"`,
	onARobot + `deployment: kp: a: 0`,
	onARobot + `deployment: {kp: a: "none", stop: mode: "hold"}`,
	`action: delay: 2`,
	`action: {delay: 2, delay_initial: "q0"}`,
	`action: delay_initial: "zeros"`,
	aChunk + `action: {delay: 2, delay_initial: "zeros"}`,
	onARobot + `action: {delay: 2, delay_initial: "zeros"}`,
	onARobot + `deployment: action_delay: "added"`,
	onARobot + `deployment: publish_ema_initial: "q0"`,
	`action: ema_initial: "q0"`,
	`action: formulas: raw: "action.scaled"`,
	`action: formulas: target: "previous_action"`,
	`action: {formulas: target: "2 * action.target", offset: "measured", measured_at: "publish"}`,
	`action: {formulas: raw: "0", semantics: "target", offset: null, scale: null}`,
	aChunk + `action: formulas: clipped: "previous_action"`,
	`actuators: effort: "unknown", action: limit_by_effort: "observe"`,
	`action: {limit_by_effort: "observe", offset: "measured", measured_at: "publish"}`,
	aChunk + `action: chunk: first_row: 1`,
	aChunk + `action: chunk: first_row: 3`,
	aChunk + `action: {from_row: x: "target", channels: x: "action.x"}`,
	`action: {from_row: {x: "action.y", y: "action.x"}, channels: x: "action.x"}`,
	aChunk + `action: formulas: scaled: "past(action.scaled, 1, 0)"`,
	`action: {joints: ["-"], others: 0}`,
	`action: from_row: raw: "1"`,
	`action: from_row: x: "action.row"`,
	aChunk + noJoints + `action: channels: x: "outputs.act"`,
	`action: {joints: [], others: "q0", channels: x: "action.row"}`,
	`joints: [], action: joints: ["a", "b"]`,
	`joints: ["a", "-", "b"], ` + feedsBack + `stage: "raw"}]`,
	`joints: ["a", "-", "b"], ` + feedsBack + `stage: "target", initial: "q0", empty_slots: "action"}]`,
	`joints: ["a", "-", "b"], inputs: obs: terms: [{name: "both", formula: "vec(joint_pos, joint_vel)"}]`,
	`joints: ["a", "-", "b"], inputs: obs: terms: [{name: "q", formula: "joint_pos", empty_slots: [1, 2]}]`,
	`inputs: obs: terms: [{name: "q", formula: "joint_pos", empty_slots: 1}]`,
	feedsBack + `stage: "raw", initial: {a: "q0", b: 1}}]`,
	feedsBack + `stage: "raw", initial: "command"}]`,
	`normalization: {applied_by: "controller", action: {min: [0, 0], max: [1, 1], q01: [0, 0]}}`,
	`normalization: {applied_by: "controller", action: q01: [0, 0]}`,
	`normalization: {applied_by: "controller", action: {min: [0, 2], max: [1, 1]}}`,
	`normalization: {applied_by: "controller", action: {min: [0, 1], max: [1, 1]}}`,
}

func TestEachMistakeInTheActionIsExplained(t *testing.T) {
	t.Parallel()
	base := testkit.WriteFile(t, "base.cue", twoJoints)
	var got strings.Builder
	for _, overlay := range actionMistakes {
		_, err := load.Contract(testkit.WriteFile(t, "x.cue", fmt.Sprintf("extends: %q\ncontract: {%s}", base, overlay)), "")
		if err == nil {
			t.Errorf("%s is accepted", overlay)
			continue
		}
		fmt.Fprintf(&got, "# %s\n%s\n\n", overlay, folders.ReplaceAllString(err.Error(), ""))
	}
	testkit.Golden(t, "testdata/action_mistakes.txt", got.String())
}

var folders = regexp.MustCompile(`(?m)^\S*[/\\]`)
