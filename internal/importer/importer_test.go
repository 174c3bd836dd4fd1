package importer_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/importer"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

const biped = "testdata/biped.urdf"

var configs = []string{"unitree_lab.yaml", "unitree_gym.yaml", "protomotions.yaml", "isaaclab.yaml", "leapp.yaml", "rl_sar/biped/walk/config.yaml"}

func imported(t testing.TB, path, robot string) *importer.Result {
	t.Helper()
	result, err := importer.Import(path, robot, "walk")
	testkit.Must(t, err)
	return result
}

// answers is what a user might write in each hole. Nothing means that the line is deleted.
var answers = map[string]string{
	"robot.base": `"floating"`, "robot.root": `"pelvis"`, "robot.quaternion": `"wxyz"`,
	"time.control_hz": "50", "time.tuned_hz": "50", "actuators.q0": "0", "actuators.kp": "40", "actuators.kp.otherwise": "40", "actuators.kd": "1",
	"action.others": `"q0"`, "action.scale": "0.25", "signals.command.names": `["vx", "vy", "yaw_rate", "height"]`,
	"inputs.obs.terms[0]": `{name: "q", formula: "joint_pos"}`, "inputs.actor_obs.terms[0]": `{name: "q", formula: "joint_pos"}`,
	"inputs.obs.terms[3].params.clock": `"time"`,
}

var hole = regexp.MustCompile(`\{TODO: "(\\.|[^"])*"\}`)

// filled answers each hole on the line that import gave for it.
func filled(result *importer.Result) string {
	lines := strings.Split(string(result.Text), "\n")
	for _, h := range result.Holes {
		if lines[h.Line-1] = hole.ReplaceAllLiteralString(lines[h.Line-1], answers[h.Field]); answers[h.Field] == "" {
			lines[h.Line-1] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// wantSameHoles holds check to the places and the words that import listed.
func wantSameHoles(t *testing.T, result *importer.Result) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "walk.cue")
	findings, err := result.Write(out)
	testkit.Must(t, err)
	testkit.Must(t, findings.Err())
	if _, err = load.Contract(out, ""); result.Holes == nil {
		return
	} else if err == nil {
		t.Fatal("a contract with holes was accepted")
	}
	column := regexp.MustCompile(`(\.cue:\d+):\d+`)
	if diff := cmp.Diff(result.Holes.Error(), column.ReplaceAllString(err.Error(), "$1")); diff != "" {
		t.Errorf("-import +check:\n%s", diff)
	}
}

func model(t testing.TB, metadata map[string]string) string {
	const float32Type = 1
	graph := &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{testkit.Tensor("obs", float32Type, 1, 18), testkit.Tensor("time_step", float32Type, 1, 1)},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("actions", float32Type, 1, 3)},
	}
	return testkit.WriteFile(t, "policy.onnx", string(testkit.Model(t, graph, metadata)))
}

func models(t testing.TB) map[string]string {
	return map[string]string{
		"holosoma": model(t, map[string]string{"dof_names": `["knee", "hip", "wheel"]`, "kp": "[20, 10, 30]", "kd": "[2, 1, 3]"}),
		"mjlab": model(t, map[string]string{
			"joint_names": "knee,hip,wheel", "joint_stiffness": "20,10,30", "joint_damping": "2,1,3", "default_joint_pos": "0.2,0.1,0.3",
			"action_scale": "0.5,0.25,0.25", "command_names": "twist", "observation_names": "command,base_ang_vel,joint_vel",
			"observation_terms_scale": "2.000;2.000;0.250,1.000,0.050", "observation_terms_clip": "-inf;inf,-inf;inf,-10.000;10.000",
			"observation_terms_history_length": "0.000,0.000,4.000", "observation_terms_flatten_history_dim": "1.000,1.000,1.000",
		}),
		"beyondmimic": model(t, map[string]string{
			"joint_names": "knee,hip,wheel", "joint_stiffness": "20.000,10.000,30.000", "joint_damping": "2.000,1.000,3.000",
			"default_joint_pos": "0.200,0.100,0.300", "action_scale": "0.25", "command_names": "motion", "anchor_body_name": "shin",
			"observation_names": "command,motion_anchor_ori_b,actions", "observation_history_lengths": "1.000,1.000,2.000",
		}),
	}
}

func TestEachFormatGivesItsContract(t *testing.T) {
	paths := models(t)
	for _, config := range configs {
		paths[strings.TrimSuffix(strings.Split(config, "/")[0], ".yaml")] = filepath.Join("testdata", config)
	}
	for name, path := range paths {
		t.Run(name, func(t *testing.T) {
			result := imported(t, path, biped)
			testkit.Golden(t, filepath.Join("testdata", "want", name+".cue"), string(result.Text))
			wantSameHoles(t, result)
			testkit.LoadText(t, filled(result))
		})
	}
}

func edited(t *testing.T, sample, old, replacement string) string {
	t.Helper()
	text := testkit.ReadFile(t, filepath.Join("testdata", sample))
	if !strings.Contains(text, old) {
		t.Fatalf("%s has no %q", sample, old)
	}
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	path := filepath.Join(dir, sample)
	testkit.Must(t, os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o600))
	return path
}

