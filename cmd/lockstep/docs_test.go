package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/network/builtin"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// follow does in a folder what a page says, and gives the number of steps.
func follow(t *testing.T, page, dir string) (steps int) {
	output := ""
	for _, match := range testkit.Step.FindAllStringSubmatch(testkit.ReadFile(t, testkit.Path("docs", page)), -1) {
		switch kind, text := match[1], match[2]; kind {
		case "run", "fails":
			shell := exec.Command("sh", "-ec", text)
			shell.Dir = dir
			shell.Env = append(os.Environ(), testkit.GitEnvironment...)
			var stderr strings.Builder
			shell.Stderr = &stderr
			stdout, _ := shell.Output()
			output = string(stdout)
			if code := shell.ProcessState.ExitCode(); code > 1 || (code == 1) != (kind == "fails") {
				t.Fatalf("%s exits with %d:\n%s%s", text, code, output, stderr.String())
			}
		case "output":
			if !strings.Contains(output, text) {
				t.Errorf("%s shows:\n%s\nbut the output is:\n%s", page, text, output)
			}
		default:
			testkit.Must(t, os.WriteFile(filepath.Join(dir, kind), []byte(text), 0o600))
		}
		steps++
	}
	return steps
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	dir := filepath.Dir(testkit.WriteFile(t, "policy.onnx", string(testkit.Model(t, testkit.StarterGraph(), nil))))
	if steps := follow(t, "tutorial.md", dir); steps < 8 {
		t.Errorf("only %d steps were found", steps)
	}
}

func TestThePageOnAFamilyOfModelsWorksAsWritten(t *testing.T) {
	testkit.NeedGit(t)
	starter, dir := testkit.WriteFile(t, "walk.cue", testkit.Starter(t)), t.TempDir()
	export := func(run uint64) string { return filepath.Join(dir, "exports", fmt.Sprintf("run%d.onnx", run)) }
	testkit.Must(t, os.Mkdir(filepath.Dir(export(1)), 0o700))
	for _, run := range []uint64{1, 2, 3} {
		graph := testkit.SeededPerceptron(testkit.Load(t, starter), run, "Elu", 8)
		testkit.Must(t, os.WriteFile(export(run), testkit.Model(t, graph, nil), 0o600))
	}
	testkit.Output(t, exec.Command("lockstep", "vectors", starter, "--model", export(1), "-o", filepath.Join(dir, "run.jsonl")))
	if steps := follow(t, "family.md", dir); steps < 25 {
		t.Errorf("only %d steps were found", steps)
	}
}

func TestTheTutorialsTraceShowsAnyTwoJointsSwapped(t *testing.T) {
	source, log := blocks(t, "tutorial.md", "contract.cue"), testkit.WriteFile(t, "run.jsonl", blocks(t, "tutorial.md", "run.jsonl"))
	joints := []string{"left_hip", "right_hip", "left_knee", "right_knee"}
	for i := range joints {
		for j := range i {
			swapped := slices.Clone(joints)
			swapped[i], swapped[j] = joints[j], joints[i]
			edited := strings.Replace(source, strings.Join(joints, `", "`), strings.Join(swapped, `", "`), 1)
			replay := exec.Command("lockstep", "replay", testkit.WriteFile(t, "contract.cue", edited), log)
			output, _ := replay.CombinedOutput()
			if replay.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "tick 0") {
				t.Errorf("with the joints %s: %s", swapped, output)
			}
		}
	}
}

func blocks(t *testing.T, page, mark string) string {
	return testkit.Blocks(t, testkit.Path("docs", page), mark)
}

func TestThePagesOfEachBackEndWorkAsWritten(t *testing.T) {
	python, dir := testkit.Python(t), filepath.Dir(testkit.WriteFile(t, "walk.cue", testkit.Starter(t, "// deployment", "deployment")))
	in := func(program string, args ...string) string {
		command := exec.Command(program, args...)
		command.Dir = dir
		return testkit.Output(t, command)
	}
	in("lockstep", "gen", "walk.cue", "--lang", "python,cpp", "-o", ".")
	in(python, "-c", blocks(t, "python.md", "python"))
	in("lockstep", "replay", "walk.onnx", "run.jsonl")
	in("lockstep", "bake", "walk.cue", "policy.onnx", "-o", "baked.onnx")
	if targets := in(python, "-c", blocks(t, "baking.md", "python")); strings.Count(targets, "\n") != 3 {
		t.Error(targets)
	}
	if target := in(testkit.Compile(t, dir, testkit.WriteFile(t, "main.cpp", blocks(t, "cpp.md", "cpp")))); target != "-0.15\n0\nthe state is stale: its age is not within 0.1 s (value 0.5)\n" {
		t.Error(target)
	}
}

func TestTheTrainingPageWorksAsWritten(t *testing.T) {
	clip, contract := testkit.Shared(t, "peers", "protomotions_g1", "clip.csv"), testkit.WriteFile(t, "tracker.cue", blocks(t, "training.md", "cue"))
	dir := testkit.Generate(t, filepath.Dir(contract), testkit.Load(t, contract), "tracker", "python")
	testkit.Output(t, exec.Command("lockstep", "motion", "resample", clip, "--contract", contract, "-o", filepath.Join(dir, "clip.csv")))
	program := testkit.PythonCommand(t, dir, "-c", blocks(t, "training.md", "python"))
	program.Dir = dir
	if output := testkit.Output(t, program); !strings.HasPrefix(output, "tensor(5.4") || !strings.HasSuffix(output, "tensor(1.)\n") {
		t.Error(output)
	}
}

