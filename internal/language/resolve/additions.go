package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// addRobot gives the policy's robot the further joints of a deployment's, and the bodies that lead to its IMU.
func (r *resolver) addRobot(whole, imuBody *node) {
	robot := r.c.Robot
	if whole.Get("root").String() != robot.Root || (whole.Get("base").String() == "fixed") != robot.FixedBase {
		r.refuse(whole, finding.Frame, "it needs the same base as the policy's robot, and the same root, %q", robot.Root)
		return
	}
	joints := contract.ByName(robot.Joints)
	for _, source := range sorted(whole.Get("joints")) {
		if r.isElsewhere(joints[source.Key], source, whole) {
			r.refuse(whole, finding.Frame, "it is another robot than the policy's: %q sits or turns otherwise", source.Key)
			return
		}
		if joints[source.Key] == nil {
			joint := resolveJoint(source)
			joint.OfDeployment, joint.Mode = true, pb.Joint_POSITION
			joint.Body, joint.Axis = "", nil
			joint.Command = &pb.Command{Position: "q0", Velocity: "0", Torque: "0", Kp: "kp", Kd: "kd"}
			robot.Joints = append(robot.Joints, joint)
			source.RecordAs(finding.Path("robot.joints", joint.Name), r.sources)
		}
	}
	r.addBodies(whole, imuBody)
}

// isElsewhere compares a joint of the policy's with the deployment's of that name, if both move a body of one name.
// The builds of one robot differ by a centimetre or so.
func (r *resolver) isElsewhere(own *pb.Joint, source, whole *node) bool {
	const mostMetres, leastCosine = 0.03, 0.99
	other := resolveJoint(source)
	body, otherBody := contract.ByName(r.c.Robot.Bodies)[own.GetBody()], whole.Get("bodies").Get(other.Body)
	if body == nil || otherBody == nil || own.Body != other.Body {
		return false
	}
	vector := func(values []float64) (v spatial.Vector) {
		copy(v[:], values)
		return v
	}
	shift := vector(body.Pos).Sub(vector(numbers(otherBody.Get("pos"))))
	isShifted := body.Parent == otherBody.Get("parent").String() && shift.Dot(shift) > mostMetres*mostMetres
	return isShifted || vector(own.Axis).Dot(vector(other.Axis)) < leastCosine
}

// addBodies goes from the IMU's body to the root. Where the policy's robot has a body, it must move in the same way.
func (r *resolver) addBodies(whole, imuBody *node) {
	robot := r.c.Robot
	joints, bodies := contract.ByName(robot.Joints), contract.ByName(robot.Bodies)
	movers, ownMovers := map[string]*node{}, map[string]string{}
	for _, joint := range whole.Get("joints").Items() {
		movers[joint.Get("body").String()] = joint
	}
	for _, joint := range robot.Joints {
		ownMovers[joint.Body] = joint.Name
	}
	const differs = "the two robots differ in how %q moves, and the IMU's pose depends on that"
	const hint = "give the contract's robot the same joints and bodies on the way to the IMU, or none of them"
	seen := map[string]bool{}
	for name := imuBody.String(); whole.Get("bodies").Get(name) != nil && !seen[name]; {
		seen[name] = true
		source := whole.Get("bodies").Get(name)
		body, mover := r.body(source), cmp.Or(movers[name], &node{})
		own, joint := bodies[name], joints[mover.Key]
		switch {
		case own != nil && (own.Parent != body.Parent || ownMovers[name] != mover.Key), own == nil && joint.GetBody() != "":
			r.refuse(imuBody, finding.Frame, differs, name).WithHint(hint)
			return
		case own == nil:
			body.OfDeployment = true
			robot.Bodies = append(robot.Bodies, body)
			source.RecordAs(finding.Path("robot.bodies", name), r.sources)
			if joint != nil {
				joint.Body, joint.Axis = name, resolveJoint(mover).Axis
			}
		}
		name = body.Parent
	}
}

// held gives the deployment's joints their pose and gains.
func (r *resolver) held(source, whole *node) {
	isOfPolicy := func(joint *pb.Joint) bool { return !joint.OfDeployment }
	joints := slices.DeleteFunc(slices.Clone(r.c.Robot.Joints), isOfPolicy)
	names := contract.Names(joints)
	switch {
	case len(joints) == 0:
		r.idle(source, finding.Invalid, "deployment.robot adds no joint to the policy's robot")
		return
	case source == nil:
		r.Add(finding.TermSet, "deployment.held",
			"not stated: the policy does not know %s, so where are they held?", finding.Some(names, 3)).
			At(cmp.Or(whole, &node{}).Position).WithHint("write held: {position: ..., kp: ..., kd: ...}")
		return
	}
	field := func(key string, kind finding.Kind) []*node {
		return r.perJoint(source.Get(key), "deployment.held."+key, kind, names, everyJoint)
	}
	position, kp, kd := field("position", finding.DefaultPose), field("kp", finding.Gains), field("kd", finding.Gains)
	for i, joint := range joints {
		joint.Q0 = position[i].Float()
		joint.Kp, joint.Kd = new(kp[i].Float()), new(kd[i].Float())
	}
}
