// Package lists has what package slices lacks.
package lists

// Map converts every item of a list.
func Map[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
