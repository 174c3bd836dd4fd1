package explain

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// MaxTicks is how much of a log is searched, as it is held in memory.
const MaxTicks = 10_000

// mostPictures is how many ticks keep their pictures, which take far longer than the rest.
const mostPictures = 2

// log is a trace, and what is known of how it was written.
type log struct {
	header trace.Header
	ticks  []*trace.Tick
	// starts gives, for each tick, the first of its episode.
	starts []int
	// halfUnit is half the last decimal of each key that is rounded.
	halfUnit map[string]float64
	// shaken has each rounded value moved by that, or is nil if none is.
	shaken []*trace.Tick
	// rounding words how the values were cut short, or is "" if they were not.
	rounding string
	// isPartial tells that the first episode is taken to have begun before the log.
	isPartial bool
	// omissions words what was left out of ticks.
	omissions []string
	notes     []string

	// verdict is that of a plain replay of the whole log, and total counts its ticks.
	verdict  *replay.Report
	total    int
	pictures int
	cutShort bool
}

// readLog replays a whole log, and keeps its first ticks.
func readLog(reader *trace.Reader, controller *lower.Controller, options Options) (*log, error) {
	l := &log{header: reader.Header, halfUnit: map[string]float64{}}
	next := func() (*trace.Tick, error) {
		tick, err := reader.NextWhole()
		if err == nil {
			l.keep(*tick, controller)
		}
		return tick, err
	}
	var err error
	if l.verdict, err = replay.Run(controller, reader.Header, next, options.forReplay()); err != nil {
		return nil, err
	}
	// A replay ends at a misfit, which a fault may explain.
	for l.verdict.Misfit != nil && err == nil {
		_, err = next()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if l.ticks == nil && l.total > 0 {
		return nil, fmt.Errorf("%s: no tick has the outputs of a chunk", l.header.Position.File)
	} else if l.ticks == nil {
		return nil, fmt.Errorf("%s: the trace has a header but no ticks", l.header.Position.File)
	}
	if l.pictures > mostPictures {
		l.omissions = append(l.omissions, fmt.Sprintf("the pictures of all but %d ticks", mostPictures))
	}
	l.cutShort = reader.CutShort
	l.findRounding(controller)
	return l, nil
}

func (l *log) keep(tick trace.Tick, controller *lower.Controller) {
	l.total++
	if len(l.ticks) == MaxTicks {
		l.omissions = []string{fmt.Sprintf("the ticks after the first %d", MaxTicks)}
		return
	}
	// Rows that are played from a chunk which the log lacks say nothing.
	if l.ticks == nil && controller.Contract.Action.Chunk != nil && !tick.Has("outputs") && tick.Value("reset") != true {
		l.isPartial = true
		return
	}
	if tick.Has(trace.ImagesKey) {
		l.pictures++
		if l.pictures > mostPictures {
			tick = *tick.With(trace.ImagesKey, nil)
		}
	}
	tick.Index = len(l.ticks)
	if tick.Reset || tick.Index == 0 {
		tick.Reset, l.starts = true, append(l.starts, tick.Index)
	} else {
		l.starts = append(l.starts, l.starts[tick.Index-1])
	}
	l.ticks = append(l.ticks, &tick)
}

func (l *log) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// eachNumber gives a copy of a JSON value with each number changed.
func eachNumber(value any, change func(float64) float64) any {
	switch value := value.(type) {
	case float64:
		return change(value)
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
	const finest, sampled = 6, 200
	for at := 0; at < len(l.ticks) && most <= finest; at += 1 + len(l.ticks)/sampled {
		for _, key := range keys {
			eachNumber(l.ticks[at].Value(key), func(v float64) float64 {
				// A rounded value may have been through float32 since.
				for most <= finest && math.Abs(v-math.Round(v*math.Pow10(most))/math.Pow10(most)) > 1e-7*math.Abs(v) {
					most++
				}
				return v
			})
		}
	}
	if most < 2 || most > finest {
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

// findRounding judges each key alone, but takes one whose values are plain, as a command's are, to be written like the rest.
func (l *log) findRounding(controller *lower.Controller) {
	given := []string{"outputs", "ref"}
	for _, port := range controller.Program.Observe.Inputs {
		given = append(given, port.Name)
	}
	keys := append(slices.Clone(given), "inputs", trace.SamplesKey, "torque")
	for _, output := range controller.Program.Act.Outputs {
		keys = append(keys, trace.ChannelKey(output.Port.Name))
	}
	// A value that never changes may be short by nature, so it shows no rounding beside ones with all their digits.
	telling := []string{"joint_pos", "inputs", "target"}
	if slices.ContainsFunc(telling, func(key string) bool { return l.changes(key) && l.decimals(key) == 0 }) {
		isStill := func(key string) bool { return !l.changes(key) }
		telling, keys = slices.DeleteFunc(telling, isStill), slices.DeleteFunc(keys, isStill)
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
	random := rand.New(rand.NewPCG(1, 2))
	l.shaken = lists.Map(l.ticks, func(tick *trace.Tick) *trace.Tick {
		for _, key := range given {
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
	})
}

// atSteps gives ticks whose reference has some steps, with each row from the tick of the episode that recorded its frame.
// lacking marks the ticks and steps for which there is none.
func (l *log) atSteps(ticks []*trace.Tick, steps []int64) (_ []*trace.Tick, lacking map[[2]int]bool) {
	recorded, _ := ticks[0].Numbers("ref", "steps")
	if recorded == nil || !slices.ContainsFunc(steps, func(step int64) bool { return !slices.Contains(recorded, float64(step)) }) {
		return ticks, nil
	}
	lacking = map[[2]int]bool{}
	return lists.Map(ticks, func(tick *trace.Tick) *trace.Tick {
		reference := map[string]any{}
		for _, step := range steps {
			from, row, distance := tick, 0, math.MaxInt
			for i, own := range recorded {
				if at := tick.Index + int(step) - int(own); at >= 0 && at < len(l.ticks) && l.starts[at] == l.starts[tick.Index] && max(at-tick.Index, tick.Index-at) < distance {
					from, row, distance = l.ticks[at], i, max(at-tick.Index, tick.Index-at)
					if at < len(ticks) {
						from = ticks[at]
					}
				}
			}
			lacking[[2]int{tick.Index, int(step)}] = distance == math.MaxInt
			for _, key := range tick.Keys("ref") {
				if rows, _ := from.Value("ref", key).([]any); len(rows) == len(recorded) {
					list, _ := reference[key].([]any)
					reference[key] = append(list, rows[row])
				}
			}
		}
		reference["steps"] = lists.Map(steps, func(step int64) any { return float64(step) })
		return tick.With("ref", reference)
	}), lacking
}

// afterAnotherPast puts made-up ticks before the first, so that whatever depends on the past comes out otherwise. Their index is -1.
func afterAnotherPast(ticks []*trace.Tick, count int) []*trace.Tick {
	past := make([]*trace.Tick, count+1)
	for i := range past {
		past[i] = ticks[0].With("t", nil)
		for _, key := range ticks[0].Keys() {
			if later := ticks[len(ticks)-1-i%len(ticks)]; i < count && later.Has(key) && key != trace.PrimedKey && key != trace.DroppedKey {
				past[i] = past[i].With(key, later.Value(key))
			}
		}
		if past[i].Reset = i == 0; i < count {
			past[i] = past[i].With("outputs", eachNumber(past[i].Value("outputs"), func(v float64) float64 { return v + 0.01 })).With(trace.ImagesKey, nil)
			past[i].Index = -1
		}
	}
	return append(past, ticks[1:]...)
}

// isStill reports whether nothing that the robot measures moves.
func (l *log) isStill() bool {
	const stir = 5e-3
	for _, key := range []string{"joint_pos", "root_quat"} {
		first, _ := l.ticks[0].Numbers(key)
		for _, tick := range l.ticks {
			if now, _ := tick.Numbers(key); !slices.EqualFunc(first, now, func(a, b float64) bool { return math.Abs(a-b) < stir }) {
				return false
			}
		}
	}
	return true
}
