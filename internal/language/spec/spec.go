// Package spec reads the embedded CUE schema as a description of types. The check of a
// contract, its defaults, the merging of overlays and the reference manual all come from it.
package spec

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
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

var definitions = sync.OnceValue(func() map[string]Options {
	r := reader{source: map[string]*ast.Field{}, done: map[string]Options{}}
	for name, text := range cuetree.Library() {
		if strings.HasPrefix(name, cuetree.LibraryPrefix+"schema/") {
			maps.Copy(r.source, Fields(name, text))
		}
	}
	for name := range r.source {
		r.definition(name)
	}
	return r.done
})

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

// reader understands the subset of CUE that the schema uses, and panics on any other.
type reader struct {
	source map[string]*ast.Field
	done   map[string]Options
}

func (r reader) definition(name string) Options {
	if r.done[name] == nil {
		field := r.source[name]
		r.done[name] = r.options(field.Value, &Field{})
		if _, isStruct := field.Value.(*ast.StructLit); isStruct {
			r.done[name][0].Name, r.done[name][0].Doc = name, Doc(field)
		}
	}
	return r.done[name]
}

var basicTypes = map[string]Type{
	"bool":   {Kind: cuetree.Bool},
	"string": {Kind: cuetree.String},
	"number": {Kind: cuetree.Number},
	"int":    {Kind: cuetree.Number, Whole: true},
}

// options reads a constraint. A default that it meets goes to the owner.
func (r reader) options(expr ast.Expr, owner *Field) Options {
	switch expr := expr.(type) {
	case *ast.Ident:
		if basic, ok := basicTypes[expr.Name]; ok {
			return Options{&basic}
		}
		return r.definition(expr.Name)
	case *ast.BinaryExpr:
		left := r.options(expr.X, owner)
		if expr.Op == token.OR {
			return slices.Concat(left, r.options(expr.Y, owner))
		}
		bound := expr.Y.(*ast.UnaryExpr)
		left[0].Bounds = append(left[0].Bounds, Bound{bound.Op, literal(bound.X).Number})
		return left
	case *ast.ListLit:
		if rest, open := expr.Elts[0].(*ast.Ellipsis); open {
			return Options{{Kind: cuetree.List, Element: r.options(rest.Type, owner)}}
		}
		return Options{{Kind: cuetree.List, Length: len(expr.Elts), Element: r.options(expr.Elts[0], owner)}}
	case *ast.StructLit:
		return Options{r.structure(expr)}
	case *ast.UnaryExpr:
		if expr.Op == token.MUL {
			owner.Default = literal(expr.X)
			return r.options(expr.X, owner)
		}
	}
	value := literal(expr)
	return Options{{Kind: value.Kind, Literal: value}}
}

func (r reader) structure(expr *ast.StructLit) *Type {
	t := &Type{Kind: cuetree.Struct}
	for _, decl := range expr.Elts {
		source := decl.(*ast.Field)
		field := &Field{Name: fmt.Sprint(source.Label), Doc: Doc(source), Required: source.Constraint == token.NOT}
		field.Options = r.options(source.Value, field)
		for _, attribute := range source.Attrs {
			_, fault := attribute.Split()
			field.Fault = finding.Kind(fault)
		}
		if _, pattern := source.Label.(*ast.ListLit); pattern {
			t.Element = field.Options
		} else {
			t.Fields = append(t.Fields, field)
		}
	}
	return t
}

func literal(expr ast.Expr) *cuetree.Node {
	if negation, ok := expr.(*ast.UnaryExpr); ok {
		return &cuetree.Node{Kind: cuetree.Number, Number: new(big.Rat).Neg(literal(negation.X).Number)}
	}
	source := expr.(*ast.BasicLit).Value
	if text, err := strconv.Unquote(source); err == nil {
		return &cuetree.Node{Kind: cuetree.String, Text: text}
	}
	number, _ := new(big.Rat).SetString(source)
	return &cuetree.Node{Kind: cuetree.Number, Number: number}
}

// Field returns a struct's field, or nil.
func (t *Type) Field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}
