package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// command seals the files that are written here.
const command = "capture"

// writer fills in a draft.
type writer struct {
	*Recording
	c *draft.Contract
}

// draft also gives its notes on the environment. The file has further ones, on what is left to state.
func (r *Recording) draft() (file *cuewrite.File, notes []string, err error) {
	if r.isUnmanaged() {
		return r.recoveredDraft()
	}
	w := &writer{Recording: r, c: &draft.Contract{Notes: r.Notes}}
	if err := w.robot(); err != nil {
		return nil, nil, err
	}
	w.c.Simulate(r.Trainer, r.PhysicsDt, r.Decimation)
	w.actuators()
	if err := w.action(); err != nil {
		return nil, nil, err
	}
	w.c.Joints = w.policyJoints()
	for _, in := range r.Inputs {
		w.c.Inputs = append(w.c.Inputs, draft.Input{
			Name:   in.Name,
			Shape:  in.Shape,
			Terms:  uniquelyNamed(lists.Map(in.Terms, w.term)),
			Layout: contract.FromWord[pb.History_Layout](in.Layout),
			Order:  pb.History_OLDEST_FIRST,
			Fill:   pb.History_FIRST_FRAME,
		})
	}
	if r.followsMotion() {
		w.c.FutureSteps = []int{0}
		w.c.Inputs = append(w.c.Inputs, draft.Input{
			Name:  frameInput,
			Terms: []draft.Term{{Name: "frame", Formula: "tick"}},
			Comment: "A tracker's exporter adds this input, " +
				"which picks a frame of the motion that it puts in the model. Delete it if yours does not.",
		})
	}
	w.c.Sections.Cameras, w.c.Sections.Images = r.cameras, r.images
	w.recurrent()
	if r.followsMotion() && !r.hasWXYZ() {
		w.c.Note("This trainer's quaternions are %s. If your model holds its motion, state the order of the "+
			"quaternions in it yourself: the export check does not run that motion.", r.Quaternion)
	}
	for _, note := range r.blankNotes() {
		w.c.Note("%s", note)
	}
	if r.Caveat != "" {
		w.c.Note("%s Compare the gains and limits with your config, as no replay shows those.", r.Caveat)
	}
	w.c.Sections.Description = strings.Join(slices.Concat(r.seenThrough(), r.assumed()), " ")
	notes = slices.Concat(r.assumed(), w.c.Notes)
	name := cuewrite.Identifier(cmp.Or(r.Task, "policy"))
	file, err = w.c.File(name, command, "Captured from "+r.origin()+".")
	return file, notes, err
}

func (r *Recording) origin() string { return r.Trainer + ": " + cmp.Or(r.Task, "a live environment") }

func (w *writer) robot() error {
	robot := &w.c.Robot
	if w.Model != "" {
		model, err := w.readModel()
		if err != nil {
			return err
		}
		*robot = draft.Robot{Root: model.Root, Bodies: model.Bodies, Joints: model.Joints}
	}
	described := contract.Positions(robot.JointNames())
	robot.Joints = lists.Map(w.Joints, func(j joint) draft.Joint {
		made := draft.Joint{Name: j.Name}
		if at, ok := described[j.Name]; ok {
			made = robot.Joints[at]
		}
		made.Limits = "none"
		made.Effort = 0
		if limits, isLimited := source.Bounded(j.Limits); isLimited && j.Limits[0] < j.Limits[1] {
			made.Limits = limits
		}
		return made
	})
	robot.Root = cmp.Or(robot.Root, w.Root)
	robot.Base = "fixed"
	if w.Floating {
		robot.Base = "floating"
	}
	robot.Quaternion = "unknown"
	robot.WhyQuaternion = "The hardware's order, which a simulator cannot tell. State it with the motors."
	if w.has("anchor_position", "anchor_rotation") && w.Motion != nil {
		robot.Anchor = w.Motion.Anchor
	}
	return nil
}

// readModel refuses a URDF or MJCF that is not of the environment's robot.
func (r *Recording) readModel() (*draft.Robot, error) {
	model, err := importer.ReadRobot(r.Model)
	if err != nil {
		return nil, err
	}
	if !model.HasExactly(r.jointNames()) {
		names := model.JointNames()
		return nil, fmt.Errorf("%s is another robot: it has %d joints (%s), and the environment's has %d (%s)",
			r.Model, len(names), finding.Some(names, 3), len(r.Joints), finding.Some(r.jointNames(), 3))
	}
	if r.Floating && model.Root != r.Root {
		return nil, fmt.Errorf("%s has the root %q, and the environment's robot has %q", r.Model, model.Root, r.Root)
	}
	return model, nil
}

func (w *writer) actuators() {
	c := w.c
	c.Q0, c.Kp, c.Kd = draft.PerJoint{}, draft.PerJoint{}, draft.PerJoint{}
	c.Effort, c.Modes = draft.PerJoint{}, draft.PerJoint{}
	var unknown []string
	known := func(value *float64) any {
		if value == nil {
			return "unknown"
		}
		return float64(float32(*value))
	}
	for _, j := range w.Joints {
		c.Q0[j.Name] = j.Q0
		c.Kp[j.Name], c.Kd[j.Name] = known(j.Kp), known(j.Kd)
		c.Effort[j.Name] = known(j.Effort)
		if j.Mode != "position" {
			c.Modes[j.Name] = j.Mode
		}
		if j.Kp == nil || j.Kd == nil {
			unknown = append(unknown, j.Name)
		}
	}
	if unknown != nil {
		c.Note("The environment has no nominal gains for %s, so the export check cannot compare those.",
			finding.Some(unknown, 3))
	}
}

// policyJoints is the network's own list, if one of its lists holds all the others, and else the simulator's.
func (w *writer) policyJoints() []string {
	orders := append([][]string{w.c.Driven}, lists.Map(w.terms(), func(t term) []string { return t.Joints })...)
	longest := slices.MaxFunc(orders, func(a, b []string) int { return len(a) - len(b) })
	if len(longest) == 0 || len(contract.Positions(slices.Concat(orders...))) > len(longest) {
		return w.jointNames()
	}
	return longest
}
