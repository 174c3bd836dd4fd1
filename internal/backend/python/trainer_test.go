package python_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/testkit"
)

const small = `contract: {
	name: "small"
	robot: {
		name: "arm", base: "fixed", root: "base"
		joints: {a: {body: "tip", axis: [0, 0, 1], limits: "none"}, b: {body: "other", axis: [0, 0, 1], limits: "none"}}
		bodies: {tip: {parent: "base", pos: [1, 0, 0]}, other: {parent: "base", pos: [1, 0, 0]}}
	}
	joints: ["a", "b"]
	time: {control_hz: 50, tuned_hz: 50, future_steps: [2]}
	actuators: {q0: 0, kp: 1, kd: 1, effort: 1}
	signals: touch: {type: "array", shape: [1], source: "privileged", per_body: true}
	state: ticks_seen: {initial: 0, update: "ticks_seen + 1", when: "after_read"}
	inputs: obs: {
		history: {frames: 2, layout: "per_frame", order: "oldest_first", fill: "first_frame"}
		terms: [{name: "q", formula: "joint_pos", scale: 10, noise: normal: {a: 0.1, b: 0}}]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 1}
	training: {
		episode_seconds: 0.06
		bodies: ["base", "tip"]
		critic: all: terms: [{name: "touch", formula: "touch"}, {name: "age", formula: "ticks_seen"}]
		rewards: {
			behind: {weight: 2, formula: "ref.joint_pos.a - joint_pos.a"}
			slow: {weight: 1e-9, formula: "ref.joint_vel.a + sum(norm(ref.body_ang_vel_w))"}
			touching: {weight: -1, formula: "sum(touch > 1)"}
			turned: {weight: 1, formula: "greatest(yaw(ref.body_quat_w))", bodies: ["tip"]}
		}
		rewards_times_dt: true
		terminations: crushed: formula: "any(touch > 5)"
	}
}`

func TestTheTrainer(t *testing.T) {
	t.Parallel()
	loaded := testkit.LoadText(t, small)
	dir := testkit.Generate(t, testkit.Generate(t, t.TempDir(), testkit.Ready(t, "protomotions_g1"), "protomotions_g1", "python"), loaded, "small", "python")
	clip, err := motion.ParseCSV([]byte("t,a\n0,0\n0.06,0.3\n"), "clip.csv", motion.Facts{})
	testkit.Must(t, err)
	clip, err = clip.Resample(big.NewRat(50, 1), motion.NewTarget(loaded.Contract, loaded.ClipColumns()))
	testkit.Must(t, err)
	suite := testkit.PythonCommand(t, dir, "testdata/trainer.py")
	suite.Env = append(suite.Env, "REWARDS="+testkit.Shared(t, "peers", "protomotions_g1", "rewards.json"), "CLIP="+testkit.WriteFile(t, "clip.csv", string(clip.CSV())))
	t.Log(testkit.Output(t, suite))
}

func TestJAX(t *testing.T) {
	t.Parallel()
	dir := testkit.Generate(t, t.TempDir(), testkit.LoadText(t, small), "small", "python")
	testkit.Generate(t, dir, testkit.Pup(t), "pup", "python")
	keeping := strings.Replace(small, `fill: "first_frame"`, `fill: "zeros", keep_on_reset: true`, 1)
	testkit.Generate(t, dir, testkit.LoadText(t, keeping), "keeping", "python")
	for _, name := range []string{"unitree_gym_g1", "booster_t1"} {
		testkit.Generate(t, dir, testkit.Ready(t, name), name, "python")
	}
	testkit.Output(t, testkit.PythonCommand(t, dir, "testdata/jax_steps.py"))
}

func TestNothingOfTheTrainingSectionReachesAController(t *testing.T) {
	bare, _, _ := strings.Cut(strings.Replace(small, ", noise: normal: {a: 0.1, b: 0}", "", 1), "training:")
	with, without := testkit.LoadText(t, small), testkit.LoadText(t, bare+"}")
	dirs := []string{testkit.Generate(t, t.TempDir(), with, "small", "python"), testkit.Generate(t, t.TempDir(), without, "small", "python")}
	// Each file starts with the fingerprint.
	for _, file := range []string{"/small/numpy_controller.py", "/small/torch_controller.py", "/small/jax_controller.py"} {
		if testkit.ReadFile(t, dirs[0]+file) != testkit.ReadFile(t, dirs[1]+file) {
			t.Errorf("%s depends on the training section", file)
		}
	}
}
