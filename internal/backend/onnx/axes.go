package onnx

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

func (w *writer) onAxis(axis int, op string, inputs ...string) string {
	return w.nodeWith(onnxfile.IntAttribute("axis", int64(axis)), op, inputs...)
}

func (w *writer) gather(n *ir.Node) tensor {
	x, axis := w.along(n.Args[0], n.Axis)
	places := n.Args[1]
	shape := x.shape.With(axis, places.Shape.Size())
	// For single elements, ONNX Runtime's Gather takes up to four times as long as its GatherElements.
	// It joins the Gathers that each take one channel of a picture, so those stay.
	isOfElements := places.Op == ir.Const && axis == len(shape)-1 && shape[axis] > 1
	if isOfElements && shape.Size() <= longestTable && w.opset >= gatherElementsSince {
		return tensor{w.onAxis(axis, "GatherElements", x.name, w.shaped(w.b.Broadcast(places, shape), shape).name), shape}
	}
	return tensor{w.onAxis(axis, "Gather", x.name, w.shaped(places, places.Shape).name), shape}
}

func (w *writer) concat(n *ir.Node) tensor {
	rank := max(len(n.Shape)-n.Axis, len(withRank(n.Shape, 1)))
	// The parts must have one rank, so they take the commonest.
	counts := map[int]int{}
	for _, part := range n.Args {
		if part.Op != ir.Const && isAligned(w.value(part).shape, part.Shape) {
			counts[len(w.value(part).shape)]++
		}
	}
	for higher := rank + 1; higher <= len(n.Shape)+1; higher++ {
		if counts[higher] > counts[rank] {
			rank = higher
		}
	}
	part := func(part *ir.Node) string { return w.shaped(part, withRank(part.Shape, rank)).name }
	return tensor{w.onAxis(n.Axis+rank-len(n.Shape), "Concat", lists.Map(n.Args, part)...), withRank(n.Shape, rank)}
}

func (w *writer) sum(n *ir.Node) tensor {
	terms := n.Args[0]
	if rows, _ := asMatrixProduct(n); rows != nil {
		return w.matrixProduct(n, nil)
	}
	if terms.Op == ir.Mul && terms.DType == ir.Float32 && terms.Args[0] == terms.Args[1] {
		return w.reduce("ReduceSumSquare", terms.Args[0], n.Axis, otherAxesInputSince)
	}
	return w.reduce("ReduceSum", terms, n.Axis, sumAxesInputSince)
}

func (w *writer) greatest(n *ir.Node) tensor {
	b, x := w.b, n.Args[0]
	greatest := w.reduce("ReduceMax", x, n.Axis, otherAxesInputSince)
	if n.DType != ir.Float32 || x.Unshaped().Op == ir.Cast {
		return greatest
	}
	// ReduceMax may pass over a NaN. The sum of zeros, and of the NaNs themselves, does not.
	onlyNaN := b.Apply(ir.Select, b.Apply(ir.Equal, x, x), b.Floats(0), x)
	return w.value(b.Apply(ir.Add, w.external(greatest, n.DType, n.Shape), b.Reduce(ir.Sum, onlyNaN, n.Axis)))
}

func (w *writer) reduce(op string, n *ir.Node, axis int, axesInputSince int64) tensor {
	x, axis := w.along(n, axis)
	shape := x.shape.With(axis, 1)
	if w.opset >= axesInputSince {
		return tensor{w.node(op, x.name, w.list(axis)), shape}
	}
	return tensor{w.nodeWith(onnxfile.IntsAttribute("axes", int64(axis)), op, x.name), shape}
}

// isShiftedProduct reports whether a node adds one constant row to a matrix product.
func isShiftedProduct(n *ir.Node) bool {
	if n.Op != ir.Add || n.Args[1].Op != ir.Const || !slices.Equal(n.Args[0].Shape, n.Shape) {
		return false
	}
	_, matrix := asMatrixProduct(n.Args[0].Unshaped())
	width := n.Shape[len(n.Shape)-1]
	return matrix != nil && matrix.Shape[1] == width && len(withRank(n.Args[1].Shape, 1)) == 1
}

// matrixProduct adds a node for what asMatrixProduct recognises. offset is added to each row, and may be nil.
func (w *writer) matrixProduct(n, offset *ir.Node) tensor {
	rows, matrix := asMatrixProduct(n)
	x, last := w.along(w.b.Reshape(rows, rows.Shape[:n.Axis+1]...), n.Axis)
	weights := w.shaped(matrix, matrix.Shape).name
	if offset != nil && len(x.shape) == 2 {
		return tensor{w.node("Gemm", x.name, weights, w.value(offset).name), x.shape.With(last, matrix.Shape[1])}
	}
	product := tensor{w.node("MatMul", x.name, weights), x.shape.With(last, matrix.Shape[1])}
	if offset == nil {
		return product
	}
	// With an offset of a lower rank, ONNX Runtime would make this a Gemm between two Reshapes.
	return w.apply("Add", product, w.aligned(offset, len(product.shape)))
}
