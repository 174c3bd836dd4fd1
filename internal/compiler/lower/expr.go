package lower

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// maxProgramElements limits the total size of all values in a program.
const maxProgramElements = 1 << 24

// phase is the moment in a tick at which a formula is evaluated. It decides what the formula may see.
type phase int

const (
	initialising phase = iota // a state's initial value
	beforeRead                // the update of a state that is updated before the terms read it
	observing                 // a term
	acting                    // any other update, which also sees the network's outputs
	scoring                   // a reward or a termination
	commanding                // a channel of the command, in Act
	publishing                // the same channel, in Publish
)

// scope is the setting of one formula.
type scope struct {
	*lowering
	// field is the path that a mistake is reported at.
	field    string
	phase    phase
	joints   []string
	steps    []int64
	bodies   []string
	feedback *pb.Feedback
	// history is that of the term, if the formula is one, and historyField its path.
	history      *pb.History
	historyField string
	// priming has outputs be those of the priming run.
	priming bool
	// updating tells that the formula is a state's update.
	updating bool

	// known has the named values that have been evaluated, and expanding those that are being evaluated.
	known     map[string]value
	expanding []string
	// These record which parts of the setting the formula has used.
	usesJoints, usesSteps, usesBodies, usesFeedback bool
}

func (l *lowering) newScope(field string, phase phase) *scope {
	return &scope{
		lowering: l,
		field:    field,
		phase:    phase,
		joints:   l.Contract.PolicyJoints,
		steps:    l.Contract.FutureSteps,
		bodies:   l.Contract.Training.Bodies,
		known:    map[string]value{},
	}
}

// over gives the scope other joints than the policy's, unless there are none.
func (s *scope) over(joints []string) *scope {
	if len(joints) > 0 {
		s.joints = joints
	}
	return s
}

func (s *scope) parse(text string) *formula.Expr {
	expr, err := formula.Parse(text)
	if err != nil {
		s.fail(finding.Syntax, "%.80q is not a formula: %v", text, err)
	}
	return expr
}

func (s *scope) evaluate(text string) value { return s.compile(s.parse(text)) }

func (s *scope) compile(e *formula.Expr) value {
	v := s.compileForm(e)
	s.checkSize(v.node.Shape.Size())
	isNotFinite := func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat32) }
	if v.node.Op == ir.Const && slices.ContainsFunc(v.node.Data, isNotFinite) {
		s.fail(finding.Invalid, "%.80s is never finite", e)
	}
	return v
}

func (s *scope) checkSize(elements int) {
	if elements > contract.MaxElements || s.b.Elements() > maxProgramElements {
		s.fail(finding.TooLarge, "a value may have %d elements, and all of a contract's together %d",
			contract.MaxElements, maxProgramElements)
	}
}

func (s *scope) compileForm(e *formula.Expr) value {
	switch e.Kind {
	case formula.Number:
		return s.exactly(e.Value)
	case formula.Name:
		return s.name(e.Text, s.joints)
	case formula.Unary:
		operand := s.compile(e.Args[0])
		if e.Text == "!" {
			return s.elementwise(ir.Not, s.asTruths(operand))
		}
		if operand.exact != nil {
			return s.arithmetic("-", s.exactly(new(big.Rat)), operand)
		}
		return s.keepingTags(ir.Neg, operand)
	case formula.Binary:
		return s.arithmetic(e.Text, s.compile(e.Args[0]), s.compile(e.Args[1]))
	case formula.Call:
		return s.function(e)
	case formula.Field:
		return s.element(e)
	case formula.Index, formula.Slice:
		return s.slice(e)
	default:
		s.fail(finding.Invalid, "the text %s is used where a value is needed", e)
		return value{}
	}
}

func (s *scope) keepingTags(op ir.Op, operand value) value {
	result := s.elementwise(op, s.asNumbers(operand))
	result.unit, result.frame = operand.unit, operand.frame
	return result
}

func (s *scope) arithmetic(operator string, a, b value) value {
	divides := operator == "/" || operator == "%"
	if divides && b.node.Op == ir.Const && slices.Contains(b.node.Data, 0) {
		s.fail(finding.Invalid, "the formula divides by zero")
	}
	if exact := formula.Arithmetic(operator, a.exact, b.exact); exact != nil {
		result := s.exactly(exact)
		if operator != "/" && (a.unit == "" || b.unit == "" || operator != "*") {
			result.unit = cmp.Or(a.unit, b.unit)
		}
		return result
	}
	switch operator {
	case "&&":
		return s.elementwise(ir.And, s.asTruths(a), s.asTruths(b))
	case "||":
		return s.elementwise(ir.Or, s.asTruths(a), s.asTruths(b))
	case "*":
		return s.product(ir.Mul, a, b)
	case "/":
		return s.product(ir.Div, a, b)
	case "%":
		return s.modulo(a, b)
	case "+":
		return s.alike(ir.Add, a, b)
	case "-":
		return s.alike(ir.Sub, a, b)
	case "<":
		return s.alike(ir.Less, a, b)
	case "<=":
		return s.alike(ir.LessEqual, a, b)
	case ">":
		return s.alike(ir.Less, b, a)
	case ">=":
		return s.alike(ir.LessEqual, b, a)
	case "==":
		return s.alike(ir.Equal, a, b)
	case "!=":
		return s.elementwise(ir.Not, s.alike(ir.Equal, a, b))
	}
	panic("lower: the parser gave the unknown operator " + operator)
}

