package lower

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var dtypes = map[pb.DType]ir.DType{pb.DType_FLOAT32: ir.Float32, pb.DType_INT64: ir.Int64, pb.DType_BOOL: ir.Bool}

// typed gives an input in the type that the contract states. Formulas see integers and conditions as floats, and this
// undoes that, so no integer is rounded on its way to the network.
func (l *lowering) typed(input *pb.Input, tensor *ir.Node) *ir.Node {
	dtype := dtypes[input.Dtype]
	if dtype == ir.Float32 {
		return tensor
	}
	exact := l.uncast(tensor, dtype)
	if exact != nil {
		return exact
	}
	hint := "use int64 signals, whole numbers and tick, and join them only with vec, select, + and -"
	if dtype == ir.Bool {
		hint = "use bool signals, true, false and comparisons, and join them only with vec"
	}
	failWith(hint, finding.Invalid, finding.Path("inputs", input.Name)+".dtype",
		"the terms are not sure to give values of %s", dtype)
	return nil
}

// uncast gives the values of a float node in another type, or nil if they are not sure to be of that type.
func (l *lowering) uncast(n *ir.Node, dtype ir.DType) *ir.Node {
	operands := slices.Clone(n.Args)
	first, end := 0, len(operands)
	switch {
	case n.Op == ir.Cast && n.Args[0].DType == dtype:
		return n.Args[0]
	case n.Op == ir.Const && !slices.ContainsFunc(n.Data, func(v float64) bool { return !isExactIn(dtype, v) }):
		return l.b.Const(dtype, n.Shape, n.Data)
	case n.Op == ir.Gather:
		end = 1
	case n.Op == ir.Select && dtype == ir.Int64:
		first = 1
	case n.Op == ir.Concat, n.Op == ir.Reshape, n.Op == ir.Broadcast:
	case (n.Op == ir.Add || n.Op == ir.Sub) && dtype == ir.Int64:
	default:
		return nil
	}
	for i := first; i < end; i++ {
		operands[i] = l.uncast(operands[i], dtype)
		if operands[i] == nil {
			return nil
		}
	}
	return ir.Named((&ir.Rebuilder{Builder: l.b}).Like(n, operands), n.Name)
}

// isExactIn reports whether a float32 constant is a value of a type, and is sure to be the one that was written.
func isExactIn(dtype ir.DType, v float64) bool {
	if dtype == ir.Bool {
		return v == 0 || v == 1
	}
	return v == math.Trunc(v) && math.Abs(v) < 1<<24
}
