package demos

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Overlay gives a CUE file that extends a contract with the statistics. epsilon and sources are the contract's.
func (n *Normalization) Overlay(base string, epsilon float64, sources finding.Sources) ([]byte, error) {
	section := &pb.Normalization{State: n.State.Messages(n.Kind), Action: n.Action.Messages(n.Kind), Method: n.Method}
	for _, of := range slices.Concat(section.State, section.Action) {
		if _, divisor, _ := contract.Moments(&pb.Normalization{Epsilon: epsilon}, of); divisor == 0 {
			return nil, errors.New("a joint never moves, so its deviation of 0 would be divided by: " +
				"give --floor, or state normalization.epsilon")
		}
	}
	var writer cuewrite.Writer
	// An empty list is written too, to replace any that the base has.
	writer.Put(section, "episodes", n.Split.Training)
	writer.Put(section, "validation_episodes", n.Split.Validation)
	// Statistics of another kind in the base would show through.
	first, second := contract.StatisticsKeys(section.State[0])
	for _, part := range []string{"state.", "action."} {
		for _, key := range slices.Concat(contract.StatisticsPairs...) {
			if key != first && key != second && sources["normalization."+part+key].File != "" {
				writer.Put(section, part+key, cuewrite.Null)
			}
		}
	}
	return writer.Extension("data stats", base, &pb.Contract{Normalization: section}, "")
}

// Messages gives the statistics of one kind as a contract has them, without names.
func (s Statistics) Messages(kind string) (all []*pb.Statistics) {
	for i := range s.Mean {
		of := &pb.Statistics{Mean: s.Mean[i], Std: s.Std[i]}
		if kind != MeanStd {
			of = &pb.Statistics{Range: &pb.Range{Min: &s.Low[i], Max: &s.High[i]}, Quantiles: kind == Quantiles}
		}
		all = append(all, of)
	}
	return all
}
