package ros2

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const field = "deployment.bus.ros2"

// Setup describes the robot to [policy.Open].
func Setup(c *pb.Contract) policy.Setup {
	signals := []string{contract.JointPos, contract.JointVel, contract.JointTorque}
	bus := c.Deployment.Bus.GetRos2()
	if bus.GetImu() != "" {
		signals = append(signals, contract.RootQuat, contract.RootAngVel)
	}
	if bus.GetTwist() != "" {
		signals = append(signals, contract.Command)
	}
	return policy.HardwareSetup(c, signals...)
}

// Check refuses a contract whose channels or stop its topics cannot carry.
func Check(c *pb.Contract) error {
	bus := c.GetDeployment().GetBus().GetRos2()
	if bus == nil {
		return finding.New(finding.MetadataGap, field, "not stated").Err()
	}
	findings := link.Check(c)
	if findings != nil {
		return findings
	}
	for i, channel := range contract.Channels {
		isGain := channel == "kp" || channel == "kd"
		hasTopic := contract.ChannelTopics(bus)[i] != ""
		use := useOf(c, i)
		switch {
		case hasTopic && isGain && !link.HasGains(c):
			findings.Add(finding.Gains, field+"."+channel, "the contract does not know its gains, so none can be sent")
		case hasTopic || use == "" || bus.JointCommand != "" && !isGain:
		case bus.JointCommand != "":
			findings.Add(finding.Gains, field+".joint_command", "a JointState has no %s, and %s", channel, use).
				WithHint(`give a topic for each channel in its place, or use the stop "hold" and the drivers' own gains`)
		default:
			findings.Add(finding.ActionMode, field+"."+channel, "not stated, and %s", use)
		}
	}
	return findings.Err()
}

// useOf says why a channel has to reach the robot, or is empty. A gain that never changes may be the drivers' own.
func useOf(c *pb.Contract, index int) string {
	channel := contract.Channels[index]
	isGain := channel == "kp" || channel == "kd"
	for _, joint := range c.Robot.Joints {
		formula := *contract.ChannelFormulas(joint.Command)[index]
		if isGain && formula != channel && formula != "" || !isGain && formula != "0" {
			return "the policy commands the " + channel + " of " + finding.Some([]string{joint.Name}, 1)
		}
	}
	isDamped := func(joint *pb.GuardedJoint) bool { return joint.Stop == pb.GuardedJoint_DAMP }
	hasStartGains := func(motor *pb.Motor) bool { return motor.StartKp != nil || motor.StartKd != nil }
	switch {
	case isGain && slices.ContainsFunc(c.Deployment.Guards.Joints, isDamped):
		return `the stop "damp" sets it`
	case isGain && slices.ContainsFunc(c.Deployment.Motors, hasStartGains):
		return "the move to the start pose has gains of its own"
	}
	return ""
}
