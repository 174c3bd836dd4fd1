package origin_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

const ticks = 120

// walks gives a library of smooth random series, which correlate as a gait's joints do.
func walks(random *rand.Rand) *origin.Library {
	var all [][]float64
	for range 60 {
		values, drift := make([]float64, ticks), 0.0
		phase := random.Float64()
		for tick := range values {
			drift = 0.9*drift + 0.05*random.NormFloat64()
			values[tick] = math.Sin(float64(tick)/6+phase) + drift
		}
		all = append(all, values)
	}
	quantity := &origin.Quantity{Labels: make([]string, len(all))}
	return &origin.Library{Episodes: make(series.Episodes, ticks), Sources: quantity.Sources(all), LongestLag: 6}
}

func TestAColumnIsTracedThroughEachShape(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	library := walks(random)
	last := 0.0
	for name, c := range map[string]struct {
		line    origin.Line
		shape   func(float64) float64
		isRight func(origin.Origin) bool
	}{
		"plain": {origin.Line{Slope: -0.25, Offset: 0.3}, func(v float64) float64 { return v }, origin.Origin.IsPlain},
		"clipped": {origin.Line{Slope: 2}, func(v float64) float64 { return max(-0.8, min(0.8, v)) },
			func(o origin.Origin) bool { return o.Clip.GetMin() == -0.8 && o.Clip.GetMax() == 0.8 }},
		"wrapped": {origin.Identity, func(v float64) float64 { return math.Mod(v+2*math.Pi, 2*math.Pi) },
			func(o origin.Origin) bool { return o.Turn == 2*math.Pi }},
		"rounded": {origin.Identity, func(v float64) float64 { return math.Trunc(v*origin.Degree) / origin.Degree },
			func(o origin.Origin) bool { return o.Step == 1/origin.Degree }},
		"smoothed": {origin.Line{Slope: 0.5, Offset: -1}, func(v float64) float64 { last += 0.3 * (v - last); return last },
			func(o origin.Origin) bool { return o.Weight == 0.3 }},
	} {
		for range 10 {
			want := origin.Place{Source: library.Sources[random.IntN(len(library.Sources))], Lag: random.IntN(5)}
			values := lists.Map(library.Earlier(want.Values, want.Lag), func(v float64) float64 {
				if math.IsNaN(v) {
					return v
				}
				return float64(float32(c.shape(c.line.At(v))))
			})
			got := library.Find(origin.Column{Values: values, Slack: 1e-5})
			if got.Place != want || got.Line != c.line || !got.Fits() || !c.isRight(got) {
				t.Errorf("%s: element %d of %d ticks ago is taken for %+v", name, want.Element, want.Lag, got)
			}
		}
	}
}

func TestAStrangerHasNoOrigin(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	library := walks(random)
	for _, stranger := range walks(random).Sources {
		if got := library.Find(origin.Column{Values: stranger.Values, Slack: 1e-4}); got.Fits() {
			t.Errorf("%+v", got)
		}
	}
}

func TestEachMovingInputOfARunIsFoundAmongItsSignals(t *testing.T) {
	reader, err := trace.NewReader(strings.NewReader(testkit.ReadFile(t, testkit.WalkerTrace())), "walker.jsonl")
	testkit.Must(t, err)
	var run []*trace.Tick
	var starts series.Episodes
	for tick, err := reader.Next(); err == nil; tick, err = reader.Next() {
		run = append(run, tick)
		if starts = append(starts, tick.Index); !tick.Reset {
			starts[tick.Index] = starts[tick.Index-1]
		}
	}
	walker := testkit.Walker(t).Controller
	sources, err := origin.FromSignals(walker.Contract, reader.Header, run)
	testkit.Must(t, err)
	library := &origin.Library{Episodes: starts, Sources: slices.Concat(sources, origin.FromKey(run, "outputs", "actions")), LongestLag: 4}
	found := map[string]bool{}
	for i, values := range origin.Columns(run, "inputs", "obs") {
		block := walker.Inputs[0].BlockAt(i)
		if o := library.Find(origin.Column{Values: values, Slack: 1e-5}); o.Fits() && strings.HasPrefix(block.Formula, o.Formula) {
			found[block.Formula] = true
			if o.Label() != block.Label(i-block.Offset) || o.Lag != block.Age {
				t.Errorf("obs[%d] is taken for %s of %d ticks ago", i, o.Label(), o.Lag)
			}
		}
	}
	for _, formula := range []string{"root_ang_vel", "rotate_inverse(root_quat, down)", "joint_pos - q0", "joint_vel"} {
		if !found[formula] {
			t.Errorf("%s was not found, among %v", formula, found)
		}
	}
}
