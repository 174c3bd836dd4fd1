package mjcf

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
)

const mainClass = "main"

// class holds the defaults of each kind of element.
type class struct {
	joint, site map[string]string
	actuator    actuator
}

// inherited lists the attributes that are read here and may come from a class.
var inherited = slices.Concat(rotationForms, []string{
	"type", "pos", "fromto", "axis", "ref", "range", "limited", "actuatorfrcrange", "actuatorfrclimited",
	"gear", "group", "forcerange", "forcelimited", "ctrlrange", "ctrllimited", "actrange", "actlimited",
})

func overlaid(defaults map[string]string, element *source.Element) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, defaults)
	// A rotation in any other form than quat replaces the class's, and outranks a quat stated later.
	for _, form := range rotationForms[1:] {
		if element.Text(form) != "" {
			maps.DeleteFunc(merged, func(name, _ string) bool { return slices.Contains(rotationForms, name) })
		}
	}
	outranked := slices.ContainsFunc(rotationForms[1:], func(form string) bool { return merged[form] != "" })
	for _, name := range inherited {
		if value := element.Text(name); value != "" && (name != "quat" || !outranked) {
			merged[name] = value
		}
	}
	return merged
}

func (m *model) addClass(element *source.Element, name string, own class) {
	for _, child := range element.Children {
		if slices.Contains(actuatorTags, child.Tag) {
			own.actuator = own.actuator.with(child)
		}
	}
	own.joint = overlaid(own.joint, element.One("joint"))
	own.site = overlaid(own.site, element.One("site"))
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

// limits returns a range, or no limits if it does not apply.
func (m *model) limits(e *source.Element, rangeName, switchName string) interval {
	limits := interval(e.Range(rangeName))
	switch e.Choice(switchName, "auto", "true", "false") {
	case "false":
		return unlimited
	case "auto":
		if limits == (interval{}) {
			return unlimited
		}
		if !m.autoLimits {
			e.Fail("has %s but not %s, and autolimits is off", rangeName, switchName)
		}
	}
	if limits[0] >= limits[1] {
		e.Fail("the first number of %s must be below the second", rangeName)
	}
	return limits
}
