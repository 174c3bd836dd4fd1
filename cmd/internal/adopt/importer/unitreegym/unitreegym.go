// Package unitreegym reads the configs of unitree_rl_gym's deploy_mujoco and deploy_real.
package unitreegym

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/unitree"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// gaitSeconds is the clock's period in both scripts.
const gaitSeconds = 0.8

// unused are the keys that have no bearing on a policy.
var unused = []string{
	"policy_path", "xml_path", "simulation_duration", "cmd_init", "msg_type", "lowcmd_topic", "lowstate_topic",
	"max_cmd",
}

// Matches reports whether a file is of this format.
func Matches(file *source.Node) bool { return file.Has("kps") || file.Has("default_angles") }

// Read fills in a contract.
func Read(file *source.Node, c *draft.Contract) {
	count := len(file.Get("kps").Items())
	if actions := file.Get("num_actions"); actions.Int(1) != count {
		actions.Fail("must be the number of kps, %d", count)
	}
	c.Q0, c.Kp, c.Kd = draft.PerJoint{}, draft.PerJoint{}, draft.PerJoint{}
	if file.Has("leg_joint2motor_idx") {
		readHardware(file, c)
	} else {
		c.Joints = unitree.SimulatedJoints(c, count, file.Get("kps").Place)
		c.WhyJoints = "The script takes the joints in the order of its MJCF."
		c.Simulate("mujoco", file.Get("simulation_dt").Positive(), file.Get("control_decimation").Int(1))
	}
	readJoints(file, c, c.Joints, "default_angles", "kps", "kds")
	c.Inputs = []draft.Input{readInput(file, len(c.Joints))}
	c.RawAction("actions", pb.Action_Q0)
	c.Scale = draft.Same(c.Joints, file.Get("action_scale").Float())
	if file.Has("max_cmd") {
		c.Note("The hardware's script multiplies the sticks by max_cmd. " +
			"Give the controller that product, in m/s and rad/s.")
	}
	c.AskAboutRecurrence()
	c.NoteTensorNames()
	c.Unread(file.Unread(unused...)...)
}

func readJoints(file *source.Node, c *draft.Contract, joints []string, q0, kp, kd string) {
	maps.Copy(c.Q0, draft.ByJoint(joints, file.Get(q0).Floats(len(joints))))
	maps.Copy(c.Kp, draft.ByJoint(joints, file.Get(kp).Floats(len(joints))))
	maps.Copy(c.Kd, draft.ByJoint(joints, file.Get(kd).Floats(len(joints))))
}

func readHardware(file *source.Node, c *draft.Contract) {
	legs, held := file.Get("leg_joint2motor_idx"), file.Get("arm_waist_joint2motor_idx")
	used := slices.Concat(legs.Ints(), held.Ints())
	motors, _ := unitree.Motors(c, len(used), used, legs.Place)
	c.Joints = unitree.Pick(legs, motors)
	c.WhyJoints = "The motors at leg_joint2motor_idx."
	heldJoints := unitree.Pick(held, motors)
	if slices.ContainsFunc(heldJoints, func(joint string) bool { return slices.Contains(c.Joints, joint) }) {
		held.Fail("has a motor that leg_joint2motor_idx has too")
	}
	readJoints(file, c, heldJoints, "arm_waist_target", "arm_waist_kps", "arm_waist_kds")
	c.Others = "q0"
	readMotorModes(file, c)
	c.Hz = draft.Rate(file.Get("control_dt").Positive())
	switch imu := file.Get("imu_type").Text(); {
	case imu == "pelvis":
		c.Robot.IMU = nil
	case imu != "torso" || c.Robot.IMU == nil:
		c.Ask("deployment", draft.Holef("the IMU is of the type %q: say where it sits, as {mounts: imu: body: "+
			"\"torso_link\"}", imu))
	}
}

// readMotorModes follows the script, which turns the motors in weak_motor on with mode 1, and the others with 10.
func readMotorModes(file *source.Node, c *draft.Contract) {
	const weakMode, strongMode = 1, 10
	weak, bus := file.Get("weak_motor"), c.Robot.Bus.GetUnitree()
	if !weak.Stated() {
		return
	}
	numbers := weak.Ints()
	if bus.GetFamily() != pb.Unitree_GO {
		return
	}
	bus.MotorMode = nil
	for slot, joint := range c.Robot.Motors {
		switch {
		case joint == contract.EmptySlot:
		case slices.Contains(numbers, slot):
			bus.MotorMode = append(bus.MotorMode, weakMode)
		default:
			bus.MotorMode = append(bus.MotorMode, strongMode)
		}
	}
}

func readInput(file *source.Node, joints int) draft.Input {
	terms := []draft.Term{
		draft.Term{Standard: "BaseAngVel"}.Scaled(file.Get("ang_vel_scale").Float()),
		{Standard: "ProjectedGravity"},
		draft.Term{Standard: "Command"}.Scaled(file.Get("cmd_scale").Spread(3)...),
		draft.Term{Standard: "JointPosRel"}.Scaled(file.Get("dof_pos_scale").Float()),
		draft.Term{Standard: "JointVel"}.Scaled(file.Get("dof_vel_scale").Float()),
		draft.PreviousAction(pb.Feedback_RAW),
	}
	input := draft.Input{Name: "obs", Terms: terms, Comment: "The script fixes the terms, their order and the clock."}
	if stated, scripted := file.Get("num_obs").Int(1), 9+3*joints+2; stated != scripted {
		hole := draft.Holef("num_obs is %d, but the published script builds %d values: "+
			"the terms above and a clock's sine and cosine. Write the terms as your script has them", stated, scripted)
		input.Terms = append(input.Terms, draft.Term{Hole: hole})
		return input
	}
	// The clock has advanced once before the first observation.
	gait := cuewrite.Of("clock", "time + dt").With("period", gaitSeconds)
	for _, wave := range []string{"ClockSin", "ClockCos"} {
		input.Terms = append(input.Terms, draft.Term{Standard: wave, Params: gait})
	}
	return input
}
