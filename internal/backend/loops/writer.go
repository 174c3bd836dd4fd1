package loops

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// writer makes the code of one function. A value that must be stored is computed at once, at
// the end of body. Statements that use it are returned to the caller, who places them later.
type writer struct {
	*shared
	ports  map[*ir.Port]*Array
	uses   map[*ir.Node]int
	stored map[*ir.Node]view
	// homes gives the slot that a value may be computed straight into.
	homes map[*ir.Node]*Array
	noted map[*ir.Node]bool
	body  []Stmt
}

func (w *writer) store(n *ir.Node) view {
	array := w.homes[n]
	if array == nil {
		array = newArray(w.names.Value(n), Local, n.DType, n.Shape.Size())
	}
	place := wholeView(array, n.Shape)
	code := w.compute(place, n)
	if array.Role == Local {
		code = slices.Insert(code, 0, Stmt(Declare{array}))
	}
	w.body = append(w.body, w.withNote(n, code)...)
	w.stored[n] = place
	return place
}

func (w *writer) withNote(n *ir.Node, code []Stmt) []Stmt {
	if n.Note == "" || w.noted[n] {
		return code
	}
	w.noted[n] = true
	return slices.Insert(code, 0, Stmt(Comment(n.Note)))
}

// located returns a node's view, and stores what it takes to have one.
func (w *writer) located(n *ir.Node) view {
	if place, ok := w.view(n); ok {
		return place
	}
	if n.Op == ir.Broadcast || n.Op == ir.Reshape && n.Name == "" {
		w.located(n.Args[0])
		if place, ok := w.view(n); ok {
			return place
		}
	}
	return w.store(n)
}

// branches reports whether a node is best written as an if statement.
func branches(n *ir.Node) bool {
	return n.Op == ir.Select && n.Args[0].Shape.Size() == 1 && n.Shape.Size() > 1
}

// ready stores whatever keeps a node from being one expression per element, and whatever would be computed twice.
// readers is the number of elements that are computed from the node's.
func (w *writer) ready(n *ir.Node, readers int) {
	_, hasPlace := w.view(n)
	readOnce := w.uses[n] <= 1 && readers <= n.Shape.Size()
	if !hasPlace && (readOnce || isLargeLookup(n)) && isExpression(n) {
		w.readyOperands(n)
	} else {
		w.located(n)
	}
}

// isLargeLookup reports whether a node only picks from a picture, which is quicker done again than stored.
func isLargeLookup(n *ir.Node) bool {
	if n.Op == ir.Cast {
		n = n.Args[0]
	}
	return n.Op == ir.Gather && n.Shape.Size() > LargestOnStack
}

// LargestOnStack is the most elements of a local array that a stack is to hold. Only pictures have more.
const LargestOnStack = 1 << 14

// isExpression reports whether each element of a node is one expression in its operands' elements.
func isExpression(n *ir.Node) bool {
	switch n.Op {
	case ir.Gather:
		return true
	case ir.Reshape:
		return sameButForOnes(n.Shape, n.Args[0].Shape)
	}
	return n.Op.Elementwise() && !branches(n)
}

func (w *writer) readyOperands(n *ir.Node) {
	for _, arg := range n.Args {
		w.ready(arg, n.Shape.Size())
	}
}

// element is the expression for one place in a node that is ready.
func (w *writer) element(n *ir.Node, position []Index) Expr {
	if value, splat := n.Splat(); splat {
		return Literal{n.DType, value}
	}
	place, ok := w.view(n)
	if !ok {
		return w.expand(n, position)
	}
	at := place.at(position)
	if at.Array.Role == Table && len(at.Index.Terms) == 0 {
		return Literal{n.DType, at.Array.Data[at.Index.Offset]}
	}
	return at
}

func (w *writer) expand(n *ir.Node, position []Index) Expr {
	switch n.Op {
	case ir.Reshape:
		return w.element(n.Args[0], moveAxes(position, n.Shape, n.Args[0].Shape))
	case ir.Gather:
		source := slices.Clone(position)
		source[n.Axis] = w.gathered(n.Args[1], position[n.Axis])
		return w.element(n.Args[0], source)
	}
	args := make([]Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = w.element(arg, broadcastPosition(position, arg.Shape))
	}
	return Apply{n.Op, n.DType, args}
}

// gathered gives the index that a gather finds at one place in its indices.
func (w *writer) gathered(indices *ir.Node, at Index) Index {
	if start, step, regular := indices.Progression(); regular {
		return Index{Offset: start}.plus(at, step)
	}
	index := w.element(indices, []Index{at})
	if literal, ok := index.(Literal); ok {
		return Index{Offset: int(literal.Value)}
	}
	return Index{Terms: []Term{{Factor: 1, Load: index}}}
}

