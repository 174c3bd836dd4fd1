package cuewrite

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/internal/language/resolve"
)

func TestAQuaternionThatWasStatedAsAnglesIsWrittenAsAngles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{0, 0.05, 1.5708, math.Pi / 2, -math.Pi / 2, math.Pi, -math.Pi}
	for range 5000 {
		var angles [3]float64
		for i := range angles {
			angles[i] = 12*random.Float64() - 6
			if random.IntN(2) == 0 {
				angles[i] = special[random.IntN(len(special))]
			}
		}
		if quat := resolve.RollPitchYaw(angles); shortestAngles(quat) == nil {
			t.Errorf("no angles give %v, which is from %v", quat, angles)
		}
	}
}
