package explain

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
)

// applyVerdict says what an answer covers. The search forgives much, so that it can find faults in a poor log. If it
// has found none, the verdict is that of the plain replay, less what the log's rounding accounts for.
func (s *search) applyVerdict(a *Answer, left *outcome, judgedGains bool) {
	if a.Findings == nil && !s.isPartial && s.absent == nil && s.mostMiss == 0 {
		s.deferToReplay(a, left)
	} else {
		a.Omissions = append(slices.Clone(left.omissions), s.omissions...)
	}
	if s.mostMiss > 0 && a.Explained {
		a.ReadingError = largestGap(joined(left.groups))
	}
	if s.absent != nil {
		a.Omissions = append(a.Omissions, s.absentOmission())
	}
	if s.isPartial {
		a.Omissions = append(a.Omissions, "what depends on ticks before the log")
	}
	if s.isPartial && a.Findings == nil {
		a.MidEpisode = true
		const midEpisode = "the log starts in mid-episode, or %s does not reset as it should"
		f := a.Findings.Add(finding.Mismatch, "", midEpisode, s.options.Wording.subject())
		f.Position = s.ticks[0].Position
		f.Hint = "the rest agrees. Record from a reset to have the start checked"
	}
	if judgedGains {
		a.Omissions = slices.DeleteFunc(a.Omissions, func(what string) bool { return what == replay.TheGains })
	}
	a.CutShort = s.cutShort
	if s.cutShort {
		a.Omissions = append(a.Omissions, "the last line, which is cut short")
	}
	a.Omissions = append([]string{}, a.Omissions...)
	if s.verdict.Findings != nil && s.verdict.Misfit == nil {
		a.Rounding = s.rounding
	}
	if s.withDeviations {
		s.notes = append(s.notes, s.verdict.Excuses()...)
	}
}

// deferToReplay gives an answer the findings of the plain replay that rounding does not account for.
func (s *search) deferToReplay(a *Answer, left *outcome) {
	for _, f := range s.verdict.Findings {
		if !s.isRounding(f, left) {
			a.Findings = append(a.Findings, f)
		}
	}
	a.Explained = a.Findings == nil
	a.Ticks = s.verdict.Ticks
	a.Omissions = slices.Clone(s.verdict.Omissions)
	if s.isBeyondReplay() {
		a.Ticks = min(a.Ticks, len(s.ticks)-left.skipped)
		a.Omissions = append(a.Omissions, s.omissions...)
	} else if !a.Explained && s.total > len(s.ticks) {
		s.note("only the first %d ticks were searched: cut the log at a reset to have a later part explained", MaxTicks)
	}
}

// isBeyondReplay tells that the search has the last word on values.
// A replay cannot tell which deviation a rounded log follows.
func (s *search) isBeyondReplay() bool { return s.rounding != "" && s.withDeviations }

// isRounding reports whether a finding of the replay is no larger than the search allows its term. The ticks that
// were not searched may hold a somewhat worse case.
func (s *search) isRounding(f *finding.Finding, left *outcome) bool {
	const margin = 2
	d, isDifference := f.Details.(*replay.Difference)
	if !isDifference || s.rounding == "" {
		return false
	} else if s.isBeyondReplay() || s.omissions == nil {
		return true // the search has judged each tick
	}
	allowed := 0.0
	for _, g := range left.groups {
		for _, c := range g.columns {
			for tick := 0; g.name == d.Term && tick < len(c.recorded); tick++ {
				if !math.IsNaN(c.recorded[tick]) {
					allowed = max(allowed, c.slack+origin.RelativeSlack*math.Abs(c.recorded[tick]))
				}
			}
		}
	}
	return d.LargestError <= margin*allowed
}
