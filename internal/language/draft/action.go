package draft

import (
	"cmp"
	"slices"
	"strconv"
)

// RawAction is the action whose target is an offset plus a scale times the output.
func RawAction(output string, offset, scale any) Struct {
	return Of("output", output).With("semantics", "raw").With("offset", offset).With("scale", scale)
}

// AreDefaultPose reports whether some positions are, in float32, those of the default pose.
func (c *Contract) AreDefaultPose(joints []string, positions []float64) bool {
	return slices.EqualFunc(joints, positions, func(joint string, position float64) bool {
		q0, stated := c.Q0[joint].(float64)
		return stated && float32(q0) == float32(position)
	})
}

// Offset names the offset of a raw action.
func (c *Contract) Offset(joints []string, offsets []float64) any {
	if c.AreDefaultPose(joints, offsets) {
		return "q0"
	} else if allEqual(offsets, 0) {
		return "none"
	}
	return Holef("the source adds %v, which is not its default pose: correct the one that is wrong, and write \"q0\"", offsets)
}

// TargetAction is the action of a network that gives final targets. kp and kd name its outputs of gains, or are empty.
func (c *Contract) TargetAction(output, kp, kd string) {
	var outputs, command Struct
	for _, gain := range [][2]string{{"kp", kp}, {"kd", kd}} {
		if name := gain[1]; name != "" {
			outputs = outputs.With(name, Of("per_joint", true))
			formula := "outputs[" + strconv.Quote(name) + "]"
			if name == Identifier(name) {
				formula = "outputs." + name
			}
			command = command.With(gain[0], Same(c.driven(), formula).Over(c.Robot.JointNames(), nil))
		}
	}
	c.Section("outputs", outputs)
	c.Action = Of("output", statedOr(output, "name the output that holds the joints' position targets")).With("semantics", "target").With("command", command)
}

func (c *Contract) driven() []string {
	if c.Driven == nil {
		return c.Joints
	}
	return c.Driven
}

func (c *Contract) action() Struct {
	action, driven := c.Action, c.driven()
	if !slices.Equal(driven, c.Joints) {
		action = action.With("joints", driven)
	}
	if len(driven) < len(c.Robot.Joints) {
		action = action.With("others", cmp.Or[any](c.Others, Hole("say what the joints do that the action does not drive: \"q0\" holds the default pose, and a signal's name follows that signal")))
	}
	return action
}
