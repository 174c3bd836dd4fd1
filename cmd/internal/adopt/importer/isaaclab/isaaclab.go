// Package isaaclab reads Isaac Lab's IO descriptors.
package isaaclab

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("articulations") }

// Read fills in a contract.
func Read(file *source.Node, c *draft.Contract) {
	ReadArticulations(file.Get("articulations"), c)
	scene := file.Get("scene")
	c.Hz = draft.Rate(scene.Get("dt").Positive())
	if !c.Simulate("isaaclab", scene.Get("physics_dt").Positive(), scene.Get("decimation").Int(1)) {
		scene.Fail("dt is not physics_dt times decimation")
	}
	readActions(file.Get("actions"), c)
	c.Joints = c.Driven

	input := draft.Input{
		Name:    "obs",
		Layout:  pb.History_PER_TERM,
		Order:   pb.History_OLDEST_FIRST,
		Fill:    pb.History_FIRST_FRAME,
		Comment: "Isaac Lab clips a term, scales it, and keeps its history oldest first, filled with the first frame.",
	}
	observations := file.Get("observations")
	entries := observations.Get("policy").OptionalItems()
	for _, entry := range entries {
		term := readTerm(entry, input.Terms, c)
		if len(term.Joints) > len(c.Joints) {
			c.Joints = term.Joints
		}
		input.Terms = append(input.Terms, term)
	}
	if entries == nil {
		input.Terms = []draft.Term{{Hole: "the file has no term in the group \"policy\": write the network's terms"}}
	}
	c.Inputs = []draft.Input{input}
	askAboutMissingTerms(entries, c)
	if observations.Has("critic") {
		c.Note("The critic's observations are for training, and are left out.")
	}
	c.Unread(slices.Concat(file.Unread(), scene.Unread(), observations.Unread("critic"))...)
	c.AskAboutRecurrence()
	c.NoteTensorNames()
}

// askAboutMissingTerms leaves a hole, as a file that the exporter has left terms out of looks like a whole one.
func askAboutMissingTerms(entries []*source.Node, c *draft.Contract) {
	inputs := 0.0
	for _, entry := range entries {
		size := float64(max(1, entry.Get("overloads").Get("history_length").Int(0)))
		for _, extent := range shapeOf(entry) {
			size *= float64(extent)
		}
		inputs += size
	}
	c.Ask("missing_terms", draft.Holef("Isaac Lab leaves out each term that has no descriptor, and those in the "+
		"file make %.0f inputs and %d actions: if the network has more, add the missing terms in their places. "+
		"Then delete this line", inputs, len(c.Driven)))
}

// shapeOf is [0] for a term or an action whose descriptor does not record its shape.
func shapeOf(entry *source.Node) []int {
	if shape := entry.Get("shape"); shape.Stated() {
		return shape.Ints()
	}
	return []int{0}
}

// numbers reads one number or a list, which the exporter may nest one level too deep.
func numbers(n *source.Node, count int) []float64 {
	if n.IsList() && len(n.Items()) == 1 && n.Items()[0].IsList() {
		n = n.Items()[0]
	}
	return n.Spread(count)
}

func jointNames(entry *source.Node, c *draft.Contract) []string {
	list := entry.Get("joint_names")
	c.UseJoints(list.Names(), list.Place)
	return list.Names()
}

// readActions joins the action terms, in the order that they share the output.
func readActions(actions *source.Node, c *draft.Contract) {
	var positioned []string
	var offsets []float64
	c.Scale, c.TargetClip = draft.PerJoint{}, draft.Ranges{}
	for _, action := range actions.OptionalItems() {
		path := action.Get("full_path").Text()
		class := strings.TrimPrefix(path, "isaaclab.envs.mdp.actions.joint_actions.")
		if slices.Equal(shapeOf(action), []int{0}) {
			c.Note("The action %q takes nothing from the network, and is left out.", action.Get("name").Text())
			continue
		}
		if class != "JointPositionAction" && class != "JointVelocityAction" {
			c.Unread(action.Path + " = " + path)
			continue
		}
		joints := jointNames(action, c)
		offset := numbers(action.Get("offset"), len(joints))
		if class == "JointPositionAction" {
			positioned = append(positioned, joints...)
			offsets = append(offsets, offset...)
		} else {
			c.AddWheels(joints...)
			if slices.ContainsFunc(offset, nonzero) {
				c.Unread(action.Get("offset").Path)
			}
		}
		c.Driven = append(c.Driven, joints...)
		maps.Copy(c.Scale, draft.ByJoint(joints, numbers(action.Get("scale"), len(joints))))
		maps.Copy(c.TargetClip, readClips(action.Get("clip"), joints))
		c.Unread(action.Unread("name", "extras", "dtype", "mdp_type", "action_type")...)
	}
	c.RawAction("actions", pb.Action_NONE)
	c.SetOffset(positioned, offsets)
	if len(c.Driven) == 0 {
		c.Lacks(c.Action, "scale", "import knows none of the source's actions: write the action, and its joints")
	}
}

