package draft

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// RawAction sets the action whose target is an offset plus a scale times the output.
func (c *Contract) RawAction(output string, offset pb.Action_Offset) {
	c.Action = &pb.Action{Output: output, Semantics: pb.Action_RAW, Offset: offset}
}

// AreDefaultPose reports whether some positions are, in float32, those of the default pose.
func (c *Contract) AreDefaultPose(joints []string, positions []float64) bool {
	return slices.EqualFunc(joints, positions, func(joint string, position float64) bool {
		q0, stated := c.Q0[joint].(float64)
		return stated && float32(q0) == float32(position)
	})
}

// SetOffset names the offset of a raw action, given what the source adds for some joints.
func (c *Contract) SetOffset(joints []string, offsets []float64) {
	switch {
	case c.AreDefaultPose(joints, offsets):
		c.Action.Offset = pb.Action_Q0
	case allEqual(offsets, 0):
		c.Action.Offset = pb.Action_NONE
	default:
		c.Lacks(c.Action, "offset", Holef("the source adds %v, which is not its default pose: "+
			`correct the one that is wrong, and write "q0"`, offsets))
	}
}

// TargetAction sets the action of a network that gives final targets.
// kp and kd name its outputs of gains, or are empty.
func (c *Contract) TargetAction(output, kp, kd string) {
	c.Action = &pb.Action{Output: output, Semantics: pb.Action_TARGET}
	if output == "" {
		c.Lacks(c.Action, "output", "name the output that holds the joints' position targets")
	}
	c.takeFromOutput("kp", kp)
	c.takeFromOutput("kd", kd)
}

func (c *Contract) takeFromOutput(channel, output string) {
	if output == "" {
		return
	}
	c.Sections.Outputs = append(c.Sections.Outputs, &pb.Output{Name: output, PerJoint: true})
	for _, joint := range c.driven() {
		c.SetCommand(joint, channel, c.OutputFormula(output))
	}
}

// OutputFormula reads an output, given its full name.
func (c *Contract) OutputFormula(output string) string {
	network, tensor := contract.SplitTensorName(&c.Sections, output)
	switch {
	case tensor != cuewrite.Identifier(tensor):
		return "outputs[" + strconv.Quote(output) + "]"
	case network == "":
		return "outputs." + tensor
	}
	return "outputs." + network + "." + tensor
}

// SetCommand gives one channel of a joint's command, such as "position", a formula of its own.
func (c *Contract) SetCommand(joint, channel, formula string) {
	if c.commands == nil {
		c.commands = map[string]*pb.Command{}
	}
	if c.commands[joint] == nil {
		c.commands[joint] = &pb.Command{}
	}
	*contract.ChannelFormulas(c.commands[joint])[slices.Index(contract.Channels, channel)] = formula
}

func (c *Contract) driven() []string {
	if c.Driven == nil {
		return c.Joints
	}
	return c.Driven
}

func (c *Contract) addAction() {
	c.Sections.Action = c.Action
	for _, name := range c.driven() {
		joint := &pb.DrivenJoint{Name: name, Clip: c.Clip[name], TargetClip: c.TargetClip[name]}
		if scale, isStated := c.Scale[name].(float64); isStated {
			joint.Scale = &scale
		}
		c.Action.Joints = append(c.Action.Joints, joint)
	}
	for _, joint := range c.Sections.Robot.Joints {
		joint.Mode = c.mode(joint.Name)
		joint.Command = c.commands[joint.Name]
	}
	switch {
	case len(WithoutGaps(c.driven())) >= len(c.Robot.Joints):
	case c.Others != nil:
		c.writer.Put(c.Action, "others", c.Others)
	default:
		c.Lacks(c.Action, "others", "say what the joints do that the action does not drive: "+
			`"q0" holds the default pose, and a signal's name follows that signal`)
	}
}
