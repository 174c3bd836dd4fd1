package onnx

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// choice is the Selects on one truth value that become one If node. What only one side needs is computed only when
// it is chosen.
type choice struct {
	condition *ir.Node
	selects   []*ir.Node
	// outside has what the sides read from the graph around them.
	outside []*ir.Node
}

// What an If costs, and a Where beyond the copy that takes its place in an If, in plain nodes.
const (
	ifCost    = 7
	whereCost = 2
)

// deepestChoice limits the nesting, since protobuf refuses a file with about 30 graphs inside each other.
const deepestChoice = 4

// The operands of a Select that are its sides.
var sides = []int{1, 2}

// planner finds a tick's choices.
type planner struct {
	choices map[*ir.Node]*choice
	// users has the nodes that read each node. nil stands for the caller, or a network.
	users map[*ir.Node][]*ir.Node
	// after has what must be computed before a network's output: the inputs of it and of each earlier network.
	after map[*ir.Port][]*ir.Node
}

// planChoices gives the choice of each Select that is part of one.
func planChoices(t *tick) map[*ir.Node]*choice {
	p := planner{choices: map[*ir.Node]*choice{}, users: map[*ir.Node][]*ir.Node{}, after: map[*ir.Port][]*ir.Node{}}
	var earlier []*ir.Node
	for _, c := range t.calls {
		earlier = slices.Concat(earlier, c.roots())
		for _, port := range c.outputs {
			p.after[port] = earlier
		}
	}
	roots := t.roots()
	for _, root := range roots {
		p.users[root] = append(p.users[root], nil)
	}
	nodes := ir.Order(roots...)
	for _, n := range nodes {
		for _, arg := range n.Args {
			p.users[arg] = append(p.users[arg], n)
		}
	}
	p.plan(p.lastFirst(nodes), deepestChoice)
	return p.choices
}

// lastFirst puts the nodes with the longest way from the inputs first, so that an outer choice is found before those
// within it.
func (p planner) lastFirst(nodes []*ir.Node) []*ir.Node {
	depths := map[*ir.Node]int{}
	var depth func(*ir.Node) int
	depth = func(n *ir.Node) int {
		if depths[n] == 0 {
			deepest := 0
			for _, needed := range p.needs(n) {
				deepest = max(deepest, depth(needed))
			}
			depths[n] = deepest + 1
		}
		return depths[n]
	}
	deeperFirst := func(a, b *ir.Node) int { return cmp.Compare(depth(b), depth(a)) }
	return slices.SortedStableFunc(slices.Values(nodes), deeperFirst)
}

// needs lists what is computed before a node.
func (p planner) needs(n *ir.Node) (needed []*ir.Node) {
	if p.choices[n] == nil {
		return slices.Concat(n.Args, p.after[n.Port])
	}
	for _, member := range p.choices[n].selects {
		needed = append(needed, member.Args...)
	}
	return needed
}

// waitsFor reports whether any of some nodes needs any of some others, however indirectly.
func (p planner) waitsFor(nodes, others []*ir.Node) bool {
	seen := map[*ir.Node]bool{}
	var leadsThere func(*ir.Node) bool
	leadsThere = func(n *ir.Node) bool {
		if seen[n] {
			return false
		}
		seen[n] = true
		return slices.Contains(others, n) || slices.ContainsFunc(p.needs(n), leadsThere)
	}
	return slices.ContainsFunc(nodes, leadsThere)
}

// plan finds the choices among the nodes of one graph, and then those within their sides, to some number of levels.
func (p planner) plan(nodes []*ir.Node, levels int) {
	if levels == 0 {
		return
	}
	taken := map[*ir.Node]bool{}
	for _, n := range nodes {
		if taken[n] || n.Op != ir.Select || n.Args[0].Shape.Size() > 1 {
			continue
		}
		free := slices.DeleteFunc(slices.Clone(nodes), func(other *ir.Node) bool { return taken[other] })
		c := p.gather(n, free)
		within := [][]*ir.Node{p.onlyFor(c, sides[0], free), p.onlyFor(c, sides[1], free)}
		inside := slices.Concat(within...)
		if whereCost*len(c.selects)+max(work(within[0]), work(within[1])) < ifCost {
			continue
		}
		for _, member := range c.selects {
			p.choices[member] = c
		}
		for _, user := range slices.Concat(c.selects, inside) {
			taken[user] = true
			for _, arg := range user.Args {
				if arg.Op != ir.Const && !slices.Contains(inside, arg) {
					c.outside = append(c.outside, arg)
				}
			}
		}
		for _, side := range within {
			p.plan(side, levels-1)
		}
	}
}

// work counts the nodes that take an operator.
func work(nodes []*ir.Node) (count int) {
	for _, n := range nodes {
		if n.Op != ir.Const && n.Op != ir.Input && n.Op != ir.Reshape && n.Op != ir.Broadcast {
			count++
		}
	}
	return count
}

// gather finds the Selects that can be computed together with one.
func (p planner) gather(first *ir.Node, nodes []*ir.Node) *choice {
	c := &choice{condition: first.Args[0], selects: []*ir.Node{first}}
	for _, n := range nodes {
		if n.Op != ir.Select || n.Args[0] != c.condition {
			continue
		}
		if !p.waitsFor(c.selects, []*ir.Node{n}) && !p.waitsFor([]*ir.Node{n}, c.selects) {
			c.selects = append(c.selects, n)
		}
	}
	return c
}

// onlyFor lists the nodes that nothing needs but one side of a choice.
func (p planner) onlyFor(c *choice, side int, nodes []*ir.Node) (own []*ir.Node) {
	isOwn := map[*ir.Node]bool{}
	for _, n := range nodes {
		needsItAnyway := func(user *ir.Node) bool {
			if !slices.Contains(c.selects, user) {
				return !isOwn[user]
			}
			otherOperands := slices.Delete(slices.Clone(user.Args), side, side+1)
			return slices.Contains(otherOperands, n)
		}
		if !slices.ContainsFunc(p.users[n], needsItAnyway) {
			isOwn[n] = true
			own = append(own, n)
		}
	}
	return own
}
