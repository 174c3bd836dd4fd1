package ir

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Named gives a node a name, unless it has one. A back end may keep a named value in a variable of its own.
// A constant whose elements are all the same takes the name only as a hint, as unrelated uses may share it.
func Named(n *Node, name string) *Node {
	if _, splat := n.Splat(); splat {
		return Hinted(n, name)
	}
	if n.Name == "" {
		n.Name = name
	}
	return n
}

// Hinted says what to call a node if a back end needs a variable for it, and the node has no name or another has
// the same. The first hint holds.
func Hinted(n *Node, hint string) *Node {
	if n.hint == "" {
		n.hint = hint
	}
	if n.awaitsHint && hint != "" && hint == n.hint {
		n.unhintedUses--
	}
	n.awaitsHint = false
	return n
}

// sureHint returns a constant's hint if each use of the constant gave it, and else "".
func (n *Node) sureHint() string {
	if n.unhintedUses > 0 {
		return ""
	}
	return n.hint
}

// Names has what generated code calls each value and slot of a program. They are users' text, in snake case where
// they are derived. They differ wherever their meanings can be told apart, but a back end must still make them unique.
type Names struct {
	values map[*Node]string
	slots  map[*Slot]string
}

// Value returns the name of a node. One that is not in the program has only its own Name.
func (names *Names) Value(n *Node) string { return cmp.Or(names.values[n], n.Name, "value") }

// Slot returns the name of a slot.
func (names *Names) Slot(slot *Slot) string { return cmp.Or(names.slots[slot], slot.Name) }

// NameValues names all of a partitioned program. A node keeps the name that lowering gave it. Any other is named
// after its operation, and its source or its purpose: "root_quat_yaw" is the yaw of root_quat, and "gait_product" is
// a product that the term gait needs.
func NameValues(p *Program) *Names {
	namer := &namer{
		Names:    &Names{values: map[*Node]string{}, slots: map[*Slot]string{}},
		carried:  map[*Slot]*Node{},
		sources:  map[*Node]string{},
		purposes: map[*Node]purpose{},
	}
	for _, stage := range p.Stages() {
		namer.findSources(stage)
	}
	for _, stage := range slices.Backward(p.Stages()) {
		namer.findPurposes(stage)
	}
	namer.nameTablesAndSlots(p)
	for _, stage := range p.Stages() {
		namer.nameLocals(stage, p.Funcs)
	}
	return namer.Names
}

type namer struct {
	*Names
	// carried gives the value in each slot that Partition made.
	carried map[*Slot]*Node
	// sources gives the nearest name among the values that a node is computed from, and its own if it has one.
	sources  map[*Node]string
	purposes map[*Node]purpose
}

// purpose is the nearest name among the values that are computed from a node.
type purpose struct {
	name string
	// isWhole tells that the node is that value, and not only a step towards it.
	isWhole bool
}

// origin looks through the slots that carry a value from an earlier stage.
func (m *namer) origin(n *Node) *Node {
	for m.carried[n.Slot] != nil {
		n = m.carried[n.Slot]
	}
	return n
}

// given returns the name that a node has before any is derived, or "".
func (m *namer) given(n *Node) string {
	n = m.origin(n)
	if value, splat := n.Splat(); splat {
		return splatName(n, value)
	}
	switch name := cmp.Or(n.Name, n.hint); {
	case name != "":
		return name
	case n.Op == Input:
		return n.Port.Name
	case n.Op == Read:
		return n.Slot.Name
	}
	return ""
}

// splatName names a constant after its one value, unless all of its uses agree on its meaning. Zeros and ones
// are clearest as what they are.
func splatName(n *Node, value float64) string {
	if n.sureHint() != "" && value != 0 && value != 1 {
		return n.hint
	}
	var name string
	switch n.DType {
	case Bool:
		name = fmt.Sprint("all_", value != 0)
	case Float32:
		name = "float_" + strconv.FormatFloat(value, 'g', -1, 32)
	default:
		name = fmt.Sprintf("int_%.0f", value)
	}
	name = strings.NewReplacer(".", "_", "-", "minus_", "+", "").Replace(name)
	if slices.Equal(n.Shape, Shape{1}) {
		return name
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(n.Shape), "[]"), " ", "_by_")
	if n.DType == Float32 && value == 0 {
		return "zeros_" + shape
	}
	return name + "_of_shape_" + shape
}

// subject returns the operand that says most about a node.
func subject(n *Node) *Node {
	operands := n.Args
	switch n.Op {
	case Gather:
		operands = operands[:1]
	case Select:
		operands = operands[1:]
	}
	varying := slices.IndexFunc(operands, func(operand *Node) bool { return operand.Op != Const })
	return operands[max(varying, 0)]
}

func (m *namer) findSources(stage *Stage) {
	for _, n := range Order(stage.Roots()...) {
		switch origin := m.origin(n); {
		case m.given(n) != "":
			m.sources[n] = m.given(n)
		case origin != n:
			m.sources[n] = m.sources[origin]
		case n.Args != nil:
			m.sources[n] = m.sources[subject(n)]
		}
	}
	for _, write := range stage.Writes {
		if write.Slot.isCarrier {
			m.carried[write.Slot] = write.Value
		}
	}
}

