package replay

import (
	"math"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// intervalSlack is wide, because a real loop jitters and its times are rounded.
const intervalSlack = 0.2

// timing compares the times of a trace's ticks with the tick length in its header.
type timing struct {
	last           *float64
	intervals, off int
	seconds        float64
}

func (t *timing) add(tick *trace.Tick, dt float64) {
	now, err := tick.Numbers("t")
	if err != nil || len(now) != 1 {
		t.last = nil
		return
	}
	if t.last != nil && !tick.Reset && now[0] > *t.last {
		interval := now[0] - *t.last
		t.intervals++
		t.seconds += interval
		if isOff(interval, dt) {
			t.off++
		}
	}
	t.last = &now[0]
}

func isOff(interval, dt float64) bool { return math.Abs(interval-dt) > intervalSlack*dt }

func (t *timing) findings(header trace.Header) (findings finding.List) {
	mean := t.seconds / float64(t.intervals)
	if 2*t.off > t.intervals && isOff(mean, header.Dt) {
		const otherRate = `the ticks are %.4g s apart by their "t", but the header and the contract say %g s`
		findings.Add(finding.Rate, "", otherRate, mean, header.Dt).At(header.Position)
	}
	return findings
}
