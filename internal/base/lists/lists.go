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

// MapOrNil is Map, but gives nil for no items, where nil stands for a list that was not stated.
func MapOrNil[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	return Map(items, convert)
}
