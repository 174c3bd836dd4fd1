package onnxfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// IsJoined reports whether Join made the model.
func (m *Model) IsJoined() bool { return m.Graph().GetName() == joinedGraph }

var errRewritten = errors.New("another tool has rewritten the graph that joins the networks: " +
	"run that tool on each network's own file, and stamp those")

// Split is the inverse of Join: it gives each network as a model of its own, with its own names and metadata.
func (m *Model) Split() ([]Part, error) {
	whole, err := m.Whole()
	if err != nil {
		return nil, err
	}
	if len(whole.Graph.Initializer)+len(whole.Graph.SparseInitializer) > 0 {
		return nil, errRewritten
	}
	var parts []Part
	for _, node := range whole.Graph.Node {
		name := node.GetName()
		isRepeated := slices.ContainsFunc(parts, func(part Part) bool { return part.Name == name })
		if isRepeated || !holdsNetwork(node) {
			return nil, errRewritten
		}
		model, err := Encode(extract(whole, node))
		if err != nil {
			return nil, err
		}
		model.Path = m.Path
		parts = append(parts, Part{Name: name, Model: model, Inputs: model.Inputs(), Outputs: model.Outputs()})
	}
	return parts, nil
}

// holdsNetwork reports whether a node is connected as Join left it, so that its branch alone computes the same.
func holdsNetwork(node *onnxpb.Node) bool {
	name := node.GetName()
	branch := Attribute(node, thenBranch).GetG()
	isSame := func(outer string, inner *onnxpb.ValueInfo) bool {
		own, isOwn := strings.CutPrefix(outer, outerPrefix(name))
		return isOwn && inner.GetName() == innerPrefix(name)+own
	}
	return node.GetOpType() == "If" && slices.Equal(node.Input, []string{RunPrefix + name}) &&
		branch != nil && slices.EqualFunc(node.Output, branch.Output, isSame)
}

// extract moves a network out of a joined model.
func extract(joined *onnxpb.Model, node *onnxpb.Node) *onnxpb.Model {
	outer, inner := outerPrefix(node.GetName()), innerPrefix(node.GetName())
	graph := Attribute(node, thenBranch).G
	model := &onnxpb.Model{IrVersion: joined.IrVersion, OpsetImport: joined.OpsetImport, Graph: graph}
	// Two networks that are the same then have the same hash.
	graph.Name = new("network")
	for _, input := range joined.Graph.Input {
		if strings.HasPrefix(input.GetName(), outer) {
			graph.Input = append(graph.Input, input)
		}
	}
	for _, entry := range joined.MetadataProps {
		if key, isOwn := strings.CutPrefix(entry.GetKey(), outer); isOwn {
			model.MetadataProps = append(model.MetadataProps, &onnxpb.Entry{Key: &key, Value: entry.Value})
		}
	}
	var others []*onnxpb.Function
	for _, function := range joined.Functions {
		if strings.HasPrefix(function.GetName(), inner) {
			model.Functions = append(model.Functions, function)
		} else {
			others = append(others, function)
		}
	}
	joined.Functions = others
	ownName := func(name string) string {
		if own, isInput := strings.CutPrefix(name, outer); isInput {
			return own
		}
		return strings.TrimPrefix(name, inner)
	}
	RenameValues(graph, ownName)
	renameNodesAndFunctions(model, ownName)
	return model
}

// GraphOf gives one network's graph, and what that calls some outputs. Its inputs go by their full names.
// The network "" is the whole model's. Any other must be one that Split has found.
func GraphOf(model *onnxpb.Graph, network string, outputs []string) (*onnxpb.Graph, []string) {
	if network == "" {
		return model, outputs
	}
	at := slices.IndexFunc(model.Node, func(node *onnxpb.Node) bool { return node.GetName() == network })
	innerName := func(full string) string {
		return innerPrefix(network) + strings.TrimPrefix(full, outerPrefix(network))
	}
	return Attribute(model.Node[at], thenBranch).G, lists.Map(outputs, innerName)
}
