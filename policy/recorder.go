package policy

import (
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// The recorder holds this many ticks for a writer that is slow, or as many as fit in the memory.
const (
	mostFrames    = 4096
	recorderBytes = 32 << 20
	syncEvery     = time.Second
)

// Recorder writes a controller's ticks as a trace, from a goroutine of its own. The controller never waits
// for it: if the writer falls too far behind, ticks are dropped, and the trace says how many.
type Recorder struct {
	layout *layout
	// current is the tick in the making, and is the controller's.
	// Frames go to the writer through full, and return through free.
	current    *frame
	full, free chan *frame
	ticks      int64
	start      time.Duration
	// publishes, the deadlines that those were told of, and lost count since the last tick that was handed on.
	publishes, missed, lost int
	// open tells that the current tick has begun and not ended.
	open bool

	dropped     atomic.Int64
	closing     sync.Once
	quit, ended chan struct{}
	failure     error
}

// Record starts a trace. Call it before an episode's first tick, and not while a loop has the controller.
// Each write is of whole lines, so a crash leaves a trace that replays. A file is also synced every second.
func (c *Controller) Record(w io.Writer) (*Recorder, error) {
	if c.ticked || c.warmUps > 0 {
		return nil, errors.New("a trace starts with an episode: call Record before its first step, or after Reset")
	}
	r := &Recorder{layout: newLayout(c), quit: make(chan struct{}), ended: make(chan struct{})}
	if _, err := w.Write(r.layout.header); err != nil {
		return nil, err
	}
	count := min(mostFrames, max(8, recorderBytes/r.layout.frameBytes()))
	r.current = r.layout.newFrame()
	r.full, r.free = make(chan *frame, count), make(chan *frame, count)
	for range count {
		r.free <- r.layout.newFrame()
	}
	c.recorder = r
	go r.write(w)
	return r, nil
}

// Close writes the ticks that are still held, and ends the trace. It does not close the writer.
// Its error tells if the trace is not whole.
func (r *Recorder) Close() error {
	r.closing.Do(func() { close(r.quit) })
	<-r.ended
	if dropped := r.dropped.Load(); r.failure == nil && dropped > 0 {
		return fmt.Errorf("the trace lacks %d ticks, as its writer was too slow", dropped)
	}
	return r.failure
}

func (r *Recorder) write(w io.Writer) {
	defer close(r.ended)
	defer catch(&r.failure)
	// A pipe or a terminal cannot be synced, and loses nothing by it.
	flush := func() {}
	if file, ok := w.(interface{ Sync() error }); ok {
		flush = func() { _ = file.Sync() }
	}
	defer flush()
	ticker := time.NewTicker(syncEvery)
	defer ticker.Stop()
	var line []byte
	for quitting := false; r.failure == nil && (!quitting || len(r.full) > 0); {
		select {
		case f := <-r.full:
			line = r.layout.appendLine(line[:0], f)
			r.free <- f
			_, r.failure = w.Write(line)
		case <-ticker.C:
			flush()
		case <-r.quit:
			quitting = true
		}
	}
}

// The controller calls the methods below as its tick goes on. Each does nothing without a recorder.

func (r *Recorder) begin(c *Controller) {
	if r == nil {
		return
	}
	r.open = true
	f := r.current
	f.facts = facts{
		reset:      !c.ticked,
		stopBefore: c.reason != nil,
		stateAge:   c.stateAge[0],
		missed:     c.missedDeadlines[0],
	}
	clear(f.has[:r.layout.tickArrays])
	clear(f.ran)
	f.take(r.layout.signals.arrays)
	f.take(r.layout.reference.arrays)
	if f.reset {
		f.warmUps = c.warmUps
		r.publishes, r.missed = 0, 0
	}
}

// warmedUp keeps a reading for the tick that starts the episode.
func (r *Recorder) warmedUp(reading int) {
	if r != nil {
		r.current.take(r.layout.beforeReset[reading].signals.arrays)
		r.current.take(r.layout.beforeReset[reading].reference.arrays)
	}
}

// observed leaves out the signals that this tick has not read, unless the robot has measured them anyway.
func (r *Recorder) observed() {
	if r == nil {
		return
	}
	for _, a := range r.layout.occasional {
		s := a.signal
		isMeasured := s.DType == ir.Float32 && !s.isDrawn && !math.IsNaN(float64(s.Floats[0]))
		if !s.wasRead() && !isMeasured {
			r.current.has[a.index] = false
		}
	}
}

// refused notes a stop that none of the contract's guards could give, which a replay must take as it is.
func (r *Recorder) refused() {
	if r != nil {
		r.current.stopBefore = true
	}
}

func (r *Recorder) fed(n *scheduled) {
	if r != nil {
		r.current.ran[n.index] = true
		r.current.take(r.layout.inputsOf[n.index])
	}
}

func (r *Recorder) answered(n *scheduled) {
	if r != nil {
		r.current.take(r.layout.outputsOf[n.index])
	}
}

func (r *Recorder) published(c *Controller, timing Timing) {
	if r == nil {
		return
	}
	r.missed += timing.MissedDeadlines
	if c.reason == nil {
		r.publishes++
	}
	if r.open && r.layout.guarded {
		r.current.take(r.layout.lastReading.arrays)
	}
}

// paused counts a gap as a missed deadline of a stopped robot, which tells replay that it may hold another pose.
func (r *Recorder) paused(c *Controller) {
	if r != nil && c.reason != nil {
		r.missed++
	}
}

func (r *Recorder) acted(command *Command) {
	if r != nil && command != nil {
		r.current.acted = true
		r.current.take(r.layout.command.arrays)
	}
}

// commit hands the tick on. Without stamps, its time is its number times the period.
func (r *Recorder) commit(c *Controller, stamps *Stamps) {
	// Without guards, a tick that was refused has changed nothing.
	if r == nil || c.reason == nil && !r.current.acted {
		return
	}
	f := r.current
	r.open = false
	f.time = r.layout.grid.time(r.ticks)
	if stamps != nil {
		if r.ticks == 0 {
			r.start = stamps.Due
		}
		f.time = stamps.Due - r.start
		f.stamps, f.stamped = *stamps, true
	}
	f.stop, f.stops = c.reason, c.stops
	f.publishes = r.publishes
	f.missed += float32(r.missed)
	f.dropped = r.lost
	r.ticks++
	r.publishes, r.missed = 0, 0
	select {
	case r.current = <-r.free:
		r.lost = 0
		r.full <- f
	default:
		r.lost++
		r.dropped.Add(1)
	}
}
