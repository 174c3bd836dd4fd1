package python

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// library is how NumPy or PyTorch spells what is not an operator.
type library struct {
	module string
	// batched is true if every value of a tick has a leading axis of environments.
	batched bool
	// functions holds the element-wise primitives that the library does not name as the IR does.
	functions map[ir.Op]string
	// scalarFunctions is the same for helpers.
	scalarFunctions map[ir.Op]string
	scalarModule    string

	concat, copyOf, keepAxis, greatest string
}

var numpy = &library{
	module: "np",
	functions: map[ir.Op]string{
		ir.Asin: "arcsin", ir.Atan2: "arctan2", ir.Pow: "power", ir.Min: "minimum", ir.Max: "maximum", ir.IsFinite: "isfinite", ir.Select: "where",
	},
	scalarModule: "math", scalarFunctions: map[ir.Op]string{ir.Abs: "abs", ir.Min: "min", ir.Max: "max"},
	concat: "np.concatenate", copyOf: ".copy()", keepAxis: "keepdims", greatest: "max",
}

var torch = &library{
	module: "torch", batched: true,
	functions:    map[ir.Op]string{ir.Min: "minimum", ir.Max: "maximum", ir.IsFinite: "isfinite", ir.Select: "where"},
	scalarModule: "torch", scalarFunctions: map[ir.Op]string{ir.Min: "torch.clamp_max", ir.Max: "torch.clamp_min"},
	concat: "torch.cat", copyOf: ".clone()", keepAxis: "keepdim", greatest: "amax",
}

func (l *library) function(op ir.Op) string {
	if name, ok := l.functions[op]; ok {
		return l.module + "." + name
	}
	return l.module + "." + string(op)
}

func (l *library) scalarFunction(op ir.Op) string {
	if name, ok := l.scalarFunctions[op]; ok {
		return name
	}
	return l.scalarModule + "." + string(op)
}

func (l *library) dtype(dtype ir.DType) string {
	switch {
	case dtype == ir.Float32 && l.batched:
		return "self._precision"
	case dtype == ir.Bool && !l.batched:
		return "np.bool_"
	}
	return l.module + "." + string(dtype)
}

// along spells an index on one axis, counted from the end so that a batch axis does not matter.
func along(n *ir.Node, axis int, index string, batched bool) string {
	if axis == 0 && !batched {
		return "[" + index + "]"
	}
	return fmt.Sprintf("[..., %s%s]", index, strings.Repeat(", :", len(n.Shape)-1-axis))
}
