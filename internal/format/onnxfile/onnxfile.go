// Package onnxfile reads what lockstep needs of an ONNX file, and rewrites its metadata
// without touching any other byte. Weights in other files are put inside as it is read. It also joins the models of
// several networks into one, and splits that again. It runs nothing.
package onnxfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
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

	data   []byte
	parsed *onnxpb.Model

	hashing     sync.Once
	weightsHash string
}

// Entry is one key of the metadata.
type Entry struct{ Key, Value string }

// Read opens a model.
func Read(path string) (*Model, error) { return ReadUpTo(path, MaxSize) }

// ReadUpTo opens a model, unless it has more bytes than the limit, its external data included.
func ReadUpTo(path string, limit int64) (*Model, error) {
	data, err := readFile(path, limit)
	if err != nil {
		return nil, err
	}
	model, err := Parse(data)
	if errors.Is(err, errExternal) {
		data, err = inline(data, path, limit)
		if err == nil {
			model, err = Parse(data)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	model.Path = path
	return model, nil
}

func readFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: a model must be a plain file of under 2 GiB", path)
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%s: the file has %d bytes, and the limit is %d", path, info.Size(), limit)
	}
	data := allocate(info.Size())
	return data, extent{path: path, length: info.Size()}.readInto(data)
}

// allocate first frees any large model that is no longer used, or the process would hold both for a while.
func allocate(size int64) []byte {
	const large = 32 << 20
	if size > large {
		debug.FreeOSMemory()
	}
	return make([]byte, size)
}

var errExternal = errors.New("the model has weights in another file")

// Parse reads a model from memory. It must be whole, as there is no folder to find external data in.
func Parse(data []byte) (*Model, error) {
	if countParts(data, modelType, maxNesting) > MaxParts {
		return nil, fmt.Errorf("the model has over %d nodes, names, attributes and other parts", MaxParts)
	}
	parsed, hasExternalData, err := decode(data, true)
	if err != nil {
		const damaged = "not a whole ONNX model: its %d bytes are cut short, damaged or of another format"
		return nil, fmt.Errorf(damaged, len(data))
	}
	if parsed.Graph == nil || len(parsed.OpsetImport) == 0 {
		return nil, errors.New("not a whole ONNX model: it lacks its graph or its operator set, so it may be cut short")
	}
	if hasExternalData {
		return nil, errExternal
	}
	model := &Model{data: data, parsed: parsed}
	for _, entry := range parsed.MetadataProps {
		model.Metadata = append(model.Metadata, Entry{entry.GetKey(), entry.GetValue()})
	}
	return model, nil
}

// Bytes returns the file, with any external data inside. The caller must not change it.
func (m *Model) Bytes() []byte { return m.data }

// Graph returns the parts of the graph that lockstep knows. The caller must not change them.
func (m *Model) Graph() *onnxpb.Graph { return m.parsed.Graph }

// IsStandard reports whether a domain is that of ONNX's own operators.
func IsStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// Opset returns the version of ONNX's own operators, or 0 if the model names none.
func Opset(model *onnxpb.Model) int64 {
	for _, set := range model.OpsetImport {
		if IsStandard(set.GetDomain()) {
			return set.GetVersion()
		}
	}
	return 0
}

// Opset is the function of that name.
func (m *Model) Opset() int64 { return Opset(m.parsed) }

// Whole returns a copy of the model to edit, with the fields that lockstep does not know kept. Its raw data is the
// model's own, and may be replaced but not changed.
func (m *Model) Whole() (*onnxpb.Model, error) {
	whole, _, err := decode(m.data, false)
	return whole, err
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
	for _, tensor := range m.Graph().Initializer {
		weights[tensor.GetName()] = true
	}
	return slices.DeleteFunc(describe(m.Graph().Input), func(t Tensor) bool { return weights[t.Name] })
}

// Outputs lists the tensors that the model gives.
func (m *Model) Outputs() []Tensor { return describe(m.Graph().Output) }

// TypeNames gives NumPy's name for an element type, by its number.
var TypeNames = map[int32]string{
	0: "not a tensor", 1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
	8: "string", 9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16",
}

func describe(values []*onnxpb.ValueInfo) []Tensor {
	tensors := make([]Tensor, len(values))
	for i, value := range values {
		kind := value.GetType().GetTensorType()
		tensors[i] = Tensor{Name: value.GetName(), Type: TypeNames[kind.GetElemType()]}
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

// WeightsHash is the SHA-256 of all that decides the model's answers: its graph with the
// weights, its operator sets and its functions, as they are encoded in the file.
func (m *Model) WeightsHash() string {
	m.hashing.Do(func() {
		hash := sha256.New()
		for number, field := range fields(m.data) {
			if number == graphField || number == operatorsField || number == functionsField {
				hash.Write(field)
			}
		}
		m.weightsHash = hex.EncodeToString(hash.Sum(nil))
	})
	return m.weightsHash
}

// Pieces are the bytes of a file, in order. They may be a model's own, so they must not be changed.
type Pieces [][]byte

// Bytes joins them.
func (p Pieces) Bytes() []byte { return slices.Concat(p...) }

// Reader gives them without a copy.
func (p Pieces) Reader() io.Reader {
	return io.MultiReader(lists.Map(p, func(piece []byte) io.Reader { return bytes.NewReader(piece) })...)
}

// WithMetadata returns the file with its metadata replaced.
func (m *Model) WithMetadata(entries []Entry) (Pieces, error) {
	var tail onnxpb.Model
	for _, entry := range entries {
		tail.MetadataProps = append(tail.MetadataProps, &onnxpb.Entry{Key: &entry.Key, Value: &entry.Value})
	}
	var pieces Pieces
	size := int64(proto.Size(&tail))
	for number, field := range fields(m.data) {
		if number != metadataField {
			pieces = append(pieces, field)
			size += int64(len(field))
		}
	}
	if size > MaxSize {
		return nil, errTooLarge
	}
	metadata, err := proto.Marshal(&tail)
	return append(pieces, metadata), err
}
