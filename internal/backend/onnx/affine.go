package onnx

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const (
	// largestMatrix is the size up to which reading a matrix costs less than a node.
	largestMatrix = 1280
	// longestTable is the size up to which a table with an entry for each element is worth its room.
	longestTable = 4096
)

// chain is source[places]*scale + offset, with constants. It has one product and then one sum, so that a matrix
// product rounds as the steps do.
type chain struct {
	source *ir.Node
	// These have the chain's own shape. scale and offset are nil until a step gives them.
	places, scale, offset *ir.Node
	steps                 int
}

// joinSteps makes one operation of a node and the moves, scales and shifts that lead to it.
func (s *simplifier) joinSteps(n *ir.Node) *ir.Node {
	operand, constant := asStep(n)
	if operand == nil {
		return n
	}
	c := s.extendChain(n, operand, constant)
	joined, size := n, c.source.Shape.Size()
	switch {
	case c.steps == 1:
	case c.scale == nil && c.offset == nil:
		return s.Reshape(s.Gather(s.Flatten(c.source), 0, s.Flatten(c.places)), n.Shape...)
	case size > 1 && size*n.Shape.Size() <= largestMatrix:
		joined = s.whereFinite(c.source, n, s.asProduct(c))
	}
	s.chains[joined.Unshaped()] = c
	return joined
}

// asStep takes apart a node that moves, scales or shifts an operand by a constant. Both are nil for any other.
func asStep(n *ir.Node) (operand, constant *ir.Node) {
	if n.DType != ir.Float32 || !slices.Contains([]ir.Op{ir.Gather, ir.Mul, ir.Add, ir.Sub}, n.Op) {
		return nil, nil
	}
	operand, constant = n.Args[0], n.Args[1]
	if operand.Op == ir.Const && (n.Op == ir.Add || n.Op == ir.Mul) {
		operand, constant = constant, operand
	}
	if !isFiniteConstant(constant) || max(n.Shape.Size(), operand.Shape.Size()) > longestTable {
		return nil, nil
	}
	return operand, constant
}

// extendChain adds a step to its operand's chain, or starts a new one where the step comes too late for that.
func (s *simplifier) extendChain(n, operand, constant *ir.Node) chain {
	c := s.chains[operand.Unshaped()]
	isTooLate := n.Op != ir.Gather && c.offset != nil || n.Op == ir.Mul && c.scale != nil
	if c.source == nil || isTooLate {
		c = chain{source: operand.Unshaped(), places: s.Ints(ir.Span(0, operand.Shape.Size())...)}
	}
	follow := func(table *ir.Node) *ir.Node {
		switch {
		case table == nil:
			return nil
		case n.Op == ir.Gather:
			return s.Builder.Gather(s.Reshape(table, operand.Shape...), n.Axis, constant)
		}
		return s.Broadcast(s.Reshape(table, operand.Shape...), n.Shape)
	}
	c.places, c.scale, c.offset = follow(c.places), follow(c.scale), follow(c.offset)
	c.steps++
	switch n.Op {
	case ir.Mul:
		c.scale = s.Broadcast(constant, n.Shape)
	case ir.Add:
		c.offset = s.Broadcast(constant, n.Shape)
	case ir.Sub:
		c.offset = s.Broadcast(s.Apply(ir.Neg, constant), n.Shape)
	}
	return c
}

func (s *simplifier) asProduct(c chain) *ir.Node {
	width := len(c.places.Data)
	matrix := make([]float64, c.source.Shape.Size()*width)
	for column, place := range c.places.Data {
		factor := 1.0
		if c.scale != nil {
			factor = c.scale.Data[column]
		}
		matrix[int(place)*width+column] = factor
	}
	result := s.product(s.Flatten(c.source), matrix)
	if c.offset != nil {
		result = s.Builder.Apply(ir.Add, result, s.Flatten(c.offset))
	}
	return s.Reshape(result, c.places.Shape...)
}

// product multiplies each row of x by a matrix, which is given row by row. The IR has no primitive for that, so it is
// a sum of products, which asMatrixProduct recognises.
func (s *simplifier) product(x *ir.Node, matrix []float64) *ir.Node {
	last := len(x.Shape) - 1
	width := len(matrix) / x.Shape[last]
	column := s.Reshape(x, append(x.Shape[:last:last], x.Shape[last], 1)...)
	terms := s.Builder.Apply(ir.Mul, column, s.Const(ir.Float32, ir.Shape{x.Shape[last], width}, matrix))
	return s.Reshape(s.Reduce(ir.Sum, terms, last), x.Shape.With(last, width)...)
}

// asMatrixProduct takes apart what product made. The rows have a last axis of 1. Both are nil for any other node.
func asMatrixProduct(n *ir.Node) (rows, matrix *ir.Node) {
	if n.Op != ir.Sum || n.DType != ir.Float32 || n.Args[0].Op != ir.Mul || n.Axis != len(n.Shape)-2 {
		return nil, nil
	}
	rows, matrix = n.Args[0].Args[0], n.Args[0].Args[1]
	if matrix.Op != ir.Const || len(matrix.Shape) != 2 || len(rows.Shape) != len(n.Shape) {
		return nil, nil
	}
	if rows.Shape[n.Axis] != matrix.Shape[0] || rows.Shape[n.Axis+1] != 1 {
		return nil, nil
	}
	return rows, matrix
}
