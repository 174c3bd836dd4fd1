// Package unitree holds what Unitree's SDK fixes, for both of Unitree's formats. Their files name no joint.
package unitree

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// Motors sets the hardware's conventions for a source that goes by motor number, and returns the joint at each number,
// or "-". The source has values for count motors, or for as many slots, and mentions the numbers in used.
// isKnown tells that the order is that of one of Unitree's robots.
func Motors(c *draft.Contract, count int, used []int, at source.Place) (slots []string, isKnown bool) {
	stated := c.StatedOrder
	if stated == nil {
		stated = identify(&c.Robot).slotsOrNil()
	}
	if joints := draft.WithoutGaps(stated); len(joints) < len(stated) && count >= len(stated) {
		count = len(joints)
	}
	stated, known := setUp(c, count, at)
	switch {
	case known != nil && (stated == nil || slices.Equal(draft.WithoutGaps(stated), draft.WithoutGaps(known.slots))) &&
		!differInGaps(stated, known.slots):
		return known.slots, true
	case stated != nil:
		if known != nil {
			c.Note("--joints is not the order in which Unitree's SDK numbers the motors of the %s.", known.title)
		}
		c.Robot.Motors, c.Robot.Bus = stated, nil
		c.Robot.WhyMotors = "As given with --joints."
	default:
		ask(c, "import does not know this robot's motor order", "the order of the SDK's motor numbers")
		c.Robot.Motors = withGaps(c.NumberJoints("motor", count, at), used)
	}
	return c.Robot.Motors, false
}

func (r *robot) slotsOrNil() []string {
	if r == nil {
		return nil
	}
	return r.slots
}

// differInGaps is false if the user has marked none.
func differInGaps(stated, known []string) bool {
	return slices.Contains(stated, contract.EmptySlot) && !slices.Equal(stated, known)
}

// withGaps puts the motors at the numbers that a source uses, if it uses as many as there are motors.
func withGaps(motors []string, used []int) []string {
	numbers := slices.Compact(slices.Sorted(slices.Values(used)))
	if len(motors) == 0 || len(numbers) != len(motors) || slices.Max(numbers) >= contract.MaxJoints {
		return motors
	}
	slots := slices.Repeat([]string{contract.EmptySlot}, slices.Max(numbers)+1)
	for i, number := range numbers {
		slots[number] = motors[i]
	}
	return slots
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
		return draft.WithoutGaps(stated)
	case known == nil:
		ask(c, "import does not know this robot's joint order or motor order", wanted)
	case !known.isModelInOrder:
		ask(c, "this robot's models do not all list its joints in one order", wanted)
	case c.Robot.IsMJCF && !slices.Equal(c.Robot.JointNames(), draft.WithoutGaps(known.slots)):
		ask(c, "this MJCF has another joint order than Unitree's own", wanted)
	default:
		return draft.WithoutGaps(known.slots)
	}
	return c.NumberJoints("joint", count, at)
}

// setUp states the hardware's conventions as far as they are known, and returns the order that the user stated, if any.
func setUp(c *draft.Contract, count int, at source.Place) (stated []string, known *robot) {
	c.HasJoints(count, at)
	slots := c.StatedOrder
	c.StatedOrder = draft.WithoutGaps(slots)
	if c.UseStatedOrder(count, at) != nil {
		stated = slots
	}
	c.Robot.Quaternion = "wxyz"
	c.Robot.WhyQuaternion = "Unitree's SDK reports w first."
	known = identify(&c.Robot)
	if known == nil {
		return stated, nil
	}
	c.Robot.Motors = known.slots
	c.Robot.WhyMotors = "The joints are those of Unitree's " + known.title + ", and this is how its SDK numbers them."
	// On a bus, the motors that a contract lacks would go limp. And an IMU that is not on the root needs its body.
	if slices.Equal(known.slots, known.Motors) && (known.IMU == nil || c.Robot.Chain(known.IMU.Body) != nil) {
		c.Robot.Bus, c.Robot.IMU = known.Bus, known.IMU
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
func Pick(numbers *source.Node, slots []string) []string {
	for _, item := range numbers.Items() {
		if number := item.Int(0); number >= len(slots) || slots[number] == contract.EmptySlot {
			item.Fail(`the robot has no motor %d, counted from 0. If it skips numbers, mark each with "-" in --joints`, number)
		}
	}
	return numbers.Pick(slots)
}
