// Package unitree holds what Unitree's SDK fixes, for both of Unitree's formats.
package unitree

import (
	"slices"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

// Motors sets the hardware's conventions, and returns the joints by motor index.
func Motors(c *draft.Contract, count int, at source.Place) []string {
	motors := c.NumberedJoints(count, at)
	c.Robot.WhyMotors = "For Unitree, the model's movable joints in file order are the SDK's motor order."
	if legs := quadrupedMotors(); count <= len(legs) && slices.Equal(slices.Sorted(slices.Values(motors)), slices.Sorted(slices.Values(legs[:count]))) {
		motors, c.Robot.WhyMotors = legs[:count], "Unitree's SDK numbers a quadruped's legs FR, FL, RR, RL, whatever their order in the model."
	}
	if knownToDiffer(motors) {
		c.Section("motor_order", draft.Hole("this robot's SDK does not number its motors in the model's order, which is used here: correct robot.motors and whatever the source gives by motor number, and delete this line"))
	}
	c.Note("The source names no joint, so the names come from the motor order. Check robot.motors against your robot's SDK.")
	c.Robot.Motors = motors
	c.Robot.Quaternion, c.Robot.WhyQuaternion = "wxyz", "Unitree's SDK reports w first."
	return motors
}

// knownToDiffer reports whether an order cannot be the SDK's: that of the H1, which alone has an ankle
// of one joint, or of a quadruped with further joints and its left leg first.
func knownToDiffer(motors []string) bool {
	return slices.Contains(motors, "left_ankle_joint") || slices.Index(motors, "FL_hip_joint") < slices.Index(motors, "FR_hip_joint")
}

// quadrupedMotors is the order of the legs' motors, and then the wheels'.
func quadrupedMotors() []string {
	var legs, wheels []string
	for _, leg := range []string{"FR", "FL", "RR", "RL"} {
		legs = append(legs, leg+"_hip_joint", leg+"_thigh_joint", leg+"_calf_joint")
		wheels = append(wheels, leg+"_foot_joint")
	}
	return slices.Concat(legs, wheels)
}
