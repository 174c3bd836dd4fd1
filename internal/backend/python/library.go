package python

import (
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

	// fromList and concat are functions.
	fromList, concat string
	// copyOf, convert and greatest are methods of an array, and keepAxis is a parameter of a reduction.
	copyOf, convert, greatest, keepAxis string
	// These are the types of what a step gives, what it takes, and what a helper works on.
	arrayType, argumentType, componentType string
}

var numpy = &library{
	module: "np",
	functions: map[ir.Op]string{
		ir.Asin:     "arcsin",
		ir.Atan2:    "arctan2",
		ir.Pow:      "power",
		ir.Min:      "minimum",
		ir.Max:      "maximum",
		ir.IsFinite: "isfinite",
		ir.Select:   "where",
	},
	scalarModule:    "math",
	scalarFunctions: map[ir.Op]string{ir.Abs: "abs", ir.Min: "min", ir.Max: "max"},
	fromList:        "np.array",
	concat:          "np.concatenate",
	copyOf:          "copy",
	convert:         "astype",
	greatest:        "max",
	keepAxis:        "keepdims",
	arrayType:       "Array",
	argumentType:    "npt.ArrayLike",
	componentType:   "float",
}

var torch = &library{
	module:  "torch",
	batched: true,
	functions: map[ir.Op]string{
		ir.Min:      "minimum",
		ir.Max:      "maximum",
		ir.IsFinite: "isfinite",
		ir.Select:   "where",
	},
	scalarModule:    "torch",
	scalarFunctions: map[ir.Op]string{ir.Min: "torch.clamp_max", ir.Max: "torch.clamp_min", ir.Select: "torch.where"},
	fromList:        "self._table",
	concat:          "torch.cat",
	copyOf:          "clone",
	convert:         "to",
	greatest:        "amax",
	keepAxis:        "keepdim",
	arrayType:       "Tensor",
	argumentType:    "Tensor",
	componentType:   "Tensor",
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
