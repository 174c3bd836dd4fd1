package cuetree

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// CUE refuses a let that has the name of a field, and a let or an import that nothing uses. None of them can change
// what a contract means, so the syntax tree is mended before CUE sees it.

// letSuffix sets a let apart from the fields of its name.
const letSuffix = "$let"

// eachReference visits the names that stand for a value: all but those of fields and of selectors.
func eachReference(root ast.Node, visit func(*ast.Ident)) {
	notReferences := map[ast.Node]bool{}
	ast.Walk(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec, *ast.Package:
			return false
		case *ast.Field:
			notReferences[node.Label] = true
		case *ast.SelectorExpr:
			notReferences[node.Sel] = true
		case *ast.LetClause:
			notReferences[node.Ident] = true
		case *ast.Ident:
			if !notReferences[node] {
				visit(node)
			}
		}
		return true
	}, nil)
}

// letsOf lists those that a file, a struct or a comprehension declares.
func letsOf(scope ast.Node) []*ast.LetClause {
	switch scope := scope.(type) {
	case *ast.File:
		return only[*ast.LetClause](scope.Decls)
	case *ast.StructLit:
		return only[*ast.LetClause](scope.Elts)
	case *ast.Comprehension:
		return only[*ast.LetClause](scope.Clauses)
	}
	return nil
}

func only[Wanted ast.Node, Any ast.Node](nodes []Any) (wanted []Wanted) {
	for _, node := range nodes {
		if is, ok := ast.Node(node).(Wanted); ok {
			wanted = append(wanted, is)
		}
	}
	return wanted
}

// labels gives the name of every field in a file.
func labels(file *ast.File) map[string]bool {
	names := map[string]bool{}
	ast.Walk(file, nil, func(node ast.Node) {
		if field, ok := node.(*ast.Field); ok {
			name, _, _ := ast.LabelName(field.Label)
			names[name] = true
		}
	})
	return names
}

// separateLets renames each let that has a field's name, and resolves the file's names again.
// Wherever the let can be seen, the name then means the let.
func separateLets(file *ast.File) error {
	isLabel := labels(file)
	// Inner scopes come first, and so keep their own references.
	ast.Walk(file, nil, func(scope ast.Node) {
		for _, let := range letsOf(scope) {
			if isLabel[let.Ident.Name] {
				renameLet(let, scope)
			}
		}
	})
	eachReference(file, func(ident *ast.Ident) { ident.Scope, ident.Node = nil, nil })
	file.Unresolved = nil
	var all errors.Error
	astutil.Resolve(file, func(pos token.Pos, format string, args ...any) {
		all = errors.Append(all, errors.Newf(pos, format, args...))
	})
	if all != nil {
		return all
	}
	return nil
}

func renameLet(let *ast.LetClause, scope ast.Node) {
	name := let.Ident.Name
	// A let cannot refer to itself, so the name means something else in its own value.
	inOwnValue := map[*ast.Ident]bool{}
	eachReference(let.Expr, func(ident *ast.Ident) { inOwnValue[ident] = true })
	eachReference(scope, func(ident *ast.Ident) {
		if ident.Name == name && !inOwnValue[ident] {
			ident.Name += letSuffix
		}
	})
	let.Ident.Name += letSuffix
}

// dropUnused removes the lets and the imports that nothing refers to, or only another of them.
func dropUnused(file *ast.File) {
	used := map[ast.Node]bool{}
	isUnused := func(node ast.Node) bool {
		switch node.(type) {
		case *ast.LetClause, *ast.ImportSpec:
			return !used[node]
		}
		return false
	}
	for dropped := 1; dropped > 0; {
		clear(used)
		eachReference(file, func(ident *ast.Ident) { used[ident.Node] = true })
		dropped = 0
		ast.Walk(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.File:
				dropped += drop(&node.Decls, isUnused)
			case *ast.StructLit:
				dropped += drop(&node.Elts, isUnused)
			case *ast.Comprehension:
				dropped += drop(&node.Clauses, isUnused)
			case *ast.ImportDecl:
				dropped += drop(&node.Specs, isUnused)
			}
			return true
		}, nil)
	}
}

func drop[T ast.Node](nodes *[]T, unwanted func(ast.Node) bool) (dropped int) {
	before := len(*nodes)
	*nodes = slices.DeleteFunc(*nodes, func(node T) bool { return unwanted(node) })
	return before - len(*nodes)
}

// selfReferences reports each field such as `scale: scale`, whose author meant another value of that name.
// CUE takes it for a field without a value.
func selfReferences(file *ast.File) (findings finding.List) {
	ast.Walk(file, nil, func(node ast.Node) {
		field, isField := node.(*ast.Field)
		if !isField {
			return
		}
		label, isPlain := field.Label.(*ast.Ident)
		if !isPlain {
			return
		}
		if ident := ownName(field.Value, label.Name); ident != nil {
			hint := fmt.Sprintf("give the value that you mean another name, such as %q", "_"+label.Name)
			findings.Add(finding.Invalid, pathAt(file, ident.Pos()), "here %s means this field itself", label.Name).
				At(position(ident.Pos())).WithHint(hint)
		}
	})
	return findings
}

// ownName finds a reference to a field in its own value. Inside further braces, that may well be meant.
func ownName(value ast.Expr, name string) (found *ast.Ident) {
	ast.Walk(value, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.StructLit:
			return false
		case *ast.Ident:
			_, inStruct := node.Scope.(*ast.StructLit)
			_, inFile := node.Scope.(*ast.File)
			if node.Name == name && (inStruct || inFile) {
				found = node
			}
		}
		return true
	}, nil)
	return found
}

// pathAt gives the path of the innermost field or list item that holds a position, as far as the text shows it.
func pathAt(file *ast.File, pos token.Pos) string {
	holds := func(node ast.Node) bool {
		return node.Pos().Offset() <= pos.Offset() && pos.Offset() < node.End().Offset()
	}
	var selectors []string
	ast.Walk(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			name, _, _ := ast.LabelName(node.Label)
			if holds(node) && name != "" {
				selectors = append(selectors, name)
			}
			return holds(node)
		case *ast.CallExpr, *ast.Comprehension:
			return false
		case *ast.ListLit:
			at := slices.IndexFunc(node.Elts, func(item ast.Expr) bool { return holds(item) })
			// A comprehension gives any number of items.
			if at >= 0 && only[*ast.Comprehension](node.Elts[:at+1]) == nil {
				selectors = append(selectors, fmt.Sprint(at))
			}
		}
		return true
	}, nil)
	return fieldPath(selectors)
}
