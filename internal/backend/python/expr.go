package python

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// method writes the body of one stage. A node can be had in three forms: as an array; as a
// plain Python number, if it is one integer or truth value that no batch varies; and as rows of
// components, which is what helpers take and give.
type method struct {
	*class
	stage  *ir.Stage
	locals *emit.Namer
	uses   map[*ir.Node]int
	// varies marks the nodes that have a batch axis.
	varies               map[*ir.Node]bool
	arrays, plains, rows map[*ir.Node]expr
	ports                map[*ir.Port]string
}

func (c *class) newMethod(stage *ir.Stage, reserved ...string) *method {
	m := &method{
		class: c, stage: stage, locals: emit.NewNamer(emit.NewNamer(nil, keywords...), reserved...), uses: map[*ir.Node]int{}, varies: map[*ir.Node]bool{},
		arrays: map[*ir.Node]expr{}, plains: map[*ir.Node]expr{}, rows: map[*ir.Node]expr{}, ports: map[*ir.Port]string{},
	}
	for _, root := range stage.Roots() {
		m.uses[root]++
	}
	for _, n := range ir.Order(stage.Roots()...) {
		m.varies[n] = c.batched && stage.ID != ir.Bind && (n.Op == ir.Input || n.Op == ir.Read && !c.bound[n.Slot])
		for _, arg := range n.Args {
			m.uses[arg]++
			m.varies[n] = m.varies[n] || m.varies[arg]
		}
	}
	return m
}

func isPlain(dtype ir.DType, shape ir.Shape) bool { return dtype != ir.Float32 && shape.Size() == 1 }

func (m *method) isPlain(n *ir.Node) bool { return isPlain(n.DType, n.Shape) && !m.varies[n] }

// longestInline keeps lines short.
const longestInline = 60

// keep gives a value a variable if it has a name, is used again, or would make a long line.
func (m *method) keep(n *ir.Node, e expr) expr {
	trivial := !strings.ContainsAny(e.text, " ([")
	if trivial || n.Op == ir.Const || m.uses[n] <= 1 && n.Name == "" && n.Note == "" && len(e.text) <= longestInline {
		return e
	}
	if n.Note != "" && n.Note != n.Name {
		m.text.Line("%s", comment(n.Note))
	}
	return m.variable(m.names.Value(n), e)
}

func (m *method) variable(wanted string, e expr) expr {
	name := m.locals.Take(words.Snake(wanted))
	m.text.Line("%s = %s", name, e.text)
	return primary(name)
}

func (m *method) leaf(n *ir.Node) expr {
	if n.Op == ir.Input {
		return primary(m.ports[n.Port])
	}
	return primary(m.slotRef(n.Slot))
}

func (m *method) plain(n *ir.Node) expr {
	if _, ok := m.plains[n]; !ok {
		m.plains[n] = m.keep(n, m.computePlain(n))
	}
	return m.plains[n]
}

// computesPlainly reports whether Python's own operators give a node.
func (m *method) computesPlainly(n *ir.Node) bool {
	_, operator := operators[n.Op]
	usual := operator || slices.Contains([]ir.Op{ir.Const, ir.Input, ir.Read, ir.Reshape, ir.Not, ir.Select, ir.Min, ir.Max}, n.Op)
	return usual && m.isPlain(n) && !slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return !m.isPlain(arg) })
}

func (m *method) computePlain(n *ir.Node) expr {
	if !m.computesPlainly(n) {
		return call(plainTypes[n.DType], m.computeArray(n).then(".item()"))
	}
	args := make([]expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = m.plain(arg)
	}
	switch n.Op {
	case ir.Const:
		return expr{literal(n.DType, n.Data[0]), unary}
	case ir.Input, ir.Read:
		return m.leaf(n)
	case ir.Reshape:
		return args[0]
	case ir.Not:
		return expr{"not " + args[0].at(logicalNot), logicalNot}
	case ir.And:
		return binary(expr{"and", logicalAnd}, args[0], args[1])
	case ir.Or:
		return binary(expr{"or", logicalOr}, args[0], args[1])
	case ir.Select:
		return choice(args[0], args[1], args[2])
	case ir.Min, ir.Max:
		return call(string(n.Op), args...)
	}
	return binary(operators[n.Op], args[0], args[1])
}

var plainTypes = map[ir.DType]string{ir.Bool: "bool", ir.Int64: "int", ir.Uint8: "int"}

