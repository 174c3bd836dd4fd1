package cpp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// function spells the body of one C++ function.
type function struct {
	*generator
	locals *emit.Namer
}

const tightest = 6

var operators = map[ir.Op]struct {
	symbol string
	binds  int
}{
	// Both logical operators bind alike here, because compilers ask for parentheses between them.
	ir.Or: {"||", 1}, ir.And: {"&&", 1},
	ir.Less: {"<", 3}, ir.LessEqual: {"<=", 3}, ir.Equal: {"==", 3},
	ir.Add: {"+", 4}, ir.Sub: {"-", 4}, ir.Mul: {"*", 5}, ir.Div: {"/", 5},
}

// ownFunctions are the primitives whose edges differ from the standard library's.
var ownFunctions = map[ir.Op]string{ir.Min: "detail::smaller", ir.Max: "detail::larger", ir.Mod: "detail::mod", ir.IsFinite: "detail::finite"}

func (f *function) expr(e loops.Expr, needed int) string {
	text, binds := f.bare(e)
	if binds < needed {
		return "(" + text + ")"
	}
	return text
}

func (f *function) bare(e loops.Expr) (text string, binds int) {
	switch e := e.(type) {
	case loops.Literal:
		return literal(e.DType, e.Value), tightest
	case loops.Element:
		return f.element(e), tightest + 1
	}
	apply := e.(loops.Apply)
	switch operator, binary := operators[apply.Op]; {
	case binary && operator.binds == 1:
		return f.expr(apply.Args[0], 2) + " " + operator.symbol + " " + f.expr(apply.Args[1], 2), operator.binds
	case binary:
		return f.expr(apply.Args[0], operator.binds) + " " + operator.symbol + " " + f.expr(apply.Args[1], operator.binds+1), operator.binds
	case apply.Op == ir.Neg:
		return "-" + f.expr(apply.Args[0], tightest+1), tightest
	case apply.Op == ir.Not:
		return "!" + f.expr(apply.Args[0], tightest+1), tightest
	case apply.Op == ir.Select:
		return f.expr(apply.Args[0], 3) + " ? " + f.expr(apply.Args[1], 1) + " : " + f.expr(apply.Args[2], 1), 0
	}
	name := "std::" + string(apply.Op)
	if own, ok := ownFunctions[apply.Op]; ok {
		name = own
	} else if apply.Op == ir.Cast {
		name = "static_cast<float>"
	}
	if apply.Op == ir.Min || apply.Op == ir.Max {
		name += "<" + types[apply.DType] + ">"
	}
	return name + "(" + strings.Join(lists.Map(apply.Args, func(arg loops.Expr) string { return f.expr(arg, 0) }), ", ") + ")", tightest + 1
}

func (f *function) index(index loops.Index) string {
	text := ""
	if index.Offset != 0 || len(index.Terms) == 0 {
		text = strconv.Itoa(index.Offset)
	}
	for _, term := range index.Terms {
		variable, sign := term.Var, " + "
		if term.Load != nil {
			variable = "static_cast<std::size_t>(" + f.expr(term.Load, 0) + ")"
		}
		if term.Factor < 0 {
			sign = " - "
		}
		if factor := max(term.Factor, -term.Factor); factor != 1 {
			variable = fmt.Sprintf("%d * %s", factor, variable)
		}
		text += sign + variable
	}
	return strings.TrimPrefix(text, " + ")
}

func (f *function) element(at loops.Element) string {
	name := f.names[at.Array]
	switch {
	case at.Array.Scalar:
		return name
	case at.Array.Row > 0:
		row, column := at.SplitRow()
		return name + "[" + f.index(row) + "][" + f.index(column) + "]"
	}
	return name + "[" + f.index(at.Index) + "]"
}

func arrayType(array *loops.Array) string {
	switch {
	case array.Scalar:
		return types[array.DType]
	case array.Row > 0:
		return arrayOf(arrayOf(types[array.DType], array.Row), array.Size/array.Row)
	}
	return arrayOf(types[array.DType], array.Size)
}

// largestOnStack keeps a half-resized picture from overflowing a thread's stack.
const largestOnStack = 1 << 14

