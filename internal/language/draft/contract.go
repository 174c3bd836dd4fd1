// Package draft is a contract as far as a source describes it. Importers and capture fill one in, and package
// cuewrite writes it. Each fact that the source lacks becomes a hole, which the user has to fill.
package draft

import (
	"fmt"
	"math/big"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Hole stands for a fact that the source lacks. It says what to supply.
type Hole = cuewrite.Hole

// Holef words a hole.
func Holef(format string, args ...any) Hole { return Hole(fmt.Sprintf(format, args...)) }

// Contract is a policy as far as the source describes it.
type Contract struct {
	// Sections holds the parts that a source gives as a resolved contract has them, such as signals and outputs.
	Sections pb.Contract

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

	Q0, Kp, Kd, Effort PerJoint
	// Modes holds those of the joints that take no position target.
	Modes PerJoint

	Inputs []Input

	// Action lacks its joints, which the next fields describe.
	Action *pb.Action
	// Driven is the action's joints, where they are not the policy's.
	Driven           []string
	Scale            PerJoint
	Clip, TargetClip Ranges
	// Others is what the remaining joints do, if the source says.
	Others   any
	commands map[string]*pb.Command

	// UnnamedTensors tells that the source does not name the network's tensors.
	UnnamedTensors bool

	Notes  []string
	unread []string
	writer cuewrite.Writer
}

// Note adds something that the user should know. It does not stop the contract from being used.
func (c *Contract) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// Ask leaves a hole as a field of the contract itself. Unless the schema has that field, the user deletes it.
func (c *Contract) Ask(key string, hole Hole) { c.writer.Put(&c.Sections, key, hole) }

// Lacks leaves a hole at a path within one part of the contract or, if the path is empty, in place of that part.
func (c *Contract) Lacks(part proto.Message, path string, hole Hole) {
	if path == "" {
		c.writer.Replace(part, hole)
	} else {
		c.writer.Put(part, path, hole)
	}
}

// Put gives one part of the contract a value in the form that a file has it, at a path within that part.
func (c *Contract) Put(part proto.Message, path string, value any) { c.writer.Put(part, path, value) }

// Comment explains a field of one part of the contract.
func (c *Contract) Comment(part proto.Message, key, text string) { c.writer.Comment(part, key, text) }

// Unread records settings that import does not understand. Together they are one hole.
func (c *Contract) Unread(paths ...string) { c.unread = append(c.unread, paths...) }

// Training returns that section, to be filled in.
func (c *Contract) Training() *pb.Training {
	if c.Sections.Training == nil {
		c.Sections.Training = &pb.Training{}
	}
	return c.Sections.Training
}

// EstimateRootPos lets the policy read the root's position, which is privileged unless a contract says so.
func (c *Contract) EstimateRootPos() {
	if contract.ByName(c.Sections.Signals)[contract.RootPos] == nil {
		c.Sections.Signals = append(c.Sections.Signals, &pb.Signal{Name: contract.RootPos, Source: pb.Signal_ESTIMATED})
	}
}

// AskAboutRecurrence leaves a hole, for a format that looks the same with recurrent state and without.
func (c *Contract) AskAboutRecurrence() {
	c.Ask("recurrent", "the source does not say whether the network has recurrent state: "+
		`write it, as {h_in: {from: "h_out", shape: [1, 1, 64]}}, or delete this line`)
}

// NoteTensorNames tells that the names of the tensors are not the source's.
func (c *Contract) NoteTensorNames() {
	c.UnnamedTensors = true
	c.Note("The source does not name the network's tensors. " +
		`They are "obs" and "actions" here, and stamp refuses a model that has others.`)
}

// NoteCentreOfMass tells what Isaac Lab means by the root's linear velocity.
func (c *Contract) NoteCentreOfMass() {
	c.Note("In Isaac Lab, the root's linear velocity is that of its centre of mass, and not of its origin. " +
		"Give the controller that as root_lin_vel.")
}

// File writes the contract, once it is filled in. command seals the file, and origin says where it is from.
func (c *Contract) File(name, command, origin string) (*cuewrite.File, error) {
	readsRoot := func(input Input) bool { return slices.ContainsFunc(input.Terms, Term.readsRoot) }
	if c.Robot.Base != "floating" && slices.ContainsFunc(c.Inputs, readsRoot) {
		c.Robot.Base = "floating"
		c.Note("The base is floating, as the policy observes how the root turns or moves.")
	}
	if c.Robot.Motors == nil {
		c.Note("The source does not give the hardware's joint order. " +
			"State motors, under robot or deployment, to build a controller for the robot.")
	}
	if c.unread != nil {
		c.Ask("unread", Holef("import does not understand %s: if that changes what the policy sees or does, "+
			"write it into the contract. Then delete this line", finding.Some(c.unread, 20)))
	}
	whole := &c.Sections
	whole.Name = name
	whole.PolicyJoints = c.Joints
	c.Comment(whole, "joints", c.WhyJoints)
	c.Robot.addTo(whole, &c.writer)
	c.addTime()
	c.addActuators()
	c.addAction()
	for _, input := range c.Inputs {
		whole.Inputs = append(whole.Inputs, c.input(input))
	}
	header := cuewrite.Header{Command: command, Origin: origin, Notes: slices.Concat(c.Notes, c.Robot.Notes)}
	return c.writer.ContractFile(header, whole)
}
