package source

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// MaxModelSize limits an ONNX file, which is read whole.
const MaxModelSize = 512 << 20

// ReadModel opens an ONNX file, and returns its metadata as a mapping of texts.
func ReadModel(path string) (*onnxfile.Model, *Node, error) {
	if err := CheckSize(path, MaxModelSize); err != nil {
		return nil, nil, err
	}
	model, err := onnxfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	metadata := Metadata(model)
	return model, metadata, metadata.Err()
}

// Metadata gives that of a model as a mapping.
func Metadata(model *onnxfile.Model) *Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range model.Metadata {
		mapping.Content = append(mapping.Content, scalar(entry.Key), scalar(entry.Value))
	}
	metadata := &Node{Place: Place{Position: finding.Position{File: model.Path}, document: &document{}}}
	metadata.fill(mapping, 0)
	return metadata
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// Split reads a text as a list joined with commas.
func (n *Node) Split() *Node { return n.SplitAt(",") }

// SplitAt is Split for another separator.
func (n *Node) SplitAt(separator string) *Node {
	list := &Node{Place: n.Place}
	items := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range strings.SplitN(n.Text(), separator, MaxValues) {
		items.Content = append(items.Content, scalar(strings.TrimSpace(item)))
	}
	list.fill(items, 0)
	return list
}

// JSON reads a text as JSON.
func (n *Node) JSON() *Node {
	value := &Node{Place: n.Place}
	value.parse([]byte(n.Text()))
	return value
}

// Width returns the last extent of the tensor with a name, or 0 if there is none or it is left open.
func Width(tensors []onnxfile.Tensor, name string) int {
	i := slices.IndexFunc(tensors, func(tensor onnxfile.Tensor) bool { return tensor.Name == name })
	if i < 0 || len(tensors[i].Shape) == 0 {
		return 0
	}
	return int(max(0, tensors[i].Shape[len(tensors[i].Shape)-1]))
}
