package diff_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/testkit"
)

func stored(name string, values []float32, dims ...int64) *onnxpb.Tensor {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return &onnxpb.Tensor{Name: &name, DataType: new(int32(testkit.Float32)), Dims: dims, RawData: data}
}

func node(operator, output string, inputs ...string) *onnxpb.Node {
	return &onnxpb.Node{OpType: &operator, Input: inputs, Output: []string{output}}
}

// twoLayers has 2 inputs, 3 hidden values and 1 output.
func twoLayers() *onnxpb.Graph {
	return &onnxpb.Graph{
		Name:   new("policy"),
		Input:  []*onnxpb.ValueInfo{testkit.Tensor("obs", testkit.Float32, 1, 2)},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("actions", testkit.Float32, 1, 1)},
		Node: []*onnxpb.Node{
			node("Gemm", "a", "obs", "w0", "b0"), node("Elu", "b", "a"), node("MatMul", "actions", "b", "w1"),
		},
		Initializer: []*onnxpb.Tensor{
			stored("w0", []float32{1, 2, 3, 4, 5, 6}, 2, 3),
			stored("b0", []float32{0, 3, 4}, 3),
			stored("w1", []float32{7, 8, 9}, 3, 1),
		},
	}
}

func normalize(g *onnxpb.Graph, mean float32) {
	g.Node[0].Input[0] = "scaled"
	g.Node = slices.Insert(g.Node, 0, node("Sub", "centered", "obs", "mean"), node("Div", "scaled", "centered", "std"))
	g.Initializer = append(g.Initializer, stored("mean", []float32{mean, 0}, 1, 2), stored("std", []float32{2, 2}, 1, 2))
}

func messages(t *testing.T, older, newer *diff.Source) string {
	r, err := diff.NewReport(older, newer)
	testkit.Must(t, err)
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, f.Message)
	}
	return strings.Join(lines, "\n")
}

func TestWhatDiffersInTwoGraphs(t *testing.T) {
	source := func(edit func(*onnxpb.Graph)) *diff.Source {
		graph := proto.CloneOf(twoLayers())
		edit(graph)
		model, err := onnxfile.Parse(testkit.Model(t, graph, nil))
		testkit.Must(t, err)
		return &diff.Source{Model: model}
	}
	plain, normalized := source(func(*onnxpb.Graph) {}), source(func(g *onnxpb.Graph) { normalize(g, 1) })
	for _, c := range []struct {
		older, newer *diff.Source
		want         string
	}{
		{plain, source(func(g *onnxpb.Graph) { g.Initializer[1] = stored("b0", []float32{0.5, 3, 4}, 3) }),
			"weight tensors that change: b0 by 10%; that stay the same: w0, w1"},
		{plain, source(func(g *onnxpb.Graph) { g.Initializer[2] = stored("w1", []float32{7, float32(math.NaN()), 9}, 3, 1) }),
			"weight tensors that change: w1; that stay the same: w0, b0"},
		{plain, source(func(g *onnxpb.Graph) { g.Node[1].OpType = new("Tanh") }),
			"the layers were Linear(2, 3) Elu Linear(3, 1), and are Linear(2, 3) Tanh Linear(3, 1)"},
		{plain, source(func(g *onnxpb.Graph) { g.Node[2].Output[0], g.Output[0].Name = "mean", new("mean") }),
			"the model's output actions [1, 1] becomes mean [1, 1]\nthe layers and their weights are the same"},
		{plain, source(func(g *onnxpb.Graph) {
			g.Node[2].Output[0] = "c"
			g.Node = append(g.Node, node("Clip", "actions", "c"))
		}), "beside its layers, the graph gains 1 Clip"},
		{normalized, plain, "the graph's normaliser is gone (for obs it subtracts mean, then divides by std): " +
			"the layers have the same weights, so on one side they get inputs that they were not trained on"},
		{plain, normalized, "a normaliser appears in the graph"},
		{normalized, source(func(g *onnxpb.Graph) { normalize(g, 1.5) }),
			"the statistics of the graph's normaliser change: mean by 50%"},
		// Another exporter stores the same layer transposed.
		{plain, source(func(g *onnxpb.Graph) {
			g.Initializer[0] = stored("w0", []float32{1, 4, 2, 5, 3, 6}, 3, 2)
			g.Node[0].Attribute = []*onnxpb.Attribute{{Name: new("transB"), I: new(int64(1))}}
		}), "the layers and their weights are the same, but the graph is written otherwise"},
	} {
		if got := messages(t, c.older, c.newer); !strings.HasPrefix(got, c.want) || strings.Count(got, "\n") != strings.Count(c.want, "\n") {
			t.Errorf("want %s\ngot  %s", c.want, got)
		}
	}
	if got := messages(t, plain, plain); got != "" {
		t.Error(got)
	}
}

func TestWhatDiffersInTwoSafetensors(t *testing.T) {
	source := func(secondName, data string) *diff.Source {
		header := `{"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},"` + secondName +
			`":{"dtype":"U8","shape":[2],"data_offsets":[2,4]}}`
		text := string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
		file, err := weights.Read(testkit.WriteFile(t, "model.safetensors", text))
		testkit.Must(t, err)
		return &diff.Source{Weights: file}
	}
	for want, newer := range map[string]*diff.Source{
		"": source("b", "1234"),
		"1 of 2 weights change, so the same observation gives another action: b": source("b", "1235"),
		"the list of weights gains c and loses b":                                source("c", "1234"),
	} {
		if got := messages(t, source("b", "1234"), newer); got != want {
			t.Errorf("want %s\ngot  %s", want, got)
		}
	}
}
