// Package builtin runs the ONNX operators that policies use. It turns a graph into IR, which folds
// its constants, with dense layers and activations as steps of their own.
//
// Every value is float32. The integers of a policy are shapes and frame numbers, which that holds exactly.
// A node is fused when an earlier one does its work, as a dense layer does for its bias and its activation.
package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// The opsets in which the meaning of each operator here has been checked.
const oldestOpset, newestOpset = 7, 26

const (
	// largestValue limits a tensor that is computed.
	largestValue = 1 << 20
	// spareElements is what a graph may take beyond a few times its own size, and mostWork the products in a run.
	spareElements, mostWork = 1 << 22, 1 << 30
)

// Executor is a compiled graph.
type Executor struct {
	plan *vm.Plan
	// failure is set by a step that cannot go on.
	failure error
}

// Run fills the outputs from the inputs. It does not allocate.
func (e *Executor) Run() error {
	e.failure = nil
	e.plan.Run()
	return e.failure
}

type compiler struct {
	*Executor
	b       *ir.Builder
	kernels *kernels.Set
	opset   int64

	graph  *onnxpb.Graph
	stored map[string]*onnxpb.Tensor
	values map[string]*ir.Node
	// integers marks the values that are whole numbers to ONNX.
	integers map[string]bool
	// readers lists the nodes that use a value, with nil for the caller.
	readers map[string][]*onnxpb.Node
	// fused marks the nodes whose work an earlier one has done.
	fused map[*onnxpb.Node]bool
	// buffers holds what the IR takes as inputs, and tables reads those that are constants too large to fold.
	buffers map[*ir.Port][]float32
	tables  map[*ir.Port]func(first int, into []float32)
	// wide holds the inputs of int64.
	wide map[*ir.Port]onnxfile.Tensor
	// rectified marks the results of a ReLU.
	rectified map[*ir.Node]bool

	budget, work int
	// paid counts the elements of the IR that the budget has been charged for.
	paid int
	// current is for messages.
	current *onnxpb.Node
}

func newCompiler(model *onnxfile.Model, set *kernels.Set) *compiler {
	c := &compiler{
		Executor:  &Executor{},
		b:         ir.NewBuilder(),
		kernels:   set,
		opset:     model.Opset(),
		graph:     model.Graph(),
		stored:    map[string]*onnxpb.Tensor{},
		values:    map[string]*ir.Node{},
		integers:  map[string]bool{},
		readers:   map[string][]*onnxpb.Node{},
		fused:     map[*onnxpb.Node]bool{},
		buffers:   map[*ir.Port][]float32{},
		tables:    map[*ir.Port]func(int, []float32){},
		wide:      map[*ir.Port]onnxfile.Tensor{},
		rectified: map[*ir.Node]bool{},
		budget:    spareElements + 2*len(model.Bytes()),
	}
	c.plan = vm.NewPlan(c.buffer)
	return c
}

// Compile prepares the nodes that the outputs need, or says what it cannot run. That may be a Misfit.
func Compile(model *onnxfile.Model, inputs, outputs []onnxfile.Tensor, set *kernels.Set) (_ *Executor, err error) {
	c := newCompiler(model, set)
	nodes := c.needed(model.Graph(), outputs)
	unknown := unknownOperators(nodes)
	if c.opset < oldestOpset || c.opset > newestOpset {
		opsets := fmt.Errorf("it knows the opsets %d to %d, and the model has %d", oldestOpset, newestOpset, c.opset)
		return nil, cmp.Or(unknown, opsets)
	}
	defer func() {
		if raised := recover(); raised != nil {
			err = refusal(raised, c.current)
		}
		if _, misfit := errors.AsType[Misfit](err); !misfit {
			err = cmp.Or(unknown, err)
		}
	}()
	for _, tensor := range model.Graph().Initializer {
		c.stored[tensor.GetName()] = tensor
	}
	for _, input := range inputs {
		c.values[input.Name] = c.input(input)
	}
	for _, c.current = range nodes {
		// The nodes before an unknown one may yet show a misfit.
		if !isKnown(c.current) {
			return nil, unknown
		}
		if !c.fused[c.current] {
			c.translate(c.current)
		}
	}
	c.current = nil
	for _, output := range outputs {
		n := c.value(output.Name)
		requireFit(slices.Equal(n.Shape, shapeOf(output.Shape)),
			"the output %q comes out with the shape %v, and should have %v", output.Name, n.Shape, output.Shape)
		result := c.plan.Value(n).Floats
		c.plan.Then(func() { copy(output.Data, result) })
	}
	c.plan.Finish()
	return c.Executor, nil
}

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}

// needed lists the nodes that the outputs depend on, in the graph's order, and fills in readers.
func (c *compiler) needed(graph *onnxpb.Graph, outputs []onnxfile.Tensor) (nodes []*onnxpb.Node) {
	for _, output := range outputs {
		c.readers[output.Name] = append(c.readers[output.Name], nil)
	}
	for _, node := range slices.Backward(graph.Node) {
		if slices.ContainsFunc(node.Output, func(name string) bool { return name != "" && c.readers[name] != nil }) {
			nodes = append(nodes, node)
			for _, name := range node.Input {
				c.readers[name] = append(c.readers[name], node)
			}
		}
	}
	slices.Reverse(nodes)
	return nodes
}

func isKnown(node *onnxpb.Node) bool {
	return onnxfile.IsStandard(node.GetDomain()) && operators[node.GetOpType()] != nil
}

func unknownOperators(nodes []*onnxpb.Node) error {
	var names []string
	for _, node := range nodes {
		if !onnxfile.IsStandard(node.GetDomain()) {
			names = append(names, node.GetDomain()+"."+node.GetOpType())
		} else if !isKnown(node) {
			names = append(names, node.GetOpType())
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch len(names) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("it lacks the operator %.60q", names[0])
	}
	return fmt.Errorf("it lacks the operators %.60q", names[:min(len(names), 12)])
}

func (c *compiler) translate(source *onnxpb.Node) {
	n := &node{compiler: c, Node: source, last: source, results: source.Output, read: map[string]bool{}}
	n.integer = len(source.Input) > 0 && c.isInteger(source.Input[0])
	c.paid = c.b.Elements()
	results := operators[source.GetOpType()](n)
	const perNode = 64
	c.spend(c.b.Elements() - c.paid + perNode)
	// An attribute that was not read may change the meaning.
	for _, attribute := range source.Attribute {
		require(n.read[attribute.GetName()], "it does not know the attribute %.60q", attribute.GetName())
	}
	require(len(n.results) <= len(results), "it gives %d outputs, not %d", len(results), len(n.results))
	for i, name := range n.results {
		require(name == "" || c.values[name] == nil && c.stored[name] == nil, "%.60q is defined twice", name)
		c.values[name] = results[i]
		c.integers[name] = n.integer
		c.rectified[results[i]] = n.last.GetOpType() == "Relu" || c.rectified[results[i]]
		// Compiling each value at once keeps the plan's recursion shallow. A move waits, as it may merge with the next.
		if c.reader(results[i]) == nil && !isMove(results[i]) {
			c.plan.Value(results[i])
		}
	}
}

func isMove(n *ir.Node) bool { return n.Unshaped().Op == ir.Gather }

// spend keeps a small file from taking much memory.
func (c *compiler) spend(elements int) {
	c.budget -= elements
	require(c.budget >= 0, "the graph needs too much memory for its size")
}
