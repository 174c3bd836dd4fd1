// Package unitreelab reads the deploy.yaml of unitree_rl_lab, as its C++ controller does.
package unitreelab

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/unitree"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("joint_ids_map") || file.Has("step_dt") }

// Read fills in a contract.
func Read(file *source.Node, c *draft.Contract) {
	stiffness := file.Get("stiffness")
	ids := file.Get("joint_ids_map")
	slots, isKnown := unitree.Motors(c, len(stiffness.Items()), ids.Ints(), stiffness.Place)
	c.Joints = unitree.Pick(ids, slots)
	c.WhyJoints = "The motors at joint_ids_map. The source's gains are in motor order, and its other lists in this one."
	c.Hz = draft.Rate(file.Get("step_dt").Positive())
	// A list with no room for the empty slots cannot be in motor order. unitree_rl_mjlab writes such lists.
	if len(stiffness.Items()) < len(slots) {
		slots = c.Joints
		c.WhyJoints = "The motors at joint_ids_map. The source's lists are in this order."
	}
	count := max(len(slots), len(stiffness.Items()))
	c.Kp = bySlot(slots, stiffness.Floats(count))
	c.Kd = bySlot(slots, file.Get("damping").Floats(count))
	if !isKnown && !slices.Contains(c.Robot.Motors, contract.EmptySlot) {
		askAboutGains(file, c)
	}
	c.Q0 = draft.ByJoint(c.Joints, file.Get("default_joint_pos").Floats(len(c.Joints)))
	c.Note("unitree_rl_lab's exporter rounded every number to three significant digits: " +
		"gains, default pose, scales and step_dt. Put in the training values if you have them.")
	readAction(file.Get("actions"), c)

	observations := file.Get("observations")
	if !slices.ContainsFunc(observations.Fields(), isGroup) {
		c.Inputs = append(c.Inputs, readInput("obs", observations, file, c))
	} else {
		for _, group := range observations.Fields() {
			c.Inputs = append(c.Inputs, readInput(group.Key, group, file, c))
		}
	}
	c.Unread(file.Unread("commands")...)
}

// bySlot leaves out the values of empty slots.
func bySlot(slots []string, values []float64) draft.PerJoint {
	byJoint := draft.ByJoint(slots, values[:min(len(slots), len(values))])
	delete(byJoint, contract.EmptySlot)
	return byJoint
}

// askAboutGains leaves a hole for a file that may be unitree_rl_mjlab's, which has the same keys and its gains in the
// policy's order. A policy of mjlab starts with a whole limb, where one of Isaac Lab starts with a joint of each limb.
func askAboutGains(file *source.Node, c *draft.Contract) {
	ids := file.Get("joint_ids_map").Ints()
	if len(ids) < 3 || ids[1] != ids[0]+1 || ids[2] != ids[1]+1 || len(ids) != len(c.Kp) {
		return
	}
	inPolicyOrder := func(key string) draft.PerJoint { return draft.ByJoint(c.Joints, file.Get(key).Floats(len(ids))) }
	if !maps.Equal(c.Kp, inPolicyOrder("stiffness")) || !maps.Equal(c.Kd, inPolicyOrder("damping")) {
		c.Ask("gain_order", "stiffness and damping are read in motor order, as in unitree_rl_lab, "+
			"but unitree_rl_mjlab has them in the policy's: check kp and kd against training, and delete this line")
	}
}

func isTerm(n *source.Node) bool {
	return slices.ContainsFunc([]string{"params", "scale", "clip", "history_length"}, n.Has)
}

func isGroup(n *source.Node) bool {
	holdsTerm := func(field *source.Node) bool { return field.Key != "params" && isTerm(field) }
	return n.IsMapping() && slices.ContainsFunc(n.Fields(), holdsTerm)
}

// subset reads joint_ids. Null, and Python's slice(None), stand for every joint.
func subset(ids *source.Node, joints []string) []string {
	if !slices.ContainsFunc(ids.OptionalItems(), (*source.Node).Stated) {
		return joints
	}
	return ids.Pick(joints)
}

func readAction(actions *source.Node, c *draft.Contract) {
	action := actions.Get("JointPositionAction")
	c.Unread(actions.Unread()...)
	if !action.Stated() {
		c.Action = &pb.Action{Output: "actions"}
		c.Lacks(c.Action, "semantics", "import knows only JointPositionAction: write how the output becomes a command")
		return
	}
	c.Driven = subset(action.Get("joint_ids"), c.Joints)
	if !slices.Equal(c.Driven, c.Joints) {
		c.Ask("action_joints", "the action's joints are those of joint_ids, as in training, but the C++ controller "+
			"does not send its targets by them: check action.joints, and delete this line")
	}
	patterns := action.Get("joint_names")
	if patterns.Stated() && c.Numbered == nil && !allMatch(patterns.Names(), c.Driven) {
		c.Ask("action_names", "the action's joint_names leave out joints that its joint_ids drive: "+
			"check action.joints, and delete this line")
	}
	count := len(c.Driven)
	c.RawAction("actions", pb.Action_NONE)
	if stated := action.Get("offset"); stated.Stated() {
		c.SetOffset(c.Driven, stated.Spread(count))
	}
	c.Scale = draft.Same(c.Driven, 1.0)
	if stated := action.Get("scale"); stated.Stated() {
		c.Scale = draft.ByJoint(c.Driven, stated.Spread(count))
	}
	if clip := action.Get("clip"); len(clip.OptionalItems()) > 0 {
		c.TargetClip = draft.Clips(c.Driven, clip.Ranges(count))
	}
	c.Unread(action.Unread("joint_names")...)
}

