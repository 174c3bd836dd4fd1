package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// How tightly Python's operators bind.
const (
	conditional = iota
	logicalOr
	logicalAnd
	logicalNot
	comparison
	bitOr
	bitAnd
	sum
	product
	unary
	atom
)

// expr is the text of an expression, and what is known of it. Put one inside another only through the
// functions of this file, which pass that knowledge on.
type expr struct {
	text  string
	binds int
	// trivial marks a name or a number, perhaps with a sign, which is not worth a variable.
	trivial bool
	// readsSlot tells that the value may change when a step stores to a slot.
	readsSlot bool
}

func (e expr) String() string { return e.text }

// ident is a variable or an attribute.
func ident(name string) expr { return expr{text: name, binds: atom, trivial: true} }

func number(dtype ir.DType, value float64) expr {
	return expr{text: literal(dtype, value), binds: unary, trivial: true}
}

// primary is text that needs no parentheses, and holds the given expressions.
func primary(text string, parts ...expr) expr {
	readsSlot := slices.ContainsFunc(parts, func(part expr) bool { return part.readsSlot })
	return expr{text: text, binds: atom, readsSlot: readsSlot}
}

// compose formats an expression, of which any argument may be a part.
func compose(binds int, format string, args ...any) expr {
	e := expr{text: fmt.Sprintf(format, args...), binds: binds}
	for _, arg := range args {
		if part, ok := arg.(expr); ok && part.readsSlot {
			e.readsSlot = true
		}
	}
	return e
}

// at gives the expression for a place where it must bind at least so tightly.
func (e expr) at(needed int) expr {
	if e.binds < needed {
		return compose(atom, "(%s)", e)
	}
	return e
}

// onOwnLines puts an expression between a line that opens a parenthesis and one that closes it.
func (e expr) onOwnLines() expr {
	return primary("(\n"+indent+strings.ReplaceAll(e.text, "\n", "\n"+indent)+"\n)", e)
}

// comprehension lists an item for each value of some variables. A long one has a line for each clause.
func comprehension(item, variables, source expr) expr {
	short := compose(atom, "[%s for %s in %s]", item, variables, source)
	if len(short.text) <= longestInline {
		return short
	}
	clauses := compose(atom, "\n%s\nfor %s in %s", item, variables, source)
	return primary("["+strings.ReplaceAll(clauses.text, "\n", "\n"+indent)+"\n]", clauses)
}

// then adds an index or the call of a method.
func (e expr) then(format string, args ...any) expr {
	return compose(atom, "%s%s", e.at(atom), compose(atom, format, args...))
}

// along indexes one axis of a node's array, counted from the end so that a batch axis does not matter.
func (e expr) along(n *ir.Node, index expr, batched bool) expr {
	if n.Axis == 0 && !batched {
		return e.then("[%s]", index)
	}
	return e.then("[..., %s%s]", index, strings.Repeat(", :", len(n.Shape)-1-n.Axis))
}

func texts(items []expr) []string { return lists.Map(items, expr.String) }

func call(function string, args ...expr) expr {
	return primary(emit.Wrap(function+"(", texts(args), ")", indent), args...)
}

func tupleOf(items []expr) expr { return primary(tuple(texts(items)), items...) }

// listed puts commas between items.
func listed(items []expr) expr { return primary(commas(texts(items)), items...) }

func prefixed(operator string, operand expr) expr {
	e := compose(unary, "%s%s", operator, operand.at(atom))
	e.trivial = operand.at(atom).trivial
	return e
}

type operator struct {
	symbol string
	binds  int
}

var operators = map[ir.Op]operator{
	ir.Add:       {"+", sum},
	ir.Sub:       {"-", sum},
	ir.Mul:       {"*", product},
	ir.Div:       {"/", product},
	ir.Mod:       {"%", product},
	ir.Less:      {"<", comparison},
	ir.LessEqual: {"<=", comparison},
	ir.Equal:     {"==", comparison},
	ir.And:       {"&", bitAnd},
	ir.Or:        {"|", bitOr},
}

func binary(op operator, a, b expr) expr {
	left := op.binds
	if left == comparison {
		left++ // Python would chain them
	}
	return compose(op.binds, "%s %s %s", a.at(left), op.symbol, b.at(op.binds+1))
}

func choice(condition, a, b expr) expr {
	return compose(conditional, "%s if %s else %s", a.at(logicalOr), condition.at(logicalOr), b)
}
