package picture

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var lineNames = [...]string{rows: "row", columns: "column"}

// pass is a resize along one axis.
type pass struct {
	axis int
	taps [][]tap
	// part tells the tables of a pass apart where it is computed in parts.
	part string
}

// reweighted gives the same taps other weights.
func (s pass) reweighted(part string, weight func(float64) float64) pass {
	other := pass{axis: s.axis, part: s.part + part}
	for _, taps := range s.taps {
		taps = slices.Clone(taps)
		for i := range taps {
			taps[i].weight = weight(taps[i].weight)
		}
		other.taps = append(other.taps, taps)
	}
	return other
}

func (s pass) hasNegativeWeight() bool {
	return slices.ContainsFunc(slices.Concat(s.taps...), func(t tap) bool { return t.weight < 0 })
}

func (p planeBuilder) resized(plane *ir.Node, resize *pb.Resizing, isBytes bool) *ir.Node {
	lines := [2]line{
		rows:    {plane.Shape[rows], int(resize.Height)},
		columns: {plane.Shape[columns], int(resize.Width)},
	}
	isBytes = isBytes && resize.Filter != pb.Resizing_NEAREST
	if resize.Library == pb.Resizing_OPENCV {
		return p.asOpenCV(plane, lines, resize.Filter, isBytes)
	}
	// Rows go first where the order is free, as whole rows are quicker to pick.
	order := []int{rows, columns}
	if resize.Library == pb.Resizing_PILLOW {
		slices.Reverse(order)
	}
	for _, axis := range order {
		plane = p.hinted(plane, "half_resized")
		switch l := lines[axis]; {
		case l.from == l.to:
		case resize.Library != pb.Resizing_PILLOW:
			plane = p.sum(plane, pass{axis: axis, taps: l.torch(resize, p.position)})
		case isBytes:
			plane = p.pillowPass(plane, pass{axis: axis, taps: l.pillow(resize.Filter)})
		default:
			plane = p.sum(plane, pass{axis: axis, taps: l.pillow(resize.Filter)})
		}
	}
	return plane
}

// sum computes a pass. It adds the first tap of each line, then the second, and so on, as the libraries do.
func (p planeBuilder) sum(plane *ir.Node, s pass) *ir.Node {
	sum := p.Floats(0)
	longest := slices.MaxFunc(s.taps, func(a, b []tap) int { return len(a) - len(b) })
	for k := range longest {
		sources, weights := make([]int, len(s.taps)), make([]float64, len(s.taps))
		for i, taps := range s.taps {
			sources[i] = taps[min(k, len(taps)-1)].source
			if k < len(taps) {
				weights[i] = taps[k].weight
			}
		}
		if !slices.ContainsFunc(weights, func(weight float64) bool { return weight != 0 }) {
			continue
		}
		name := fmt.Sprintf("%s_tap_%d", lineNames[s.axis], k)
		picked := p.hinted(p.floats(p.Gather(plane, s.axis, ir.Named(p.Ints(sources...), name+"_sources"))), name)
		table := p.Const(ir.Float32, ir.Shape{1, 1, 1}.With(s.axis, len(weights)), weights)
		product := p.Apply(ir.Mul, picked, ir.Named(table, name+s.part+"_weights"))
		sum = p.Apply(ir.Add, sum, product)
		if k < len(longest)-1 {
			p.hinted(sum, name+s.part+"_sum")
		}
	}
	return sum
}

// sumInParts computes a pass of whole numbers whose sums are too long for float32, and drops their last few bits.
// It takes the high bits of each weight apart from the remainder, which lies around zero.
func (p planeBuilder) sumInParts(plane *ir.Node, s pass, droppedBits int) *ir.Node {
	unit, name := math.Ldexp(1, droppedBits), lineNames[s.axis]+s.part
	high := s.reweighted("_high", func(weight float64) float64 { return math.Round(weight / unit) })
	low := s.reweighted("_low", func(weight float64) float64 { return weight/unit - math.Round(weight/unit) })
	carry := p.hinted(p.Apply(ir.Floor, p.hinted(p.sum(plane, low), name+"_low_sum")), name+"_carry")
	return p.hinted(p.Apply(ir.Add, p.hinted(p.sum(plane, high), name+"_high_sum"), carry), name+"_sum")
}

