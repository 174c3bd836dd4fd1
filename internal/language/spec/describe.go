package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// Describe says in words what a value may be. section words a struct from its definition's name.
func (o Options) Describe(section func(name string) string) string {
	var parts []string
	for _, t := range o {
		if text := t.describe(section); !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " or " + parts[len(parts)-1]
}

func (o Options) String() string {
	return o.Describe(func(string) string { return "fields in braces" })
}

func (t *Type) describe(section func(string) string) string {
	switch {
	case t.Literal != nil:
		return Show(t.Literal)
	case t.Kind == cuetree.Bool:
		return "true or false"
	case t.Kind == cuetree.String:
		return "text"
	case t.Kind == cuetree.List && t.Length > 0:
		return fmt.Sprintf("a list of %d numbers", t.Length)
	case t.Kind == cuetree.List && t.Element[0].Kind == cuetree.String:
		return "a list of names"
	case t.Kind == cuetree.List:
		return "a list (each " + t.Element.Describe(section) + ")"
	case t.Element != nil:
		return "a map (each " + t.Element.Describe(section) + ")"
	case t.Kind == cuetree.Struct:
		return section(t.Name)
	}
	text := "a number"
	if t.Whole {
		text = "a whole number"
	}
	var bounds []string
	for _, bound := range t.Bounds {
		bounds = append(bounds, bound.String())
	}
	return strings.TrimSpace(text + " " + strings.Join(bounds, " and "))
}

// Show words a value for a message.
func Show(node *cuetree.Node) string {
	switch node.Kind {
	case cuetree.Bool:
		return strconv.FormatBool(node.Bool)
	case cuetree.Number:
		return contract.RatText(node.Number)
	case cuetree.String:
		return fmt.Sprintf("%.80q", node.Text)
	case cuetree.List:
		return fmt.Sprintf("a list of %d", len(node.Children))
	case cuetree.Struct:
		return "fields in braces"
	default:
		return "null"
	}
}
