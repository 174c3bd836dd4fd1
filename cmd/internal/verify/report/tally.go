package report

import (
	"maps"
	"math"
	"slices"
)

// tally sums up any number of values in bounded memory.
type tally struct {
	count, sum, squares, largest float64
	// bins is nil unless quantiles are wanted.
	bins map[int]bin
}

// bin holds values that are within 0.1% of each other.
type bin struct{ count, sum float64 }

func (t *tally) add(value float64) {
	const perE, tiny = 1000, 1e-9
	t.count++
	t.sum += value
	t.squares += value * value
	t.largest = max(t.largest, math.Abs(value))
	if t.bins != nil {
		at := int(math.Copysign(perE*math.Log(max(1, math.Abs(value)/tiny)), value))
		t.bins[at] = bin{t.bins[at].count + 1, t.bins[at].sum + value}
	}
}

func (t *tally) mean() float64      { return t.sum / t.count }
func (t *tally) rms() float64       { return math.Sqrt(t.squares / t.count) }
func (t *tally) peak() float64      { return t.largest }
func (t *tally) deviation() float64 { return math.Sqrt(max(0, t.squares/t.count-t.mean()*t.mean())) }

// quantile gives the least value that a share of them does not exceed.
func quantile(share float64) func(*tally) float64 {
	return func(t *tally) (value float64) {
		left := share * t.count
		for _, at := range slices.Sorted(maps.Keys(t.bins)) {
			value = t.bins[at].sum / t.bins[at].count
			left -= t.bins[at].count
			if left < 1e-6 {
				break
			}
		}
		return value
	}
}
