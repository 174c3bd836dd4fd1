package onnx

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// call is a network's place in a tick.
type call struct {
	name string
	// inputs are in the order of the network's ports, and outputs are ports of the tick's own.
	inputs  []ir.Output
	outputs []*ir.Port
	// due is nil if the network runs on every tick.
	due *ir.Node
}

// runUpToAct computes the stages that give the networks their inputs, and returns their checks.
func (t *tick) runUpToAct() (checks []ir.Check) {
	for _, stage := range t.program.Schedule[:len(t.program.Schedule)-1] {
		checks = append(checks, t.run(stage.ID)...)
		if stage.ID == ir.Observe {
			checks = append(checks, t.run(ir.Look)...)
		}
		for _, network := range stage.Networks {
			t.calls = append(t.calls, t.newCall(network))
		}
	}
	return checks
}

func (t *tick) newCall(network *ir.Network) call {
	c := call{name: network.Name}
	for _, port := range network.Inputs {
		c.inputs = append(c.inputs, output(port.Name, t.ports[port]))
	}
	for _, port := range network.Outputs {
		c.outputs = append(c.outputs, t.ports[port].Port)
	}
	// A sole network that runs on every tick may have the slot too. Its state of zeros must not keep it from running.
	if network.Due != nil && (network.Name != "" || contract.RunInterval(t.contract, "") > 1) {
		c.due = t.slots[network.Due]
	}
	c.due = t.onlyOnTicks(c.due)
	if c.due != nil && c.name != "" {
		t.outputs = append(t.outputs, output(duePrefix+c.name, c.due))
	}
	return c
}

// roots lists what the graph must compute for its outputs and for its networks.
func (t *tick) roots() []*ir.Node {
	roots := lists.Map(t.outputs, valueOf)
	for _, c := range t.calls {
		roots = append(roots, c.roots()...)
	}
	return roots
}

func (c call) roots() []*ir.Node {
	roots := lists.Map(c.inputs, valueOf)
	if c.due != nil {
		roots = append(roots, c.due)
	}
	return roots
}

func valueOf(o ir.Output) *ir.Node { return o.Value }

const networkPrefix = "network/"

var ownFolders = []string{
	ownPrefix, networkPrefix, statePrefix, nextStatePrefix, commandPrefix, inputsPrefix, outputsPrefix, picturesPrefix,
	duePrefix,
}

// connector puts a model's networks between the stages of a tick.
type connector struct {
	*writer
	// inputs and outputs describe the networks' tensors, by their full names.
	inputs, outputs map[string]onnxfile.Tensor
	// taken marks the graph's own inputs and outputs.
	taken map[string]int
}

// connect returns the networks' tensors, as outputs to log. If the model has no graph, their outputs become inputs.
func (w *writer) connect(t *tick, request *emit.Request, model *onnxpb.Graph) (inside []ir.Output) {
	c := connector{
		writer:  w,
		inputs:  contract.ByName(request.Expected.Inputs),
		outputs: contract.ByName(request.Expected.Outputs),
		taken:   contract.Positions(t.ownNames()),
	}
	for _, network := range t.calls {
		for _, tensor := range network.inputs {
			inside = append(inside, t.rowOutput(inputsPrefix+tensor.Port.Name, tensor.Value))
		}
		if model != nil {
			c.add(network, model)
		}
		for _, port := range network.outputs {
			if model == nil {
				w.addInput(outputsPrefix+port.Name, port)
			} else {
				inside = append(inside, t.rowOutput(outputsPrefix+port.Name, w.b.Input(ir.Observe, port)))
			}
		}
	}
	return inside
}

// rename lets a network keep its names, but for those that one of ours could clash with.
func (c connector) rename(name string) string {
	_, taken := c.taken[name]
	first, _, nested := strings.Cut(name, "/")
	if taken || nested && slices.Contains(ownFolders, first+"/") {
		return networkPrefix + name
	}
	return name
}

// add puts one network into the graph.
func (c connector) add(network call, model *onnxpb.Graph) {
	for _, tensor := range network.inputs {
		c.named(c.rename(tensor.Port.Name), "Identity", c.shaped(tensor.Value, shapeOf(c.inputs[tensor.Port.Name])).name)
	}
	graph, results := onnxfile.GraphOf(model, network.name, contract.Names(network.outputs))
	onnxfile.RenameValues(graph, c.rename)
	results = lists.Map(results, c.rename)
	declared := slices.Clone(graph.Output)
	inner := slices.Clone(results)
	if network.due == nil {
		c.inline(graph)
	} else {
		results = c.whereDue(network, graph, results)
	}
	for i, port := range network.outputs {
		shape := shapeOf(c.outputs[port.Name])
		if !declaresRank(declared, inner[i], len(shape)) {
			results[i] = c.reshape(results[i], shape)
		}
		c.ports[port] = tensor{results[i], shape}
	}
}

func shapeOf(described onnxfile.Tensor) ir.Shape {
	return lists.Map(described.Shape, func(extent int64) int { return int(extent) })
}

// declaresRank reports whether a network states an output's rank. Its shape has then been compared with the contract's.
func declaresRank(outputs []*onnxpb.ValueInfo, name string, rank int) bool {
	return rank > 0 && slices.ContainsFunc(outputs, func(output *onnxpb.ValueInfo) bool {
		return output.GetName() == name && len(output.GetType().GetTensorType().GetShape().GetDim()) == rank
	})
}

func (c connector) inline(graph *onnxpb.Graph) {
	c.graph.Node = append(c.graph.Node, graph.Node...)
	c.graph.Initializer = append(c.graph.Initializer, graph.Initializer...)
	c.graph.SparseInitializer = append(c.graph.SparseInitializer, graph.SparseInitializer...)
	c.graph.ValueInfo = append(c.graph.ValueInfo, graph.ValueInfo...)
	unknown := c.graph.ProtoReflect().GetUnknown()
	c.graph.ProtoReflect().SetUnknown(append(unknown, graph.ProtoReflect().GetUnknown()...))
}

// whereDue runs a network only where it is due, and returns the names of its results. They are zeros elsewhere.
func (c connector) whereDue(network call, graph *onnxpb.Graph, results []string) (outer []string) {
	onnxfile.DropInputs(graph)
	graph.Name = new(c.newName("network"))
	graph.Output = nil
	for i, port := range network.outputs {
		// A branch cannot give a value from outside as it is, and a network's output may be its input.
		inner := c.newName(port.Name)
		identity := &onnxpb.Node{OpType: new("Identity"), Input: []string{results[i]}, Output: []string{inner}}
		graph.Node = append(graph.Node, identity)
		graph.Output = append(graph.Output, onnxfile.ValueInfo(inner, onnxfile.Float32, c.outputs[port.Name].Shape))
		outer = append(outer, c.newName(port.Name))
	}
	node := onnxfile.Conditional(c.newName("if_due"), c.value(network.due).name, graph, outer, onnxfile.Zeros)
	c.graph.Node = append(c.graph.Node, node)
	return outer
}
