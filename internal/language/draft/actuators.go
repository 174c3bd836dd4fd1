package draft

import (
	"cmp"
	"maps"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// zeroGains reports gains of zero. A position joint cannot work without stiffness, so that becomes a hole.
func (c *Contract) zeroGains() {
	var limp, undamped []string
	for _, joint := range c.jointNames() {
		if c.Kp[joint] == 0.0 && c.Modes[joint] == nil {
			limp = append(limp, joint)
			c.Kp[joint] = Hole("the source's stiffness is 0, as it is where an actuator model makes the torque: " +
				`write the motors' Kp in N·m/rad, or "none" if the joint is meant to have none`)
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

func (c *Contract) addActuators() {
	c.zeroGains()
	var joints []*pb.Joint
	for _, name := range c.jointNames() {
		joint := &pb.Joint{Name: name, Mode: c.mode(name)}
		put := func(key string, values PerJoint, what string) {
			c.writer.Put(joint, key, cmp.Or[any](values[name], Holef("write %s, which the source lacks", what)))
		}
		put("q0", c.Q0, "the default pose in radians")
		put("kp", c.Kp, "the stiffness in N·m/rad")
		put("kd", c.Kd, "the damping in N·m·s/rad")
		joints = append(joints, joint)
	}
	c.writer.Put(&c.Sections, "actuators", c.writer.Actuators(joints))
	c.writer.Put(&c.Sections, "actuators.effort", c.efforts())
}

// efforts is nil if the robot's own torque limits say it all.
func (c *Contract) efforts() any {
	efforts := PerJoint{}
	for _, joint := range c.Robot.Joints {
		if stated := c.Effort[joint.Name]; stated != nil {
			efforts[joint.Name] = stated
		} else if joint.Effort > 0 {
			efforts[joint.Name] = joint.Effort
		}
	}
	if len(c.Effort) == 0 && len(efforts) >= len(c.jointNames()) {
		return nil
	}
	return efforts.Over(c.Robot.JointNames(), "unknown")
}

func (c *Contract) mode(joint string) pb.Joint_Mode {
	if mode, isStated := c.Modes[joint].(string); isStated {
		return contract.FromWord[pb.Joint_Mode](mode)
	}
	return pb.Joint_POSITION
}

// AddWheels marks joints that take a velocity target.
func (c *Contract) AddWheels(joints ...string) {
	modes := Same(joints, "velocity")
	maps.Copy(modes, c.Modes)
	c.Modes = modes
}
