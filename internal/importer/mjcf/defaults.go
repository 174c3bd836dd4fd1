package mjcf

import (
	"cmp"
	"maps"

	"github.com/lockstep/lockstep/internal/importer/source"
)

const mainClass = "main"

// class holds the default attributes of joints and of actuators.
type class struct{ joint, actuator map[string]string }

// inherited lists the attributes that are read here and may come from a class.
var inherited = []string{
	"type", "pos", "axis", "ref", "range", "limited", "actuatorfrcrange", "actuatorfrclimited",
	"gear", "forcerange", "forcelimited", "ctrlrange", "ctrllimited",
}

func overlaid(defaults map[string]string, element *source.Element) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, defaults)
	for _, name := range inherited {
		if value := element.Text(name); value != "" {
			merged[name] = value
		}
	}
	return merged
}

func (m *model) addClass(element *source.Element, name string, own class) {
	for _, child := range element.Children {
		switch child.Tag {
		// All kinds of actuator share one set of defaults.
		case "general", "motor", "position", "velocity", "intvelocity", "damper", "cylinder", "muscle", "adhesion":
			own.actuator = overlaid(own.actuator, child)
		}
	}
	own.joint = overlaid(own.joint, element.One("joint"))
	m.classes[name] = own
	for _, nested := range element.All("default") {
		name := nested.Required("class")
		if _, twice := m.classes[name]; twice {
			nested.Fail("the class %q is defined twice", name)
		}
		m.addClass(nested, name, own)
	}
}

func (m *model) classOf(element *source.Element, enclosing string) class {
	name := cmp.Or(element.Text("class"), enclosing)
	found, defined := m.classes[name]
	if !defined {
		element.Fail("there is no default class %q", name)
	}
	return found
}

// withDefaults returns an element's inherited attributes, its own laid over its class's.
func withDefaults(element *source.Element, defaults map[string]string) *source.Element {
	return &source.Element{Place: element.Place, Attributes: overlaid(defaults, element)}
}

// limits returns a range, and whether it applies.
func (m *model) limits(e *source.Element, rangeName, switchName string) (limits [2]float64, limited bool) {
	limits = [2]float64(e.Vector(rangeName, 0, 0))
	switch e.Choice(switchName, "auto", "true", "false") {
	case "true":
		limited = true
	case "auto":
		if limited = limits != [2]float64{}; limited && !m.autoLimits {
			e.Fail("has %s but not %s, and autolimits is off", rangeName, switchName)
		}
	}
	if limited && limits[0] >= limits[1] {
		e.Fail("the first number of %s must be below the second", rangeName)
	}
	return limits, limited
}