func (f *function) block(body []loops.Stmt) {
	for i := 0; i < len(body); i++ {
		declare, declares := body[i].(loops.Declare)
		if !declares {
			f.stmt(body[i])
			continue
		}
		f.names[declare.Array] = f.locals.Take(words.Snake(declare.Array.Name))
		declaration := arrayType(declare.Array) + " " + f.names[declare.Array]
		if declare.Array.Size > largestOnStack {
			declaration = "static thread_local " + declaration
		}
		if assign, ok := body[i+1].(loops.Assign); ok && declare.Array.Scalar {
			f.text.Line("%s = %s;", declaration, f.expr(assign.From, 0))
			i++
		} else {
			f.text.Line("%s{};", declaration)
		}
	}
}

func (f *function) nested(head string, body []loops.Stmt) {
	f.text.Line("%s {", head)
	f.text.Indented(func() { f.block(body) })
}

func (f *function) stmt(stmt loops.Stmt) {
	switch stmt := stmt.(type) {
	case loops.Comment:
		f.text.Line("\n%s", comment(string(stmt)))
	case loops.Assign:
		f.text.Line("%s = %s;", f.element(stmt.To), f.expr(stmt.From, 0))
	case loops.Copy:
		if stmt.To.Whole(stmt.Count) && stmt.From.Whole(stmt.Count) {
			f.text.Line("%s = %s;", f.names[stmt.To.Array], f.names[stmt.From.Array])
		} else if stmt.To.Array == stmt.From.Array {
			f.text.Line("detail::shift<%d>(&%s, &%s);", stmt.Count, f.element(stmt.To), f.element(stmt.From))
		} else {
			f.text.Line("detail::copy<%d>(&%s, &%s);", stmt.Count, f.element(stmt.To), f.element(stmt.From))
		}
	case loops.Clear:
		f.text.Line("std::fill_n(&%s, %d, %s);", f.element(stmt.To), stmt.Count, literal(stmt.To.Array.DType, 0))
	case loops.For:
		if nests := slices.ContainsFunc(stmt.Body, func(inner loops.Stmt) bool { _, loop := inner.(loops.For); return loop }); stmt.Count <= 4 || stmt.Count <= 32 && !nests {
			f.text.Line("LOCKSTEP_UNROLL")
		}
		f.nested(fmt.Sprintf("for (std::size_t %s = 0; %[1]s < %d; ++%[1]s)", stmt.Var, stmt.Count), stmt.Body)
		f.text.Line("}")
	case loops.If:
		f.nested("if ("+f.expr(stmt.Condition, 0)+")", stmt.Then)
		if stmt.Else != nil {
			f.nested("} else", stmt.Else)
		}
		f.text.Line("}")
	case loops.Call:
		args := lists.Map(append([]loops.Element{stmt.To}, stmt.Args...), func(at loops.Element) string { return "&" + f.element(at) })
		f.text.Line("detail::%s(%s);", stmt.Func.Name, strings.Join(args, ", "))
	case loops.Require:
		f.text.Line("if (!%s) return %s;", f.expr(stmt.Holds, tightest), f.failure(stmt))
	case loops.RequireFinite:
		f.text.Line("if (!detail::all_finite<%d>(&%s)) return %s;", stmt.Count, f.element(stmt.From), status(stmt.Check))
	}
}

var problems = map[ir.Problem]string{
	ir.NotFinite: "kNotFinite", ir.NotUnit: "kNotUnit", ir.NotPrimed: "kOutOfTurn", ir.BadPixels: "kBadPixels",
	ir.Stale: "kStale", ir.Late: "kLate", ir.Tilted: "kTilted", ir.OutOfRange: "kOutOfRange", ir.NoCommand: "kNoCommand",
}

func status(check ir.Check) string {
	return fmt.Sprintf("{Problem::%s, %s}", problems[check.Problem], quote(check.Message()))
}

// failure spells a check's status. A guard also notes the value and the joint, for stop_reason to word.
func (f *function) failure(require loops.Require) string {
	if require.Value == nil {
		return status(require.Check)
	}
	arguments := []string{status(require.Check), f.expr(require.Value, 0)}
	if require.Joint != nil {
		arguments = append(arguments, f.expr(require.Joint, 0))
	}
	return "this->blame(" + strings.Join(arguments, ", ") + ")"
}
