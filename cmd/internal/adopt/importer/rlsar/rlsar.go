// Package rlsar reads a policy's config.yaml of rl_sar, with its robot's base.yaml.
package rlsar

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool {
	return file.IsMapping() && slices.ContainsFunc(file.Fields(), isSettings)
}

func isSettings(n *source.Node) bool {
	return slices.ContainsFunc([]string{"joint_mapping", "num_of_dofs", "rl_kp"}, n.Has)
}

// unused are the keys that have no bearing on a policy, or none unless it has a certain term.
var unused = []string{
	"model_name", "num_observations", "fixed_kp", "fixed_kd", "joint_controller_names", "motion_file",
	"waist_joint_indices", "observations_history_priority",
	"lin_vel_scale", "ang_vel_scale", "dof_pos_scale", "dof_vel_scale", "commands_scale",
}

// Read fills in a contract, and returns the path of the base file.
func Read(file *source.Node, c *draft.Contract) (string, error) {
	policy := file.Get(file.Fields()[slices.IndexFunc(file.Fields(), isSettings)].Key)
	c.Unread(file.Unread()...)
	base, err := readBase(policy, c)
	if err != nil {
		return "", err
	}
	s := settings{policy, base}
	names := base.Get("joint_names")
	c.Robot.Motors = names.Names()
	c.Robot.WhyMotors = "rl_sar's base.yaml names the joints in the robot's order."
	c.UseJoints(c.Robot.Motors, names.Place)
	c.Joints = s.get("joint_mapping").Pick(c.Robot.Motors)
	c.WhyJoints = "The motors at joint_mapping. The source's lists are in this order."
	if count := s.get("num_of_dofs"); count.Int(1) != len(c.Joints) {
		count.Fail("must be the length of joint_mapping, %d", len(c.Joints))
	}
	c.Simulate("rl_sar", s.get("dt").Positive(), s.get("decimation").Int(1))
	c.Q0 = s.perJoint("default_dof_pos", c)
	c.Effort = s.perJoint("torque_limits", c)
	if wheels := s.get("wheel_indices"); wheels.Stated() {
		c.AddWheels(wheels.Pick(c.Joints)...)
		s.askIfReordered(wheels.Key, c, func(joints []string) draft.PerJoint {
			return draft.Same(wheels.Pick(joints), true)
		})
	}
	if policy == base {
		c.Kp = draft.Same(slices.Collect(maps.Keys(c.Modes)), 0.0)
		const noPolicy = "base.yaml describes no policy: import the config.yaml in a folder below it"
		c.Inputs = []draft.Input{{Name: "obs", Terms: []draft.Term{{Hole: noPolicy}}}}
		c.RawAction("actions", pb.Action_Q0)
		c.Lacks(c.Action, "scale", "write the policy's action_scale")
		c.Unread(base.Unread(unused...)...)
		return base.Position.File, file.Err()
	}
	c.Kp, c.Kd = s.perJoint("rl_kp", c), s.perJoint("rl_kd", c)
	s.readInput(c)
	s.readAction(c)
	c.NoteTensorNames()
	c.Unread(slices.Concat(policy.Unread(unused...), base.Unread(unused...))...)
	return base.Position.File, cmp.Or(file.Err(), base.Err())
}

func (s settings) perJoint(key string, c *draft.Contract) draft.PerJoint {
	values := s.get(key).Spread(len(c.Joints))
	read := func(joints []string) draft.PerJoint { return draft.ByJoint(joints, values) }
	s.askIfReordered(key, c, read)
	return read(c.Joints)
}

// askIfReordered leaves a hole for a setting of base.yaml that means something else in the policy's joint order.
func (s settings) askIfReordered(key string, c *draft.Contract, read func(joints []string) draft.PerJoint) {
	if s.policy.Get(key).Stated() || len(c.Robot.Motors) != len(c.Joints) {
		return
	}
	if !maps.Equal(read(c.Joints), read(c.Robot.Motors)) {
		c.Ask(key, draft.Holef("base.yaml gives %s beside the robot's joint order, but rl_sar reads it in the "+
			"policy's, as is done here: check these values against training, and delete this line", key))
	}
}

