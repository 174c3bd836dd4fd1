package contract

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Ages gives how many ticks old each frame of a history is, in the tensor's order. With no history that is only 0.
func Ages(history *pb.History) []int {
	var ages []int
	for i := range max(1, history.GetFrames()) {
		ages = append(ages, int(history.GetNewestAge()+i*history.GetStride()))
	}
	for i, age := range history.GetAges() {
		ages[i] = int(age)
	}
	if history.GetOrder() == pb.History_OLDEST_FIRST {
		slices.Reverse(ages)
	}
	return ages
}

// OldestAge gives the age of a history's oldest frame.
func OldestAge(history *pb.History) int { return slices.Max(Ages(history)) }

// Interleave reports whether neighbouring terms with these histories are laid out frame by frame together.
func Interleave(a, b *pb.History) bool {
	if a.GetLayout() != pb.History_PER_FRAME || b == nil {
		return false
	}
	if a.FillValue != "" || b.FillValue != "" {
		b = proto.CloneOf(b)
		b.Fill, b.FillValue = a.Fill, a.FillValue
	}
	return proto.Equal(a, b)
}

// Statistic is one of the lists of a normalizer, under its name in the schema.
type Statistic struct {
	Name   string
	Values []float64
}

// StatedStatistics lists those that a normalizer has. In a valid one they are a pair.
func StatedStatistics(n *pb.Normalizer) []Statistic {
	all := []Statistic{
		{"mean", n.Mean}, {"std", n.Std}, {"variance", n.Variance},
		{"min", n.Min}, {"max", n.Max}, {"q01", n.Q01}, {"q99", n.Q99},
	}
	return slices.DeleteFunc(all, func(s Statistic) bool { return len(s.Values) == 0 })
}

// CenterAndSpread gives a valid normalizer as (x - center) / spread. The two lists have the same length.
func CenterAndSpread(n *pb.Normalizer) (center, spread []float64) {
	pair := StatedStatistics(n)
	first, second := pair[0].Values, pair[1].Values
	for i := range max(len(first), len(second)) {
		middle, width := centerAndSpread(n, first[i%len(first)], second[i%len(second)])
		center, spread = append(center, middle), append(spread, width)
	}
	return center, spread
}

func centerAndSpread(n *pb.Normalizer, first, second float64) (center, spread float64) {
	if len(n.Mean) == 0 {
		half := (second - first + n.Epsilon) / 2
		return first + half, half
	}
	std := second
	if len(n.Variance) > 0 {
		std = math.Sqrt(second)
	}
	if n.EpsilonOn == pb.Normalizer_VARIANCE {
		return first, math.Sqrt(std*std + n.Epsilon)
	}
	return first, std + n.Epsilon
}

// NormalizerText words a valid normalizer without its numbers, to follow "normalised".
func NormalizerText(n *pb.Normalizer) string {
	pair := StatedStatistics(n)
	text := "by " + pair[0].Name + " and " + pair[1].Name
	if n.Epsilon > 0 {
		text += " with epsilon " + Number(n.Epsilon)
	}
	if n.EpsilonOn != pb.Normalizer_EPSILON_ON_UNSTATED {
		text += " on the " + Word(n.EpsilonOn)
	}
	if n.Clip != nil {
		text += " within " + RangeText(n.Clip)
	}
	return text
}
