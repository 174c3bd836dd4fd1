package contract

import "slices"

// Named is a message with a name.
type Named interface{ GetName() string }

// Names lists the names of messages.
func Names[T Named](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.GetName()
	}
	return names
}

// ByName indexes messages by name.
func ByName[T Named](items []T) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		index[item.GetName()] = item
	}
	return index
}

// Positions maps each name to its index.
func Positions(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

// sameNames reports whether two lists have the same names, in any order.
func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
