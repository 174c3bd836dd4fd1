package python_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

var moreTasks = flag.String("playground", "", "further tasks of MuJoCo Playground to capture, with commas between them")

// playgroundUser keeps what JAX compiles beside the environments, as that takes minutes, and Python's bytecode too.
func playgroundUser(t *testing.T) user {
	u := userOf(t, testkit.Installed(t, "LOCKSTEP_PLAYGROUND_PYTHON", "Python with MuJoCo Playground"))
	cache, err := os.UserCacheDir()
	testkit.Must(t, err)
	u.environment = append(u.environment,
		"JAX_COMPILATION_CACHE_DIR="+filepath.Join(cache, "lockstep", "jax"), "JAX_PLATFORMS=cpu", "PYTHONDONTWRITEBYTECODE=")
	return u
}

// meanModel is a policy for the cart-pole, whose action is the mean of its observation.
func meanModel(t *testing.T) []byte {
	graph := testkit.StarterGraph()
	graph.Input = []*onnxpb.ValueInfo{testkit.Tensor("obs", testkit.Float32, 1, 5)}
	graph.Output = []*onnxpb.ValueInfo{testkit.Tensor("continuous_actions", testkit.Float32, 1, 1)}
	graph.Node = []*onnxpb.Node{{OpType: new("ReduceMean"), Input: []string{"obs"}, Output: []string{"continuous_actions"}}}
	graph.Initializer = nil
	return testkit.Model(t, graph, nil)
}

func TestPlayground(t *testing.T) {
	u := playgroundUser(t)
	for _, task := range strings.FieldsFunc("CartpoleBalance,"+*moreTasks, func(r rune) bool { return r == ',' }) {
		u.wants(t, 0, "the robot must supply", "lockstep", "capture", "--playground", task, "--no-meshes", "-o", task)
		u.wants(t, 0, "192 ticks", "lockstep", "replay", task+"/contract.cue", task+"/trace.jsonl", "--via", "go")
	}
	u.wants(t, 2, "neither --mjlab nor --motion", "lockstep", "capture", "--playground", "A", "--mjlab", "B", "-o", "c")
	u.wants(t, 2, "is for a task of --playground", "lockstep", "capture", "--no-meshes", "--mjlab", "B", "-o", "c")

	testkit.Must(t, os.WriteFile(filepath.Join(u.dir, "mean.onnx"), meanModel(t), 0o600))
	cases := testkit.Path("python", "tests", "playground_cases.py")
	t.Log(testkit.Output(t, u.command(u.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings", cases)))

	for robot, want := range map[string][]string{
		"go1": {string(finding.Clip), string(finding.LastAction)},
		"g1":  {string(finding.Clip), string(finding.LastAction), string(finding.Phase)},
	} {
		u.wants(t, 0, "192 ticks", "lockstep", "replay", robot+"/contract.cue", robot+"/trace.jsonl", "--via", "go")
		deployed := testkit.Path("contracts", "playground_"+robot+".cue")
		var result struct{ Findings finding.List }
		output, _ := u.command("lockstep", "diff", "--json", deployed, robot+"/contract.cue").Output() // it finds some
		testkit.Must(t, json.Unmarshal(output, &result))
		var kinds []string
		for _, f := range result.Findings {
			if f.Class == "behavior" || f.Class == "weights" {
				kinds = append(kinds, string(f.Kind))
			}
		}
		slices.Sort(kinds)
		if !slices.Equal(slices.Compact(kinds), want) {
			t.Errorf("%s: training and the deploy script differ in %q, want %q", robot, kinds, want)
		}
	}
}

func TestTheJAXExampleInPlayground(t *testing.T) {
	u := playgroundUser(t)
	example := testkit.Path("examples", "playground")
	u.wants(t, 0, "package go1", "lockstep", "gen", filepath.Join(example, "go1.cue"), "--lang", "python", "-o", ".")
	testkit.Must(t, os.WriteFile(filepath.Join(u.dir, "with_contract.py"), []byte(testkit.ReadFile(t, filepath.Join(example, "with_contract.py"))), 0o600))
	cases := testkit.Path("python", "tests", "playground_example.py")
	t.Log(testkit.Output(t, u.command(u.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings", cases)))
}
