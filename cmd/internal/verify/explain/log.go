package explain

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MaxTicks is how much of a log is searched, as it is held in memory.
const MaxTicks = 10_000

// mostImages is how many ticks keep their images, which take far longer than the rest.
const mostImages = 2

// log is a trace, and what is known of how it was written.
type log struct {
	header trace.Header
	ticks  []*trace.Tick
	starts series.Episodes
	// halfUnit is half the last decimal of each key that is rounded.
	halfUnit map[string]float64
	// perturbed keeps, for a tick, its copy with each value under the keys in rounded moved by that.
	perturbed map[*trace.Tick]*trace.Tick
	rounded   []string
	// absent lists the signals that the log lacks. Its ticks have stand-ins for them.
	absent []standIn
	// hasModel tells that the contract is a model, which can stand in for outputs.
	hasModel bool
	// hasReadings tells that it is open which reading of a sensor each tick used.
	hasReadings bool
	// rounding words how the values were cut short, or is "" if they were not.
	rounding string
	// isPartial tells that the first episode is taken to have begun before the log.
	isPartial bool
	// omissions words what was left out of ticks.
	omissions []string
	notes     []string

	// verdict is that of a plain replay of the whole log, and total counts its ticks.
	verdict    *replay.Report
	total      int
	imageTicks int
	cutShort   bool
	health     *health.Meter
}

// readLog replays a whole log, and keeps its first ticks.
func readLog(reader *trace.Reader, controller *lower.Controller, options Options) (*log, error) {
	l := &log{header: reader.Header, halfUnit: map[string]float64{}, hasModel: options.OwnNetwork != nil}
	l.health = health.New(controller.Contract, reader.Header)
	next := func() (*trace.Tick, error) {
		tick, err := reader.NextWhole()
		if err == nil {
			l.health.Add(tick)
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
	if l.imageTicks > mostImages {
		l.omissions = append(l.omissions, fmt.Sprintf("the images of all but %d ticks", mostImages))
	}
	l.cutShort = reader.CutShort
	l.hasReadings = slices.ContainsFunc(l.ticks, func(tick *trace.Tick) bool { return tick.Has(trace.ReadingsKey) })
	l.findRounding(controller)
	l.addWallClock()
	l.standInForAbsentSignals(controller)
	return l, nil
}

func (l *log) keep(tick trace.Tick, controller *lower.Controller) {
	l.total++
	if len(l.ticks) == MaxTicks {
		l.omissions = []string{fmt.Sprintf("the ticks after the first %d", MaxTicks)}
		return
	}
	// Rows that are played from a chunk which the log lacks say nothing.
	lacksChunk := controller.Contract.Action.Chunk != nil && !tick.Has("outputs") && !l.hasModel
	if l.ticks == nil && lacksChunk && tick.Value("reset") != true {
		l.isPartial = true
		return
	}
	if tick.Has(trace.ImagesKey) {
		l.keepImages(&tick, controller)
	}
	tick.Index = len(l.ticks)
	if tick.Reset || tick.Index == 0 {
		tick.Reset = true
		l.starts = append(l.starts, tick.Index)
	} else {
		l.starts = append(l.starts, l.starts[tick.Index-1])
	}
	l.ticks = append(l.ticks, &tick)
}

// keepImages takes a tick's images away once enough ticks have theirs.
// Those that only a later run of a network sees do not count.
func (l *log) keepImages(tick *trace.Tick, controller *lower.Controller) {
	age := int64(0)
	if !tick.Reset && l.ticks != nil {
		age = int64(len(l.ticks) - l.starts[len(l.ticks)-1])
	}
	isForLater := func(image *pb.Image) bool {
		return contract.HasPast(image) && age%int64(controller.Exposures(image).Interval) != 0
	}
	if l.imageTicks >= mostImages || !slices.ContainsFunc(controller.Contract.Images, isForLater) {
		l.imageTicks++
	}
	if l.imageTicks > mostImages {
		*tick = *tick.With(trace.ImagesKey, nil)
	}
}

func (l *log) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// tickStep is one future step of the reference, on one tick.
type tickStep struct{ tick, step int }

// atSteps gives ticks whose reference has some steps, with each row from the tick of the episode that recorded its
// frame. lacking marks the ticks and steps for which there is none.
func (l *log) atSteps(ticks []*trace.Tick, steps []int64) (_ []*trace.Tick, lacking map[tickStep]bool) {
	recorded, _ := ticks[0].Numbers("ref", "steps")
	isNew := func(step int64) bool { return !slices.Contains(recorded, float64(step)) }
	if recorded == nil || !slices.ContainsFunc(steps, isNew) {
		return ticks, nil
	}
	lacking = map[tickStep]bool{}
	return lists.Map(ticks, func(tick *trace.Tick) *trace.Tick {
		reference := map[string]any{}
		for _, step := range steps {
			wanted := tickStep{tick.Index, int(step)}
			at, row, found := l.findFrame(wanted, recorded)
			lacking[wanted] = !found
			from := l.ticks[at]
			if at < len(ticks) {
				from = ticks[at]
			}
			for _, key := range tick.Keys("ref") {
				if rows := from.Items("ref", key); len(rows) == len(recorded) {
					list, _ := reference[key].([]any)
					reference[key] = append(list, rows[row])
				}
			}
		}
		reference["steps"] = lists.Map(steps, func(step int64) any { return float64(step) })
		return tick.With("ref", reference)
	}), lacking
}

// findFrame gives the nearest tick of the episode that has a frame of the reference, and its row there.
// If there is none, it gives the first row of the tick itself.
func (l *log) findFrame(wanted tickStep, recordedSteps []float64) (tick, row int, found bool) {
	tick = wanted.tick
	nearest := math.MaxInt
	for i, step := range recordedSteps {
		shift := wanted.step - int(step)
		at, distance := wanted.tick+shift, max(shift, -shift)
		inEpisode := at >= 0 && at < len(l.ticks) && l.starts[at] == l.starts[wanted.tick]
		if inEpisode && distance < nearest {
			tick, row, nearest = at, i, distance
		}
	}
	return tick, row, nearest < math.MaxInt
}

// afterAnotherPast puts made-up ticks before the first, so that whatever depends on the past comes out otherwise. Their
// index is -1.
func afterAnotherPast(ticks []*trace.Tick, count int) []*trace.Tick {
	first := ticks[0].With("t", nil)
	past := make([]*trace.Tick, count)
	for i := range past {
		tick, later := first, ticks[len(ticks)-1-i%len(ticks)]
		for _, key := range ticks[0].Keys() {
			if later.Has(key) && key != trace.PrimedKey && key != trace.DroppedKey {
				tick = tick.With(key, later.Value(key))
			}
		}
		outputs := eachNumber(tick.Value("outputs"), func(v float64) float64 { return v + 0.01 })
		past[i] = tick.With("outputs", outputs).With(trace.ImagesKey, nil)
		past[i].Reset = i == 0
		past[i].Index = -1
	}
	first.Reset = false
	return slices.Concat(past, []*trace.Tick{first}, ticks[1:])
}

// isStill reports whether the log has the robot's joints or its base, and they do not move.
func (l *log) isStill() bool {
	isNear := func(a, b float64) bool { return math.Abs(a-b) < 5e-3 }
	isMeasured := false
	for _, key := range []string{"joint_pos", "root_quat"} {
		first, _ := l.ticks[0].Numbers(key)
		isMeasured = isMeasured || len(first) > 0
		for _, tick := range l.ticks {
			if now, _ := tick.Numbers(key); !slices.EqualFunc(first, now, isNear) {
				return false
			}
		}
	}
	return isMeasured
}
