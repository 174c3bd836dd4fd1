package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// ReplanTicks is how often the network runs.
func ReplanTicks(c *pb.Contract) int64 { return max(1, c.Action.Chunk.GetReplanTicks()) }

// Applied returns the statistics that the controller applies, which may be none.
func Applied(c *pb.Contract) *pb.Normalization {
	if c.Normalization.GetAppliedBy() == pb.Side_CONTROLLER {
		return c.Normalization
	}
	return &pb.Normalization{}
}

// Moments gives the numbers with which a value x is normalised, as (x - center) / divisor, and with which a normalised
// value y is restored, as y * factor + center.
func Moments(n *pb.Normalization, of *pb.Statistics) (center, divisor, factor float64) {
	if of.Range == nil {
		divisor = of.Std + n.Epsilon
		if n.AlwaysAddEpsilon {
			return of.Mean, divisor, divisor
		}
		return of.Mean, divisor, of.Std
	}
	span := of.Range.GetMax() - of.Range.GetMin()
	if n.AlwaysAddEpsilon || span == 0 {
		span += n.Epsilon
	}
	return of.Range.GetMin() + span/2, span / 2, span / 2
}

// StatisticsPairs lists the pairs of fields that can state statistics.
var StatisticsPairs = [][]string{{"mean", "std"}, {"min", "max"}, {"q01", "q99"}}

// StatisticsKeys names the two fields that state some statistics.
func StatisticsKeys(of *pb.Statistics) (first, second string) {
	switch {
	case of.Range == nil:
		return "mean", "std"
	case of.Quantiles:
		return "q01", "q99"
	}
	return "min", "max"
}

// StatisticsValues gives the values of the fields that StatisticsKeys names.
func StatisticsValues(of *pb.Statistics) (first, second float64) {
	if of.Range == nil {
		return of.Mean, of.Std
	}
	return of.Range.GetMin(), of.Range.GetMax()
}

// CheckCollectionRate is apart from Validate, which also sees a contract at its tuned rate.
func CheckCollectionRate(c *pb.Contract) *finding.Finding {
	data := c.Training.Data
	if data == nil || Rat(data.Hz).Cmp(Rat(c.ControlHz)) == 0 {
		return nil
	}
	return finding.New(finding.Rate, "training.data.hz",
		"the demonstrations were collected at %s Hz, so a control rate of %s Hz would play them at another speed",
		RatText(Rat(data.Hz)), RatText(Rat(c.ControlHz))).
		WithHint("no formula moves a policy's rows to another rate: " +
			"collect at that rate, state it here, and train again")
}
