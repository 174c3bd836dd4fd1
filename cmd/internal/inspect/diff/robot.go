package diff

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) jointOrder() {
	policy, oldOrder, newOrder := compareNames(d.old.PolicyJoints, d.new.PolicyJoints)
	robot, _, _ := compareNames(contract.Names(d.old.Robot.Joints), contract.Names(d.new.Robot.Joints))
	d.cameOrWent = contract.Positions(slices.Concat(policy.removed, policy.added, robot.removed, robot.added))
	switch {
	case policy.any() && len(policy.removed) == len(policy.added):
		d.add(finding.TermSet, Behavior, at("joints"), "",
			"the policy %s: unless they are only renamed, the network reads and drives other joints", policy)
	case policy.any():
		d.add(finding.TermSet, Weights, at("joints"), "",
			"the policy %s: %d joints become %d", policy, len(d.old.PolicyJoints), len(d.new.PolicyJoints))
	case robot.any():
		where := ", outside the policy"
		if d.eitherHoldsOnly(load.RobotSection) {
			where = ""
		}
		d.add(finding.TermSet, Callers, at("robot.joints"), "",
			"the robot %s%s: every per-joint array changes", robot, where)
	}
	if slices.Equal(oldOrder, newOrder) {
		return
	}
	kind := finding.JointOrder
	text := permutation(oldOrder, newOrder)
	if how := d.wrongMap(newOrder); how != "" {
		kind = finding.DoubleMapping
		text += ", as if the map from the motors were applied " + how
	}
	c := d.add(kind, Behavior, at("joints"), "",
		"%s: no shape shows it, and the old weights would drive the wrong joints", text)
	// A map that is its own inverse, applied twice, is no map at all.
	if kind == finding.DoubleMapping && slices.Equal(newOrder, contract.MotorOrder(d.old.Contract)) {
		c.kind = finding.JointOrder
		c.alternatives = []finding.Kind{kind}
	}
}

// wrongMap says how the map from the motors to the old policy would have to be applied to give an order, or "".
func (d *differ) wrongMap(order []string) string {
	twice, backwards := contract.WrongMaps(d.old.Contract)
	name := func(i int) string { return d.old.PolicyJoints[i] }
	switch {
	case slices.Equal(order, lists.Map(twice, name)):
		return "twice"
	case slices.Equal(order, lists.Map(backwards, name)):
		return "backwards"
	}
	return ""
}

// unexplained reports whether a list lost or gained a joint that the robot and the policy did not.
func (d *differ) unexplained(joints unpaired) bool {
	return slices.ContainsFunc(slices.Concat(joints.removed, joints.added), func(joint string) bool {
		_, explained := d.cameOrWent[joint]
		return !explained
	})
}

// order reports a list of joints that differs otherwise than the policy's own does. An empty one is the policy's.
func (d *differ) order(kind finding.Kind, p place, subject string, older, newer []string) {
	if slices.Equal(older, newer) {
		return
	}
	older, newer = orElse(older, d.old.PolicyJoints), orElse(newer, d.new.PolicyJoints)
	joints, oldOrder, newOrder := compareNames(older, newer)
	follows := func(list []string, s *side) bool {
		_, own, policy := compareNames(list, s.PolicyJoints)
		return len(own) == len(list) && slices.Equal(own, policy)
	}
	switch {
	case d.unexplained(joints):
		d.add(finding.TermSet, classBySize(len(older) == len(newer)), p, subject, "%s", joints)
	case !slices.Equal(oldOrder, newOrder) && (!follows(older, d.old) || !follows(newer, d.new)):
		d.add(kind, Behavior, p, subject,
			"%s: each value goes with another joint than before", permutation(oldOrder, newOrder))
	}
}

// angleBetween measures the rotation from one unit quaternion to another.
func angleBetween(a, b []float64) float64 {
	return spatial.Quaternion(a).AngleTo(spatial.Quaternion(b))
}

func turnedBy(a, b []float64) string {
	return fmt.Sprintf("turned by %.3g°", spatial.Degrees(angleBetween(a, b)))
}

func (d *differ) robot() {
	older, newer := d.old.Robot, d.new.Robot
	fields := d.fields(older, newer, at("robot"), "").except("joints", "bodies").first("anchor")
	lacksBodies := d.old.loaded.Contract.Robot.Bodies == nil || d.new.loaded.Contract.Robot.Bodies == nil
	if lacksBodies && fields.take("root") {
		d.add(finding.MetadataGap, Behavior, at("robot.root"), "",
			"root %s: without the bodies of both sides, it is not known whether that is another body or only another name",
			valuesText(older, newer, "root"))
	}
	fields.first("root").rest()
	bodies := paired(older.Bodies, newer.Bodies, (*pb.Body).GetName, d.body)
	if bodies.any() && len(d.cameOrWent) == 0 {
		d.add(finding.Changed, Callers, at("robot.bodies"), "",
			"the robot's tree of bodies %s: poses may be computed through other bodies", bodies)
	}
	paired(older.Joints, newer.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		// A joint's body and axis come and go with the tree of bodies.
		if bodies.added != nil && a.Body == "" || bodies.removed != nil && b.Body == "" {
			a.Body = b.Body
			a.Axis = b.Axis
		}
		d.joint(a, b)
	})
}

// robotsAlone compares the robots, where a side has nothing else. Which parts a policy reads is then not known.
func (d *differ) robotsAlone() {
	d.old.PolicyJoints, d.new.PolicyJoints = nil, nil
	d.roundings()
	d.jointOrder()
	if !d.bothHoldOnly(load.RobotSection) {
		d.old.Robot.Anchor = d.new.Robot.Anchor
	}
	d.robot()
	var effort shifts
	paired(d.old.Robot.Joints, d.new.Robot.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		effort.note(b.Name, known(a.Effort), known(b.Effort))
	})
	d.report(d.torqueLimit(), effort)
	if d.bothHoldOnly(load.RobotSection) {
		d.deployment()
	}
}

func (d *differ) body(a, b *pb.Body) {
	p := at(finding.Path("robot.bodies", b.Name))
	if differs(a, b, "quat_wxyz") {
		d.add(finding.Frame, Behavior, p, b.Name,
			"%s in its parent: poses that are computed through it change", turnedBy(a.QuatWxyz, b.QuatWxyz))
	}
	d.fields(a, b, p, b.Name).except("quat_wxyz").first("pos").rest()
}

func (d *differ) joint(a, b *pb.Joint) {
	p := at(finding.Path("robot.joints", b.Name))
	if (a.Limits == nil) != (b.Limits == nil) {
		d.add(finding.MetadataGap, Callers, p.field("limits"), b.Name, "the limits are known on one side only")
		a.Limits = b.Limits
	}
	fields := d.fields(a, b, p, b.Name).except("q0", "q0_unknown", "kp", "kd", "effort", "mode", "command")
	if slices.EqualFunc(a.Axis, b.Axis, func(x, y float64) bool { return contract.SameNumber(x, -y) }) {
		fields.firstAs(finding.Sign, "axis")
	}
	fields.first("axis", "body").rest()
}

func unit(joint *pb.Joint) string {
	if joint.GetType() == pb.Joint_PRISMATIC {
		return "m"
	}
	return "rad"
}
