package cuewrite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/language/spec"
)

// PerJoint holds values by joint name.
type PerJoint map[string]any

// ByJoint pairs names with values.
func ByJoint[T any](names []string, values []T) PerJoint {
	paired := PerJoint{}
	for i := range min(len(names), len(values)) {
		paired[names[i]] = values[i]
	}
	return paired
}

const otherwise = spec.Otherwise

// group is the joints that share a value.
type group struct {
	value  any
	joints []string
}

// Over returns the shortest form that it finds for the values of some joints: one value, or a map of patterns that
// matches each joint once. A joint without a value gets the missing one, or is left out if that is nil.
func (values PerJoint) Over(joints []string, missing any) any {
	var groups []*group
	var largest *group
	byText := map[string]*group{}
	complete := true
	for _, joint := range joints {
		value := values[joint]
		if value == nil {
			value = missing
		}
		if value == nil {
			complete = false
			continue
		}
		g := byText[text(value)]
		if g == nil {
			g = &group{value: value}
			byText[text(value)] = g
			groups = append(groups, g)
		}
		g.joints = append(g.joints, joint)
		if largest == nil || len(g.joints) > len(largest.joints) {
			largest = g
		}
	}
	switch {
	case len(groups) == 0:
		return missing
	case len(groups) == 1 && complete:
		return largest.value
	case !complete || len(largest.joints) == 1:
		// "otherwise" would cover too much, or only hide the name of a single joint.
		return entries(groups, joints)
	}
	groups = slices.DeleteFunc(groups, func(g *group) bool { return g == largest })
	return entries(groups, joints).With(otherwise, largest.value)
}

// entries gives each group's value under keys that match just its joints.
func entries(groups []*group, joints []string) (fields Struct) {
	matches := patternMatches(joints)
	for _, g := range groups {
		for _, key := range cover(g.joints, matches) {
			fields = append(fields, Field{Key: key, Value: g.value})
		}
	}
	return fields
}

// cover returns keys that together match exactly some joints, none of them twice.
func cover(joints []string, matches map[string][]string) (keys []string) {
	left := map[string]bool{}
	for _, joint := range joints {
		left[joint] = true
	}
	isDone := func(joint string) bool { return !left[joint] }
	for _, joint := range joints {
		if !left[joint] {
			continue
		}
		best, covered := joint, []string{joint}
		if joint == otherwise || joint == spec.HoleKey {
			best = "(" + joint + ")"
		}
		for _, pattern := range patternsOf(joint) {
			if matched := matches[pattern]; len(matched) > len(covered) && !slices.ContainsFunc(matched, isDone) {
				best, covered = pattern, matched
			}
		}
		for _, done := range covered {
			delete(left, done)
		}
		keys = append(keys, best)
	}
	return keys
}

// patternMatches maps each pattern to the joints that it matches.
// It is empty if a name is too odd to be sure of that.
func patternMatches(joints []string) map[string][]string {
	matches := map[string][]string{}
	for _, joint := range joints {
		patterns := patternsOf(joint)
		if patterns == nil {
			return nil
		}
		for _, pattern := range patterns {
			// Two runs of one name's words may give the same pattern.
			if matched := matches[pattern]; len(matched) == 0 || matched[len(matched)-1] != joint {
				matches[pattern] = append(matches[pattern], joint)
			}
		}
	}
	return matches
}

// patternsOf returns a pattern for each run of a name's words, such as ".*_hip_.*".
func patternsOf(joint string) (patterns []string) {
	const mostWords = 12
	words := strings.Split(joint, "_")
	if len(words) > mostWords || strings.ContainsAny(joint, "*\n") {
		return nil
	}
	for first := range words {
		for end := len(words); end > first; end-- {
			pattern := regexp.QuoteMeta(strings.Join(words[first:end], "_"))
			if first > 0 {
				pattern = ".*_" + pattern
			}
			if end < len(words) {
				pattern += "_.*"
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
