// Package protomotions reads the YAML beside ProtoMotions' exported pipeline, as its deployment loop does.
package protomotions

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unused are the keys that have no bearing on a policy.
var unused = []string{"type", "body_names", "default_joint_stiffness", "default_joint_damping", "_runtime", "metadata"}

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("policy_inputs") }

// Read fills in a contract.
func Read(file *source.Node, c *draft.Contract) {
	names := file.Get("joint_names")
	c.Joints = names.Names()
	c.UseJoints(c.Joints, names.Place)
	readRobot(file.Get("robot"), c)

	timing := file.Get("timing")
	c.Hz = draft.Rate(timing.Get("control_dt").Positive())
	if dt := file.Get("dt"); dt.Stated() && draft.Rate(dt.Positive()).Cmp(c.Hz) != 0 {
		dt.Fail("differs from timing.control_dt")
	}
	if !c.Simulate("protomotions", timing.Get("physics_dt").Positive(), timing.Get("decimation").Int(1)) {
		timing.Fail("control_dt is not physics_dt times decimation")
	}
	if steps := file.Get("motion").Get("future_step_indices"); steps.Stated() {
		c.FutureSteps = steps.Ints()
	}
	for _, input := range file.Get("policy_inputs").Items() {
		c.Inputs = append(c.Inputs, draft.Input{
			Name:  input.Get("name").Text(),
			Shape: input.Get("shape").Ints(),
			Terms: []draft.Term{readTerm(input, c)},
		})
	}
	readOutputs(file.Get("policy_outputs"), c)
	readControl(file.Get("control"), c)
	c.Unread(slices.Concat(timing.Unread(), file.Get("motion").Unread("future_dt_seconds"))...)
	c.Unread(file.Unread(unused...)...)
}

func readRobot(robot *source.Node, c *draft.Contract) {
	if root := robot.Get("root_body_name"); root.Stated() {
		if c.Robot.Root != "" && c.Robot.Root != root.Text() {
			root.Fail("is %q, but the robot's root is %q", root.Text(), c.Robot.Root)
		}
		c.Robot.Root = root.Text()
	}
	if anchor := robot.Get("anchor_body_name"); anchor.Stated() {
		c.Robot.Anchor = anchor.Text()
	}
	c.Robot.Quaternion = "wxyz"
	c.Robot.WhyQuaternion = "The deployment loop reads MuJoCo's quaternions. " +
		"Check this against your hardware when you add its motors."
}

func readTerm(input *source.Node, c *draft.Contract) draft.Term {
	key, elements := input.Get("key").Text(), input.Get("element_names").LastAxisNames()
	switch key {
	case "current.dof_pos":
		return draft.Term{Standard: "JointPos", Joints: elements}
	case "current.dof_vel":
		return draft.Term{Standard: "JointVel", Joints: elements}
	case "mimic.future_dof_pos":
		return draft.Term{Standard: "RefJointPos", Joints: elements}
	case "mimic.future_dof_vel":
		return draft.Term{Standard: "RefJointVel", Joints: elements}
	case "current.root_local_ang_vel":
		return draft.Term{Standard: "BaseAngVel"}
	case "current.root_rot":
		return draft.Quaternion("BaseQuat", elements)
	case "current.anchor_rot":
		return draft.Quaternion("AnchorQuat", elements)
	case "mimic.future_anchor_rot":
		return draft.Quaternion("RefAnchorQuat", elements)
	case "historical.processed_actions":
		if !slices.Equal(input.Get("shape").Ints(), []int{1, 1, len(c.Joints)}) {
			return draft.Term{Hole: "this holds several earlier targets, in an order that the source does not give: " +
				"write term.#PreviousAction with its history"}
		}
		c.Note("The previous target is that of the deployment loop: one tick old, after the filters, " +
			"and zeros at a reset. ProtoMotions' training gives the one of two ticks ago.")
		term := draft.PreviousAction(pb.Feedback_FILTERED)
		term.Feedback.Initial = pb.Initial_ZEROS
		return term
	}
	return draft.UnknownTerm(key)
}

func readOutputs(outputs *source.Node, c *draft.Contract) {
	byKind := map[string]string{}
	for _, output := range outputs.Items() {
		kind := output.Get("kind").Text()
		byKind[kind] = output.Get("name").Text()
		if !slices.Contains([]string{"actions", "joint_pos_targets", "stiffness_targets", "damping_targets"}, kind) {
			c.Unread(output.Path)
		}
		if joints := output.Get("joint_names"); joints.Stated() && !slices.Equal(joints.Names(), c.Joints) {
			joints.Fail("differs from the file's joint_names")
		}
	}
	c.TargetAction(byKind["joint_pos_targets"], byKind["stiffness_targets"], byKind["damping_targets"])
}

func readControl(control *source.Node, c *draft.Contract) {
	perJoint := func(key string) draft.PerJoint {
		if list := control.Get(key); list.Stated() {
			return draft.ByJoint(c.Joints, list.Spread(len(c.Joints)))
		}
		return nil
	}
	c.Q0 = perJoint("pd_action_offset")
	c.Kp, c.Kd = perJoint("stiffness"), perJoint("damping")
	c.Effort = perJoint("effort_limits")
	c.Scale = perJoint("action_scale")
	if limit := control.Get("pd_target_max_accel"); limit.Stated() {
		c.Action.AccelLimit = limit.Positive()
	}
	if alpha := control.Get("action_ema_alpha"); alpha.Stated() && alpha.Positive() != 1 {
		c.Action.Ema = alpha.Positive()
	}
	c.Unread(control.Unread()...)
}
