package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) bus(source *node) *pb.Bus {
	if source == nil {
		return nil
	}
	return &pb.Bus{Unitree: r.unitree(source.Get("unitree")), Ros2: ros2(source.Get("ros2"))}
}

func (r *resolver) unitree(source *node) *pb.Unitree {
	if source == nil {
		return nil
	}
	bus := &pb.Unitree{Family: word[pb.Unitree_Family](source.Get("family")), Variants: integers(source.Get("variants"))}
	const field = "deployment.bus.unitree.motor_mode"
	modes := r.perJoint(source.Get("motor_mode"), field, finding.Invalid, contract.MotorOrder(r.c), someJoints)
	for _, mode := range modes {
		bus.MotorMode = append(bus.MotorMode, cmp.Or(mode.Int(), 1))
	}
	if !slices.ContainsFunc(bus.MotorMode, func(mode int64) bool { return mode != 1 }) {
		bus.MotorMode = nil
	}
	return bus
}

func ros2(source *node) *pb.ROS2 {
	if source == nil {
		return nil
	}
	topic := func(key string) string { return source.Get(key).String() }
	return &pb.ROS2{
		JointState:   topic("joint_state"),
		Imu:          topic("imu"),
		Twist:        topic("twist"),
		Position:     topic("position"),
		Velocity:     topic("velocity"),
		Torque:       topic("torque"),
		Kp:           topic("kp"),
		Kd:           topic("kd"),
		JointCommand: topic("joint_command"),
		Subscribe:    word[pb.ROS2_Reliability](source.Get("subscribe")),
		Publish:      word[pb.ROS2_Reliability](source.Get("publish")),
	}
}

// suitsBus reports whether a bus that was stated for some slots is true of this deployment too. It goes by a motor's
// place, and Unitree's is in radians.
func (r *resolver) suitsBus(slots []string, isUnitree bool) bool {
	return slices.Equal(slots, contract.SlotOrder(r.c)) && (!isUnitree || !contract.HasScale(r.c.Deployment))
}

// requireMotorModes keeps a deployment's own bus from silently dropping those of the bus that it replaces.
func (r *resolver) requireMotorModes(deployment *node, hadModes bool) {
	if own := deployment.Get("bus").Get("unitree"); hadModes && own != nil && own.Get("motor_mode") == nil {
		r.refuse(own, finding.Invalid, "it replaces a bus that has a motor_mode, and does not inherit that").
			WithHint("write motor_mode too, even if it is 1")
	}
}
