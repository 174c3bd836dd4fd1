// Package anatomy describes what an ONNX network is made of: its layers, its normaliser and its weights.
//
// Exporters spell one network in many ways. This description leaves out most of the spelling, such as the names of
// values, whether a bias is a node of its own, and whether a matrix is stored transposed.
package anatomy

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// Network is the description.
type Network struct {
	// Layers words each layer and activation, in the order that they run.
	Layers []string
	// Weights lists the tensors of several floats, in the order of their first uses, but for those of Normalizer.
	Weights []*Weights
	// Normalizer holds the statistics that are applied to an input before its first layer.
	Normalizer []Statistic
	// Operators counts the other nodes that compute something, by their type.
	Operators map[string]int
}

// Statistic is one step of a normaliser.
type Statistic struct {
	*Weights
	// Input is the tensor that it applies to, and Step words what it does, such as "subtracts".
	Input, Step string
}

var (
	// rearranging lists the operators that only move or convert values.
	rearranging = []string{
		"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Concat", "Slice", "Split",
		"Gather", "Expand", "Shape", "Dropout",
	}
	// plainLayers lists those that are a layer by their name alone.
	plainLayers = []string{
		"Elu", "Relu", "LeakyRelu", "PRelu", "Selu", "Celu", "Gelu", "Tanh", "Sigmoid", "Softplus", "Softsign", "Mish",
		"HardSwish", "HardSigmoid", "Softmax", "LayerNormalization", "BatchNormalization", "GroupNormalization",
		"InstanceNormalization", "RMSNormalization", "MaxPool", "AveragePool", "GlobalAveragePool", "Attention",
	}
	normalizing = map[string]string{"Sub": "subtracts", "Add": "adds", "Div": "divides by", "Mul": "multiplies by"}
)

// reader goes through a model's nodes once, in their order.
type reader struct {
	Network
	// constants has, for each value that depends on no input, the largest stored tensor that it is made from, or nil.
	constants map[string]*Weights
	listed    map[*onnxpb.Tensor]bool
	// unmixed gives, for each value that no layer has touched yet, the input that it comes from.
	unmixed map[string]string
	// producers has the node that gives each value.
	producers map[string]*onnxpb.Node
}

// Of describes a model of one network.
func Of(model *onnxfile.Model) *Network {
	r := &reader{
		Network:   Network{Operators: map[string]int{}},
		constants: map[string]*Weights{"": nil}, // an operand that is left out
		listed:    map[*onnxpb.Tensor]bool{},
		unmixed:   map[string]string{},
		producers: map[string]*onnxpb.Node{},
	}
	for name, tensor := range model.Stored() {
		r.constants[name] = &Weights{Name: name, tensor: tensor}
	}
	for _, input := range model.Inputs() {
		r.unmixed[input.Name] = input.Name
	}
	for _, node := range model.Nodes() {
		if !r.fold(node) {
			r.compute(node)
		}
		for _, output := range node.Output {
			r.producers[output] = node
		}
	}
	return &r.Network
}

// fold reports whether a node depends on no input, and then marks its outputs as constants.
func (r *reader) fold(node *onnxpb.Node) bool {
	var largest *Weights
	for _, input := range node.Input {
		weights, isConstant := r.constants[input]
		if !isConstant {
			return false
		}
		if weights.Size() > largest.Size() {
			largest = weights
		}
	}
	if node.GetOpType() == "Transpose" {
		largest = largest.transposed()
	}
	for _, output := range node.Output {
		if r.constants[output] == nil {
			r.constants[output] = largest
		}
	}
	return true
}

func (r *reader) compute(node *onnxpb.Node) {
	operator := node.GetOpType()
	if len(node.Input) == 0 || len(node.Output) == 0 || r.normalizes(node) {
		return
	}
	if input := r.unmixed[node.Input[0]]; input != "" && (slices.Contains(rearranging, operator) || operator == "Clip") {
		for _, output := range node.Output {
			r.unmixed[output] = input
		}
	}
	operands := r.operands(node)
	switch layer := layerOf(node, operands); {
	case layer != "":
		r.Layers = append(r.Layers, layer)
	case r.completesSiLU(node):
		r.Layers[len(r.Layers)-1] = "SiLU"
	case !slices.Contains(rearranging, operator) && !r.addsBias(node):
		r.Operators[operator]++
	}
	for _, weights := range operands {
		if weights.isFloats() && !r.listed[weights.tensor] {
			r.listed[weights.tensor] = true
			r.Weights = append(r.Weights, weights)
		}
	}
}

// operands gives the stored tensor behind each of a node's inputs, or nil. A dense layer's has a row for each input.
func (r *reader) operands(node *onnxpb.Node) []*Weights {
	operands := make([]*Weights, max(2, len(node.Input)))
	for i, input := range node.Input {
		operands[i] = r.constants[input]
	}
	if node.GetOpType() == "Gemm" && onnxfile.Attribute(node, "transB").GetI() != 0 {
		operands[1] = operands[1].transposed()
	}
	return operands
}

// layerOf words a node that is a layer, and gives "" for any other.
func layerOf(node *onnxpb.Node, operands []*Weights) string {
	operator, shape := node.GetOpType(), operands[1].Shape()
	switch {
	case (operator == "Gemm" || operator == "MatMul") && len(shape) == 2:
		return fmt.Sprintf("Linear(%d, %d)", shape[0], shape[1])
	case operator == "Conv" && len(shape) > 2:
		return fmt.Sprintf("Conv(%d, %d, kernel %v)", shape[1], shape[0], shape[2:])
	case operator == "LSTM" || operator == "GRU" || operator == "RNN":
		return fmt.Sprintf("%s(%d)", operator, onnxfile.Attribute(node, "hidden_size").GetI())
	case slices.Contains(plainLayers, operator):
		return operator
	}
	return ""
}

// normalizes reports whether a node applies a stored vector to an input that no layer has touched, and records it.
func (r *reader) normalizes(node *onnxpb.Node) bool {
	step := normalizing[node.GetOpType()]
	if step == "" || len(node.Input) != 2 {
		return false
	}
	for i, operand := range node.Input {
		input, weights := r.unmixed[operand], r.constants[node.Input[1-i]]
		if input != "" && weights.isFloats() {
			r.unmixed[node.Output[0]] = input
			r.Normalizer = append(r.Normalizer, Statistic{Weights: weights, Input: input, Step: step})
			return true
		}
	}
	return false
}

// completesSiLU reports whether a node multiplies a value by its sigmoid, which is then the last layer so far.
func (r *reader) completesSiLU(node *onnxpb.Node) bool {
	isGate := func(value string) bool {
		gate := r.producers[value]
		return gate.GetOpType() == "Sigmoid" && len(gate.Input) > 0 && slices.Contains(node.Input, gate.Input[0])
	}
	followsSigmoid := len(r.Layers) > 0 && r.Layers[len(r.Layers)-1] == "Sigmoid"
	return node.GetOpType() == "Mul" && followsSigmoid && slices.ContainsFunc(node.Input, isGate)
}

func (r *reader) addsBias(node *onnxpb.Node) bool {
	isProduct := func(value string) bool { return r.producers[value].GetOpType() == "MatMul" }
	isStored := func(value string) bool { return r.constants[value] != nil }
	return node.GetOpType() == "Add" && slices.ContainsFunc(node.Input, isProduct) &&
		slices.ContainsFunc(node.Input, isStored)
}
