package isaaclab

import (
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// ReadArticulations takes the joints, default pose, gains and limits of the robot.
func ReadArticulations(articulations *source.Node, c *draft.Contract) {
	robot := articulations.Get("robot")
	list := robot.Get("joint_names")
	names := list.Names()
	hasModel := len(c.Robot.Joints) > 0
	c.UseJoints(names, list.Place)
	c.Q0 = draft.ByJoint(names, robot.Get("default_joint_pos").Floats(len(names)))
	c.Kp = draft.ByJoint(names, robot.Get("default_joint_stiffness").Floats(len(names)))
	c.Kd = draft.ByJoint(names, robot.Get("default_joint_damping").Floats(len(names)))
	limits := robot.Get("default_joint_pos_limits")
	c.Unread(articulations.Unread()...)
	c.Unread(robot.Unread("default_joint_vel", "default_joint_friction", "default_joint_armature")...)
	if hasModel || !limits.Stated() {
		return
	}
	if len(limits.Items()) != len(c.Robot.Joints) {
		limits.Fail("needs a range for each of the %d joints", len(names))
		return
	}
	for i, pair := range limits.Items() {
		c.Robot.Joints[i].Limits = "none"
		if ends, isLimited := source.Bounded(pair.Range()); isLimited {
			c.Robot.Joints[i].Limits = ends
		}
	}
}