func (m *method) array(n *ir.Node) expr {
	if _, ok := m.arrays[n]; !ok && m.isPlain(n) && n.Op != ir.Const {
		m.arrays[n] = m.fromPlain(n, n.DType)
	} else if !ok {
		m.arrays[n] = m.keep(n, m.computeArray(n))
	}
	return m.arrays[n]
}

func (m *method) fromPlain(n *ir.Node, dtype ir.DType) expr {
	nested := strings.Repeat("[", len(n.Shape)) + m.plain(n).text + strings.Repeat("]", len(n.Shape))
	return m.fromList(nested, dtype)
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
		return m.reshape(n.Args[0], n.Shape)
	case ir.Broadcast:
		return m.expand(n.Args[0], n)
	case ir.Sum, ir.Greatest:
		name := map[ir.Op]string{ir.Sum: "sum", ir.Greatest: m.greatest}[n.Op]
		return m.array(n.Args[0]).then(fmt.Sprintf(".%s(%d, %s=True)", name, n.Axis-len(n.Shape), m.keepAxis))
	case ir.Call:
		if m.varies[n] {
			return call("_join", m.components(n))
		} else if m.batched {
			return call("_join", m.components(n)).then("[0]")
		}
		return call("np.array", m.components(n), primary("np.float32"))
	}
	return m.elementwise(n)
}

// aligned spells an operand so that it broadcasts against a result: a batch axis must stay in front.
func (m *method) aligned(arg *ir.Node, rank int) expr {
	if missing := rank - len(arg.Shape); m.varies[arg] && missing > 0 {
		return m.array(arg).then("[:" + strings.Repeat(", None", missing) + "]")
	}
	return m.array(arg)
}

// shapeOf spells a shape, with the batch in front if the value has one.
func (m *method) shapeOf(shape ir.Shape, varies bool) []string {
	if varies {
		return append([]string{"batch"}, integers(shape)...)
	}
	return integers(shape)
}

func (m *method) reshape(n *ir.Node, shape ir.Shape) expr {
	return m.array(n).then(".reshape(" + strings.Join(m.shapeOf(shape, m.varies[n]), ", ") + ")")
}

// expand spells an operand with the whole shape of a result.
func (m *method) expand(arg, result *ir.Node) expr {
	if slices.Equal(arg.Shape, result.Shape) && m.varies[arg] == m.varies[result] {
		return m.array(arg)
	}
	return call(m.module+".broadcast_to", m.aligned(arg, len(result.Shape)), primary(tuple(m.shapeOf(result.Shape, m.varies[result]))))
}

func (m *method) elementwise(n *ir.Node) expr {
	if n.Op == ir.Select && m.isPlain(n.Args[0]) {
		return choice(m.plain(n.Args[0]), m.expand(n.Args[1], n), m.expand(n.Args[2], n))
	}
	if n.Op == ir.Select && m.varies[n.Args[0]] && n.Args[1].Op == ir.Broadcast && n.Args[2].Op == ir.Concat && m.uses[n.Args[2]] == 1 && m.varies[n.Args[2]] &&
		slices.Equal(n.Args[2].Shape, n.Shape) && n.DType == ir.Float32 && m.guarded(n.Args[1].Args[0]) && m.guarded(n.Args[2]) {
		return call("_fill", m.aligned(n.Args[0], len(n.Shape)), m.aligned(n.Args[1].Args[0], len(n.Shape)), m.array(n.Args[2]))
	}
	if n.Op == ir.Cast && m.isPlain(n.Args[0]) {
		return m.fromPlain(n.Args[0], ir.Float32)
	}
	operator, isOperator := operators[n.Op]
	args := make([]expr, len(n.Args))
	for i, arg := range n.Args {
		// The libraries broadcast by themselves, if the last operand has the whole shape.
		if last := n.Args[len(args)-1]; arg.Op == ir.Broadcast && last.Op != ir.Broadcast && slices.Equal(last.Shape, n.Shape) {
			arg = arg.Args[0]
		}
		// A lone number can be written out, where the other operand gives the result its shape.
		value, splat := arg.Splat()
		if splat && isOperator && !m.batched && arg.DType == ir.Float32 && arg.Shape.Size() == 1 {
			args[i] = m.scalar(value)
		} else if splat && isOperator && arg.DType != ir.Bool && slices.Equal(n.Args[1-i].Shape, n.Shape) && n.Args[1-i].Op != ir.Broadcast {
			args[i] = expr{literal(arg.DType, value), unary}
		} else {
			args[i] = m.aligned(arg, len(n.Shape))
		}
	}
	switch {
	case isOperator:
		return binary(operator, args[0], args[1])
	case n.Op == ir.Neg:
		return expr{"-" + args[0].at(atom), unary}
	case n.Op == ir.Not:
		return expr{"~" + args[0].at(atom), unary}
	case n.Op == ir.Cast && m.batched:
		return args[0].then(".to(self._precision)")
	case n.Op == ir.Cast:
		return args[0].then(".astype(np.float32)")
	}
	return call(m.function(n.Op), args...)
}

