package builtin_test

import (
	"encoding/json"
	"io/fs"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network/builtin"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/testkit"
)

type run struct{ Inputs, Outputs []onnxfile.Tensor }

func blank(tensors []onnxfile.Tensor) []onnxfile.Tensor {
	tensors = slices.Clone(tensors)
	for i := range tensors {
		tensors[i].Data = make([]float32, len(tensors[i].Data))
	}
	return tensors
}

func agrees(t *testing.T, model *onnxfile.Model, runs []run, set *kernels.Set) (worst float64) {
	inputs, outputs := blank(runs[0].Inputs), blank(runs[0].Outputs)
	executor, err := builtin.Compile(model, inputs, outputs, set)
	testkit.Must(t, err)
	for _, run := range runs {
		for i, input := range run.Inputs {
			copy(inputs[i].Data, input.Data)
		}
		testkit.Must(t, executor.Run())
		for i, output := range run.Outputs {
			for j, want := range output.Data {
				got := outputs[i].Data[j]
				if got == want || math.IsNaN(float64(got)) && math.IsNaN(float64(want)) {
					continue
				}
				miss := math.Abs(float64(got-want)) / max(1, math.Abs(float64(want)))
				worst = max(worst, miss)
				if !(miss <= 2e-5) {
					t.Fatalf("%s: %s[%d] is %g, want %g", set.Name, output.Name, j, got, want)
				}
			}
		}
	}
	if allocations := testing.AllocsPerRun(2, func() { _ = executor.Run() }); allocations > 0 {
		t.Errorf("a run allocates %g times", allocations)
	}
	return worst
}

func TestEachOperatorAndEveryRealModelAgreeWithONNXRuntime(t *testing.T) {
	dir := t.TempDir()
	args := []string{"testdata/cases.py", dir}
	testkit.Must(t, filepath.WalkDir(testkit.Shared(t, "peers"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".onnx" {
			args = append(args, path)
		}
		return err
	}))
	testkit.Output(t, exec.Command(testkit.Python(t), args...))
	var cases []struct {
		Path string
		Runs []run
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(dir, "cases.json"))), &cases))
	untried, worst := builtin.Operators(), 0.0
	for _, c := range cases {
		t.Run(filepath.Base(c.Path), func(t *testing.T) {
			model, err := onnxfile.Read(c.Path)
			testkit.Must(t, err)
			testkit.Must(t, model.CheckFinite())
			for _, node := range model.Graph().Node {
				untried = slices.DeleteFunc(untried, func(name string) bool { return name == node.GetOpType() })
			}
			for _, set := range kernels.Supported() {
				worst = max(worst, agrees(t, model, c.Runs, set))
			}
		})
	}
	t.Logf("%d models, %d of them real, agree to %.2g", len(cases), len(args)-2, worst)
	if len(untried) > 0 {
		t.Errorf("no case has %s", untried)
	}
}
