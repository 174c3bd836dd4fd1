package load_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueload "cuelang.org/go/cue/load"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/spec"
	"github.com/lockstep/lockstep/internal/testkit"
)

const (
	kneeGap    = "joint_pos.left_knee_joint - joint_pos.right_knee_joint"
	deployment = "deployment: {sign: {left_knee_joint: -1}}"
)

// Each mistake is one edit to testdata/walk.cue. Its finding must be on the edited line, or on that of at.
type mistake struct{ name, old, new, at string }

var mistakes = []mistake{
	{name: "misspelt joint", old: "left_elbow_joint: 0.6", new: "left_elbw_joint: 0.6"},
	{name: "joint without its suffix", old: "left_elbow_joint: 0.6", new: "left_elbow: 0.6"},
	{name: "pattern that matches nothing", old: `".*_hip_.*"`, new: `".*_hips_.*"`},
	{name: "word for a pattern", old: `".*_hip_.*"`, new: `"hip"`},
	{name: "glob for a pattern", old: `".*_hip_.*"`, new: `"*_hip_*"`},
	{name: "joint matched twice", old: `".*_hip_.*": 100`, new: `"left_.*": 100`},
	{name: "joint left out", old: ", otherwise: 40", new: ""},
	{name: "misspelt otherwise", old: "otherwise: 40", new: "otherwize: 40"},
	{name: "list for a per-joint value", old: "kd: 2", new: "kd: [2, 2, 2]"},
	{name: "Kp of 0", old: `".*_knee_joint": 150`, new: `".*_knee_joint": 0`},
	{name: "negative Kd", old: "kd: 2", new: "kd: -2"},
	{name: "number in quotes", old: "kd: 2", new: `kd: "2"`},
	{name: "Kp on a wheel", old: "kd: 2", new: `kd: 2, mode: {left_knee_joint: "velocity", otherwise: "position"}`, at: "kp: {"},
	{name: "q0 outside its limits", old: `".*_knee_joint": 0.3`, new: `".*_knee_joint": -0.3`},
	{name: "q0 in degrees", old: `".*_knee_joint": 0.3`, new: `".*_knee_joint": 17`},
	{name: "misspelt section", old: "actuators: {", new: "actuator: {"},
	{name: "misspelt field", old: "scale: 0.2}", new: "scael: 0.2}"},
	{name: "field in upper case", old: "kd: 2", new: "Kd: 2"},
	{name: "no joint order", old: "\tjoints: g1.#BreadthFirstOrder\n", new: "", at: "contract:"},
	{name: "misspelt joint in the order", old: "g1.#BreadthFirstOrder", new: `["left_hip_pitch_joint", "left_kne_joint"]`},
	{name: "joint twice in the order", old: "g1.#BreadthFirstOrder", new: `["left_knee_joint", "left_knee_joint"]`},
	{name: "joints that nothing drives", old: `output: "actions",`, new: `output: "actions", joints: g1.#LegOrder,`},
	{name: "no output semantics", old: `semantics: "raw", `, new: ""},
	{name: "no offset", old: `offset: "q0", `, new: ""},
	{name: "no action scale", old: ", scale: 0.25}", new: "}"},
	{name: "target mapped twice", old: `semantics: "raw"`, new: `semantics: "target"`},
	{name: "measured without a time", old: `offset: "q0"`, new: `offset: "measured"`},
	{name: "scale from an unknown torque limit", old: "scale: 0.25}", new: "scale: \"effort / kp\"}, actuators: effort: \"unknown\""},
	{name: "EMA above 1", old: "scale: 0.25}", new: "scale: 0.25, ema: 1.5}"},
	{name: "no history fill", old: `, fill: "first_frame"`, new: ""},
	{name: "misspelt convention", old: `"oldest_first"`, new: `"oldest-first"`},
	{name: "convention without quotes", old: `"per_term"`, new: "per_term"},
	{name: "no stage", old: ` & {stage: "raw"}`, new: ""},
	{name: "fed-back target without a start", old: `stage: "raw"`, new: `stage: "target"`},
	{name: "no rot6d layout", old: ` & {params: layout: "xy_rows"}`, new: ""},
	{name: "unknown rot6d layout", old: `"xy_rows"`, new: `"rows"`},
	{name: "no step layout", old: "\t\tstep_layout: \"per_step\"\n", new: "", at: "inputs: reference"},
	{name: "no future steps", old: "\t\tfuture_steps: [1, 2, 4, 8]\n", new: "", at: "time: {"},
	{name: "no anchor", old: ` & {anchor: "torso_link"}`, new: ""},
	{name: "misspelt anchor", old: `"torso_link"`, new: `"torso"`},
	{name: "scale and clip in no order", old: "scale: 0.2}", new: "scale: 0.2, clip: 5}"},
	{name: "scale of the wrong length", old: "[2, 2, 0.25]", new: "[2, 2]"},
	{name: "clip upside down", old: "{scale: 0.2}", new: "{clip: [1, -1]}"},
	{name: "misspelt term", old: "#ProjectedGravity", new: "#ProjectedGravty"},
	{name: "term twice", old: "term.#JointPosRel", new: "term.#ProjectedGravity"},
	{name: "another formula for a standard term", old: "term.#JointPosRel", new: `term.#JointPosRel & {formula: "joint_pos"}`},
	{name: "wrong tensor size", old: "inputs: obs: {", new: "inputs: obs: {shape: [1, 480]"},
	{name: "200/3 for 50 Hz", old: "decimation: 4", new: "decimation: 3"},
	{name: "rate that the steps do not fit", old: "control_hz: 50", new: "control_hz: 30"},
	{name: "dt for a rate", old: "control_hz: 50", new: "control_dt: 0.02"},
	{name: "no tuned rate", old: "\t\ttuned_hz:   50\n", new: "", at: "time: {"},
	{name: "publishing slower than control", old: "publish_hz: 500", new: "publish_hz: 25"},
	{name: "steps in seconds", old: "[1, 2, 4, 8]", new: "[1, 2, 4, 0.16]"},
	{name: "episode between ticks", old: "episode_seconds: 20", new: "episode_seconds: 20.01"},
	{name: "gamma as a percentage", old: "gamma: 0.99", new: "gamma: 99"},
	{name: "mixed frames", old: kneeGap, new: "root_lin_vel + down"},
	{name: "rotated twice", old: kneeGap, new: "rotate_inverse(root_quat, root_ang_vel)"},
	{name: "mixed units", old: kneeGap, new: "joint_pos + joint_vel"},
	{name: "privileged signal", old: kneeGap, new: "root_pos.z"},
	{name: "privileged through a term", old: "term.#RefJointPos", new: "term.#RefAnchorPos"},
	{name: "a delayed sensor on a robot", old: kneeGap + `"`, new: kneeGap + `", delay: 2`, at: "deployment: {"},
	{name: "motors with an unknown quaternion order", old: `g1.#Robot & {anchor: "torso_link"}`, new: `{for key, value in g1.#Robot if key != "quaternion" {(key): value}, anchor: "torso_link", quaternion: "unknown"}`},
	{name: "quaternion in no order", old: kneeGap, new: "root_quat"},
	{name: "misspelt signal", old: kneeGap, new: "root_angvel"},
	{name: "misspelt joint in a formula", old: "joint_pos.left_knee_joint", new: "joint_pos.left_kne_joint"},
	{name: "joint by index", old: kneeGap, new: "joint_pos[3]"},
	{name: "sizes that do not fit", old: kneeGap, new: "joint_pos * command"},
	{name: "misspelt function", old: kneeGap, new: "clamp(joint_vel, -1, 1)"},
	{name: "Python's power", old: kneeGap, new: "joint_vel ** 2"},
	{name: "open parenthesis", old: kneeGap, new: "sin(joint_pos"},
	{name: "this tick's action in its own input", old: kneeGap, new: "action.raw"},
	{name: "sign of 0", old: "left_knee_joint: -1", new: "left_knee_joint: 0"},
	{name: "motor left out", old: "sign: {left_knee_joint: -1}", new: "motors: g1.#MotorOrder[:28]"},
	{name: "IMU on an unknown body", old: "sign: {left_knee_joint: -1}", new: `mounts: imu: body: "torso"`},
	{name: "section outside the contract", old: "\tdeployment: {sign: {left_knee_joint: -1}}\n}", new: "}, deployment: {sign: {left_knee_joint: -1}}"},
	{name: "value given twice", old: "kd: 2", new: "kd: 2, kd: 3"},
	{name: "name that is no identifier", old: `name: "walk"`, new: `name: "Walk v2"`},
	{name: "tensors that differ only in punctuation", old: "inputs: reference", new: "inputs: obs_"},
	{name: "misspelt import", old: `"lockstep.cue/term"`, new: `term "lockstep.cue/terms"`},
	{name: "no import", old: "\t\"lockstep.cue/term\"\n", new: "", at: "#BaseAngVel"},
	{name: "zero in degrees", old: "sign: {left_knee_joint: -1}", new: "zero: left_knee_joint: 90"},
	{name: "period for a rate", old: "control_hz: 50", new: "control_hz: 0.02"},
	{name: "steps on a term without any", old: "scale: 0.2}", new: "steps: [1, 2]}"},
	{name: "map for the command", old: "[2, 2, 0.25]", new: "{vx: 2}"},
	{name: "term without its #", old: "term.#JointPosRel", new: "term.JointPosRel"},
	{name: "term times a number", old: "term.#JointPosRel", new: "term.#JointPosRel * 0.5"},
	{name: "single quotes", old: `"walk"`, new: "'walk'"},
	{name: "Python's comment", old: "kd: 2", new: "kd: 2 # damping"},
	{name: "equals sign", old: "kd: 2", new: "kd = 2"},
	{name: "guards without a stop", old: deployment, new: `deployment: guards: tilt_degrees: 60`},
	{name: "reward without the choice of dt", old: deployment, new: `training: rewards: alive: {weight: 1, formula: "1"}`},
	{name: "reward without a weight", old: deployment, new: `training: {rewards_times_dt: true, rewards: alive: formula: "1"}`},
	{name: "reward for each joint", old: deployment, new: `training: {rewards_times_dt: true, rewards: still: {weight: -1, formula: "abs(joint_vel)"}}`},
	{name: "reward for each body", old: deployment, new: `training: {rewards_times_dt: true, rewards: still: {weight: -1, formula: "norm(body_lin_vel_w)"}}`},
	{name: "termination that is no condition", old: deployment, new: `training: terminations: low: formula: "root_pos.z"`},
	{name: "misspelt body in a formula", old: deployment, new: `training: terminations: low: formula: "body_pos_w.torso_lnk.z < 0.3"`},
	{name: "body that is not supplied", old: deployment, new: `training: {bodies: ["pelvis"], terminations: low: formula: "body_pos_w.anchor.z < 0.3"}`},
	{name: "misspelt body in a list", old: deployment, new: `training: {bodies: ["pelvs"], terminations: low: formula: "any(body_pos_w.z < 0)"}`},
	{name: "bodies and steps together", old: deployment, new: `training: critic: all: terms: [{name: "x", formula: "ref.anchor_pos - body_pos_w"}]`},
	{name: "critic with an actor's name", old: deployment, new: `training: critic: obs: terms: [term.#JointPos]`},
	{name: "noise for the critic", old: deployment, new: `training: critic: all: terms: [term.#JointPos & {noise: uniform: 1}]`},
	{name: "the trainer's signal in the actor", old: deployment, new: `training: critic: all: terms: [term.#JointPos], inputs: more: terms: [{name: "x", formula: "body_pos_w.anchor"}]`},
	{name: "two sorts of noise", old: "scale: 0.2}", new: "scale: 0.2, noise: {uniform: 1, normal: 1}}"},
	{name: "noise of another width", old: "scale: 0.2}", new: "scale: 0.2, noise: uniform: [1, 2]}"},
	{name: "pushes the wrong way round", old: deployment, new: `training: pushes: {every_seconds: [3, 1], lin_vel: 1, ang_vel: 0}`},
	{name: "model's reference without alignment", old: deployment, new: `reference: {from_model: joint_pos: "outputs.actions", priming: {}}`},
	{name: "model's reference from the robot", old: deployment, new: `reference: {from_model: anchor_pos: "root_ang_vel", priming: {}, align: "none"}, inputs: more: terms: [{name: "x", formula: "ref.anchor_pos", steps: [0]}]`},
	{name: "model's reference with look-ahead", old: deployment, new: `reference: {from_model: joint_pos: "outputs.actions", priming: {}, align: "none"}`, at: "term.#RefJointPos"},
	{name: "stop without a mode", old: deployment, new: `deployment: stop: kd: 3`},
	{name: "misspelt stop", old: deployment, new: `deployment: stop: mode: "damping"`},
	{name: "damping without a Kd", old: deployment, new: `deployment: stop: mode: "damp"`},
	{name: "stop that leaves joints out", old: deployment, new: `deployment: stop: mode: left_knee_joint: "hold"`},
	{name: "tilt in radians", old: deployment, new: `deployment: {stop: mode: "hold", guards: tilt_degrees: 0.8}`},
	{name: "tilt past upside down", old: deployment, new: `deployment: {stop: mode: "hold", guards: tilt_degrees: 200}`},
	{name: "age with a unit", old: deployment, new: `deployment: {stop: mode: "hold", guards: state_age_seconds: "50ms"}`},
	{name: "channel without a stop", old: deployment, new: `deployment: stop: mode: "hold", action: channels: lean: "target"`},
	{name: "damping with unknown gains", old: "kd: 2", new: "kd: \"unknown\"}, deployment: {stop: {mode: \"damp\", kd: 3}"},
	{name: "publish filter on a moving target", old: `offset: "q0", scale: 0.25}`, new: `offset: "measured", measured_at: "publish", scale: 0.25}, deployment: publish_ema: 0.2`},
	{
		name: "no quaternion order", old: `g1.#Robot & {anchor: "torso_link"}`,
		new: `{name: "g1", base: "floating", root: "pelvis", anchor: "torso_link", joints: g1.#Robot.joints, bodies: g1.#Robot.bodies, motors: g1.#MotorOrder}`,
	},
}