func TestWhatIsNotUnderstoodIsAHole(t *testing.T) {
	for _, c := range [][4]string{
		{"unitree_lab.yaml", "last_action", "height_scan", `does not know the term "height_scan"`},
		{"unitree_lab.yaml", "step_dt", "action_delay: 2\nstep_dt", `does not understand "action_delay"`},
		{"unitree_lab.yaml", "period: 0.6", "period: 0.6, settle: 1", "gait_phase.params.settle"},
		{"unitree_lab.yaml", "offset: [0.3", "offset: [0.4", "not its default pose"},
		{"unitree_lab.yaml", "[null, null, null]", "[1, 0, 2]", "does not send its targets by them"},
		{"unitree_lab.yaml", "{}, history_length: 2", "{}, history_length: 3", `that of "last_action" differs`},
		{"unitree_lab.yaml", "[10, 20", "[0, 20", "stiffness is 0"},
		{"unitree_lab.yaml", "    offset:", "    joint_names: [hip]\n    offset:", "leave out joints"},
		{"unitree_gym.yaml", "num_obs: 17", "num_obs: 15", "num_obs is 15"},
		{"unitree_gym.yaml", "pelvis", "torso", "say where it sits"},
		{"protomotions.yaml", "[w, x, y, z]", "[a, b, c, d]", "order of the quaternion"},
		{"isaaclab.yaml", "isaaclab.envs.mdp.observations.projected", "mine.projected", "mine.projected_gravity"},
		{"isaaclab.yaml", "JointVelocityAction", "JointEffortAction", "JointEffortAction"},
		{"isaaclab.yaml", "shape: [3],", "shape: [3], extras: {modifiers: [bias]},", "extras.modifiers"},
		{"isaaclab.yaml", "offsets: [0, 0]", "offsets: [0, 1]", "joint_vel_offsets are not zero"},
		{"leapp.yaml", "robot:root_quat_w", "box:root_quat_w", "state:box:root_quat_w"},
		{"rl_sar/biped/walk/config.yaml", "[4, 2, 0]", "[5, 2, 0]", "not evenly spaced"},
	} {
		t.Run(c[3], func(t *testing.T) {
			result := imported(t, edited(t, c[0], c[1], c[2]), biped)
			testkit.WantError(t, result.Holes.Err(), c[3])
			wantSameHoles(t, result)
		})
	}
}

func TestAnInfiniteClipIsNone(t *testing.T) {
	result := imported(t, edited(t, "isaaclab.yaml", "[[0, 1],", "[[-.inf, .inf],"), biped)
	for _, joint := range testkit.LoadText(t, filled(result)).Contract.Action.Joints {
		if (joint.TargetClip != nil) != (joint.Name == "hip") {
			t.Errorf("%s is clipped to %v", joint.Name, joint.TargetClip)
		}
	}
}

func TestAnInheritedListInAnotherOrderIsAHole(t *testing.T) {
	config := edited(t, "rl_sar/biped/walk/config.yaml", "  default_dof_pos: [0, 0.1, 0.2]\n", "")
	base := filepath.Join(config, "..", "..", "base.yaml")
	testkit.Must(t, os.WriteFile(base, []byte(strings.Replace(testkit.ReadFile(t, base), "[0, 0, 0]", "[0.1, 0.2, 0]", 1)), 0o600))
	testkit.WantError(t, imported(t, config, biped).Holes.Err(), "base.yaml gives default_dof_pos")
}

func TestAQuadrupedsMotorsAreInTheSDKsOrder(t *testing.T) {
	robot := `<robot><link name="trunk"/>`
	for _, leg := range []string{"FL", "FR", "RL", "RR"} {
		for _, part := range []string{"_hip", "_thigh", "_calf"} {
			robot += strings.ReplaceAll(`<link name="@"/><joint name="@_joint" type="continuous"><parent link="trunk"/><child link="@"/></joint>`, "@", leg+part)
		}
	}
	gains := "[" + strings.Repeat("1, ", 12) + "]"
	config := "{joint_ids_map: [3, 0], step_dt: 0.02, stiffness: " + gains + ", damping: " + gains + ", default_joint_pos: [0, 0], observations: {}}"
	result := imported(t, testkit.WriteFile(t, "deploy.yaml", config), testkit.WriteFile(t, "go2.urdf", robot+"</robot>"))
	if !strings.Contains(string(result.Text), `joints: ["FL_hip_joint", "FR_hip_joint"]`) {
		t.Error(string(result.Text))
	}
}

func TestAnOrderThatIsNotTheSDKsIsAHole(t *testing.T) {
	for _, names := range []*strings.Replacer{
		strings.NewReplacer("wheel", "left_ankle_joint"),
		strings.NewReplacer("hip", "FL_hip_joint", "knee", "FR_hip_joint"),
	} {
		robot := testkit.WriteFile(t, "robot.urdf", names.Replace(testkit.ReadFile(t, biped)))
		testkit.WantError(t, imported(t, "testdata/unitree_gym.yaml", robot).Holes.Err(), "motor_order")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "a\"\\(1+1)\n// b"
	robot := edited(t, "biped.urdf", `name="hip"`, `name="a&quot;\(1+1)&#10;// b"`)
	loaded := testkit.LoadText(t, filled(imported(t, "testdata/unitree_lab.yaml", robot)))
	if got := loaded.Contract.Robot.Joints[1].Name; got != name {
		t.Errorf("got %q", got)
	}
}
