package examples

import (
	"image"
	"image/gif"
	_ "image/png"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func sim2sim(t *testing.T, contract, model, scene string, flags ...string) *exec.Cmd {
	packages := testkit.Generate(t, t.TempDir(), testkit.Ready(t, contract), "policy", "python")
	args := []string{"sim2sim/sim2sim.py", testkit.StampedRealModel(t, model), testkit.Shared(t, "peers", "robots", scene)}
	command := testkit.PythonCommand(t, packages, append(args, flags...)...)
	command.Env = append(command.Env, "MUJOCO_GL=osmesa")
	return command
}

func TestRealPoliciesWalk(t *testing.T) {
	for name, scene := range map[string]string{"unitree_lab_g1": "g1_29dof_scene.xml", "unitree_gym_g1": "g1_12dof_scene.xml"} {
		output := testkit.Output(t, sim2sim(t, name, name, scene))
		t.Log(name, output)
		if metres, _ := strconv.ParseFloat(regexp.MustCompile(`[\d.]+`).FindString(output), 64); metres <= 9 || !strings.Contains(output, "in 20.0 s") {
			t.Errorf("%s: %s", name, output)
		}
	}
}

func TestAWalkCanBeFilmed(t *testing.T) {
	picture, film := filepath.Join(t.TempDir(), "end.png"), filepath.Join(t.TempDir(), "walk.gif")
	testkit.Output(t, sim2sim(t, "unitree_gym_g1", "unitree_gym_g1", "g1_12dof_scene.xml", "--seconds", "0.5", "--picture", picture, "--film", film))
	last, _, err := image.Decode(strings.NewReader(testkit.ReadFile(t, picture)))
	testkit.Must(t, err)
	frames, err := gif.DecodeAll(strings.NewReader(testkit.ReadFile(t, film)))
	testkit.Must(t, err)
	if len(frames.Image) != 5 || last.At(0, 0) == last.At(240, 359) {
		t.Errorf("the film has %d frames, or the picture is blank", len(frames.Image))
	}
}

func wantRefusal(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "another contract") {
		t.Errorf("%v: %s", command.ProcessState, output)
	}
}

func TestTheWalkRefusesAnotherContractsModel(t *testing.T) {
	wantRefusal(t, sim2sim(t, "unitree_lab_g1", "playground_g1", "g1_29dof_scene.xml"))
}

func TestONNXRuntimeInCpp(t *testing.T) {
	const name = "unitree_gym_g1"
	t.Setenv("ASAN_OPTIONS", "detect_leaks=0") // ONNX Runtime never frees its description of the processor.
	model, environment, build := testkit.StampedRealModel(t, name), filepath.Dir(filepath.Dir(testkit.Python(t))), t.TempDir()
	libraries, packages := filepath.Join(environment, "lib"), testkit.Generate(t, t.TempDir(), testkit.Ready(t, name), "policy", "cpp", "python")
	testkit.Output(t, exec.Command("cmake", "-S", "onnxruntime", "-B", build, "-DPOLICY_DIR="+packages, "-DCMAKE_PREFIX_PATH="+environment,
		// This build of ONNX Runtime needs the C++ library that came with it.
		"-DCMAKE_EXE_LINKER_FLAGS=-L"+libraries+" -Wl,-rpath,"+libraries))
	testkit.Output(t, exec.Command("cmake", "--build", build))
	program := filepath.Join(build, "run_policy")
	targets := testkit.Output(t, exec.Command(program, model))
	testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/standing_targets.py", model, targets))
	wantRefusal(t, exec.Command(program, testkit.StampedRealModel(t, "unitree_lab_g1")))
}
