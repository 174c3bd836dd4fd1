package cuewrite

import (
	"fmt"
	"math"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
)

// Hole stands for a fact that the source lacks. It says what to supply.
type Hole string

// Field is a key and a value: a number, text, a bool, a Hole, a Struct or a list of those. A nil value is left out.
type Field struct {
	Key     string
	Value   any
	Comment string
}

// Struct is fields in order.
type Struct []Field

// Of starts a struct.
func Of(key string, value any) Struct { return Struct{}.With(key, value) }

// With returns the struct with one more field, unless the value is nil or an empty struct.
func (s Struct) With(key string, value any) Struct { return s.explained(key, value, "") }

func (s Struct) explained(key string, value any, comment string) Struct {
	if inner, isStruct := value.(Struct); value == nil || isStruct && len(inner) == 0 {
		return s
	}
	return append(slices.Clip(s), Field{key, value, comment})
}

// Join returns the struct with the fields of another after its own.
func (s Struct) Join(more Struct) Struct { return slices.Concat(s, more) }

// Without returns the struct less one field.
func (s Struct) Without(key string) Struct {
	return slices.DeleteFunc(slices.Clone(s), func(field Field) bool { return field.Key == key })
}

func (s Struct) index(key string) int {
	return slices.IndexFunc(s, func(field Field) bool { return field.Key == key })
}

func (s Struct) get(key string) any {
	if at := s.index(key); at >= 0 {
		return s[at].Value
	}
	return nil
}

// moved returns the struct with a field in front of the first of some others that it has.
func (s Struct) moved(key string, others ...string) Struct {
	rest := s.Without(key)
	at := slices.IndexFunc(rest, func(field Field) bool { return slices.Contains(others, field.Key) })
	if at < 0 {
		return s
	}
	return slices.Insert(rest, at, s[s.index(key)])
}

// set returns the struct with a value at a path of keys, or with none there if the value is nil.
func (s Struct) set(path []string, value any) Struct {
	key := path[0]
	if len(path) > 1 {
		inner, _ := s.get(key).(Struct)
		value = inner.set(path[1:], value)
	}
	at := s.index(key)
	if at < 0 || value == nil {
		return s.Without(key).With(key, value)
	}
	s = slices.Clone(s)
	s[at].Value = value
	return s
}

// code is CUE as it stands. It never holds text from a source file.
type code string

// packed is a list of names or numbers, with several on a line.
type packed []any

// row is a struct that stays on one line, as a row of a table does.
type row Struct

// refined is a definition of the library, with fields added.
type refined struct {
	definition string
	fields     Struct
}

// lineWidth is the length at which a value is spread over several lines.
const lineWidth = 100

// printer writes values as CUE, and collects their holes in order.
type printer struct {
	holes finding.List
	// packages marks the names of those that the text refers to.
	packages map[string]bool
	// exact keeps all the digits of a number that is a float32.
	exact bool
	// chainsFields writes a: b: 1 for a: {b: 1}.
	chainsFields bool
}

// text is a value as CUE, which is also how two values are compared.
func text(value any) string {
	if value == nil {
		return ""
	}
	return (&printer{exact: true}).print("", value)
}

func (p *printer) print(path string, value any) string {
	switch value := value.(type) {
	case code:
		return string(value)
	case Hole:
		p.holes.Add(finding.Hole, path, "%s", value)
		return "{" + spec.HoleKey + ": " + literal.String.Quote(string(value)) + "}"
	case string:
		return literal.String.Quote(value)
	case float64:
		if p.exact && value != 0 {
			return strconv.FormatFloat(value, 'g', -1, 64)
		}
		return Number(value)
	case int, int64, bool:
		return fmt.Sprint(value)
	case refined:
		p.use(value.definition)
		if len(value.fields) == 0 {
			return value.definition
		}
		return value.definition + " & " + p.print(path, value.fields)
	case row:
		return enclose("{", p.fields(path, Struct(value)), "}", math.MaxInt)
	case Struct:
		return enclose("{", p.fields(path, value), "}", lineWidth)
	}
	return p.list(path, reflect.ValueOf(value))
}

func (p *printer) use(definition string) {
	if p.packages == nil {
		p.packages = map[string]bool{}
	}
	name, _, _ := strings.Cut(definition, ".")
	p.packages[name] = true
}

// packageNames are those that a field's name would hide, unless it is quoted.
var packageNames = sync.OnceValue(func() []string { return lists.Map(cuetree.ImportPaths(), path.Base) })

func (p *printer) fields(path string, fields Struct) (lines []string) {
	for _, field := range fields {
		if field.Value == nil {
			continue
		}
		label := field.Key
		if !isPlainLabel(label) || slices.Contains(packageNames(), label) {
			label = literal.String.Quote(label)
		}
		lines = append(lines, comment(field.Comment)+label+": "+p.value(finding.Path(path, field.Key), field.Value))
	}
	return lines
}

// value is print for the value of a field.
func (p *printer) value(path string, value any) string {
	if inner, isStruct := value.(Struct); isStruct && p.chainsFields && len(inner) == 1 {
		return strings.Join(p.fields(path, inner), "")
	}
	return p.print(path, value)
}

// isPlainLabel is false for what CUE would take as hidden, as a definition or as a keyword, or would let hide a
// package.
func isPlainLabel(label string) bool {
	switch label {
	case "term", "schema", "if", "for", "let", "in", "try", "else", "fallback", "func", "import", "package",
		"true", "false", "null":
		return false
	}
	return ast.IsValidIdent(label) && !strings.ContainsAny(label[:1], "_#")
}

// list puts several names or numbers on a line, and anything larger on a line of its own.
func (p *printer) list(path string, list reflect.Value) string {
	var lines []string
	_, isPacked := list.Interface().(packed)
	isPacked = isPacked || list.Type().Elem().Kind() != reflect.Interface
	for i := range list.Len() {
		item := p.print(finding.Item(path, i), list.Index(i).Interface())
		if last := len(lines) - 1; isPacked && last >= 0 && len(lines[last])+len(item) < lineWidth {
			lines[last] += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	if len(lines) > 1 {
		return "[\n" + strings.Join(lines, ",\n") + ",\n]"
	}
	return "[" + strings.Join(lines, "") + "]"
}

func enclose(opening string, fields []string, closing string, width int) string {
	if line := strings.Join(fields, ", "); len(line) <= width && !strings.Contains(line, "\n") {
		return opening + line + closing
	}
	return opening + "\n" + strings.Join(fields, "\n") + "\n" + closing
}

// Number writes 0.2 for the 0.20000000298023224 that a float32 is exported as.
func Number(value float64) string {
	if value == 0 {
		return "0"
	}
	bits := 64
	if float64(float32(value)) == value {
		bits = 32
	}
	return strconv.FormatFloat(value, 'g', -1, bits)
}

// comment wraps text as comment lines. No character of it can end the comment.
func comment(words string) string {
	printable := strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, words)
	lines, line := "", ""
	for word := range strings.FieldsSeq(printable) {
		if line != "" && len(line)+len(word) > lineWidth {
			lines += "//" + line + "\n"
			line = ""
		}
		line += " " + word
	}
	if line != "" {
		lines += "//" + line + "\n"
	}
	return lines
}
