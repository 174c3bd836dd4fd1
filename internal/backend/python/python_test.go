package python_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testkit"
)

// packages generates every ready contract, and some random ones.
func packages(t *testing.T) string {
	dir := t.TempDir()
	for name, loaded := range testkit.Assorted(t) {
		testkit.Generate(t, dir, loaded, name, "python")
	}
	return dir
}

func TestGeneratedCodePassesTheLinterAndTheTypeChecker(t *testing.T) {
	t.Parallel()
	dir := packages(t)
	testkit.Output(t, testkit.PythonCommand(t, dir, "-m", "ruff", "check", "--isolated", "--no-cache", "--target-version=py38", dir))
	// The repository's own programs that import a generated package are checked here too.
	testkit.Generate(t, dir, testkit.Ready(t, "unitree_lab_g1"), "policy", "python")
	testkit.Generate(t, dir, testkit.Load(t, testkit.Path("examples", "playground", "go1.cue")), "go1", "python")
	mypy := testkit.PythonCommand(t, dir, "-m", "mypy", "--strict", dir, "examples/port", "cmd/internal/verify/sim/mujoco", "cmd/internal/adopt/logs/read_bag.py", "bench/python", "tools", "python/lockstep")
	mypy.Dir = testkit.Path()
	testkit.Output(t, mypy)
	mypy = testkit.PythonCommand(t, dir, "-m", "mypy", "--strict", "--ignore-missing-imports", "examples/lerobot", "examples/playground", testkit.WriteFile(t, "episodes.py", testkit.ReadFile(t, testkit.Path("templates", "python", "episodes.py.tmpl"))))
	mypy.Dir = testkit.Path()
	testkit.Output(t, mypy)
	mypy = testkit.PythonCommand(t, testkit.Generate(t, t.TempDir(), testkit.LoadText(t, testkit.Starter(t)), "walk", "python"), "-m", "mypy", "--strict", "examples/recorder")
	mypy.Dir = testkit.Path()
	testkit.Output(t, mypy)
	pup := testkit.Generate(t, t.TempDir(), testkit.Pup(t), "pup", "python")
	mypy = testkit.PythonCommand(t, pup, "-m", "mypy", "--strict", "examples/python", testkit.PupFile("train.py"))
	mypy.Dir = testkit.Path()
	testkit.Output(t, mypy)
	lamp := testkit.Generate(t, t.TempDir(), testkit.Load(t, testkit.Path("examples", "tracker", "lamp.cue")), "policy", "python")
	mypy = testkit.PythonCommand(t, lamp, "-m", "mypy", "--strict", "examples/tracker")
	mypy.Dir = testkit.Path()
	testkit.Output(t, mypy)
}

func TestControllers(t *testing.T) {
	t.Parallel()
	dir, traces := packages(t), t.TempDir()
	suite := testkit.PythonCommand(t, dir, "testdata/controllers.py")
	suite.Env = append(suite.Env, "TRACES="+traces)
	testkit.Output(t, suite)
	for name, libraries := range map[string][]string{"unitree_gym_g1": {"numpy", "torch", "guarded"}, "protomotions_g1": {"numpy", "torch"}} {
		for _, library := range libraries {
			replay := exec.Command("go", "run", testkit.Path("cmd", "lockstep"), "replay", testkit.Path("contracts", name+".cue"), filepath.Join(traces, name+"."+library+".jsonl"))
			if output := testkit.Output(t, replay); !strings.Contains(output, "6 ticks in 2 episodes agree") {
				t.Error(output)
			}
		}
	}
}
