package importer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

// sensing is a model that observes the two velocities, with one more key of metadata.
func sensing(t *testing.T, key string) string {
	const float32Type = 1
	graph := &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{testkit.Tensor("obs", float32Type, 1, 6)},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("actions", float32Type, 1, 3)},
	}
	metadata := map[string]string{
		"joint_names": "hip,knee,wheel", "joint_stiffness": "1,1,1", "joint_damping": "1,1,1",
		"default_joint_pos": "0,0,0", "action_scale": "1", "observation_names": "base_lin_vel,base_ang_vel", key: "1,1",
	}
	return testkit.WriteFile(t, "policy.onnx", string(testkit.Model(t, graph, metadata)))
}

const (
	ofMjlab, ofIsaacLab = "observation_terms_history_length", "observation_history_lengths"
	velocimeter, gyro   = `<velocimeter name="imu_lin_vel" site="imu"/>`, `<gyro name="imu_ang_vel" site="imu"/>`
)

func withIMU(t *testing.T, onRoot, onLimb, sensors string) string {
	return testkit.WriteFile(t, "robot.xml", fmt.Sprintf(`<mujoco>
		<default><geom size="0.1"/><default class="tilted"><site pos="0.1 0.2 0.3" euler="10 20 30"/></default></default>
		<worldbody><body name="trunk" euler="5 6 7"><freejoint/><geom pos="0.3 0 0"/>%s
			<body name="upper leg" pos="0 0.1 0.2" euler="30 0 10"><joint name="hip" axis="1 2 0" pos="0.1 0 0" ref="15"/><geom/>
				<body name="shin" pos="0.3 0 0"><joint name="knee" type="slide"/><joint name="wheel" axis="0 1 0"/><geom/>%s
		</body></body></body></worldbody><sensor>%s</sensor></mujoco>`, onRoot, onLimb, sensors))
}

func TestMjlabsVelocitiesAreWhatMuJoCosSensorsRead(t *testing.T) {
	testkit.Python(t)
	const site = `<site name="imu" pos="0.05 -0.02 -0.1"/>`
	cutOff := strings.ReplaceAll(velocimeter+gyro, "/>", ` cutoff="1.5"/>`)
	for name, robot := range map[string][3]string{
		"level":            {site, "", velocimeter + gyro},
		"cut off":          {site, "", cutOff},
		"rotated":          {`<site name="imu" pos="0 0.1 0" quat="1 2 3 4"/>`, "", velocimeter + gyro},
		"by its class":     {`<site name="imu" class="tilted"/>`, "", velocimeter + gyro},
		"over its class":   {`<site name="imu" class="tilted" zaxis="1 1 0"/>`, "", velocimeter + gyro},
		"quat over euler":  {`<site name="imu" class="tilted" quat="0 1 0 0"/>`, "", velocimeter + gyro},
		"by its ends":      {`<site name="imu" type="capsule" size="0.1" fromto="0 0 0 1 2 3"/>`, "", velocimeter + gyro},
		"in a frame":       {`<frame pos="0 0 1" euler="0 90 0">` + site + `</frame>`, "", velocimeter + gyro},
		"on a welded body": {`<body name="box" pos="0 0 0.2" euler="0 0 90">` + site + `</body>`, "", velocimeter + gyro},
		"past the joints":  {"", `<site name="imu" class="tilted"/>`, velocimeter + gyro},
	} {
		t.Run(name, func(t *testing.T) {
			path := withIMU(t, robot[0], robot[1], robot[2])
			var states []map[string][]float64
			script := exec.Command(testkit.Python(t), "testdata/sensors.py", path)
			testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, script)), &states))
			loaded := testkit.LoadText(t, filled(imported(t, sensing(t, ofMjlab), path)))
			caller := lower.Caller{Joints: []string{"hip", "knee", "wheel"}}
			rig := testkit.Start(t, engine.Interpreter, loaded.Controller, caller)
			for _, state := range states {
				got, refusal := rig.Step(ir.Observe, state)
				if len(got["obs"]) != len(state["obs"]) {
					t.Fatal(refusal)
				}
				for i, want := range state["obs"] {
					if math.Abs(got["obs"][i]-want) > 1e-5 {
						t.Fatalf("got %v, and MuJoCo reads %v", got["obs"], state["obs"])
					}
				}
			}
		})
	}
}

func TestASensorThatTheRobotsFileLacksIsAHole(t *testing.T) {
	const level, tilted = `<site name="imu" pos="0.05 0 -0.1"/>`, `<site name="imu" class="tilted"/>`
	for _, c := range []struct {
		key, robot            string
		lacksLever, lacksGyro bool
	}{
		{ofMjlab, "", true, false},
		{ofMjlab, biped, true, false},
		{"run_path", biped, true, false},
		{ofIsaacLab, biped, false, false},
		{ofMjlab, withIMU(t, level, "", gyro), true, false},
		{ofMjlab, withIMU(t, level, "", velocimeter), false, false},
		{ofMjlab, withIMU(t, tilted, "", velocimeter), false, true},
		{ofMjlab, withIMU(t, "", level, `<gyro name="other" site="imu"/>`), true, true},
	} {
		result := imported(t, sensing(t, c.key), c.robot)
		if hasHole(result, "constants.imu_site") != c.lacksLever || hasHole(result, "gyro") != c.lacksGyro {
			t.Errorf("%+v gives %v", c, result.Holes)
		}
	}
}

func TestAStatedSiteIsTheLever(t *testing.T) {
	loaded := testkit.LoadText(t, filled(imported(t, sensing(t, ofMjlab), biped)))
	rig := testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: []string{"hip", "knee", "wheel"}})
	got, refusal := rig.Step(ir.Observe, testkit.Values{"root_lin_vel": {1, 0, 0}, "root_ang_vel": {0, 0, 4}})
	if want := "[1 2 0 0 0 4]"; fmt.Sprint(got["obs"]) != want {
		t.Errorf("got %v, want %s %s", got["obs"], want, refusal)
	}
}
