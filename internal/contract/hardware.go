package contract

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MotorScale is a motor's units in one radian or metre.
func MotorScale(motor *pb.Motor) float64 { return cmp.Or(motor.GetScale(), 1) }

// Reading is what a motor reads when its joint is at a position.
func Reading(motor *pb.Motor, position float64) float64 {
	return motor.Sign*MotorScale(motor)*position + motor.Zero
}

// PositionAt is the inverse of Reading.
func PositionAt(motor *pb.Motor, reading float64) float64 {
	return motor.Sign * (reading - motor.Zero) / MotorScale(motor)
}

// HasRawValues reports whether the robot's values are other than a simulator's.
func HasRawValues(c *pb.Contract) bool {
	d := c.Deployment
	differs := func(m *pb.Motor) bool {
		return m.Sign != 1 || m.Scale != 0 || m.Zero != 0 || m.Kp != nil || m.Kd != nil
	}
	return len(d.Mounts) > 0 || d.PublishEma != 0 || d.SensorDelays == pb.Deployment_OMITTED ||
		slices.ContainsFunc(d.Motors, differs)
}

// MotorSlots gives each motor's number on the hardware, in the motors' order.
func MotorSlots(c *pb.Contract) (slots []int64) {
	next := int64(0)
	for _, motor := range c.Deployment.GetMotors() {
		slots = append(slots, next+motor.Gap)
		next += motor.Gap + 1
	}
	return slots
}

// SlotOrder is MotorOrder with an EmptySlot for each slot that has no motor.
func SlotOrder(c *pb.Contract) (names []string) {
	for _, motor := range c.Deployment.GetMotors() {
		names = append(names, slices.Repeat([]string{EmptySlot}, int(motor.Gap))...)
		names = append(names, motor.Joint)
	}
	return names
}

// Additions gives the joints and bodies that a deployment adds to the policy's robot, or nil if there are none.
// A joint of the policy's robot that moves such a body is among them, with only its name, body and axis.
func Additions(robot *pb.Robot) *pb.Robot {
	added := &pb.Robot{}
	for _, body := range robot.GetBodies() {
		if body.OfDeployment {
			added.Bodies = append(added.Bodies, body)
		}
	}
	bodies := ByName(added.Bodies)
	for _, joint := range robot.GetJoints() {
		if joint.OfDeployment {
			added.Joints = append(added.Joints, joint)
		} else if bodies[joint.Body] != nil {
			added.Joints = append(added.Joints, &pb.Joint{Name: joint.Name, Body: joint.Body, Axis: joint.Axis})
		}
	}
	if added.Joints == nil && added.Bodies == nil {
		return nil
	}
	return added
}

// Add is the inverse of PolicyRobot. It takes what Additions gave, which may be nil.
func Add(robot, added *pb.Robot) {
	own := ByName(robot.Joints)
	for _, joint := range added.GetJoints() {
		if moving := own[joint.Name]; moving != nil {
			moving.Body, moving.Axis = joint.Body, joint.Axis
		} else {
			robot.Joints = append(robot.Joints, joint)
		}
	}
	robot.Bodies = append(robot.Bodies, added.GetBodies()...)
}

// PolicyRobot is the robot that the policy was trained with. It is a copy only if the deployment has added to that.
func PolicyRobot(robot *pb.Robot) *pb.Robot {
	added := Additions(robot)
	if added == nil {
		return robot
	}
	robot = proto.CloneOf(robot)
	robot.Joints = slices.DeleteFunc(robot.Joints, (*pb.Joint).GetOfDeployment)
	robot.Bodies = slices.DeleteFunc(robot.Bodies, (*pb.Body).GetOfDeployment)
	bodies := ByName(added.Bodies)
	for _, joint := range robot.Joints {
		if bodies[joint.Body] != nil {
			joint.Body, joint.Axis = "", nil
		}
	}
	return robot
}

// WithoutAdditions gives a contract for the policy's own robot, as a simulator has it. The deployment loses what it
// says of the other joints and bodies. The result is a copy only if there are any.
func WithoutAdditions(c *pb.Contract) *pb.Contract {
	if Additions(c.Robot) == nil {
		return c
	}
	c = proto.CloneOf(c)
	c.Robot = PolicyRobot(c.Robot)
	d, joints := c.Deployment, ByName(c.Robot.Joints)
	d.Bus = nil
	d.Motors = slices.DeleteFunc(d.Motors, func(motor *pb.Motor) bool { return joints[motor.Joint] == nil })
	d.Mounts = slices.DeleteFunc(d.Mounts, func(mount *pb.Mount) bool {
		return !slices.Contains(AllBodies(c.Robot), mount.Body)
	})
	if d.Guards != nil {
		isGone := func(joint *pb.GuardedJoint) bool { return joints[joint.Name] == nil }
		d.Guards.Joints = slices.DeleteFunc(d.Guards.Joints, isGone)
	}
	return c
}

// InSimulator gives the contract for a simulator that has some joints: WithoutAdditions, unless it has held ones.
func InSimulator(c *pb.Contract, joints []string) *pb.Contract {
	isSimulatedAndHeld := func(joint *pb.Joint) bool { return joint.OfDeployment && slices.Contains(joints, joint.Name) }
	if slices.ContainsFunc(c.Robot.Joints, isSimulatedAndHeld) {
		return c
	}
	return WithoutAdditions(c)
}

// IMUMount is nil if the IMU is upright on the root.
func IMUMount(deployment *pb.Deployment) *pb.Mount {
	for _, mount := range deployment.GetMounts() {
		if mount.Sensor == IMU {
			return mount
		}
	}
	return nil
}

// BusText words a bus, which may be nil.
func BusText(bus *pb.Bus) string {
	if bus == nil {
		return "none"
	}
	name, settings := "unitree", bus.Unitree.ProtoReflect()
	if bus.Ros2 != nil {
		name, settings = "ros2", bus.Ros2.ProtoReflect()
	}
	var parts []string
	for _, field := range Fields(settings.Descriptor()) {
		if settings.Has(field) {
			parts = append(parts, string(field.Name())+" "+settingText(settings, field))
		}
	}
	return name + " (" + strings.Join(parts, ", ") + ")"
}
