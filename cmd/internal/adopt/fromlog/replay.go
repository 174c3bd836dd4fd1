package fromlog

import (
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// miss tells whether a value differs in a replay on the first ticks after a reset, and whether later.
type miss struct{ early, late bool }

// misses has the miss of each column of a frame, with its earlier frames, and of each joint's command.
type misses struct {
	columns map[*column]miss
	joints  map[string]miss
}

// note records a difference. Those of the first ticks say nothing if the reset is not in the log.
func (l *log) note(m miss, tick, firstTicks int) miss {
	isEarly := l.age(tick) < firstTicks
	return miss{early: m.early || isEarly && l.sawReset[tick], late: m.late || !isEarly}
}

// replay compares a controller with some of the ticks.
func (r *recovery) replay(controller *lower.Controller, ticks []*trace.Tick) (*misses, error) {
	found := &misses{map[*column]miss{}, map[string]miss{}}
	limited := r.limitedByGuards()
	options := replay.Defaults()
	options.InputTolerance = 3 * r.slack
	options.Collect = func(pair replay.Pair) {
		if pair.IsInput {
			r.compareInput(pair, found)
		} else if r.action != nil && !pair.IsOutput {
			r.compareCommand(pair, limited, found)
		}
	}
	report, err := replay.Run(controller, r.header, trace.Each(r.forStandIn(ticks)), options)
	if err != nil {
		return nil, err
	}
	if report.Misfit != nil {
		return nil, finding.List{report.Misfit}
	}
	return found, nil
}

// starts gives the first ticks of the first few episodes.
func (l *log) starts() (ticks []*trace.Tick) {
	const perEpisode, mostEpisodes = 150, 8
	episodes := 0
	for at, tick := range l.ticks {
		if tick.Reset {
			episodes++
		}
		if l.age(at) < perEpisode && episodes <= mostEpisodes {
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// forStandIn gives each tick every output and signal, as they last were, and takes out what the stand-in lacks.
func (r *recovery) forStandIn(logged []*trace.Tick) (ticks []*trace.Tick) {
	outputs, signals := map[string]any{}, map[string]any{}
	if len(r.outputs) == 0 {
		outputs[borrowedOutput] = []float64{0}
	}
	for _, o := range r.outputs {
		outputs[o.name] = make([]float64, len(o.columns))
	}
	for _, tick := range logged {
		outputs = maps.Clone(outputs)
		for _, o := range r.outputs {
			if tick.Has("outputs", o.name) {
				outputs[o.name] = tick.Value("outputs", o.name)
			}
			tick = tick.With(r.asSignal(o), outputs[o.name])
		}
		for _, signal := range r.signals {
			if tick.Has(signal.Name) {
				signals[signal.Name] = tick.Value(signal.Name)
			} else if isOwnArray(signal) {
				tick = tick.With(signal.Name, signals[signal.Name])
			}
		}
		for _, key := range []string{trace.NetworkKey, trace.SamplesKey, trace.ImagesKey} {
			if tick.Has(key) {
				tick = tick.With(key, nil)
			}
		}
		ticks = append(ticks, tick.With("outputs", outputs))
	}
	return ticks
}

func (r *recovery) compareInput(pair replay.Pair, found *misses) {
	at := slices.IndexFunc(r.inputs, func(t *tensor) bool { return t.name == pair.Name })
	if at < 0 || len(pair.Recorded) != len(pair.Computed) {
		return
	}
	tick := pair.Tick.Index
	for _, b := range r.inputs[at].blocks {
		b.each(func(index int, c *column, age int) {
			line, first := origin.Identity, age+max(b.newest, b.blank)
			if o := c.origin; o != nil {
				role := r.roles[o.Quantity]
				isFittedHere := role.wave != nil && role.wave.isAdrift && r.Episodes[tick] == 0
				if role.needsReset && !r.sawReset[tick] && !isFittedHere || r.holdsMissedReading(o, tick, age) {
					return
				}
				line, first = o.Line, age+max(o.Lag, b.blank)
				if role.stage == pb.Feedback_FILTERED {
					first += r.action.memory(r.slack)
				}
			}
			// One more tick allows for a history that leaves out its first frame.
			if b.hasHistory() {
				first++
			}
			if !r.agrees(pair.Recorded[index], pair.Computed[index], line) {
				found.columns[c] = r.note(found.columns[c], tick, first)
			}
		})
	}
}

func (r *recovery) compareCommand(pair replay.Pair, limited map[string][]bool, found *misses) {
	tick := pair.Tick.Index
	if r.action.hasBase(lastTarget) && !r.sawReset[tick] {
		return
	}
	for i, joint := range pair.Joints {
		recorded, computed := pair.Recorded[i], pair.Computed[i]
		isExcused := limited[joint] != nil && limited[joint][tick]
		if math.Abs(recorded-computed) > r.commandTolerance() && !isExcused {
			found.joints[joint] = r.note(found.joints[joint], tick, r.action.memory(r.slack))
		}
	}
}

func (l *log) commandTolerance() float64 { return max(replay.Defaults().CommandTolerance, 5*l.slack) }

// memory counts the ticks until the action has forgotten how it started.
func (a *action) memory(slack float64) int {
	ticks := a.delay + a.idle
	if a.ema > 0 {
		ticks += int(math.Log(slack)/math.Log(1-a.ema)) + 1
	}
	if a.hasBase(lastTarget) {
		return mostTicks
	}
	return ticks
}
