package onnx

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// ownPrefix starts the name of every value that lockstep adds inside a graph.
const ownPrefix = "lockstep/"

// writer spells IR in the operators of one opset. A network's own nodes are never converted,
// so it is our nodes that adapt.
type writer struct {
	graph *onnxpb.Graph
	opset int64
	b     *ir.Builder
	ports map[*ir.Port]tensor
	// values and reshaped have what this graph can read so far.
	values   map[*ir.Node]tensor
	reshaped map[view]string
	choices  map[*ir.Node]*choice
	// mayMeetNaN is the simplifier's.
	mayMeetNaN map[*ir.Node]bool
	// wanted has the shapes in which nodes leave the graph.
	wanted map[*ir.Node]ir.Shape
	// count numbers the names, in this graph and in those within it.
	count *int
}

func newWriter(t *tick, opset int64) *writer {
	w := &writer{
		graph:      &onnxpb.Graph{Name: new("lockstep")},
		opset:      opset,
		b:          t.b.Builder,
		ports:      map[*ir.Port]tensor{},
		values:     map[*ir.Node]tensor{},
		reshaped:   map[view]string{},
		choices:    planChoices(t),
		wanted:     map[*ir.Node]ir.Shape{},
		mayMeetNaN: t.b.mayMeetNaN,
		count:      new(0),
	}
	for _, output := range t.outputs {
		w.wanted[output.Value.Unshaped()] = output.Port.Shape
	}
	return w
}

func (w *writer) newName(hint string) string {
	*w.count++
	return fmt.Sprintf("%s%d_%s", ownPrefix, *w.count, words.Snake(hint))
}

func (w *writer) node(op string, inputs ...string) string {
	name := w.newName(op)
	w.named(name, op, inputs...)
	return name
}

func (w *writer) named(name, op string, inputs ...string) {
	// ONNX Runtime 1.19 names each node that it fuses after an old one,
	// and refuses the graph if two such names are the same.
	w.graph.Node = append(w.graph.Node, &onnxpb.Node{
		Name:   new(w.newName("node")),
		OpType: &op,
		Input:  inputs,
		Output: []string{name},
	})
}

// nodeWith adds a node that has an attribute.
func (w *writer) nodeWith(attribute *onnxpb.Attribute, op string, inputs ...string) string {
	name := w.node(op, inputs...)
	w.graph.Node[len(w.graph.Node)-1].Attribute = []*onnxpb.Attribute{attribute}
	return name
}

func dims(shape ir.Shape) []int64 {
	return lists.Map(shape, func(extent int) int64 { return int64(extent) })
}

func (w *writer) constant(n *ir.Node, shape ir.Shape) string {
	var raw []byte
	for _, v := range n.Data {
		switch n.DType {
		case ir.Float32:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(v)))
		case ir.Int64:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(v)))
		default:
			raw = append(raw, byte(v))
		}
	}
	name := w.newName(n.Name)
	w.graph.Initializer = append(w.graph.Initializer, &onnxpb.Tensor{
		Name:     &name,
		Dims:     dims(shape),
		DataType: new(elementTypes[n.DType]),
		RawData:  raw,
	})
	return name
}

func (w *writer) cast(x tensor, to int32) tensor {
	return tensor{w.nodeWith(onnxfile.IntAttribute("to", int64(to)), "Cast", x.name), x.shape}
}
