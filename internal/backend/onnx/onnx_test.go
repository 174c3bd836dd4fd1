package onnx_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/backend/onnx"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func graphOf(t *testing.T, loaded *load.Loaded, guarded bool) *onnxpb.Graph {
	t.Helper()
	caller := lower.Hardware(loaded.Contract)
	caller.Guarded = guarded
	data, err := bake.WithoutNetwork(loaded.Contract, caller, onnx.UsualOpset)
	testkit.Must(t, err)
	model, err := onnxfile.Parse(data)
	testkit.Must(t, err)
	return model.Graph()
}

// The time of a run follows the number of nodes outside the branches, which every run computes.
func TestGraphsStaySmall(t *testing.T) {
	for _, c := range []struct {
		name    string
		guarded bool
		most    int
	}{
		{"unitree_lab_g1", false, 33},
		{"unitree_lab_g1", true, 96},
		{"protomotions_g1", false, 59},
		{"protomotions_g1", true, 128},
	} {
		if got := len(graphOf(t, testkit.Ready(t, c.name), c.guarded).Node); got > c.most {
			t.Errorf("%s, guarded %t: %d nodes, want at most %d", c.name, c.guarded, got, c.most)
		}
	}
}

func nesting(graph *onnxpb.Graph) int {
	depths := []int{0}
	for _, node := range graph.GetNode() {
		for _, attribute := range node.Attribute {
			if attribute.G != nil {
				depths = append(depths, 1+nesting(attribute.G))
			}
		}
	}
	return slices.Max(depths)
}

func TestALongChainOfChoicesNestsOnlySoDeep(t *testing.T) {
	formula := "root_ang_vel"
	for i := range 40 {
		formula = fmt.Sprintf("select(root_ang_vel.x < %d, tanh(%s), root_ang_vel)", i, formula)
	}
	input := fmt.Sprintf("inputs: chain: terms: [{name: \"chain\", formula: %q}]", formula)
	graph := graphOf(t, testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", input)), false)
	if got := nesting(graph); got != 4 {
		t.Errorf("the graphs are %d deep, want 4", got)
	}
}
