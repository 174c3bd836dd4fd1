package lerobot

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// armMotors is how LeRobot numbers, and records, the motors of the SO-100 and SO-101.
// The SO-101's URDF lists them in reverse.
var armMotors = []string{"shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"}

// joints sets the policy's joints, and reports whether their names and order are settled.
func (r reader) joints(count int, at source.Place) (isNamed bool) {
	hasModel := len(r.Robot.Joints) > 0
	r.HasJoints(count, at)
	r.Joints = r.UseStatedOrder(count, at)
	if r.Joints == nil && r.Robot.HasExactly(armMotors) {
		r.Joints = slices.Clone(armMotors)
		r.WhyJoints = "The order in which LeRobot records this arm."
	}
	isNamed = r.Joints != nil
	switch {
	case isNamed:
	case hasModel:
		// Whatever depends on the order is a list in that of joints, so correcting joints corrects it all.
		r.Joints = r.Robot.JointNames()
		r.WhyJoints = "The order of the robot's file, which need not be the dataset's."
	default:
		r.Joints = r.NumberJoints("joint", count, at)
	}
	if !hasModel {
		r.Q0 = draft.Same(r.Joints, 0.0)
		r.Robot.Base = "fixed"
		r.Note("The base is fixed and q0 is 0, as the policy uses neither the root nor a default pose.")
	}
	r.Kp, r.Kd = draft.Same(r.Joints, "unknown"), draft.Same(r.Joints, "unknown")
	return isNamed
}

// ask leaves holes for what a checkpoint does not record. largest is how far from 0 the dataset's values get.
func (r reader) ask(isNamed bool, largest float64) {
	const (
		names = "the source names no joint: import again with --joints and the names in the dataset's " +
			"meta/info.json, or make joints and robot.joints those names, in that order, and delete this line"
		units = "LeRobot records positions in degrees, from -100 to 100, from 0 to 100 or in radians, and a " +
			"checkpoint does not say which: import again with --units, such as --units degrees,gripper=0..100"
	)
	hasUnits := len(r.units) > 0
	switch {
	case hasUnits && isNamed:
	case hasUnits:
		r.Ask("joint_names", names)
	case isNamed:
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
