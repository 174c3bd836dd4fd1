package diff

import (
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// unpaired holds the names that only one of two lists has.
type unpaired struct{ removed, added []string }

func (u unpaired) any() bool { return len(u.removed)+len(u.added) > 0 }

// String words them as "gains a and loses b".
func (u unpaired) String() string {
	switch {
	case len(u.removed) == 0:
		return "gains " + few(u.added)
	case len(u.added) == 0:
		return "loses " + few(u.removed)
	}
	return "gains " + few(u.added) + " and loses " + few(u.removed)
}

// paired calls both for each name that two lists share, and returns the names that only one has.
func paired[T any](older, newer []T, name func(T) string, both func(a, b T)) (rest unpaired) {
	inOld, inNew := contract.Positions(lists.Map(older, name)), contract.Positions(lists.Map(newer, name))
	for _, a := range older {
		if _, ok := inNew[name(a)]; !ok {
			rest.removed = append(rest.removed, name(a))
		}
	}
	for _, b := range newer {
		if i, ok := inOld[name(b)]; ok {
			both(older[i], b)
		} else {
			rest.added = append(rest.added, name(b))
		}
	}
	return rest
}

// compareNames gives the names that only one list has, and the shared ones in each list's order.
func compareNames(older, newer []string) (rest unpaired, oldOrder, newOrder []string) {
	itself := func(name string) string { return name }
	rest = paired(older, newer, itself, func(name, _ string) { newOrder = append(newOrder, name) })
	paired(newer, older, itself, func(name, _ string) { oldOrder = append(oldOrder, name) })
	return rest, oldOrder, newOrder
}

// groupBy keeps the order in which the groups first appear.
func groupBy[T any, Key comparable](items []T, key func(T) Key) (groups [][]T) {
	places := map[Key]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := places[k]; !ok {
			places[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

func orElse[T any](own, usual []T) []T {
	if len(own) == 0 {
		return usual
	}
	return own
}

// withoutSharedEnds cuts off what two lists begin and end with. start counts the items that it took from the front.
func withoutSharedEnds[T any](older, newer []T, same func(a, b T) bool) (start int, oldRest, newRest []T) {
	for min(len(older), len(newer)) > 0 && same(older[0], newer[0]) {
		older, newer = older[1:], newer[1:]
		start++
	}
	for min(len(older), len(newer)) > 0 && same(older[len(older)-1], newer[len(newer)-1]) {
		older, newer = older[:len(older)-1], newer[:len(newer)-1]
	}
	return start, older, newer
}
