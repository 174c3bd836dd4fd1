package python

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// array spells a node as an array of NumPy or JAX, or a tensor of PyTorch.
func (m *method) array(n *ir.Node) expr {
	if e, ok := m.arrays[n]; ok {
		return e
	}
	if m.isPlain(n) && n.Op != ir.Const {
		m.arrays[n] = m.fromPlain(n, n.DType)
	} else {
		m.arrays[n] = m.keep(n, m.computeArray(n))
	}
	return m.arrays[n]
}

func (m *method) fromPlain(n *ir.Node, dtype ir.DType) expr {
	list := m.plain(n)
	for range n.Shape {
		list = compose(atom, "[%s]", list)
	}
	return call(m.fromList, list, ident(m.dtype(dtype)))
}

func (m *method) computeArray(n *ir.Node) expr {
	switch n.Op {
	case ir.Const:
		return m.table(n)
	case ir.Input, ir.Read:
		return m.leaf(n)
	case ir.Gather:
		return m.gather(n)
	case ir.Concat:
		return m.join(n)
	case ir.Reshape:
		source := n.Args[0]
		return m.array(source).then(".reshape(%s)", commas(m.shapeOf(n.Shape, m.varies[source])))
	case ir.Broadcast:
		return m.expand(n.Args[0], n)
	case ir.Sum:
		return m.reduce("sum", n)
	case ir.Greatest:
		return m.reduce(m.greatest, n)
	case ir.Call:
		return m.fromComponents(n)
	}
	return m.elementwise(n)
}

func (m *method) reduce(function string, n *ir.Node) expr {
	return m.array(n.Args[0]).then(".%s(%d, %s=True)", function, n.Axis-len(n.Shape), m.keepAxis)
}

func (m *method) fromComponents(n *ir.Node) expr {
	switch {
	case m.varies[n] || m.pure && !m.batched:
		return call("_join", m.components(n))
	case m.batched:
		return call("_join", m.components(n)).then("[0]")
	}
	return call("np.array", m.components(n), ident("np.float32"))
}

// aligned spells an operand so that it broadcasts against a result: a batch axis must stay in front.
func (m *method) aligned(arg *ir.Node, rank int) expr {
	if missing := rank - len(arg.Shape); m.hasBatch(arg) && missing > 0 {
		return m.array(arg).then("[:%s]", strings.Repeat(", None", missing))
	}
	return m.array(arg)
}

// expand spells an operand with the whole shape of a result.
func (m *method) expand(arg, result *ir.Node) expr {
	if slices.Equal(arg.Shape, result.Shape) && m.varies[arg] == m.varies[result] {
		return m.array(arg)
	}
	shape := primary(tuple(m.shapeOf(result.Shape, m.varies[result])))
	return call(m.function(result, "broadcast_to"), m.aligned(arg, len(result.Shape)), shape)
}

func (m *method) elementwise(n *ir.Node) expr {
	switch {
	case n.Op == ir.Select && m.isPlain(n.Args[0]):
		return choice(m.plain(n.Args[0]), m.expand(n.Args[1], n), m.expand(n.Args[2], n))
	case n.Op == ir.Select && m.repeatsNewest(n):
		// Without a variable, the joined history is freed at once, and the next large tensor reuses its memory.
		return call("_take_frames", m.join(n.Args[2]), m.framePlaces(n.Args[0], n.Shape[0]))
	case n.Op == ir.Cast && m.isPlain(n.Args[0]):
		return m.fromPlain(n.Args[0], ir.Float32)
	}
	args := make([]expr, len(n.Args))
	for i := range args {
		args[i] = m.operand(n, i)
	}
	if m.rounded[n] && m.varies[n] {
		return asWritten(n, args[0], args[1])
	} else if op, isOperator := operators[n.Op]; isOperator {
		return binary(op, args[0], args[1])
	}
	switch n.Op {
	case ir.Neg:
		return prefixed("-", args[0])
	case ir.Not:
		return prefixed("~", args[0])
	case ir.Cast:
		return args[0].then(".%s(%s)", m.convert, m.dtype(ir.Float32))
	}
	if own := m.ownFunctions[n.Op]; own != "" && m.varies[n] {
		return call(own, args...)
	}
	return call(m.function(n, m.functionName(n.Op)), args...)
}

// operand spells one operand of an element-wise node.
func (m *method) operand(n *ir.Node, i int) expr {
	givesShape := func(arg *ir.Node) bool { return arg.Op != ir.Broadcast && slices.Equal(arg.Shape, n.Shape) }
	arg := n.Args[i]
	// The libraries broadcast by themselves, if the last operand has the whole shape.
	if arg.Op == ir.Broadcast && givesShape(n.Args[len(n.Args)-1]) {
		arg = arg.Args[0]
	}
	value, splat := arg.Splat()
	if _, isOperator := operators[n.Op]; !splat || !isOperator {
		return m.aligned(arg, len(n.Shape))
	}
	if !m.pure && arg.DType == ir.Float32 && arg.Shape.Size() == 1 {
		return m.scalar(value)
	}
	other := n.Args[0]
	if i == 0 {
		other = n.Args[1]
	}
	// A lone number can be written out, where the other operand gives the result its shape.
	if arg.DType != ir.Bool && givesShape(other) {
		return number(arg.DType, value)
	}
	return m.aligned(arg, len(n.Shape))
}

