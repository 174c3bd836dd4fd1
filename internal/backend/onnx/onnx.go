// Package onnx builds a controller into an ONNX graph, around a network's own nodes. It first joins the stages of a
// tick into one pure function in the IR, whose state is in its inputs and outputs. It then spells that in the
// operators of the network's opset.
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

// Wrap turns a model into one from signals to commands, and returns what each value of its output "fault" means.
// If the model has no graph, the network's outputs become inputs. primed holds those of a priming run.
func Wrap(
	model *onnxpb.Model, request *emit.Request, binding ir.Binding, primed map[string][]float64,
) (faults []string, err error) {
	opset := onnxfile.Opset(model)
	if opset == 0 {
		opset = UsualOpset
		model.OpsetImport = append(model.OpsetImport, &onnxpb.OperatorSet{Domain: new(""), Version: &opset})
	}
	if opset < OldestOpset {
		const format = "the model has opset %d, and the oldest that can be baked is %d: export it again"
		return nil, fmt.Errorf(format, opset, OldestOpset)
	}
	// Before this version, every weight had to be listed as an input too.
	const weightsApartSince = 4
	model.IrVersion = new(max(model.GetIrVersion(), weightsApartSince))

	t := newTick(request.Program, binding, primed)
	own := t.ownNames()
	for i, name := range own {
		if slices.Index(own, name) != i {
			return nil, fmt.Errorf("the signal %s has the name of one of the graph's own tensors: "+
				"bake it without guards, or rename it", name)
		}
	}
	w := newWriter(t.b, opset)
	for _, port := range t.inputs {
		w.addInput(port.Name, port)
	}
	inside := w.connect(t, request, model.Graph)
	for _, output := range slices.Concat(t.outputs, inside) {
		w.graph.Output = append(w.graph.Output, valueInfo(output.Port.Name, output.Port))
		w.named(output.Port.Name, "Identity", w.value(output.Value))
	}
	model.Graph = w.graph
	return t.faults, nil
}

// ownNames lists the graph's inputs and outputs, but for the network's tensors.
func (t *tick) ownNames() []string {
	return append(contract.Names(t.inputs), lists.Map(t.outputs, func(o ir.Output) string { return o.Port.Name })...)
}

// addInput makes a port an input of the graph.
func (w *writer) addInput(name string, port *ir.Port) {
	w.graph.Input = append(w.graph.Input, valueInfo(name, port))
	w.ports[port] = name
}

func valueInfo(name string, port *ir.Port) *onnxpb.ValueInfo {
	shape := &onnxpb.Shape{}
	for _, extent := range dims(port.Shape) {
		shape.Dim = append(shape.Dim, &onnxpb.Dimension{DimValue: &extent})
	}
	tensor := &onnxpb.TensorType{ElemType: new(elementTypes[port.DType]), Shape: shape}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: tensor}}
}

// connect puts the network between the observation and the action.
// It returns the network's tensors, as outputs to log.
func (w *writer) connect(t *tick, request *emit.Request, network *onnxpb.Graph) (inside []ir.Output) {
	for _, tensor := range t.toNetwork {
		inside = append(inside, t.rowOutput(inputsPrefix+tensor.Port.Name, tensor.Value))
	}
	if network == nil {
		for _, port := range t.fromNetwork {
			w.addInput(outputsPrefix+port.Name, port)
		}
		return inside
	}
	// The network keeps its names, but for those that one of ours could clash with.
	own := contract.Positions(t.ownNames())
	rename := func(name string) string {
		_, taken := own[name]
		first, _, nested := strings.Cut(name, "/")
		if taken || nested && slices.Contains(ownFolders, first+"/") {
			return networkPrefix + name
		}
		return name
	}
	for i, tensor := range t.toNetwork {
		shape := lists.Map(request.Expected.Inputs[i].Shape, func(extent int64) int { return int(extent) })
		w.named(rename(tensor.Port.Name), "Reshape", w.value(tensor.Value), w.value(w.b.Ints(shape...)))
	}
	onnxfile.RenameValues(network, rename)
	w.graph.Node = append(w.graph.Node, network.Node...)
	w.graph.Initializer = append(w.graph.Initializer, network.Initializer...)
	w.graph.SparseInitializer = network.SparseInitializer
	w.graph.ValueInfo = network.ValueInfo
	w.graph.ProtoReflect().SetUnknown(network.ProtoReflect().GetUnknown())
	for _, port := range t.fromNetwork {
		w.ports[port] = w.reshape(rename(port.Name), port.Shape...)
		inside = append(inside, t.rowOutput(outputsPrefix+port.Name, w.b.Input(ir.Observe, port)))
	}
	return inside
}

const networkPrefix = "network/"

var ownFolders = []string{
	ownPrefix, networkPrefix, statePrefix, nextStatePrefix, commandPrefix, inputsPrefix, outputsPrefix, picturesPrefix,
}
