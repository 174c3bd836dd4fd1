package importer_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

const armURDF = `<robot><link name="world"/><link name="arm"/><link name="jaw"/>
	<joint name="gripper" type="revolute"><parent link="arm"/><child link="jaw"/><limit lower="-0.5" upper="1.5"/></joint>
	<joint name="pan" type="revolute"><parent link="world"/><child link="arm"/><limit lower="-1" upper="3"/></joint>
</robot>`

// checkpoint has two joints. Its state and its action each have these means, and deviations of a fifth of them.
func checkpoint(t *testing.T, normalization string, means [2]float32) string {
	config := testkit.WriteFile(t, "config.json", `{"type": "act", "n_obs_steps": 1, "chunk_size": 1, "n_action_steps": 1,
 "input_features": {"observation.state": {"shape": [2]}}, "output_features": {"action": {"shape": [2]}},
 "normalization_mapping": {"STATE": "`+normalization+`", "ACTION": "`+normalization+`"}}`)
	weights := safetensors(`{
		"observation.state.mean": {"dtype": "F32", "data_offsets": [0, 8]},
		"observation.state.std": {"dtype": "F32", "data_offsets": [8, 16]},
		"action.mean": {"dtype": "F32", "data_offsets": [16, 24]},
		"action.std": {"dtype": "F32", "data_offsets": [24, 32]}}`,
		slices.Repeat([]float32{means[0], means[1], means[0] / 5, means[1] / 5}, 2)...)
	testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(config), "model.safetensors"), weights, 0o600))
	return config
}

func TestLeRobotsUnitsAreAskedFor(t *testing.T) {
	for _, robot := range []string{"", testkit.WriteFile(t, "arm.urdf", armURDF)} {
		for _, config := range []string{
			checkpoint(t, "MEAN_STD", [2]float32{45, 20}), checkpoint(t, "IDENTITY", [2]float32{}), lerobotConfig,
		} {
			testkit.WantError(t, imported(t, config, robot).Holes.Err(), "units: LeRobot records positions in degrees")
		}
		small := checkpoint(t, "MEAN_STD", [2]float32{0.5, 1})
		testkit.WantError(t, imported(t, small, robot).Holes.Err(), "Check too that the dataset is in radians")
		result, err := importer.Import(small, importer.Options{Robot: robot, Joints: []string{"pan", "gripper"}})
		testkit.Must(t, err)
		testkit.WantError(t, result.Holes.Err(), "units: LeRobot records")
	}
}

func TestTheNetworkGetsAndGivesTheDatasetsUnits(t *testing.T) {
	joints := []string{"pan", "gripper"}
	for _, c := range []struct {
		units, normalization string
		// At these positions the network sees the values, and these values as its output command the positions.
		positions, values []float64
	}{
		{"degrees,gripper=0..100", "MEAN_STD", []float64{math.Pi / 2, 0}, []float64{(90 - 45) / 9., (25 - 20) / 4.}},
		{"-100..100,gripper=-100..100", "MEAN_STD", []float64{3, -0.5}, []float64{(100 - 45) / 9., (-100 - 20) / 4.}},
		{"pan=-100..100,gripper=degrees", "IDENTITY", []float64{0, math.Pi / 4}, []float64{-50, 45}},
		{"radians,gripper=0..100", "IDENTITY", []float64{2, 1.5}, []float64{2, 100}},
		{"radians", "IDENTITY", []float64{2, 1}, []float64{2, 1}},
	} {
		t.Run(c.units, func(t *testing.T) {
			result, err := importer.Import(checkpoint(t, c.normalization, [2]float32{45, 20}), importer.Options{
				Robot: testkit.WriteFile(t, "arm.urdf", armURDF), Joints: joints, Units: strings.Split(c.units, ","),
			})
			testkit.Must(t, err)
			if hasHole(result, "units") || hasHole(result, "joint_names") {
				t.Fatal(result.Holes)
			}
			controller := testkit.LoadText(t, filled(result)).Controller
			rig := testkit.Start(t, engine.Interpreter, controller, lower.Caller{Joints: joints})
			inputs, _ := rig.Step(ir.Observe, testkit.Values{"joint_pos": c.positions})
			command, refusal := rig.Step(ir.Act, testkit.Values{"action": c.values})
			near := func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }
			if !slices.EqualFunc(inputs["observation.state"], c.values, near) ||
				!slices.EqualFunc(command["position"], c.positions, near) {
				t.Errorf("the network sees %v, and commands %v %s", inputs, command, refusal)
			}
		})
	}
}

func TestUnitsThatCannotBeRightAreRefused(t *testing.T) {
	config, arm := checkpoint(t, "MEAN_STD", [2]float32{45, 20}), testkit.WriteFile(t, "arm.urdf", armURDF)
	for want, c := range map[string][3]string{
		`the mean of "pan" is 45, far outside`: {"radians", arm, "pan gripper"},
		`give "gripper" its own`:               {"degrees", arm, "pan gripper"},
		`did you mean "degrees"`:               {"degres", arm, "pan gripper"},
		`there is no joint "jaw"`:              {"degrees jaw=0..100", arm, "pan gripper"},
		`"pan" has no unit`:                    {"gripper=0..100", arm, "pan gripper"},
		"a second unit":                        {"degrees radians", arm, "pan gripper"},
		"which --robot must give":              {"degrees gripper=0..100", "", "pan gripper"},
		"--units needs --joints":               {"degrees", arm, ""},
	} {
		options := importer.Options{Units: strings.Fields(c[0]), Robot: c[1], Joints: strings.Fields(c[2])}
		_, err := importer.Import(config, options)
		testkit.WantError(t, err, want)
	}
	_, err := importer.Import("testdata/isaaclab.yaml", importer.Options{Units: []string{"degrees"}})
	testkit.WantError(t, err, "--units has no use")
}

func TestTheSO101IsInLeRobotsOrderAndNotItsURDFs(t *testing.T) {
	config := testkit.WriteFile(t, "config.json", strings.ReplaceAll(testkit.ReadFile(t, lerobotConfig), "[2]", "[6]"))
	result := imported(t, config, testkit.Shared(t, "peers", "robots", "others", "so101_new_calib.urdf"))
	want := `joints: ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]`
	if !strings.Contains(string(result.Text), want) || !hasHole(result, "units") {
		t.Error(string(result.Text))
	}
}
