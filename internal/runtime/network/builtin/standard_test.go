package builtin_test

import (
	"encoding/json"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network/builtin"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/testkit"
)

type tensorBits struct {
	Name  string
	Shape []int64
	Bits  []uint32
}

func (t tensorBits) tensor() onnxfile.Tensor {
	return onnxfile.Tensor{Name: t.Name, Shape: t.Shape, Data: lists.Map(t.Bits, math.Float32frombits)}
}

func TestONNXsOwnCasesAreRefusedOrPassed(t *testing.T) {
	dir := t.TempDir()
	untried := builtin.Operators()
	testkit.Output(t, exec.Command(testkit.Python(t), append([]string{"testdata/standard.py", dir}, untried...)...))
	var cases []struct {
		Path            string
		Inputs, Outputs []tensorBits
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(dir, "cases.json"))), &cases))
	passed := 0
	for _, c := range cases {
		model, err := onnxfile.Read(c.Path)
		testkit.Must(t, err)
		want := run{lists.Map(c.Inputs, tensorBits.tensor), lists.Map(c.Outputs, tensorBits.tensor)}
		executor, err := builtin.Compile(model, want.Inputs, blank(want.Outputs), kernels.Fastest())
		if _, misfit := errors.AsType[builtin.Misfit](err); misfit {
			t.Errorf("%s is called a misfit: %v", filepath.Base(c.Path), err)
		}
		if err == nil {
			err = executor.Run()
		}
		if err != nil {
			t.Logf("%s: %v", filepath.Base(c.Path), err)
			continue
		}
		t.Run(filepath.Base(c.Path), func(t *testing.T) { agrees(t, model, []run{want}, kernels.Fastest()) })
		passed++
		for _, node := range model.Graph().Node {
			untried = slices.DeleteFunc(untried, func(name string) bool { return name == node.GetOpType() })
		}
	}
	t.Logf("%d of %d cases run", passed, len(cases))
	// The cases of these two all have several steps or sequences.
	if !slices.Equal(untried, []string{"GRU", "LSTM"}) {
		t.Errorf("no case that runs has %s", untried)
	}
}
