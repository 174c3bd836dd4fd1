package cuetree

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// JoinLists is the advice for every attempt to join lists in another way.
const JoinLists = `to join lists, write list.Concat([first, [item], last]), and import "list"`

// habits are what people write who know other languages. The first that matches a line with a syntax error is its hint.
var habits = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`# `), "a comment starts with //"},
	{regexp.MustCompile(`\blet\s+\w+\s*:`), "a let is written with =, as in let speed = 0.5"},
	{regexp.MustCompile(`\.\.\.\s*[\w#]`), JoinLists},
	{regexp.MustCompile(`\[\s*[^\s\[\]]+\s+for\s`), "a comprehension is written [for x in items {x}]"},
	{regexp.MustCompile(`\bif\b[^{]*\sin\s`), `write list.Contains(items, x), or text =~ "pattern"`},
	{regexp.MustCompile(`\bif\b[^{]*\b(not|and|or)\s`), "a condition is written with !, && and ||"},
	{regexp.MustCompile(`\bfor\b.*\sin\s[^{]*\]`), "a comprehension's item goes in braces: [for x in items {x}]"},
	{regexp.MustCompile(`#\w+\s*\{`), "to add fields to a definition, write & before the braces"},
	{regexp.MustCompile(`(^|[\s{,])\w+[-./][-./\w]*:`), `a name with a dot, a dash or a slash needs double quotes`},
}

func syntaxHint(line []byte) string {
	for _, habit := range habits {
		if habit.pattern.Match(line) {
			return habit.hint
		}
	}
	return ""
}

// rewordings replace CUE's messages that hold some text.
var rewordings = []struct{ text, message, hint string }{
	{"Addition of lists", "lists cannot be added", JoinLists},
	{"Multiplication of lists", "a list cannot be multiplied",
		`to repeat it, write list.Repeat([1], 12), and import "list". To scale it, write [for x in items {2 * x}]`},
	{"too many arguments in call to list.Concat", "list.Concat takes one list of lists", JoinLists},
	{"error in call to list.Concat", "each item that list.Concat joins must be a list", JoinLists},
	{"incompatible list lengths", "the list is stated twice, with different lengths",
		"a second statement does not append: " + JoinLists},
	{"field not allowed", "the definition that this is added to has no such field",
		"a definition of your own, whose name starts with #, takes no further fields. Start its name with _ instead"},
}

// otherSpellings are names from other languages, with CUE's own.
var otherSpellings = map[string]string{
	"True":  "write true",
	"False": "write false",
	"None":  "write null",
	"pi":    `write math.Pi, and import "math"`,
	"range": `write list.Range(0, 3, 1), and import "list"`,
}

// undefinedHint advises on a name that stands for nothing.
func (e *evaluator) undefinedHint(name string) string {
	importPaths := append(ImportPaths(), "list", "math", "strings")
	at := slices.IndexFunc(importPaths, func(importPath string) bool { return path.Base(importPath) == name })
	declared := labels(e.syntax)
	switch {
	case at >= 0:
		return fmt.Sprintf("add import %q", importPaths[at])
	case otherSpellings[name] != "":
		return otherSpellings[name]
	case declared[name]:
		return "text needs double quotes. To reuse the field of that name, write its path from the top of the file"
	case strings.HasPrefix(name, "_") || strings.HasPrefix(name, "#"):
		helpers := slices.DeleteFunc(slices.Sorted(maps.Keys(declared)), func(label string) bool {
			return !strings.HasPrefix(label, name[:1])
		})
		if helpers != nil {
			return finding.Suggest(name, helpers)
		}
		return "a file sees only its own helpers, and not those of a file that it extends"
	}
	return "text needs double quotes, and a package needs an import"
}
