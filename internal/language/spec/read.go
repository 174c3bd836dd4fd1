package spec

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// reader understands the subset of CUE that the schema uses. It panics on any other, because a constraint
// that it passed over would never be checked.
type reader struct {
	source map[string]*ast.Field
	done   map[string]Options
}

// read gives the types of some definitions, by their names.
func read(source map[string]*ast.Field) map[string]Options {
	r := reader{source: source, done: map[string]Options{}}
	for name := range source {
		r.definition(name)
	}
	return r.done
}

func unsupported(node ast.Node, what string) string {
	return fmt.Sprintf("%v: the package spec cannot check %s", node.Pos(), what)
}

func (r reader) definition(name string) Options {
	if r.done[name] != nil {
		return r.done[name]
	}
	source := r.source[name]
	var owner Field
	options := r.options(source.Value, &owner)
	if owner.Default != nil {
		panic(unsupported(source, "a default outside a field"))
	}
	if _, isStruct := source.Value.(*ast.StructLit); isStruct {
		options[0].Name = name
		options[0].Doc = Doc(source)
	}
	r.done[name] = options
	return options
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
		return r.named(expr)
	case *ast.BinaryExpr:
		left := r.options(expr.X, owner)
		if expr.Op == token.OR {
			return slices.Concat(left, r.options(expr.Y, owner))
		}
		return Options{bounded(left, expr)}
	case *ast.ListLit:
		return Options{r.list(expr)}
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

func (r reader) named(name *ast.Ident) Options {
	if basic, ok := basicTypes[name.Name]; ok {
		return Options{&basic}
	}
	if r.source[name.Name] == nil {
		panic(unsupported(name, "the type "+name.Name))
	}
	return r.definition(name.Name)
}

// bounded reads `left & >0` and the like.
func bounded(left Options, expr *ast.BinaryExpr) *Type {
	bound, isUnary := expr.Y.(*ast.UnaryExpr)
	if expr.Op != token.AND || !isUnary || comparisons[bound.Op].holds == nil {
		panic(unsupported(expr, "a constraint that is not one of the bounds <, <=, > and >="))
	}
	limit := literal(bound.X).Number
	if len(left) != 1 || left[0].Kind != cuetree.Number || left[0].Literal != nil || limit == nil {
		panic(unsupported(expr, "a bound on anything but a number"))
	}
	// The type may be a definition's, which other fields share.
	number := *left[0]
	number.Bounds = append(slices.Clone(number.Bounds), Bound{Operator: bound.Op, Limit: limit})
	return &number
}

func (r reader) list(expr *ast.ListLit) *Type {
	if len(expr.Elts) == 0 {
		panic(unsupported(expr, "an empty list"))
	}
	if rest, open := expr.Elts[0].(*ast.Ellipsis); open && rest.Type != nil {
		return &Type{Kind: cuetree.List, Element: r.element(rest.Type)}
	}
	first := r.element(expr.Elts[0])
	for _, other := range expr.Elts[1:] {
		if !reflect.DeepEqual(first, r.element(other)) {
			panic(unsupported(other, "a list whose items have different types"))
		}
	}
	return &Type{Kind: cuetree.List, Length: len(expr.Elts), Element: first}
}

// element reads what the items of a list or of a map may be.
func (r reader) element(expr ast.Expr) Options {
	var owner Field
	options := r.options(expr, &owner)
	if owner.Default != nil {
		panic(unsupported(expr, "a default outside a field"))
	}
	return options
}

func (r reader) structure(expr *ast.StructLit) *Type {
	t := &Type{Kind: cuetree.Struct}
	for _, decl := range expr.Elts {
		source, isField := decl.(*ast.Field)
		if !isField {
			panic(unsupported(decl, "anything but fields in a struct"))
		}
		if _, isPlain := source.Label.(*ast.Ident); isPlain {
			t.Fields = append(t.Fields, r.field(source))
			continue
		}
		if !matchesAnyKey(source.Label) || len(expr.Elts) > 1 {
			panic(unsupported(source, "a label that is neither a name nor a lone [string]"))
		}
		t.Element = r.element(source.Value)
	}
	return t
}

func matchesAnyKey(label ast.Label) bool {
	pattern, isPattern := label.(*ast.ListLit)
	return isPattern && len(pattern.Elts) == 1 && fmt.Sprint(pattern.Elts[0]) == "string"
}

func (r reader) field(source *ast.Field) *Field {
	field := &Field{Name: fmt.Sprint(source.Label), Doc: Doc(source), Required: source.Constraint == token.NOT}
	field.Options = r.options(source.Value, field)
	isMarked := source.Constraint == token.NOT || source.Constraint == token.OPTION
	if isMarked == (field.Default != nil) {
		panic(unsupported(source, "a field that does not have exactly one of !, ? and a default"))
	}
	for _, attribute := range source.Attrs {
		name, kind := attribute.Split()
		if name != "fault" {
			panic(unsupported(attribute, "the attribute @"+name))
		}
		field.Fault = finding.Kind(kind)
	}
	return field
}

func literal(expr ast.Expr) *cuetree.Node {
	sign := ""
	if negation, ok := expr.(*ast.UnaryExpr); ok && negation.Op == token.SUB {
		sign = "-"
		expr = negation.X
	}
	if source, ok := expr.(*ast.BasicLit); ok {
		if text, err := strconv.Unquote(sign + source.Value); err == nil {
			return &cuetree.Node{Kind: cuetree.String, Text: text}
		}
		if number, ok := new(big.Rat).SetString(sign + source.Value); ok {
			return &cuetree.Node{Kind: cuetree.Number, Number: number}
		}
	}
	panic(unsupported(expr, "this expression, where it expects a type, a number or a string"))
}
