package explain

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// findRate gives the replay's own finding of another rate, if it has one.
func (s *search) findRate(controller *lower.Controller) (*finding.Finding, error) {
	options := s.options.forReplay()
	options.WithoutPictures, options.WithoutDeviations, options.KeepsReadings = true, true, true
	options.Collect = func(replay.Pair) {}
	header := s.header
	header.Dt = contract.Float(contract.Dt(controller.Contract))
	s.caller = replay.Caller(controller, header)
	report, err := replay.Run(controller, s.header, trace.Each(s.ticks), options)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(report.Findings, func(f *finding.Finding) bool { return f.Kind == finding.Rate })
	if at < 0 {
		return nil, nil
	}
	s.period = s.header.Dt
	if report.Misfit == nil {
		s.period = s.medianInterval()
	}
	return report.Findings[at], nil
}

// medianInterval gives how far apart the ticks are by their "t".
func (l *log) medianInterval() float64 {
	times := slices.Repeat([]float64{math.NaN()}, len(l.ticks))
	for i, tick := range l.ticks {
		if now, _ := tick.Numbers("t"); len(now) > 0 {
			times[i] = now[0]
		}
	}
	return series.Median(series.Minus(times, l.starts.Earlier(times, 1)))
}