// pillowPass has weights of 22 bits, and rounds to bytes. Its sums have 30 bits, so they are taken in two parts.
func (p planeBuilder) pillowPass(plane *ir.Node, s pass) *ir.Node {
	const bits, lowBits = 22, 8
	whole := s.reweighted("", func(weight float64) float64 { return math.Round(math.Ldexp(weight, bits)) })
	sum := p.with(ir.Add, p.sumInParts(plane, whole, lowBits), 1<<(bits-lowBits-1))
	rounded := p.shifted(p.hinted(sum, lineNames[s.axis]+"_sum_to_round"), bits-lowBits)
	if s.hasNegativeWeight() {
		return p.clipped(rounded, 0, math.MaxUint8)
	}
	return rounded
}

func (p planeBuilder) asOpenCV(plane *ir.Node, lines [2]line, filter pb.Resizing_Filter, isBytes bool) *ir.Node {
	down, across := lines[rows], lines[columns]
	isHalved := down.from == 2*down.to && across.from == 2*across.to
	shrinks := down.from >= down.to && across.from >= across.to
	// On x86-64 it hands all but these to Intel's library, whose positions are exact.
	position := exact
	if isBytes && filter == pb.Resizing_BILINEAR {
		position = single
	}
	first := pass{axis: columns, taps: across.openCV(filter, columns, position)}
	second := pass{axis: rows, taps: down.openCV(filter, rows, position)}
	switch {
	case filter == pb.Resizing_AREA && shrinks, filter == pb.Resizing_BILINEAR && isHalved:
		first.taps, second.taps = across.covered(), down.covered()
		if isBytes && down.from%down.to == 0 && across.from%across.to == 0 {
			return p.meanOfBlocks(plane, first, second)
		}
	case isBytes && filter != pb.Resizing_BICUBIC:
		return p.openCVBilinear(plane, first, second)
	}
	plane = p.sum(p.hinted(p.sum(plane, first), "half_resized"), second)
	if isBytes && filter == pb.Resizing_BICUBIC {
		plane = p.clipped(plane, 0, math.MaxUint8)
	}
	if isBytes {
		return p.nearestEven(plane)
	}
	return plane
}

// meanOfBlocks is OpenCV's way where each side shrinks by a whole factor. It rounds a half up only for a factor of 2.
func (p planeBuilder) meanOfBlocks(plane *ir.Node, first, second pass) *ir.Node {
	one := func(float64) float64 { return 1 }
	width, height := len(first.taps[0]), len(second.taps[0])
	sums := p.sum(p.hinted(p.sum(plane, second.reweighted("", one)), "half_resized"), first.reweighted("", one))
	if width == 2 && height == 2 {
		return p.shifted(p.with(ir.Add, sums, 2), 2)
	}
	return p.nearestEven(p.with(ir.Mul, sums, 1/float64(width*height)))
}

// openCVBilinear has weights of 11 bits. It drops 4 bits after the first pass, 16 of each product of the second, and
// rounds off the last 2.
func (p planeBuilder) openCVBilinear(plane *ir.Node, first, second pass) *ir.Node {
	const bits, lowBits = 11, 4
	whole := func(weight float64) float64 { return math.RoundToEven(math.Ldexp(single(weight), bits)) }
	plane = p.hinted(p.shifted(p.sum(plane, first.reweighted("", whole)), 4), "half_resized")
	sum := p.Floats(2)
	for k := range 2 {
		one := pass{axis: rows, part: fmt.Sprintf("_of_%d", k)}
		for _, taps := range second.taps {
			one.taps = append(one.taps, taps[k:k+1])
		}
		product := p.sumInParts(plane, one.reweighted("", whole), lowBits)
		sum = p.Apply(ir.Add, sum, p.shifted(product, 16-lowBits))
	}
	return p.shifted(sum, 2)
}