func (s settings) readAction(c *draft.Contract) {
	c.RawAction("actions", pb.Action_Q0)
	c.Scale = s.perJoint("action_scale", c)
	lower, upper := s.get("clip_actions_lower"), s.get("clip_actions_upper")
	if len(lower.OptionalItems()) == 0 || len(upper.OptionalItems()) == 0 {
		return
	}
	var ranges [][2]float64
	highs := upper.Bounds(len(c.Joints))
	for i, low := range lower.Bounds(len(c.Joints)) {
		ranges = append(ranges, [2]float64{low, highs[i]})
		lower.CheckRange(ranges[i])
	}
	c.Clip = draft.Clips(c.Joints, ranges)
}

func (s settings) readInput(c *draft.Contract) {
	input := draft.Input{
		Name:    "obs",
		Fill:    pb.History_ZEROS,
		Comment: "rl_sar scales each term, clips the whole vector, and starts a history from zeros.",
	}
	if clip := s.get("clip_obs"); clip.Bound() < source.Far {
		input.Clip = clip.Positive()
	}
	frames, stride := s.readHistory(&input, c)
	for _, name := range s.get("observations").Names() {
		term := s.term(name, c)
		term.Frames, term.Stride = frames, stride
		input.Terms = append(input.Terms, term)
	}
	c.Inputs = []draft.Input{input}
}

// readHistory turns a list of ages into frames and a stride. Ages that are not evenly spaced from 0 stay a list.
func (s settings) readHistory(input *draft.Input, c *draft.Contract) (frames, stride int) {
	list := s.get("observations_history")
	if len(list.OptionalItems()) == 0 {
		return 1, 1
	}
	switch priority := s.get("observations_history_priority"); priority.Text() {
	case "time":
		input.Layout = pb.History_PER_FRAME
	case "term":
		input.Layout = pb.History_PER_TERM
	default:
		priority.Fail(`must be "time" or "term"`)
	}
	ages := list.Ints()
	input.Order = pb.History_NEWEST_FIRST
	if ages[0] > ages[len(ages)-1] {
		input.Order = pb.History_OLDEST_FIRST
		slices.Reverse(ages)
	}
	if !slices.IsSorted(ages) || len(slices.Compact(slices.Clone(ages))) < len(ages) {
		c.Ask("history", draft.Holef("the ages %v neither only rise nor only fall: "+
			"write the terms once for each frame, with its age as their delay, and delete this line", list.Ints()))
		return 1, 1
	}
	stride = ages[min(1, len(ages)-1)]
	for i, age := range ages {
		if age != i*stride {
			history := cuewrite.Of("ages", list.Ints()).With("layout", contract.Word(input.Layout))
			input.Fields = cuewrite.Of("history", history.With("fill", "zeros"))
			return 1, 1
		}
	}
	return len(ages), stride
}

func (s settings) term(name string, c *draft.Contract) draft.Term {
	switch name {
	case "lin_vel":
		return draft.Term{Standard: "BaseLinVel"}.Scaled(s.get("lin_vel_scale").Float())
	case "ang_vel":
		return draft.Term{Standard: "BaseAngVel"}.Scaled(s.get("ang_vel_scale").Float())
	case "gravity_vec":
		return draft.Term{Standard: "ProjectedGravity"}
	case "commands":
		return draft.Term{Standard: "Command"}.Scaled(s.get("commands_scale").Floats(3)...)
	case "dof_pos":
		scale := s.get("dof_pos_scale").Spread(len(c.Joints))
		for i, joint := range c.Joints {
			if c.Modes[joint] != nil {
				scale[i] = 0
			}
		}
		return draft.Term{Standard: "JointPosRel", Joints: c.Joints, Scale: scale}
	case "dof_vel":
		return draft.Term{Standard: "JointVel"}.Scaled(s.get("dof_vel_scale").Float())
	case "actions":
		return draft.PreviousAction(pb.Feedback_CLIPPED)
	case "whole_body_tracking/motion_command":
		c.FutureSteps = []int{0}
		c.Note("rl_sar plays its motion file at one row per tick, whatever rate the file's name suggests.")
		return draft.MotionCommand()
	case "whole_body_tracking/motion_anchor_ori_b":
		c.FutureSteps = []int{0}
		c.Robot.Anchor = s.torso(c)
		return draft.AnchorRotation()
	}
	return draft.UnknownTerm(name)
}

// torso is the body that the last of the waist's joints moves.
func (s settings) torso(c *draft.Contract) any {
	waist := s.get("waist_joint_indices").Pick(c.Robot.Motors)
	for _, joint := range c.Robot.Joints {
		if len(waist) > 0 && joint.Name == waist[len(waist)-1] && joint.Body != "" {
			return joint.Body
		}
	}
	return draft.Hole("name the torso: the body that the waist's last joint moves")
}
