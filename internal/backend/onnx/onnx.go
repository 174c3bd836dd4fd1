// Package onnx builds a controller into an ONNX graph, around its networks' own nodes. A node costs far more than its
// arithmetic, so each of the three steps keeps the nodes that a usual run computes few:
//
//  1. A tick joins the stages into one pure function in the IR, whose state is in its inputs and outputs. It builds
//     that with a simplifier, which joins steps into matrix products, and it joins the checks into one.
//  2. A planner finds the choices, which become If nodes. What only a fault or a reset needs goes into their sides.
//  3. A writer spells the result in the operators of the network's opset.
package onnx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	pb "github.com/lockstep/lockstep/schema/contractpb"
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
	model *onnxpb.Model, c *pb.Contract, request *emit.Request, binding ir.Binding, primed map[string][]float64,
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
	model.IrVersion = new(max(model.GetIrVersion(), onnxfile.WeightsApartSince))

	t := newTick(c, request.Program, binding, primed)
	own := t.ownNames()
	for i, name := range own {
		if slices.Index(own, name) != i {
			return nil, fmt.Errorf("the signal %s has the name of one of the graph's own tensors: "+
				"bake it without guards, or rename it", name)
		}
	}
	w := newWriter(t, opset)
	for _, port := range t.inputs {
		w.addInput(port.Name, port)
	}
	inside := w.connect(t, request, model.Graph)
	w.giveOutputs(slices.Concat(t.outputs, inside))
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
	w.ports[port] = tensor{name, port.Shape}
}

// giveOutputs hands an output's name to the tensor that holds it, where it can, as a copy would cost a node.
func (w *writer) giveOutputs(outputs []ir.Output) {
	renamed := map[string]string{}
	for _, output := range outputs {
		name := w.shaped(output.Value, output.Port.Shape).name
		if renamed[name] == "" && w.computes(name) {
			renamed[name] = output.Port.Name
		} else {
			w.named(output.Port.Name, "Identity", name)
		}
		w.graph.Output = append(w.graph.Output, valueInfo(output.Port.Name, output.Port))
	}
	onnxfile.RenameValues(w.graph, func(name string) string { return cmp.Or(renamed[name], name) })
}

func valueInfo(name string, port *ir.Port) *onnxpb.ValueInfo {
	return onnxfile.ValueInfo(name, elementTypes[port.DType], dims(port.Shape))
}