// product loses the unit, since a bare factor may have one. A scaled vector stays in its frame.
func (s *scope) product(op ir.Op, a, b value) value {
	if a.width() > 1 && b.width() > 1 {
		s.sameFrame(a.frame, b.frame)
	}
	result := s.elementwise(op, s.asNumbers(a), s.asNumbers(b))
	for _, factor := range []value{a, b} {
		if factor.width() == result.width() && (result.width() > 1 || a.frame == "" || b.frame == "") {
			result.frame = cmp.Or(result.frame, factor.frame)
		}
	}
	return result
}

// modulo has the sign of the divisor.
func (s *scope) modulo(a, b value) value {
	if a.kind == duration && b.exact != nil && b.exact.Sign() > 0 && s.ticks(b) != nil {
		return s.alike(ir.Mod, a, b)
	}
	a, b = s.asNumbers(a), s.asNumbers(b)
	whole := s.elementwise(ir.Floor, s.elementwise(ir.Div, a, b))
	return s.alike(ir.Sub, a, s.elementwise(ir.Mul, b, whole))
}

// dottedName spells a name such as ref.joint_pos, or returns "" for any other form.
func dottedName(e *formula.Expr) string {
	if e.Kind == formula.Name {
		return e.Text
	}
	if e.Kind == formula.Field && e.Args[0].Kind == formula.Name {
		return e.Args[0].Text + "." + e.Text
	}
	return ""
}

// dotted is dottedName, but also spells outputs.NETWORK.NAME, as outputs.NETWORK/NAME.
func (s *scope) dotted(e *formula.Expr) string {
	if e.Kind != formula.Field {
		return dottedName(e)
	}
	owner, isOutput := strings.CutPrefix(dottedName(e.Args[0]), outputPrefix)
	if !isOutput {
		return dottedName(e)
	}
	name := contract.TensorName(owner, e.Text)
	network, _ := contract.SplitTensorName(s.Contract, name)
	// A network may share its name with an output, and then this may be one element of that output.
	if network != owner || contract.FindOutput(s.Contract, name) == nil && s.defines(outputPrefix+owner) {
		return ""
	}
	return outputPrefix + name
}

// element compiles x.name: a dotted name, or one element of a value.
func (s *scope) element(e *formula.Expr) value {
	if name := s.dotted(e); name != "" && (s.defines(name) || !s.defines(dottedName(e.Args[0]))) {
		return s.name(name, s.joints)
	}
	// Any joint or body can be named, not only those of the scope.
	name := s.dotted(e.Args[0])
	body := s.bodyNamed(e.Text)
	if s.signals[name].GetPerBody() && body != "" {
		return s.ofOneBody(name, body)
	}
	var whole value
	if _, isJoint := s.jointIndex[e.Text]; isJoint && s.defines(name) {
		whole = s.name(name, []string{e.Text})
	} else {
		whole = s.compile(e.Args[0])
	}
	if whole.perBody() && body != "" {
		return s.pickBody(whole, body)
	}
	if whole.kind == quaternion {
		whole = whole.components()
	}
	at := slices.Index(whole.labels, e.Text)
	if at < 0 {
		hint := finding.Suggest(e.Text, whole.labels)
		if whole.perJoint {
			s.failWith(hint, finding.UnknownJoint, "%s has no joint %q", e.Args[0], e.Text)
		}
		hint = finding.Suggest(e.Text, slices.Concat(whole.labels, whole.rows.bodies))
		s.failWith(hint, finding.UnknownName, "%s has no element %q", e.Args[0], e.Text)
	}
	picked := s.pick(whole, at)
	picked.perJoint = false
	return picked
}

// components gives a quaternion as four plain numbers.
func (v value) components() value {
	return value{node: v.node, rows: v.rows, labels: []string{"w", "x", "y", "z"}}
}

func (s *scope) wholeNumber(e *formula.Expr, low, high int) int {
	number := s.compile(e).exact
	lowest, highest := big.NewRat(int64(low), 1), big.NewRat(int64(high), 1)
	if number == nil || !number.IsInt() || number.Cmp(lowest) < 0 || number.Cmp(highest) > 0 {
		s.fail(finding.Invalid, "%s must be a whole number from %d to %d", e, low, high)
	}
	return int(number.Num().Int64())
}

func (s *scope) slice(e *formula.Expr) value {
	whole := s.compile(e.Args[0])
	if whole.perJoint {
		s.failWith("write x.joint_name, or give the term its own joints", finding.JointOrder,
			"%s picks joints by index", e)
	}
	if whole.kind == quaternion {
		s.failWith("write q.w, q.x, q.y or q.z", finding.QuatOrder,
			"%s picks from a quaternion by index, so its order would be a guess", e)
	}
	start := s.wholeNumber(e.Args[1], 0, whole.width()-1)
	end := start + 1
	if e.Kind == formula.Slice {
		end = whole.width()
	}
	if len(e.Args) == 3 {
		end = s.wholeNumber(e.Args[2], start+1, whole.width())
	}
	return s.pick(whole, ir.Span(start, end)...)
}
