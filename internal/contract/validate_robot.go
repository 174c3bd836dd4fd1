package contract

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) robot() {
	robot := v.c.Robot
	policy, names := v.c.PolicyJoints, Names(robot.Joints)
	startsWithPolicy := len(policy) <= len(names) && slices.Equal(names[:len(policy)], policy)
	if len(policy)+len(v.c.Action.Joints)+len(v.c.Action.Channels) == 0 {
		v.Add(finding.JointOrder, "joints", "the policy needs at least one joint").
			WithHint("list its joints or, if it drives none, state its results under action.channels")
	} else if len(names) > MaxJoints || len(v.joints) < len(names) || !startsWithPolicy {
		v.Add(finding.Invalid, "robot.joints",
			"the robot needs at most %d distinct joints, the policy's first", MaxJoints)
	}
	for _, signal := range v.c.Signals {
		if signal.Type == pb.Signal_PER_JOINT && len(names) == 0 {
			v.Add(finding.Invalid, finding.Path("signals", signal.Name), "is per joint, and the robot has no joints")
		}
	}
	v.bodyTree()
	if robot.Anchor != "" {
		v.body(robot.Anchor, finding.Anchor, "robot.anchor")
	}
	movedBy := map[string]string{}
	for _, joint := range robot.Joints {
		field := finding.Path("robot.joints", joint.Name)
		v.interval(joint.Limits, finding.Invalid, field+".limits")
		if low, high := Bounds(joint.Limits); low == math.Trunc(low) && high == math.Trunc(high) {
			v.radians(joint, max(-low, high), field+".limits")
		}
		v.stated(joint.Type, finding.Invalid, field+".type", "does the joint turn or slide?")
		if joint.Body == "" || !v.body(joint.Body, finding.UnknownName, field+".body") {
			continue
		}
		switch {
		case joint.Body == robot.Root:
			v.Add(finding.Invalid, field+".body", "%q is the root: name the body that the joint moves", joint.Body)
		case movedBy[joint.Body] != "":
			v.Add(finding.Invalid, field+".body",
				"%q is moved by %q already, and a body has at most one joint", joint.Body, movedBy[joint.Body])
		case !isUnit(joint.Axis, 3):
			v.Add(finding.Invalid, field+".axis", "a joint with a body needs an axis that is not zero")
		}
		movedBy[joint.Body] = joint.Name
	}
}

const degreesHint = "is it in degrees? Angles are in radians"

// radians refuses an angle that is plausible in degrees, and over three turns in radians.
func (v *validator) radians(joint *pb.Joint, angle float64, field string) {
	const threeTurns, fullTurnInDegrees = 6 * math.Pi, 360
	size := math.Abs(angle)
	if joint.Type == pb.Joint_REVOLUTE && size > threeTurns && size <= fullTurnInDegrees {
		v.Add(finding.Units, field, "%s is over three turns for %q", Number(angle), joint.Name).WithHint(degreesHint)
	}
}

func isUnit(vector []float64, components int) bool {
	length := spatial.Length(vector)
	return len(vector) == components && math.Abs(length*length-1) < 1e-9
}

func (v *validator) body(name string, kind finding.Kind, field string) bool {
	if name == v.c.Robot.Root || v.bodies[name] != nil {
		return true
	}
	v.Add(kind, field, "the robot has no body %q", name).
		WithHint(finding.Suggest(name, append(Names(v.c.Robot.Bodies), v.c.Robot.Root)))
	return false
}

func (v *validator) bodyTree() {
	if root := v.c.Robot.Root; root == World || root == "" {
		v.Add(finding.Invalid, "robot.root", "%q cannot name a body", root)
	}
	reachesRoot := map[string]bool{v.c.Robot.Root: true}
	for _, body := range v.c.Robot.Bodies {
		field := finding.Path("robot.bodies", body.Name)
		if body.Name == v.c.Robot.Root || body.Name == World {
			v.Add(finding.Invalid, field, "the root and the world are not listed among the bodies")
			return
		}
		if len(body.Pos) != 3 || !isUnit(body.QuatWxyz, 4) {
			v.Add(finding.Invalid, field, "a body needs a position and a unit quaternion")
		}
		chain := map[string]bool{}
		for at := body; !reachesRoot[at.GetName()] && at != nil; at = v.bodies[at.Parent] {
			parent := finding.Path("robot.bodies", at.Name) + ".parent"
			if chain[at.Name] {
				v.Add(finding.Invalid, parent, "%q is its own ancestor", at.Name)
				return
			}
			chain[at.Name] = true
			if !v.body(at.Parent, finding.UnknownName, parent) {
				return
			}
		}
		maps.Copy(reachesRoot, chain)
	}
}

func (v *validator) actuators() {
	for _, joint := range v.c.Robot.Joints {
		field := func(name string) string {
			if joint.OfDeployment {
				return finding.Item("deployment.held."+strings.Replace(name, "q0", "position", 1), joint.Name)
			}
			return finding.Item("actuators."+name, joint.Name)
		}
		v.stated(joint.Mode, finding.ActionMode, field("mode"), "which channel carries the target?")
		if command := joint.Command; command.GetPosition() == "" || command.Velocity == "" || command.Torque == "" {
			v.Add(finding.Invalid, "action.command", "%q lacks a formula for a channel", joint.Name)
		}
		low, high := Bounds(joint.Limits)
		if joint.Mode == pb.Joint_POSITION && !joint.Q0Unknown && (joint.Q0 < low || joint.Q0 > high) {
			f := v.Add(finding.DefaultPose, field("q0"),
				"%s is outside the limits of %q, %s to %s", Number(joint.Q0), joint.Name, Number(low), Number(high))
			radians := joint.Q0 * math.Pi / 180
			if math.Abs(joint.Q0) > math.Pi && low <= radians && radians <= high {
				f.Kind = finding.Units
				f.Hint = degreesHint
			}
		}
		if joint.Effort != nil && *joint.Effort <= 0 {
			v.Add(finding.Gains, field("effort"), "the torque limit of %q must be above 0, or \"unknown\"", joint.Name)
		}
		v.gains(joint, joint.Kp, joint.Kd, field)
	}
}

func (v *validator) gains(joint *pb.Joint, kp, kd *float64, field func(string) string) {
	switch {
	case kp != nil && joint.Mode == pb.Joint_POSITION && *kp < 0:
		v.Add(finding.Gains, field("kp"), "Kp is %s on %q, which would drive it away from its target",
			Number(*kp), joint.Name)
	case kp != nil && joint.Mode != pb.Joint_POSITION && *kp != 0:
		v.Add(finding.Gains, field("kp"), "Kp is %s on the %s joint %q, which would pull it towards position 0",
			Number(*kp), Word(joint.Mode), joint.Name).
			WithHint("write 0")
	case kd != nil && (*kd < 0 || *kd == 0 && joint.Mode == pb.Joint_VELOCITY):
		v.Add(finding.Gains, field("kd"),
			"Kd is %s on the %s joint %q, so it would not follow its target", Number(*kd), Word(joint.Mode), joint.Name)
	}
}
