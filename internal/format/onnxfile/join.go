package onnxfile

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// A joined model holds several networks. Its graph is one If node for each, whose branch is the network's own graph,
// so that one session runs only the networks that are due. No network's name has any of the signs below, and
// therefore no two of these names clash:
//
//	run:NETWORK      the bool input that has the network run
//	NETWORK/TENSOR   an input or an output, or a key of the network's own metadata
//	NETWORK.NAME     a value, a node or a function inside it
const (
	joinedGraph = "lockstep.joined"
	// RunPrefix starts the name of the input that has a network run.
	RunPrefix = "run:"
)

func outerPrefix(network string) string { return network + "/" }
func innerPrefix(network string) string { return network + "." }

// WeightsApartSince is the first IR version in which a weight need not be listed as an input too.
const WeightsApartSince = 4

// Part is one network of a joined model.
type Part struct {
	Name  string
	Model *Model
	// Inputs and Outputs are the tensors that Join gives it, under the model's own names.
	Inputs, Outputs []Tensor
}

// GetName returns the network's name.
func (p Part) GetName() string { return p.Name }

// Join makes one model of several. It has the latest of their opsets. The same parts always give the same bytes.
func Join(parts []Part) (*Model, error) {
	latest := parts[0]
	for _, part := range parts {
		if part.Model.Opset() > latest.Model.Opset() {
			latest = part
		}
	}
	opset := max(latest.Model.Opset(), OldestOpset)
	j := joiner{
		Model:    &onnxpb.Model{IrVersion: new(int64(WeightsApartSince)), Graph: &onnxpb.Graph{Name: new(joinedGraph)}},
		versions: map[string]int64{"": opset},
	}
	for _, part := range parts {
		whole, err := part.Model.Whole()
		if err != nil {
			return nil, err
		}
		if err := raiseOpset(whole, opset); err != nil {
			return nil, fmt.Errorf("%s has opset %d, and the joined model needs %d, as %s has. But %w: "+
				"export the networks with one opset", part.Name, part.Model.Opset(), opset, latest.Name, err)
		}
		if err := j.add(part, whole); err != nil {
			return nil, err
		}
	}
	for _, domain := range slices.Sorted(maps.Keys(j.versions)) {
		j.OpsetImport = append(j.OpsetImport, &onnxpb.OperatorSet{Domain: &domain, Version: new(j.versions[domain])})
	}
	return Encode(j.Model)
}

// Encode makes a file of a model that was built or edited.
func Encode(model *onnxpb.Model) (*Model, error) {
	if proto.Size(model) > MaxSize {
		return nil, errTooLarge
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(model)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

type joiner struct {
	*onnxpb.Model
	// versions gives that of each domain of operators.
	versions map[string]int64
}

func (j *joiner) add(part Part, whole *onnxpb.Model) error {
	if err := j.importDomains(part.Name, whole); err != nil {
		return err
	}
	outer, inner := outerPrefix(part.Name), innerPrefix(part.Name)
	j.IrVersion = new(max(j.GetIrVersion(), whole.GetIrVersion()))
	for _, entry := range whole.MetadataProps {
		j.MetadataProps = append(j.MetadataProps, &onnxpb.Entry{Key: new(outer + entry.GetKey()), Value: entry.Value})
	}
	renameNodesAndFunctions(whole, func(name string) string { return inner + name })
	j.Functions = append(j.Functions, whole.Functions...)

	condition := RunPrefix + part.Name
	j.Graph.Input = append(j.Graph.Input, ValueInfo(condition, Bool, []int64{1}))
	isInput := map[string]bool{}
	for _, input := range part.Inputs {
		isInput[input.Name] = true
		j.Graph.Input = append(j.Graph.Input, input.valueInfo(outer+input.Name))
	}
	branch := whole.Graph
	DropInputs(branch)
	branch.Name, branch.Output = &part.Name, nil
	var outputs []string
	for _, output := range part.Outputs {
		if isInput[output.Name] {
			const format = "%s has an input and an output that are both called %q: rename one"
			return fmt.Errorf(format, part.Name, output.Name)
		}
		outputs = append(outputs, outer+output.Name)
		branch.Output = append(branch.Output, output.valueInfo(output.Name))
		j.Graph.Output = append(j.Graph.Output, output.valueInfo(outer+output.Name))
	}
	RenameValues(branch, func(name string) string {
		if isInput[name] {
			return outer + name
		}
		return inner + name
	})
	// A controller refuses NaN, so the outputs of a network that did not run cannot pass for an answer.
	j.Graph.Node = append(j.Graph.Node, Conditional(part.Name, condition, branch, outputs, NaNs))
	return nil
}

// importDomains takes over the domains that a network uses, other than ONNX's own.
func (j *joiner) importDomains(network string, whole *onnxpb.Model) error {
	isUsed := map[string]bool{}
	for _, node := range allNodes(whole) {
		isUsed[node.GetDomain()] = true
	}
	for _, set := range whole.OpsetImport {
		domain := set.GetDomain()
		if IsStandard(domain) || !isUsed[domain] {
			continue
		}
		version, imported := j.versions[domain]
		if imported && version != set.GetVersion() {
			return fmt.Errorf("%s has version %d of the operators %.60q, and another network has version %d: "+
				"export the networks with one version", network, set.GetVersion(), domain, version)
		}
		j.versions[domain] = set.GetVersion()
	}
	return nil
}

// renameNodesAndFunctions keeps each call of a function pointing at it.
func renameNodesAndFunctions(model *onnxpb.Model, rename func(string) string) {
	type identity struct{ domain, name string }
	isFunction := map[identity]bool{}
	for _, function := range model.Functions {
		isFunction[identity{function.GetDomain(), function.GetName()}] = true
		function.Name = new(rename(function.GetName()))
	}
	for _, node := range allNodes(model) {
		if isFunction[identity{node.GetDomain(), node.GetOpType()}] {
			node.OpType = new(rename(node.GetOpType()))
		}
		if node.GetName() != "" {
			node.Name = new(rename(node.GetName()))
		}
	}
}
