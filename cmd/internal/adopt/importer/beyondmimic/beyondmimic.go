// Package beyondmimic reads the ONNX metadata of BeyondMimic, and of mjlab, which writes the same keys.
package beyondmimic

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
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
	c.Note("The exporter rounded every list to three decimals: gains, default pose and action scale. " +
		"A scale of 0.0745 reads 0.075, which is 0.7 %% more. Put in the training values if you have them.")

	scale := oneOrEach(metadata.Get("action_scale").Split(), len(c.Joints))
	c.RawAction("actions", pb.Action_Q0)
	c.Scale = draft.ByJoint(c.Joints, scale)
	if width := source.Width(model.Outputs(), "actions"); width != len(c.Joints) {
		c.Lacks(c.Action, "joints", draft.Holef("the output \"actions\" has %d values, for %d joints: "+
			"name the output and the joints that it drives", width, len(c.Joints)))
	}
	if anchor := metadata.Get("anchor_body_name"); anchor.Stated() {
		c.Robot.Anchor = anchor.Text()
	}
	readInput(model, metadata, c)
	c.AddSideInputs(model, "obs")
	c.Unread(metadata.Unread("run_path", "body_names", "command_names")...)
}

// oneOrEach reads count numbers from a list that may hold one for all.
func oneOrEach(list *source.Node, count int) []float64 {
	if len(list.Items()) == 1 {
		list = list.Items()[0]
	}
	return list.Spread(count)
}

func readInput(model *onnxfile.Model, metadata *source.Node, c *draft.Contract) {
	input := draft.Input{
		Name:   "obs",
		Layout: pb.History_PER_TERM,
		Order:  pb.History_OLDEST_FIRST,
		Fill:   pb.History_FIRST_FRAME,
	}
	names := metadata.Get("observation_names").Split().Names()
	// perTerm returns a list with an entry for each term, or nil if the key is missing.
	perTerm := func(key string) []*source.Node {
		list := metadata.Get(key)
		if !list.Stated() {
			return nil
		}
		items := list.Split().Items()
		if len(items) != len(names) {
			list.Fail("has %d values, for %d terms", len(items), len(names))
			return nil
		}
		return items
	}
	frames := perTerm("observation_history_lengths")
	scales, clips := perTerm("observation_terms_scale"), perTerm("observation_terms_clip")
	if frames == nil {
		frames = perTerm("observation_terms_history_length")
	}
	const flatten = "observation_terms_flatten_history_dim"
	if slices.ContainsFunc(perTerm(flatten), func(flat *source.Node) bool { return flat.Float() == 0 }) {
		c.Unread(flatten)
	}
	askAboutScalesAndClips(c, scales != nil && clips != nil)
	size := 0
	known := true
	for i, name := range names {
		term, width := standardTerm(name, metadata, c)
		term.Frames = 1
		if frames != nil {
			term.Frames = max(1, frames[i].Int(0))
		}
		if scales != nil && term.Hole == "" {
			term.Scale = oneOrEach(scales[i].SplitAt(";"), width)
		}
		if clips != nil {
			term.Clip = draft.TermClip(clips[i].SplitAt(";").Range())
		}
		size += width * term.Frames
		known = known && term.Hole == ""
		input.Terms = append(input.Terms, term)
	}
	if width := source.Width(model.Inputs(), input.Name); known && width != size {
		hole := draft.Holef("these terms make %d values, but the model's \"obs\" has %d: "+
			"add the history or the sizes that the metadata leaves out", size, width)
		input.Terms = append(input.Terms, draft.Term{Hole: hole})
	}
	c.Inputs = append(c.Inputs, input)
}

func askAboutScalesAndClips(c *draft.Contract, termsHaveThem bool) {
	if termsHaveThem {
		c.Ask("action_clip", "the metadata records no clip of the action: "+
			"add that of the training configuration, if it has one, and delete this line")
		return
	}
	c.Ask("scales_and_clips", "the metadata records no scale or clip of a term, and no clip of the action: "+
		"add those of the training configuration, if it has any, and delete this line")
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
		c.EstimateRootPos()
		c.Note("motion_anchor_pos_b needs the root's position in the world, which the robot has to estimate.")
		return draft.Term{Standard: "RefAnchorPos"}, 3
	case "motion_anchor_ori_b":
		c.FutureSteps = []int{0}
		return draft.AnchorRotation(), 6
	case "base_lin_vel":
		return baseLinVel(metadata, c), 3
	case "base_ang_vel":
		return baseAngVel(metadata, c), 3
	case "projected_gravity":
		return draft.Term{Standard: "ProjectedGravity"}, 3
	case "joint_pos":
		return draft.Term{Standard: "JointPosRel"}, joints
	case "joint_vel":
		return draft.Term{Standard: "JointVel"}, joints
	case "actions":
		return draft.PreviousAction(pb.Feedback_RAW), joints
	}
	return draft.UnknownTerm(name), 0
}
