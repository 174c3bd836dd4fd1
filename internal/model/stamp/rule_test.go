package stamp_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

// The names hold placeholders, which a message must show as they are.
func TestPythonGivesTheCommandsMessages(t *testing.T) {
	loaded := testkit.LoadText(t, strings.ReplaceAll(testkit.Starter(t), "inputs: obs:", `inputs: "${found}$":`))
	graph := testkit.StarterGraph()
	graph.Input[0] = testkit.Tensor("${found}$", testkit.Float32, -1, 22)
	graph.Output[0].Name = new("${first}")
	model := testkit.Model(t, graph, map[string]string{
		"dof_names": "left_hip,left_knee,right_hip,right_knee",
		"kp":        "[100, 100, 150, 150]",
		"kd":        "[2, 2]",
	})
	_, err := apply(loaded, model, big.NewRat(60, 1))
	testkit.WantError(t, err, `the input "${found}$" has the shape [any, 22]`)
	testkit.WantError(t, err, `its outputs are "${first}"`)

	findings, _ := errors.AsType[finding.List](err)
	var want []string
	for _, f := range findings {
		text := f.Message
		if f.Hint != "" {
			text += ": " + f.Hint
		}
		want = append(want, fmt.Sprintf("%s (%s);", text, f.Kind))
	}
	if len(want) != 6 {
		t.Fatalf("want 6 findings, got: %v", err)
	}
	t.Run("python", func(t *testing.T) {
		packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
		path := testkit.WriteFile(t, "model.onnx", string(model))
		got := testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/stamp_each.py", path, "60"))
		if strings.TrimSpace(got) != strings.Join(want, " ") {
			t.Errorf("Python says %q, and the command: %v", got, err)
		}
	})
}

func TestAConstantGoesByTheNameOfItsOutput(t *testing.T) {
	const tensorAttribute = 4
	infinity := &onnxpb.Tensor{DataType: new(int32(testkit.Float32)), FloatData: []float32{float32(math.Inf(1))}}
	bound := node("Constant", "bound")
	bound.Attribute = []*onnxpb.Attribute{{Name: new("value"), Type: new(int32(tensorAttribute)), T: infinity}}
	var attempts []attempt
	for user, want := range map[string]string{"Min": "", "Add": `"bound" hold +Inf`} {
		graph := testkit.StarterGraph()
		graph.Node = []*onnxpb.Node{
			bound,
			// The operand that is left out has no name, and nor has the constant's tensor.
			node("Gemm", "product", "obs", "matrix", ""),
			node(user, "actions", "product", "bound"),
		}
		attempts = append(attempts, attempt{model: testkit.Model(t, graph, nil), want: want})
	}
	try(t, testkit.LoadText(t, testkit.Starter(t)), attempts...)
}
