package resolve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/cuetree"
	"github.com/lockstep/lockstep/internal/finding"
)

// otherwise is the key that covers the joints that no pattern matches.
const otherwise = "otherwise"

type coverage bool

const (
	everyJoint coverage = true
	someJoints coverage = false
)

// perJoint expands one value, or a map of patterns, to a value for each joint. An entry is
// nil where the map says nothing. Each entry's source is filed under field[joint].
func (r *resolver) perJoint(value *node, field, kind string, joints []string, cover coverage) []*node {
	values := make([]*node, len(joints))
	fallback, before := value, len(r.List)
	if value.Is(cuetree.Struct) {
		fallback = value.Get(otherwise)
		index := contract.Positions(joints)
		for _, entry := range value.Children {
			for _, i := range r.match(entry, joints, index) {
				if earlier := values[i]; earlier != nil {
					r.refuse(entry, kind, "%q is matched by both %q and %q", joints[i], earlier.Key, entry.Key).
						WithHint(`each joint takes one value: narrow a pattern, or use "otherwise" for the rest`)
					break
				}
				values[i] = entry
			}
		}
	}
	var missing []string
	for i, joint := range joints {
		if values[i] == nil {
			values[i] = fallback
		}
		if values[i] == nil {
			missing = append(missing, joint)
		} else {
			r.sources[finding.Item(field, joint)] = finding.Source{Position: values[i].Position, Field: values[i].Path}
		}
	}
	if value != nil && cover == everyJoint && missing != nil && len(r.List) == before {
		r.refuse(value, kind, "leaves out %s", finding.Some(missing, 4)).WithHint(`add a value, or "otherwise" for every joint not named`)
	}
	return values
}

// match lists the joints that a key names or, as a regular expression, matches in full.
func (r *resolver) match(entry *node, joints []string, index map[string]int) []int {
	key := entry.Key
	if i, ok := index[key]; ok {
		return []int{i}
	}
	if key == otherwise {
		return nil
	}
	if _, err := regexp.Compile(key); err != nil {
		r.refuse(entry, finding.Syntax, "the pattern is not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
			WithHint(`"any text" is written .* as in ".*_knee_joint"`)
		return nil
	}
	pattern := regexp.MustCompile(key)
	pattern.Longest()
	var matched []int
	for i, joint := range joints {
		if at := pattern.FindStringIndex(joint); at != nil && at[0] == 0 && at[1] == len(joint) {
			matched = append(matched, i)
		}
	}
	if matched != nil {
		return matched
	}
	robot := contract.Names(r.c.Robot.Joints)
	literal := regexp.QuoteMeta(key) == key
	switch {
	case slices.Contains(robot, key):
		r.refuse(entry, finding.UnknownJoint, "%q is a joint of the robot, but not one of the %d that this field covers", key, len(joints))
	case literal && strings.Contains(entry.Path, ".terms[") && finding.Nearest(key, robot) == "":
		r.refuse(entry, finding.UnknownJoint, "the robot has no joint %q", key).WithHint("a map is for joints. For other elements, write a list")
	case literal:
		hint := finding.Suggest(key, append(slices.Clone(joints), otherwise))
		if len(slices.DeleteFunc(slices.Clone(joints), func(joint string) bool { return !pattern.MatchString(joint) })) > 1 {
			hint = `a pattern must match the whole name: did you mean ".*` + key + `.*"?`
		}
		r.refuse(entry, finding.UnknownJoint, "the robot has no joint %q", key).WithHint(hint)
	default:
		r.refuse(entry, finding.UnknownJoint, "the pattern %q matches no joint", key).
			WithHint("a pattern must match the whole name. The joints are " + finding.Some(joints, 6))
	}
	return nil
}
