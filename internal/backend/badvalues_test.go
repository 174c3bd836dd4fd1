package backend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// A baked graph joins steps into matrix products, in which one NaN would reach every element.
func TestANaNStaysInWhatDependsOnIt(t *testing.T) {
	nan := math.NaN()
	scenario{
		overlay: `
			signals: {for name in ["top", "bottom"] {(name): {type: "array", shape: [3], source: "given"}}}
			values: {v: "top / bottom", crossed: "cross(v, top)", scaled: "v * vec(2, 3, 4) + 1"}
			inputs: obs: terms: [
				{name: "crossed", formula: "select(crossed == crossed, crossed, 777)"},
				{name: "scaled", formula: "select(scaled == scaled, scaled, 777)"},
				{name: "read", formula: "vec(joint_pos.b) * vec(2, 3) + 1"},
			]`,
		ticks: []tick{{
			given: values{"top": {0, 2, 3}, "bottom": {0, 1, 3}, "joint_pos": {nan, 1, nan}},
			want:  values{"obs": {4, 777, 777, 777, 7, 5, 3, 4}},
		}},
	}.run(t)
}

// A baked graph joins its checks into one, in another order than their own.
func TestRandomContractsNameTheSameBadValueWhenBaked(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*testkit.RandomContracts) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			text := testkit.RandomContract(random)
			t.Log(text)
			controller := testkit.LoadText(t, text).Controller
			caller := lower.Hardware(controller.Contract)
			reference, baked := testkit.Start(t, engine.Interpreter, controller, caller), testkit.Start(t, "onnx", controller, caller)
			for i := range 12 {
				spoiled := tick{reset: true, given: spoiledValues(random, controller)}
				_, want := spoiled.play(t, reference)
				if _, got := spoiled.play(t, baked); got != want {
					t.Errorf("tick %d: got the refusal %q, want %q", i, got, want)
				}
			}
		})
	}
}

// spoiledValues makes one or two of the random numbers NaN or infinite.
func spoiledValues(random *rand.Rand, controller *lower.Controller) values {
	given := randomValues(random, controller)
	ports := slices.Concat(controller.Program.Observe().Inputs, controller.Program.FromNetworks())
	ports = slices.DeleteFunc(ports, func(port *ir.Port) bool { return port.DType != ir.Float32 })
	bad := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}
	for range 1 + random.IntN(2) {
		data := given[ports[random.IntN(len(ports))].Name]
		data[random.IntN(len(data))] = bad[random.IntN(len(bad))]
	}
	return given
}
