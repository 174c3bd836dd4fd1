package diff

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// applyUnfelt makes each change to the old contract that the network cannot feel, and reports it in the class Restamp.
// Whether a stamped model takes a new contract rests on this: nothing here may change what a controller computes.
func (d *differ) applyUnfelt() {
	// What is read goes by the old names, and so must be found first.
	felt := d.old.feltParts(d.old.loaded)
	// A side with holes cannot be compiled, and has no fingerprint. The other then shows what is read.
	if d.old.loaded.Fragment != nil {
		felt = d.old.feltParts(d.new.loaded)
	}
	d.renameJointsByMotor()
	d.renameBodies()
	d.renameDeclarations()
	d.roundings()
	if d.old.loaded.Fragment != nil && d.new.loaded.Fragment != nil {
		return // what is missing may read anything
	}
	paired(d.old.Robot.Joints, d.new.Robot.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		if !felt.limits[a] {
			d.unreadLimits(a, b)
		}
		d.newlyStated(a, b)
	})
	if !felt.anchor && d.old.Robot.Anchor != d.new.Robot.Anchor {
		d.add(finding.Anchor, Restamp, at("robot.anchor"), "",
			"anchor %s: nothing reads it", valuesText(d.old.Robot, d.new.Robot, "anchor"))
		d.old.Robot.Anchor = d.new.Robot.Anchor
	}
	d.unreadBodies(felt.bodies)
	d.rewrittenFormulas()
}

// feltParts are those of a robot's description that the controller, or the clip that it plays, depends on.
type feltParts struct {
	limits map[*pb.Joint]bool
	bodies map[*pb.Body]bool
	anchor bool
}

func (s *side) feltParts(reader *load.Loaded) feltParts {
	isRead := func(property, name string) bool {
		return reader.RobotRead[lower.RobotPart{Property: property, Name: name}]
	}
	felt := feltParts{limits: map[*pb.Joint]bool{}, bodies: map[*pb.Body]bool{}}
	driven := contract.ByName(s.Action.Joints)
	for _, joint := range s.Robot.Joints {
		rule := parse(driven[joint.Name].GetScaleRule())
		felt.limits[joint] = isRead("lower", joint.Name) || isRead("upper", joint.Name) ||
			rule.Mentions("lower") || rule.Mentions("upper") || s.clipsToLimits(driven[joint.Name])
	}
	for _, body := range s.Robot.Bodies {
		felt.bodies[body] = isRead(lower.BodyPart, body.Name)
	}
	// A reference is aligned by its anchor, whose pose may be computed from the clip's joints.
	needsAnchor := func(signal *pb.Signal) bool {
		isOfReference := strings.HasPrefix(signal.Name, contract.RefPrefix) && signal.Type != pb.Signal_PER_JOINT
		return isOfReference || s.Robot.Anchor != s.Robot.Root && signal.Frame != "" && signal.Frame == s.Robot.Anchor
	}
	felt.anchor = reader.RobotRead[lower.AnchorPart] || slices.ContainsFunc(reader.Contract.Signals, needsAnchor)
	bodies := contract.ByName(s.Robot.Bodies)
	for at := bodies[s.Robot.Anchor]; felt.anchor && at != nil; at = bodies[at.Parent] {
		felt.bodies[at] = true
	}
	return felt
}

// clipsToLimits takes nil for a joint that the action does not drive.
func (s *side) clipsToLimits(joint *pb.DrivenJoint) bool {
	limits := s.joints[joint.GetName()].GetLimits()
	return limits != nil && joint.TargetClip != nil && contract.Digest(joint.TargetClip) == contract.Digest(limits)
}

func (d *differ) unreadLimits(a, b *pb.Joint) {
	if !differs(a, b, "limits") {
		return
	}
	p := at(finding.Path("robot.joints", b.Name) + ".limits")
	effect := "the controller does not read them"
	if d.new.Deployment.Guards != nil {
		effect = "only the guards read them"
	}
	if a.Limits == nil || b.Limits == nil {
		d.add(finding.MetadataGap, Restamp, p, b.Name, "the limits are %s known: %s", comesOrGoes(b.Limits != nil), effect)
	} else {
		d.add(finding.Clip, Restamp, p, b.Name, "limits %s: %s", valuesText(a, b, "limits"), effect)
		if d.movesGuard(a, b) {
			d.add(finding.Clip, Setup, p, b.Name, "with the new limits, the guards stop the robot at other positions")
		}
	}
	a.Limits = b.Limits
}

