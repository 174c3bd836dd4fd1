package onnx

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// tensor holds a node's elements in a graph. Its shape may be any of the node's size, so that a change of shape costs
// a node only where an operator needs it.
type tensor struct {
	name  string
	shape ir.Shape
}

// view is a tensor or a constant in some shape, which has been added to a graph.
type view struct {
	name     string
	constant *ir.Node
	shape    string
}

// withRank adds or drops leading axes of 1, to come as near to a rank as it can.
func withRank(shape ir.Shape, rank int) ir.Shape {
	for len(shape) > rank && shape[0] == 1 {
		shape = shape[1:]
	}
	return slices.Concat(slices.Repeat(ir.Shape{1}, max(0, rank-len(shape))), shape)
}

// isAligned reports whether two shapes differ only in leading axes of 1.
func isAligned(a, b ir.Shape) bool { return slices.Equal(withRank(a, 1), withRank(b, 1)) }

func (w *writer) inShape(x tensor, shape ir.Shape) tensor {
	if slices.Equal(x.shape, shape) {
		return x
	}
	key := view{name: x.name, shape: fmt.Sprint(shape)}
	if w.reshaped[key] == "" {
		w.reshaped[key] = w.reshape(x.name, shape)
	}
	return tensor{w.reshaped[key], shape}
}

func (w *writer) reshape(x string, shape ir.Shape) string {
	return w.node("Reshape", x, w.list(shape...))
}

// list gives a vector of integers.
func (w *writer) list(values ...int) string { return w.value(w.b.Ints(values...)).name }

// shaped gives a node's tensor in exactly one shape.
func (w *writer) shaped(n *ir.Node, shape ir.Shape) tensor {
	if n.Op != ir.Const {
		return w.inShape(w.value(n), shape)
	}
	key := view{constant: n, shape: fmt.Sprint(shape)}
	if w.reshaped[key] == "" {
		w.reshaped[key] = w.constant(n, shape)
	}
	return tensor{w.reshaped[key], shape}
}

// aligned gives a node's tensor in its own shape, but for leading axes of 1. It has at least some number of axes.
func (w *writer) aligned(n *ir.Node, rank int) tensor {
	if n.Op == ir.Const {
		return w.shaped(n, withRank(n.Shape, rank))
	}
	x := w.value(n)
	if isAligned(x.shape, n.Shape) && len(x.shape) >= rank {
		return x
	}
	// Signals and most networks' tensors are batches of one, so that rank suits what comes next.
	return w.inShape(x, withRank(n.Shape, max(rank, 2)))
}

// along gives a node's tensor, and where one of the node's axes is in that.
func (w *writer) along(n *ir.Node, axis int) (x tensor, at int) {
	rest := n.Shape[axis:]
	if n.Op != ir.Const {
		x = w.value(n)
	}
	if len(x.shape) < len(rest) || !slices.Equal(x.shape[len(x.shape)-len(rest):], rest) {
		x = w.aligned(n, len(rest))
	}
	return x, len(x.shape) - len(rest)
}

// broadcast gives a node's tensor, repeated to fill a shape. It is aligned with that shape.
func (w *writer) broadcast(n *ir.Node, shape ir.Shape) tensor {
	b := w.b
	switch {
	case n.Shape.Size() == shape.Size(), n.Op == ir.Const && shape.Size() <= longestTable:
		return w.aligned(b.Broadcast(n, shape), 1)
	case w.opset < expandSince:
		places := b.Broadcast(b.Reshape(b.Ints(ir.Span(0, n.Shape.Size())...), n.Shape...), shape)
		return w.aligned(b.Reshape(b.Gather(b.Flatten(n), 0, b.Flatten(places)), shape...), 1)
	}
	x := w.aligned(n, 1)
	return tensor{w.node("Expand", x.name, w.list(shape...)), ir.BroadcastShape(x.shape, shape)}
}
