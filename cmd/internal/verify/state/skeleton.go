package state

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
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
	machine    *interp.Machine
}

// NewSkeleton is for the positions of some bodies, and the orientations of some.
// It gives nil if the contract does not have them.
func NewSkeleton(c *pb.Contract, placed, oriented []string) *Skeleton {
	kinematics, findings := lower.Kinematics(c, &pb.Deployment{}, placed, oriented)
	if findings != nil {
		return nil
	}
	s := &Skeleton{kinematics, interp.New(kinematics.Program)}
	binding, err := kinematics.Bind(lower.Caller{Joints: contract.Names(c.Robot.Joints)})
	if err != nil || s.machine.BindTo(binding) != nil {
		return nil
	}
	return s
}

// Poses gives the positions and then the orientations, or nil if the skeleton is nil or a value is not known.
func (s *Skeleton) Poses(joints, rootPos, rootQuat []float64) (poses [][]float64) {
	if s == nil || rootPos == nil || rootQuat == nil {
		return nil
	}
	for i, port := range s.kinematics.Program.Observe().Inputs {
		switch input := s.machine.Observe.Inputs[i]; port.Name {
		case contract.JointPos:
			copy(input, joints)
		case contract.RootPos:
			copy(input, rootPos)
		case contract.RootQuat:
			copy(input, rootQuat)
		}
	}
	if s.machine.Observe.Run() != nil {
		return nil
	}
	for _, output := range s.machine.Observe.Outputs {
		poses = append(poses, slices.Clone(output))
	}
	return poses
}
