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
	// outputs has the machine's buffers, which hold size values in all.
	outputs []vm.Buffer
	size    int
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
	s := &Skeleton{kinematics: kinematics, machine: vm.New(kinematics.Program, binding)}
	for _, output := range kinematics.Program.Observe().Outputs {
		s.outputs = append(s.outputs, s.machine.Buffer(output.Port))
		s.size += output.Port.Shape.Size()
	}
	return s
}

// Poses gives the positions and then the orientations, or nil if the skeleton is nil or a value is not known.
func (s *Skeleton) Poses(joints, rootPos, rootQuat []float64) (poses [][]float64) {
	if s == nil || rootPos == nil || rootQuat == nil {
		return nil
	}
	for _, port := range s.kinematics.Program.Observe().Inputs {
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
	poses = make([][]float64, len(s.outputs))
	rest := make([]float64, s.size)
	for i, output := range s.outputs {
		width := len(output.Floats)
		poses[i], rest = rest[:width:width], rest[width:]
		output.Get(poses[i])
	}
	return poses
}
