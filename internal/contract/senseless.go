package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Senseless reports what a valid contract says that nobody can have meant.
// It is no part of Validate, as a stamped model that says such a thing must still open.
func Senseless(c *pb.Contract) finding.List {
	var findings finding.List
	driven := c.Action.Joints
	joints := ByName(c.Robot.Joints)
	for _, joint := range driven {
		findings = append(findings, clipOutsideLimits(joint, joints[joint.Name])...)
	}
	moves := func(joint *pb.DrivenJoint) bool {
		return joint.Scale == nil || float32(*joint.Scale) != 0 || joint.Formulas != nil
	}
	if len(driven) > 0 && !slices.ContainsFunc(driven, moves) && !commandsFromUnscaledAction(c) {
		field := finding.Item("action.scale", driven[0].Name)
		findings.Add(finding.ActionScale, field, "the scale is 0 on every joint, so the network moves nothing").
			WithHint("write the scale that the policy was trained with")
	}
	follows := func(joint *pb.DrivenJoint) bool { return !ignoresTarget(joints[joint.Name]) }
	if len(driven) > 0 && !slices.ContainsFunc(driven, follows) {
		field := finding.Item("actuators.kp", driven[0].Name)
		findings.Add(finding.Gains, field, "no joint that the action drives has any stiffness, so it moves nothing").
			WithHint(`write the stiffness that the policy was trained with, or "unknown"`)
	}
	return findings
}

// ignoresTarget reports whether a joint has no stiffness, and no other channel that could carry its target.
func ignoresTarget(joint *pb.Joint) bool {
	command := joint.Command
	isLimp := joint.Mode == pb.Joint_POSITION && joint.Kp != nil && *joint.Kp == 0
	return isLimp && command.Kp == "kp" && command.Velocity == "0" && command.Torque == "0"
}

// clipOutsideLimits judges a joint only if its target is the position that it is sent.
func clipOutsideLimits(driven *pb.DrivenJoint, joint *pb.Joint) (findings finding.List) {
	clipLow, clipHigh := Bounds(driven.TargetClip)
	low, high := Bounds(joint.Limits)
	if joint.Mode == pb.Joint_POSITION && joint.Command.Position == "target" && (clipLow > high || clipHigh < low) {
		findings.Add(finding.Clip, finding.Item("action.target_clip", joint.Name),
			"%s is wholly outside the limits of %q, %s, so every target would push it past them",
			RangeText(driven.TargetClip), joint.Name, RangeText(joint.Limits)).
			WithHint(`a target is a position in radians or metres. "limits" gives the joint's own range`)
	}
	return findings
}

// commandsFromUnscaledAction reports whether the action reaches a joint by a formula that goes around its scale.
func commandsFromUnscaledAction(c *pb.Contract) bool {
	named := slices.Clone(c.Values)
	for _, state := range c.State {
		named = append(named, &pb.NamedFormula{Name: state.Name, Formula: state.Update})
	}
	unscaled := []string{"action.raw", "action.clipped", "action.row", "outputs." + c.Action.Output}
	for _, value := range c.Action.FromRow {
		unscaled = append(unscaled, "action."+value.Name)
	}
	found := false
	visit := func(part *formula.Expr) {
		if part.Kind == formula.Field && part.Args[0].Kind == formula.Name {
			name := part.Args[0].Text + "." + part.Text
			found = found || slices.Contains(unscaled, name)
		}
	}
	for _, joint := range c.Robot.Joints {
		for _, text := range ChannelFormulas(joint.Command) {
			EachPart(*text, named, visit)
		}
	}
	return found
}
