package spec

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// Check compares a value with what the schema allows, and fills in its defaults.
// In a value with holes, it reports only those.
func (o Options) Check(node *cuetree.Node) finding.List {
	if findings := Holes(node); findings != nil {
		return findings
	}
	return o.check(node, finding.Invalid)
}

func (o Options) check(node *cuetree.Node, fault finding.Kind) finding.List {
	if node.Mistakes != nil {
		return node.Mistakes
	}
	var inside finding.List
	var words []string
	candidates := 0
	for _, t := range o {
		if t.Kind != node.Kind {
			continue
		}
		if t.Literal.Is(cuetree.String) {
			words = append(words, t.Literal.Text)
		}
		if !t.admits(node) {
			continue
		}
		candidates++
		inside = t.checkChildren(node, fault)
		if inside == nil {
			return nil
		}
	}
	if candidates == 1 {
		return inside
	}
	return finding.List{node.Finding(fault, "must be %s, not %s", o, Show(node)).WithHint(o.hint(node, words))}
}

// hint advises on a value that is none of the options. words are the strings among them.
func (o Options) hint(node *cuetree.Node, words []string) string {
	isList := node.Kind == cuetree.List
	switch {
	case finding.Nearest(node.Text, words) != "":
		return finding.Suggest(node.Text, words)
	case isList && len(o) == 1 && o[0].isMap() && o[0].Element.HasKind(cuetree.Struct):
		return "each goes under its name: write {name: {...}}"
	case isList && slices.ContainsFunc(o, (*Type).isMap):
		return `joints go by name, never by index: write {"name or pattern": value}`
	case isList && node.Key == "" && !o.HasKind(cuetree.List):
		return cuetree.JoinLists
	case node.Kind == cuetree.Struct && o.isTerms() && node.Get("formula") == nil:
		return "terms go by name only in a variant whose base has this list"
	case node.Kind == cuetree.Struct && len(o) == 1 && o[0].Kind == cuetree.List:
		return "a list of one still needs its square brackets"
	}
	return ""
}

// HasKind reports whether some option is of a kind.
func (o Options) HasKind(kind cuetree.Kind) bool {
	return slices.ContainsFunc(o, func(t *Type) bool { return t.Kind == kind })
}

func (t *Type) isMap() bool { return t.Kind == cuetree.Struct && t.Element != nil }

// admits judges a value of the right kind, but not what is inside it.
func (t *Type) admits(node *cuetree.Node) bool {
	switch {
	case t.Literal != nil:
		return Show(t.Literal) == Show(node)
	case t.Kind == cuetree.List:
		return t.Length == 0 || t.Length == len(node.Children)
	case t.Whole && (!node.Number.IsInt() || node.Number.Num().BitLen() > 53):
		return false
	}
	return !slices.ContainsFunc(t.Bounds, func(bound Bound) bool { return !bound.admits(node.Number) })
}

func (t *Type) checkChildren(node *cuetree.Node, fault finding.Kind) finding.List {
	var findings finding.List
	misspelt := false
	for _, child := range node.Children {
		if t.Element != nil {
			findings = append(findings, t.Element.check(child, fault)...)
		} else if field := t.Field(child.Key); field != nil {
			findings = append(findings, field.Options.check(child, cmp.Or(field.Fault, fault))...)
		} else {
			findings = append(findings, t.unknownField(child))
			misspelt = true
		}
	}
	for _, field := range t.Fields {
		path := finding.Path(node.Path, field.Name)
		switch {
		case node.Get(field.Name) != nil:
		case field.Default != nil:
			node.Children = append(node.Children, node.Child(field.Name, *field.Default))
		case field.Required && !misspelt:
			kind := cmp.Or(field.Fault, fault)
			findings.Add(kind, path, "not stated: write %s", field.Options).At(node.Position).WithHint(field.Doc)
		}
	}
	return findings
}

func (t *Type) unknownField(child *cuetree.Node) *finding.Finding {
	var names []string
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	return child.Finding(finding.UnknownField, "there is no field %q here", child.Key).
		WithHint(finding.Suggest(child.Key, names))
}
