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
