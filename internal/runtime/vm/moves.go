package vm

import "github.com/lockstep/lockstep/internal/compiler/ir"

// shortestRun is the mean length from which copying runs is quicker than picking elements.
const shortestRun = 6

// pick gives source[places[i]] for each i.
func (p *Plan) pick(source []float32, places []int32) []float32 {
	var starts []int
	for i, place := range places {
		if i == 0 || place != places[i-1]+1 {
			starts = append(starts, i)
		}
	}
	if len(starts) == 1 {
		return source[places[0]:][:len(places):len(places)]
	}
	out := make([]float32, len(places))
	if len(starts)*shortestRun > len(places) {
		p.Then(func() {
			for i, place := range places {
				out[i] = source[place]
			}
		})
		return out
	}
	var moves []move
	for i, start := range starts {
		end := len(places)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		moves = append(moves, move{out[start:end], source[places[start]:]})
	}
	p.move(moves)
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

func broadcastPlaces(from, to ir.Shape) []int32 {
	return places(&ir.Node{Op: ir.Broadcast, Shape: to, Args: []*ir.Node{{Shape: from}}}, nil)
}

func (p *Plan) gather(n *ir.Node) []float32 {
	return p.pick(p.Value(n.Args[0]).Floats, places(n, n.Args[1].Data))
}

// spread gives a node broadcast to a shape.
func (p *Plan) spread(n *ir.Node, shape ir.Shape) []float32 {
	source := p.Value(n).Floats
	from := broadcastPlaces(n.Shape, shape)
	if n.Op != ir.Const {
		return p.pick(source, from)
	}
	var once Plan
	out := once.pick(source, from)
	once.Run()
	return out
}

func (p *Plan) concat(n *ir.Node) []float32 {
	out := make([]float32, n.Shape.Size())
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
