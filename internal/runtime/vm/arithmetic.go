package vm

import (
	"math"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

const signBit = 1 << 31

func truth(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

// each is small enough to be inlined with its rule, which gives each primitive a loop of its own.
func each(out, a, b []float32, rule func(a, b float32) float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = rule(a[i], b[i])
	}
}

var loops = map[ir.Op]func(out, a, b []float32){
	ir.Add: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a + b }) },
	ir.Sub: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a - b }) },
	ir.Mul: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a * b }) },
	ir.Div: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a / b }) },
	ir.Min: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return min(a, b) }) },
	ir.Max: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return max(a, b) }) },

	ir.Neg: func(out, a, b []float32) { each(out, a, b, func(a, _ float32) float32 { return -a }) },
	ir.Abs: func(out, a, b []float32) {
		each(out, a, b, func(a, _ float32) float32 { return math.Float32frombits(math.Float32bits(a) &^ signBit) })
	},

	ir.Less:      func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return truth(a < b) }) },
	ir.LessEqual: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return truth(a <= b) }) },
	ir.IsFinite:  func(out, a, b []float32) { each(out, a, b, func(a, _ float32) float32 { return truth(a-a == 0) }) },
	ir.Equal:     func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return truth(a == b) }) },

	// A truth value is 0 or 1.
	ir.Not: func(out, a, b []float32) { each(out, a, b, func(a, _ float32) float32 { return 1 - a }) },
	ir.And: func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a * b }) },
	ir.Or:  func(out, a, b []float32) { each(out, a, b, func(a, b float32) float32 { return a + b - a*b }) },
}

// elementwise returns nil for a primitive that has no loop here.
func (p *Plan) elementwise(n *ir.Node) []float32 {
	if n.Op == ir.Select {
		return p.choose(n)
	}
	loop := loops[n.Op]
	if loop == nil {
		return nil
	}
	out := make([]float32, n.Shape.Size())
	// A primitive that has one operand takes it twice.
	a := p.spread(n.Args[0], n.Shape)
	b := p.spread(n.Args[len(n.Args)-1], n.Shape)
	p.Then(func() { loop(out, a, b) })
	return out
}

// choose compiles a Select.
func (p *Plan) choose(n *ir.Node) []float32 {
	out := make([]float32, n.Shape.Size())
	ifTrue := p.spread(n.Args[1], n.Shape)
	ifFalse := p.spread(n.Args[2], n.Shape)
	if n.Args[0].Shape.Size() == 1 {
		condition := p.Value(n.Args[0]).Floats
		p.Then(func() {
			if condition[0] != 0 {
				copy(out, ifTrue)
			} else {
				copy(out, ifFalse)
			}
		})
		return out
	}
	conditions := p.spread(n.Args[0], n.Shape)
	p.Then(func() {
		copy(out, ifFalse)
		for i, condition := range conditions {
			if condition != 0 {
				out[i] = ifTrue[i]
			}
		}
	})
	return out
}

func (p *Plan) sumOfRows(n *ir.Node) []float32 {
	source := p.Value(n.Args[0]).Floats
	out := make([]float32, n.Shape.Size())
	width := len(source) / len(out)
	p.Then(func() {
		for row := range out {
			var sum float32
			for _, v := range source[row*width:][:width] {
				sum += v
			}
			out[row] = sum
		}
	})
	return out
}

// instruction is one step of a helper, on single numbers.
type instruction struct {
	code      int
	out, a, b *float32
	// other does the work of any code but those of arithmetic.
	other func()
}

const (
	add = iota + 1
	subtract
	multiply
	divide
	squareRoot
)

var codes = map[ir.Op]int{ir.Add: add, ir.Sub: subtract, ir.Mul: multiply, ir.Div: divide, ir.Sqrt: squareRoot}

func (i *instruction) run() {
	switch i.code {
	case add:
		*i.out = *i.a + *i.b
	case subtract:
		*i.out = *i.a - *i.b
	case multiply:
		*i.out = *i.a * *i.b
	case divide:
		*i.out = *i.a / *i.b
	case squareRoot:
		*i.out = float32(math.Sqrt(float64(*i.a)))
	default:
		i.other()
	}
}

// call writes out a helper once for each row.
func (p *Plan) call(n *ir.Node) []float32 {
	out := make([]float32, n.Shape.Size())
	width := len(n.Func.Results)
	rows := n.Shape[:len(n.Shape)-1]
	body := ir.Order(n.Func.Results...)
	args := make([][]float32, len(n.Args))
	for i, arg := range n.Args {
		args[i] = p.spread(arg, n.Shape.With(len(rows), len(n.Func.Params[i].Components)))
	}
	var tape []instruction
	var results []move
	for row := range rows.Size() {
		components := map[*ir.Port][]float32{}
		cells := map[*ir.Node][]float32{}
		scratch := make([]float32, len(body))
		for i, param := range n.Func.Params {
			for j, port := range param.Components {
				components[port] = args[i][row*len(param.Components)+j:][:1]
			}
		}
		for i, result := range n.Func.Results {
			cell := out[row*width+i:][:1]
			switch {
			case result.Op == ir.Input:
				results = append(results, move{cell, components[result.Port]})
			case cells[result] != nil:
				results = append(results, move{cell, cells[result]})
			default:
				cells[result] = cell
			}
		}
		for i, step := range body {
			if cells[step] == nil {
				cells[step] = scratch[i : i+1]
			}
			switch step.Op {
			case ir.Input:
				cells[step] = components[step.Port]
			case ir.Const:
				cells[step][0] = float32(step.Data[0])
			default:
				tape = append(tape, newInstruction(step, cells))
			}
		}
	}
	p.Then(func() {
		for i := range tape {
			tape[i].run()
		}
		for _, m := range results {
			m.to[0] = m.from[0]
		}
	})
	return out
}

func newInstruction(n *ir.Node, cells map[*ir.Node][]float32) instruction {
	i := instruction{
		code: codes[n.Op],
		out:  &cells[n][0],
		a:    &cells[n.Args[0]][0],
		b:    &cells[n.Args[len(n.Args)-1]][0],
	}
	if i.code == 0 {
		args := make([]Buffer, len(n.Args))
		for at, arg := range n.Args {
			args[at].Floats = cells[arg]
		}
		i.other = reference(n, args, Buffer{Floats: cells[n]})
	}
	return i
}
