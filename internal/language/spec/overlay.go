package spec

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// Otherwise is the key of a per-joint map that covers the joints that no other key matches.
const Otherwise = "otherwise"

// FromBase is the value of Otherwise by which an overlay keeps its base's values for the joints that it does not name.
// It is no formula, so it cannot be mistaken for one.
const FromBase = "from base"

// Overlay lays one value over another. Sections and maps of named things merge field by field, and null removes a
// field. A per-joint map keeps what it was laid over as its Base. A map edits a list of terms by their names.
// Lists and all other values are replaced whole.
func (o Options) Overlay(base, over *cuetree.Node) *cuetree.Node {
	switch {
	case over == nil:
		return base
	case over.Kind != cuetree.Struct || isHole(over):
		return over
	case o.PerJoint() != nil:
		return o.overlayPerJoint(base, over)
	case o.isTerms() && base.Is(cuetree.List):
		return o.overlayTerms(base, over)
	case base == nil && len(o) == 1 && o[0].hasOnlyWholeMaps():
		return o[0].overlayFields(&cuetree.Node{Kind: cuetree.Struct}, over)
	case len(o) != 1 || o[0].Kind != cuetree.Struct || !base.Is(cuetree.Struct) || isHole(base):
		return over
	}
	return o[0].overlayFields(base, over)
}

func (t *Type) overlayFields(base, over *cuetree.Node) *cuetree.Node {
	merged := *over
	merged.Children = slices.Clone(base.Children)
	index := map[string]int{}
	for i, child := range base.Children {
		index[child.Key] = i
	}
	for _, child := range over.Children {
		field := cmp.Or(t.Field(child.Key), &Field{Options: t.Element})
		at, inBase := index[child.Key]
		isWhole := t.ReplacesWhole(child.Key) && !keepsBase(child)
		switch {
		case inBase && child.Kind == cuetree.Null:
			merged.Children[at] = nil
		case inBase && isWhole:
			merged.Children[at] = child
		case inBase:
			merged.Children[at] = field.Options.Overlay(merged.Children[at], child)
		case isWhole:
			merged.Children = append(merged.Children, child)
		default:
			merged.Children = append(merged.Children, field.Options.Overlay(field.Default, child))
		}
	}
	merged.Children = slices.DeleteFunc(merged.Children, func(child *cuetree.Node) bool { return child == nil })
	return &merged
}

// ReplacesWhole reports whether a field is a per-joint map of the policy that may leave joints out. To leave one out
// is then a statement, such as "no clip here", and merging would change the fingerprint of a stored overlay.
// Such a map merges only if it asks to, with FromBase.
func (t *Type) ReplacesWhole(field string) bool {
	isClip := t.Name == "#Action" && (field == "clip" || field == "target_clip")
	return t.hasOnlyWholeMaps() || isClip
}

func (t *Type) hasOnlyWholeMaps() bool { return t.Name == "#Command" || t.Name == "#StageFormulas" }

func keepsBase(perJoint *cuetree.Node) bool { return perJoint.Get(Otherwise).String() == FromBase }

// PerJoint returns what an entry of a per-joint map may be, or nil if the value is no such map.
// A map of named things differs from one in that it has no shorter form.
func (o Options) PerJoint() Options {
	for _, t := range o {
		if len(o) > 1 && t.Kind == cuetree.Struct {
			return t.Element
		}
	}
	return nil
}

// overlayPerJoint cannot merge entries, as only the list of joints says what a pattern covers. So it stacks the maps.
// A null removes the entry with its key. Where there is none, it stays as a layer that hides the base from its joints.
func (o Options) overlayPerJoint(base, over *cuetree.Node) *cuetree.Node {
	if keepsBase(over) {
		over = over.Without(Otherwise)
	}
	merged := *over
	merged.Children = nil
	nulls := &cuetree.Node{Kind: cuetree.Struct}
	removed := map[string]bool{}
	base = o.asLayer(base)
	below := entryKeys(base)
	for _, entry := range over.Children {
		switch {
		case entry.Kind != cuetree.Null:
			merged.Children = append(merged.Children, entry)
		case below[entry.Key]:
			removed[entry.Key] = true
		default:
			nulls.Children = append(nulls.Children, entry)
		}
	}
	nulls.Base = without(base, removed)
	merged.Base = nulls
	return &merged
}

// asLayer turns the value under a per-joint map into a map. Its mistakes are kept for the joints that reach them.
func (o Options) asLayer(base *cuetree.Node) *cuetree.Node {
	if base == nil || isHole(base) {
		return nil
	}
	// A list has a value for each joint, unless it is one value, as a clip's two ends are.
	if base.Kind == cuetree.List && o.Check(base) == nil && o.PerJoint().Check(base) != nil {
		return base
	}
	layer := *base
	if base.Kind != cuetree.Struct {
		all := *base
		all.Key = Otherwise
		layer.Kind = cuetree.Struct
		layer.Children = []*cuetree.Node{&all}
	}
	layer.Children = cuetree.Each(&layer, func(entry *cuetree.Node) *cuetree.Node {
		judged := *entry
		judged.Mistakes = o.PerJoint().Check(entry)
		return &judged
	})
	return &layer
}

// entryKeys gives the keys that have a value in some layer.
func entryKeys(layer *cuetree.Node) map[string]bool {
	keys := map[string]bool{}
	for ; layer != nil; layer = layer.Base {
		for _, entry := range layer.Children {
			keys[entry.Key] = keys[entry.Key] || entry.Kind != cuetree.Null
		}
	}
	return keys
}

// without copies a stack of layers, less the entries that have some keys.
func without(layer *cuetree.Node, keys map[string]bool) *cuetree.Node {
	if !layer.Is(cuetree.Struct) {
		return layer
	}
	rest := *layer
	rest.Children = slices.DeleteFunc(slices.Clone(layer.Children), func(entry *cuetree.Node) bool {
		return keys[entry.Key]
	})
	rest.Base = without(layer.Base, keys)
	return &rest
}
