package stamp_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestInputsOfIntegersAndBoolsAreStampedAlikeInPython(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", `
		inputs: tokens: {supplied_by: "caller", dtype: "int64", shape: [1, 9]}
		inputs: mask: {supplied_by: "caller", dtype: "bool", shape: [1, 9]}`))
	withTokens := func(elementType int32, length int64) []byte {
		graph := testkit.Perceptron(loaded, "Tanh", 4)
		for i, input := range graph.Input {
			if input.GetName() == "tokens" {
				graph.Input[i] = testkit.Tensor("tokens", elementType, 1, length)
			}
		}
		return testkit.Model(t, graph, nil)
	}
	try(t, loaded,
		attempt{model: withTokens(onnxfile.Int64, 9)},
		attempt{model: withTokens(onnxfile.Int32, 9), want: `"tokens" is int32 in the model, but int64 in the contract`},
		attempt{model: withTokens(onnxfile.Int64, 8), want: `"tokens" has the shape [1, 8] in the model`})
}

func TestEachNetworksMetadataIsCheckedAndKept(t *testing.T) {
	loaded := testkit.Several(t)
	join := func(stiffness string) (stamp.Stamped, error) {
		models := map[string]*onnxfile.Model{}
		for name, path := range testkit.Perceptrons(t, loaded, 4) {
			model, err := onnxfile.Read(path)
			testkit.Must(t, err)
			if name == "run" {
				model, err = onnxfile.Parse(testkit.Model(t, model.Graph(), map[string]string{"kp": stiffness}))
				testkit.Must(t, err)
			}
			models[name] = model
		}
		return stamp.Join(loaded.Controller, models, stamp.Options{})
	}
	_, err := join("40")
	testkit.WantError(t, err, `as the network run: the model's metadata "kp" gives 40`)
	stamped, err := join("100")
	testkit.Must(t, err)
	joined, err := onnxfile.Parse(stamped.File.Bytes())
	testkit.Must(t, err)
	if kept, _ := joined.Lookup("run/kp"); kept != "100" {
		t.Errorf("the joined model's metadata is %.200v", joined.Metadata)
	}
}
