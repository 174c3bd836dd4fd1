// Package vm runs IR in float32, quickly and without allocating.
//
// A Plan is the steps that compute some nodes, each into a Buffer that is allocated once. A Machine has a plan for each
// stage of a program, and its state. Where speed does not matter, a step calls the reference kernel.
package vm

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/runtime/simd"
)

// Buffer holds a tensor: in Integers if it is Int64, as a tick count outgrows float32, and otherwise in Floats.
type Buffer struct {
	Floats   []float32
	Integers []float64
}

// NewBuffer returns zeros.
func NewBuffer(dtype ir.DType, size int) Buffer {
	if dtype == ir.Int64 {
		return Buffer{Integers: make([]float64, size)}
	}
	return Buffer{Floats: simd.Make(size)}
}

// Set fills the buffer from wide values.
func (b Buffer) Set(values []float64) {
	if b.Floats == nil {
		copy(b.Integers, values)
		return
	}
	for i, v := range values {
		b.Floats[i] = float32(v)
	}
}

// Get is the inverse of Set.
func (b Buffer) Get(values []float64) {
	if b.Floats == nil {
		copy(values, b.Integers)
	}
	for i, v := range b.Floats {
		values[i] = float64(v)
	}
}

func (b Buffer) copyFrom(from Buffer) {
	if b.Floats != nil {
		copy(b.Floats, from.Floats)
	} else {
		copy(b.Integers, from.Integers)
	}
}

// Plan is straight-line code. Asking it for a value appends the steps that compute it.
type Plan struct {
	// ByRows has pictures computed a row at a time.
	ByRows bool

	leaf    func(*ir.Node) Buffer
	buffers map[*ir.Node]Buffer
	spreads map[spreading][]float32
	steps   []func()
}

// NewPlan returns an empty plan. leaf gives the buffers of inputs and slots.
func NewPlan(leaf func(*ir.Node) Buffer) *Plan {
	return &Plan{leaf: leaf, buffers: map[*ir.Node]Buffer{}, spreads: map[spreading][]float32{}}
}

// Then appends a step of the caller's.
func (p *Plan) Then(step func()) { p.steps = append(p.steps, step) }

// Finish lets go of all that only Value needs.
func (p *Plan) Finish() { p.leaf, p.buffers, p.spreads = nil, nil, nil }

// Run runs every step.
func (p *Plan) Run() {
	for _, step := range p.steps {
		step()
	}
}

// Value returns the buffer that holds a node after a run. It may be part of another's, so it is only to be read.
func (p *Plan) Value(n *ir.Node) Buffer {
	if _, ok := p.buffers[n]; !ok {
		p.buffers[n] = p.compile(n)
	}
	return p.buffers[n]
}

func (p *Plan) compile(n *ir.Node) Buffer {
	switch n.Op {
	case ir.Input, ir.Read:
		return p.leaf(n)
	case ir.Reshape:
		return p.Value(n.Args[0])
	case ir.Const:
		out := NewBuffer(n.DType, len(n.Data))
		out.Set(n.Data)
		return out
	}
	if out := p.quick(n); out != nil {
		return Buffer{Floats: out}
	}
	args := make([]Buffer, len(n.Args))
	for i, arg := range n.Args {
		args[i] = p.Value(arg)
	}
	out := NewBuffer(n.DType, n.Shape.Size())
	p.Then(reference(n, args, out))
	return out
}

// quick compiles a node that has a kernel here, or returns nil.
func (p *Plan) quick(n *ir.Node) []float32 {
	switch {
	case p.ByRows && goesByRows(n):
		return p.byRows(n)
	case n.Op == ir.Gather && n.DType != ir.Int64 && n.Args[1].Op == ir.Const:
		return p.gather(n)
	case n.DType == ir.Int64, n.Args[len(n.Args)-1].DType == ir.Int64:
		return nil
	case n.Op == ir.Cast:
		return p.Value(n.Args[0]).Floats
	case n.Op == ir.Concat:
		return p.concat(n)
	case n.Op == ir.Broadcast:
		return p.spread(n.Args[0], n.Shape)
	case n.Op == ir.Call:
		return p.call(n)
	case n.Op == ir.Sum:
		return p.reduce(n, simd.Sum, simd.Add)
	case n.Op == ir.Greatest:
		return p.reduce(n, simd.Greatest, simd.Max)
	case n.Op == ir.Select && n.Args[0].Shape.Size() == 1:
		return p.choose(n)
	}
	return p.elementwise(n)
}

// reference wraps the interpreter's kernel, which takes integers as they are, and other values widened.
func reference(n *ir.Node, args []Buffer, out Buffer) func() {
	type widening struct {
		from Buffer
		to   []float64
	}
	var widenings []widening
	wideArgs := make([][]float64, len(args))
	for i, arg := range args {
		wideArgs[i] = arg.Integers
		if arg.Floats != nil {
			wideArgs[i] = make([]float64, len(arg.Floats))
			widenings = append(widenings, widening{arg, wideArgs[i]})
		}
	}
	wideOut := out.Integers
	if out.Floats != nil {
		wideOut = make([]float64, len(out.Floats))
	}
	kernel := ir.Kernel(n, wideArgs, wideOut)
	return func() {
		for _, w := range widenings {
			w.from.Get(w.to)
		}
		kernel()
		if out.Floats != nil {
			out.Set(wideOut)
		}
	}
}
