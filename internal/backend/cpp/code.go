package cpp

import (
	"fmt"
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

// How tightly C++'s operators bind.
const (
	conditional = iota
	// logical is for both && and ||, because compilers ask for parentheses between them.
	logical
	comparison
	sum
	product
	unary
	atom
)

var operators = map[ir.Op]struct {
	symbol string
	binds  int
}{
	ir.Or:        {"||", logical},
	ir.And:       {"&&", logical},
	ir.Less:      {"<", comparison},
	ir.LessEqual: {"<=", comparison},
	ir.Equal:     {"==", comparison},
	ir.Add:       {"+", sum},
	ir.Sub:       {"-", sum},
	ir.Mul:       {"*", product},
	ir.Div:       {"/", product},
}

// functionOf names the function of a primitive. Where the standard library's differs at its edges, we have our own.
func functionOf(apply loops.Apply) string {
	switch apply.Op {
	case ir.Min:
		return "detail::smaller<" + types[apply.DType] + ">"
	case ir.Max:
		return "detail::larger<" + types[apply.DType] + ">"
	case ir.Mod:
		return "detail::mod"
	case ir.IsFinite:
		return "detail::finite"
	case ir.Cast:
		return "static_cast<float>"
	}
	return "std::" + string(apply.Op)
}

// expr spells an expression, in parentheses if it binds less tightly than its surroundings need.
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
		return literal(e.DType, e.Value), unary
	case loops.Element:
		return f.element(e), atom
	}
	apply := e.(loops.Apply)
	args := apply.Args
	if operator, binary := operators[apply.Op]; binary {
		left := operator.binds
		if left == logical {
			left++
		}
		return f.expr(args[0], left) + " " + operator.symbol + " " + f.expr(args[1], operator.binds+1), operator.binds
	}
	switch apply.Op {
	case ir.Neg:
		return "-" + f.expr(args[0], atom), unary
	case ir.Not:
		return "!" + f.expr(args[0], atom), unary
	case ir.Select:
		condition := f.expr(args[0], comparison)
		return condition + " ? " + f.expr(args[1], logical) + " : " + f.expr(args[2], logical), conditional
	}
	arguments := lists.Map(args, func(arg loops.Expr) string { return f.expr(arg, 0) })
	return functionOf(apply) + "(" + strings.Join(arguments, ", ") + ")", atom
}

func (f *function) index(index loops.Index) string {
	text := ""
	if index.Offset != 0 || len(index.Terms) == 0 {
		text = strconv.Itoa(index.Offset)
	}
	for i, term := range index.Terms {
		if term.Factor < 0 {
			text += " - "
		} else if i > 0 || index.Offset != 0 {
			text += " + "
		}
		if factor := max(term.Factor, -term.Factor); factor != 1 {
			text += strconv.Itoa(factor) + " * "
		}
		if term.Load != nil {
			text += "static_cast<std::size_t>(" + f.expr(term.Load, 0) + ")"
		} else {
			text += term.Var
		}
	}
	return text
}

func (f *function) array(array *loops.Array) string {
	if array.Role == loops.Table {
		return "detail::" + f.names[array]
	}
	return f.names[array]
}

func (f *function) element(at loops.Element) string {
	name := f.array(at.Array)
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

func (f *function) block(body []loops.Stmt) {
	for i := 0; i < len(body); i++ {
		declare, declares := body[i].(loops.Declare)
		if !declares {
			f.stmt(body[i])
			continue
		}
		f.names[declare.Array] = f.locals.Take(words.Snake(declare.Array.Name))
		declaration := arrayType(declare.Array) + " " + f.names[declare.Array]
		if declare.Array.Size > loops.LargestOnStack {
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
		if increment, adds := stmt.Increment(); adds {
			f.text.Line("%s += %s;", f.element(stmt.To), f.expr(increment, 0))
		} else {
			f.text.Line("%s = %s;", f.element(stmt.To), f.expr(stmt.From, 0))
		}
	case loops.Copy:
		f.copy(stmt)
	case loops.Clear:
		f.text.Line("detail::clear<%d>(&%s);", stmt.Count, f.element(stmt.To))
	case loops.For:
		if worthUnrolling(stmt) {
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
		args := []string{"&" + f.element(stmt.To)}
		for _, arg := range stmt.Args {
			args = append(args, "&"+f.element(arg))
		}
		f.text.Line("detail::%s(%s);", stmt.Func.Name, strings.Join(args, ", "))
	case loops.Require:
		f.text.Line("if (!%s) return %s;", f.expr(stmt.Holds, unary), f.failure(stmt))
	case loops.RequireFinite:
		holds := fmt.Sprintf("detail::all_finite<%d>(&%s)", stmt.Count, f.element(stmt.From))
		f.text.Line("if (!%s) return %s;", holds, status(stmt.Check))
	}
}

func (f *function) copy(stmt loops.Copy) {
	to, from := stmt.To, stmt.From
	if to.Whole(stmt.Count) && from.Whole(stmt.Count) {
		f.text.Line("%s = %s;", f.array(to.Array), f.array(from.Array))
	} else {
		f.text.Line("detail::copy<%d>(&%s, &%s);", stmt.Count, f.element(to), f.element(from))
	}
}

// worthUnrolling reports whether a loop is short. One that holds another loop must be shorter still.
func worthUnrolling(loop loops.For) bool {
	const longestOuter, longestInner = 4, 32
	for _, stmt := range loop.Body {
		if _, nests := stmt.(loops.For); nests {
			return loop.Count <= longestOuter
		}
	}
	return loop.Count <= longestInner
}

var problems = map[ir.Problem]string{
	ir.NotFinite:  "kNotFinite",
	ir.NotUnit:    "kNotUnit",
	ir.NotWarm:    "kOutOfTurn",
	ir.NotPrimed:  "kOutOfTurn",
	ir.NoPicture:  "kOutOfTurn",
	ir.BadDepth:   "kBadPixels",
	ir.BadPixels:  "kBadPixels",
	ir.Stale:      "kStale",
	ir.Late:       "kLate",
	ir.Tilted:     "kTilted",
	ir.OutOfRange: "kOutOfRange",
	ir.NotReady:   "kNotReady",
	ir.NoCommand:  "kNoCommand",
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
