package state

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/format/trace"
)

// Fields reads a tick's numbers, and keeps the first error.
type Fields struct {
	Tick *trace.Tick
	Err  error
}

// Numbers is nil if the tick lacks them, or they are malformed. A size of 0 allows any.
func (f *Fields) Numbers(size int, path ...string) []float64 {
	if !f.Tick.Has(path...) {
		return nil
	}
	values, err := f.Tick.Numbers(path...)
	if err == nil && size > 0 && len(values) != size {
		err = fmt.Errorf("%s: %s has %d values, and should have %d", f.Tick.Position, path[len(path)-1], len(values), size)
	}
	if err == nil {
		return values
	}
	if f.Err == nil {
		f.Err = err
	}
	return nil
}

// Number is NaN if the tick lacks it.
func (f *Fields) Number(path ...string) float64 {
	if values := f.Numbers(1, path...); len(values) > 0 {
		return values[0]
	}
	return math.NaN()
}
