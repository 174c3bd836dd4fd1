package importer_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const biped = "testdata/biped.urdf"

var configs = []string{"unitree_lab.yaml", "unitree_gym.yaml", "protomotions.yaml", "isaaclab.yaml", "leapp.yaml", pipeline, "rl_sar/biped/walk/config.yaml"}

func imported(t testing.TB, path, robot string) *importer.Result {
	t.Helper()
	options := importer.Options{Name: "walk", Robot: robot}
	// Unitree's samples go by the motors of biped.urdf, whose order is not one that import knows.
	if strings.HasPrefix(filepath.Base(path), "unitree_") && filepath.Base(robot) == filepath.Base(biped) {
		options.Joints = []string{importer.FileOrder}
	}
	result, err := importer.Import(path, options)
	testkit.Must(t, err)
	return result
}

func hasHole(result *importer.Result, field string) bool {
	return slices.ContainsFunc(result.Holes, func(h *finding.Finding) bool { return h.Field == field })
}

// answers is what a user might write in each hole. Nothing means that the line is deleted.
var answers = map[string]string{
	"robot.base": `"floating"`, "robot.root": `"pelvis"`, "robot.quaternion": `"wxyz"`,
	"time.control_hz": "50", "time.tuned_hz": "50", "actuators.q0": "0", "actuators.kp": "40", "actuators.kp.otherwise": "40", "actuators.kd": "1",
	"action.others": `"q0"`, "action.scale": "0.25", "signals.command.names": `["vx", "vy", "yaw_rate", "height"]`,
	"inputs.obs.terms[0]": `{name: "q", formula: "joint_pos"}`, "inputs.actor_obs.terms[0]": `{name: "q", formula: "joint_pos"}`,
	"inputs.obs.terms[3].params.clock": `"time"`, "constants.imu_site": "[0.5, 0, 0]", "training.data.hz": "50",
	"networks.obs_encoder.inputs.enabled.supplied_by": `"caller"`, "signals.observation_environment_state.source": `"estimated"`,
	"cameras.top.width": "8", "cameras.top.height": "6",
}

var hole = regexp.MustCompile(`\{TODO: "(\\.|[^"])*"\}`)

