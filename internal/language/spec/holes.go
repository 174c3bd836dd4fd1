package spec

import (
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// HoleKey marks a hole, which stands in for a value that nobody has stated yet: {TODO: "what to supply"}.
const HoleKey = "TODO"

// unknown is the word by which some fields may say that their value is not known.
const unknown = "unknown"

func isHole(node *cuetree.Node) bool { return node.Get(HoleKey).Is(cuetree.String) }

// Holes returns a finding for each hole in a value.
func Holes(node *cuetree.Node) (findings finding.List) {
	if isHole(node) {
		return finding.List{node.Finding(finding.Hole, "%s", node.Get(HoleKey).Text)}
	}
	for _, child := range node.Children {
		findings = append(findings, Holes(child)...)
	}
	return findings
}

// WithoutHoles copies a value, so that the rest of it can be resolved. A hole becomes "unknown" where that is
// allowed. Otherwise it is left out or, where a value is needed, becomes the first that the schema allows.
func (o Options) WithoutHoles(node *cuetree.Node) *cuetree.Node {
	at := slices.IndexFunc(o, func(t *Type) bool { return t.Kind == node.Kind })
	if at < 0 || len(node.Children) == 0 {
		return node
	}
	t, copied := o[at], *node
	copied.Children = nil
	if node.Base != nil && o.PerJoint() != nil {
		copied.Base = o.WithoutHoles(node.Base)
	}
	for _, child := range node.Children {
		options := t.Element
		// A map's entries are needed, and a list's are not.
		isNeeded := t.Element != nil && t.Kind == cuetree.Struct
		if field := t.Field(child.Key); field != nil {
			// A joint that the action does not drive must be given something.
			options, isNeeded = field.Options, field.Required || field.Name == "others"
		}
		switch {
		case !isHole(child):
			copied.Children = append(copied.Children, options.WithoutHoles(child))
		case isNeeded || options.allows(unknown):
			copied.Children = append(copied.Children, options.standIn(*child))
		}
	}
	return &copied
}

func (o Options) allows(word string) bool {
	return slices.ContainsFunc(o, func(t *Type) bool { return t.Literal.String() == word })
}

// standIn gives a node some value that the options allow.
func (o Options) standIn(node cuetree.Node) *cuetree.Node {
	t := o[0]
	node.Kind, node.Text, node.Number, node.Children = t.Kind, unknown, big.NewRat(1, 1), nil
	switch {
	case o.allows(unknown):
		node.Kind = cuetree.String
	case t.Literal != nil:
		node.Text, node.Number = t.Literal.Text, t.Literal.Number
	case t.Kind == cuetree.List:
		for range t.Length {
			node.Children = append(node.Children, t.Element.standIn(*node.Child("", cuetree.Node{})))
		}
	}
	for _, field := range t.Fields {
		if field.Required {
			node.Children = append(node.Children, field.Options.standIn(*node.Child(field.Name, cuetree.Node{})))
		}
	}
	return &node
}
