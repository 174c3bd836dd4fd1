package onnxfile

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// ONNX's numbers for the types of attributes.
const (
	intKind    int32 = 2
	tensorKind int32 = 4
	graphKind  int32 = 5
	intsKind   int32 = 7
)

// IntAttribute makes an attribute of one integer.
func IntAttribute(name string, value int64) *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: &name, I: &value, Type: new(intKind)}
}

// IntsAttribute makes an attribute of a list of integers.
func IntsAttribute(name string, values ...int64) *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: &name, Ints: values, Type: new(intsKind)}
}

// ValueInfo declares a tensor of a fixed shape.
func ValueInfo(name string, elementType int32, extents []int64) *onnxpb.ValueInfo {
	shape := &onnxpb.Shape{}
	for _, extent := range extents {
		shape.Dim = append(shape.Dim, &onnxpb.Dimension{DimValue: &extent})
	}
	tensor := &onnxpb.TensorType{ElemType: &elementType, Shape: shape}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: tensor}}
}

func (t Tensor) valueInfo(name string) *onnxpb.ValueInfo {
	return ValueInfo(name, ElementTypes[t.Type], t.Shape)
}

func newNode(operator, output string, inputs ...string) *onnxpb.Node {
	return &onnxpb.Node{OpType: &operator, Input: inputs, Output: []string{output}}
}

func constantNode(output string, value *onnxpb.Tensor) *onnxpb.Node {
	node := newNode("Constant", output)
	node.Attribute = []*onnxpb.Attribute{{Name: new("value"), T: value, Type: new(tensorKind)}}
	return node
}

func integerList(values ...int64) *onnxpb.Tensor {
	return &onnxpb.Tensor{DataType: new(int32(Int64)), Dims: []int64{int64(len(values))}, Int64Data: values}
}

// oneFloat has a rank, and an extent of 1 on each axis.
func oneFloat(value float32, rank int) *onnxpb.Tensor {
	extents := slices.Repeat([]int64{1}, rank)
	return &onnxpb.Tensor{DataType: new(int32(Float32)), Dims: extents, FloatData: []float32{value}}
}

// innerGraphs lists the graphs in a node's attributes, such as the branches of an If.
func innerGraphs(node *onnxpb.Node) (inner []*onnxpb.Graph) {
	for _, attribute := range node.Attribute {
		inner = append(inner, attribute.Graphs...)
		if attribute.G != nil {
			inner = append(inner, attribute.G)
		}
	}
	return inner
}

// allNodes lists a model's nodes, however deep they lie.
func allNodes(model *onnxpb.Model) (nodes []*onnxpb.Node) {
	for _, graph := range graphs(model) {
		nodes = append(nodes, graph.Node...)
	}
	return nodes
}

// RenameValues also goes into the graphs inside nodes, which may use the values around them.
// The empty name, which stands for an operand that is left out, stays.
func RenameValues(graph *onnxpb.Graph, renamed func(string) string) {
	rename := func(name string) string {
		if name == "" {
			return ""
		}
		return renamed(name)
	}
	for _, value := range slices.Concat(graph.Input, graph.Output, graph.ValueInfo) {
		value.Name = new(rename(value.GetName()))
	}
	for _, tensor := range graph.Initializer {
		tensor.Name = new(rename(tensor.GetName()))
	}
	for _, sparse := range graph.SparseInitializer {
		if sparse.Values != nil {
			sparse.Values.Name = new(rename(sparse.Values.GetName()))
		}
	}
	for _, node := range graph.Node {
		node.Input = lists.Map(node.Input, rename)
		node.Output = lists.Map(node.Output, rename)
		for _, inner := range innerGraphs(node) {
			RenameValues(inner, renamed)
		}
	}
}

// DropInputs readies a graph to be a branch, which takes its inputs from the graph around it and may not describe them.
func DropInputs(graph *onnxpb.Graph) {
	isInput := map[string]bool{}
	for _, input := range graph.Input {
		isInput[input.GetName()] = true
	}
	graph.Input = nil
	graph.ValueInfo = slices.DeleteFunc(graph.ValueInfo, func(v *onnxpb.ValueInfo) bool { return isInput[v.GetName()] })
}

// The branches of an If node.
const (
	thenBranch = "then_branch"
	elseBranch = "else_branch"
)

// Fill is what stands in for the outputs of a graph that does not run.
type Fill int

// The fills.
const (
	Zeros Fill = iota
	NaNs
)

// Conditional makes a node that gives the outputs of a graph where a condition holds, and otherwise tensors of their
// shapes that are filled. The graph has no inputs, and its outputs are float32 and of fixed shapes.
// The node's own values have names that start with its name.
func Conditional(name, condition string, graph *onnxpb.Graph, outputs []string, fill Fill) *onnxpb.Node {
	otherwise := &onnxpb.Graph{Name: new(name + ":skipped")}
	for i, output := range describe(graph.Output) {
		filled := name + ":skipped:" + outputs[i]
		one, repeats := filled+":one", filled+":shape"
		zero, shape := oneFloat(0, len(output.Shape)), integerList(output.Shape...)
		zero.Name, shape.Name = new(one), new(repeats)
		otherwise.Initializer = append(otherwise.Initializer, zero, shape)
		if fill == NaNs {
			// Weights that hold NaN are refused, so it is computed.
			otherwise.Node = append(otherwise.Node, newNode("Div", filled+":nan", one, one))
			one = filled + ":nan"
		}
		// Tile is in every opset, and ConstantOfShape is not.
		otherwise.Node = append(otherwise.Node, newNode("Tile", filled, one, repeats))
		otherwise.Output = append(otherwise.Output, output.valueInfo(filled))
	}
	return Branching(name, condition, graph, otherwise, outputs)
}

// Branching makes a node that gives the outputs of one graph where a condition holds, and otherwise those of another.
func Branching(name, condition string, graph, otherwise *onnxpb.Graph, outputs []string) *onnxpb.Node {
	return &onnxpb.Node{
		Name:   &name,
		OpType: new("If"),
		Input:  []string{condition},
		Output: outputs,
		Attribute: []*onnxpb.Attribute{
			{Name: new(thenBranch), G: graph, Type: new(graphKind)},
			{Name: new(elseBranch), G: otherwise, Type: new(graphKind)},
		},
	}
}

// Nodes lists the model's nodes, with those in its functions and in the graphs inside nodes.
func (m *Model) Nodes() []*onnxpb.Node { return allNodes(m.parsed) }

// Attribute returns one of a node's, or nil.
func Attribute(node *onnxpb.Node, name string) *onnxpb.Attribute {
	for _, attribute := range node.Attribute {
		if attribute.GetName() == name {
			return attribute
		}
	}
	return nil
}
