package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
)

// descriptive lists the schema's free texts, whose names are as likely to be those of a note.
var descriptive = []string{"name", "description", "method"}

// everyday lists the schema's names that are as likely to be those of a helper which holds something else.
var everyday = []string{"groups", "networks", "switches", "playback", "normalize", "formulas", "loop", "velocities"}

// newer lists the fields that the schema has gained since language 1. A stored file may have a helper of such a name.
var newer = []string{
	"robot.bus", "robot.imu", "deployment.robot", "deployment.held", "deployment.bus", "deployment.scale",
	"deployment.start", "guards.start",
}

// strayFields reports the top-level fields that would be ignored, though they look as if they were meant to count.
// Any other is a helper. own is the field that is read, "contract" or "deployment", and options is what it may hold.
func strayFields(file *cuetree.Node, own string, options spec.Options) (findings finding.List) {
	places := placesInAContract()
	for _, field := range file.Children {
		refuse := func(message, hint string) {
			hint += " If it is a helper, name it _" + field.Key
			findings = append(findings, field.Finding(finding.UnknownField, "%s", message).WithHint(hint))
		}
		switch {
		case field.Key == own || field.Key == "extends":
		case slices.Contains(everyday, field.Key) && !isSection(field, options):
		case options[0].Field(field.Key) != nil && (!slices.Contains(newer, own+"."+field.Key) || isSection(field, options)):
			refuse("is outside the "+own+", where it has no effect", "move it inside.")
		case field.Referenced || slices.Contains(descriptive, field.Key):
		case field.Is(cuetree.String) && finding.Nearest(field.Key, []string{"extends"}) != "":
			refuse("has no effect", `did you mean "extends"?`)
		default:
			if place := likelyPlace(field, places); place != nil {
				refuse("is outside the "+own+", where it has no effect", place.advice(own))
			}
		}
	}
	return findings
}

// isSection reports whether nothing uses a field, and it would be valid inside the contract as it stands.
func isSection(field *cuetree.Node, options spec.Options) bool {
	section := options[0].Field(field.Key)
	return section != nil && !field.Referenced && section.Options.Check(field) == nil
}

// place is where a field belongs.
type place struct {
	*spec.Field
	// path starts with "contract".
	path []string
}

// placesInAContract lists the contract and each field of its sections, the outer ones first.
func placesInAContract() []place {
	places := []place{{&spec.Field{Name: "contract", Options: spec.Definition("#Contract")}, []string{"contract"}}}
	for i := 0; i < len(places); i++ {
		parent := places[i]
		section := parent.Options[0]
		path := parent.path
		// An input's terms and its history are settings too, under a name of the user's.
		if parent.Name == "inputs" {
			section = section.Element[0]
			path = append(slices.Clone(path), "NAME")
		}
		for _, field := range section.Fields {
			if !slices.Contains(everyday, field.Name) && !slices.Contains(newer, parent.Name+"."+field.Name) {
				places = append(places, place{field, append(slices.Clone(path), field.Name)})
			}
		}
	}
	return places
}

// likelyPlace returns the place that has a field's name and kind or, failing that, nearly its name and its contents.
func likelyPlace(field *cuetree.Node, places []place) *place {
	for _, candidate := range places {
		if candidate.Name == field.Key && couldHold(candidate.Options, field) {
			return &candidate
		}
	}
	for _, candidate := range places {
		if finding.Nearest(field.Key, []string{candidate.Name}) != "" && resembles(field, candidate.Options) {
			return &candidate
		}
	}
	return nil
}

// couldHold reports whether a value would be valid in a place. What is inside a struct or a list may have mistakes.
func couldHold(options spec.Options, value *cuetree.Node) bool {
	if value.Is(cuetree.Struct) || value.Is(cuetree.List) {
		return options.HasKind(value.Kind)
	}
	return options.Check(value) == nil
}

// resembles reports whether most fields of a struct are those of a section, or all fit a map.
func resembles(value *cuetree.Node, options spec.Options) bool {
	if !value.Is(cuetree.Struct) {
		return false
	}
	var names []string
	for _, field := range options[0].Fields {
		names = append(names, field.Name)
	}
	if names == nil {
		return options.Check(value) == nil
	}
	known := 0
	for _, child := range value.Children {
		if finding.Nearest(child.Key, names) != "" {
			known++
		}
	}
	return len(value.Children) == 0 || 2*known > len(value.Children)
}

func (p *place) advice(own string) string {
	at := slices.Index(p.path, own)
	if at < 0 {
		return "a deployment file changes nothing but the deployment."
	}
	return fmt.Sprintf("did you mean %q?", strings.Join(p.path[at:], "."))
}