// movesGuard reports whether the range of a joint that the policy drives changes by a fair share of its margin.
func (d *differ) movesGuard(a, b *pb.Joint) bool {
	const fairShare = 0.1
	guard := contract.ByName(d.new.Deployment.Guards.GetJoints())[b.Name]
	if guard == nil || guard.Margin == nil || contract.ByName(d.new.Action.Joints)[b.Name] == nil {
		return false
	}
	oldLow, oldHigh := contract.Bounds(a.Limits)
	low, high := contract.Bounds(b.Limits)
	return math.Abs(low-oldLow) > fairShare**guard.Margin || math.Abs(high-oldHigh) > fairShare**guard.Margin
}

// newlyStated takes over a torque limit or a default position that the old side does not know, and so cannot read.
// One that is forgotten is felt, or else any value could be changed in two steps.
func (d *differ) newlyStated(a, b *pb.Joint) {
	if a.Effort == nil && b.Effort != nil {
		p := at(finding.Item("actuators.effort", b.Name))
		d.add(finding.MetadataGap, Restamp, p, b.Name, "the torque limit is now known")
		if d.old.guardsLimitTorque() && d.new.guardsLimitTorque() {
			d.add(finding.Gains, Setup, p, b.Name, "the guards now limit the torque, to %g", *b.Effort)
		}
		a.Effort = b.Effort
	}
	if a.Q0Unknown && !b.Q0Unknown {
		p := at(finding.Item("actuators.q0", b.Name))
		d.add(finding.MetadataGap, Restamp, p, b.Name, "the default position is now known")
		a.Q0, a.Q0Unknown = b.Q0, false
	}
}

func (s *side) guardsLimitTorque() bool {
	return s.Deployment.Guards != nil && !s.Deployment.Guards.DriversLimitTorque
}

// unreadBodies takes over the new tree of bodies, but for those that are felt and the joints that move them.
func (d *differ) unreadBodies(felt map[*pb.Body]bool) {
	older, newer := d.old.Robot, d.new.Robot
	kept := slices.DeleteFunc(slices.Clone(older.Bodies), func(body *pb.Body) bool { return !felt[body] })
	isFelt := contract.ByName(kept)
	isRead := func(body *pb.Body) bool { return isFelt[body.Name] != nil }
	oldRest := slices.DeleteFunc(slices.Clone(older.Bodies), isRead)
	newRest := slices.DeleteFunc(slices.Clone(newer.Bodies), isRead)
	const effect = "the controller computes no pose through"
	bodies := paired(oldRest, newRest, (*pb.Body).GetName, func(a, b *pb.Body) {
		if contract.Digest(a) != contract.Digest(b) {
			d.add(finding.Frame, Restamp, at(finding.Path("robot.bodies", b.Name)), b.Name, "placed otherwise: %s it", effect)
		}
	})
	if bodies.any() {
		d.add(finding.Changed, Restamp, at("robot.bodies"), "", "the robot's tree of bodies %s: %s them", bodies, effect)
	}
	older.Bodies = append(kept, newRest...)
	sortByName(older.Bodies)
	paired(older.Joints, newer.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		if isFelt[a.Body] != nil || isFelt[b.Body] != nil || !differs(a, b, "body") && !differs(a, b, "axis") {
			return
		}
		// About another axis, the same target moves the robot another way.
		if a.Axis != nil && b.Axis != nil && differs(a, b, "axis") {
			return
		}
		// A joint's body and axis come and go with the tree.
		if !bodies.any() || a.Body != "" && b.Body != "" {
			d.add(finding.Frame, Restamp, at(finding.Path("robot.joints", b.Name)), b.Name,
				"it moves another body: %s it", effect)
		}
		a.Body, a.Axis = b.Body, b.Axis
	})
}
