package onnx

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// reason is why a run failed: the fault's number, or 0, and its joint and value.
type reason struct{ fault, joint, value *ir.Node }

// test is a check, with a truth value for each of its elements that a fault can name.
type test struct {
	holds *ir.Node
	// first is the number of elements in the tests before it.
	first int
}

// judge numbers the checks after the faults so far, and tells whether they all hold. If not, the reason is the first
// element that fails. places gives the caller's index of each joint, and is nil if a fault names no element.
func (t *tick) judge(checks []ir.Check, places []int) (fine *ir.Node, why reason) {
	b := t.b
	var tests []test
	var faults, joints []int
	var values []*ir.Node
	for _, check := range checks {
		holds, value := check.Holds, check.Value
		if value == nil || places == nil {
			holds = t.shortened(holds)
			value, check.Joint = b.Broadcast(b.Floats(0), holds.Shape), nil
		}
		tests = append(tests, test{holds, len(faults)})
		values = append(values, b.Flatten(value))
		for element := range holds.Shape.Size() {
			joint := ir.NoJoint
			if check.Joint != nil {
				joint = places[int(check.Joint.Data[element])]
			}
			faults = append(faults, len(t.faults))
			joints = append(joints, joint)
		}
		t.faults = append(t.faults, check.Message())
	}
	if len(tests) == 0 {
		return b.Truth(true), t.noReason()
	}
	verdicts, elements := t.joinTests(tests)
	// The first element that fails is the one farthest from the end.
	end := len(faults) - 1
	fromEnd := b.Apply(ir.Select, verdicts, b.Ints(0), b.Apply(ir.Sub, b.Ints(end), b.Ints(elements...)))
	failed := b.Apply(ir.Sub, b.Ints(end), b.Reduce(ir.Greatest, fromEnd, 0))
	return b.all(verdicts), reason{
		fault: b.Gather(b.Ints(faults...), 0, failed),
		joint: b.Gather(b.Ints(joints...), 0, failed),
		value: b.Gather(b.Concat(0, values...), 0, failed),
	}
}

func (t *tick) noReason() reason { return reason{t.b.Ints(0), t.b.Ints(ir.NoJoint), t.b.Floats(0)} }

// chooseReason is Select for each part of a reason.
func (t *tick) chooseReason(condition *ir.Node, ifTrue, ifFalse reason) reason {
	return reason{
		fault: t.b.Apply(ir.Select, condition, ifTrue.fault, ifFalse.fault),
		joint: t.b.Apply(ir.Select, condition, ifTrue.joint, ifFalse.joint),
		value: t.b.Apply(ir.Select, condition, ifTrue.value, ifFalse.value),
	}
}

// longestTest is the size up to which a test is joined with the others, element by element.
const longestTest = 1024

// shortened gives one truth value for a long test, such as that of a picture.
func (t *tick) shortened(holds *ir.Node) *ir.Node {
	b := t.b
	excuse, rest := splitExcuse(holds)
	switch {
	case holds.Shape.Size() <= longestTest:
		return holds
	case excuse != nil:
		return b.Apply(ir.Select, excuse, b.Truth(true), t.shortened(rest))
	case holds.Op == ir.IsFinite:
		return b.isBelowOne(b.Apply(ir.Sub, holds.Args[0], holds.Args[0]))
	}
	return b.all(holds)
}

// splitExcuse finds one truth value that lets a whole test pass. It is nil if the test has none.
func splitExcuse(holds *ir.Node) (excuse, rest *ir.Node) {
	if holds.Op == ir.Or && holds.Args[0].Shape.Size() == 1 {
		return holds.Args[0], holds.Args[1]
	}
	return nil, holds
}

// joinTests gives the truth values of all tests as one vector, and which element each is. Tests of a magnitude share
// one comparison, and those that have an excuse are made only without it.
func (t *tick) joinTests(tests []test) (verdicts *ir.Node, elements []int) {
	b := t.b
	var parts, magnitudes, limits, excuses []*ir.Node
	var compared []int
	excused := map[*ir.Node][]test{}
	for _, each := range tests {
		own := ir.Span(each.first, each.first+each.holds.Shape.Size())
		excuse, rest := splitExcuse(each.holds)
		x, limit := t.asMagnitudeTest(each.holds)
		switch {
		case excuse != nil:
			if excused[excuse] == nil {
				excuses = append(excuses, excuse)
			}
			excused[excuse] = append(excused[excuse], test{rest, each.first})
		case x != nil:
			magnitudes = append(magnitudes, b.Flatten(x))
			limits = append(limits, b.Flatten(b.Broadcast(limit, x.Shape)))
			compared = append(compared, own...)
		default:
			parts = append(parts, b.Flatten(each.holds))
			elements = append(elements, own...)
		}
	}
	if magnitudes != nil {
		parts = append(parts, b.Apply(ir.Less, b.Apply(ir.Abs, b.Concat(0, magnitudes...)), b.Concat(0, limits...)))
		elements = append(elements, compared...)
	}
	for _, excuse := range excuses {
		inner, own := t.joinTests(excused[excuse])
		parts = append(parts, b.Apply(ir.Select, b.Flatten(excuse), b.Truth(true), inner))
		elements = append(elements, own...)
	}
	return b.Concat(0, parts...), elements
}

// asMagnitudeTest reads a test as abs(x) < limit, with a constant limit. Both are nil if it is of another kind.
func (t *tick) asMagnitudeTest(holds *ir.Node) (x, limit *ir.Node) {
	if holds.Op == ir.IsFinite {
		return holds.Args[0], t.b.Floats(math.Inf(1))
	}
	if holds.Op != ir.Less || holds.Args[0].Op != ir.Abs || holds.Args[1].Op != ir.Const {
		return nil, nil
	}
	if holds.Args[0].DType != ir.Float32 || !slices.Equal(holds.Args[0].Shape, holds.Shape) {
		return nil, nil
	}
	return holds.Args[0].Args[0], holds.Args[1]
}
