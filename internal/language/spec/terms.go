package spec

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// PlaceKeys are the fields by which an overlay says where a term goes.
var PlaceKeys = []string{"before", "after"}

// isTerms reports whether a value is a list of terms, which an overlay may also edit by name.
func (o Options) isTerms() bool {
	return len(o) == 1 && o[0].Kind == cuetree.List && o[0].Element[0].Name == "#Term"
}

// listedTerm is one term of a list that is being edited.
type listedTerm struct {
	// node is nil for a term that is removed. It still marks a place for others.
	node *cuetree.Node
	// place is the overlay's "before" or "after", or nil for a term that stays where the base has it.
	place *cuetree.Node
	// neighbours holds the terms that were put right next to this one, by the key that did so.
	neighbours map[string]*listedTerm
	isListed   bool
}

// termEditor applies an overlay's map of terms to the list of its base.
type termEditor struct {
	termType Options
	terms    []*listedTerm
	byName   map[string]*listedTerm
	// namesakes counts the terms of the base that have each name.
	namesakes map[string]int
	mistakes  finding.List
}

// overlayTerms changes, adds, moves and removes terms by name. What is wrong stays with the list, as its Mistakes.
func (o Options) overlayTerms(base, edits *cuetree.Node) *cuetree.Node {
	e := &termEditor{termType: o[0].Element, mistakes: slices.Clone(base.Mistakes)}
	e.index(base.Children)
	for _, edit := range edits.Children {
		e.apply(edit)
	}
	merged := *base
	merged.Children = e.arrange()
	merged.Mistakes = e.mistakes
	return &merged
}

// index files each term under its name, and an entry for a group without one under the group's.
// Terms that share a name go by NAME_1, NAME_2 and so on.
func (e *termEditor) index(nodes []*cuetree.Node) {
	nameOf := func(node *cuetree.Node) string { return cmp.Or(node.Get("name"), node.Get("group")).String() }
	e.byName = map[string]*listedTerm{}
	e.namesakes = map[string]int{}
	for _, node := range nodes {
		e.namesakes[nameOf(node)]++
	}
	seen := map[string]int{}
	for _, node := range nodes {
		term := &listedTerm{node: node}
		e.terms = append(e.terms, term)
		name := nameOf(node)
		seen[name]++
		numbered := fmt.Sprint(name, "_", seen[name])
		switch {
		case name == "":
		case e.namesakes[name] == 1:
			e.byName[name] = term
		case e.namesakes[numbered] == 0:
			e.byName[numbered] = term
		}
	}
}

func (e *termEditor) refuse(at *cuetree.Node, kind finding.Kind, format string, args ...any) *finding.Finding {
	f := at.Finding(kind, format, args...)
	e.mistakes = append(e.mistakes, f)
	return f
}

// refuseName says why a name is not that of one term.
func (e *termEditor) refuseName(at *cuetree.Node, name string) {
	if count := e.namesakes[name]; count > 1 {
		e.refuse(at, finding.UnknownName, "the base has %d terms named %q", count, name).
			WithHint(fmt.Sprintf("write %s_1 for the first of them, %[1]s_2 for the second, and so on", name))
		return
	}
	if len(e.mistakes) >= mostWrongNames {
		return
	}
	hint := finding.Suggest(name, slices.Sorted(maps.Keys(e.byName)))
	if slices.ContainsFunc(e.terms, func(term *listedTerm) bool { return term.node.Get("group") != nil }) {
		hint += "\n    a group's own terms are changed under groups"
	}
	e.refuse(at, finding.UnknownName, "this list has no term %q in the base", name).WithHint(hint)
}

// mostWrongNames is a limit, as each hint compares a name with all others.
const mostWrongNames = 20

