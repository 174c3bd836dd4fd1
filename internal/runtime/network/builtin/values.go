package builtin

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/runtime/simd"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// largestFolded is the size up to which a constant goes into the IR itself.
const largestFolded = 4096

// largestExact is the size up to which float32 holds every integer.
const largestExact = 1 << 24

func shapeOf(extents []int64) ir.Shape {
	shape := make(ir.Shape, len(extents))
	for i, extent := range extents {
		shape[i] = int(extent)
	}
	return shape
}

// sizeOf is Size for a shape that may overflow.
func sizeOf(shape ir.Shape) float64 {
	size := 1.0
	for _, extent := range shape {
		require(extent >= 0, "the shape %v has a negative extent", shape)
		size *= float64(extent)
	}
	return size
}

// fits returns a shape, if a tensor of it may be computed.
func fits(shape ir.Shape) ir.Shape {
	const mostAxes = 8
	require(len(shape) <= mostAxes, "a tensor has %d axes", len(shape))
	require(sizeOf(shape) >= 1 && sizeOf(shape) <= largestValue, "a tensor of shape %v is empty or too large", shape)
	return shape
}

// computed makes a node of a buffer that the IR does not fill.
func (c *compiler) computed(shape ir.Shape, data []float32) *ir.Node {
	require(sizeOf(shape) == float64(len(data)), "%d values do not fill the shape %v", len(data), shape)
	port := &ir.Port{DType: ir.Float32, Shape: shape}
	c.buffers[port] = data
	return c.b.Input(ir.Observe, port)
}

// input makes a node of one of the caller's tensors.
func (c *compiler) input(tensor onnxfile.Tensor) *ir.Node {
	c.integers[tensor.Name] = tensor.Integers != nil || tensor.Type == onnxfile.BoolType
	if tensor.Integers == nil {
		return c.computed(shapeOf(tensor.Shape), tensor.Data)
	}
	n := c.computed(shapeOf(tensor.Shape), simd.Make(len(tensor.Integers)))
	c.wide[n.Port] = tensor
	return n
}

// narrow adds a step that fills floats from an input of int64. A run fails on an integer that float32 would round.
func (c *compiler) narrow(floats []float32, tensor onnxfile.Tensor) {
	// The step must not keep the whole compiler alive.
	executor := c.Executor
	const cause = "the input %.60q has a value beyond 2^24, which the built-in executor would round"
	inexact := fmt.Errorf(cause, tensor.Name)
	c.plan.Then(func() {
		for i, value := range tensor.Integers {
			floats[i] = float32(value)
			if value > largestExact || value < -largestExact {
				executor.failure = inexact
			}
		}
	})
}

func (c *compiler) constant(shape ir.Shape, count int, at func(int) float64) *ir.Node {
	requireFit(sizeOf(shape) == float64(count), "a constant of shape %v stores %d values", shape, count)
	if count <= largestFolded {
		data := make([]float64, count)
		for i := range data {
			data[i] = at(i)
		}
		return c.b.Const(ir.Float32, shape, data)
	}
	data := simd.Make(count)
	for i := range data {
		data[i] = float32(at(i))
	}
	return c.table(shape, func(first int, into []float32) { copy(into, data[first:]) })
}

// table makes a node of a constant that is too large to fold. It gets a buffer only if the IR computes with it.
func (c *compiler) table(shape ir.Shape, read func(first int, into []float32)) *ir.Node {
	port := &ir.Port{DType: ir.Float32, Shape: shape}
	c.tables[port] = read
	return c.b.Input(ir.Observe, port)
}

// buffer gives the memory of what the IR takes as an input.
func (c *compiler) buffer(leaf *ir.Node) vm.Buffer {
	if read := c.tables[leaf.Port]; read != nil {
		c.buffers[leaf.Port] = simd.Make(leaf.Shape.Size())
		read(0, c.buffers[leaf.Port])
	}
	if tensor, isWide := c.wide[leaf.Port]; isWide {
		c.narrow(c.buffers[leaf.Port], tensor)
	}
	return vm.Buffer{Floats: c.buffers[leaf.Port]}
}

// folded is a constant that a move makes of others. PyTorch leaves the gates of a large LSTM or GRU to be reordered so.
func (c *compiler) folded(shape ir.Shape, at func(int) float64) *ir.Node {
	// The node pays for it once it is translated, and may make many before then.
	room := float64(c.budget - (c.b.Elements() - c.paid))
	require(sizeOf(shape) <= room, "a tensor of shape %v is too large", shape)
	return c.constant(shape, shape.Size(), at)
}

func (c *compiler) tensor(t *onnxpb.Tensor) *ir.Node {
	kind := t.GetDataType()
	require(kind == onnxfile.Float32 || isIntegerType(kind), "a constant has the element type %d", kind)
	count, at := onnxfile.Values(t)
	shape := shapeOf(t.Dims)
	if count > largestFolded && sizeOf(shape) == float64(count) {
		return c.table(shape, func(first int, into []float32) { onnxfile.ReadFloats(t, first, into) })
	}
	return c.constant(shape, count, at)
}

