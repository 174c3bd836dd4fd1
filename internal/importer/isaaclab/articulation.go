package isaaclab

import (
	"math"
	"strings"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

// ReadArticulation takes the joints, default pose, gains and limits from a robot under "articulations".
func ReadArticulation(robot *source.Node, c *draft.Contract) {
	list := robot.Get("joint_names")
	names, hasModel := list.Names(), len(c.Robot.Joints) > 0
	c.UseJoints(names, list.Place)
	c.Q0 = draft.ByJoint(names, robot.Get("default_joint_pos").Floats(len(names)))
	c.Kp = draft.ByJoint(names, robot.Get("default_joint_stiffness").Floats(len(names)))
	c.Kd = draft.ByJoint(names, robot.Get("default_joint_damping").Floats(len(names)))
	limits := robot.Get("default_joint_pos_limits")
	if hasModel || !limits.Stated() {
		return
	}
	if len(limits.Items()) != len(c.Robot.Joints) {
		limits.Fail("needs a range for each of the %d joints", len(names))
		return
	}
	for i, pair := range limits.Items() {
		if c.Robot.Joints[i].Limits = "none"; !unbounded(pair) {
			c.Robot.Joints[i].Limits = pair.Range()
		}
	}
}

// unbounded reports whether a range is infinite, which the simulator may write as the largest float32.
func unbounded(pair *source.Node) bool {
	const huge = 1e30
	for _, end := range pair.Items() {
		if !strings.HasSuffix(strings.ToLower(end.Text()), ".inf") && math.Abs(end.Float()) < huge {
			return false
		}
	}
	return true
}
