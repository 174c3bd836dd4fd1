package builtin

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// node is one of the graph's, while it is translated.
type node struct {
	*compiler
	*onnxpb.Node
	// results names what the translation gives. Fusing a later node changes that.
	results []string
	// last is the last node that was fused, or else this one.
	last *onnxpb.Node
	// integer tells whether the results are whole numbers.
	integer bool
	read    map[string]bool
}

// optional gives an operand, or nil.
func (n *node) optional(at int) *ir.Node {
	if at >= len(n.Input) || n.Input[at] == "" {
		return nil
	}
	return n.value(n.Input[at])
}

func (n *node) operand(at int) *ir.Node {
	require(n.optional(at) != nil, "it lacks operand %d", at)
	return n.optional(at)
}

func (n *node) operands() []*ir.Node {
	all := make([]*ir.Node, max(1, len(n.Input)))
	for at := range all {
		all[at] = n.operand(at)
	}
	return all
}

func find(source *onnxpb.Node, name string) *onnxpb.Attribute {
	for _, attribute := range source.Attribute {
		if attribute.GetName() == name {
			return attribute
		}
	}
	return nil
}

func (n *node) attribute(name string) *onnxpb.Attribute {
	n.read[name] = true
	return find(n.Node, name)
}

func (n *node) int(name string, usual int) int {
	if a := n.attribute(name); a != nil {
		return int(a.GetI())
	}
	return usual
}

func (n *node) float(name string, usual float64) float64 {
	if a := n.attribute(name); a != nil {
		return float64(a.GetF())
	}
	return usual
}

func (n *node) text(name, usual string) string {
	if a := n.attribute(name); a != nil {
		return string(a.S)
	}
	return usual
}

// list gives integers that old opsets have as an attribute, and new ones as an operand. It is nil if there are none.
func (n *node) list(name string, at int) []int {
	if a := n.attribute(name); a != nil {
		return shapeOf(a.Ints)
	} else if operand := n.optional(at); operand != nil {
		return whole(operand)
	}
	return nil
}

// axis counts from the front an axis that may be counted from the back.
func axis(axis, rank int) int {
	requireFit(-rank <= axis && axis < rank, "there is no axis %d among %d", axis, rank)
	return (axis + rank) % rank
}

// next gives the node that is the only reader of the result, if there is one and it has one result itself.
func (n *node) next() *onnxpb.Node {
	if readers := n.readers[n.results[0]]; len(readers) == 1 && len(readers[0].GetOutput()) == 1 {
		return readers[0]
	}
	return nil
}

// fuse has this node give the results of a later one.
func (n *node) fuse(later *onnxpb.Node) {
	n.fused[later] = true
	n.results, n.last = later.Output, later
}