// apply gives the contract with the mistake in it, and the line that its finding must be on.
func (m mistake) apply(t *testing.T, valid string) (text string, line int) {
	before, after, found := strings.Cut(valid, m.old)
	if !found {
		t.Fatalf("%s: the contract has no %q", m.name, m.old)
	}
	text = before + m.new + after
	if m.at != "" {
		before, _, _ = strings.Cut(text, m.at)
	}
	return text, strings.Count(before, "\n") + 1
}

func TestEachMistakeGivesOneMessageAtItsLine(t *testing.T) {
	valid := testkit.ReadFile(t, "testdata/walk.cue")
	testkit.Load(t, "testdata/walk.cue")
	var messages strings.Builder
	golden := testkit.Path("internal", "language", "load", "testdata", "mistakes.txt")
	t.Chdir(t.TempDir())
	for _, mistake := range mistakes {
		text, line := mistake.apply(t, valid)
		testkit.Must(t, os.WriteFile("walk.cue", []byte(text), 0o600))
		_, err := load.Contract("walk.cue", "")
		findings, _ := errors.AsType[finding.List](err)
		if len(findings) != 1 || findings[0].File != "walk.cue" || findings[0].Line != line {
			t.Errorf("%s: want one finding on line %d, got:\n%v", mistake.name, line, err)
		}
		fmt.Fprintf(&messages, "# %s\n%v\n\n", mistake.name, err)
	}
	testkit.Golden(t, golden, messages.String())
}

