package lower

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// pose places a body. A nil quat is no rotation.
type pose struct {
	quat *ir.Node
	// offset is the body's origin less the root's, and spin its angular velocity less the
	// root's. They are functions so that signals are read only when they are wanted.
	offset, spin func() *ir.Node
}

// pose walks from the root down to a body. The result is in the frame that root.quat turns into.
func (s *sensors) pose(body string, root pose, field string) pose {
	robot := s.Contract.Robot
	bodies := contract.ByName(robot.Bodies)
	var chain []*pb.Body
	for at := bodies[body]; at != nil; at = bodies[at.Parent] {
		chain = append(chain, at)
		s.RobotRead[RobotPart{BodyPart, at.Name}] = true
	}
	joints := map[string]*pb.Joint{} // by the body that each moves
	for _, joint := range robot.Joints {
		joints[joint.Body] = joint
	}
	// A link without a joint is taken as fixed, which is safe only if no joint is unaccounted for.
	fixed := slices.IndexFunc(chain, func(link *pb.Body) bool { return joints[link.Name] == nil })
	if unplaced := joints[""]; fixed >= 0 && unplaced != nil {
		failWith("give the joint that moves it a body and an axis. If it is fixed, give those to every joint",
			finding.Anchor, finding.Path("robot.bodies", chain[fixed].Name),
			"%s needs to know whether this body moves, and %q does not say which body it moves", field, unplaced.Name)
	}
	zero := func() *ir.Node { return s.b.Floats(0, 0, 0) }
	at := pose{quat: root.quat, offset: zero, spin: zero}
	for _, link := range slices.Backward(chain) {
		at = s.descend(at, link, joints[link.Name], field)
	}
	return at
}

// descend gives the pose of a body from that of its parent. joint is nil for a fixed link.
func (s *sensors) descend(parent pose, body *pb.Body, joint *pb.Joint, field string) pose {
	rotation := ir.Named(s.b.Floats(body.QuatWxyz...), body.Name+"_rotation")
	child := pose{quat: s.compose(parent.quat, rotation), spin: parent.spin}
	placed := func() *ir.Node {
		origin := ir.Named(s.b.Floats(body.Pos...), body.Name+"_origin")
		return s.b.Apply(ir.Add, parent.offset(), s.rotated(parent.quat, origin))
	}
	child.offset = placed
	if joint == nil {
		return child
	}
	axis := ir.Named(s.b.Floats(joint.Axis...), axisName(joint))
	atZero := child.quat
	alongAxis := func(signal string) *ir.Node {
		return s.b.Apply(ir.Mul, s.rotated(atZero, axis), s.standard(signal, field, joint.Name))
	}
	if joint.Type == pb.Joint_PRISMATIC {
		child.offset = func() *ir.Node { return s.b.Apply(ir.Add, placed(), alongAxis(contract.JointPos)) }
		return child
	}
	angle := s.standard(contract.JointPos, field, joint.Name)
	if along := slices.Index(joint.Axis, 1); along >= 0 && !isIdentity(atZero) {
		child.quat = s.call("turn_"+xyz[along], atZero, angle)
	} else {
		child.quat = s.compose(atZero, ir.Named(s.call("axis_angle", axis, angle), joint.Name+"_turn"))
	}
	ir.Named(child.quat, body.Name+"_quat")
	child.spin = func() *ir.Node { return s.b.Apply(ir.Add, parent.spin(), alongAxis(contract.JointVel)) }
	return child
}

func axisName(joint *pb.Joint) string {
	if i := slices.Index(joint.Axis, 1); i >= 0 {
		return xyz[i] + "_axis"
	}
	return joint.Name + "_axis"
}

func isIdentity(quat *ir.Node) bool {
	return quat == nil || quat.Op == ir.Const && slices.Equal(quat.Data, []float64{1, 0, 0, 0})
}

// compose is the product of two rotations, of which the second is not nil.
func (l *lowering) compose(outer, inner *ir.Node) *ir.Node {
	switch {
	case isIdentity(outer):
		return inner
	case isIdentity(inner):
		return outer
	}
	return l.call("quat_mul", outer, inner)
}

func (l *lowering) rotated(quat, vector *ir.Node) *ir.Node {
	if isIdentity(quat) || isZero(vector) {
		return vector
	}
	return l.call("rotate", quat, vector)
}

// bodyPose gives a body's pose in the world, or in the root's frame. A fixed base is at the world's origin.
func (s *scope) bodyPose(body string, inWorld bool) (at pose, frame string) {
	robot := s.Contract.Robot
	if bodies := append(contract.Names(robot.Bodies), robot.Root); !slices.Contains(bodies, body) {
		s.failWith(finding.Suggest(body, bodies), finding.UnknownName, "the robot has no body %q", body)
	}
	if !inWorld {
		return s.sensors().pose(body, pose{}, s.field), robot.Root
	}
	if !robot.FixedBase {
		at.quat = s.sensors().standard(contract.RootQuat, s.field)
	}
	return s.sensors().pose(body, at, s.field), contract.World
}

func (s *scope) bodyQuat(body string, inWorld bool) value {
	at, frame := s.bodyPose(body, inWorld)
	return value{node: cmp.Or(at.quat, s.b.Floats(1, 0, 0, 0)), kind: quaternion, frame: body, to: frame}
}

func (s *scope) bodyPos(body string, inWorld bool) value {
	at, frame := s.bodyPose(body, inWorld)
	position := at.offset()
	if inWorld && !s.Contract.Robot.FixedBase {
		position = s.b.Apply(ir.Add, s.sensors().standard(contract.RootPos, s.field), position)
	}
	return value{node: ir.Named(position, body+"_pos"), labels: xyz, unit: "m", frame: frame}
}

func (s *scope) anchor() string {
	if s.Contract.Robot.Anchor == "" {
		failWith("write the name of a body", finding.Anchor, "robot.anchor",
			"not stated: which body is the anchor that %s uses?", s.field)
	}
	s.RobotRead[AnchorPart] = true
	return s.Contract.Robot.Anchor
}

// Kinematics builds a program whose Observe gives the position of each body in placed, and then the wxyz
// orientation of each in turned. The deployment takes the place of the contract's.
func Kinematics(c *pb.Contract, deployment *pb.Deployment, placed, turned []string) (*Controller, finding.List) {
	robotAlone := &pb.Contract{
		Robot:      c.Robot,
		ControlHz:  c.ControlHz,
		Action:     &pb.Action{},
		Training:   &pb.Training{},
		Deployment: deployment,
		Signals: []*pb.Signal{
			{Name: contract.JointPos, Type: pb.Signal_PER_JOINT},
			{Name: contract.RootPos, Type: pb.Signal_VECTOR},
			{Name: contract.RootQuat, Type: pb.Signal_QUATERNION},
		},
	}
	l := newLowering(robotAlone, ForTensors)
	observe := l.Program.Observe()
	give := func(v value) {
		port := &ir.Port{DType: ir.Float32, Shape: v.node.Shape}
		observe.Outputs = append(observe.Outputs, ir.Output{Port: port, Value: v.node})
	}
	return l.run(func() {
		s := l.newScope("robot.bodies", observing)
		for _, body := range placed {
			give(s.bodyPos(body, true))
		}
		for _, body := range turned {
			give(s.bodyQuat(body, true))
		}
	})
}
