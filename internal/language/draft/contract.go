package draft

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Contract is a policy as far as the source describes it.
type Contract struct {
	// Command is the one that writes the file, unless it is import.
	Command     string
	Description string
	// Robot starts as the user's model, or empty.
	Robot     Robot
	Joints    []string
	WhyJoints string
	// StatedOrder is the user's names for the joints of a source that only numbers them, in its order.
	StatedOrder []string
	// Numbered stands in for the joints' names while that order is unknown.
	Numbered []string

	// Hz is nil if the source gives no rate.
	Hz          *big.Rat
	FutureSteps []int
	simulators  Struct

	Q0, Kp, Kd, Effort PerJoint
	// Modes holds those of the joints that take no position target.
	Modes PerJoint

	Inputs []Input
	Action Struct
	// Driven is the action's joints, where they are not the policy's.
	Driven []string
	// Others is what the remaining joints do, if the source says.
	Others any

	Notes    []string
	sections Struct
	unread   []string
}

// Note adds something that the user should know. It does not stop the contract from being used.
func (c *Contract) Note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// Section adds a field such as "outputs" or "recurrent".
func (c *Contract) Section(key string, value any) { c.sections = c.sections.With(key, value) }

// Unread records settings that import does not understand. Together they are one hole.
func (c *Contract) Unread(paths ...string) { c.unread = append(c.unread, paths...) }

// AskAboutRecurrence leaves a hole, for a format that looks the same with recurrent state and without.
func (c *Contract) AskAboutRecurrence() {
	c.Section("recurrent", Hole("the source does not say whether the network has recurrent state: write it, as {h_in: {from: \"h_out\", shape: [1, 1, 64]}}, or delete this line"))
}

// NoteTensorNames tells that the names of the tensors are not the source's.
func (c *Contract) NoteTensorNames() {
	c.Note("The source does not name the network's tensors. They are \"obs\" and \"actions\" here, and stamp refuses a model that has others.")
}

// NoteCentreOfMass tells what Isaac Lab means by the root's linear velocity.
func (c *Contract) NoteCentreOfMass() {
	c.Note("In Isaac Lab, the root's linear velocity is that of its centre of mass, and not of its origin. " +
		"Give the controller that as root_lin_vel.")
}

func (c *Contract) value(name string) Struct {
	var inputs Struct
	for _, input := range c.Inputs {
		inputs = inputs.Explained(input.Name, input.value(c.Joints), input.Comment)
		if c.Robot.Base != "floating" && slices.ContainsFunc(input.Terms, Term.readsRoot) {
			c.Robot.Base = "floating"
			c.Note("The base is floating, as the policy observes how the root turns or moves.")
		}
	}
	if c.Robot.Motors == nil {
		c.Note("The source does not give the hardware's joint order. State motors, under robot or deployment, to build a controller for the robot.")
	}
	if c.unread != nil {
		c.Section("unread", Holef("import does not understand %s: if that changes what the policy sees or does, write it into the contract. Then delete this line", finding.Some(c.unread, 20)))
	}
	head := Of("name", name)
	if c.Description != "" {
		head = head.With("description", c.Description)
	}
	head = head.Explained("joints", c.Joints, c.WhyJoints).With("time", c.time()).With("actuators", c.actuators()).With("inputs", inputs)
	return slices.Concat(head, c.sections).With("action", c.action()).With("robot", c.Robot.value())
}
