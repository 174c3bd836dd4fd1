package lower

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

type kind int

const (
	numbers kind = iota
	truths
	// duration is a time, held as a whole number of ticks so that it never drifts.
	duration
	quaternion
)

const seconds = "s"

var xyz = []string{"x", "y", "z"}

// value is the result of a formula: a row of elements, or one row per future step or per body.
// Its tags catch mistakes that keep every shape valid. An empty tag is unknown, and fits any.
type value struct {
	node *ir.Node
	kind kind
	rows rows
	// labels names the elements of a row, if they have names.
	labels   []string
	perJoint bool
	unit     string
	// frame holds a vector's axes. A quaternion turns vectors from frame into to.
	frame, to string
	// exact is set for a single number that is known exactly.
	exact *big.Rat
	// sums has each element more exactly than the node does, for a clock or a row of constants. See clock.go.
	sums []sum
}

// rows says what each row of a value stands for: a future step, a body, or the frame of some age. A plain row has none.
type rows struct {
	steps  []int64
	bodies []string
	ages   []int
}

func (r rows) count() int { return len(r.steps) + len(r.bodies) + len(r.ages) }

func (r rows) equal(other rows) bool {
	return slices.Equal(r.steps, other.steps) && slices.Equal(r.bodies, other.bodies) &&
		slices.Equal(r.ages, other.ages)
}

func (v value) hasRows() bool { return v.rows.count() > 0 }
func (v value) perBody() bool { return len(v.rows.bodies) > 0 }
func (v value) lastAxis() int { return len(v.node.Shape) - 1 }
func (v value) width() int    { return v.node.Shape[v.lastAxis()] }

func (v value) String() string {
	switch {
	case v.perBody():
		v.rows = rows{}
		return v.String() + " for each body"
	case v.kind == quaternion:
		return "a quaternion"
	case v.width() == 1 && v.kind == truths:
		return "a condition"
	case v.width() == 1:
		return "one number"
	case v.perJoint:
		return fmt.Sprintf("%d per-joint values", v.width())
	}
	return fmt.Sprintf("%d values", v.width())
}

func (s *scope) exactly(number *big.Rat) value {
	return value{node: s.b.Floats(contract.Float(number)), exact: number}
}

// ticks gives a value as a count of ticks, or nil if it is not sure to be one.
func (s *scope) ticks(v value) *ir.Node {
	if v.kind == duration {
		return v.node
	}
	if v.exact == nil {
		return nil
	}
	count := new(big.Rat).Quo(v.exact, s.dt)
	if !count.IsInt() || count.Num().BitLen() > 40 {
		return nil
	}
	return s.b.Ints(int(count.Num().Int64()))
}

// asNumbers gives a condition as 0 or 1, and a duration in seconds.
func (s *scope) asNumbers(v value) value {
	switch v.kind {
	case quaternion:
		const hint = `take its components with quat_as(q, "wxyz") or quat_as(q, "xyzw"), ` +
			"or use rotate, quat_mul or rot6d"
		s.failWith(hint, finding.QuatOrder, "a quaternion is used as plain numbers, so its order would be a guess")
	case truths:
		v.node = s.b.Apply(ir.Cast, v.node)
	case duration:
		s.clocks.differInFloat32 = true
		v.sums = s.countSums(v.node, s.dt, tickBits)
		v.node = s.leaning(s.b.Apply(ir.Mul, s.b.Apply(ir.Cast, v.node), s.b.Floats(contract.Float(s.dt))))
	}
	v.kind = numbers
	return v
}

func (s *scope) asTruths(v value) value {
	if v.kind != truths {
		s.failWith("compare it with something, as in x > 0", finding.Invalid,
			"%s is used where a condition is needed", v)
	}
	return v
}

// sharedRows returns the rows that the values share. Each has those rows or none.
func (s *scope) sharedRows(values ...value) rows {
	var shared rows
	for _, v := range values {
		switch {
		case !v.hasRows() || v.rows.equal(shared):
		case shared.count() == 0:
			shared = v.rows
		case v.rows.ages != nil || shared.ages != nil:
			s.fail(finding.Invalid, "the frames of a history are combined with a value for each future step or body")
		case v.perBody() || shared.bodies != nil:
			s.fail(finding.Invalid,
				"a value for each body is combined with one for each future step, or for other bodies")
		default:
			s.fail(finding.Lookahead, "values at the future steps %v and %v are combined", shared.steps, v.rows.steps)
		}
	}
	return shared
}