// filled answers each hole on the line that import gave for it.
func filled(result *importer.Result) string {
	lines := strings.Split(string(result.Text), "\n")
	for _, h := range result.Holes {
		lines[h.Line-1] = hole.ReplaceAllLiteralString(lines[h.Line-1], answers[h.Field])
		if answers[h.Field] == "" {
			lines[h.Line-1] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// wantSameHoles holds check to the places and the words that import listed.
func wantSameHoles(t *testing.T, result *importer.Result) {
	t.Helper()
	out := testkit.WriteFile(t, "walk.cue", string(result.Text))
	findings, err := result.Check(out)
	testkit.Must(t, err)
	testkit.Must(t, findings.Err())
	_, err = load.Contract(out, "")
	if result.Holes == nil {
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

func sampleMetadata() map[string]map[string]string {
	return map[string]map[string]string{
		"holosoma": {"dof_names": `["knee", "hip", "wheel"]`, "kp": "[20, 10, 30]", "kd": "[2, 1, 3]"},
		"mjlab": {
			"joint_names": "knee,hip,wheel", "joint_stiffness": "20,10,30", "joint_damping": "2,1,3", "default_joint_pos": "0.2,0.1,0.3",
			"action_scale": "0.5,0.25,0.25", "command_names": "twist", "observation_names": "command,base_ang_vel,joint_vel",
			"observation_terms_scale": "2.000;2.000;0.250,1.000,0.050", "observation_terms_clip": "-inf;inf,-inf;inf,-10.000;10.000",
			"observation_terms_history_length": "0.000,0.000,4.000", "observation_terms_flatten_history_dim": "1.000,1.000,1.000",
		},
		"beyondmimic": {
			"joint_names": "knee,hip,wheel", "joint_stiffness": "20.000,10.000,30.000", "joint_damping": "2.000,1.000,3.000",
			"default_joint_pos": "0.200,0.100,0.300", "action_scale": "0.25", "command_names": "motion", "anchor_body_name": "shin",
			"observation_names": "command,motion_anchor_ori_b,actions", "observation_history_lengths": "1.000,1.000,2.000",
		},
	}
}

func models(t testing.TB) map[string]string {
	paths := map[string]string{}
	for name, metadata := range sampleMetadata() {
		paths[name] = model(t, metadata)
	}
	return paths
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
		{"isaaclab.yaml", "length: 3,", "length: 3, delay_min_lag: 0, delay_max_lag: 2,", "delay_max_lag"},
		{"isaaclab.yaml", "scale: 5,", "scale: 5, alpha: 0.5,", "actions[1].alpha"},
		{"isaaclab.yaml", "shape: [3],", "shape: null,", "write this term yourself"},
		{"isaaclab.yaml", "  policy:", "  policy: []\n  critic:", "has no term"},
		{"isaaclab.yaml", "length: 3,", "length: 4,", "make 12 inputs and 3 actions"},
		{"leapp.yaml", "robot:root_quat_w", "box:root_quat_w", "state:box:root_quat_w"},
		{"rl_sar/biped/walk/config.yaml", "[4, 2, 0]", "[2, 5, 0]", "neither only rise nor only fall"},
	} {
		t.Run(c[3], func(t *testing.T) {
			result := imported(t, edited(t, c[0], c[1], c[2]), biped)
			testkit.WantError(t, result.Holes.Err(), c[3])
			wantSameHoles(t, result)
		})
	}
}

func TestAgesThatAreNotEvenlySpacedStayInTheirOrder(t *testing.T) {
	for list, want := range map[string][]int{"[5, 2, 0]": {5, 2, 0}, "[1, 2, 3]": {1, 2, 3}, "[3]": {3}} {
		result := imported(t, edited(t, "rl_sar/biped/walk/config.yaml", "[4, 2, 0]", list), biped)
		history := testkit.LoadText(t, filled(result)).Contract.Inputs[0].Terms[0].History
		if got := contract.Ages(history); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", list, got)
		}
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

	config = edited(t, "rl_sar/biped/walk/config.yaml", "  wheel_indices: [0]\n", "")
	base = filepath.Join(config, "..", "..", "base.yaml")
	testkit.Must(t, os.WriteFile(base, []byte(testkit.ReadFile(t, base)+"  wheel_indices: [2]\n"), 0o600))
	testkit.WantError(t, imported(t, config, biped).Holes.Err(), "base.yaml gives wheel_indices")
}

func TestAnUnknownTopLevelKeyIsAHoleInEveryFormat(t *testing.T) {
	const key = "action_latency"
	var paths []string
	for _, config := range append(configs, "rl_sar/biped/base.yaml") {
		paths = append(paths, edited(t, config, "", key+": 2\n"))
	}
	for _, base := range []string{
		edited(t, "rl_sar/biped/base.yaml", "", key+": 2\n"),
		edited(t, "rl_sar/biped/base.yaml", "  dt:", "  "+key+": 2\n  dt:"),
	} {
		paths = append(paths, base, filepath.Join(filepath.Dir(base), "walk", "config.yaml"))
	}
	paths = append(paths, edited(t, "lerobot/config.json", "{", `{"`+key+`": 2,`))
	for _, metadata := range sampleMetadata() {
		metadata[key] = "2"
		paths = append(paths, model(t, metadata))
	}
	for _, path := range paths {
		result := imported(t, path, "")
		if !hasHole(result, "unread") || !strings.Contains(result.Holes.Error(), key) {
			t.Errorf("%s gives %v", path, result.Holes)
		}
	}
}

func TestADelayOfZeroIsNoHole(t *testing.T) {
	const delay = "length: 3, delay_min_lag: 0, delay_max_lag: 0, delay_hold_prob: 1.0,"
	got := imported(t, edited(t, "isaaclab.yaml", "length: 3,", delay), biped)
	if diff := cmp.Diff(string(imported(t, "testdata/isaaclab.yaml", biped).Text), string(got.Text)); diff != "" {
		t.Error(diff)
	}
}

func TestAnInfiniteEndOfAClipLimitsNothing(t *testing.T) {
	const sar = "rl_sar/biped/walk/config.yaml"
	for _, c := range [][4]string{
		{"isaaclab.yaml", "[-10, 10]", "[-.inf, .inf]", `"oldest_first", fill: "first_frame"} scale: 0.1 }`},
		{"isaaclab.yaml", "[-10, 10]", "[-3.4028234663852886e+38, 3.4028234663852886e+38]", `"} scale: 0.1 }`},
		{"isaaclab.yaml", "[-10, 10]", "[0, .inf]", "clip: [0, 1e+09]"},
		{"isaaclab.yaml", "[[0, 1],", "[[-.inf, 1],", "knee: [-1e+09, 1]"},
		{"unitree_lab.yaml", "[[-1, 1],", "[[-.inf, .inf],", "target_clip: {hip: [-1, 2], knee: 1}"},
		{"unitree_lab.yaml", "[-5, 5]", "[-.inf, .Inf]", "#BaseAngVel & {scale: 0.2}"},
		{"unitree_lab.yaml", "[-1.5, 1.5]", "[-.inf, 1.5]", "clip: [[-1, 1.5], [-0.5, 0.5], [-3, 1.5]]"},
		{sar, "[1, 2, 4]", "[1, 2, .inf]", "knee: [-3, 1e+09]"},
		{sar, "clip_obs: 100", "clip_obs: .inf", `fill: "zeros"} terms:`},
	} {
		text := filled(imported(t, edited(t, c[0], c[1], c[2]), biped))
		testkit.LoadText(t, text)
		if !strings.Contains(strings.Join(strings.Fields(text), " "), c[3]) {
			t.Errorf("%s gives no %s:\n%s", c[2], c[3], text)
		}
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
