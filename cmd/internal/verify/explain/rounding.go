package explain

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// eachNumber gives a copy of a JSON value with each number changed.
func eachNumber(value any, change func(float64) float64) any {
	switch value := value.(type) {
	case float64:
		return change(value)
	case []float64:
		return lists.Map(value, change)
	case []any:
		return lists.Map(value, func(item any) any { return eachNumber(item, change) })
	case map[string]any:
		changed := maps.Clone(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "steps" && key != lower.ChunkAge && key != lower.ChunkAsked {
				changed[key] = eachNumber(value[key], change)
			}
		}
		return changed
	}
	return value
}

// decimals gives how many the values under some keys have, or 0 if they are not rounded, or are too plain to tell.
func (l *log) decimals(keys ...string) (most int) {
	const sampled = 200
	for at := 0; at < len(l.ticks) && most <= series.MostDecimals; at += 1 + len(l.ticks)/sampled {
		for _, key := range keys {
			eachNumber(l.ticks[at].Value(key), func(v float64) float64 {
				most = max(most, series.Decimals(v))
				return v
			})
		}
	}
	if most < 2 || most > series.MostDecimals {
		return 0
	}
	return most
}

// significantDigits gives how many the values under some keys have, if printf's %g or %.7g gives that many, and else 0.
func (l *log) significantDigits(keys ...string) (most int) {
	const fewest, finest, sampled = 6, 7, 200
	for at := 0; at < len(l.ticks); at += 1 + len(l.ticks)/sampled {
		for _, key := range keys {
			eachNumber(l.ticks[at].Value(key), func(v float64) float64 {
				digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e")
				most = max(most, len(strings.Replace(digits, ".", "", 1)))
				return v
			})
		}
	}
	if most < fewest || most > finest {
		return 0
	}
	return most
}

// changes reports whether the ticks have different values under a key.
func (l *log) changes(key string) bool {
	return slices.ContainsFunc(l.ticks, func(tick *trace.Tick) bool {
		return !reflect.DeepEqual(tick.Value(key), l.ticks[0].Value(key))
	})
}

// findRounding judges each key alone, but takes one whose values are plain, as a command's are, to be written like the
// rest.
func (l *log) findRounding(controller *lower.Controller) {
	given := []string{"outputs", "ref"}
	for _, port := range controller.Program.Observe().Inputs {
		given = append(given, port.Name)
	}
	keys := append(slices.Clone(given), "inputs", trace.SamplesKey, "torque")
	for _, output := range controller.Program.Act().Outputs {
		keys = append(keys, trace.ChannelKey(controller.Contract, output.Port.Name))
	}
	// A value that never changes may be short by nature, so it shows no rounding beside ones with all their digits.
	telling := []string{"joint_pos", "inputs", "target"}
	if slices.ContainsFunc(telling, func(key string) bool { return l.changes(key) && l.decimals(key) == 0 }) {
		isStill := func(key string) bool { return !l.changes(key) }
		telling, keys = slices.DeleteFunc(telling, isStill), slices.DeleteFunc(keys, isStill)
	}
	// Targets that are far coarser than the measured positions were rounded by the loop, and not by its log.
	const coarsest = 3
	ofTargets, ofPositions := l.decimals("target"), l.decimals("joint_pos")
	if ofTargets <= coarsest && l.changes("joint_pos") && (ofPositions == 0 || ofPositions > ofTargets+2) {
		isTarget := func(key string) bool { return key == "target" }
		telling, keys = slices.DeleteFunc(telling, isTarget), slices.DeleteFunc(keys, isTarget)
	}
	usual := slices.Max(lists.Map(telling, func(key string) int { return l.decimals(key) }))
	if usual == 0 {
		if digits := l.significantDigits("joint_pos", "inputs", "target"); digits > 0 {
			l.rounding = fmt.Sprintf("%d significant digits", digits)
		}
		return
	}
	for _, key := range keys {
		if decimals := l.decimals(key); decimals > 0 {
			l.halfUnit[key] = 0.5 / math.Pow10(max(decimals, usual))
		}
	}
	l.rounding = fmt.Sprintf("%d decimals", usual)
	l.perturbed, l.rounded = map[*trace.Tick]*trace.Tick{}, given
	if !l.ticks[0].Has("outputs") {
		// The outputs are recovered from the targets.
		l.rounded = append(given, "target", "target_vel", "target_torque")
	}
}

// perturbedLike gives copies of some ticks in which each rounded value is moved up or down at random, as far as
// rounding may have. It gives nil if the log is not rounded.
func (l *log) perturbedLike(ticks []*trace.Tick) []*trace.Tick {
	if l.perturbed == nil {
		return nil
	}
	return lists.Map(ticks, func(tick *trace.Tick) *trace.Tick {
		if l.perturbed[tick] == nil {
			l.perturbed[tick] = l.perturb(tick)
		}
		return l.perturbed[tick]
	})
}

func (l *log) perturb(tick *trace.Tick) *trace.Tick {
	random := rand.New(rand.NewPCG(1, uint64(tick.Index)))
	for _, key := range l.rounded {
		if half := l.halfUnit[key]; half > 0 {
			tick = tick.With(key, eachNumber(tick.Value(key), func(v float64) float64 {
				// A zero may be meant, and is tested for.
				if v == 0 {
					return 0
				}
				return v + half*float64(2*random.IntN(2)-1)
			}))
		}
	}
	return tick
}
