package onnxfile

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// The opsets between which every change to an operator has been looked at.
const (
	OldestOpset = 7
	NewestOpset = 26
)

// change is one after which an older node would be invalid, or would compute something else.
type change struct {
	opset     int64
	operators []string
	// adapt rewrites a node so that it keeps its meaning, and reports whether it could. It is nil if it never can.
	adapt func(*adapter) bool
}

// changes is in the order of the opsets. Any other operator has only gained types, or options whose defaults are what
// it did before.
var changes = []change{
	{9, []string{"BatchNormalization"}, func(a *adapter) bool {
		spatial := a.take("spatial")
		return spatial == nil || spatial.GetI() == 1
	}},
	{9, []string{"Scan", "Upsample"}, nil},
	{10, []string{"Upsample"}, nil},
	{10, []string{"Dropout"}, hasOneOutput},
	{10, []string{"Slice"}, toOperands("starts", "ends", "axes")},
	{10, []string{"TopK"}, toOperands("k")},
	{11, []string{"Clip"}, toOperands("min", "max")},
	{11, []string{"Pad"}, toOperands("pads", "value")},
	{11, []string{"Resize", "Scatter"}, nil},
	{12, []string{"Dropout"}, toOperands("ratio")},
	{13, []string{"ReduceSum", "Squeeze", "Unsqueeze"}, toOperands("axes")},
	{13, []string{"Split"}, toOperands("split")},
	{13, []string{"Softmax", "LogSoftmax", "Hardmax"}, overFlattenedAxes},
	{13, []string{"Resize"}, func(a *adapter) bool {
		return string(Attribute(a.node, "coordinate_transformation_mode").GetS()) != "tf_half_pixel_for_nn"
	}},
	{14, []string{"BatchNormalization"}, hasOneOutput},
	{16, []string{"RoiAlign"}, nil},
	{18, []string{"Split"}, countOutputs},
	{18, []string{
		"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
		"ReduceSumSquare",
	}, toOperands("axes")},
	{20, []string{"DFT", "GridSample"}, nil},
	{21, []string{"GroupNormalization"}, nil},
}

// ChangedIn lists the opsets in which an operator changed so that its older nodes must be rewritten or refused.
func ChangedIn(operator string) (opsets []int64) {
	for _, c := range changes {
		if slices.Contains(c.operators, operator) {
			opsets = append(opsets, c.opset)
		}
	}
	return opsets
}

// adapter rewrites a model's nodes for a later opset.
type adapter struct {
	from, to int64
	// taken marks the names of values, and count is that of the names made so far.
	taken map[string]bool
	count int
	// node is being rewritten, and before and after are the nodes that go around it.
	node          *onnxpb.Node
	before, after []*onnxpb.Node
}

// raiseOpset rewrites a model so that it computes the same in a later opset, or says why it cannot.
func raiseOpset(model *onnxpb.Model, to int64) (err error) {
	a := &adapter{from: Opset(model), to: to, taken: map[string]bool{}}
	// A model that names no opset has none of its operators, unless in its functions.
	if a.from == to || a.from == 0 && len(model.Functions) == 0 {
		return nil
	}
	if a.from < OldestOpset || to > NewestOpset {
		return fmt.Errorf("lockstep converts only between the opsets %d and %d", OldestOpset, NewestOpset)
	}
	for _, node := range allNodes(model) {
		for _, name := range slices.Concat(node.Input, node.Output) {
			a.taken[name] = true
		}
	}
	model.Graph.Node, err = a.rewrite(model.Graph.Node)
	for _, function := range model.Functions {
		if err != nil {
			return err
		}
		function.Node, err = a.rewrite(function.Node)
		for _, set := range function.OpsetImport {
			if IsStandard(set.GetDomain()) {
				set.Version = &to
			}
		}
	}
	return err
}

func (a *adapter) rewrite(nodes []*onnxpb.Node) (rewritten []*onnxpb.Node, err error) {
	for _, node := range nodes {
		for _, inner := range innerGraphs(node) {
			inner.Node, err = a.rewrite(inner.Node)
			if err != nil {
				return nil, err
			}
		}
		a.node, a.before, a.after = node, nil, nil
		for _, c := range changes {
			applies := IsStandard(node.GetDomain()) && slices.Contains(c.operators, node.GetOpType())
			if applies && a.from < c.opset && c.opset <= a.to && !a.apply(c) {
				const cause = "its operator %s changed in opset %d, in a way that lockstep does not convert"
				return nil, fmt.Errorf(cause, node.GetOpType(), c.opset)
			}
		}
		rewritten = append(append(append(rewritten, a.before...), node), a.after...)
	}
	return rewritten, nil
}

func (a *adapter) apply(c change) bool {
	isCallers := func(attribute *onnxpb.Attribute) bool { return attribute.GetRefAttrName() != "" }
	isWhole := len(a.node.Input) > 0 && len(a.node.Output) > 0 && !slices.ContainsFunc(a.node.Attribute, isCallers)
	return isWhole && c.adapt != nil && c.adapt(a)
}

func (a *adapter) newName() string {
	for {
		a.count++
		name := "converted_" + strconv.Itoa(a.count)
		if !a.taken[name] {
			return name
		}
	}
}

// take removes an attribute, and returns it or nil.
func (a *adapter) take(name string) *onnxpb.Attribute {
	found := Attribute(a.node, name)
	a.node.Attribute = slices.DeleteFunc(a.node.Attribute, func(other *onnxpb.Attribute) bool { return other == found })
	return found
}

func hasOneOutput(a *adapter) bool { return len(a.node.Output) == 1 }

// toOperands turns attributes into the operands after the first.
func toOperands(names ...string) func(*adapter) bool {
	return func(a *adapter) bool {
		for i, name := range names {
			attribute := a.take(name)
			var value *onnxpb.Tensor
			switch {
			case attribute == nil, attribute.GetType() == intsKind && len(attribute.Ints) == 0:
				continue
			case attribute.GetType() == intsKind:
				value = integerList(attribute.Ints...)
			case attribute.GetType() == intKind:
				value = integerList(attribute.GetI())
			default:
				value = oneFloat(attribute.GetF(), 0)
			}
			for len(a.node.Input) <= i+1 {
				a.node.Input = append(a.node.Input, "")
			}
			a.node.Input[i+1] = a.newName()
			a.before = append(a.before, constantNode(a.node.Input[i+1], value))
		}
		return true
	}
}

// overFlattenedAxes keeps a softmax over all axes from its own on, where later opsets take that axis alone.
func overFlattenedAxes(a *adapter) bool {
	axis := int64(1)
	if stated := a.take("axis"); stated != nil {
		axis = stated.GetI()
	}
	// The last axis is the default of later opsets.
	if axis == -1 {
		return true
	}
	operand, result := a.node.Input[0], a.node.Output[0]
	shape, rows, flatResult := a.newName(), a.newName(), a.newName()
	flatten := newNode("Flatten", rows, operand)
	flatten.Attribute = []*onnxpb.Attribute{IntAttribute("axis", axis)}
	a.before = append(a.before, newNode("Shape", shape, operand), flatten)
	a.node.Input[0], a.node.Output[0] = rows, flatResult
	a.after = append(a.after, newNode("Reshape", result, flatResult, shape))
	return true
}

// countOutputs states the number of equal parts, which earlier opsets took from the outputs.
func countOutputs(a *adapter) bool {
	if len(a.node.Input) < 2 || a.node.Input[1] == "" {
		a.node.Input = a.node.Input[:1]
		a.node.Attribute = append(a.node.Attribute, IntAttribute("num_outputs", int64(len(a.node.Output))))
	}
	return true
}
