package backend_test

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

const jointless = `contract: {
	name: "pusher"
	robot: {name: "pointer", base: "fixed", root: "table", joints: {}}
	joints: []
	time: {control_hz: 10, tuned_hz: 10}
	signals: tip: {type: "array", shape: [2], source: "measured"}
	inputs: obs: terms: [{name: "tip", formula: "tip"}]
	outputs: act: shape: [1, 2, 2]
	action: {
		output: "act"
		chunk: {horizon: 2, mode: "queue", replan_ticks: 2}
		from_row: goal: "tip + action.row"
		channels: goal: "action.goal"
	}
}`

func TestARobotWithNoJoints(t *testing.T) {
	t.Parallel()
	loaded := testkit.LoadText(t, jointless)
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, lower.Caller{})
		for _, step := range []tick{
			{given: values{"tip": {1, 2}, "act": {1, 1, 2, 3}}, want: values{"obs": {1, 2}, "goal": {2, 3}}},
			{given: values{"tip": {9, 9}}, want: values{"goal": {3, 5}}},
		} {
			got, refusal := step.play(t, rig)
			if diff := gocmp.Diff(step.want["goal"], got["goal"]); diff != "" || refusal != "" || got["position"] != nil {
				t.Errorf("got %v and the refusal %q, want %v", got, refusal, step.want)
			}
		}
	})
}