// guarded reports whether a value is finite wherever the stage's checks hold.
func (m *method) guarded(n *ir.Node) bool {
	checked := slices.ContainsFunc(m.stage.Checks, func(check ir.Check) bool { return check.Holds.Op == ir.IsFinite && check.Holds.Args[0] == n })
	moved := n.Op == ir.Concat || n.Op == ir.Reshape
	return checked || n.Finite() || moved && !slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return !m.guarded(arg) })
}

// slice spells a gather's indices as a slice, if they are one that both libraries take.
func (m *method) slice(indices *ir.Node) (string, bool) {
	if start, step, regular := indices.Progression(); regular && step > 0 {
		text := fmt.Sprintf("%d:%d", start, start+step*(len(indices.Data)-1)+1)
		if step > 1 {
			text += ":" + strconv.Itoa(step)
		}
		return text, true
	}
	return "", false
}

func (m *method) gather(n *ir.Node) expr {
	source, indices := n.Args[0], n.Args[1]
	from := m.array(source)
	if len(n.Args) == 3 && from.binds < atom {
		from = m.variable(m.names.Value(source), from)
	}
	var picked expr
	if index, ok := m.slice(indices); ok {
		return from.then(along(n, n.Axis, index, m.varies[n]))
	} else if m.isPlain(indices) {
		at := m.plain(indices).at(sum)
		picked = from.then(along(n, n.Axis, at+" : "+at+" + 1", m.varies[n]))
	} else if m.batched && n.Axis == len(n.Shape)-1 {
		picked = call("_take", from, m.array(indices))
	} else if m.batched || n.Axis == 0 && len(n.Shape) == 1 {
		picked = from.then(along(n, n.Axis, m.array(indices).text, m.varies[n]))
	} else {
		picked = from.then(fmt.Sprintf(".take(%s, %d)", m.array(indices).text, n.Axis))
	}
	if len(n.Args) == 3 {
		return choice(m.plain(n.Args[2]), from, picked)
	}
	return picked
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
	var parts []string
	for _, part := range m.parts(n) {
		e := m.array(part)
		if m.varies[n] && !m.varies[part] {
			e = e.then(".expand(" + strings.Join(m.shapeOf(part.Shape, true), ", ") + ")")
		}
		parts = append(parts, e.text)
	}
	return primary(fmt.Sprintf("%s(%s, %d)", m.concat, tuple(parts), n.Axis-len(n.Shape)))
}

// components spells a node's last axis as a sequence. In NumPy these are Python floats, which are
// far quicker than tiny arrays, with a list of such rows for a rank of 2. In PyTorch they are tensors.
func (m *method) components(n *ir.Node) expr {
	if _, ok := m.rows[n]; ok {
		return m.rows[n]
	}
	var e expr
	switch {
	case n.Op == ir.Call:
		e = m.callHelper(n)
	case m.varies[n] && n.Op == ir.Gather && len(n.Args) == 2 && n.Axis == len(n.Shape)-1 && n.Args[1].Op == ir.Read && n.Args[1].Shape[0] == n.Args[0].Shape[n.Axis] && !m.isPlain(n.Args[1]):
		// Once they are apart, components are reordered for nothing.
		if slot := n.Args[1].Slot; m.lists[slot] == "" {
			m.lists[slot] = "self._" + m.attributes.Take(m.slots[slot]+"_list")
		}
		parts := m.components(n.Args[0])
		if m.uses[n.Args[0]] == 1 { // otherwise they have a variable already
			parts = m.variable(m.names.Value(n.Args[0])+" parts", parts)
		}
		e = primary(fmt.Sprintf("[%s[part] for part in %s]", parts.text, m.lists[n.Args[1].Slot]))
	case !m.batched && n.Op == ir.Gather && len(n.Shape) == 1 && m.isPlain(n.Args[1]):
		e = primary("(" + m.array(n.Args[0]).then(".item("+m.plain(n.Args[1]).text+")").text + ",)")
	case m.varies[n]:
		e = call("_split", m.array(n))
	case m.batched:
		e = call("_split", m.array(n).then("[None]"))
	case n.Op == ir.Const && len(n.Shape) == 1:
		e = primary(tuple(lists.Map(n.Data, func(v float64) string { return literal(n.DType, v) })))
	default:
		e = m.array(n).then(".tolist()")
	}
	if n.Op != ir.Const && m.uses[n] > 1 || n.Op == ir.Call && (n.Name != "" || len(e.text) > longestInline) {
		e = m.variable(m.names.Value(n)+" parts", e)
	}
	m.rows[n] = e
	return e
}

