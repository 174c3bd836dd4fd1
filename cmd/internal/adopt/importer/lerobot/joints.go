package lerobot

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// armMotors is how LeRobot numbers, and records, the motors of the SO-100 and SO-101.
// The SO-101's URDF lists them in reverse.
var armMotors = []string{"shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"}

const namesKey = "action_feature_names"

// joints sets the policy's joints, and whether their names and order are settled.
func (r *reader) joints(count int, at source.Place) {
	hasModel := len(r.Robot.Joints) > 0
	r.HasJoints(count, at)
	recorded := r.recordedJoints(count)
	r.Joints = r.UseStatedOrder(count, at)
	switch {
	case r.Joints != nil:
		if r.Robot.HasExactly(recorded) && !slices.Equal(r.Joints, recorded) {
			r.config.Get(namesKey).Fail("has the joints of --joints in another order: leave that flag out")
		}
	case recorded != nil && (!hasModel || r.Robot.HasExactly(recorded)):
		r.Joints = recorded
		r.WhyJoints = "The names of the dataset's action. LeRobot records the state in the same order."
		r.UseJoints(recorded, at)
	case r.Robot.HasExactly(armMotors):
		r.Joints = slices.Clone(armMotors)
		r.WhyJoints = "The order in which LeRobot records this arm."
	}
	r.isNamed = r.Joints != nil
	switch {
	case r.isNamed:
	case hasModel:
		// Whatever depends on the order is a list in that of joints, so correcting joints corrects it all.
		r.Joints = r.Robot.JointNames()
		r.WhyJoints = "The order of the robot's file, which need not be the dataset's."
	default:
		r.Joints = r.NumberJoints("joint", count, at)
	}
	if !hasModel {
		r.Robot.Base = "fixed"
		r.Note("The base is fixed, as the policy does not use the root.")
	}
	r.Q0, r.Kp, r.Kd = draft.Same(r.Joints, "unknown"), draft.Same(r.Joints, "unknown"), draft.Same(r.Joints, "unknown")
}

// recordedJoints returns the names that some policies copy from their dataset, such as "gripper.pos", without that
// ending. It leaves a hole for any that is not marked as a position.
func (r *reader) recordedJoints(count int) (names []string) {
	list := r.config.Get(namesKey)
	if !list.Stated() {
		return nil
	}
	if !list.IsList() || len(list.Items()) != count {
		r.Unread(namesKey)
		return nil
	}
	var others []string
	for _, name := range list.Names() {
		joint, isPosition := strings.CutSuffix(name, ".pos")
		names = append(names, joint)
		if !isPosition {
			others = append(others, name)
		}
	}
	if others != nil {
		r.Ask("action_names", draft.Holef("the contract takes %s for joint positions, which LeRobot's robots mark "+
			"with .pos: correct any that is not one, such as a velocity. Then delete this line",
			finding.Some(others, 6)))
	}
	return names
}

// ask leaves holes for what a checkpoint does not record. largest is how far from 0 the dataset's values get.
func (r *reader) ask(largest float64) {
	const (
		names = "the source names no joint: import again with --joints and the names in the dataset's " +
			"meta/info.json, or make joints and robot.joints those names, in that order, and delete this line"
		units = "LeRobot records positions in degrees, from -100 to 100, from 0 to 100 or in radians, and a " +
			"checkpoint does not say which: import again with --units, such as --units degrees,gripper=0..100"
	)
	hasUnits := len(r.units) > 0
	switch {
	case hasUnits && r.isNamed:
	case hasUnits:
		r.Ask("joint_names", names)
	case r.isNamed:
		r.Ask("units", units)
	case largest <= 2*math.Pi:
		// The same look at the dataset answers both, and there is no sign of trouble.
		r.Ask("joint_names", names+". Check too that the dataset is in radians, as its "+
			"statistics suggest, and give --units if it is not")
	default:
		r.Ask("joint_names", names)
		r.Ask("units", units)
	}
}
