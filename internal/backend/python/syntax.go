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
var keywords = strings.Fields(`
	and as assert async await break class continue def del elif else except finally for from global if import in is
	lambda nonlocal not or pass raise return try while with yield self memory np jnp torch math abs int bool float max
	min all len range dict tuple zip count index batch binding part row l o`)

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
	switch dtype {
	case ir.Float32:
		return emit.Float(value, 32)
	case ir.Bool:
		return truth(value != 0)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

func truth(holds bool) string {
	if holds {
		return "True"
	}
	return "False"
}

func tuple(items []string) string {
	if len(items) == 1 && !strings.Contains(items[0], "\n") {
		return "(" + items[0] + ",)"
	}
	return emit.Wrap("(", items, ")", indent)
}

func dict(entries []string) string { return emit.Wrap("{", entries, "}", indent) }

// extents spells a shape as a tuple.
func extents(shape ir.Shape) string { return tuple(emit.Integers(shape)) }

// commas spells a short list of arguments.
func commas(items []string) string { return strings.Join(items, ", ") }

// directive matches what would make a comment an instruction to a type checker or a linter.
var directive = regexp.MustCompile(`(?i)#|\b(type|mypy|ruff|noqa|pyright|fmt|isort|flake8)\s*:|\bnoqa\b`)

func comment(text string) string {
	defuse := func(match string) string { return "'" + strings.Trim(match, "#: \t") + "'" }
	lines := lists.Map(words.CommentLines(text), func(line string) string {
		return strings.TrimSpace("# " + directive.ReplaceAllStringFunc(line, defuse))
	})
	return strings.Join(lines, "\n")
}

var inDocstrings = strings.NewReplacer(`\`, `\\`, `"""`, `\"\"\"`, "\t", indent)

func docstring(text string) string {
	lines := lists.Map(words.CommentLines(text), inDocstrings.Replace)
	if len(lines) == 1 && !strings.HasSuffix(lines[0], `"`) {
		return `"""` + lines[0] + `"""`
	}
	return `"""` + strings.Join(lines, "\n") + "\n" + `"""`
}
