package golang

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const (
	unaryPrecedence = 6
	tightest        = 7
)

var operators = map[ir.Op]struct {
	symbol     string
	precedence int
}{
	ir.Or: {"||", 1}, ir.And: {"&&", 2},
	ir.Less: {"<", 3}, ir.LessEqual: {"<=", 3}, ir.Equal: {"==", 3},
	ir.Add: {"+", 4}, ir.Sub: {"-", 4}, ir.Mul: {"*", 5}, ir.Div: {"/", 5},
}

// functions names the function of each other primitive. All but min and max are in numeric.go.
var functions = map[ir.Op]string{
	ir.Abs: "abs", ir.Floor: "floor", ir.Sqrt: "sqrt", ir.Exp: "exp", ir.Log: "log", ir.Sin: "sin", ir.Cos: "cos",
	ir.Tanh: "tanh", ir.Asin: "asin", ir.Atan2: "atan2", ir.Pow: "pow", ir.IsFinite: "finite", ir.Mod: "mod",
	ir.Min: "min", ir.Max: "max", ir.Select: "pick",
}

func literal(dtype ir.DType, value float64) *jen.Statement {
	switch dtype {
	case ir.Bool:
		return jen.Lit(value != 0)
	case ir.Float32:
		return jen.Op(strconv.FormatFloat(value, 'g', -1, 32))
	default:
		return jen.Op(strconv.FormatFloat(value, 'f', 0, 64))
	}
}

// expr spells an expression, in parentheses if it binds less tightly than its surroundings need.
func (f *function) expr(e loops.Expr, needed int) *jen.Statement {
	code, precedence := f.bare(e)
	if precedence < needed {
		return jen.Parens(code)
	}
	return code
}

func (f *function) bare(e loops.Expr) (*jen.Statement, int) {
	switch e := e.(type) {
	case loops.Literal:
		return literal(e.DType, e.Value), unaryPrecedence
	case loops.Element:
		return f.element(e), tightest
	}
	apply := e.(loops.Apply)
	operator, binary := operators[apply.Op]
	switch {
	case binary:
		left := f.expr(apply.Args[0], operator.precedence)
		right := f.divisorSafe(apply, operator.precedence+1)
		code := left.Op(operator.symbol).Add(right)
		if apply.Op == ir.Mul && apply.DType == ir.Float32 {
			// The conversion stops the compiler from fusing the product into a sum, so arm64 and amd64 agree.
			return jen.Float32().Parens(code), tightest
		}
		return code, operator.precedence
	case apply.Op == ir.Neg:
		return jen.Op("-").Add(f.expr(apply.Args[0], tightest)), unaryPrecedence
	case apply.Op == ir.Not:
		return jen.Op("!").Add(f.expr(apply.Args[0], tightest)), unaryPrecedence
	case apply.Op == ir.Cast && loops.TypeOf(apply.Args[0]) == ir.Bool:
		one := loops.Literal{DType: ir.Float32, Value: 1}
		zero := loops.Literal{DType: ir.Float32, Value: 0}
		return f.bare(loops.Apply{Op: ir.Select, DType: ir.Float32, Args: []loops.Expr{apply.Args[0], one, zero}})
	case apply.Op == ir.Cast:
		return jen.Float32().Parens(f.expr(apply.Args[0], 0)), tightest
	}
	args := make([]jen.Code, len(apply.Args))
	for i, arg := range apply.Args {
		args[i] = f.expr(arg, 0)
	}
	call := f.numeric(functions[apply.Op])
	// Go infers the type from a variable, but would choose another for bare numbers.
	if apply.Op == ir.Select && !slices.ContainsFunc(apply.Args[1:], isElement) {
		call.Types(jen.Id(string(apply.DType)))
	}
	return call.Call(args...), tightest
}

func isElement(e loops.Expr) bool {
	_, ok := e.(loops.Element)
	return ok
}

// divisorSafe spells a second operand. Go refuses to compile a division by the literal 0, which IEEE 754 defines.
func (f *function) divisorSafe(apply loops.Apply, needed int) *jen.Statement {
	if divisor, ok := apply.Args[1].(loops.Literal); ok && apply.Op == ir.Div && divisor.Value == 0 {
		return f.numeric("abs").Call(jen.Lit(0))
	}
	return f.expr(apply.Args[1], needed)
}

func (f *function) numeric(name string) *jen.Statement {
	f.uses[name] = true
	return jen.Id(name)
}

func (f *function) index(index loops.Index) *jen.Statement {
	if len(index.Terms) == 0 {
		return jen.Lit(index.Offset)
	}
	code := jen.Null()
	if index.Offset != 0 {
		code.Lit(index.Offset)
	}
	for i, term := range index.Terms {
		if term.Factor < 0 {
			code.Op("-")
		} else if i > 0 || index.Offset != 0 {
			code.Op("+")
		}
		if factor := max(term.Factor, -term.Factor); factor != 1 {
			code.Lit(factor).Op("*")
		}
		switch {
		case term.Load == nil:
			code.Id(term.Var)
		case len(index.Terms) > 1:
			code.Int().Parens(f.expr(term.Load, 0))
		default:
			code.Add(f.expr(term.Load, unaryPrecedence))
		}
	}
	return code
}

// row spells the array, or the row of it, that an element is in, and gives the index within that.
func (f *function) row(at loops.Element) (code *jen.Statement, index loops.Index, length int) {
	if at.Array.Row == 0 {
		return f.array(at.Array), at.Index, at.Array.Size
	}
	row, column := at.SplitRow()
	return f.array(at.Array).Index(f.index(row)), column, at.Array.Row
}

func (f *function) element(at loops.Element) *jen.Statement {
	if at.Array.Scalar {
		return f.array(at.Array)
	}
	row, index, _ := f.row(at)
	return row.Index(f.index(index))
}

// run spells count elements as a slice.
func (f *function) run(at loops.Element, count int) *jen.Statement {
	row, start, length := f.row(at)
	end := loops.Index{Terms: start.Terms, Offset: start.Offset + count}
	low, high := f.index(start), f.index(end)
	if len(start.Terms) == 0 && start.Offset == 0 {
		low = jen.Empty()
	}
	if len(end.Terms) == 0 && end.Offset == length {
		high = jen.Empty()
	}
	return row.Index(low, high)
}

// pointer spells count elements as a pointer to an array, which a helper reads without bounds checks.
func (f *function) pointer(at loops.Element, count int) *jen.Statement {
	if row, _, length := f.row(at); length == count {
		return jen.Op("&").Add(row)
	}
	return jen.Parens(jen.Op("*").Index(jen.Lit(count)).Float32()).Parens(f.run(at, count))
}
