package python

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// bases lists the nodes whose memory a node's array may share.
func (m *method) bases(n *ir.Node) []*ir.Node {
	switch n.Op {
	case ir.Reshape, ir.Broadcast:
		return m.bases(n.Args[0])
	case ir.Gather:
		if _, sliced := slice(n.Args[1]); sliced || mayBeInOrder(n) || m.isPlain(n.Args[1]) {
			return m.bases(n.Args[0])
		}
	case ir.Select:
		if m.isPlain(n.Args[0]) {
			return slices.Concat(m.bases(n.Args[1]), m.bases(n.Args[2]))
		}
	}
	return []*ir.Node{n}
}

// isPrivate reports whether the caller can be given an output's array itself:
// nothing else refers to its memory, and no element is repeated.
func (m *method) isPrivate(at int) bool {
	var others []*ir.Node
	for i, output := range m.stage.Outputs {
		if i != at {
			others = append(others, m.bases(output.Value)...)
		}
	}
	for _, write := range m.stage.Writes {
		others = append(others, m.bases(write.Value)...)
	}
	n := m.stage.Outputs[at].Value
	return every(m.bases(n), func(base *ir.Node) bool {
		repeated := base.Shape.Size() < n.Shape.Size() || m.varies[base] != m.varies[n]
		outlivesStep := base.Op == ir.Input || base.Op == ir.Read || base.Op == ir.Const
		return !repeated && !outlivesStep && !slices.Contains(others, base)
	})
}

// written spells the next value of a slot. The caller may reuse the arrays that it passed, so those are copied.
func (m *method) written(write ir.Write) expr {
	if m.holdsPlain(write.Slot) {
		return m.plain(write.Value)
	}
	e := m.array(write.Value)
	if m.pure && !m.bound[write.Slot] && !m.varies[write.Value] {
		return m.forEveryEnvironment(e, write.Slot.Shape)
	}
	if m.batched && (write.Slot.Lasts || m.stage.ID == ir.Prime) && write.Slot.DType == ir.Float32 {
		e = e.then(".detach()")
	}
	isCallers := slices.ContainsFunc(m.bases(write.Value), func(base *ir.Node) bool { return base.Op == ir.Input })
	if isCallers && m.stage.ID != ir.Bind && m.copyOf != "" {
		return e.then(".%s()", m.copyOf)
	}
	return e
}
