package cpp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const indent = "  "

// reserved holds the keywords up to C++23, the lower-case macros of common platforms, and the namespaces in use.
var reserved = strings.Fields(`
	alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
	co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype
	default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int
	long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
	reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template
	this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
	wchar_t while xor xor_eq assert errno linux unix i386 stdin stdout stderr math_errhandling far near small
	interface emit signals slots std detail`)

// Identifier spells a name that callers bind to. A reserved word gets an underscore.
func Identifier(text string) string {
	name := words.Snake(text)
	if slices.Contains(reserved, name) {
		return name + "_"
	}
	return name
}

// quote escapes every byte that is not plain ASCII, so that no source encoding or trigraph can change it.
func quote(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

func comment(text string) string {
	lines := lists.Map(words.CommentLines(text), func(line string) string {
		return strings.TrimSpace("// " + inComments.Replace(line))
	})
	return strings.Join(lines, "\n")
}

// inComments breaks up trigraphs, one of which would continue a comment on the next line.
var inComments = strings.NewReplacer("??", "? ? ", "\t", indent)

var types = map[ir.DType]string{
	ir.Float32: "float",
	ir.Int64:   "std::int64_t",
	ir.Bool:    "bool",
	ir.Uint8:   "std::uint8_t",
}

func literal(dtype ir.DType, value float64) string {
	switch dtype {
	case ir.Float32:
		return emit.Float(value, 32) + "f"
	case ir.Bool:
		return strconv.FormatBool(value != 0)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

func arrayOf(element string, length int) string {
	return fmt.Sprintf("std::array<%s, %d>", element, length)
}

func braces(items []string) string { return emit.Wrap("{", items, "}", indent+indent) }
