package report

import (
	"errors"
	"io"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// feed measures each tick as it is read. So explain can share the one pass over a log, which may be a pipe.
type feed struct {
	reader *trace.Reader
	take   func(*trace.Tick) error
	// end is nil while there may be more ticks.
	end error
}

func (f *feed) next() (*trace.Tick, error) {
	if f.end != nil {
		return nil, f.end
	}
	tick, err := f.reader.NextWhole()
	if err == nil {
		err = f.take(tick)
	}
	f.end = err
	return tick, err
}

// start gives a reader of the first ticks.
func (f *feed) start(count int) *trace.Reader {
	return trace.NewMadeReader(f.reader.Header, func() (map[string]any, finding.Position, error) {
		if count == 0 {
			return nil, finding.Position{}, io.EOF
		}
		count--
		tick, err := f.next()
		if err != nil {
			return nil, finding.Position{}, err
		}
		fields, _ := tick.Value().(map[string]any)
		return fields, tick.Position, nil
	})
}

// drain reads the rest, and gives the first error of any tick.
func (f *feed) drain() error {
	for f.end == nil {
		_, _ = f.next()
	}
	if errors.Is(f.end, io.EOF) {
		return nil
	}
	return f.end
}