// allMatch reports whether each joint fits one of the patterns.
// It takes one that Go cannot read, such as a look-ahead, on trust.
func allMatch(patterns, joints []string) bool {
	pattern, err := regexp.Compile("^(?:" + strings.Join(patterns, "|") + ")$")
	return err != nil || !slices.ContainsFunc(joints, func(joint string) bool { return !pattern.MatchString(joint) })
}

func readInput(name string, group, file *source.Node, c *draft.Contract) draft.Input {
	input := draft.Input{
		Name:   name,
		Layout: pb.History_PER_TERM,
		Order:  pb.History_OLDEST_FIRST,
		Fill:   pb.History_FIRST_FRAME,
		Comment: "The controller fixes the tensors' names, the form of a history, " +
			"and that the command is clipped to its ranges.",
	}
	if group.Get("use_gym_history").True() {
		input.Layout = pb.History_PER_FRAME
	}
	scaleFirst := group.Get("scale_first").True()
	for _, entry := range group.Fields() {
		if entry.Key == "use_gym_history" || entry.Key == "scale_first" {
			continue
		}
		term, width := standardTerm(entry, file, c)
		term.ScaleFirst = scaleFirst && term.Clip == nil
		if frames := entry.Get("history_length"); frames.Stated() {
			term.Frames = max(1, frames.Int(0))
		}
		if term.Hole == "" {
			scaleAndClip(&term, entry, width, scaleFirst)
			c.Unread(slices.Concat(entry.Unread(), entry.Get("params").Unread("command_name"))...)
		}
		if input.Layout == pb.History_PER_FRAME && input.Terms != nil && term.Frames != input.Terms[0].Frames {
			term.Hole = draft.Holef("use_gym_history needs one history_length for all terms, and that of %q differs: "+
				"write the term with the history that it was trained with", entry.Key)
		}
		input.Terms = append(input.Terms, term)
	}
	return input
}

func scaleAndClip(term *draft.Term, entry *source.Node, width int, scaleFirst bool) {
	if scale := entry.Get("scale"); scale.Stated() {
		term.Scale = scale.Spread(width)
	}
	clip := entry.Get("clip")
	if len(clip.OptionalItems()) == 0 {
		return
	}
	limits, isLimited := source.Bounded(clip.Range())
	switch {
	case !isLimited:
	case term.Clip == nil:
		term.Clip = [][2]float64{limits}
	case scaleFirst:
		term.Hole = "the command is clipped to its ranges, scaled, and clipped again: write that as a formula"
	default:
		// Two clips in a row are one, to the first's ends after the second.
		within := func(end float64) float64 { return min(max(end, limits[0]), limits[1]) }
		for i, ends := range term.Clip {
			term.Clip[i] = [2]float64{within(ends[0]), within(ends[1])}
		}
	}
}

var jointTerms = map[string]string{"joint_pos": "JointPos", "joint_pos_rel": "JointPosRel", "joint_vel_rel": "JointVel"}

func standardTerm(entry, file *source.Node, c *draft.Contract) (term draft.Term, width int) {
	params := entry.Get("params")
	switch entry.Key {
	case "base_ang_vel":
		return draft.Term{Standard: "BaseAngVel"}, 3
	case "projected_gravity":
		return draft.Term{Standard: "ProjectedGravity"}, 3
	case "velocity_commands":
		ranges := file.Get("commands").Get("base_velocity").Get("ranges")
		term = draft.Term{Standard: "Command"}
		for _, element := range []string{"lin_vel_x", "lin_vel_y", "ang_vel_z"} {
			limits, _ := source.Bounded(ranges.Get(element).Range())
			term.Clip = append(term.Clip, limits)
		}
		return term, len(term.Clip)
	case "joint_pos", "joint_pos_rel", "joint_vel_rel":
		joints := subset(params.Get("asset_cfg").Get("joint_ids"), c.Joints)
		return draft.Term{Standard: jointTerms[entry.Key], Joints: joints}, len(joints)
	case "last_action":
		if c.Driven != nil {
			return draft.PreviousAction(pb.Feedback_RAW), len(c.Driven)
		}
	case "gait_phase":
		clock := draft.Hole("the controller advances this clock whenever it reads it, in a reset too: " +
			"write \"time + 2 * dt\" to follow it, or \"time\" to start from 0")
		return draft.Term{
			Name:    entry.Key,
			Formula: "vec(sin(2 * pi * cycle(clock, period)), cos(2 * pi * cycle(clock, period)))",
			Params:  cuewrite.Of("period", params.Get("period").Positive()).With("clock", clock),
		}, 2
	}
	return draft.UnknownTerm(entry.Key), 0
}
