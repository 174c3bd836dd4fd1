package demos

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Overlay gives a CUE file that extends a contract with the statistics. epsilon is the contract's.
func (n *Normalization) Overlay(base string, epsilon float64) ([]byte, error) {
	if min(slices.Min(n.State.Std), slices.Min(n.Action.Std))+epsilon == 0 {
		return nil, errors.New("a joint never moves, so its deviation of 0 would be divided by: " +
			"give --floor, or state normalization.epsilon")
	}
	section := &pb.Normalization{State: n.State.messages(), Action: n.Action.messages(), Method: n.Method}
	var writer cuewrite.Writer
	// An empty list is written too, to replace any that the base has.
	writer.Put(section, "episodes", n.Split.Training)
	writer.Put(section, "validation_episodes", n.Split.Validation)
	return writer.Extension("data stats", base, &pb.Contract{Normalization: section}, "")
}

func (s Statistics) messages() (all []*pb.Statistics) {
	for i := range s.Mean {
		all = append(all, &pb.Statistics{Mean: s.Mean[i], Std: s.Std[i]})
	}
	return all
}
