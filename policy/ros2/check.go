package ros2

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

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

// Check refuses a contract that this bus cannot carry.
func Check(c *pb.Contract) error {
	bus := c.GetDeployment().GetBus().GetRos2()
	if bus == nil {
		return finding.New(finding.MetadataGap, "deployment.bus.ros2", "not stated").Err()
	}
	return link.Check(c).Err()
}