// checkWithCUE does what `cue vet -c` does, with the real schema. dir is an empty folder.
func checkWithCUE(dir, text string) error {
	files := map[string]cueload.Source{
		filepath.Join(dir, "walk.cue"):              cueload.FromString(text),
		filepath.Join(dir, "cue.mod", "module.cue"): cueload.FromString(`module: "walk.test", language: version: "v0.9.0"`),
	}
	for name, source := range cuetree.Library() {
		files[filepath.Join(dir, "cue.mod", "pkg", name)] = cueload.FromBytes(source)
	}
	instance := cueload.Instances([]string{"walk.cue"}, &cueload.Config{Dir: dir, Overlay: files})[0]
	if instance.Err != nil {
		return instance.Err
	}
	return cuecontext.New().BuildInstance(instance).Validate(cue.Concrete(true))
}

// checkWithSpec stops before the later checks, which would hide a constraint that spec passes over.
func checkWithSpec(text string) error {
	file, err := cuetree.EvaluateText("walk.cue", []byte(text))
	if err != nil {
		return err
	}
	return spec.Definition("#Contract").Check(file.Get("contract")).Err()
}

func TestSpecRefusesTheMistakesThatCUERefuses(t *testing.T) {
	valid := testkit.ReadFile(t, "testdata/walk.cue")
	dir := t.TempDir()
	testkit.Must(t, checkWithCUE(dir, valid))
	testkit.Must(t, checkWithSpec(valid))
	refused := 0
	for _, mistake := range mistakes {
		text, _ := mistake.apply(t, valid)
		theirs, ours := checkWithCUE(dir, text), checkWithSpec(text)
		if (theirs == nil) != (ours == nil) {
			t.Errorf("%s: CUE says %v, and spec says %v", mistake.name, theirs, ours)
		}
		if theirs != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("CUE refused nothing, so nothing was compared")
	}
	t.Logf("CUE refuses %d of %d mistakes", refused, len(mistakes))
}
