package stamp_test

import (
	"bytes"
	"errors"
	"math/big"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	lab "github.com/lockstep/lockstep/bench/generated/unitree_lab_g1"
	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
)

// attempt is a model to stamp, and a part of the refusal, if one is due.
type attempt struct {
	model     []byte
	trainedHz *big.Rat
	want      string
	// path stands in for model, if the model has files beside it.
	path string
}

func applyToFile(loaded *load.Loaded, path string, trainedHz *big.Rat) ([]byte, error) {
	model, err := onnxfile.Read(path)
	if err != nil {
		return nil, err
	}
	return apply(loaded, model.Bytes(), trainedHz)
}

// try stamps each model with the command's code, and then wants the same file, or the same kinds of refusal, from Python.
func try(t *testing.T, loaded *load.Loaded, attempts ...attempt) {
	t.Helper()
	args, results, refusals := []string{"testdata/stamp_each.py"}, make([][]byte, len(attempts)), make([]error, len(attempts))
	for i, a := range attempts {
		if a.path == "" {
			a.path = testkit.WriteFile(t, "model.onnx", string(a.model))
		}
		results[i], refusals[i] = applyToFile(loaded, a.path, a.trainedHz)
		if a.want == "" {
			testkit.Must(t, refusals[i])
		} else {
			testkit.WantError(t, refusals[i], a.want)
		}
		args = append(args, a.path, "")
		if a.trainedHz != nil {
			args[len(args)-1] = a.trainedHz.RatString()
		}
	}
	t.Run("python", func(t *testing.T) {
		packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
		lines := strings.Split(testkit.Output(t, testkit.PythonCommand(t, packages, args...)), "\n")
		for i, refusal := range refusals {
			if refusal == nil && (lines[i] != "" || !sameStamp(t, loaded, []byte(testkit.ReadFile(t, args[1+2*i]+".stamped")), results[i])) {
				t.Errorf("model %d is not stamped as the command stamps it: %s", i, lines[i])
			}
			if refusal != nil && (lines[i] == "" || !slices.Equal(kindsIn(lines[i]), kindsOf(refusal))) {
				t.Errorf("Python says %q, and the command: %v", lines[i], refusal)
			}
		}
	})
}

// sameStamp allows the test vectors to differ by the executors' rounding.
func sameStamp(t *testing.T, loaded *load.Loaded, files ...[]byte) bool {
	for i, file := range files {
		model, err := onnxfile.Parse(file)
		testkit.Must(t, err)
		if at := slices.IndexFunc(model.Metadata, func(e onnxfile.Entry) bool { return e.Key == stamp.VectorsKey }); at >= 0 {
			n, err := stamp.Network(loaded.Controller, model, network.Options{})
			testkit.Must(t, err)
			testkit.Must(t, stamp.ReplayVectors(model, n))
			model.Metadata[at].Value = strconv.Itoa(strings.Count(model.Metadata[at].Value, "offset"))
			file, err := model.WithMetadata(model.Metadata)
			testkit.Must(t, err)
			files[i] = file.Bytes()
		}
	}
	return bytes.Equal(files[0], files[1])
}

func kindsIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\([a-z-]+\);`).FindAllString(text, -1))))
}

func kindsOf(refusal error) []string {
	findings, _ := errors.AsType[finding.List](refusal)
	text := ""
	for _, f := range findings {
		text += "(" + string(f.Kind) + ");"
	}
	return kindsIn(text)
}

func TestPythonReplacesOnlyLockstepsFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux leaves nothing after SIGKILL")
	}
	graph := testkit.StarterGraph()
	moveOut(graph.Initializer[0], "location", "w.data")
	packages := testkit.Generate(t, t.TempDir(), testkit.LoadText(t, testkit.Starter(t)), "policy", "python")
	model := modelWithData(t, testkit.Model(t, graph, nil))
	testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/own_files.py", model))
}

func TestAModelStampedInPythonIsCheckedAlikeInEachLanguage(t *testing.T) {
	plain := testkit.WriteFile(t, "plain.onnx", testkit.ReadFile(t, testkit.RealModel(t, "unitree_lab_g1")))
	packages := testkit.Generate(t, t.TempDir(), testkit.Ready(t, "unitree_lab_g1"), "policy", "python", "cpp")
	testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/stamp_each.py", plain, ""))
	stamped := []byte(testkit.ReadFile(t, plain+".stamped"))
	changed := bytes.Clone(stamped)
	changed[len(changed)/2]++
	other := testkit.LoadText(t, `extends: "lockstep.cue/contract/unitree_lab_g1.cue", contract: deployment: zero: left_knee_joint: 0.5`)
	network, err := onnxfile.Parse(stamped)
	testkit.Must(t, err)
	pieces, err := bake.Model(other.Controller, network, lower.Hardware(other.Contract), stamp.Options{})
	testkit.Must(t, err)
	baked := pieces.Bytes()
	try(t, other, attempt{model: baked, want: "baked already"})
	checker := testkit.Compile(t, packages, filepath.Join("testdata", "check.cpp"))
	for want, model := range map[string][]byte{
		lab.Fingerprint:        stamped,
		"not stamped":          []byte(testkit.ReadFile(t, plain)),
		"another contract":     []byte(testkit.ReadFile(t, testkit.StampedRealModel(t, "playground_g1"))),
		"cut short":            stamped[:len(stamped)/2],
		"weights have changed": changed,
		"another robot's":      baked,
	} {
		path, inGo := testkit.WriteFile(t, "model.onnx", string(model)), "accepted "+lab.Fingerprint
		if err := lab.CheckModel(model); err != nil {
			inGo = err.Error()
		}
		for language, said := range map[string]string{
			"Go": inGo, "C++": testkit.Output(t, exec.Command(checker, path)), "Python": testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/check.py", path)),
		} {
			if !strings.Contains(said, want) || strings.HasPrefix(said, "accepted") != (want == lab.Fingerprint) {
				t.Errorf("want %q, but %s says: %s", want, language, said)
			}
		}
	}
}

func TestPythonWritesAndKeepsNotesAsTheCommandDoes(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	file := testkit.Model(t, testkit.StarterGraph(), nil)
	path := testkit.WriteFile(t, "model.onnx", string(file))
	const program = `import policy, sys
policy.stamp_model(sys.argv[1], sys.argv[1] + ".1", notes={"run": 2041, "gone": "soon", "é": "a=b"})
policy.stamp_model(sys.argv[1] + ".1", sys.argv[1] + ".2", notes={"gone": "", "commit": "abc"})`
	testkit.Output(t, testkit.PythonCommand(t, testkit.Generate(t, t.TempDir(), loaded, "policy", "python"), "-c", program, path))
	model, err := onnxfile.Parse(file)
	testkit.Must(t, err)
	want, err := stamp.Apply(loaded.Controller, model, stamp.Options{Notes: map[string]string{"run": "2041", "commit": "abc", "é": "a=b"}})
	testkit.Must(t, err)
	if !sameStamp(t, loaded, []byte(testkit.ReadFile(t, path+".2")), want.File.Bytes()) {
		t.Error("the stamps differ")
	}
}