// nest wraps statements in a loop for each axis that has more than one element.
func nest(shape ir.Shape, depth int, body func(position []Index, depth int) []Stmt) []Stmt {
	position := make([]Index, len(shape))
	var loops []For
	for axis, extent := range shape {
		if extent > 1 {
			loop := For{Var: LoopVar(depth + len(loops)), Count: extent}
			position[axis] = Index{Terms: []Term{{Factor: 1, Var: loop.Var}}}
			loops = append(loops, loop)
		}
	}
	code := body(position, depth+len(loops))
	for _, loop := range slices.Backward(loops) {
		loop.Body = code
		code = []Stmt{loop}
	}
	return code
}

// LoopVar names the variable of a loop that is inside depth others. No other name may be of this form.
func LoopVar(depth int) string {
	const letters = "ijk"
	if depth < len(letters) {
		return letters[depth : depth+1]
	}
	return fmt.Sprintf("i%d", depth)
}

// LoopVars lists the names that a back end must keep free for loops.
func LoopVars() (names []string) {
	const deepestLoop = 16
	for depth := range deepestLoop {
		names = append(names, LoopVar(depth))
	}
	return names
}

// assign returns code that puts a node's value in a place.
func (w *writer) assign(to view, n *ir.Node) []Stmt {
	if _, ok := w.view(n); !ok && w.uses[n] > 1 {
		w.located(n)
	}
	return w.withNote(n, w.compute(to, n))
}

func (w *writer) compute(to view, n *ir.Node) []Stmt {
	if from, ok := w.view(n); ok {
		return w.move(to, from, n)
	}
	switch {
	case n.Op == ir.Concat:
		var code []Stmt
		start := 0
		for _, part := range n.Args {
			code = append(code, w.assign(to.from(n.Axis, start, 1), part)...)
			start += part.Shape[n.Axis]
		}
		return code
	case n.Op == ir.Reshape:
		if inner, ok := to.reshaped(n.Shape, n.Args[0].Shape); ok {
			return w.assign(inner, n.Args[0])
		}
		return w.move(to, w.store(n), n)
	case n.Op == ir.Broadcast:
		return w.move(to, w.located(n), n)
	case n.Op == ir.Call:
		return w.call(to, n)
	case n.Op == ir.Sum, n.Op == ir.Greatest:
		return w.reduce(to, n)
	case branches(n):
		w.ready(n.Args[0], 1)
		condition := w.element(n.Args[0], make([]Index, len(n.Args[0].Shape)))
		then := w.spread(to, n.Args[1], n.Shape)
		otherwise := w.spread(to, n.Args[2], n.Shape)
		return branch(condition, then, otherwise)
	}
	w.readyOperands(n)
	code := nest(n.Shape, 0, func(position []Index, _ int) []Stmt {
		return []Stmt{Assign{to.at(position), w.expand(n, position)}}
	})
	from, hasPlace := w.view(n.Args[0])
	if hasPlace && n.Op == ir.Gather && len(n.Args) == 3 {
		// The third operand tells that the indices are in order, and then a copy is quicker.
		inOrder := w.element(n.Args[2], []Index{{}})
		return branch(inOrder, w.move(to, from, n), code)
	}
	return code
}

// branch runs one of two lists, either of which may be empty.
func branch(condition Expr, then, otherwise []Stmt) []Stmt {
	if len(then) == 0 && len(otherwise) > 0 {
		return []Stmt{If{Condition: not(condition), Then: otherwise}}
	}
	return []Stmt{If{condition, then, otherwise}}
}

func not(condition Expr) Expr {
	if apply, ok := condition.(Apply); ok && apply.Op == ir.Not {
		return apply.Args[0]
	}
	return Apply{ir.Not, ir.Bool, []Expr{condition}}
}

// spread assigns a node that may need broadcasting to a shape.
func (w *writer) spread(to view, n *ir.Node, shape ir.Shape) []Stmt {
	if slices.Equal(n.Shape, shape) {
		return w.assign(to, n)
	}
	return w.compute(to, &ir.Node{Op: ir.Broadcast, DType: n.DType, Shape: shape, Args: []*ir.Node{n}})
}