// elementwise applies a primitive. The result has the operands' rows and labels, and no other tag.
func (s *scope) elementwise(op ir.Op, operands ...value) value {
	result := value{rows: s.sharedRows(operands...)}
	widest := operands[0]
	nodes := make([]*ir.Node, len(operands))
	for i, v := range operands {
		if v.width() > 1 && widest.width() > 1 && v.width() != widest.width() {
			s.fail(finding.TermSet, "%s cannot be combined with %s", widest, v)
		}
		if v.width() > widest.width() || v.width() == widest.width() && widest.labels == nil {
			widest = v
		}
		nodes[i] = v.node
	}
	if widest.width() > 1 || len(operands) == 1 {
		result.labels, result.perJoint = widest.labels, widest.perJoint
	}
	result.node = s.b.Apply(op, nodes...)
	switch result.node.DType {
	case ir.Bool:
		result.kind = truths
	case ir.Int64:
		result.kind = duration
	}
	return s.follow(op, result, operands)
}

// alike applies a primitive to two values that must be the same sort of quantity, after any condition.
func (s *scope) alike(op ir.Op, a, b value, condition ...value) value {
	s.sameFrame(a.frame, b.frame)
	s.sameUnit(a.unit, b.unit)
	unit, frame := cmp.Or(a.unit, b.unit), cmp.Or(a.frame, b.frame)
	if unit == seconds && s.ticks(a) != nil && s.ticks(b) != nil {
		a, b = value{node: s.ticks(a)}, value{node: s.ticks(b)}
	} else {
		a, b = s.asNumbers(a), s.asNumbers(b)
	}
	result := s.elementwise(op, append(condition, a, b)...)
	if result.kind != truths {
		result.unit, result.frame = unit, frame
	}
	return result
}

func (s *scope) sameUnit(a, b string) {
	if a != "" && b != "" && a != b {
		s.fail(finding.Units, "a value in %s is combined with one in %s", a, b)
	}
}

func (s *scope) sameFrame(a, b string) {
	if a != "" && b != "" && a != b {
		s.failWith("bring them into one frame with rotate or rotate_inverse", finding.Frame,
			"a vector in the frame %q is combined with one in the frame %q", a, b)
	}
}

// pick gives some elements of each row.
func (s *scope) pick(v value, indices ...int) value {
	return value{
		node:     s.b.Pick(v.node, v.lastAxis(), indices...),
		kind:     v.kind,
		rows:     v.rows,
		labels:   elementsAt(v.labels, indices),
		perJoint: v.perJoint,
		unit:     v.unit,
		frame:    v.frame,
		sums:     elementsAt(v.sums, indices),
	}
}

// elementsAt picks from a list, and gives nil for nil.
func elementsAt[T any](items []T, indices []int) (picked []T) {
	if items == nil {
		return nil
	}
	for _, index := range indices {
		picked = append(picked, items[index])
	}
	return picked
}

// restrict cuts a per-joint value to the joints. what names it in a message.
func (s *scope) restrict(v value, joints []string, what string) value {
	if !v.perJoint {
		return v
	}
	positions := contract.Positions(v.labels)
	indices := make([]int, len(joints))
	for i, joint := range joints {
		index, found := positions[joint]
		if !found {
			s.fail(finding.TermSet, "%s has no value for %q", what, joint)
		}
		indices[i] = index
	}
	return s.pick(v, indices...)
}

// clip limits a node by one range for all elements, or one each. An end that is open everywhere costs nothing.
func (l *lowering) clip(n *ir.Node, name string, ranges ...*pb.Range) *ir.Node {
	lows, highs := make([]float64, len(ranges)), make([]float64, len(ranges))
	for i, r := range ranges {
		low, high := contract.Bounds(r)
		lows[i], highs[i] = max(low, -math.MaxFloat32), min(high, math.MaxFloat32)
	}
	if slices.ContainsFunc(lows, func(low float64) bool { return low > -math.MaxFloat32 }) {
		n = l.b.Apply(ir.Max, n, ir.Named(l.b.Floats(lows...), name+"_min"))
	}
	if slices.ContainsFunc(highs, func(high float64) bool { return high < math.MaxFloat32 }) {
		n = l.b.Apply(ir.Min, n, ir.Named(l.b.Floats(highs...), name+"_max"))
	}
	return n
}
