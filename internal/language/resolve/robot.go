package resolve

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Robot resolves a robot by itself, for a policy with some joints. It is nil if the two do not fit.
func Robot(source *cuetree.Node, policyJoints []string) *pb.Robot {
	r := &resolver{c: &pb.Contract{}}
	r.robot(source, cuetree.Texts(policyJoints))
	if r.List != nil {
		return nil
	}
	return r.c.Robot
}

func (r *resolver) robot(robot, policyJoints *node) {
	r.c.Robot = &pb.Robot{
		Name:      robot.Get("name").String(),
		FixedBase: robot.Get("base").String() == "fixed",
		Root:      robot.Get("root").String(),
		Anchor:    robot.Get("anchor").String(),
	}
	for _, body := range sorted(robot.Get("bodies")) {
		r.c.Robot.Bodies = append(r.c.Robot.Bodies, r.body(body))
	}
	var joints []*pb.Joint
	for _, joint := range sorted(robot.Get("joints")) {
		joints = append(joints, resolveJoint(joint))
	}
	if len(joints) > contract.MaxJoints {
		r.refuse(robot.Get("joints"), finding.TooLarge, "a robot has at most %d joints", contract.MaxJoints)
		return
	}
	r.c.PolicyJoints = r.withoutSlots(policyJoints)
	r.List = append(r.List, contract.JointList(r.c.PolicyJoints, contract.Names(joints), policyJoints.Path)...)
	inPolicy := contract.Positions(r.c.PolicyJoints)
	rank := func(joint *pb.Joint) int {
		if i, ok := inPolicy[joint.Name]; ok {
			return i
		}
		return len(r.c.PolicyJoints)
	}
	slices.SortStableFunc(joints, func(a, b *pb.Joint) int { return rank(a) - rank(b) })
	r.c.Robot.Joints = joints
}

func (r *resolver) body(source *node) *pb.Body {
	return &pb.Body{
		Name:     source.Key,
		Parent:   source.Get("parent").String(),
		Pos:      numbers(source.Get("pos")),
		QuatWxyz: r.rotation(source),
	}
}

func resolveJoint(source *node) *pb.Joint {
	joint := &pb.Joint{
		Name:        source.Key,
		Description: source.Get("description").String(),
		Type:        word[pb.Joint_Type](source.Get("type")),
		Body:        source.Get("body").String(),
		Limits:      interval(source.Get("limits")),
		Effort:      optional(source.Get("effort")),
	}
	joint.Axis, _ = spatial.Normalize(numbers(source.Get("axis")))
	if source.Get("limits").String() == "none" {
		joint.Limits = &pb.Range{}
	}
	return joint
}

// rotation reads the quat_wxyz or rpy of a body or a mount.
func (r *resolver) rotation(owner *node) []float64 {
	quat, rpy := owner.Get("quat_wxyz"), owner.Get("rpy")
	if quat != nil {
		r.idle(rpy, finding.Frame, "quat_wxyz gives the rotation")
		// Model files print quaternions with as few as three digits.
		const slack = 0.01
		unit, length := spatial.Normalize(numbers(quat))
		if math.Abs(length-1) > slack {
			r.refuse(quat, finding.Frame, "the quaternion has length %.4g, not 1", length)
		}
		return unit
	}
	var angles [3]float64
	copy(angles[:], numbers(rpy))
	for _, angle := range angles {
		if math.Abs(angle) > 2*math.Pi {
			r.refuse(rpy, finding.Units, "%g is more than a whole turn", angle).
				WithHint("is it in degrees? Angles are in radians")
		}
	}
	return RollPitchYaw(angles)
}

// RollPitchYaw returns the quaternion that a resolved contract has for an rpy.
func RollPitchYaw(angles [3]float64) []float64 {
	quatWXYZ := spatial.FromRollPitchYaw(angles[0], angles[1], angles[2])
	return spatial.Round(quatWXYZ[:], 12)
}

func (r *resolver) actuators(actuators *node) {
	joints := contract.Names(r.c.Robot.Joints)
	if len(joints) == 0 {
		r.idle(actuators, finding.Gains, "the robot has no joints")
		return
	}
	if actuators == nil {
		r.Add(finding.Gains, "actuators", "not stated: what are the joints' gains and torque limits?").
			WithHint(`write actuators: {q0: ..., kp: ..., kd: ..., effort: ...}. Each may be "unknown"`)
		return
	}
	field := func(name string, kind finding.Kind) []*node {
		return r.perJoint(actuators.Get(name), "actuators."+name, kind, joints, everyJoint)
	}
	q0 := field("q0", finding.DefaultPose)
	mode := field("mode", finding.ActionMode)
	kp, kd := field("kp", finding.Gains), field("kd", finding.Gains)
	// Where an overlay and its base both leave a joint out, the base's limit was the robot's own.
	efforts := actuators.Get("effort")
	cover := everyJoint
	if efforts != nil && efforts.Base != nil {
		cover = someJoints
	}
	before := len(r.List)
	effort := r.perJoint(efforts, "actuators.effort", finding.Gains, joints, cover)
	refused := len(r.List) > before
	var lackingEffort []string
	for i, joint := range r.c.Robot.Joints {
		joint.Q0 = q0[i].Float()
		joint.Q0Unknown = !q0[i].Is(cuetree.Number)
		joint.Mode = word[pb.Joint_Mode](mode[i])
		joint.Kp, joint.Kd = r.stiffness(kp[i], joint, "actuators.kp"), optional(kd[i])
		if effort[i] != nil {
			joint.Effort = optional(effort[i])
		} else if joint.Effort == nil {
			lackingEffort = append(lackingEffort, joint.Name)
		}
	}
	if lackingEffort != nil && !refused {
		r.Add(finding.Gains, "actuators.effort", "not stated: the robot gives no torque limit for %s",
			finding.Some(lackingEffort, 2)).WithHint(`write the limits in N·m, or "unknown"`)
	}
}

// stiffness reads a Kp. A position joint's may be 0 only as "none", since a plain 0 is how a forgotten gain looks.
func (r *resolver) stiffness(source *node, joint *pb.Joint, field string) *float64 {
	if source.String() == "none" {
		return new(0.0)
	}
	kp := optional(source)
	if kp != nil && *kp == 0 && joint.Mode == pb.Joint_POSITION {
		r.Add(finding.Gains, finding.Item(field, joint.Name),
			"Kp is 0 on the position joint %q, so it would not follow its target", joint.Name).
			WithHint(`give its stiffness, change actuators.mode, or write "none" if it has no stiffness on purpose`)
	}
	return kp
}
