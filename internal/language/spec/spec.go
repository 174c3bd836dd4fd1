// Package spec reads the embedded CUE schema as a description of types. The check of a
// contract, its defaults, the merging of overlays and the reference manual all come from it.
//
// An overlay is a contract that extends another, and states only what differs. A per-joint map gives
// values by joint name or by pattern. A hole stands in for a value that an import could not find.
package spec

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// Type is one alternative of what a value may be.
type Type struct {
	Kind cuetree.Kind
	// Name and Doc are those of a struct's definition.
	Name, Doc string

	Literal *cuetree.Node // the only value allowed, if set
	Whole   bool
	Bounds  []Bound

	Length  int     // of a list; 0 for any
	Element Options // of a list or a map
	Fields  []*Field
}

// Options is the alternatives of a disjunction.
type Options []*Type

// Bound limits a number.
type Bound struct {
	Operator token.Token
	Limit    *big.Rat
}

// comparisons holds each operator of a bound. holds takes the sign of the value less the limit.
var comparisons = map[token.Token]struct {
	words string
	holds func(sign int) bool
}{
	token.GTR: {"above", func(sign int) bool { return sign > 0 }},
	token.GEQ: {"at least", func(sign int) bool { return sign >= 0 }},
	token.LSS: {"below", func(sign int) bool { return sign < 0 }},
	token.LEQ: {"at most", func(sign int) bool { return sign <= 0 }},
}

func (b Bound) admits(value *big.Rat) bool { return comparisons[b.Operator].holds(value.Cmp(b.Limit)) }

func (b Bound) String() string { return comparisons[b.Operator].words + " " + b.Limit.RatString() }

// Field is one field of a struct.
type Field struct {
	Name, Doc string
	Required  bool
	Default   *cuetree.Node
	Options   Options
	// Fault is the kind of a finding in this field, if a fault id fits.
	Fault finding.Kind
}

// Definition returns a definition of the schema, such as "#Contract".
func Definition(name string) Options { return definitions()[name] }

var definitions = sync.OnceValue(func() map[string]Options { return read(schemaSource()) })

// Fields returns the top-level fields of an embedded file, with their comments.
func Fields(name string, text []byte) map[string]*ast.Field {
	file, err := parser.ParseFile(name, text, parser.ParseComments)
	if err != nil {
		panic(err)
	}
	fields := map[string]*ast.Field{}
	for _, decl := range file.Decls {
		if field, ok := decl.(*ast.Field); ok {
			fields[fmt.Sprint(field.Label)] = field
		}
	}
	return fields
}

// Doc returns the comment above a field.
func Doc(field *ast.Field) string {
	for _, group := range ast.Comments(field) {
		if group.Doc {
			return strings.Join(strings.Fields(group.Text()), " ")
		}
	}
	return ""
}

// Field returns a struct's field, or nil.
func (t *Type) Field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}
