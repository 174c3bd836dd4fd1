package series_test

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
)

func TestDecimals(t *testing.T) {
	for want, values := range map[int][]float64{
		0:                       {0, -3, math.NaN()},
		3:                       {0.5, float64(float32(-0.123)), 2},
		series.MostDecimals + 1: {0.5, 0.1 / 3},
	} {
		if got := series.Decimals(values...); got != want {
			t.Errorf("%v have %d decimals, not %d", values, want, got)
		}
	}
}
