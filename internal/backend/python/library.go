package python

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// library is how NumPy, PyTorch or JAX spells what is not an operator.
type library struct {
	// ownFunctions are those that the template defines in place of the library's.
	ownFunctions map[ir.Op]string
	module       string
	// batched is true if every value of a tick has a leading axis of environments.
	batched bool
	// pure is true if a step takes a Memory and gives the next, and never looks at a tick's values in Python.
	pure bool
	// eagerModule, unless it is "", computes what no tick changes, so that a tracer does not see it.
	eagerModule string
	// mark is the function that notes the first check that fails, in a pure library.
	mark string
	// dtypes spells the types that are not named as in the IR.
	dtypes map[ir.DType]string
	// functions holds the element-wise primitives that the library does not name as the IR does.
	functions map[ir.Op]string
	// scalarFunctions is the same for helpers.
	scalarFunctions map[ir.Op]string
	scalarModule    string

	// fromList is a function, and concat one of the module's.
	fromList, concat string
	// copyOf, convert and greatest are methods of an array, and keepAxis is a parameter of a reduction.
	// Arrays that never change have no copyOf.
	copyOf, convert, greatest, keepAxis string
	// These are the types of what a step gives, what it takes, and what a helper works on.
	arrayType, argumentType, componentType string
}

var numpyFunctions = map[ir.Op]string{
	ir.Asin:     "arcsin",
	ir.Atan2:    "arctan2",
	ir.Pow:      "power",
	ir.Min:      "minimum",
	ir.Max:      "maximum",
	ir.IsFinite: "isfinite",
	ir.Select:   "where",
}

var numpy = &library{
	module:          "np",
	dtypes:          map[ir.DType]string{ir.Bool: "np.bool_"},
	functions:       numpyFunctions,
	scalarModule:    "math",
	scalarFunctions: map[ir.Op]string{ir.Abs: "abs", ir.Min: "min", ir.Max: "max"},
	fromList:        "np.array",
	concat:          "concatenate",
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
	pure:    true,
	mark:    "_mark",
	dtypes:  map[ir.DType]string{ir.Float32: "self._precision"},
	functions: map[ir.Op]string{
		ir.Min:      "minimum",
		ir.Max:      "maximum",
		ir.IsFinite: "isfinite",
		ir.Select:   "where",
	},
	scalarModule:    "torch",
	scalarFunctions: map[ir.Op]string{ir.Min: "torch.clamp_max", ir.Max: "torch.clamp_min", ir.Select: "torch.where"},
	fromList:        "self._table",
	concat:          "cat",
	copyOf:          "clone",
	convert:         "to",
	greatest:        "amax",
	keepAxis:        "keepdim",
	arrayType:       "Tensor",
	argumentType:    "Tensor",
	componentType:   "Tensor",
}

var jax = &library{
	module:        "jnp",
	ownFunctions:  map[ir.Op]string{ir.Sqrt: "_root"},
	eagerModule:   "np",
	pure:          true,
	mark:          "self._mark",
	dtypes:        map[ir.DType]string{ir.Bool: "jnp.bool_", ir.Int64: "self._integer"},
	functions:     numpyFunctions,
	fromList:      "np.array",
	concat:        "concatenate",
	convert:       "astype",
	greatest:      "max",
	keepAxis:      "keepdims",
	arrayType:     "Array",
	argumentType:  "ArrayLike",
	componentType: "Array",
}

func (l *library) functionName(op ir.Op) string { return cmp.Or(l.functions[op], string(op)) }

// scalarFunction is the element-wise one, in a library that has no others for helpers.
func (l *library) scalarFunction(op ir.Op) string {
	if l.scalarModule == "" {
		return cmp.Or(l.ownFunctions[op], l.module+"."+l.functionName(op))
	}
	return cmp.Or(l.scalarFunctions[op], l.scalarModule+"."+string(op))
}

func (l *library) dtype(dtype ir.DType) string {
	return cmp.Or(l.dtypes[dtype], l.module+"."+string(dtype))
}
