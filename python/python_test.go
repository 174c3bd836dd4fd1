package python_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// user has the command on the PATH, a trainer's Python, and a folder to work in.
type user struct {
	dir, python string
	environment []string
}

func newUser(t *testing.T) user {
	testkit.Installed(t, "LOCKSTEP_ISAACLAB_SOURCE", "Isaac Lab's source")
	return userOf(t, testkit.Installed(t, "LOCKSTEP_MJLAB_PYTHON", "Python with mjlab"))
}

func userOf(t *testing.T, python string) user {
	u, programs := user{dir: t.TempDir(), python: python}, t.TempDir()
	testkit.Output(t, exec.Command("go", "build", "-o", programs, testkit.Path("cmd", "lockstep")))
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))
	u.environment = append(os.Environ(), "LOCKSTEP_PYTHON="+u.python, "SHARED="+testkit.Shared(t), "KEPT="+u.dir, "WANDB_MODE=disabled")
	u.environment = append(u.environment, keptBytecode(t)...)
	return u
}

// keptBytecode spares each Python from compiling PyTorch and mjlab again, as tools/setup installs only their source.
func keptBytecode(t *testing.T) (environment []string) {
	cache, err := os.UserCacheDir()
	testkit.Must(t, err)
	folder := filepath.Join(cache, "lockstep", "bytecode")
	// That of temporary files would only pile up.
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Join(folder, os.TempDir())) })
	return []string{"PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX=" + folder}
}

func (u user) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	if command.Dir, command.Env = u.dir, u.environment; program == u.python {
		command.Env = append(command.Environ(), "PYTHONPATH="+testkit.Path("python"))
	}
	return command
}

func (u user) wants(t *testing.T, code int, want, program string, args ...string) {
	t.Helper()
	command := u.command(program, args...)
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != code || !strings.Contains(string(output), want) {
		t.Errorf("%s: %v, and want %d with %q:\n%s", args, command.ProcessState, code, want, output)
	}
}

// largestError runs a model on what the trainer's robot measured. The runtime feeds back its own actions.
func largestError(t *testing.T, model string, signals ...string) (largest float64) {
	var run struct {
		Joints []string
		Ticks  []map[string][]float32
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(filepath.Dir(model), "targets.json"))), &run))
	controller, err := policy.Open(model, policy.Setup{Joints: run.Joints, Quaternion: policy.WXYZ, Anchor: "torso_link", Signals: signals, Simulated: true, WithoutGuards: true})
	testkit.Must(t, err)
	defer controller.Close()
	for _, tick := range run.Ticks {
		for _, name := range signals {
			copy(controller.State().Signal(name), tick[name])
		}
		command, err := controller.Tick(policy.Timing{})
		testkit.Must(t, err)
		for i, target := range tick["target"] {
			largest = max(largest, math.Abs(float64(target-command.Position[i])))
		}
	}
	return largest
}

func TestMjlabAndIsaacLab(t *testing.T) {
	u := newUser(t)
	t.Log(testkit.Output(t, u.command(u.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings", "--show-capture=no", testkit.Path("python", "tests"))))

	t.Run("the command", func(t *testing.T) {
		u.wants(t, 0, "height_scan   estimated", "lockstep", "capture", "--mjlab", "Mjlab-Velocity-Rough-Unitree-G1", "-o", "rough")
		testkit.Must(t, os.WriteFile(filepath.Join(u.dir, "mine.py"), []byte(testkit.ReadFile(t, "testdata/mine.py")), 0o600))
		u.wants(t, 1, "hip_roll, knee Kd 6.3088 to 9", "lockstep", "capture", "--mjlab", "Mine", "--import", "mine", "--check", "flat/contract.cue", "--steps", "8")
	})
	for _, task := range []string{"flat", "rough", "tracking"} {
		for _, via := range []string{"interpreter", "go", "policy"} {
			u.wants(t, 0, "192 ticks", "lockstep", "replay", task+"/contract.cue", task+"/trace.jsonl", "--via", via)
		}
	}
	t.Run("the runtime gives the trainer's targets", func(t *testing.T) {
		body := []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel", "root_lin_vel"}
		for model, more := range map[string][]string{
			"flat/stamped.onnx":     {"command"},
			"tracking/stamped.onnx": {"root_pos", "ref.joint_pos", "ref.joint_vel", "ref.anchor_quat", "ref.anchor_pos"},
			"tracking/inside.onnx":  {"root_pos"},
		} {
			largest := largestError(t, filepath.Join(u.dir, model), append(more, body...)...)
			if t.Logf("%s: %.2g", model, largest); !(largest < 1e-4) {
				t.Fail()
			}
		}
	})
	t.Run("real TorchScript", func(t *testing.T) {
		u.wants(t, 1, "mean the same. The weights may differ", "lockstep", "diff", "flat/stamped.pt", "flat/stamped.onnx")
		u.wants(t, 2, "a checkpoint of torch.save", "lockstep", "stamp", "flat/contract.cue", "flat/checkpoint.pt")
		u.wants(t, 0, "", "lockstep", "gen", "flat/stamped.pt", "--lang", "python", "--package", "walk", "-o", ".")
		u.wants(t, 0, "(1, 29)", u.python, "-c", `import torch, walk; walk.check_model("flat/stamped.pt"); print(tuple(torch.jit.load("flat/stamped.pt")(torch.zeros(1, 99)).shape))`)
	})
	t.Run("mjlab's train command", func(t *testing.T) {
		train := strings.Fields("-m lockstep.train flat/contract.cue Mjlab-Velocity-Flat-Unitree-G1 --env.scene.num-envs 4 --gpu-ids None --agent.logger tensorboard --agent.max-iterations 1")
		u.wants(t, 1, "control rate 50 to 25 Hz", u.python, append(train, "--env.decimation", "8")...)
		u.wants(t, 0, "stamped.onnx, fingerprint", u.python, train...)
	})
	t.Run("the manual's page", func(t *testing.T) {
		page := testkit.Path("docs", "adopting.md")
		u.wants(t, 0, "the robot must supply", "sh", "-ec", testkit.Blocks(t, page, "run"))
		testkit.Must(t, os.WriteFile(filepath.Join(u.dir, "robot.cue"), []byte(testkit.Blocks(t, page, "robot.cue")), 0o600))
		u.wants(t, 0, "wrote policy.onnx", u.python, "-c", testkit.Blocks(t, page, "python"))
		u.wants(t, 0, "wrote robot.onnx", "sh", "-ec", testkit.Blocks(t, page, "deploy"))
	})
}
