package ir

import "slices"

// Rebuilder copies nodes into a builder, which folds them anew, with some replaced on the way.
type Rebuilder struct {
	*Builder
	// Replace gives the stand-in for a node, or nil to have it copied. args are the copies of its operands.
	Replace func(n *Node, args []*Node) *Node
	// Stage is the stage of each Input and Read that is copied.
	Stage StageID

	copies map[*Node]*Node
}

// Copy returns a node's copy.
func (r *Rebuilder) Copy(root *Node) *Node {
	if r.copies == nil {
		r.copies = map[*Node]*Node{}
	}
	if r.copies[root] == nil {
		args := make([]*Node, len(root.Args))
		for i, arg := range root.Args {
			args[i] = r.Copy(arg)
		}
		made := r.Replace(root, args)
		if made == nil {
			made = r.Like(root, args)
		}
		r.copies[root] = Named(made, root.Name)
	}
	return r.copies[root]
}

// Like makes a node that does what n does, to other operands.
func (r *Rebuilder) Like(n *Node, args []*Node) *Node {
	switch n.Op {
	case Const:
		return r.Const(n.DType, n.Shape, n.Data)
	case Input:
		return r.Input(r.Stage, n.Port)
	case Read:
		return r.Read(r.Stage, n.Slot)
	case Gather:
		return r.Gather(args[0], n.Axis, args[1])
	case Concat:
		return r.Concat(n.Axis, args...)
	case Reshape:
		return r.Reshape(args[0], n.Shape...)
	case Broadcast:
		return r.Broadcast(args[0], n.Shape)
	case Sum, Greatest:
		return r.Reduce(n.Op, args[0], n.Axis)
	case Call:
		return r.Call(n.Func, args...)
	}
	return r.Apply(n.Op, args...)
}

// Bound returns a rebuilder of the program's nodes for one caller. Whatever depends only on the binding becomes
// a constant.
func (p *Program) Bound(b *Builder, binding Binding) *Rebuilder {
	given := binding.Values()
	bound := map[*Slot]*Node{}
	copier := &Rebuilder{Builder: b, Stage: Observe, Replace: func(n *Node, _ []*Node) *Node {
		if n.Op == Input && slices.Contains(p.Bind.Inputs, n.Port) {
			return b.Const(n.DType, n.Shape, given[n.Port.Name])
		}
		return bound[n.Slot]
	}}
	for _, write := range p.Bind.Writes {
		bound[write.Slot] = copier.Copy(write.Value)
	}
	return copier
}
