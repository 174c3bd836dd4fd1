package spec

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"

	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// VariantFile is the library's file that VariantSchema fills in.
const VariantFile = cuetree.LibraryPrefix + "variant/variant.cue"

// VariantSchema derives the package lockstep.cue/variant from the schema, for CUE's own tools. It has the same
// definitions, in which any field may be left out or null, and terms may go by name.
func VariantSchema() ([]byte, error) {
	file := &ast.File{Decls: []ast.Decl{&ast.Package{Name: ast.NewIdent("variant")}}}
	source := schemaSource()
	for _, name := range slices.Sorted(maps.Keys(source)) {
		definition := source[name]
		astutil.Apply(definition, nil, relax)
		file.Decls = append(file.Decls, definition)
	}
	text, err := format.Node(file)
	const header = "// Package variant is the schema for variants and deployment files, which state only what differs.\n"
	return append([]byte(header), text...), err
}

// relax makes one part of a definition admit all that Overlay does. A misspelt field inside a disjunction gets an
// error that does not name it, so a section admits null by embedding _, which leaves it closed.
func relax(cursor astutil.Cursor) bool {
	switch node := cursor.Node().(type) {
	case *ast.UnaryExpr:
		if node.Op == token.MUL {
			cursor.Replace(node.X) // a default would hide the base's value
		}
	case *ast.ListLit:
		if rest, isOpen := node.Elts[0].(*ast.Ellipsis); isOpen && onlyStruct(rest.Type) {
			// This pattern covers a list's items, and terms that go by name.
			items := &ast.Field{Label: ast.NewList(ast.NewIdent("_")), Value: rest.Type}
			cursor.Replace(&ast.StructLit{Elts: []ast.Decl{anything(), items}})
		}
	case *ast.StructLit:
		if _, isAlternative := cursor.Parent().Node().(*ast.BinaryExpr); isAlternative {
			perJoint := node.Elts[0].(*ast.Field)
			perJoint.Value = ast.NewBinExpr(token.OR, perJoint.Value, ast.NewString(FromBase))
		} else {
			node.Elts = slices.Insert(node.Elts, 0, ast.Decl(anything()))
		}
	case *ast.Field:
		if cursor.Parent() == nil {
			break // the definition itself
		}
		if !onlyStruct(node.Value) {
			node.Value = ast.NewBinExpr(token.OR, node.Value, ast.NewNull())
		}
		if !matchesAnyKey(node.Label) {
			node.Constraint = token.OPTION
		}
	}
	return true
}

func anything() *ast.EmbedDecl { return &ast.EmbedDecl{Expr: ast.NewIdent("_")} }

// onlyStruct reports whether a constraint admits nothing but a struct.
func onlyStruct(constraint ast.Expr) bool {
	switch constraint := constraint.(type) {
	case *ast.StructLit:
		return true
	case *ast.Ident:
		options := Definition(constraint.Name)
		return len(options) == 1 && options[0].Kind == cuetree.Struct
	}
	return false
}

// schemaSource parses the schema's definitions anew, so that the caller may change them.
func schemaSource() map[string]*ast.Field {
	source := map[string]*ast.Field{}
	for name, text := range cuetree.Library() {
		if strings.HasPrefix(name, cuetree.LibraryPrefix+"schema/") {
			maps.Copy(source, Fields(name, text))
		}
	}
	return source
}
