package resolve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
)

type coverage bool

const (
	everyJoint coverage = true
	someJoints coverage = false
)

// mostWrongKeys ends the reading of a map that is wrong throughout.
const mostWrongKeys = 20

// perJoint expands one value, or a map of patterns, to a value for each joint. An entry is
// nil where the map says nothing. Each entry's source is filed under field[joint].
func (r *resolver) perJoint(value *node, field string, kind finding.Kind, joints []string, cover coverage) []*node {
	before := len(r.List)
	values := slices.Repeat([]*node{value}, len(joints))
	if value.Is(cuetree.Struct) {
		values = r.layers(value, kind, joints)
	}
	var missing []string
	for i, joint := range joints {
		if values[i] != nil {
			r.sources[finding.Item(field, joint)] = finding.Source{Position: values[i].Position, Field: values[i].Path}
		} else if !r.isSlot(joint) {
			missing = append(missing, joint)
		}
	}
	if value != nil && cover == everyJoint && !r.isFragment && missing != nil && len(r.List) == before {
		r.refuse(value, kind, "leaves out %s", finding.Some(missing, 4)).
			WithHint(`add a value, or "otherwise" for every joint not named`)
	}
	return values
}

// layers gives each joint the entry of the topmost map that covers it. A base that no joint reaches is not read.
func (r *resolver) layers(top *node, kind finding.Kind, joints []string) []*node {
	values := make([]*node, len(joints))
	for layer := top; layer.Is(cuetree.Struct); layer = layer.Base {
		r.fillFrom(layer, layer != top, kind, joints, values)
		r.refuseIdleNulls(layer, joints, values)
		if !slices.Contains(values, nil) {
			break
		}
	}
	for i, value := range values {
		if value == nil {
			continue
		}
		r.List = append(r.List, value.Mistakes...)
		if value.Mistakes != nil || value.Is(cuetree.Null) {
			values[i] = nil
		}
	}
	return values
}

// fillFrom gives the entries of one map to the joints that have no value yet.
func (r *resolver) fillFrom(layer *node, inherited bool, kind finding.Kind, joints []string, values []*node) {
	before := len(r.List)
	own := make([]*node, len(joints))
	for _, entry := range layer.Children {
		if entry.Key == spec.Otherwise && !slices.Contains(joints, entry.Key) {
			continue
		}
		matched := matching(entry.Key, joints)
		// An overlay may have taken away the joints that its base has values for.
		if matched == nil && (!inherited || matching(entry.Key, r.everJoints) == nil) {
			r.refuseKey(entry, joints)
		}
		for _, i := range matched {
			if earlier := own[i]; earlier != nil && values[i] == nil {
				r.refuse(entry, kind, "%q is matched by both %q and %q", joints[i], earlier.Key, entry.Key).
					WithHint(`each joint takes one value: narrow a pattern, or use "otherwise" for the rest`)
				break
			}
			own[i] = entry
		}
		if len(r.List)-before >= mostWrongKeys {
			break
		}
	}
	rest := layer.Get(spec.Otherwise)
	for i := range values {
		values[i] = cmp.Or(values[i], own[i], rest)
	}
}

// refuseIdleNulls reports a null whose joints have no value below it.
func (r *resolver) refuseIdleNulls(layer *node, joints []string, values []*node) {
	if len(layer.Children) == 0 || !layer.Children[0].Is(cuetree.Null) {
		return
	}
	// The mistakes of a base that is hidden do not count, so another resolver takes them.
	below := (&resolver{c: r.c, everJoints: r.everJoints}).layers(layer.Base, finding.Invalid, joints)
	hides := map[*node]bool{}
	for i, value := range values {
		hides[value] = hides[value] || below[i] != nil
	}
	for _, null := range layer.Children {
		if hidesAny, taken := hides[null]; taken && !hidesAny {
			r.idle(null, finding.Invalid, "this field has no value for it in the base")
		}
	}
}

// matching lists the joints that a key names or, as a regular expression, matches in full.
func matching(key string, joints []string) []int {
	if i := slices.Index(joints, key); i >= 0 {
		return []int{i}
	}
	pattern, err := regexp.Compile(key)
	if err != nil {
		return nil
	}
	pattern.Longest()
	var matched []int
	for i, joint := range joints {
		if at := pattern.FindStringIndex(joint); at != nil && at[0] == 0 && at[1] == len(joint) {
			matched = append(matched, i)
		}
	}
	return matched
}

// refuseKey says why a key matches none of the joints.
func (r *resolver) refuseKey(entry *node, joints []string) {
	key := entry.Key
	pattern, err := regexp.Compile(key)
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "error parsing regexp: ")
		r.refuse(entry, finding.Syntax, "the pattern is not a regular expression: %s", cause).
			WithHint(`"any text" is written .* as in ".*_knee_joint"`)
		return
	}
	robot := contract.Names(r.c.Robot.Joints)
	literal := regexp.QuoteMeta(key) == key
	switch {
	case slices.Contains(robot, key):
		r.refuse(entry, finding.UnknownJoint,
			"%q is a joint of the robot, but not one of the %d that this field covers", key, len(joints))
	case literal && strings.Contains(entry.Path, ".terms") && finding.Nearest(key, robot) == "":
		r.refuse(entry, finding.UnknownJoint, "the robot has no joint %q", key).
			WithHint("a map is for joints. For other elements, write a list")
	case literal:
		hint := finding.Suggest(key, append(slices.Clone(joints), spec.Otherwise))
		lacksKey := func(joint string) bool { return !pattern.MatchString(joint) }
		if len(slices.DeleteFunc(slices.Clone(joints), lacksKey)) > 1 {
			hint = `a pattern must match the whole name: did you mean ".*` + key + `.*"?`
		}
		r.refuse(entry, finding.UnknownJoint, "the robot has no joint %q", key).WithHint(hint)
	default:
		r.refuse(entry, finding.UnknownJoint, "the pattern %q matches no joint", key).
			WithHint("a pattern must match the whole name. The joints are " + finding.Some(joints, 6))
	}
}

// byJointName names the values of a list that a map was laid over. One of another length gives none.
func byJointName(layer *node, joints []string) *node {
	if layer == nil || layer.Is(cuetree.List) && len(layer.Children) != len(joints) {
		return nil
	}
	named := *layer
	named.Base = byJointName(layer.Base, joints)
	if layer.Is(cuetree.List) {
		named.Kind, named.Children = cuetree.Struct, nil
		for i, item := range layer.Children {
			entry := *item
			entry.Key = joints[i]
			named.Children = append(named.Children, &entry)
		}
	}
	return &named
}
