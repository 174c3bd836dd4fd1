package draft

import (
	"maps"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// zeroGains reports gains of zero. A position joint cannot work without stiffness, so that becomes a hole.
func (c *Contract) zeroGains() {
	var limp, undamped []string
	for _, joint := range c.jointNames() {
		if c.Kp[joint] == 0.0 && c.Modes[joint] == nil {
			limp = append(limp, joint)
			c.Kp[joint] = Hole("the source's stiffness is 0, as it is where an actuator model makes the torque: write the motors' Kp in N·m/rad")
			if c.Kd[joint] == 0.0 {
				c.Kd[joint] = Hole("the source's damping is 0, like its stiffness: write the motors' Kd in N·m·s/rad")
			}
		} else if c.Kd[joint] == 0.0 && c.Modes[joint] != "torque" {
			undamped = append(undamped, joint)
		}
	}
	if limp != nil {
		c.Note("Kp is zero for %s, which is not usable as a gain.", finding.Some(limp, 3))
	}
	if undamped != nil {
		c.Note("Kd is zero for %s, so the motor does not damp.", finding.Some(undamped, 3))
	}
}

func (c *Contract) actuators() Struct {
	c.zeroGains()
	joints := c.jointNames()
	actuators := Of("q0", c.Q0.Over(joints, Hole("write the default pose in radians, which the source lacks"))).
		With("kp", c.Kp.Over(joints, Hole("write the stiffness in N·m/rad, which the source lacks"))).
		With("kd", c.Kd.Over(joints, Hole("write the damping in N·m·s/rad, which the source lacks")))
	effort := PerJoint{}
	for _, joint := range c.Robot.Joints {
		if stated := c.Effort[joint.Name]; stated != nil {
			effort[joint.Name] = stated
		} else if joint.Effort > 0 {
			effort[joint.Name] = joint.Effort
		}
	}
	if len(c.Effort) > 0 || len(effort) < len(joints) {
		actuators = actuators.With("effort", effort.Over(c.Robot.JointNames(), "unknown"))
	}
	if len(c.Modes) > 0 {
		actuators = actuators.With("mode", c.Modes.Over(joints, "position"))
	}
	return actuators
}

// AddWheels marks joints that take a velocity target.
func (c *Contract) AddWheels(joints ...string) {
	modes := Same(joints, "velocity")
	maps.Copy(modes, c.Modes)
	c.Modes = modes
}
