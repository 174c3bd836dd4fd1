package state

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Origin and Level are the pose of a root that is at rest in the world's frame.
var (
	Origin = []float64{0, 0, 0}
	Level  = []float64{1, 0, 0, 0}
)

// Skeleton runs the contract's kinematics.
type Skeleton struct {
	kinematics *lower.Controller
	machine    *vm.Machine
}

// NewSkeleton is for the positions of some bodies, and the orientations of some.
// It gives nil if the contract does not have them.
func NewSkeleton(c *pb.Contract, placed, oriented []string) *Skeleton {
	kinematics, findings := lower.Kinematics(c, &pb.Deployment{}, placed, oriented)
	if findings != nil {
		return nil
	}
	binding, err := kinematics.Bind(lower.Caller{Joints: contract.Names(c.Robot.Joints)})
	if err != nil {
		return nil
	}
	return &Skeleton{kinematics, vm.New(kinematics.Program, binding)}
}

// Poses gives the positions and then the orientations, or nil if the skeleton is nil or a value is not known.
func (s *Skeleton) Poses(joints, rootPos, rootQuat []float64) (poses [][]float64) {
	if s == nil || rootPos == nil || rootQuat == nil {
		return nil
	}
	stage := s.kinematics.Program.Observe()
	for _, port := range stage.Inputs {
		switch input := s.machine.Buffer(port); port.Name {
		case contract.JointPos:
			input.Set(joints)
		case contract.RootPos:
			input.Set(rootPos)
		case contract.RootQuat:
			input.Set(rootQuat)
		}
	}
	if s.machine.Run(ir.Observe) != nil {
		return nil
	}
	for _, output := range stage.Outputs {
		pose := make([]float64, output.Port.Shape.Size())
		s.machine.Buffer(output.Port).Get(pose)
		poses = append(poses, pose)
	}
	return poses
}
