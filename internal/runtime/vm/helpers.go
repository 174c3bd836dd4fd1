package vm

import (
	"math"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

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
	out := simd.Make(n.Shape.Size())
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
