package vm

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// shortestRun is the mean length from which copying runs is quicker than picking elements.
const shortestRun = 6

// runs gives the index at which each starts, of places that go up by a step, and last the end.
func runs(places []int32, step int32) (starts []int) {
	for i, place := range places {
		if i == 0 || place != places[i-1]+step {
			starts = append(starts, i)
		}
	}
	return append(starts, len(places))
}

// pick gives source[places[i]] for each i.
func (p *Plan) pick(source []float32, places []int32) []float32 {
	stretches, repeats := runs(places, 1), runs(places, 0)
	if len(stretches) == 2 {
		return source[places[0]:][:len(places)]
	}
	out := simd.Make(len(places))
	moves := func(starts []int) (moves []move) {
		for i, end := range starts[1:] {
			moves = append(moves, move{out[starts[i]:end], source[places[starts[i]]:]})
		}
		return moves
	}
	switch mostRuns := len(places) / shortestRun; {
	case len(stretches)-1 <= mostRuns:
		p.move(moves(stretches))
	case len(repeats)-1 <= mostRuns:
		fills := moves(repeats)
		p.Then(func() {
			for _, fill := range fills {
				simd.Fill(fill.to, fill.from[0])
			}
		})
	default:
		pick := simd.Picker(places, len(source))
		p.Then(func() { pick(out, source) })
	}
	return out
}

type move struct{ to, from []float32 }

func (p *Plan) move(moves []move) {
	p.Then(func() {
		for _, m := range moves {
			copy(m.to, m.from)
		}
	})
}

// places finds where a node that only moves elements takes each from, by running it on their indices.
func places(n *ir.Node, indices []float64) []int32 {
	source := make([]float64, n.Args[0].Shape.Size())
	moved := make([]float64, n.Shape.Size())
	for i := range source {
		source[i] = float64(i)
	}
	ir.Kernel(n, [][]float64{source, indices}, moved)()
	narrow := make([]int32, len(moved))
	for i, place := range moved {
		narrow[i] = int32(place)
	}
	return narrow
}

func (p *Plan) gather(n *ir.Node) []float32 {
	return p.pick(p.Value(n.Args[0]).Floats, places(n, n.Args[1].Data))
}

// spreading is a node and a shape, in print.
type spreading struct {
	node  *ir.Node
	shape string
}

// spread gives a node broadcast to a shape.
func (p *Plan) spread(n *ir.Node, shape ir.Shape) []float32 {
	source := p.Value(n).Floats
	if len(source) == shape.Size() {
		return source
	}
	key := spreading{n, fmt.Sprint(shape)}
	switch {
	case p.spreads[key] != nil:
	case n.Op == ir.Const:
		p.spreads[key] = simd.Make(shape.Size())
		simd.Picker(ir.BroadcastIndex(n.Shape, shape), len(source))(p.spreads[key], source)
	default:
		p.spreads[key] = p.pick(source, ir.BroadcastIndex(n.Shape, shape))
	}
	return p.spreads[key]
}

func (p *Plan) concat(n *ir.Node) []float32 {
	out := simd.Make(n.Shape.Size())
	rows := n.Shape[:n.Axis].Size()
	var moves []move
	rest := out
	for row := range rows {
		for _, arg := range n.Args {
			width := arg.Shape.Size() / rows
			moves = append(moves, move{rest[:width], p.Value(arg).Floats[row*width:]})
			rest = rest[width:]
		}
	}
	p.move(moves)
	return out
}