// findPurposes works from the last use of each node to the first, so that the first has the last word.
func (m *namer) findPurposes(stage *Stage) {
	serve := func(n *Node, p purpose) {
		if p.isWhole || !m.purposes[n].isWhole {
			m.purposes[n] = p
		}
	}
	for _, check := range stage.Checks {
		name := strings.TrimPrefix(strings.TrimPrefix(check.Subject, "the "), "a ")
		for _, n := range check.Nodes() {
			serve(n, purpose{name: name})
		}
	}
	for _, write := range stage.Writes {
		if !write.Slot.isCarrier {
			serve(write.Value, purpose{name: "next_" + write.Slot.Name, isWhole: true})
		}
	}
	for _, output := range stage.Outputs {
		serve(output.Value, purpose{name: output.Port.Name, isWhole: true})
	}
	for _, n := range slices.Backward(Order(stage.Roots()...)) {
		served := m.purposes[n]
		if carried := m.carried[n.Slot]; carried != nil {
			serve(carried, purpose{name: served.name})
		}
		if name := m.given(n); name != "" {
			served = purpose{name: name, isWhole: true}
		}
		served.isWhole = served.isWhole && (n.Op == Reshape || n.Op == Broadcast)
		for _, arg := range n.Args {
			serve(arg, served)
		}
	}
}

// resultWords has a word for the result of each primitive whose own name will not do.
var resultWords = map[Op]string{
	Neg: "negated", IsFinite: "is_finite", Not: "negated", Cast: "as_float",
	Add: "sum", Sub: "difference", Mul: "product", Div: "ratio", Mod: "remainder", Pow: "power",
	Min: "capped", Max: "raised",
	Less: "test", LessEqual: "test", Equal: "test", And: "both", Or: "either", Select: "choice",
	Gather: "picked", Concat: "joined", Reshape: "reshaped", Broadcast: "repeated", Sum: "total",
}

func resultWord(n *Node) string {
	switch {
	case n.Op == Call:
		return n.Func.Name
	case n.Op == Min && n.Args[0].Op == Max:
		return "clipped"
	case n.DType == Int64 && (n.Op == Const || n.Op == Gather):
		return "indices"
	case n.Op == Const:
		return "numbers"
	}
	return cmp.Or(resultWords[n.Op], string(n.Op))
}

// candidates lists the names that fit a node, best first.
func (m *namer) candidates(n *Node) []string {
	served, word := m.purposes[n], "_"+resultWord(n)
	if name := m.given(n); name != "" {
		if n.Op == Const {
			return []string{name, name + "_for_" + served.name}
		}
		return []string{name, cmp.Or(n.hint, name), name + word, name + "_for_" + served.name}
	}
	var names []string
	if served.isWhole {
		names = append(names, served.name)
	}
	if n.Op == Const {
		return append(names, served.name+word)
	}
	fromSource, forPurpose := m.sources[n]+word, served.name+word
	if m.given(subject(n)) != "" {
		return append(names, fromSource, forPurpose, fromSource+"_for_"+served.name)
	}
	return append(names, forPurpose, fromSource, fromSource+"_for_"+served.name)
}

// namespace has the names that are in use, without the case and the punctuation that languages spell differently.
type namespace map[string]bool

var punctuation = strings.NewReplacer("_", "", ".", "", " ", "", "/", "")

// take returns the first candidate that is free, or else the first.
func (taken namespace) take(candidates ...string) string {
	for _, name := range candidates {
		if key := punctuation.Replace(strings.ToLower(name)); !taken[key] {
			taken[key] = true
			return name
		}
	}
	return candidates[0]
}

// carrierPrefixes tell a slot that carries a value from the table or the state of the same name.
var carrierPrefixes = map[StageID]string{Bind: "bound_", Observe: "observed_", Act: "committed_"}

// nameTablesAndSlots names what all stages share. Some languages have both in one namespace.
func (m *namer) nameTablesAndSlots(p *Program) {
	taken := namespace{}
	for _, slot := range p.Slots {
		if !slot.isCarrier {
			m.slots[slot] = taken.take(slot.Name, cmp.Or(slot.Hint, slot.Name))
		}
	}
	for _, stage := range p.Stages() {
		for _, n := range Order(stage.Roots()...) {
			if n.Op == Const && m.values[n] == "" {
				m.values[n] = taken.take(m.candidates(n)...)
			}
		}
	}
	for _, stage := range p.Stages() {
		for _, write := range stage.Writes {
			if !write.Slot.isCarrier {
				continue
			}
			plain := m.candidates(m.origin(write.Value))
			prefixed := carrierPrefixes[stage.ID] + plain[0]
			m.slots[write.Slot] = taken.take(slices.Insert(plain, 1, prefixed)...)
		}
	}
}

// nameLocals lets the nodes choose first that are most likely to get a variable.
func (m *namer) nameLocals(stage *Stage, helpers []*Func) {
	taken := namespace{}
	for _, port := range stage.Inputs {
		taken.take(port.Name)
	}
	for _, helper := range helpers {
		taken.take(helper.Name)
	}
	nodes, uses := Order(stage.Roots()...), Uses(stage.Roots()...)
	rank := func(n *Node) int {
		switch {
		case n.Name != "":
			return 0
		case n.hint != "":
			return 1
		case uses[n] > 1:
			return 2
		case n.Op != Reshape && n.Op != Broadcast:
			return 3
		}
		return 4
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return rank(a) - rank(b) })
	for _, n := range nodes {
		switch n.Op {
		case Const:
		case Input:
			m.values[n] = n.Port.Name
		case Read:
			m.values[n] = m.Slot(n.Slot)
		default:
			m.values[n] = taken.take(m.candidates(n)...)
		}
	}
}