// move copies between two places, in runs as long as both allow.
func (w *writer) move(to, from view, n *ir.Node) []Stmt {
	if to.array == from.array && to.offset == from.offset && slices.Equal(to.strides, from.strides) {
		return nil
	}
	value, constant := from.array.uniform()
	var axis int
	switch {
	case !constant:
		axis = max(to.runAxis(n.Shape), from.runAxis(n.Shape))
	case value == 0:
		axis = to.runAxis(n.Shape)
	default:
		axis = len(n.Shape) // only zeros can be written a run at a time
	}
	count := n.Shape[axis:].Size()
	return nest(n.Shape[:axis], 0, func(position []Index, _ int) []Stmt {
		switch {
		case count > 1 && constant:
			return []Stmt{Clear{to.at(position), count}}
		case count > 1:
			return []Stmt{Copy{to.at(position), from.at(position), count}}
		case constant:
			return []Stmt{Assign{to.at(position), Literal{n.DType, value}}}
		}
		return []Stmt{Assign{to.at(position), from.at(position)}}
	})
}

// uniform gives the value of a table whose elements are all the same.
func (a *Array) uniform() (float64, bool) {
	if a.Role != Table || slices.ContainsFunc(a.Data, func(v float64) bool { return v != a.Data[0] }) {
		return 0, false
	}
	return a.Data[0], true
}

func (w *writer) reduce(to view, n *ir.Node) []Stmt {
	// The running total would overwrite a slot's old value while the rest still needs it.
	if to.array.Role == Slot && w.homes[n] != to.array {
		return w.move(to, w.store(n), n)
	}
	source := n.Args[0]
	combine := ir.Add
	if n.Op == ir.Greatest {
		combine = ir.Max
	}
	w.ready(source, source.Shape.Size())
	return nest(n.Shape, 0, func(position []Index, depth int) []Stmt {
		total := to.at(position)
		first := Assign{total, w.element(source, position)}
		steps := ir.Shape{source.Shape[n.Axis] - 1}
		rest := nest(steps, depth, func(step []Index, _ int) []Stmt {
			next := slices.Clone(position)
			next[n.Axis] = Index{Offset: 1}.plus(step[0], 1)
			element := w.element(source, next)
			// Few of a picture's bytes are greater than all before them, and none is NaN, so a branch is quicker.
			if n.Op == ir.Greatest && steps.Size() > LargestOnStack && isCast(source) {
				return branch(Apply{ir.Less, ir.Bool, []Expr{total, element}}, []Stmt{Assign{total, element}}, nil)
			}
			return []Stmt{Assign{total, Apply{combine, n.DType, []Expr{total, element}}}}
		})
		return append([]Stmt{first}, rest...)
	})
}

func isCast(n *ir.Node) bool { return n.Unshaped().Op == ir.Cast }

// rowsAreRuns reports whether each row of a view lies side by side, as a helper needs it.
func rowsAreRuns(v view, shape ir.Shape) bool { return v.runAxis(shape) < len(shape) }

func (w *writer) call(to view, n *ir.Node) []Stmt {
	if !rowsAreRuns(to, n.Shape) {
		return w.move(to, w.store(n), n)
	}
	args := make([]view, len(n.Args))
	for i, arg := range n.Args {
		args[i] = w.located(arg)
		if !rowsAreRuns(args[i], arg.Shape) {
			args[i] = w.store(arg)
		}
	}
	rows := len(n.Shape) - 1
	return nest(n.Shape[:rows], 0, func(position []Index, _ int) []Stmt {
		call := Call{Func: n.Func, To: to.at(position)}
		for i, arg := range n.Args {
			row := broadcastPosition(position, arg.Shape[:len(arg.Shape)-1])
			call.Args = append(call.Args, args[i].at(row))
		}
		return []Stmt{call}
	})
}

func (w *writer) check(check ir.Check) {
	if check.Holds.Op == ir.IsFinite && check.Value == nil {
		w.checkFinite(check)
		return
	}
	for _, n := range check.Nodes() {
		w.ready(n, 1)
	}
	code := nest(check.Holds.Shape, 0, func(position []Index, _ int) []Stmt {
		require := Require{Holds: w.element(check.Holds, position), Check: check}
		if check.Value != nil {
			require.Value = w.element(check.Value, position)
		}
		if check.Joint != nil {
			require.Joint = w.element(check.Joint, position)
		}
		return []Stmt{require}
	})
	w.body = append(w.body, code...)
}

// checkFinite tests whole runs at once, which is quicker but cannot name an element.
func (w *writer) checkFinite(check ir.Check) {
	subject := check.Holds.Args[0]
	from := w.located(subject)
	axis := from.runAxis(subject.Shape)
	code := nest(subject.Shape[:axis], 0, func(position []Index, _ int) []Stmt {
		if count := subject.Shape[axis:].Size(); count > 1 {
			return []Stmt{RequireFinite{from.at(position), count, check}}
		}
		return []Stmt{Require{Holds: Apply{ir.IsFinite, ir.Bool, []Expr{from.at(position)}}, Check: check}}
	})
	w.body = append(w.body, code...)
}