// isIntegerType counts truth values too.
func isIntegerType(kind int32) bool {
	return kind == onnxfile.Int32 || kind == onnxfile.Int64 || kind == onnxfile.Bool
}

func (c *compiler) isInteger(name string) bool {
	return c.integers[name] || isIntegerType(c.stored[name].GetDataType())
}

func (c *compiler) value(name string) *ir.Node {
	if c.values[name] == nil {
		requireFit(c.stored[name] != nil || c.isDefined(name), "nothing gives %.60q", name)
		require(c.stored[name] != nil, "%.60q is sparse, or is used before it is given", name)
		c.values[name] = c.tensor(c.stored[name])
	}
	return c.values[name]
}

// isDefined reports whether any node gives a value, or a sparse tensor holds it.
func (c *compiler) isDefined(name string) bool {
	gives := func(node *onnxpb.Node) bool { return slices.Contains(node.Output, name) }
	holds := func(sparse *onnxpb.SparseTensor) bool { return sparse.Values.GetName() == name }
	return slices.ContainsFunc(c.graph.Node, gives) || slices.ContainsFunc(c.graph.SparseInitializer, holds)
}

// reader reads the elements of a constant, or is nil for a node that is none.
func (c *compiler) reader(n *ir.Node) func(first int, into []float32) {
	n = n.Unshaped()
	if n.Op != ir.Const {
		return c.tables[n.Port]
	}
	return func(first int, into []float32) {
		for i := range into {
			into[i] = float32(n.Data[first+i])
		}
	}
}

// known is reader for one element at a time.
func (c *compiler) known(n *ir.Node) func(int) float64 {
	read := c.reader(n)
	if read == nil {
		return nil
	}
	element := make([]float32, 1)
	return func(i int) float64 {
		read(i, element)
		return float64(element[0])
	}
}

// whole reads a constant as integers. Exporters write "to the end" as the largest there is.
func whole(n *ir.Node) []int {
	require(n.Op == ir.Const, "a shape or an axis is computed")
	values := make([]int, len(n.Data))
	for i, v := range n.Data {
		values[i] = int(min(max(v, -math.MaxInt32), math.MaxInt32))
	}
	return values
}

// apply is the builder's Apply, within the limit on size.
func (c *compiler) apply(op ir.Op, args ...*ir.Node) *ir.Node {
	shapes := make([]ir.Shape, len(args))
	for i, arg := range args {
		shapes[i] = fits(arg.Shape)
	}
	c.spend(fits(ir.BroadcastShape(shapes...)).Size())
	return c.b.Apply(op, args...)
}

func (c *compiler) number(value float64) *ir.Node {
	return c.b.Const(ir.Float32, ir.Shape{}, []float64{value})
}

// truncate rounds towards zero.
func (c *compiler) truncate(x *ir.Node) *ir.Node {
	size := c.apply(ir.Floor, c.apply(ir.Abs, x))
	return c.apply(ir.Select, c.apply(ir.Less, x, c.number(0)), c.apply(ir.Neg, size), size)
}

func (c *compiler) pick(x *ir.Node, axis int, indices ...int) *ir.Node {
	extent, width := x.Shape[axis], x.Shape[axis+1:].Size()
	return c.moved(x, x.Shape.With(axis, len(indices)), nil, func(i int) int {
		block, row := i/width/len(indices), indices[i/width%len(indices)]
		return (block*extent+row)*width + i%width
	})
}

// outside is the source of an element that takes the filler.
const outside = -1

// moved gives a tensor whose every element comes from a place in x. The filler is one number, or nil.
// Each move is a Gather of a vector, so that moves in a row merge into one.
func (c *compiler) moved(x *ir.Node, shape ir.Shape, filler *ir.Node, source func(i int) int) *ir.Node {
	if at := c.known(x); at != nil && filler == nil {
		return c.folded(shape, func(i int) float64 { return at(source(i)) })
	}
	c.spend(fits(x.Shape).Size() + fits(shape).Size())
	vector := c.b.Flatten(x)
	var earlier []float64
	if vector.Op == ir.Gather {
		vector, earlier = vector.Args[0], vector.Args[1].Data
	}
	// With several fillers, those in a row are copied as one run.
	const fillers = 64
	size := vector.Shape.Size()
	places := make([]int, shape.Size())
	for i := range places {
		places[i] = source(i)
		if places[i] == outside {
			places[i] = size + i%fillers
		} else if earlier != nil {
			places[i] = int(earlier[places[i]])
		}
	}
	if slices.Max(places) >= size {
		vector = c.b.Concat(0, vector, c.b.Broadcast(c.b.Reshape(filler), ir.Shape{fillers}))
	}
	return c.b.Reshape(c.b.Pick(vector, 0, places...), shape...)
}
