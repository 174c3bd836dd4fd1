package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// choose adds the If node of a choice, which gives each of its Selects a tensor.
func (w *writer) choose(c *choice) {
	for _, n := range c.outside {
		for isRedone(n) {
			n = n.Args[0]
		}
		w.value(n)
	}
	condition := w.value(c.condition).name
	branches := []*writer{w.branch(), w.branch()}
	var results []string
	for _, n := range c.selects {
		chosen := make([]tensor, len(branches))
		rank := 1
		for i, side := range sides {
			chosen[i] = branches[i].broadcast(n.Args[side], n.Shape)
			rank = max(rank, len(chosen[i].shape))
		}
		shape := w.wanted[n]
		if shape == nil {
			shape = withRank(n.Shape, rank)
		}
		for i, branch := range branches {
			branch.giveFromBranch(branch.inShape(chosen[i], shape), n.DType)
		}
		w.values[n] = tensor{w.newName("if"), shape}
		results = append(results, w.values[n].name)
	}
	node := onnxfile.Branching(w.newName("node"), condition, branches[0].graph, branches[1].graph, results)
	w.graph.Node = append(w.graph.Node, node)
}

// branch returns the writer of a graph inside this one. It can read what this one has so far.
func (w *writer) branch() *writer {
	inner := *w
	inner.graph = &onnxpb.Graph{Name: new(w.newName("branch"))}
	inner.values, inner.reshaped = maps.Clone(w.values), maps.Clone(w.reshaped)
	maps.DeleteFunc(inner.values, func(n *ir.Node, _ tensor) bool { return isRedone(n) })
	return &inner
}

// isRedone reports whether a branch computes a node for itself. ONNX Runtime prints a warning if a branch reads both
// the result and the operand of a Cast or an Expand.
func isRedone(n *ir.Node) bool { return n.Op == ir.Cast || n.Op == ir.Broadcast || n.Op == ir.Reshape }

// giveFromBranch adds an output, which must be the result of one of the branch's own nodes, and a different one.
func (w *writer) giveFromBranch(x tensor, dtype ir.DType) {
	isGiven := slices.Contains(lists.Map(w.graph.Output, (*onnxpb.ValueInfo).GetName), x.name)
	if isGiven || !w.computes(x.name) {
		x.name = w.node("Identity", x.name)
	}
	w.graph.Output = append(w.graph.Output, valueInfo(x.name, &ir.Port{DType: dtype, Shape: x.shape}))
}

// computes reports whether a node of this very graph gives a tensor.
func (w *writer) computes(name string) bool {
	return slices.ContainsFunc(w.graph.Node, func(node *onnxpb.Node) bool { return slices.Contains(node.Output, name) })
}
