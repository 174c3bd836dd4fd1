package examples

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestThePupWalksInGeneratedPython(t *testing.T) {
	packages := testkit.Generate(t, t.TempDir(), testkit.Pup(t), "pup", "python")
	walk := func(model string) *exec.Cmd {
		return testkit.PythonCommand(t, packages, "python/walk.py", model, testkit.PupFile("scene.xml"))
	}
	output := testkit.Output(t, walk(testkit.StampedPup(t, "")))
	if metres, _ := strconv.ParseFloat(strings.Fields(output)[1], 64); metres < 4 || metres > 5.5 {
		t.Error(output)
	}
	wantRefusal(t, walk(testkit.StampedPup(t, "action: scale: 0.5")))
}

func TestTheLibraryRunsThePupAndStopsIt(t *testing.T) {
	output := testkit.Output(t, exec.Command("go", "run", "./library", testkit.StampedPup(t, "")))
	if !regexp.MustCompile(`^(.*Kp 12; stopped: <nil>\n){2}.*Kp 0; stopped: the base is tilted`).MatchString(output) {
		t.Error(output)
	}
}

func wantRefusal(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "another contract") {
		t.Errorf("%v: %s", command.ProcessState, output)
	}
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

	// The robot program runs in real time, beside other tests.
	patient := testkit.LoadText(t, `extends: "lockstep.cue/contract/`+name+`.cue", contract: deployment: guards: missed_deadlines: 1000`)
	testkit.Generate(t, packages, patient, "policy", "cpp")
	testkit.Output(t, exec.Command("cmake", "-DPOLICY_MAIN=robot.cpp", build))
	testkit.Output(t, exec.Command("cmake", "--build", build))
	trace := filepath.Join(t.TempDir(), "run.jsonl")
	said := testkit.Output(t, exec.Command(program, model, trace))
	report := testkit.Replay(t, model, trace, "--model", model, "--deployment", testkit.WriteFile(t, "robot.cue",
		"import \"lockstep.cue/robot/g1\"\ndeployment: {robot: g1.#LegsOnly, guards: missed_deadlines: 1000}"))
	if !strings.Contains(said, "on its way to the start pose\nrunning\n") || report.Findings != nil || report.Ticks-report.StoppedTicks != 31 {
		t.Errorf("%s%+v", said, report)
	}
}

func TestThePupsTrainerExportsAModelThatFitsItsContract(t *testing.T) {
	t.Parallel()
	packages, export := testkit.Generate(t, t.TempDir(), testkit.Pup(t), "pup", "python"), filepath.Join(t.TempDir(), "new.onnx")
	testkit.Output(t, testkit.PythonCommand(t, packages, testkit.PupFile("train.py"), export, "--iterations", "2", "--envs", "8"))
	// Only the values of the weights differ from those of the network that comes with it.
	findings := testkit.Lockstep(t, nil, "diff", testkit.PupFile("policy.onnx"), export)
	if text := findings.Error(); len(findings) != 2 || strings.Contains(text, "shape") || strings.Contains(testkit.ReadFile(t, export), ".py") {
		t.Error(text)
	}
}
