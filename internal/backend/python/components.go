package python

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// components spells a node's last axis as a sequence. In NumPy these are Python floats, which are
// far quicker than tiny arrays, with a list of such rows for a rank of 2. In PyTorch and JAX they are arrays.
func (m *method) components(n *ir.Node) expr {
	if e, ok := m.rows[n]; ok {
		return e
	}
	e := m.computeComponents(n)
	reused := n.Op != ir.Const && m.uses[n] > 1
	if reused || n.Op == ir.Call && (n.Name != "" || len(e.text) > longestInline) {
		e = m.variable(m.names.Value(n)+" parts", e)
	}
	m.rows[n] = e
	return e
}

func (m *method) computeComponents(n *ir.Node) expr {
	switch {
	case n.Op == ir.Call:
		return m.callHelper(n)
	case m.varies[n] && m.reordersComponents(n):
		return m.reordered(n.Args[0], n.Args[1].Slot)
	case !m.pure && n.Op == ir.Gather && len(n.Shape) == 1 && m.isPlain(n.Args[1]):
		return compose(atom, "(%s,)", m.array(n.Args[0]).then(".item(%s)", m.plain(n.Args[1])))
	case m.varies[n] || m.pure && !m.batched:
		return call("_split", m.array(n))
	case m.batched:
		return call("_split", m.array(n).then("[None]"))
	case n.Op == ir.Const && len(n.Shape) == 1:
		return tupleOf(lists.Map(n.Data, func(v float64) expr { return number(n.DType, v) }))
	}
	return m.array(n).then(".tolist()")
}

// reordersComponents reports whether a node puts its operand's last axis in an order that a slot holds,
// as is done to a caller's quaternion.
func (m *method) reordersComponents(n *ir.Node) bool {
	if n.Op != ir.Gather || mayBeInOrder(n) || n.Axis != len(n.Shape)-1 {
		return false
	}
	source, order := n.Args[0], n.Args[1]
	return order.Op == ir.Read && order.Shape[0] == source.Shape[n.Axis] && !m.isPlain(order)
}

// reordered takes components apart first, after which they are reordered for nothing.
func (m *method) reordered(source *ir.Node, order *ir.Slot) expr {
	if m.lists[order] == "" {
		m.lists[order] = m.attribute(m.slots[order] + "_list")
	}
	parts := m.components(source)
	if m.uses[source] == 1 { // otherwise they have a variable already
		parts = m.variable(m.names.Value(source)+" parts", parts)
	}
	return compose(atom, "[%s[part] for part in %s]", parts, m.lists[order])
}

// callHelper spells a call or, in NumPy, a comprehension that makes one for each row.
func (m *method) callHelper(n *ir.Node) expr {
	args := lists.Map(n.Args, m.components)
	// A comprehension is a scope of its own, so each can use the same variables.
	variables := emit.NewNamer(m.locals)
	var rows, sources []expr
	for i, arg := range n.Args {
		rank := len(arg.Shape)
		switch {
		case rank > 2:
			m.unsupported = fmt.Errorf("the Python back end cannot apply %s to a value of rank %d", n.Func.Name, rank)
		case m.pure || rank == 1:
			// The helper takes it whole.
		case arg.Shape[0] < n.Shape[0]:
			args[i] = args[i].then("[0]")
		default:
			sources = append(sources, args[i])
			args[i] = ident(variables.Take(n.Func.Params[i].Name + "_row"))
			rows = append(rows, args[i])
		}
	}
	result := call("_"+n.Func.Name, args...)
	switch len(sources) {
	case 0:
		return result
	case 1:
		return comprehension(result, rows[0], sources[0])
	}
	return comprehension(result, listed(rows), call("zip", sources...))
}