// repeatsNewest reports whether a select chooses, for each environment, between a history's last frame repeated and
// the history itself, which was joined for it alone.
func (m *method) repeatsNewest(n *ir.Node) bool {
	condition, repeated, history := n.Args[0], n.Args[1], n.Args[2]
	if !m.hasBatch(condition) || !slices.Equal(condition.Shape, ir.Shape{1}) || repeated.Op != ir.Broadcast {
		return false
	}
	joinsFrames := history.Op == ir.Concat && history.Axis == 0 && len(history.Shape) == 2 && m.uses[history] == 1
	if !joinsFrames || !m.varies[history] || !slices.Equal(history.Shape, n.Shape) {
		return false
	}
	frame, newest := repeated.Args[0], history.Args[len(history.Args)-1]
	return slices.Equal(frame.Shape, n.Shape[1:]) && frame.Unshaped() == newest.Unshaped()
}

// framePlaces gives the variable that tells such a select which frames to take. Histories of one length share it.
func (m *method) framePlaces(condition *ir.Node, frames int) expr {
	key := repetition{condition, frames}
	if _, ok := m.places[key]; !ok {
		places := compose(atom, "_frame_places(%s, %d)", m.array(condition), frames)
		name := fmt.Sprintf("%s places of %d", m.names.Value(condition), frames)
		m.places[key] = m.variable(name, places)
	}
	return m.places[key]
}

// repetition is a condition on which a history of so many frames repeats its newest.
type repetition struct {
	condition *ir.Node
	frames    int
}

// slice spells a gather's indices as a slice, if they are one that both libraries take.
func slice(indices *ir.Node) (string, bool) {
	start, step, regular := indices.Progression()
	if !regular || step <= 0 {
		return "", false
	}
	last := start + step*(len(indices.Data)-1)
	if step == 1 {
		return fmt.Sprintf("%d:%d", start, last+1), true
	}
	return fmt.Sprintf("%d:%d:%d", start, last+1, step), true
}

// mayBeInOrder reports whether a gather has a third operand, which tells that its indices change nothing.
func mayBeInOrder(gather *ir.Node) bool { return len(gather.Args) == 3 }

func (m *method) gather(n *ir.Node) expr {
	source := n.Args[0]
	from := m.array(source)
	if mayBeInOrder(n) && from.binds < atom {
		from = m.variable(m.names.Value(source), from)
	}
	if index, ok := slice(n.Args[1]); ok {
		return from.along(n, primary(index), m.hasBatch(n))
	}
	picked := m.pick(n, from)
	if mayBeInOrder(n) {
		return choice(m.plain(n.Args[2]), from, picked)
	}
	return picked
}

// pick spells a gather whose indices are not a fixed slice, in the quickest way that the library has.
func (m *method) pick(n *ir.Node, from expr) expr {
	indices := n.Args[1]
	switch {
	case m.isPlain(indices):
		at := m.plain(indices).at(sum)
		return from.along(n, compose(atom, "%s : %s + 1", at, at), m.hasBatch(n))
	case !m.batched && m.varies[indices]:
		return call("jnp.take", from, m.array(indices), ident(strconv.Itoa(n.Axis)))
	case m.batched && n.Axis == len(n.Shape)-1:
		return call("_take", from, m.array(indices))
	case m.pure || len(n.Shape) == 1:
		return from.along(n, m.array(indices), m.hasBatch(n))
	}
	return from.then(".take(%s, %d)", m.array(indices), n.Axis)
}

// parts lists what a concatenation joins. One inside it, along the same axis, would be copied twice.
func (m *method) parts(n *ir.Node) []*ir.Node {
	var parts []*ir.Node
	for _, arg := range n.Args {
		if arg.Op == ir.Concat && arg.Axis == n.Axis && m.uses[arg] == 1 {
			parts = append(parts, m.parts(arg)...)
		} else {
			parts = append(parts, arg)
		}
	}
	return parts
}

func (m *method) join(n *ir.Node) expr {
	parts := lists.Map(m.parts(n), func(part *ir.Node) expr {
		if m.hasBatch(n) && !m.varies[part] {
			return m.forEveryEnvironment(m.array(part), part.Shape)
		}
		return m.array(part)
	})
	return compose(atom, "%s(%s, %d)", m.function(n, m.concat), tupleOf(parts), n.Axis-len(n.Shape))
}
