package importer_test

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func writeTensors(t *testing.T, path string, tensors map[string][]float32) {
	header := map[string]any{}
	var values []float32
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		start := 4 * len(values)
		values = append(values, tensors[name]...)
		header[name] = map[string]any{"dtype": "F32", "data_offsets": []int{start, 4 * len(values)}}
	}
	text, err := json.Marshal(header)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, safetensors(string(text), values...), 0o600))
}

var datasetStatistics = map[string][]float32{
	"observation.state.mean": {10, 40}, "observation.state.std": {5, 20},
	"observation.state.min": {-50, 0}, "observation.state.max": {50, 100},
	"observation.state.q01": {-40, 10}, "observation.state.q99": {20, 90},
	"action.mean": {12, 42}, "action.std": {6, 21},
	"action.q01": {-10, 20}, "action.q99": {30, 80},
	"action.q10": {-5, 30}, "action.q90": {15, 70},
	"observation.environment_state.mean": {1, 2, 3}, "observation.environment_state.std": {4, 5, 6},
	"observation.image.min": {0, 0, 0.5}, "observation.image.max": {1, 0.5, 1},
	"observation.images.top.mean": {0.5, 0.5, 0.5},
}

// policyCheckpoint is a sample with its statistics, and with one change to one of its files.
func policyCheckpoint(t *testing.T, file, old, replacement string) string {
	dir := filepath.Dir(edited(t, filepath.Join("lerobot", file), old, replacement))
	writeTensors(t, filepath.Join(dir, "model.safetensors"), datasetStatistics)
	return filepath.Join(dir, "config.json")
}

func TestEachTypeOfPolicyGivesItsContract(t *testing.T) {
	for name, c := range map[string][3]string{
		"diffusion": {"diffusion/config.json"},
		"smolvla":   {"smolvla/config.json"},
		"pi0":       {"pi0/config.json"},
		"pi05":      {"pi0/config.json", `"pi0"`, `"pi05"`},
		"vqbet":     {"diffusion/config.json", `"diffusion",`, `"vqbet", "action_chunk_size": 5,`},
		"unknown":   {"diffusion/config.json", `"diffusion"`, `"tdmpc"`},
	} {
		t.Run(name, func(t *testing.T) {
			result := imported(t, policyCheckpoint(t, c[0], c[1], c[2]), "")
			testkit.Golden(t, filepath.Join("testdata", "want", "lerobot_"+name+".cue"), string(result.Text))
			wantSameHoles(t, result)
			testkit.LoadText(t, filled(result))
		})
	}
}

func TestWhatAPolicyDoesBeyondItsContractIsAHole(t *testing.T) {
	const pre, post = "pi0/policy_preprocessor.json", "pi0/policy_postprocessor.json"
	const adder = `{"registry_name": "absolute_actions_processor", "config": {"enabled": true}}`
	for _, c := range [][4]string{
		{"smolvla/config.json", `aloha": false`, `aloha": true`, `understand "adapt_to_pi_aloha"`},
		{"smolvla/config.json", "null", `{"mode": "guided"}`, `understand "rtc_config"`},
		{"smolvla/config.json", `"IDENTITY"`, `"MEAN_STD"`, "normalization_mapping.VISUAL"},
		{"smolvla/policy_preprocessor.json", "model.safetensors", "lost", "which its dataset had"},
		{"smolvla/policy_preprocessor.json", `"padding"`, `"suffix"`, "step tokenizer_processor"},
		{"smolvla/policy_preprocessor.json", `"eps"`, `"features": {"action": {}}, "eps"`, "step normalizer_processor"},
		{"pi0/config.json", `"use_relative_actions": true,`, "", "Write -255 if it was with 0.4"},
		{"pi0/config.json", "gripper.pos", "x.vel", `takes "x.vel" for joint positions`},
		{pre, "[", `[{"class": "mine.Mirror"},`, "step mine.Mirror"},
		{pre, "relative_actions", "joint_affine", "step absolute_actions_processor"},
		{post, "[", "[" + adder + ",", "step absolute_actions_processor"},
		{post, `"enabled": true`, `"enabled": false`, "no postprocessor beside it agrees"},
		{"diffusion/config.json", `"QUANTILE10"`, `"ROBUST"`, "normalization_mapping.ACTION"},
		{"diffusion/config.json", `"QUANTILE10"`, `"MIN_MAX"`, "has the max of action"},
		{"config.json", `"STATE", "shape": [2]`, `"STATE", "shape": [7]`, "the state has 7 values and the action has 2"},
	} {
		t.Run(c[3], func(t *testing.T) {
			config := policyCheckpoint(t, c[0], c[1], c[2])
			if c[0] == "config.json" {
				testkit.Must(t, os.Remove(filepath.Join(filepath.Dir(config), "model.safetensors")))
			}
			result := imported(t, config, "")
			testkit.WantError(t, result.Holes.Err(), c[3])
			wantSameHoles(t, result)
		})
	}
}

func TestTheDatasetsJointOrderOverrulesNoFlagInSilence(t *testing.T) {
	options := importer.Options{Joints: []string{"gripper", "pan"}}
	_, err := importer.Import(policyCheckpoint(t, "pi0/config.json", "", ""), options)
	testkit.WantError(t, err, "has the joints of --joints in another order")
}

func TestRelativeActionsStartFromTheRunsPositionInTheDatasetsUnits(t *testing.T) {
	joints := []string{"pan", "gripper"}
	result, err := importer.Import(policyCheckpoint(t, "pi0/config.json", "", ""), importer.Options{
		Robot: testkit.WriteFile(t, "arm.urdf", armURDF), Units: []string{"-100..100", "gripper=0..100"},
	})
	testkit.Must(t, err)
	rig := testkit.Start(t, engine.Interpreter, testkit.LoadText(t, filled(result)).Controller, lower.Caller{Joints: joints})
	signals := testkit.Values{
		"noise": make([]float64, 9), "observation_language_tokens": {7, 0}, "observation_language_attention_mask": {1, 0},
	}
	// The pan reads 0 and then 50 in the dataset's units, and a unit is 0.02 rad. The gripper reads 50, then 75.
	for tick, c := range []struct{ position, target []float64 }{
		{[]float64{1, 0.5}, []float64{1 + 30*0.02, -0.5 + 20*0.02}},
		{[]float64{2, 1}, []float64{1 - 10*0.02, -0.5 + 50*0.02}},
	} {
		signals["joint_pos"] = c.position
		inputs, _ := rig.Step(ir.Observe, signals)
		if want := []float64{2*40./60 - 1, 0, 0, 0}; tick == 0 {
			wantNear(t, want, inputs["observation.state"])
		}
		command, _ := rig.Step(ir.Act, testkit.Values{"action": {1, -1, math.Pi, -1, 0, math.Pi, 9, 9, 9}})
		wantNear(t, c.target, command["position"])
	}
}

func wantNear(t *testing.T, want, got []float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-5)); diff != "" {
		t.Error(diff)
	}
}

func TestAJointThatNeverMovedIsNoted(t *testing.T) {
	config := policyCheckpoint(t, "pi0/config.json", "", "")
	still := maps.Clone(datasetStatistics)
	still["observation.state.q99"] = []float32{20, 10}
	writeTensors(t, filepath.Join(filepath.Dir(config), "model.safetensors"), still)
	if notes := strings.Join(imported(t, config, "").Notes, " "); !strings.Contains(notes, `"gripper" never moved`) {
		t.Error(notes)
	}
}
