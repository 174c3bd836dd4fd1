package retime

import (
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// model evaluates the formulas around one state on plain numbers, to show how they depend on the length of a tick.
// Each signal is an arbitrary number, and each function of rows has a stand-in that scales as it does.
// A select, a limit or a comparison is not decided by those numbers: each way through them is a branch.
type model struct {
	*declarations
	self string
	// element is the one of self that is looked at.
	element int
	// choices picks the branch, in the order in which they are met.
	choices []choice
	// gaveUp tells that a formula was too involved to follow, and work counts towards that.
	gaveUp bool
	work   int
}

// spend bounds the time that a state takes, as branches multiply.
func (m *model) spend(work int) {
	const most = 1 << 22
	m.work += work
	m.gaveUp = m.gaveUp || m.work > most
}

// readsSelf reports whether a formula uses the state.
func (m *model) readsSelf(e *formula.Expr) bool {
	m.spend(len(m.values))
	return m.reads(e, m.self)
}

type choice struct {
	subject    string
	taken, all int
	// onSelf tells that it is a condition on the state itself.
	onSelf bool
}

// point is where a formula is evaluated. draw picks the signals' values.
type point struct {
	draw      uint32
	state, dt float64
}

// declarations holds what formulas refer to, parsed once.
type declarations struct {
	values, updates map[string]*formula.Expr
	constants       map[string]*pb.Constant
}

func parse(text string) *formula.Expr {
	expr, err := formula.Parse(text)
	if err != nil {
		return &formula.Expr{Kind: formula.Name, Text: text} // none of a valid contract
	}
	return expr
}

func newDeclarations(c *pb.Contract) *declarations {
	d := &declarations{
		values:    map[string]*formula.Expr{},
		updates:   map[string]*formula.Expr{},
		constants: contract.ByName(c.Constants),
	}
	for _, value := range c.Values {
		d.values[value.Name] = parse(value.Formula)
	}
	for _, state := range c.State {
		d.updates[state.Name] = parse(state.Update)
	}
	return d
}

// parts lists those of a formula and of the names that it uses, as far as expand gives their formulas.
func parts(e *formula.Expr, expand func(name string) *formula.Expr) []*formula.Expr {
	all := []*formula.Expr{e}
	seen := map[string]bool{}
	for i := 0; i < len(all); i++ {
		part := all[i]
		all = append(all, part.Args...)
		if part.Kind != formula.Name || seen[part.Text] {
			continue
		}
		seen[part.Text] = true
		if meaning := expand(part.Text); meaning != nil {
			all = append(all, meaning)
		}
	}
	return all
}

// reads reports whether a formula uses a name, itself or through named values.
func (d *declarations) reads(e *formula.Expr, name string) bool {
	used := parts(e, func(name string) *formula.Expr { return d.values[name] })
	return slices.ContainsFunc(used, func(part *formula.Expr) bool {
		return part.Kind == formula.Name && part.Text == name
	})
}

// copied gives the update of a state that is only a copy of other things, and so has no past of its own.
func (d *declarations) copied(name string) *formula.Expr {
	if update := d.updates[name]; update != nil && !d.reads(update, name) {
		return update
	}
	return nil
}

// meaning gives the formula that stands in for a name, or nil.
func (d *declarations) meaning(name string) *formula.Expr {
	if value := d.values[name]; value != nil {
		return value
	}
	return d.copied(name)
}

// branches gives a formula as a function, for each way through it.
func (m *model) branches(e *formula.Expr) iter.Seq[curve] {
	function := func(at point) float64 {
		return (&evaluation{model: m, point: at, known: map[string]float64{}}).of(e)
	}
	return func(yield func(curve) bool) {
		m.choices = nil
		for !m.gaveUp {
			if !yield(function) || !m.nextBranch() {
				return
			}
		}
	}
}

func (m *model) nextBranch() bool {
	for len(m.choices) > 0 {
		last := &m.choices[len(m.choices)-1]
		last.taken++
		if last.taken < last.all {
			return true
		}
		m.choices = m.choices[:len(m.choices)-1]
	}
	return false
}

// choose answers alike wherever a branch meets the same question.
func (m *model) choose(question *formula.Expr, all int, isCondition bool) int {
	subject := question.String()
	m.spend(len(subject))
	at := slices.IndexFunc(m.choices, func(c choice) bool { return c.subject == subject })
	if at >= 0 {
		return m.choices[at].taken
	}
	m.choices = append(m.choices, choice{subject: subject, all: all, onSelf: isCondition && m.readsSelf(question)})
	return 0
}

type evaluation struct {
	*model
	point
	known      map[string]float64
	insideCopy int
}

// arbitrary gives each name a number from 0.3 to 0.9, where every function is defined.
func (v *evaluation) arbitrary(name string) float64 {
	const scatter = 2654435761 // a checksum alone keeps the pattern of like names
	hash := crc32.ChecksumIEEE(fmt.Append(nil, v.draw, name)) * scatter
	return 0.3 + 0.6*float64(hash)/math.MaxUint32
}

func isComparison(e *formula.Expr) bool {
	return e.Kind == formula.Binary && slices.Contains([]string{"<", "<=", ">", ">=", "==", "!="}, e.Text)
}

func (v *evaluation) of(e *formula.Expr) float64 {
	v.spend(1)
	switch {
	case v.gaveUp:
		return math.NaN()
	case e.Kind == formula.Number:
		return contract.Float(e.Value)
	case e.Kind == formula.Name || e.Kind == formula.String:
		return v.named(e)
	case e.Kind == formula.Unary && e.Text == "!":
		return 1 - v.of(e.Args[0])
	case e.Kind == formula.Unary:
		return -v.of(e.Args[0])
	case isComparison(e):
		return float64(v.choose(e, 2, true))
	case e.Kind == formula.Binary || e.Kind == formula.Call:
		return v.applied(e)
	}
	return v.picked(e)
}

func (v *evaluation) named(e *formula.Expr) float64 {
	switch e.Text {
	case v.self:
		// Through a copy, the state would be seen two ticks late.
		v.gaveUp = v.gaveUp || v.insideCopy > 0
		return v.state
	case "dt":
		return v.dt
	case "tick":
		return v.arbitrary("time") / v.dt
	case "pi":
		return math.Pi
	case "true":
		return 1
	case "false":
		return 0
	}
	if constant := v.constants[e.Text]; constant != nil {
		v.spend(len(constant.Values))
		distinct := slices.Compact(slices.Sorted(slices.Values(constant.Values)))
		some := slices.Compact([]float64{distinct[0], distinct[len(distinct)/2], distinct[len(distinct)-1]})
		return some[v.choose(e, len(some), false)]
	}
	if _, ok := v.known[e.Text]; !ok {
		v.known[e.Text] = math.NaN() // for copies that go round in a circle
		v.known[e.Text] = v.declared(e.Text)
	}
	return v.known[e.Text]
}

func (v *evaluation) declared(name string) float64 {
	if value := v.values[name]; value != nil {
		return v.of(value)
	}
	source := v.copied(name)
	if source == nil {
		return v.arbitrary(name)
	}
	v.insideCopy++
	now := v.of(source)
	v.insideCopy--
	// A copy is a tick old, in which time all but a truth value has moved on.
	if now == 0 || now == 1 {
		return now
	}
	return now * (1 - v.dt*v.arbitrary(name))
}

// picked gives some elements of a row. Only the one that is looked at is the same as the row.
func (v *evaluation) picked(e *formula.Expr) float64 {
	whole := v.of(e.Args[0])
	which := e.Text
	at := slices.Index([]string{"x", "y", "z"}, e.Text)
	if e.Kind != formula.Field {
		which = fmt.Sprint(e.Args[1:])
	}
	if e.Kind == formula.Index && e.Args[1].Exact() != nil {
		at = int(contract.Float(e.Args[1].Exact()))
	}
	if at == v.element {
		return whole
	}
	return whole * v.arbitrary(which)
}

var unchangedFunctions = map[string]func(float64) float64{
	"sin": math.Sin, "cos": math.Cos, "asin": math.Asin, "acos": math.Acos, "tanh": math.Tanh,
	"exp": math.Exp, "log": math.Log, "sqrt": math.Sqrt, "abs": math.Abs,
}

// applied gives the result of an operator or a function.
// A rotation stands as a factor, which is 1 if it does not turn.
func (v *evaluation) applied(e *formula.Expr) float64 {
	arg := func(i int) float64 { return v.of(e.Args[i]) }
	if function := unchangedFunctions[e.Text]; function != nil {
		return function(arg(0))
	}
	switch e.Text {
	case "+":
		return arg(0) + arg(1)
	case "-":
		return arg(0) - arg(1)
	case "*", "rotate", "quat_mul":
		return arg(0) * arg(1)
	case "/":
		return arg(0) / arg(1)
	case "pow":
		return math.Pow(arg(0), arg(1))
	case "atan2":
		return math.Atan2(arg(0), arg(1))
	case "min", "max", "clip", "&&", "||":
		return arg(v.choose(e, len(e.Args), false))
	case "select":
		return arg(1 + v.choose(&formula.Expr{Kind: formula.Call, Text: "if", Args: e.Args[:1]}, 2, true))
	case "vec":
		return arg(min(v.element, len(e.Args)-1))
	case "zeros":
		return 0
	case "wrap", "quat_from", "quat_as":
		return arg(0)
	case "about_z":
		return math.Exp(arg(0))
	case "conj":
		return 1 / arg(0)
	case "rotate_inverse":
		return arg(1) / arg(0)
	case "sum", "mean", "greatest", "norm":
		return v.arbitrary(e.Text) * arg(0)
	case "sqnorm":
		return v.arbitrary(e.Text) * math.Pow(arg(0), 2)
	case "dot", "cross":
		return v.arbitrary(e.Text) * arg(0) * arg(1)
	}
	// A state that wraps is the same but for whole periods.
	switch {
	case e.Text == "%" && v.readsSelf(e.Args[0]):
		return arg(0)
	case e.Text == "%":
		return math.Mod(arg(0), arg(1))
	case e.Text == "floor" && v.readsSelf(e.Args[0]):
		return 0
	}
	result := v.arbitrary(e.Text)
	for i := range e.Args {
		result += v.arbitrary(fmt.Sprint(e.Text, i)) * arg(i)
	}
	return result
}
