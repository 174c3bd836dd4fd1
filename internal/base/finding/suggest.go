package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Nearest returns the valid name that a wrong one was most likely meant to be, or "".
func Nearest(wrong string, valid []string) string {
	const longestCompared = 200
	if len(wrong) > longestCompared {
		return ""
	}
	typed := strings.ToLower(wrong)
	best, bestCost := "", len(typed)/3+2
	for _, name := range slices.Sorted(slices.Values(valid)) {
		candidate := strings.ToLower(name)
		if len(candidate) > longestCompared {
			continue
		}
		cost := editDistance(typed, candidate)
		// A name with its ending left off, such as "_joint", is as close as a typo.
		if len(typed) > 3 && len(candidate) > len(typed) {
			cost = min(cost, editDistance(typed, candidate[:len(typed)])+2)
		}
		if cost < bestCost && cost < len(candidate) {
			best, bestCost = name, cost
		}
	}
	return best
}

// Suggest words a hint for a wrong name: the nearest valid one, or else the first few.
func Suggest(wrong string, valid []string) string {
	if nearest := Nearest(wrong, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(valid) == 0 {
		return ""
	}
	return "the choices are " + Some(valid, 16)
}

// Some lists at most limit names, quoted, and counts the rest.
func Some(names []string, limit int) string {
	var quoted []string
	for _, name := range names[:min(limit, len(names))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	text := strings.Join(quoted, ", ")
	if len(names) > limit {
		text += fmt.Sprintf(" and %d more", len(names)-limit)
	}
	return text
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
