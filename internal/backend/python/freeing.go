package python

import (
	"regexp"
	"slices"
	"strings"
)

// largeArray is the number of elements from which it pays to free an array early.
const largeArray = 1 << 14

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

// statements splits a method's body. A line that is indented, or that closes a bracket, belongs to the one before.
func statements(body string) (all []string) {
	for line := range strings.Lines(body + "\n") {
		if all != nil && strings.ContainsAny(line[:1], " )]}\n") {
			all[len(all)-1] += line
		} else {
			all = append(all, line)
		}
	}
	return all
}

// freeing deletes each of some variables after its last use. The next array then takes the same memory. Otherwise
// each gets new pages from the system, which is most of the time of a resize.
func freeing(body string, variables []string) string {
	all := statements(body)
	var assigned []string
	lastUse := map[string]int{}
	for at, statement := range all {
		target, _, _ := strings.Cut(statement, " = ")
		if slices.Contains(variables, target) {
			assigned = append(assigned, target)
		}
		for _, name := range identifier.FindAllString(statement, -1) {
			lastUse[name] = at
		}
	}
	freed := map[int][]string{}
	for _, name := range assigned {
		freed[lastUse[name]] = append(freed[lastUse[name]], name)
	}
	// Whatever the last two use lives until the return anyway.
	for at := range len(all) - 2 {
		if freed[at] != nil {
			all[at] += "del " + strings.Join(freed[at], ", ") + "\n"
		}
	}
	return strings.TrimRight(strings.Join(all, ""), "\n")
}
