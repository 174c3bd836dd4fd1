package importer_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

const pipeline = "leapp_pipeline.yaml"

func TestLEAPPsModelsAreWiredAsTheExportSays(t *testing.T) {
	path := edited(t, pipeline, "", "")
	writeTensors(t, filepath.Join(filepath.Dir(path), "start.safetensors"),
		map[string][]float32{"Obs-Encoder/last_action": {0.5, -1}, "policy/h_in": {0, 0}})
	result := imported(t, path, biped)
	if hasHole(result, "initial_values") {
		t.Error(result.Holes)
	}
	caller := lower.Caller{Joints: []string{"hip", "knee", "wheel"}}
	rig := testkit.Start(t, engine.Interpreter, testkit.LoadText(t, filled(result)).Controller, caller)
	for _, fedBack := range [][2][]float64{{{0.5, -1}, {0, 0}}, {{3, 4}, {5, 6}}} {
		first, _ := rig.Step(ir.Observe, testkit.Values{"joint_pos": {0.1, 0.2, 0.3}, "enabled": {1}})
		wantNear(t, fedBack[0], first["obs_encoder/last_action"])
		second, _ := rig.Step(ir.Observe+1, testkit.Values{"obs_encoder/out": {1, 2}})
		wantNear(t, []float64{1, 2}, second["policy/latent"])
		wantNear(t, fedBack[1], second["policy/h_in"])
		command, _ := rig.Step(ir.Act,
			testkit.Values{"policy/out": {3, 4}, "policy/h_out": {5, 6}, "policy/targets": {0.3, 0.2, 0.1}})
		wantNear(t, []float64{0.1, 0.2, 0.3}, command["position"])
	}
}

func TestLEAPPWithoutJointNames(t *testing.T) {
	names := regexp.MustCompile(`, element_names: \[\[.*\]\]`)
	path := testkit.WriteFile(t, "walk.yaml", names.ReplaceAllString(testkit.ReadFile(t, "testdata/"+pipeline), ""))
	for _, robot := range []string{"", biped} {
		result := imported(t, path, robot)
		testkit.WantError(t, result.Holes.Err(), "joint_names: the source names no joint")
		testkit.LoadText(t, filled(result))
	}
	options := importer.Options{Robot: biped, Joints: []string{"knee", "wheel", "hip"}}
	result, err := importer.Import(path, options)
	testkit.Must(t, err)
	if hasHole(result, "joint_names") || !strings.Contains(string(result.Text), `joints: ["knee", "wheel", "hip"]`) {
		t.Error(string(result.Text))
	}
	_, err = importer.Import("testdata/"+pipeline, options)
	testkit.WantError(t, err, "names its joints, so --joints has no use")
}

func TestWhatALEAPPExportLacksIsAHole(t *testing.T) {
	for _, c := range [][3]string{
		{", element_names: [[hip, knee, wheel]]", "", `does not name the 3 joints of "q"`},
		{", element_names: [[wheel, knee, hip]]", "", `does not name the 3 joints of "targets"`},
		{"bool", "int32", `no tensors of "int32"`},
		{"bool, shape: [1]", "bool, shape: []", "at least one axis"},
		{"h_out, dtype: float32", "h_out, dtype: int64", "outputs are float32"},
		{"[1, 3], kind: state", "[4, 3], kind: state", `does not know the term "q, state/joint/position"`},
		{"[1, 3], kind: target", "[1, 4, 3], kind: target", "the output has 4 rows"},
		{"kind: target/joint/position", "kind: target/joint/torques", "name the output that holds"},
		{"value, dtype", "value, kind: kp, dtype", "models.policy.outputs[3]"},
	} {
		t.Run(c[2], func(t *testing.T) {
			result := imported(t, edited(t, pipeline, c[0], c[1]), biped)
			testkit.WantError(t, result.Holes.Err(), c[2])
			wantSameHoles(t, result)
		})
	}
}

func TestALEAPPLinkThatCannotBeIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"{Obs-Encoder/out:", "{Obs-Encoder/z:", "no model has this output"},
		{"[policy/latent]", "[policy/z]", `no model has the input "policy/z"`},
		{"[policy/h_in]", "[policy/latent]", "is fed by"},
		{"policy/h_out:", "policy/value:", `has 1 values, and "policy/h_in" takes 2`},
	} {
		_, err := importer.Import(edited(t, pipeline, c[0], c[1]), importer.Options{})
		testkit.WantError(t, err, c[2])
	}
}