// readClips leaves out the joints that the exporter gives an infinite range, as it does those that the clip does not
// name.
func readClips(clip *source.Node, joints []string) draft.Ranges {
	pairs := clip.OptionalItems()
	if len(pairs) == 1 && len(pairs[0].Items()) > 0 && pairs[0].Items()[0].IsList() {
		pairs = pairs[0].Items()
	}
	if len(pairs) > 0 && len(pairs) != len(joints) {
		clip.Fail("has %d ranges, where %d are needed", len(pairs), len(joints))
		return nil
	}
	var ranges [][2]float64
	for _, pair := range pairs {
		ranges = append(ranges, pair.Range())
	}
	return draft.Clips(joints, ranges)
}

func nonzero(value float64) bool { return value != 0 }

func isCommand(term draft.Term) bool { return term.Standard == "Command" }

func readTerm(entry *source.Node, earlier []draft.Term, c *draft.Contract) draft.Term {
	path := entry.Get("full_path").Text()
	overloads := entry.Get("overloads")
	shape := shapeOf(entry)
	term, width := standardTerm(path, entry, c)
	term.Frames = max(1, overloads.Get("history_length").Int(0))
	isRow := len(shape) == 1 && shape[0] > 0 && shape[0] <= source.MaxItems
	switch {
	case term.Hole != "":
		return term
	case isCommand(term) && slices.ContainsFunc(earlier, isCommand):
		term.Hole = "this is a second command: declare it under signals, and write a term that reads it"
		return term
	case isCommand(term) && isRow && shape[0] != width:
		width = shape[0]
		command := &pb.Signal{Name: "command"}
		c.Sections.Signals = []*pb.Signal{command}
		c.Lacks(command, "names", draft.Holef("the source does not name the command's %d elements: "+
			`list their names, as ["vx", "vy", "yaw_rate", "height"]`, width))
	case !slices.Equal(shape, []int{width}):
		term.Hole = draft.Holef("%q has the shape %v, where import expects %d values: write this term yourself",
			path, shape, width)
		return term
	case isCommand(term):
		c.Note("The source does not name the command's elements. " +
			"They pass through in order, under the names vx, vy and yaw_rate.")
	}
	if scale := overloads.Get("scale"); scale.Stated() {
		term.Scale = numbers(scale, width)
	}
	if clip := overloads.Get("clip"); clip.Stated() {
		term.Clip = draft.TermClip(clip.Range())
	}
	if modifiers := entry.Get("extras").Get("modifiers"); modifiers.Stated() {
		c.Unread(modifiers.Path)
	}
	if flatten := overloads.Get("flatten_history_dim"); term.Frames > 1 && !flatten.True() {
		c.Unread(flatten.Path)
	}
	c.Unread(overloads.Unread(idleSettings(overloads)...)...)
	c.Unread(entry.Unread("name", "dtype", "mdp_type", "observation_type")...)
	return term
}

// idleSettings returns the keys of a term's delay if its lags are 0. Isaac Lab 3 writes them on every term.
func idleSettings(overloads *source.Node) []string {
	lags := []string{"delay_min_lag", "delay_max_lag"}
	for _, field := range overloads.Fields() {
		if slices.Contains(lags, field.Key) && field.Stated() && field.Float() != 0 {
			return nil
		}
	}
	return append(lags, "delay_hold_prob", "delay_per_env", "delay_update_period", "delay_per_env_phase")
}

func standardTerm(path string, entry *source.Node, c *draft.Contract) (term draft.Term, width int) {
	switch function := strings.TrimPrefix(path, "isaaclab.envs.mdp.observations."); function {
	case "base_lin_vel":
		c.NoteCentreOfMass()
		return draft.Term{Standard: "BaseLinVel"}, 3
	case "base_ang_vel":
		return draft.Term{Standard: "BaseAngVel"}, 3
	case "projected_gravity":
		return draft.Term{Standard: "ProjectedGravity"}, 3
	case "generated_commands", "locomotion_command":
		return draft.Term{Standard: "Command"}, 3
	case "last_action":
		return draft.PreviousAction(pb.Feedback_RAW), len(c.Driven)
	case "joint_pos", "joint_pos_rel", "joint_vel", "joint_vel_rel":
		term = jointTerm(function, entry, c)
		return term, len(term.Joints)
	}
	return draft.UnknownTerm(path), 0
}

func jointTerm(function string, entry *source.Node, c *draft.Contract) draft.Term {
	joints := jointNames(entry, c)
	switch function {
	case "joint_pos":
		return draft.Term{Standard: "JointPos", Joints: joints}
	case "joint_pos_rel":
		if !c.AreDefaultPose(joints, numbers(entry.Get("joint_pos_offsets"), len(joints))) {
			return draft.Term{Hole: "this term's joint_pos_offsets are not the default pose: " +
				"put them under constants, and write a term that subtracts them from joint_pos"}
		}
		return draft.Term{Standard: "JointPosRel", Joints: joints}
	case "joint_vel_rel":
		if slices.ContainsFunc(numbers(entry.Get("joint_vel_offsets"), len(joints)), nonzero) {
			return draft.Term{Hole: "this term's joint_vel_offsets are not zero: " +
				"put them under constants, and write a term that subtracts them from joint_vel"}
		}
	}
	return draft.Term{Standard: "JointVel", Joints: joints}
}
