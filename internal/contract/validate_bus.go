package contract

import (
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// UnitreeSlots is the number of motors that each family's messages have room for.
var UnitreeSlots = map[pb.Unitree_Family]int64{pb.Unitree_HG: 35, pb.Unitree_GO: 20}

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
}
