package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// byText computes a value for each joint from that joint's text. Joints with the same text are done together.
// The result has the rows of a chunk if any part does.
func (l *lowering) byText(joints, texts []string, compute func(text string, joints []string) *ir.Node) *ir.Node {
	var distinct []string
	groups := map[string][]string{}
	for i, text := range texts {
		if groups[text] == nil {
			distinct = append(distinct, text)
		}
		groups[text] = append(groups[text], joints[i])
	}
	var parts []*ir.Node
	var grouped []string
	var leading ir.Shape
	for _, text := range distinct {
		part := compute(text, groups[text])
		if len(part.Shape) > 1 {
			leading = part.Shape[:1]
		}
		parts = append(parts, part)
		grouped = append(grouped, groups[text]...)
	}
	for i, text := range distinct {
		parts[i] = l.b.Broadcast(parts[i], slices.Concat(leading, ir.Shape{len(groups[text])}))
	}
	inGroups := contract.Positions(grouped)
	places := make([]int, len(joints))
	for i, joint := range joints {
		places[i] = inGroups[joint]
	}
	return l.b.Pick(l.b.Concat(len(leading), parts...), len(leading), places...)
}

// forJoints evaluates a formula that must give one number, or one for each of the scope's joints. what says in a
// message what it is for.
func (s *scope) forJoints(text, what string) *ir.Node {
	v := s.asNumbers(s.evaluate(text))
	isOfChunk := s.isOfChunk(v)
	if v.width() > 1 && (!v.perJoint || v.width() != len(s.joints)) || v.rows.count() > 1 && !isOfChunk {
		s.failWith(what+" takes one number, or per-joint values", finding.JointOrder,
			"%s gives %s that are not tied to joints by name", text, v)
	}
	if isOfChunk {
		return v.node
	}
	return s.b.Flatten(v.node)
}

// needJoints refuses a per-joint name in a formula that covers no joints.
func (s *scope) needJoints(name string, joints []string) {
	if len(joints) == 0 {
		s.failWith("list them in joints, or pick one as in "+name+".NAME", finding.JointOrder,
			"%s has a value for each joint, and the policy has no joints", name)
	}
}

// onPositionJoints zeroes the elements of velocity and torque joints, whose targets are not positions.
func (l *lowering) onPositionJoints(n *ir.Node, joints []string) *ir.Node {
	return l.b.Apply(ir.Mul, n, l.inMode(pb.Joint_POSITION, joints))
}

// inMode is 1 for the joints that have a mode, and 0 for the others.
func (l *lowering) inMode(mode pb.Joint_Mode, joints []string) *ir.Node {
	return l.perJoint("is_"+contract.Word(mode), joints, func(joint *pb.Joint) float64 {
		if joint.Mode == mode {
			return 1
		}
		return 0
	})
}

func (l *lowering) defaultPose(field string, joints []string) *ir.Node {
	q0 := l.perJoint("q0", joints, func(joint *pb.Joint) float64 {
		if joint.Q0Unknown && joint.Mode == pb.Joint_POSITION {
			failWith("state it in actuators.q0", finding.DefaultPose, field,
				"this needs the default pose, which is not known for %q", joint.Name)
		}
		return joint.Q0
	})
	return l.onPositionJoints(q0, joints)
}

func (l *lowering) measured(from *sensors, field string, joints []string) *ir.Node {
	return l.onPositionJoints(from.standard(contract.JointPos, field, joints...), joints)
}

// startingValues gives what stands in for each driven joint's value from before the reset. field has the texts.
func (l *lowering) startingValues(texts []string, field string) *ir.Node {
	return l.byText(l.driven(), texts, func(text string, joints []string) *ir.Node {
		return l.startingValue(text, field, joints)
	})
}

// startingValue is meant to be read on the reset tick only.
func (l *lowering) startingValue(text, field string, joints []string) *ir.Node {
	field = finding.Item(field, joints[0])
	switch contract.AsWord[pb.Initial](text) {
	case pb.Initial_ZEROS:
		return l.zeros(len(joints))
	case pb.Initial_Q0:
		return l.defaultPose(field, joints)
	case pb.Initial_MEASURED:
		return l.measured(l.observed, field, joints)
	}
	return l.newScope(field, initialising).over(joints).forJoints(text, "a starting value")
}
