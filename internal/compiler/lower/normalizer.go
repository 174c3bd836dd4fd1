package lower

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// centerAndSpread gives a normalizer's constants. If order is not nil, it picks a statistic for each element.
func (l *lowering) centerAndSpread(stated *pb.Normalizer, name string, order []int) (center, spread *ir.Node) {
	centers, spreads := contract.CenterAndSpread(stated)
	if order != nil {
		centers, spreads = elementsAt(centers, order), elementsAt(spreads, order)
	}
	return ir.Named(l.b.Floats(centers...), name+"_center"), ir.Named(l.b.Floats(spreads...), name+"_spread")
}

func (l *lowering) normalize(n *ir.Node, stated *pb.Normalizer, name string, order []int) *ir.Node {
	center, spread := l.centerAndSpread(stated, name, order)
	n = l.b.Apply(ir.Div, l.b.Apply(ir.Sub, n, center), spread)
	return l.clip(ir.Hinted(n, "normalized_"+name), "normalized_"+name, stated.Clip)
}

// countStatistics gives how many elements a normalizer has statistics for, and the field that says so.
func countStatistics(stated *pb.Normalizer, field string) (int, string) {
	pair := contract.StatedStatistics(stated)
	longer := pair[0]
	if len(pair[1].Values) > len(longer.Values) {
		longer = pair[1]
	}
	return len(longer.Values), field + "." + longer.Name
}

// withTermStatistics applies a term's own normalize or denormalize to n, which stands for its value v.
func (l *lowering) withTermStatistics(n *ir.Node, v value, term *Term) *ir.Node {
	if stated := term.Normalize; stated != nil {
		count, field := countStatistics(stated, term.Field+".normalize")
		onePerElement(field, finding.Normalization, count, v)
		n = l.normalize(n, stated, term.Name, nil)
	}
	if stated := term.Denormalize; stated != nil {
		count, field := countStatistics(stated, term.Field+".denormalize")
		onePerElement(field, finding.Normalization, count, v)
		center, spread := l.centerAndSpread(stated, term.Name, nil)
		n = l.b.Apply(ir.Add, l.b.Apply(ir.Mul, l.clip(n, "normalized_"+term.Name, stated.Clip), spread), center)
	}
	return n
}

// withTensorStatistics normalises an input after it has been laid out.
func (l *lowering) withTensorStatistics(input *pb.Input, tensor piece) *ir.Node {
	if input.Normalize == nil {
		return tensor.node
	}
	count, field := countStatistics(input.Normalize, finding.Path("inputs", input.Name)+".normalize")
	starts, width := map[*Term]int{}, 0
	for _, term := range tensor.terms {
		starts[term] = width
		width += term.Width
	}
	var order []int
	switch size := tensor.node.Shape.Size(); count {
	case 1, size:
	case width:
		for _, block := range tensor.blocks {
			order = append(order, ir.Span(starts[block.Term], starts[block.Term]+block.Width)...)
		}
	default:
		if width == size {
			fail(finding.Normalization, field, "has %d entries, but the tensor has %d elements", count, size)
		}
		fail(finding.Normalization, field, "has %d entries, but the tensor has %d elements, and one frame %d",
			count, size, width)
	}
	name := tensor.terms[0].input
	n := l.normalize(ir.Hinted(tensor.node, "raw_"+name), input.Normalize, name, order)
	l.keepFinite(l.Program.Observe(), n, "input "+input.Name)
	return n
}
