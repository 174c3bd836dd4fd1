package logs

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// manner is how a pulse goes from one tick to the next.
type manner int

const (
	// everyRow has a tick in each row.
	everyRow manner = iota
	// held repeats each tick's values until the next.
	held
	// smoothed moves towards each tick's values.
	smoothed
	// sampled shows no ticks, so rows are taken at the contract's rate.
	sampled
)

// rhythm is the ticks that a pulse shows.
type rhythm struct {
	pulse  *series
	manner manner
	idle   []bool
	// starts has the rows at which the pulse begins anew. Some may be no ticks, and some ticks may be missing.
	starts []int
	period float64
	beats  []beat
}

// findRhythm tries the commands and then the network's tensors, until one shows the ticks.
func (l *Log) findRhythm() *rhythm {
	var first *rhythm
	for _, pulse := range l.pulses() {
		r := l.rhythmOf(pulse)
		if len(r.starts) < 2 {
			continue
		}
		if r.manner != everyRow || !l.isFast(pulse) {
			return r
		}
		if first == nil {
			first = r
		}
	}
	if first != nil {
		return first
	}
	return l.sampledRhythm()
}

func (l *Log) pulses() (pulses []*series) {
	for _, key := range l.sentKeys() {
		if s := l.find(key); s != nil && key != kpKey && key != kdKey {
			pulses = append(pulses, s)
		}
	}
	// Those of a chunk, or of one of several networks, do not change on every tick.
	if pulses == nil || l.contract.GetAction().GetChunk() == nil && len(l.contract.GetNetworks()) == 0 {
		pulses = append(pulses, l.findFunc(func(s *series) bool { return isOutput(s.key) }))
		pulses = append(pulses, l.findFunc(func(s *series) bool { return isTensor(s.key) && !isOutput(s.key) }))
	}
	return slices.DeleteFunc(pulses, func(s *series) bool { return s == nil || s.clock == nil })
}

// isFast reports whether a tick could have several rows of a series.
func (l *Log) isFast(s *series) bool {
	return !l.isTimed || l.isPublishRate(s.spacing)
}

func (l *Log) rhythmOf(pulse *series) *rhythm {
	r := &rhythm{pulse: pulse, idle: l.idleRows(pulse)}
	r.starts = slices.DeleteFunc(pulse.changes(), func(row int) bool { return r.idle[row] })
	var heldRows, movingRows int
	for i := 1; i < len(r.starts); i++ {
		rows := r.starts[i] - r.starts[i-1]
		if rows == 1 {
			movingRows++
		} else if float64(rows)*pulse.spacing < max(longestHold, 3*l.contractDt()) || !l.isTimed && rows <= mostRows {
			heldRows += rows
		}
	}
	switch {
	case heldRows > movingRows || 4*heldRows > movingRows && l.isFast(pulse):
		r.manner = held
		r.leaveOutDrifts()
		r.leaveOutFlickers()
	case l.isFast(pulse):
		if corners := r.corners(); corners != nil {
			r.manner, r.starts = smoothed, corners
		}
	}
	return r
}

// A hold that is longer, in seconds or in rows without times, is a pause.
const (
	longestHold = 0.3
	mostRows    = 50
)

// leaveOutDrifts marks as idle a long stretch that changes on every row, where the policy's targets are held.
func (r *rhythm) leaveOutDrifts() {
	const leastRows = 20
	for first := 0; first < len(r.starts); {
		last := first
		for last+1 < len(r.starts) && r.starts[last+1] == r.starts[last]+1 {
			last++
		}
		// The last change of the stretch may be the policy's first target.
		for i := first; i < last && last-first >= leastRows; i++ {
			r.idle[r.starts[i]] = true
		}
		first = last + 1
	}
	r.starts = slices.DeleteFunc(r.starts, func(row int) bool { return r.idle[row] })
}

// leaveOutFlickers undoes a swap of two messages, in which a tick's old target arrives after its new one.
func (r *rhythm) leaveOutFlickers() {
	const widest = 3
	values := r.pulse.values
	var kept []int
	for i := 0; i < len(r.starts); i++ {
		row := r.starts[i]
		kept = append(kept, row)
		if i+2 >= len(r.starts) || row == 0 || r.starts[i+2]-row > widest {
			continue
		}
		if slices.Equal(values[r.starts[i+1]], values[row-1]) && slices.Equal(values[r.starts[i+2]], values[row]) {
			i += 2
		}
	}
	r.starts = kept
}

// step is how the pulse moves on reaching a row.
func (r *rhythm) step(row int) []float64 { return minus(r.pulse.values[row], r.pulse.values[row-1]) }

// corners lists the rows at which the pulse turns, if it does so at a steady rate and runs straight in between.
// Interpolation and a low-pass filter both move straight towards the newest target, however the rows are timed.
func (r *rhythm) corners() (corners []int) {
	const leastRows, leastCorners = 3, 4
	turns := make([]float64, len(r.idle))
	var active []float64
	for row := 2; row < len(turns); row++ {
		if !r.idle[row] && r.pulse.changesAt(row) {
			turns[row] = length(across(r.step(row), r.step(row-1)))
			active = append(active, turns[row])
		}
	}
	threshold := max(8*median(active), 1e-3*quantile(active, 0.98))
	for row, turn := range turns {
		isFirst := !r.idle[row] && (row == 0 || r.idle[row-1])
		// A row that falls between two ticks turns twice.
		isNew := corners == nil || row-corners[len(corners)-1] > 2
		if isFirst || turn > threshold && isNew {
			corners = append(corners, row)
		}
	}
	gaps := intervals(lists.Map(corners, func(row int) float64 { return float64(row) }))
	usual := median(gaps)
	steady := countFunc(gaps, func(gap float64) bool { return math.Abs(gap-usual) <= max(1, 0.3*usual) })
	if usual < leastRows || steady < leastCorners || 10*steady < 7*len(gaps) {
		return nil
	}
	return corners
}

// sampledRhythm is for a log in which nothing shows the ticks.
func (l *Log) sampledRhythm() *rhythm {
	timed := slices.DeleteFunc(slices.Clone(l.series), func(s *series) bool { return s.clock == nil })
	pulse := slices.MaxFunc(timed, func(a, b *series) int { return len(a.values) - len(b.values) })
	r := &rhythm{pulse: pulse, idle: make([]bool, len(pulse.values))}
	if l.contract != nil && l.isTimed && l.isFast(pulse) && len(pulse.times) > 1 {
		r.manner = sampled
		l.note("no target or tensor shows when the policy ran, so a row is taken every %g s", l.contractDt())
	}
	due := pulse.times[0]
	for row, time := range pulse.times {
		if r.manner == everyRow || time > due-pulse.spacing/2 {
			r.starts = append(r.starts, row)
			due = max(due, time-pulse.spacing) + l.contractDt()
		}
	}
	return r
}
