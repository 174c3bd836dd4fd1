// Package onnxfile reads what lockstep needs of an ONNX file, and rewrites its metadata
// without touching any other byte.
package onnxfile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/onnxfile/onnxpb"
)

// MaxSize is protobuf's own limit on a file.
const MaxSize = math.MaxInt32

// maxNesting leaves room for about 30 graphs inside one another.
const maxNesting = 100

// Field numbers of a model.
const (
	graphField     = 7
	operatorsField = 8
	metadataField  = 14
	functionsField = 25
)

// Model is an ONNX file.
type Model struct {
	// Path is where it was read from.
	Path     string
	Metadata []Entry

	data  []byte
	graph *onnxpb.Graph
}

// Entry is one key of the metadata.
type Entry struct{ Key, Value string }

// Tensor describes an input or an output.
type Tensor struct {
	Name string
	// Type is the element type as NumPy spells it.
	Type string
	// Shape holds -1 for an extent that is left open. It is nil if even the rank is.
	Shape []int64
}

// GetName returns the tensor's name.
func (t Tensor) GetName() string { return t.Name }

// Read opens a model.
func Read(path string) (*Model, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: a model must be a plain file of under 2 GiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	model, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	model.Path = path
	return model, nil
}

// Parse reads a model from memory.
func Parse(data []byte) (*Model, error) {
	var parsed onnxpb.Model
	if err := (proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxNesting}).Unmarshal(data, &parsed); err != nil {
		return nil, fmt.Errorf("not a whole ONNX model: its %d bytes are cut short, damaged or of another format", len(data))
	}
	if parsed.Graph == nil || len(parsed.OpsetImport) == 0 {
		return nil, errors.New("not a whole ONNX model: it lacks its graph or its operator set, so it may be cut short")
	}
	nodes := parsed.Graph.Node
	for _, function := range parsed.Functions {
		nodes = append(nodes, function.Node...)
	}
	if name, outside := externalTensor(&onnxpb.Graph{Node: nodes, Initializer: parsed.Graph.Initializer, SparseInitializer: parsed.Graph.SparseInitializer}); outside {
		return nil, fmt.Errorf("the weights %q are in another file, where a stamp cannot vouch for them. Put them inside, in Python: onnx.save(onnx.load(path), new_path)", name)
	}
	model := &Model{data: data, graph: parsed.Graph}
	for _, entry := range parsed.MetadataProps {
		model.Metadata = append(model.Metadata, Entry{entry.GetKey(), entry.GetValue()})
	}
	return model, nil
}

func externalTensor(graph *onnxpb.Graph) (name string, found bool) {
	tensors := slices.Clone(graph.GetInitializer())
	for _, sparse := range graph.GetSparseInitializer() {
		tensors = append(tensors, sparse.Values, sparse.Indices)
	}
	for _, node := range graph.GetNode() {
		for _, attribute := range node.Attribute {
			tensors = append(append(tensors, attribute.T), attribute.Tensors...)
			for _, inner := range append([]*onnxpb.Graph{attribute.G}, attribute.Graphs...) {
				if name, found := externalTensor(inner); found {
					return name, true
				}
			}
		}
	}
	for _, tensor := range tensors {
		if len(tensor.GetExternalData()) > 0 {
			return tensor.GetName(), true
		}
	}
	return "", false
}

// Whole returns a copy of the model to edit, with the fields that lockstep does not know kept.
func (m *Model) Whole() (*onnxpb.Model, error) {
	whole := &onnxpb.Model{}
	return whole, proto.Unmarshal(m.data, whole)
}

// Lookup returns the last value of a metadata key, as ONNX Runtime does.
func (m *Model) Lookup(key string) (string, bool) {
	for _, entry := range slices.Backward(m.Metadata) {
		if entry.Key == key {
			return entry.Value, true
		}
	}
	return "", false
}

// Inputs lists the tensors that a caller must supply. Old exporters list the weights too; those are left out.
func (m *Model) Inputs() []Tensor {
	weights := map[string]bool{}
	for _, tensor := range m.graph.Initializer {
		weights[tensor.GetName()] = true
	}
	return slices.DeleteFunc(describe(m.graph.Input), func(t Tensor) bool { return weights[t.Name] })
}

// Outputs lists the tensors that the model gives.
func (m *Model) Outputs() []Tensor { return describe(m.graph.Output) }

var typeNames = map[int32]string{
	0: "not a tensor", 1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
	8: "string", 9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16",
}

func describe(values []*onnxpb.ValueInfo) []Tensor {
	tensors := make([]Tensor, len(values))
	for i, value := range values {
		kind := value.GetType().GetTensorType()
		tensors[i] = Tensor{Name: value.GetName(), Type: typeNames[kind.GetElemType()]}
		if tensors[i].Type == "" {
			tensors[i].Type = fmt.Sprintf("ONNX type %d", kind.GetElemType())
		}
		if kind.GetShape() != nil {
			tensors[i].Shape = []int64{}
		}
		for _, dim := range kind.GetShape().GetDim() {
			extent := int64(-1)
			if dim.DimValue != nil {
				extent = dim.GetDimValue()
			}
			tensors[i].Shape = append(tensors[i].Shape, extent)
		}
	}
	return tensors
}

// fields yields each top-level field's number and its bytes, tag included. Parse has checked the framing.
func (m *Model) fields() iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := m.data; len(rest) > 0; {
			number, _, length := protowire.ConsumeField(rest)
			if length < 0 || !yield(number, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// WeightsHash is the SHA-256 of all that decides the model's answers: its graph with the
// weights, its operator sets and its functions, as they are encoded in the file.
func (m *Model) WeightsHash() string {
	hash := sha256.New()
	for number, field := range m.fields() {
		if number == graphField || number == operatorsField || number == functionsField {
			hash.Write(field)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// WithMetadata returns the file with its metadata replaced.
func (m *Model) WithMetadata(entries []Entry) ([]byte, error) {
	out := make([]byte, 0, len(m.data))
	for number, field := range m.fields() {
		if number != metadataField {
			out = append(out, field...)
		}
	}
	var tail onnxpb.Model
	for _, entry := range entries {
		tail.MetadataProps = append(tail.MetadataProps, &onnxpb.Entry{Key: &entry.Key, Value: &entry.Value})
	}
	return proto.MarshalOptions{}.MarshalAppend(out, &tail)
}