func TestTheRuntimesPageWorksAsWritten(t *testing.T) {
	loaded := testkit.LoadText(t, blocks(t, "tutorial.md", "contract.cue"))
	model := testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 8), nil))
	program := exec.Command(filepath.Join(t.TempDir(), "robot.exe"))
	testkit.Output(t, exec.Command("go", "build", "-o", program.Path, testkit.WriteFile(t, "main.go", blocks(t, "runtime.md", "go"))))
	program.Dir = filepath.Dir(model)
	// On a busy machine, missed deadlines may be the reason.
	if output := testkit.Output(t, program); !strings.HasPrefix(output, "stopped: ") || !strings.Contains(output, "context deadline exceeded") {
		t.Error(output)
	}
	traces, _ := filepath.Glob(filepath.Join(program.Dir, "run-*.jsonl"))
	testkit.Output(t, exec.Command("lockstep", "replay", model, traces[0], "--model", model))
	if listed := strings.Fields(blocks(t, "runtime.md", "operators")); !slices.Equal(listed, builtin.Operators()) {
		t.Errorf("the operators are %s", builtin.Operators())
	}
}

func TestTheReadmeShowsARealDiff(t *testing.T) {
	shown := strings.SplitN(blocks(t, "../README.md", "diff"), "\n", 2)
	command := exec.Command("lockstep", strings.Fields(shown[0])[2:]...)
	command.Dir = testkit.Path()
	if output, _ := command.Output(); string(output) != shown[1] {
		t.Errorf("the README is stale, as the output is:\n%s", output)
	}
}

func TestTheDemonstrationsPageWorksAsWritten(t *testing.T) {
	loaded := testkit.LoadText(t, blocks(t, "demonstrations.md", "cue"))
	model := testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Elu", 2), nil))
	dir := testkit.Generate(t, filepath.Dir(model), loaded, "arms", "python")
	program := testkit.PythonCommand(t, dir, "-c", blocks(t, "demonstrations.md", "python"))
	program.Dir = dir
	testkit.Output(t, program)
	if output := testkit.Output(t, exec.Command("lockstep", "replay", model, filepath.Join(dir, "run.jsonl"), "--model", model)); strings.Contains(output, "not compared") {
		t.Error(output)
	}
}

func TestThePageOnSeveralNetworksWorksAsWritten(t *testing.T) {
	text := testkit.SeveralNetworks(t)
	if excerpt := blocks(t, "networks.md", "excerpt"); !strings.Contains(strings.ReplaceAll(text, "\n\t", "\n"), excerpt) {
		t.Errorf("the example does not have\n%s", excerpt)
	}
	contract := testkit.WriteFile(t, "networks.cue", text)
	loaded := testkit.Load(t, contract)
	dir := testkit.Generate(t, filepath.Dir(contract), loaded, "three_networks", "python")
	for network, path := range testkit.Perceptrons(t, loaded, 4) {
		testkit.Must(t, os.Rename(path, filepath.Join(dir, network+".onnx")))
	}
	in := func(command *exec.Cmd) string {
		command.Dir = dir
		return testkit.Output(t, command)
	}
	in(exec.Command("lockstep", strings.Fields(blocks(t, "networks.md", "stamp"))[1:]...))
	in(testkit.PythonCommand(t, dir, "-c", blocks(t, "networks.md", "python")))
	if output := in(exec.Command("lockstep", "replay", "joined.onnx", "run.jsonl", "--model", "joined.onnx")); strings.Contains(output, "not compared") {
		t.Error(output)
	}
}

func TestTheGalleryHasEveryReadyContract(t *testing.T) {
	gallery := testkit.ReadFile(t, testkit.Path("docs", "gallery.md"))
	ready, err := filepath.Glob(testkit.Path("contracts", "*.cue"))
	testkit.Must(t, err)
	for _, path := range ready {
		if !strings.Contains(gallery, "(../contracts/"+filepath.Base(path)+")") {
			t.Errorf("the gallery lacks %s", filepath.Base(path))
		}
	}
}

func TestTheVariantsOnTheContractsPageAreWhatTheySay(t *testing.T) {
	dir := filepath.Dir(testkit.WriteFile(t, "walk.cue", testkit.Starter(t)))
	variant := func(mark string) *pb.Contract {
		path := filepath.Join(dir, mark+".cue")
		testkit.Must(t, os.WriteFile(path, []byte(blocks(t, "contracts.md", mark)), 0o600))
		return testkit.Load(t, path).Contract
	}
	for want, got := range map[string][]string{
		"base_lin_vel base_ang_vel projected_gravity joint_pos_rel joint_vel previous_action": contract.Names(
			variant("variant").Inputs[0].Terms),
		"left_hip left_knee right_hip right_knee waist": contract.MotorOrder(variant("lists")),
		"left_hip right_hip left_knee right_knee":       variant("lists").PolicyJoints,
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheFirstWalkWorksAsWritten(t *testing.T) {
	testkit.Python(t)
	if steps := follow(t, "first-walk.md", t.TempDir()); steps < 9 {
		t.Errorf("only %d steps were found", steps)
	}
}

func TestThePagesOnRobotsWorkAsWritten(t *testing.T) {
	t.Parallel()
	if steps := follow(t, "hardware.md", t.TempDir()); steps < 2 {
		t.Errorf("only %d steps were followed", steps)
	}
	// The program needs a robot, so it is only built.
	source := testkit.WriteFile(t, "main.go", blocks(t, "robot.md", "go"))
	testkit.Output(t, exec.Command("go", "build", "-o", filepath.Join(t.TempDir(), "program"), source))
}
