package logs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

func (b *binder) motorOrder() []string {
	if b.contract == nil {
		return nil
	}
	return contract.MotorOrder(b.contract)
}

// resolve names the columns of a series by an order. It gives nil if their numbers differ.
func (b *binder) resolve(order jointOrder, s *series) []string {
	isSlots := s.isOfUnitree()
	var candidates [][]string
	switch {
	case order.word == "":
		candidates = [][]string{order.names}
	case b.contract == nil:
	case order.word == policyOrder:
		candidates = [][]string{b.contract.PolicyJoints, contract.ActionSlots(b.contract.Action)}
	case isSlots:
		candidates = [][]string{contract.SlotOrder(b.contract)}
	default:
		isUnread := func(joint string) bool { return !slices.Contains(b.contract.PolicyJoints, joint) }
		candidates = [][]string{b.motorOrder(), contract.SlotOrder(b.contract), slices.DeleteFunc(b.motorOrder(), isUnread)}
	}
	if at := slices.IndexFunc(candidates, func(names []string) bool { return len(names) == s.width() }); at >= 0 {
		return candidates[at]
	}
	// A bus has more slots than most robots have motors.
	if order.word == motorsOrder && b.contract != nil {
		candidates = [][]string{contract.SlotOrder(b.contract)}
	} else if !isSlots || order.word != "" {
		return nil
	}
	if spare := s.width() - len(candidates[0]); spare > 0 && spare < s.width() {
		return slices.Concat(candidates[0], slices.Repeat([]string{contract.EmptySlot}, spare))
	}
	return nil
}

// settleJoints names the columns of every series that is per joint.
func (b *binder) settleJoints() error {
	var open []*series
	for _, s := range b.series {
		if !b.isPerJoint(s.key) {
			continue
		}
		order := b.statedOrder(s)
		if order.isStated() {
			if err := b.takeOrder(s, order); err != nil {
				return err
			}
		} else if s.joints == nil {
			open = append(open, s)
		}
	}
	if open != nil {
		b.findOrder(open)
	}
	b.checkJointUnit()
	return nil
}

// statedOrder gives the order of a series by the map, the file or the bus.
func (b *binder) statedOrder(s *series) jointOrder {
	switch {
	case s.entry.joints.isStated() || s.joints != nil:
		return s.entry.joints
	case b.given.joints.isStated():
		return b.given.joints
	case len(b.file.joints) == s.width():
		return jointOrder{names: b.file.joints}
	case s.clock != nil && b.isBus(s.stream) && b.motorOrder() != nil:
		return jointOrder{word: motorsOrder}
	}
	return jointOrder{}
}

func (b *binder) takeOrder(s *series, order jointOrder) error {
	names := b.resolve(order, s)
	switch {
	case names != nil:
	case order.word != "" && b.contract == nil:
		return b.refuse(s.entry, "without a contract, the joints must be a list of names")
	case order.word == motorsOrder && b.motorOrder() == nil:
		return b.refuse(s.entry, "the contract does not state its motors: list the joints, or give --deployment")
	default:
		return b.refuse(s.entry, "it has %d columns, which are not as many as the joints %.60s", s.width(), order.text())
	}
	s.joints = nil
	for _, name := range names {
		s.joints = append(s.joints, cmp.Or(b.jointNamed(name), name))
	}
	return nil
}

// findOrder takes one order for numbered columns if the log proves it, and asks otherwise.
func (b *binder) findOrder(open []*series) {
	first := open[0]
	candidates := b.candidateOrders(open)
	if candidates == nil {
		b.askForNames(first)
		return
	}
	order, proof := b.judge(candidates, open)
	doubt := ""
	if proof == "" {
		doubt = "in which order are the joints of " + first.entry.columns[0] + ": motors, policy, or a list of names?"
	} else {
		b.note("took the numbered joints in %s, since %s", order.title(), proof)
	}
	b.set("joints", order.text(), doubt)
	for _, s := range open {
		s.joints = b.resolve(order, s)
	}
}

func (o jointOrder) title() string {
	switch o.word {
	case motorsOrder:
		return "the motors' order"
	case policyOrder:
		return "the policy's order"
	}
	return "the order of the named ones"
}

// candidateOrders lists the different orders that fit all of some series.
func (b *binder) candidateOrders(open []*series) (fitting []jointOrder) {
	orders := []jointOrder{{word: motorsOrder}, {word: policyOrder}}
	if positions := b.find(contract.JointPos); positions != nil && positions.joints != nil {
		orders = append(orders, jointOrder{names: positions.joints})
	}
	for _, order := range orders {
		misfits := slices.ContainsFunc(open, func(s *series) bool { return b.resolve(order, s) == nil })
		isSame := func(other jointOrder) bool { return slices.Equal(b.resolve(other, open[0]), b.resolve(order, open[0])) }
		if !misfits && !slices.ContainsFunc(fitting, isSame) {
			fitting = append(fitting, order)
		}
	}
	return fitting
}

