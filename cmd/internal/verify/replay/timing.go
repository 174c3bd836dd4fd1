package replay

import (
	"math"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// paceSlack is wide, because a real loop jitters and its times are rounded.
const paceSlack = 0.2

// pace compares the times of a trace's ticks with the tick length in its header.
type pace struct {
	last           *float64
	intervals, off int
	seconds        float64
}

func (p *pace) add(tick *trace.Tick, dt float64) {
	now, err := tick.Numbers("t")
	if err != nil || len(now) != 1 {
		p.last = nil
		return
	}
	if p.last != nil && !tick.Reset && now[0] > *p.last {
		p.intervals, p.seconds = p.intervals+1, p.seconds+now[0]-*p.last
		if math.Abs(now[0]-*p.last-dt) > paceSlack*dt {
			p.off++
		}
	}
	p.last = &now[0]
}

func (p *pace) findings(header trace.Header) (findings finding.List) {
	if mean := p.seconds / float64(p.intervals); 2*p.off > p.intervals && math.Abs(mean-header.Dt) > paceSlack*header.Dt {
		findings.Add(finding.Rate, "", `the ticks are %.4g s apart by their "t", but the header and the contract say %g s`, mean, header.Dt).At(header.Position)
	}
	return findings
}
