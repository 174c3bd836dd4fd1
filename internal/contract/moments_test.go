package contract_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The epsilon is large, so that its place in a formula shows.
func TestStatisticsAreAppliedAsTheirSourcesApplyThem(t *testing.T) {
	const x, epsilon = 0.75, 0.125
	spread := &pb.Statistics{Mean: 1, Std: 2}
	span := &pb.Statistics{Range: &pb.Range{Min: new(-1.0), Max: new(2.0)}}
	still := &pb.Statistics{Range: &pb.Range{Min: new(2.0), Max: new(2.0)}}
	for name, c := range map[string]struct {
		always               bool
		of                   *pb.Statistics
		normalized, restored float64
	}{
		"LeRobot's MEAN_STD":            {false, spread, (x - 1) / (2 + epsilon), x*2 + 1},
		"LeRobot's MIN_MAX":             {false, span, 2*(x+1)/3 - 1, (x+1)/2*3 - 1},
		"LeRobot's MIN_MAX of no width": {false, still, 2*(x-2)/epsilon - 1, (x+1)/2*epsilon + 2},
		"openpi's z-score":              {true, spread, (x - 1) / (2 + epsilon), x*(2+epsilon) + 1},
		"openpi's quantiles":            {true, span, (x+1)/(3+epsilon)*2 - 1, (x+1)/2*(3+epsilon) - 1},
	} {
		center, divisor, factor := contract.Moments(&pb.Normalization{Epsilon: epsilon, AlwaysAddEpsilon: c.always}, c.of)
		normalized, restored := (x-center)/divisor, x*factor+center
		if math.Abs(normalized-c.normalized)+math.Abs(restored-c.restored) > 1e-12 {
			t.Errorf("%s: got %v and %v, want %v and %v", name, normalized, restored, c.normalized, c.restored)
		}
	}
}
