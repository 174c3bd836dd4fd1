package onnxfile_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

func partOf(name string, model *onnxfile.Model) onnxfile.Part {
	return onnxfile.Part{Name: name, Model: model, Inputs: model.Inputs(), Outputs: model.Outputs()}
}

// oneNode is a network of one operator, which may be in a domain as in "com.example.Step".
func oneNode(t *testing.T, name, operator string, version int64) onnxfile.Part {
	sets := []*onnxpb.OperatorSet{{Version: &version}}
	node := &onnxpb.Node{OpType: &operator, Input: []string{"x"}, Output: []string{"y"}}
	if at := strings.LastIndex(operator, "."); at >= 0 {
		node.Domain, node.OpType = new(operator[:at]), new(operator[at+1:])
		sets = []*onnxpb.OperatorSet{{Version: new(int64(13))}, {Domain: node.Domain, Version: &version}}
	}
	model, err := onnxfile.Encode(&onnxpb.Model{IrVersion: new(int64(10)), OpsetImport: sets, Graph: &onnxpb.Graph{
		Name:   &name,
		Node:   []*onnxpb.Node{node},
		Input:  []*onnxpb.ValueInfo{testkit.Tensor("x", testkit.Float32, 1)},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("y", testkit.Float32, 1)},
	}})
	testkit.Must(t, err)
	return partOf(name, model)
}

func TestOlderNetworksComputeTheSameOnceJoined(t *testing.T) {
	const script = "testdata/networks.py"
	dir := t.TempDir()
	var changes map[string][]int64
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, testkit.PythonCommand(t, "", script, dir))), &changes))
	for operator, opsets := range changes {
		for _, opset := range opsets {
			isCovered := onnxfile.OldestOpset < opset && opset <= onnxfile.NewestOpset
			if isCovered && !slices.Contains(onnxfile.ChangedIn(operator), opset) {
				t.Errorf("ONNX changed %s in opset %d, and that is neither converted nor refused", operator, opset)
			}
		}
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.onnx"))
	var parts []onnxfile.Part
	for _, path := range paths {
		model, err := onnxfile.Read(path)
		testkit.Must(t, err)
		parts = append(parts, partOf(strings.TrimSuffix(filepath.Base(path), ".onnx"), model))
	}
	args := []string{script, dir}
	for _, opset := range []int64{7, 11, 13, 18, 23} {
		isLater := func(part onnxfile.Part) bool { return part.Model.Opset() > opset }
		older := slices.DeleteFunc(slices.Clone(parts), isLater)
		joined, err := onnxfile.Join(append(older, oneNode(t, "latest", "Tanh", opset)))
		testkit.Must(t, err)
		// What Split gives must be whole too.
		split, err := joined.Split()
		testkit.Must(t, err)
		again, err := onnxfile.Join(split)
		testkit.Must(t, err)
		if again.WeightsHash() != joined.WeightsHash() {
			t.Errorf("in opset %d, joining what was split gives another model", opset)
		}
		args = append(args, testkit.WriteFile(t, "joined.onnx", string(joined.Bytes())))
	}
	testkit.Output(t, testkit.PythonCommand(t, "", args...))
}

func TestWhatCannotBeJoinedExactlyIsRefused(t *testing.T) {
	for want, parts := range map[string][]onnxfile.Part{
		"old has opset 10, and the joined model needs 17, as new has. But its operator Resize changed in opset 11": {
			oneNode(t, "old", "Resize", 10), oneNode(t, "new", "Tanh", 17),
		},
		"only between the opsets 7 and 26": {oneNode(t, "old", "Tanh", 17), oneNode(t, "new", "Tanh", 99)},
		`new has version 2 of the operators "com.example"`: {
			oneNode(t, "old", "com.example.Step", 1), oneNode(t, "new", "com.example.Step", 2),
		},
	} {
		_, err := onnxfile.Join(parts)
		testkit.WantError(t, err, want)
	}
	// Nothing needs converting between equal opsets, known or not.
	_, err := onnxfile.Join([]onnxfile.Part{oneNode(t, "a", "Resize", 99), oneNode(t, "b", "Tanh", 99)})
	testkit.Must(t, err)
}

func TestARewrittenModelIsNotSplit(t *testing.T) {
	joined, err := onnxfile.Join([]onnxfile.Part{oneNode(t, "a", "Tanh", 13), oneNode(t, "b", "Neg", 13)})
	testkit.Must(t, err)
	for _, rewrite := range []func(*onnxpb.Graph){
		func(g *onnxpb.Graph) { g.Initializer = testkit.StarterGraph().Initializer },
		func(g *onnxpb.Graph) { g.Node = append(g.Node, testkit.StarterGraph().Node...) },
		func(g *onnxpb.Graph) { g.Node = append(g.Node, g.Node[0]) },
		func(g *onnxpb.Graph) { g.Node[0].Output, g.Node[1].Output = g.Node[1].Output, g.Node[0].Output },
		func(g *onnxpb.Graph) { g.Node[0].Attribute = nil },
	} {
		whole, err := joined.Whole()
		testkit.Must(t, err)
		rewrite(whole.Graph)
		model, err := onnxfile.Encode(whole)
		testkit.Must(t, err)
		_, err = model.Split()
		testkit.WantError(t, err, "another tool has rewritten")
	}
}
