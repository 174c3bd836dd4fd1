package python

import (
	"maps"
	"slices"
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
	scope
	stage *ir.Stage
	uses  map[*ir.Node]int
	// varies marks the nodes that depend on a tick, in a pure library. In a batch, they have its axis.
	varies map[*ir.Node]bool
	ports  map[*ir.Port]expr
	// rounded marks the nodes that a compiler must round just as they are written.
	rounded map[*ir.Node]bool
	// places holds the results of framePlaces.
	places map[repetition]expr
	// large lists the variables that hold large arrays.
	large []string
	// usesBatch tells that the body reads the variable batch, which is the number of environments.
	usesBatch bool
}

// scope holds a block's variables, and each form of the nodes that have been spelt so far.
type scope struct {
	locals               *emit.Namer
	arrays, plains, rows map[*ir.Node]expr
}

func newScope() scope {
	return scope{
		locals: emit.NewNamer(emit.NewNamer(nil, keywords...)),
		arrays: map[*ir.Node]expr{},
		plains: map[*ir.Node]expr{},
		rows:   map[*ir.Node]expr{},
	}
}

// inner returns a scope that sees all of this one, and changes none of it.
func (s scope) inner() scope {
	return scope{emit.NewNamer(s.locals), maps.Clone(s.arrays), maps.Clone(s.plains), maps.Clone(s.rows)}
}

func (c *class) newMethod(stage *ir.Stage) *method {
	m := &method{
		class:  c,
		stage:  stage,
		scope:  newScope(),
		uses:   ir.Uses(stage.Roots()...),
		varies: map[*ir.Node]bool{},
		ports:  map[*ir.Port]expr{},
		places: map[repetition]expr{},
	}
	if c.pure && stage.ID != ir.Bind {
		for _, n := range ir.Order(stage.Roots()...) {
			perEnvironment := n.Op == ir.Input || n.Op == ir.Read && !c.bound[n.Slot]
			inherits := slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return m.varies[arg] })
			m.varies[n] = perEnvironment || inherits
		}
	}
	return m
}

const (
	// longestInline keeps lines short.
	longestInline = 60
	// longestStatement is what the indentation of a method's body leaves of a line.
	longestStatement = 120 - 2*len(indent)
)

// keep gives a value a variable if it has a name, is used again, or would make a long line.
func (m *method) keep(n *ir.Node, e expr) expr {
	deserves := m.uses[n] > 1 || n.Name != "" || n.Note != "" || len(e.text) > longestInline
	if e.trivial || n.Op == ir.Const || !deserves {
		return e
	}
	if n.Note != "" && n.Note != n.Name {
		m.text.Line("%s", comment(n.Note))
	}
	kept := m.variable(m.names.Value(n), e)
	if n.Shape.Size() >= largeArray {
		m.large = append(m.large, kept.text)
	}
	return kept
}

func (m *method) variable(wanted string, e expr) expr {
	name := m.locals.Take(words.Snake(wanted))
	firstLine, _, _ := strings.Cut(e.text, "\n")
	if e.binds < atom && len(name)+len(" = ")+len(firstLine) > longestStatement {
		e = e.onOwnLines()
	}
	m.text.Line("%s = %s", name, e)
	return ident(name)
}

func (m *method) leaf(n *ir.Node) expr {
	if n.Op == ir.Input {
		return m.ports[n.Port]
	}
	e := ident(m.slotRef(n.Slot))
	e.readsSlot = !m.bound[n.Slot]
	return e
}

// shapeOf spells a shape, with the batch in front if the value has one.
func (m *method) shapeOf(shape ir.Shape, varies bool) []string {
	if varies && m.batched {
		return append([]string{m.batch()}, emit.Integers(shape)...)
	}
	return emit.Integers(shape)
}

func (m *method) hasBatch(n *ir.Node) bool { return m.batched && m.varies[n] }

// function spells one of the module that computes a node.
func (m *method) function(n *ir.Node, name string) string {
	if m.eagerModule != "" && !m.varies[n] {
		return m.eagerModule + "." + name
	}
	return m.module + "." + name
}

// batch spells the number of environments.
func (m *method) batch() string {
	m.usesBatch = true
	return "batch"
}

// forEveryEnvironment makes an array that no tick changes like one that varies.
func (m *method) forEveryEnvironment(e expr, shape ir.Shape) expr {
	if !m.batched {
		return call(m.module+".asarray", e)
	}
	return e.then(".expand(%s)", commas(m.shapeOf(shape, true)))
}

func isPlain(dtype ir.DType, shape ir.Shape) bool { return dtype != ir.Float32 && shape.Size() == 1 }

func (m *method) isPlain(n *ir.Node) bool { return isPlain(n.DType, n.Shape) && !m.varies[n] }

func (m *method) plain(n *ir.Node) expr {
	if _, ok := m.plains[n]; !ok {
		m.plains[n] = m.keep(n, m.computePlain(n))
	}
	return m.plains[n]
}

// plainOps are the primitives, besides the operators, that need no array.
var plainOps = []ir.Op{ir.Const, ir.Input, ir.Read, ir.Reshape, ir.Not, ir.Select, ir.Min, ir.Max}

// computesPlainly reports whether Python's own operators give a node.
func (m *method) computesPlainly(n *ir.Node) bool {
	_, isOperator := operators[n.Op]
	return (isOperator || slices.Contains(plainOps, n.Op)) && m.isPlain(n) && every(n.Args, m.isPlain)
}

func every(nodes []*ir.Node, holds func(*ir.Node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n *ir.Node) bool { return !holds(n) })
}

var plainTypes = map[ir.DType]string{ir.Bool: "bool", ir.Int64: "int", ir.Uint8: "int"}

func (m *method) computePlain(n *ir.Node) expr {
	if !m.computesPlainly(n) {
		return call(plainTypes[n.DType], m.computeArray(n).then(".item()"))
	}
	args := lists.Map(n.Args, m.plain)
	switch n.Op {
	case ir.Const:
		return number(n.DType, n.Data[0])
	case ir.Input, ir.Read:
		return m.leaf(n)
	case ir.Reshape:
		return args[0]
	case ir.Not:
		return compose(logicalNot, "not %s", args[0].at(logicalNot))
	case ir.And:
		return binary(operator{"and", logicalAnd}, args[0], args[1])
	case ir.Or:
		return binary(operator{"or", logicalOr}, args[0], args[1])
	case ir.Select:
		return choice(args[0], args[1], args[2])
	case ir.Min, ir.Max:
		return call(string(n.Op), args...)
	}
	return binary(operators[n.Op], args[0], args[1])
}
