package fromlog

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
)

// mostMissedShare is the share of a log's ticks that may lack the reading that the loop used.
const mostMissedShare = 0.05

// findDoubtfulKeys lists the keys of which some tick has several readings.
func (l *log) findDoubtfulKeys() (keys []string) {
	for _, tick := range l.ticks {
		for _, readings := range tick.Readings() {
			keys = slices.AppendSeq(keys, maps.Keys(readings[0]))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isDoubtful reports whether the loop may have computed a source from another reading than the log's.
func (l *log) isDoubtful(s *origin.Source) bool {
	reads := func(key string) bool { return s.Body != "" || strings.Contains(s.Formula, key) }
	return slices.ContainsFunc(l.doubtfulKeys, reads)
}

// findMissedTicks gives the few ticks that keep columns from following their sensors, as the recorder has missed the
// reading that the loop used. It is empty if they are too many to be put down to that.
func (r *recovery) findMissedTicks() map[int]bool {
	most := int(mostMissedShare * float64(len(r.ticks)))
	missed := map[int]bool{}
	for _, t := range r.inputs {
		for _, b := range t.blocks {
			for _, c := range b.frame {
				if c.candidates != nil || c.nearest.Source == nil || !c.nearest.Fits() || !r.isDoubtful(c.nearest.Source) {
					continue
				}
				ticks := r.otherReadings(r.shown(b, c), c.nearest)
				if len(ticks) > most {
					continue
				}
				for _, tick := range ticks {
					missed[tick] = true
				}
			}
		}
	}
	if len(missed) > most {
		return nil
	}
	return missed
}

// otherReadings lists the ticks of a source on which a column seems to hold another reading of it. A value that stays
// at a clip is none, nor is one that is further off than the source ever moves in a tick.
func (l *log) otherReadings(values []float64, o origin.Origin) (ticks []int) {
	fall, rise := extent(l.Changes(o.Values))
	reach := math.Abs(o.Slope) * max(-fall, rise)
	low, high := extent(values)
	for tick, x := range l.Earlier(o.Values, o.Lag) {
		logged, computed := values[tick], o.At(x)
		isClipped := logged == high && computed > high || logged == low && computed < low
		if math.Abs(logged-computed) <= reach && !isClipped && !l.agrees(logged, computed, o.Line) {
			ticks = append(ticks, tick-o.Lag)
		}
	}
	return ticks
}

// forgetMissedReadings keeps the missed ticks out of the search.
func (r *recovery) forgetMissedReadings() {
	for _, s := range r.sources {
		if r.isDoubtful(s) {
			s.Values = where(s.Values, func(tick int) bool { return !r.missed[tick] })
		}
	}
}

// holdsMissedReading reports whether a frame of some age holds a reading that the log lacks. A history may be filled
// with its episode's first.
func (l *log) holdsMissedReading(o *origin.Origin, tick, age int) bool {
	return l.missed[max(l.Episodes[tick], tick-age-o.Lag)] && l.isDoubtful(o.Source)
}
