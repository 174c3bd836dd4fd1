package python

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const indent = "    "

// keywords also holds the names that a parameter or a field of a NamedTuple may not have here.
var keywords = strings.Fields(`and as assert async await break class continue def del elif else except finally for from global if import in
	is lambda nonlocal not or pass raise return try while with yield self memory np torch math abs int bool float max min all len
	range dict tuple zip count index batch binding part row l o`)

// Identifier spells a name that callers bind to. As is usual in Python, a reserved word gets an underscore.
func Identifier(text string) string {
	name := words.Snake(text)
	if slices.Contains(keywords, name) {
		return name + "_"
	}
	return name
}

// quote relies on Go's escapes being a subset of Python's.
func quote(text string) string { return strconv.QuoteToASCII(text) }

func literal(dtype ir.DType, value float64) string {
	switch {
	case dtype == ir.Float32:
		return emit.Float(value, 32)
	case dtype != ir.Bool:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return truth(value != 0)
}

func tuple(items []string) string {
	if len(items) == 1 && !strings.Contains(items[0], "\n") {
		return "(" + items[0] + ",)"
	}
	return emit.Wrap("(", items, ")", indent)
}

func integers[T int | int64](values []T) []string {
	return lists.Map(values, func(v T) string { return strconv.FormatInt(int64(v), 10) })
}

// directive matches what would make a comment an instruction to a type checker or a linter.
var directive = regexp.MustCompile(`(?i)#|\b(type|mypy|ruff|noqa|pyright|fmt|isort|flake8)\s*:|\bnoqa\b`)

func comment(text string) string {
	return strings.Join(lists.Map(words.CommentLines(text), func(line string) string {
		return strings.TrimSpace("# " + directive.ReplaceAllStringFunc(line, func(match string) string { return "'" + strings.Trim(match, "#: \t") + "'" }))
	}), "\n")
}

func docstring(text string) string {
	lines := lists.Map(words.CommentLines(text), strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`, "\t", indent).Replace)
	if len(lines) == 1 && !strings.HasSuffix(lines[0], `"`) {
		return `"""` + lines[0] + `"""`
	}
	return `"""` + strings.Join(lines, "\n") + "\n" + `"""`
}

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

// expr is the text of an expression.
type expr struct {
	text  string
	binds int
}

func primary(text string) expr { return expr{text, atom} }

// at spells the expression where it must bind at least so tightly.
func (e expr) at(needed int) string {
	if e.binds < needed {
		return "(" + e.text + ")"
	}
	return e.text
}

func call(function string, args ...expr) expr {
	return primary(emit.Wrap(function+"(", lists.Map(args, func(arg expr) string { return arg.text }), ")", indent))
}

func (e expr) then(suffix string) expr { return primary(e.at(atom) + suffix) }

var operators = map[ir.Op]expr{
	ir.Add: {"+", sum}, ir.Sub: {"-", sum}, ir.Mul: {"*", product}, ir.Div: {"/", product}, ir.Mod: {"%", product},
	ir.Less: {"<", comparison}, ir.LessEqual: {"<=", comparison}, ir.Equal: {"==", comparison}, ir.And: {"&", bitAnd}, ir.Or: {"|", bitOr},
}

func binary(operator, a, b expr) expr {
	left := operator.binds
	if left == comparison {
		left++ // Python would chain them
	}
	return expr{a.at(left) + " " + operator.text + " " + b.at(operator.binds+1), operator.binds}
}

func choice(condition, a, b expr) expr {
	return expr{a.at(logicalOr) + " if " + condition.at(logicalOr) + " else " + b.text, conditional}
}
