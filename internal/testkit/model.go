package testkit

import (
	"maps"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// Float32 is ONNX's number for that element type.
const Float32 = onnxfile.Float32

// Tensor describes an input or an output of a model. An extent of -1 is left open.
func Tensor(name string, elementType int32, shape ...int64) *onnxpb.ValueInfo {
	dims := &onnxpb.Shape{}
	for _, extent := range shape {
		dim := &onnxpb.Dimension{DimValue: &extent}
		if extent < 0 {
			dim = &onnxpb.Dimension{DimParam: new("batch")}
		}
		dims.Dim = append(dims.Dim, dim)
	}
	tensorType := &onnxpb.TensorType{ElemType: &elementType, Shape: dims}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: tensorType}}
}

// Model returns an ONNX file around a graph.
func Model(t testing.TB, graph *onnxpb.Graph, metadata map[string]string) []byte {
	t.Helper()
	model := &onnxpb.Model{
		IrVersion:   new(int64(8)),
		Graph:       graph,
		OpsetImport: []*onnxpb.OperatorSet{{Version: new(int64(13))}},
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		model.MetadataProps = append(model.MetadataProps, &onnxpb.Entry{Key: &key, Value: new(metadata[key])})
	}
	data, err := proto.Marshal(model)
	Must(t, err)
	return data
}

// StarterGraph has the tensors of the starter contract, and answers with zeros.
func StarterGraph() *onnxpb.Graph {
	return &onnxpb.Graph{
		Name:   new("weights of zero"),
		Input:  []*onnxpb.ValueInfo{Tensor("obs", Float32, -1, 21)},
		Output: []*onnxpb.ValueInfo{Tensor("actions", Float32, -1, 4)},
		Node:   []*onnxpb.Node{{OpType: new("MatMul"), Input: []string{"obs", "matrix"}, Output: []string{"actions"}}},
		Initializer: []*onnxpb.Tensor{
			{Name: new("matrix"), DataType: new(int32(Float32)), Dims: []int64{21, 4}, RawData: make([]byte, 4*21*4)},
		},
	}
}