func (b *binder) askForNames(s *series) {
	var order jointOrder
	for i := range s.width() {
		name := "joint" + strconv.Itoa(i)
		if s.isOfUnitree() && s.values[len(s.values)/2][i] == 0 {
			name = contract.EmptySlot
		}
		order.names = append(order.names, name)
	}
	const doubt = `what are the names of the %d joints of %s? Write "-" for a column that is no joint's`
	b.set("joints", order.text(), fmt.Sprintf(doubt, s.width(), s.entry.columns[0]))
}

// checkJointUnit asks about positions that no joint with limits could have in radians.
func (b *binder) checkJointUnit() {
	positions := b.find(contract.JointPos)
	if positions == nil || !b.hasOpenUnit(positions) || contract.HasScale(b.contract.GetDeployment()) {
		return
	}
	known := contract.ByName(b.contract.GetRobot().GetJoints())
	var beyond int
	for i, value := range positions.values[0] {
		limit := 2 * math.Pi
		if positions.joints != nil && known[positions.joints[i]] != nil {
			low, high := contract.Bounds(known[positions.joints[i]].Limits)
			limit = max(limit, -low, high)
		}
		if math.Abs(value) > limit {
			beyond++
		}
	}
	if 5*beyond < positions.width() {
		return
	}
	positions.entry.doubt = "the joints' positions are too large for radians: are they and the targets in degrees?"
	for _, key := range []string{contract.JointPos, contract.JointVel, targetKey, targetVelKey} {
		if s := b.find(key); s != nil && b.hasOpenUnit(s) {
			s.entry.unit = degrees
		}
	}
}

// settleMotorSpace matters only where the deployment changes the hardware's values.
func (b *binder) settleMotorSpace() error {
	if b.given.motorSpace != nil {
		b.header.MotorSpace = *b.given.motorSpace
		return nil
	}
	if b.motorOrder() == nil || !contract.HasRawValues(b.contract) {
		return nil
	}
	b.header.MotorSpace = b.findFunc(func(s *series) bool { return s.clock != nil && b.isBus(s.stream) }) != nil
	if !b.header.MotorSpace {
		b.set("motor_space", "true",
			"are these the hardware's own values, before the deployment's signs, zeros, scales and mounts are applied?")
	}
	return nil
}

// alignJoints gives every series that is per joint the same joints, in the same order.
func (b *binder) alignJoints() error {
	b.header.Joints = []string{}
	var perJoint []*series
	for _, s := range slices.Clone(b.series) {
		if s.joints == nil {
			continue
		}
		err := b.checkJoints(s)
		switch {
		case err == nil:
			perJoint = append(perJoint, s)
		case s.entry.at != nil || s.key == contract.JointPos || s.key == targetKey:
			return err
		default:
			b.note("%s is left out, as it does not have all the joints", s.key)
			b.drop(s)
		}
	}
	if perJoint == nil {
		b.header.Joints = append(b.header.Joints, contract.Names(b.contract.GetRobot().GetJoints())...)
		return nil
	}
	for _, joint := range cmp.Or(b.find(contract.JointPos), perJoint[0]).joints {
		isInAll := !slices.ContainsFunc(perJoint, func(s *series) bool { return !slices.Contains(s.joints, joint) })
		isRead := slices.Contains(b.contract.GetPolicyJoints(), joint)
		if isRead || isInAll && joint != contract.EmptySlot {
			b.header.Joints = append(b.header.Joints, joint)
		}
	}
	for _, s := range perJoint {
		places := contract.Positions(s.joints)
		aligned := make([]float64, len(b.header.Joints))
		for row, values := range s.values {
			for i, joint := range b.header.Joints {
				// Only a command can lack a joint, which the policy then does not drive.
				if place, has := places[joint]; has {
					aligned[i] = values[place]
				}
			}
			s.values[row] = append(values[:0], aligned...)
		}
	}
	return nil
}

// checkJoints refuses a series that names a joint twice, or lacks one that the policy needs.
func (b *binder) checkJoints(s *series) error {
	seen := map[string]bool{}
	for _, joint := range s.joints {
		if seen[joint] && joint != contract.EmptySlot {
			return b.refuse(s.entry, "it has the joint %q twice", joint)
		}
		seen[joint] = true
	}
	needed := b.contract.GetPolicyJoints()
	if slices.Contains(commandKeys, s.key) {
		needed = contract.Names(b.contract.GetAction().GetJoints())
	}
	lacking := slices.DeleteFunc(slices.Clone(needed), func(joint string) bool { return seen[joint] })
	if len(lacking) > 0 {
		return b.refuse(s.entry, "it has no joint %s", finding.Some(lacking, 4))
	}
	return nil
}
