// Package onnx builds a controller into an ONNX graph, around a network's own nodes.
package onnx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

const (
	// OldestOpset is also the oldest that ONNX Runtime runs.
	OldestOpset = 7
	// UsualOpset serves where no network has chosen one.
	UsualOpset = 17
)

// Wrap turns a model into one from signals to commands, and returns what each value of its output
// "fault" means. If the model has no graph, the network's outputs become inputs. primed holds those of a priming run.
func Wrap(model *onnxpb.Model, request *emit.Request, binding ir.Binding, primed map[string][]float64) (faults []string, err error) {
	opset := onnxfile.Opset(model)
	if opset == 0 {
		opset = UsualOpset
		model.OpsetImport = append(model.OpsetImport, &onnxpb.OperatorSet{Domain: new(""), Version: &opset})
	}
	if opset < OldestOpset {
		return nil, fmt.Errorf("the model has opset %d, and the oldest that can be baked is %d: export it again", opset, OldestOpset)
	}
	// Before this version, every weight had to be listed as an input too.
	const weightsApartSince = 4
	model.IrVersion = new(max(model.GetIrVersion(), weightsApartSince))

	t, network := newTick(request.Program, binding, primed), model.Graph
	own := t.ownNames()
	for i, name := range own {
		if slices.Index(own, name) != i {
			return nil, fmt.Errorf("the signal %s has the name of one of the graph's own tensors: bake it without guards, or rename it", name)
		}
	}
	w := &writer{graph: &onnxpb.Graph{Name: new("lockstep")}, opset: opset, b: t.b, ports: map[*ir.Port]string{}, names: map[*ir.Node]string{}}
	for _, port := range t.inputs {
		w.ports[port] = w.declare(&w.graph.Input, port.Name, port.DType, port.Shape)
	}
	inside := w.connect(t, request, network)
	for _, output := range slices.Concat(t.outputs, inside) {
		w.named(w.declare(&w.graph.Output, output.Port.Name, output.Port.DType, output.Port.Shape), "Identity", w.value(output.Value))
	}
	model.Graph = w.graph
	return t.faults, nil
}

// ownNames lists the graph's inputs and outputs, but for the network's tensors.
func (t *tick) ownNames() []string {
	return append(contract.Names(t.inputs), lists.Map(t.outputs, func(o ir.Output) string { return o.Port.Name })...)
}

func (w *writer) declare(list *[]*onnxpb.ValueInfo, name string, dtype ir.DType, shape ir.Shape) string {
	extents := &onnxpb.Shape{}
	for _, extent := range dims(shape) {
		extents.Dim = append(extents.Dim, &onnxpb.Dimension{DimValue: &extent})
	}
	*list = append(*list, &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: new(elementTypes[dtype]), Shape: extents}}})
	return name
}

// connect puts the network between the observation and the action. It returns the network's tensors, as outputs to log.
func (w *writer) connect(t *tick, request *emit.Request, network *onnxpb.Graph) (inside []ir.Output) {
	for _, tensor := range t.toNetwork {
		inside = append(inside, output(inputsPrefix+tensor.Port.Name, w.b.Reshape(tensor.Value, 1, tensor.Value.Shape.Size())))
	}
	if network == nil {
		for _, port := range t.fromNetwork {
			w.ports[port] = w.declare(&w.graph.Input, outputsPrefix+port.Name, port.DType, port.Shape)
		}
		return inside
	}
	// The network keeps its names, but for those that one of ours could clash with.
	own := contract.Positions(t.ownNames())
	rename := func(name string) string {
		_, taken := own[name]
		if first, _, nested := strings.Cut(name, "/"); taken || nested && slices.Contains(ownFolders, first+"/") {
			return networkPrefix + name
		}
		return name
	}
	for i, tensor := range t.toNetwork {
		shape := lists.Map(request.Expected.Inputs[i].Shape, func(extent int64) int { return int(extent) })
		w.named(rename(tensor.Port.Name), "Reshape", w.value(tensor.Value), w.value(w.b.Ints(shape...)))
	}
	renameValues(network, rename)
	w.graph.Node = append(w.graph.Node, network.Node...)
	w.graph.Initializer = append(w.graph.Initializer, network.Initializer...)
	w.graph.SparseInitializer, w.graph.ValueInfo = network.SparseInitializer, network.ValueInfo
	w.graph.ProtoReflect().SetUnknown(network.ProtoReflect().GetUnknown())
	for _, port := range t.fromNetwork {
		w.ports[port] = w.reshape(rename(port.Name), port.Shape...)
		inside = append(inside, output(outputsPrefix+port.Name, w.b.Reshape(w.b.Input(ir.Observe, port), 1, port.Shape.Size())))
	}
	return inside
}

const networkPrefix = "network/"

var ownFolders = []string{ownPrefix, networkPrefix, statePrefix, nextStatePrefix, commandPrefix, inputsPrefix, outputsPrefix, picturesPrefix}

// renameValues also goes into the graphs inside nodes, which may use the values around them.
func renameValues(graph *onnxpb.Graph, rename func(string) string) {
	if graph == nil {
		return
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
		node.Input, node.Output = lists.Map(node.Input, rename), lists.Map(node.Output, rename)
		for _, attribute := range node.Attribute {
			for _, inner := range append([]*onnxpb.Graph{attribute.G}, attribute.Graphs...) {
				renameValues(inner, rename)
			}
		}
	}
}
