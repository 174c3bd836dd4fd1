package logs

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// beat is one run of the policy.
type beat struct {
	// row is the pulse's first that comes from this run, and end the first that does not.
	row, end int
	time     float64
	// values is nil unless the row holds something other than this run's values.
	values  []float64
	dropped int
	isReset bool
}

// pauseTicks is how many periods without a tick end an episode.
const pauseTicks = 10

func (l *Log) findTicks() error {
	if l.findFunc(func(s *series) bool { return s.clock != nil }) == nil {
		return l.errorAt(0, "it has no values that can be used")
	}
	r := l.findRhythm()
	l.rhythm = r
	r.period = cmp.Or(usualInterval(r.timesOf(r.starts)), l.contractDt())
	if r.period == 0 {
		return l.errorAt(0, "it has only one tick, which shows no rate")
	}
	episodes := r.episodes()
	for _, starts := range episodes {
		r.beats = append(r.beats, l.beatsOf(starts)...)
	}
	l.settle()
	l.keepWanted()
	if len(r.beats) == 0 {
		return l.errorAt(0, "%s shows no tick of a policy that has a reading before it", r.pulse.key)
	}
	l.placeResets()
	l.header.Dt = l.tickLength()
	l.sayRhythm()
	return nil
}

func (r *rhythm) timesOf(rows []int) []float64 {
	return lists.Map(rows, func(row int) float64 { return r.pulse.times[row] })
}

// endOf gives the row at which the values that begin at a row give way to others, or to an idle stretch.
func (r *rhythm) endOf(row int) int {
	end := len(r.idle)
	if at, _ := slices.BinarySearch(r.starts, row+1); at < len(r.starts) {
		end = r.starts[at]
	}
	if at := slices.Index(r.idle[row:end], true); at >= 0 {
		return row + at
	}
	return end
}

// lasts gives for how many periods the log shows the values that begin at a row.
func (r *rhythm) lasts(row int) float64 {
	return float64(r.endOf(row)-row) * r.pulse.spacing / r.period
}

// episodes parts the starts at each idle stretch and each pause, and leaves out those that are a pose and no tick.
func (r *rhythm) episodes() (episodes [][]int) {
	const longestTick, leastTicks = 2.5, 3
	var episode []int
	for i, row := range r.starts {
		isLast := i+1 == len(r.starts) || r.endOf(row) < r.starts[i+1] || r.lasts(row) >= pauseTicks
		isEdge := isLast || episode == nil && r.manner != everyRow
		if !isEdge || r.lasts(row) <= longestTick {
			episode = append(episode, row)
		}
		if isLast && episode != nil {
			episodes = append(episodes, episode)
			episode = nil
		}
	}
	isShort := func(episode []int) bool { return len(episode) < leastTicks }
	if long := slices.DeleteFunc(slices.Clone(episodes), isShort); len(long) > 0 {
		return long
	}
	return episodes
}

// beatsOf gives one episode's, with those that changed nothing, and counts those that the log lost.
func (l *Log) beatsOf(starts []int) (beats []beat) {
	r := l.rhythm
	times := r.pulse.times
	// Other rows came first, so the log shows the policy's start. Silence shows nothing, as a recorder can be late.
	isReset := times[starts[0]] > max(times[0], l.from)+1.5*r.period
	isUnderWay := starts[0] == 0 && times[0] < 2*r.pulse.spacing && r.manner != everyRow
	if isUnderWay && len(starts) > 1 && times[starts[1]]-times[0] < r.period-1.5*r.pulse.spacing {
		starts = starts[1:]
	}
	dropped := 0
	for i, row := range starts {
		b := beat{row: row, end: r.endOf(row), time: times[row], dropped: dropped, isReset: isReset && i == 0}
		beats = append(beats, b)
		if i+1 < len(starts) {
			beats = append(beats, l.repeats(b)...)
			dropped = r.lostAfter(b.end - 1)
		}
	}
	if r.pulse.stream.received != nil {
		steady := earliest(lists.Map(beats, func(b beat) float64 { return b.time }), r.period)
		for i := range beats {
			beats[i].time = max(steady[i], beats[i].time-min(r.pulse.spacing, r.period/10))
		}
	}
	return beats
}