func (m *method) callHelper(n *ir.Node) expr {
	var args []expr
	var loopVariables, sources []string
	operands := lists.Map(n.Args, m.components)
	// A comprehension is a scope of its own, so each can use the same variables.
	inner := emit.NewNamer(m.locals)
	for i, arg := range n.Args {
		e := operands[i]
		switch {
		case len(arg.Shape) > 2:
			m.unsupported = fmt.Errorf("the Python back end cannot apply %s to a value of rank %d", n.Func.Name, len(arg.Shape))
		case m.batched || len(arg.Shape) == 1:
		case arg.Shape[0] < n.Shape[0]:
			e = e.then("[0]")
		default:
			row := inner.Take(n.Func.Params[i].Name + "_row")
			loopVariables, sources, e = append(loopVariables, row), append(sources, e.text), primary(row)
		}
		args = append(args, e)
	}
	result := call("_"+n.Func.Name, args...)
	switch len(sources) {
	case 0:
		return result
	case 1:
		return primary(fmt.Sprintf("[%s for %s in %s]", result.text, loopVariables[0], sources[0]))
	}
	return primary(fmt.Sprintf("[%s for %s in zip(%s)]", result.text, strings.Join(loopVariables, ", "), strings.Join(sources, ", ")))
}

// bases lists the nodes whose memory a node's array may share.
func (m *method) bases(n *ir.Node) []*ir.Node {
	sliced := false
	if n.Op == ir.Gather {
		_, sliced = m.slice(n.Args[1])
	}
	switch {
	case n.Op == ir.Reshape, n.Op == ir.Broadcast, n.Op == ir.Gather && (sliced || len(n.Args) == 3 || m.isPlain(n.Args[1])):
		return m.bases(n.Args[0])
	case n.Op == ir.Select && m.isPlain(n.Args[0]):
		return slices.Concat(m.bases(n.Args[1]), m.bases(n.Args[2]))
	}
	return []*ir.Node{n}
}

// sharesWith reports whether a node's array may share memory with a node of one of the ops, or with another root.
func (m *method) sharesWith(n *ir.Node, others []*ir.Node, ops ...ir.Op) bool {
	return slices.ContainsFunc(m.bases(n), func(base *ir.Node) bool {
		return slices.Contains(ops, base.Op) || slices.ContainsFunc(others, func(other *ir.Node) bool { return slices.Contains(m.bases(other), base) })
	})
}

// isPrivate reports whether the caller can be given an output's array itself: nothing else refers to its memory, and no element is repeated.
func (m *method) isPrivate(at int) bool {
	var others []*ir.Node
	for i, output := range m.stage.Outputs {
		if i != at {
			others = append(others, output.Value)
		}
	}
	for _, write := range m.stage.Writes {
		others = append(others, write.Value)
	}
	n := m.stage.Outputs[at].Value
	repeats := slices.ContainsFunc(m.bases(n), func(base *ir.Node) bool { return base.Shape.Size() < n.Shape.Size() || m.varies[base] != m.varies[n] })
	return !repeats && !m.sharesWith(n, others, ir.Input, ir.Read, ir.Const)
}

// written spells the next value of a slot. The caller may reuse the arrays that it passed, so those are copied.
func (m *method) written(write ir.Write) expr {
	if m.holdsPlain(write.Slot) {
		return m.plain(write.Value)
	}
	e := m.array(write.Value)
	if m.batched && !m.bound[write.Slot] && !m.varies[write.Value] {
		return e.then(".expand(" + strings.Join(m.shapeOf(write.Slot.Shape, true), ", ") + ")")
	}
	if m.batched && (write.Slot.Lasts || m.stage.ID == ir.Prime) && write.Slot.DType == ir.Float32 {
		e = e.then(".detach()")
	}
	if m.stage.ID != ir.Bind && m.sharesWith(write.Value, nil, ir.Input) {
		return e.then(m.copyOf)
	}
	return e
}
