// Package unitree holds what Unitree's SDK fixes, for both of Unitree's formats. Their files name no joint.
package unitree

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// Motors sets the hardware's conventions for a source that goes by motor number, and returns the joints by that number.
// isKnown tells that the order is that of one of Unitree's robots.
func Motors(c *draft.Contract, count int, at source.Place) (motors []string, isKnown bool) {
	stated, known := setUp(c, count, at)
	switch {
	case known != nil && (stated == nil || slices.Equal(stated, known.motors)):
		return known.motors, true
	case stated != nil:
		if known != nil {
			c.Note("--joints is not the order in which Unitree's SDK numbers the motors of the %s.", known.name)
		}
		c.Robot.Motors = stated
		c.Robot.WhyMotors = "As given with --joints."
	default:
		ask(c, "import does not know this robot's motor order", "the order of the SDK's motor numbers")
		c.Robot.Motors = c.NumberJoints("motor", count, at)
	}
	return c.Robot.Motors, false
}

// SimulatedJoints is Motors for a script that takes the joints in the order of its MJCF, and returns that order.
func SimulatedJoints(c *draft.Contract, count int, at source.Place) []string {
	const wanted = "the order of the MJCF that the policy runs in"
	stated, known := setUp(c, count, at)
	switch {
	case stated != nil:
		if known == nil {
			c.Ask("motor_order", "import does not know this robot's motor order: "+
				"state robot.motors if you need a controller for the robot, and delete this line")
		}
		return stated
	case known == nil:
		ask(c, "import does not know this robot's joint order or motor order", wanted)
	case known.leg == nil:
		ask(c, "a quadruped's models do not all list its legs in one order", wanted)
	case c.Robot.IsMJCF && !slices.Equal(c.Robot.JointNames(), known.motors):
		ask(c, "this MJCF has another joint order than Unitree's own", wanted)
	default:
		// Unitree's MJCFs of these humanoids list the joints in motor order.
		return known.motors
	}
	return c.NumberJoints("joint", count, at)
}

// setUp states the hardware's conventions as far as they are known, and returns the order that the user stated, if any.
func setUp(c *draft.Contract, count int, at source.Place) (stated []string, known *robot) {
	c.HasJoints(count, at)
	stated = c.UseStatedOrder(count, at)
	c.Robot.Quaternion = "wxyz"
	c.Robot.WhyQuaternion = "Unitree's SDK reports w first."
	known = identify(&c.Robot)
	if known != nil {
		c.Robot.Motors = known.motors
		c.Robot.WhyMotors = "The joints are those of Unitree's " + known.name +
			", and this is how its SDK numbers them."
	}
	return stated, known
}

// ask leaves the hole of a contract whose joints are numbered.
func ask(c *draft.Contract, why, order string) {
	if len(c.Robot.Joints) == 0 {
		c.Ask("joint_names", "the source names no joint, so they are numbered here: "+
			"import again with --robot URDF_OR_MJCF, or with --joints NAME,NAME,...")
		return
	}
	c.Ask("motor_order", draft.Holef("%s, so the joints are numbered here: "+
		"import again with --joints NAME,NAME,... in %s", why, order))
}

// Pick returns the joints at a list of motor numbers.
func Pick(numbers *source.Node, motors []string) []string {
	for _, item := range numbers.Items() {
		if number := item.Int(0); number >= len(motors) {
			item.Fail("there is no motor %d, as the file has gains for %d, counted from 0. "+
				"A contract cannot describe motor numbers that are skipped", number, len(motors))
		}
	}
	return numbers.Pick(motors)
}
