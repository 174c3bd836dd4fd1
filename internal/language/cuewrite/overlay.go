package cuewrite

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Extension writes a sealed file that extends the contract at the path base with the sections that part has.
func (w *Writer) Extension(command, base string, part *pb.Contract, comment string) ([]byte, error) {
	return extension(command, base, w.finish(part, w.sections(part)), comment)
}

// Overlay writes a sealed file that extends the contract from, at the path base, into the contract to.
// sources are those of from, and tell which fields its files state. The deployment stays as from has it.
func Overlay(command, base string, from, to *pb.Contract, sources finding.Sources) ([]byte, error) {
	spell := func(c *pb.Contract) Struct {
		w := &Writer{forOverlay: true}
		return w.whole(w.withoutAdditions(c))
	}
	to = proto.CloneOf(to)
	to.Deployment = from.Deployment
	after := spell(to)
	// A scale that follows a rule would move with the gains, so it then has to be written out.
	if text(spell(from).get("actuators")) != text(after.get("actuators")) {
		from = proto.CloneOf(from)
		for _, joint := range from.Action.Joints {
			if joint.ScaleRule != "" {
				joint.Scale = nil
			}
		}
	}
	changed := differ{sources}.changes(spec.Definition("#Contract")[0], "", spell(from), after)
	return extension(command, base, changed, "")
}

func extension(command, base string, fields Struct, comment string) ([]byte, error) {
	file := Struct{{Key: "extends", Value: base}, {Key: "contract", Value: fields, Comment: comment}}
	source, err := formatted(strings.Join(new(printer).fields("", file), "\n"))
	return sealed(command, source), err
}

// differ finds what an overlay has to state.
type differ struct{ sources finding.Sources }

// changes returns the fields that turn one section into another.
func (d differ) changes(section *spec.Type, parent string, before, after Struct) (changed Struct) {
	for _, field := range after {
		old, path := before.get(field.Key), finding.Path(parent, field.Key)
		inner, isStruct := field.Value.(Struct)
		innerType := sectionAt(section, field.Key)
		switch {
		case old != nil && text(old) == text(field.Value):
		case !isStruct || innerType == nil:
			changed = append(changed, field)
		case innerType.Name == "#Input":
			// Terms take their history and steps from the input, so the base's must not show through.
			changed = changed.With(field.Key, d.restated(innerType, path, inner))
		default:
			oldInner, _ := old.(Struct)
			changed = changed.With(field.Key, d.changes(innerType, path, oldInner, inner))
		}
	}
	for _, field := range before {
		if after.get(field.Key) != nil {
			continue
		}
		// The base may have more named things, such as values, than the resolved contract has kept.
		if innerType := sectionAt(section, field.Key); innerType != nil && innerType.Element != nil {
			removals := d.changes(innerType, finding.Path(parent, field.Key), field.Value.(Struct), nil)
			changed = changed.With(field.Key, removals)
		} else {
			changed = changed.With(field.Key, d.removal(parent, field.Key))
		}
	}
	return changed
}

// restated returns a whole section, with a null for every other field that the base states.
func (d differ) restated(section *spec.Type, parent string, fields Struct) Struct {
	for _, declared := range section.Fields {
		key := declared.Name
		value := fields.get(key)
		if inner, isStruct := value.(Struct); isStruct && sectionAt(section, key) != nil {
			fields = fields.set([]string{key}, d.restated(sectionAt(section, key), finding.Path(parent, key), inner))
		} else if value == nil {
			fields = fields.With(key, d.removal(parent, key))
		}
	}
	return fields
}

// removal is nil for a field that the base does not state, as a null there is an error.
func (d differ) removal(parent, key string) any {
	if d.sources[finding.Path(parent, key)].File == "" {
		return nil
	}
	return code("null")
}

// sectionAt returns the type of a field that an overlay merges key by key, or nil for any other field.
func sectionAt(section *spec.Type, key string) *spec.Type {
	options := section.Element
	if field := section.Field(key); field != nil {
		options = field.Options
	}
	if len(options) != 1 || options[0].Kind != cuetree.Struct {
		return nil
	}
	return options[0]
}
