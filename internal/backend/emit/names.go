package emit

import "strconv"

// Namer hands out identifiers that differ from each other and from the reserved ones.
// Names that callers bind to never clash here: the contract's check has refused that.
type Namer struct {
	outer *Namer
	// taken gives the highest number that each name has been tried with, or 1.
	taken map[string]int
}

// NewNamer returns a namer for a scope inside outer, which may be nil.
func NewNamer(outer *Namer, reserved ...string) *Namer {
	n := &Namer{outer: outer, taken: map[string]int{}}
	for _, name := range reserved {
		n.taken[name] = 1
	}
	return n
}

func (n *Namer) has(name string) bool { return n != nil && (n.taken[name] > 0 || n.outer.has(name)) }

// Take returns the wanted identifier, with a number after it if it is in use.
func (n *Namer) Take(wanted string) string {
	name := wanted
	for n.has(name) {
		n.taken[wanted] = max(n.taken[wanted], 1) + 1
		name = wanted + strconv.Itoa(n.taken[wanted])
	}
	n.taken[name] = max(n.taken[name], 1)
	return name
}
