package load_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func over(t *testing.T, ready, fields string) string {
	return testkit.WriteFile(t, "over.cue", `extends: "lockstep.cue/contract/`+ready+".cue\"\ncontract: {\n"+fields+"\n}")
}

func reading(signal string) string {
	return "\ninputs: more: terms: [{name: \"more\", formula: \"vec(" + signal + ")\"}]"
}

func TestAContractKeepsItsOwnSignalOfAStandardName(t *testing.T) {
	for declared, fingerprint := range map[string]string{
		`{type: "vector", frame: "world", source: "given", per_step: true}`: "e086ce042f7bde832ed610fa3bba7430",
		`{type: "array", shape: [2], source: "estimated"}`:                  "93cd58d6b460ea96d71c36fee7f7527b",
	} {
		path := over(t, "tracker31", `signals: "ref.anchor_lin_vel": `+declared+reading("ref.anchor_lin_vel"))
		if got := contract.Fingerprint(testkit.Load(t, path).Contract); got != fingerprint {
			t.Errorf("%s gives %s", declared, got)
		}
	}
}

func TestMistakesInPlaybackAndAlignment(t *testing.T) {
	const goal = `signals: "ref.goal": {source: "given", `
	const differences = `playback: velocities: {difference: "forward", between_frames: "held", `
	for _, c := range []struct{ ready, fields, want string }{
		{"tracker31", `playback: loop: last_frame: "before_first"`, "playback.loop.travel: not stated"},
		{"tracker31", differences + `average_frames: 4, beyond_ends: "zeros"}`, "an odd number"},
		{"tracker31", differences + `average_frames: 5}`, "beyond_ends: not stated"},
		{"tracker31", differences + `beyond_ends: "zeros"}`, "are not averaged"},
		{"tracker31", `signals: "ref.anchor_lin_vel": unit: "km/h"`, `has the unit "m/s"`},
		{"tracker31", `signals: root_ang_vel: aligned_as: "direction"`, "only a ref. signal"},
		{"tracker31", goal + `type: "array", shape: [4], aligned_as: "position"}`, "not vectors of three"},
		{"tracker31", goal + `type: "quaternion", frame: "head", aligned_as: "position"}`, "is no position"},
		{"unitree_lab_g1", `playback: align: "none"`, "no formula reads a signal that a clip gives"},
		{"holosoma_g1_wbt", `playback: align: "none"`, "comes out of the model"},
		{"holosoma_g1_wbt", goal + `type: "vector", frame: "world", aligned_as: "position"}` + reading("ref.goal"),
			"the alignment of ref.goal needs anchor_pos too"},
	} {
		_, err := load.Contract(over(t, c.ready, c.fields), "")
		testkit.WantError(t, err, c.want)
	}
}

func TestAModelsSignalThatMayBeLeftBehindIsNoted(t *testing.T) {
	loaded := testkit.Load(t, over(t, "holosoma_g1_wbt", `reference: from_model: goal: "outputs.ref_pos_xyz"
		signals: "ref.goal": {type: "vector", frame: "world", unit: "m", source: "given"}`+reading("ref.goal")))
	if notes := strings.Join(loaded.Notes(), "\n"); !strings.Contains(notes, "what becomes of ref.goal") {
		t.Errorf("the notes are %q", notes)
	}
}