func (e *termEditor) apply(edit *cuetree.Node) {
	term := e.byName[edit.Key]
	isWhole := edit.Get("formula") != nil || edit.Get("group") != nil
	switch {
	case !edit.Is(cuetree.Struct) && !edit.Is(cuetree.Null):
		e.refuse(edit, finding.Invalid, "must be a term's fields in braces or null, not %s", Show(edit)).
			WithHint("to replace the whole list, write it in square brackets")
	case term == nil && (!isWhole || e.namesakes[edit.Key] > 1):
		e.refuseName(edit, edit.Key)
	case term == nil:
		e.add(edit)
	case edit.Is(cuetree.Null):
		term.node = nil
	default:
		fields, place := e.splitPlace(edit)
		term.node = e.termType.Overlay(withNeutralScale(term.node, fields), fields)
		term.place = place
	}
}

// add names a new term after its key.
func (e *termEditor) add(edit *cuetree.Node) {
	fields, place := e.splitPlace(edit)
	if place == nil {
		e.refuse(edit, finding.TermOrder, "not stated: the base has no term %q, so where does it go?", edit.Key).
			WithHint(`add after: "NAME" or before: "NAME". The base has ` +
				finding.Some(slices.Sorted(maps.Keys(e.byName)), 12))
	}
	// A group's name would go in front of those of its terms.
	if fields.Get("group").String() != edit.Key {
		fields = fields.With(edit.Child("name", cuetree.Node{Kind: cuetree.String, Text: edit.Key}))
	}
	term := &listedTerm{node: fields, place: place}
	e.terms = append(e.terms, term)
	e.byName[edit.Key] = term
}

// splitPlace parts an edit into the term's own fields and the one that places it, which may be nil.
func (e *termEditor) splitPlace(edit *cuetree.Node) (fields, place *cuetree.Node) {
	before, after := edit.Get("before"), edit.Get("after")
	if before != nil && after != nil {
		e.refuse(after, finding.TermOrder, "give either before or after")
	}
	return edit.Without(PlaceKeys...), cmp.Or(before, after)
}

// withNeutralScale gives a term without a scale one of 1, for an edit that scales some of its joints.
func withNeutralScale(term, edit *cuetree.Node) *cuetree.Node {
	if term.Get("scale") != nil || !edit.Get("scale").Is(cuetree.Struct) {
		return term
	}
	return term.With(term.Child("scale", cuetree.Node{Kind: cuetree.Number, Number: big.NewRat(1, 1)}))
}

// arrange lists the terms that remain, each in its place.
func (e *termEditor) arrange() (nodes []*cuetree.Node) {
	for _, term := range e.terms {
		if term.place != nil {
			e.attach(term)
		}
	}
	var list func(term *listedTerm)
	list = func(term *listedTerm) {
		if term == nil {
			return
		}
		term.isListed = true
		list(term.neighbours["before"])
		if term.node != nil {
			nodes = append(nodes, term.node)
		}
		list(term.neighbours["after"])
	}
	for _, term := range e.terms {
		if term.place == nil {
			list(term)
		}
	}
	for _, term := range e.terms {
		if !term.isListed && e.mistakes == nil {
			e.refuse(term.place, finding.TermOrder, "the terms are placed by each other, in a loop")
		}
	}
	return nodes
}

// attach puts a term next to the one that it names.
func (e *termEditor) attach(term *listedTerm) {
	side, name := term.place.Key, term.place.Text
	anchor := e.byName[name]
	switch {
	case !term.place.Is(cuetree.String):
		e.refuse(term.place, finding.Invalid, "must be the name of a term, not %s", Show(term.place))
	case anchor == nil:
		e.refuseName(term.place, name)
	case anchor.neighbours[side] != nil:
		e.refuse(term.place, finding.TermOrder, "another term goes right %s %q too, so which comes first?", side, name).
			WithHint("place one of the two by the other")
	default:
		if anchor.neighbours == nil {
			anchor.neighbours = map[string]*listedTerm{}
		}
		anchor.neighbours[side] = term
	}
}
