package sim

import (
	"bytes"
	"io"
)

// traceWriter passes on the runtime's trace, and lets the simulation wait for it. A robot's loop drops ticks instead.
type traceWriter struct {
	// The Writer keeps its first error, for the caller to find. The recorder would end on one.
	io.Writer
	hasHeader bool
	written   chan struct{}
}

// lead is how many ticks the simulation may be ahead of the trace. It is less than the recorder holds.
const lead = 6

func (w *traceWriter) Write(line []byte) (int, error) {
	if !w.hasHeader {
		w.hasHeader = true
		// The mark lets a later run replace the file.
		_, _ = w.Writer.Write(bytes.Replace(line, []byte(`"source":"`), []byte(`"source":"lockstep sim, through `), 1))
		return len(line), nil
	}
	_, _ = w.Writer.Write(line)
	select {
	case w.written <- struct{}{}:
	default:
	}
	return len(line), nil
}

// record starts the trace, and gives the function that ends it.
func (r *run) record() (finish func(), err error) {
	writer := &traceWriter{Writer: r.Trace, written: make(chan struct{}, lead)}
	for range lead {
		writer.written <- struct{}{}
	}
	recorder, err := r.controller.Record(writer)
	r.recordedTick = func() { <-writer.written }
	return func() { _ = recorder.Close() }, err // it has dropped nothing, and its writer gives no error
}
