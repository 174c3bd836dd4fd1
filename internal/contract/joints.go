package contract

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Bounds returns the ends of a range, infinite where it is open or absent.
func Bounds(r *pb.Range) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if r != nil && r.Min != nil {
		low = *r.Min
	}
	if r != nil && r.Max != nil {
		high = *r.Max
	}
	return low, high
}

// DefaultPosition is a joint's position in the default pose, or nil if that is unknown.
func DefaultPosition(joint *pb.Joint) *float64 {
	if joint.Q0Unknown {
		return nil
	}
	return &joint.Q0
}

// LowerLimit is a joint's lowest position, or nil if it is unknown or there is none.
func LowerLimit(joint *pb.Joint) *float64 { return cmp.Or(joint.Limits, &pb.Range{}).Min }

// UpperLimit is a joint's highest position, or nil if it is unknown or there is none.
func UpperLimit(joint *pb.Joint) *float64 { return cmp.Or(joint.Limits, &pb.Range{}).Max }

// MotorOrder lists the joints in the hardware's order. It is empty if that is not stated.
func MotorOrder(c *pb.Contract) []string {
	var names []string
	for _, motor := range c.Deployment.GetMotors() {
		names = append(names, motor.Joint)
	}
	return names
}

// Motors gives the deployment's motors by their joints' names.
func Motors(c *pb.Contract) map[string]*pb.Motor {
	motors := map[string]*pb.Motor{}
	for _, motor := range c.Deployment.Motors {
		motors[motor.Joint] = motor
	}
	return motors
}

// WrongMaps returns the policy's joints, by index, as they arrive when the map from the motors' order
// is applied twice, and backwards.
func WrongMaps(c *pb.Contract) (twice, backwards []int) {
	inPolicy := Positions(c.PolicyJoints)
	var toPolicy []int
	for _, joint := range MotorOrder(c) {
		if at, ok := inPolicy[joint]; ok {
			toPolicy = append(toPolicy, at)
		}
	}
	twice = slices.Clone(toPolicy)
	for motor, at := range toPolicy {
		twice[at] = motor
		backwards = append(backwards, toPolicy[at])
	}
	return twice, backwards
}

// Channels names the five channels of a command.
var Channels = []string{"position", "velocity", "torque", "kp", "kd"}

// ChannelFormulas points to a command's formulas, in the order of Channels.
func ChannelFormulas(c *pb.Command) []*string {
	return []*string{&c.Position, &c.Velocity, &c.Torque, &c.Kp, &c.Kd}
}

// AllBodies lists a robot's root, and then its other bodies.
func AllBodies(robot *pb.Robot) []string { return append([]string{robot.Root}, Names(robot.Bodies)...) }

// SpinFormula gives a formula for a body's angular velocity in the root's axes: the root's own, and that of each joint
// between them.
func SpinFormula(robot *pb.Robot, body string) string {
	parts := []string{RootAngVel}
	bodies := ByName(robot.Bodies)
	for at := bodies[body]; at != nil; at = bodies[at.Parent] {
		for _, joint := range robot.Joints {
			if joint.Body == at.Name && joint.Type == pb.Joint_REVOLUTE {
				axis := strings.Join(lists.Map(joint.Axis, Number), ", ")
				turn := fmt.Sprintf("rotate(body_quat_in_root(%q), vec(%s)) * joint_vel[%q]", at.Name, axis, joint.Name)
				parts = append(parts, turn)
			}
		}
	}
	return strings.Join(parts, " + ")
}