// repeats gives the beats that follow one and leave the pulse as it is. A network rarely gives the same values twice,
// unless rounding or a clip hides its changes. Otherwise a long hold is a loop that ran late.
func (l *Log) repeats(first beat) (beats []beat) {
	r := l.rhythm
	isQuiet := first.row > 0 && 2*countFunc(r.step(first.row), isNonZero) < r.pulse.width()
	if r.manner == held && !isQuiet && !l.networkRuns(first.time+r.period/2, r.pulse.times[first.end]-r.period/2) {
		return nil
	}
	due := first.time + r.period
	for row := first.row + 1; row < first.end; row++ {
		time := r.pulse.times[row]
		isDue := time > due-r.pulse.spacing/2 && r.pulse.times[first.end]-time > r.period/2
		if r.manner == everyRow || isDue {
			beats = append(beats, beat{row: row, end: first.end, time: time})
			due = time + r.period
		}
	}
	return beats
}

// lostAfter counts the ticks in a gap after a row. A gap that is no whole number of ticks is a loop that ran late.
func (r *rhythm) lostAfter(row int) int {
	gap := (r.pulse.times[row+1] - r.pulse.times[row]) / r.period
	lost := min(math.Round(gap), math.MaxInt32) - 1
	switch {
	case r.manner != everyRow:
		lost = min(math.Floor(gap-r.pulse.spacing/r.period/2), math.MaxInt32)
	case gap < pauseTicks && math.Abs(gap-math.Round(gap)) > 0.25:
		return 0
	}
	return int(max(0, lost))
}

// keepWanted leaves out the beats before the map's range, and those before a sensor's first reading.
func (l *Log) keepWanted() {
	r := l.rhythm
	r.beats = slices.DeleteFunc(r.beats, func(b beat) bool {
		return b.time < l.from-1e-6 || l.findFunc(func(s *series) bool {
			return l.isSensor(s) && l.readingOf(s.clock, b) < 0
		}) != nil
	})
}

// placeResets gives each reset to the tick that is nearest.
func (l *Log) placeResets() {
	r := l.rhythm
	for _, time := range l.resets {
		// A loop may set its flag on all the rows of a tick.
		start := time - r.period + min(r.pulse.spacing, r.period)/2
		at, _ := slices.BinarySearchFunc(r.beats, start, func(b beat, time float64) int { return cmp.Compare(b.time, time) })
		if at < len(r.beats) && r.beats[at].time < time+pauseTicks*r.period {
			r.beats[at].isReset = true
		}
	}
}

// tickLength gives the contract's, unless the loop clearly ran at another rate.
func (l *Log) tickLength() float64 {
	const slack = 0.1
	r := l.rhythm
	dt := l.contractDt()
	if dt == 0 {
		// Rates are usually whole.
		dt = 1 / max(1, math.Round(1/r.period/5)*5)
	}
	doubt := 0.01*dt + r.pulse.spacing/float64(len(r.beats))
	if r.manner == everyRow {
		doubt = 0.01 * dt
	}
	switch off := math.Abs(r.period - dt); {
	case !l.isTimed || off <= doubt:
		return dt
	case l.contract != nil && off <= slack*dt:
		l.note("its ticks are %.4g s apart, which is taken for the contract's %g s", r.period, dt)
		return dt
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(r.period, 'g', 4, 64), 64)
	return rounded
}

func (l *Log) sayRhythm() {
	r := l.rhythm
	first, last := r.beats[0], r.beats[len(r.beats)-1]
	if r.manner == held || r.manner == smoothed {
		l.note("found %d ticks in %s, one in %.3g rows", len(r.beats), r.pulse.key, r.period/r.pulse.spacing)
	}
	if command := l.find(contract.Command); command != nil && command.startsLate() && command.times[0] > first.time {
		l.note("took the command for zero until its first value, at %.2f s", command.times[0])
	}
	const idle = "left out %.2f s to %.2f s, where %s shows no policy running"
	from := max(l.from, r.pulse.times[0])
	if first.time > from+2*r.period {
		l.note(idle, from, first.time, r.pulse.key)
	}
	if at := slices.IndexFunc(r.beats[1:], func(b beat) bool { return b.dropped > 0 }); at >= 0 {
		l.note("it lacks a tick after %.3f s. To start from a later time, give \"from\" in a --map", r.beats[at].time)
	}
	for i, b := range r.beats[1:] {
		if before := r.beats[i].time; b.isReset && b.time > before+2*r.period {
			l.note(idle+", and took what follows for a new episode", before+r.period, b.time, r.pulse.key)
		}
	}
	if end := r.pulse.times[len(r.pulse.times)-1]; end > last.time+3*r.period {
		l.note(idle, last.time+r.period, end, r.pulse.key)
	}
}
