package demos

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// MaxOffset bounds the scan. One more is measured on each side, so that a slope is not taken for a minimum.
const (
	MaxOffset = 3
	reach     = MaxOffset + 1
	offsets   = 2*reach + 1
)

// Evidence is one way's answer to: for which d is action[t + d] the state at t?
type Evidence struct {
	// Offset is nil if it cannot tell, and Why then says why.
	Offset *int   `json:"offset"`
	Why    string `json:"why,omitempty"`
	// ByOffset has a mean distance, or a count of edges, from -MaxOffset to MaxOffset.
	ByOffset []float64 `json:"by_offset"`

	// shown is the offset that it points to, even if that is out of the scan.
	shown *int
}

// Alignment is how far the state lags the action.
type Alignment struct {
	Distance Evidence `json:"distance"`
	Grippers Evidence `json:"gripper_edges"`
	// Findings says what is wrong with the recording.
	Findings finding.List `json:"-"`
	// The next three are nil unless both kinds of evidence agree, and there are no findings.
	RecommendedOffset *int     `json:"recommended_offset"`
	LabelOffset       *int     `json:"label_offset"`
	LagSeconds        *float64 `json:"lag_seconds"`
	// Timed tells that there were timestamps, and UnevenSteps counts those that nothing was compared across.
	Timed       bool     `json:"timestamps"`
	UnevenSteps int      `json:"uneven_steps"`
	Notes       []string `json:"notes"`
}

// pair is a joint's place in the state and in the action.
type pair struct {
	state, action int
	// travel is the least that a gripper must move for an edge.
	travel float64
}

// Align scans every episode.
func (d *Dataset) Align() (*Alignment, error) {
	a := &Alignment{}
	distances := &distances{}
	edges := edgeVotes{}
	var arms, grippers []pair
	var periods Statistics
	health := &health{Dataset: d}
	err := d.Visit(d.IDs, func(e *Episode) {
		if arms == nil && grippers == nil {
			arms, grippers = d.pairs(e)
		}
		stretches := e.evenStretches()
		a.UnevenSteps += len(stretches) - 1
		if len(e.Time) > 1 {
			a.Timed = true
			periods.add([]float64{e.period()})
			health.checkTimes(e, len(stretches)-1)
		}
		health.addEpisode(e.ID, stretches, arms, grippers)
		for _, stretch := range stretches {
			distances.add(stretch, arms)
			edges.add(stretch, grippers)
		}
	})
	if err != nil {
		return nil, err
	}
	a.Distance, a.Grippers = distances.evidence(), edges.evidence(len(grippers))
	health.checkEvidence(a, distances)
	health.checkJoints(arms, grippers)
	a.Findings = health.findings
	a.Notes = d.Notes
	if a.Findings != nil || a.Distance.Offset == nil || a.Grippers.Offset == nil {
		return a, nil
	}
	// A robot that reached each target within a tick would give -1, and its labels need no offset.
	offset := *a.Distance.Offset
	a.RecommendedOffset, a.LabelOffset = &offset, new(offset+1)
	if a.Timed {
		a.LagSeconds = new(float64(-offset) * periods.Mean[0])
	} else if d.Hz > 0 {
		a.LagSeconds = new(float64(-offset) / d.Hz)
	}
	return a, nil
}

// pairs leaves the grippers out of the distance, so that the two kinds of evidence share nothing.
func (d *Dataset) pairs(e *Episode) (arms, grippers []pair) {
	if d.contract == nil {
		for i := 0; len(e.State[0]) == len(e.Action[0]) && i < len(e.State[0]); i++ {
			arms = append(arms, pair{state: i, action: i})
		}
		return arms, nil
	}
	inAction := contract.Positions(d.ActionNames)
	joints := contract.ByName(d.contract.Robot.Joints)
	for state, name := range d.StateNames {
		action, driven := inAction[name]
		low, high := contract.Bounds(joints[name].Limits)
		if math.IsInf(high-low, 0) {
			low, high = 0, 1
		}
		if driven && slices.Contains(d.contract.Training.Data.GetGrippers(), name) {
			grippers = append(grippers, pair{state, action, (high - low) / 10})
		} else if driven {
			arms = append(arms, pair{state: state, action: action})
		}
	}
	return arms, grippers
}

// evenStretches cuts an episode where a frame was dropped or repeated.
func (e *Episode) evenStretches() (stretches []Episode) {
	start := 0
	if len(e.Time) > 1 {
		period := e.period()
		for frame := 1; frame < len(e.Time); frame++ {
			if math.Abs(e.Time[frame]-e.Time[frame-1]-period) > period/2 {
				stretches = append(stretches, Episode{State: e.State[start:frame], Action: e.Action[start:frame]})
				start = frame
			}
		}
	}
	return append(stretches, Episode{State: e.State[start:], Action: e.Action[start:]})
}

// distances measures every offset on the same frames, and keeps what a paired comparison of any two needs.
type distances struct {
	frames      float64
	sums        [offsets]float64
	squaredGaps [offsets][offsets]float64
}

func (s *distances) add(e Episode, joints []pair) {
	for frame := reach; frame < len(e.State)-reach && len(joints) > 0; frame++ {
		var norms [offsets]float64
		for i := range norms {
			for _, joint := range joints {
				gap := e.Action[frame+i-reach][joint.action] - e.State[frame][joint.state]
				norms[i] += gap * gap
			}
			norms[i] = math.Sqrt(norms[i])
			s.sums[i] += norms[i]
			for j := range i {
				s.squaredGaps[i][j] += (norms[i] - norms[j]) * (norms[i] - norms[j])
			}
		}
		s.frames++
	}
}

func (s *distances) evidence() Evidence {
	e := Evidence{}
	best := slices.Index(s.sums[:], slices.Min(s.sums[:]))
	for _, sum := range s.sums[1 : offsets-1] {
		e.ByOffset = append(e.ByOffset, sum/max(1, s.frames))
	}
	const standardErrors = 3
	for other := range offsets {
		lead := s.sums[other] - s.sums[best]
		scatter := math.Sqrt(max(0, s.squaredGaps[max(best, other)][min(best, other)]-lead*lead/max(1, s.frames)))
		if other != best && lead <= standardErrors*scatter {
			e.Why = "no offset is clearly the nearest: the arms move too little, the lag is between two frames, " +
				"or the columns do not hold the same joints"
		}
	}
	if s.frames < 2 {
		e.Why = "no stretch of frames is long enough, or the columns share no arm joint"
	}
	return e.concluded(best - reach)
}

func (e Evidence) concluded(offset int) Evidence {
	if e.Why != "" {
		return e
	}
	e.shown = &offset
	if offset < -MaxOffset || offset > MaxOffset {
		e.Why = fmt.Sprintf("the offset lies beyond %d frames", MaxOffset)
	} else {
		e.Offset = &offset
	}
	return e
}
