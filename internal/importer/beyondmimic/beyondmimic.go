// Package beyondmimic reads the ONNX metadata of BeyondMimic, and of mjlab, which writes the same keys.
package beyondmimic

import (
	"slices"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
	"github.com/lockstep/lockstep/internal/onnxfile"
)

// Matches reports whether metadata is of this format.
func Matches(metadata *source.Node) bool { return metadata.Has("observation_names") }

// Read fills in a contract.
func Read(model *onnxfile.Model, metadata *source.Node, c *draft.Contract) {
	names := metadata.Get("joint_names").Split()
	c.Joints = names.Names()
	c.UseJoints(c.Joints, names.Place)
	perJoint := func(list *source.Node) draft.PerJoint { return draft.ByJoint(c.Joints, list.Floats(len(c.Joints))) }
	c.Q0 = perJoint(metadata.Get("default_joint_pos").Split())
	c.Kp = perJoint(metadata.Get("joint_stiffness").Split())
	c.Kd = perJoint(metadata.Get("joint_damping").Split())
	c.Note("The exporter rounded every list to three decimals: gains, default pose and action scale. A scale of 0.0745 reads 0.075, which is 0.7 %% more. Put in the training values if you have them.")

	if scale := metadata.Get("action_scale").Split(); len(scale.Items()) == 1 {
		c.Action = draft.RawAction("actions", "q0", scale.Items()[0].Float())
	} else {
		c.Action = draft.RawAction("actions", "q0", perJoint(scale).Over(c.Joints, nil))
	}
	if width := source.Width(model.Outputs(), "actions"); width != len(c.Joints) {
		c.Action = c.Action.With("joints", draft.Holef("the output \"actions\" has %d values, for %d joints: name the output and the joints that it drives", width, len(c.Joints)))
	}
	if anchor := metadata.Get("anchor_body_name"); anchor.Stated() {
		c.Robot.Anchor = anchor.Text()
	}
	readInput(model, metadata, c)
	c.AddSideInputs(model, "obs")
	c.Section("scales_and_clips", draft.Hole("the metadata records no scale or clip of a term, and no clip of the action: add those of the training configuration, if it has any, and delete this line"))
	c.Unread(metadata.Unread("run_path", "body_names", "command_names")...)
}

func readInput(model *onnxfile.Model, metadata *source.Node, c *draft.Contract) {
	input := draft.Input{Name: "obs", Layout: "per_term", Order: "oldest_first", Fill: "first_frame"}
	names := metadata.Get("observation_names").Split().Names()
	frames := slices.Repeat([]int{1}, len(names))
	if lengths := metadata.Get("observation_history_lengths"); lengths.Stated() {
		if frames = lengths.Split().Ints(); len(frames) != len(names) {
			lengths.Fail("has %d values, for %d terms", len(frames), len(names))
			return
		}
	}
	size, known := 0, true
	for i, name := range names {
		term, width := standardTerm(name, metadata, c)
		term.Frames = max(1, frames[i])
		size, known = size+width*term.Frames, known && term.Hole == ""
		input.Terms = append(input.Terms, term)
	}
	if width := source.Width(model.Inputs(), input.Name); known && width != size {
		hole := draft.Holef("these terms make %d values, but the model's \"obs\" has %d: add the history or the sizes that the metadata leaves out", size, width)
		input.Terms = append(input.Terms, draft.Term{Hole: hole})
	}
	c.Inputs = append(c.Inputs, input)
}

func standardTerm(name string, metadata *source.Node, c *draft.Contract) (term draft.Term, width int) {
	joints := len(c.Joints)
	switch name {
	case "command":
		switch metadata.Get("command_names").Text() {
		case "motion":
			c.FutureSteps = []int{0}
			return draft.MotionCommand(), 2 * joints
		case "twist", "base_velocity":
			return draft.Term{Standard: "Command"}, 3
		}
	case "motion_anchor_pos_b":
		c.FutureSteps = []int{0}
		c.Section("signals", draft.Of("root_pos", draft.Of("source", "estimated")))
		c.Note("motion_anchor_pos_b needs the root's position in the world, which the robot has to estimate.")
		return draft.Term{Standard: "RefAnchorPos"}, 3
	case "motion_anchor_ori_b":
		c.FutureSteps = []int{0}
		return draft.AnchorRotation(), 6
	case "base_lin_vel":
		return draft.Term{Standard: "BaseLinVel"}, 3
	case "base_ang_vel":
		return draft.Term{Standard: "BaseAngVel"}, 3
	case "projected_gravity":
		return draft.Term{Standard: "ProjectedGravity"}, 3
	case "joint_pos":
		return draft.Term{Standard: "JointPosRel"}, joints
	case "joint_vel":
		return draft.Term{Standard: "JointVel"}, joints
	case "actions":
		return draft.PreviousAction("raw"), joints
	}
	return draft.UnknownTerm(name), 0
}
