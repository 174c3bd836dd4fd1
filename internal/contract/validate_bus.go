package contract

import (
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// UnitreeSlots is the number of motors that each family's messages have room for.
var UnitreeSlots = map[pb.Unitree_Family]int64{pb.Unitree_HG: 35, pb.Unitree_GO: 20}

// HasScale reports whether a motor has another unit than its joint.
func HasScale(deployment *pb.Deployment) bool {
	return slices.ContainsFunc(deployment.GetMotors(), func(motor *pb.Motor) bool { return MotorScale(motor) != 1 })
}

func (v *validator) bus() {
	switch bus := v.c.Deployment.Bus; {
	case bus == nil:
	case (bus.Unitree == nil) == (bus.Ros2 == nil):
		v.Add(finding.Invalid, "deployment.bus", "it needs either unitree or ros2")
	case bus.Unitree != nil:
		v.unitree(bus.Unitree)
	default:
		v.ros2(bus.Ros2)
	}
}

func (v *validator) unitree(bus *pb.Unitree) {
	const field = "deployment.bus.unitree"
	slots, family := MotorSlots(v.c), Word(bus.Family)
	isNoByte := func(value int64) bool { return value < 0 || value > 255 }
	switch {
	case slices.Max(slots) >= UnitreeSlots[bus.Family]:
		v.Add(finding.JointOrder, field+".family", "its messages have %d slots, and the motors need %d",
			UnitreeSlots[bus.Family], slices.Max(slots)+1)
	case HasScale(v.c.Deployment):
		v.Add(finding.Units, "deployment.scale", "Unitree's bus reads and takes radians, so its motors have no scale")
	case bus.Family == pb.Unitree_GO && len(bus.Variants) > 0:
		v.Add(finding.Invalid, field+".variants", "has no effect: a robot of the family %q reports no variant", family)
	case len(bus.MotorMode) > 0 && len(bus.MotorMode) != len(slots),
		slices.ContainsFunc(slices.Concat(bus.Variants, bus.MotorMode), isNoByte):
		v.Add(finding.Invalid, field, "it needs one mode for each motor, and modes and variants from 0 to 255")
	}
}

// ChannelTopics gives the topic of each of Channels.
func ChannelTopics(bus *pb.ROS2) []string {
	return []string{bus.Position, bus.Velocity, bus.Torque, bus.Kp, bus.Kd}
}

var topicName = regexp.MustCompile(`^(/[A-Za-z_][A-Za-z0-9_]*)+$`)

func (v *validator) ros2(bus *pb.ROS2) {
	const field = "deployment.bus.ros2"
	keys := slices.Concat([]string{"joint_state", "imu", "twist", "joint_command"}, Channels)
	topics := slices.Concat([]string{bus.JointState, bus.Imu, bus.Twist, bus.JointCommand}, ChannelTopics(bus))
	for i, topic := range topics {
		first := slices.Index(topics, topic)
		switch {
		case topic == "" && i > 0:
		case !topicName.MatchString(topic):
			v.Add(finding.Invalid, field+"."+keys[i], "%q is not the full name of a topic", topic).
				WithHint(`start it with a slash, as in "/joint_states"`)
		case first < i:
			v.Add(finding.Invalid, field+"."+keys[i], "%q is the topic of %s too", topic, keys[first])
		}
	}
	hasArrays := slices.ContainsFunc(ChannelTopics(bus), func(topic string) bool { return topic != "" })
	if hasArrays == (bus.JointCommand != "") {
		v.Add(finding.Invalid, field, "it needs either joint_command, or a topic for each channel that the robot takes")
	}
	if v.List == nil {
		v.ros2Channels(bus)
	}
}

// ros2Channels refuses a channel or a stop that the topics cannot carry.
func (v *validator) ros2Channels(bus *pb.ROS2) {
	const field = "deployment.bus.ros2"
	for i, channel := range Channels {
		isGain := channel == "kp" || channel == "kd"
		hasTopic := ChannelTopics(bus)[i] != ""
		use := useOf(v.c, i)
		switch {
		case hasTopic && isGain && !HasGains(v.c):
			v.Add(finding.Gains, field+"."+channel, "the contract does not know its gains, so none can be sent")
		case hasTopic || use == "" || bus.JointCommand != "" && !isGain:
		case bus.JointCommand != "":
			v.Add(finding.Gains, field+".joint_command", "a JointState has no %s, and %s", channel, use).
				WithHint(`give a topic for each channel in its place, or use the stop "hold" and the drivers' own gains`)
		default:
			v.Add(finding.ActionMode, field+"."+channel, "not stated, and %s", use)
		}
	}
}

// useOf says why a channel has to reach the robot, or is empty. A gain that never changes may be the drivers' own.
func useOf(c *pb.Contract, index int) string {
	channel := Channels[index]
	isGain := channel == "kp" || channel == "kd"
	for _, joint := range c.Robot.Joints {
		formula := *ChannelFormulas(joint.Command)[index]
		if isGain && formula != channel && formula != "" || !isGain && formula != "0" {
			return "the policy commands the " + channel + " of " + finding.Some([]string{joint.Name}, 1)
		}
	}
	isDamped := func(joint *pb.GuardedJoint) bool { return joint.Stop == pb.GuardedJoint_DAMP }
	hasStartGains := func(motor *pb.Motor) bool { return motor.StartKp != nil || motor.StartKd != nil }
	switch {
	case isGain && slices.ContainsFunc(c.Deployment.Guards.GetJoints(), isDamped):
		return `the stop "damp" sets it`
	case isGain && slices.ContainsFunc(c.Deployment.Motors, hasStartGains):
		return "the move to the start pose has gains of its own"
	}
	return ""
}

// HasGains reports whether a contract's commands have Kp and Kd.
func HasGains(c *pb.Contract) bool {
	lacksGain := func(joint *pb.Joint) bool { return joint.Command.GetKp() == "" || joint.Command.GetKd() == "" }
	return !slices.ContainsFunc(c.Robot.Joints, lacksGain)
}
