package demos

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// health finds what is wrong with a recording. An average over all of it may still show a clear
// offset when one episode or one joint is broken, so each of those is judged too.
type health struct {
	*Dataset
	findings finding.List
	// joints has the arms' and then the grippers'.
	joints []tracking
}

const (
	leadHint   = "no robot moves before it is told to: are the two columns swapped or shifted?"
	misfitHint = "do the two columns have the same joints, in the same order, with the same signs and zeros?"
)

// report keeps the first finding of each hint, as one cause shows in many places.
func (h *health) report(kind finding.Kind, hint, format string, args ...any) {
	if !slices.ContainsFunc(h.findings, func(f *finding.Finding) bool { return f.Hint == hint }) {
		found := finding.New(kind, "", format, args...).At(finding.Position{File: h.Path}).WithHint(hint)
		h.findings = append(h.findings, found)
	}
}

func (h *health) checkTimes(e *Episode, uneven int) {
	const hint = "mend the timestamps, or record the episode again"
	const fewest, largestShare, jitter = 5, 0.1, 0.1
	steps := len(e.Time) - 1
	hz := 1 / e.period()
	switch {
	case math.IsInf(hz, 0):
		h.report(finding.Rate, hint, "the timestamps of %s stand still", e.ID)
	case uneven >= fewest && float64(uneven) > largestShare*float64(steps):
		h.report(finding.Rate, hint, "%d of the %d steps in the timestamps of %s are uneven", uneven, steps, e.ID)
	case steps > 1 && h.Hz > 0 && math.Abs(hz-h.Hz) > jitter*h.Hz:
		h.report(finding.Rate, hint, "the timestamps of %s give %.4g Hz, and the dataset says %.4g Hz", e.ID, hz, h.Hz)
	}
}

func (h *health) checkEvidence(a *Alignment, distances *distances) {
	const slowHint = "a slow or blocked gripper lags more than the arms: " +
		"record some free and quick moves of both, or choose label_offset yourself"
	arms, grippers := a.Distance.shown, a.Grippers.shown
	switch {
	case arms != nil && *arms > 0 || grippers != nil && *grippers > 0:
		h.report(finding.Delay, leadHint, "the state comes before the action")
	case arms != nil && distances.sums[reach] == 0:
		h.report(finding.Invalid, "record the targets that are sent",
			"the action is a copy of the state, so the recording holds no commands")
	case arms != nil && *arms < -MaxOffset:
		h.report(finding.Delay, "check that the columns are not shifted, or choose label_offset yourself",
			"the arms lag by over %d frames", MaxOffset)
	case grippers != nil && *grippers < -MaxOffset:
		h.report(finding.Delay, slowHint, "the grippers lag by over %d frames", MaxOffset)
	case arms != nil && grippers != nil && *arms != *grippers:
		h.report(finding.Delay, slowHint, "the arms give the offset %d, and the grippers %d", *arms, *grippers)
	}
}

func (h *health) addEpisode(id string, stretches []Episode, arms, grippers []pair) {
	if h.joints == nil {
		h.joints = make([]tracking, len(arms)+len(grippers))
	}
	var whole tracking
	for i, joint := range slices.Concat(arms, grippers) {
		for _, stretch := range stretches {
			measured := track(stretch, joint)
			h.joints[i].add(measured)
			if i < len(arms) && h.takesPositions(joint) {
				whole.add(measured)
			}
		}
	}
	h.judge("in "+id, whole, armSlack)
}

func (h *health) checkJoints(arms, grippers []pair) {
	const farthest = 0.5 // rad or m, far more than an arm sags
	for i, joint := range slices.Concat(arms, grippers) {
		if !h.takesPositions(joint) {
			continue
		}
		where := "for " + h.StateNames[joint.state]
		t := h.joints[i]
		if i >= len(arms) {
			h.judge(where, t, gripperSlack)
			continue
		}
		h.judge(where, t, armSlack)
		if mean := t.gap / t.frames; math.Abs(mean) > farthest {
			h.report(finding.Mismatch, misfitHint,
				"%s, the state does not follow the action: they are %.2g apart on average", where, math.Abs(mean))
		}
	}
}

// takesPositions reports whether a joint's action is known to be a target for its state, in the contract's units.
func (h *health) takesPositions(joint pair) bool {
	if h.contract == nil {
		return false
	}
	at := slices.Index(contract.Names(h.contract.Robot.Joints), h.StateNames[joint.state])
	return h.contract.Robot.Joints[at].Mode == pb.Joint_POSITION
}

// The share of the motion's variance that may be left between action and state.
// A gripper that is blocked leaves up to all of it.
const armSlack, gripperSlack = 0.5, 1.1

func (h *health) judge(where string, t tracking, slack float64) {
	const leastDeviation = 0.05
	if t.frames == 0 || t.motion < leastDeviation*leastDeviation*t.frames {
		return
	}
	behind, ahead := slices.Min(t.misfit[:reach+1]), slices.Min(t.misfit[reach+1:])
	if best := min(behind, ahead); best > slack*t.motion {
		h.report(finding.Mismatch, misfitHint,
			"%s, the state does not follow the action: their difference has %.0f%% of the variance of the motion",
			where, 100*best/t.motion)
	} else if ahead < behind/2 {
		h.report(finding.Delay, leadHint, "%s, the state comes before the action", where)
	}
}

// tracking is how closely the state follows the action.
// Each field is a sum over frames, and squares are about their stretch's mean.
type tracking struct {
	frames, gap float64
	// motion has the squares of whichever column moves more.
	motion float64
	// misfit has those of the columns' difference, at each offset.
	misfit [offsets]float64
}

func (t *tracking) add(other tracking) {
	t.frames += other.frames
	t.gap += other.gap
	t.motion += other.motion
	for i, misfit := range other.misfit {
		t.misfit[i] += misfit
	}
}

func track(e Episode, joint pair) (t tracking) {
	frames := len(e.State) - 2*reach
	if frames < 2 {
		return t
	}
	t.frames = float64(frames)
	moments := func(value func(frame int) float64) (sum, squares float64) {
		for frame := reach; frame < reach+frames; frame++ {
			v := value(frame)
			sum += v
			squares += v * v
		}
		return sum, max(0, squares-sum*sum/t.frames)
	}
	states, stateMotion := moments(func(frame int) float64 { return e.State[frame][joint.state] })
	actions, actionMotion := moments(func(frame int) float64 { return e.Action[frame][joint.action] })
	t.gap = actions - states
	t.motion = max(stateMotion, actionMotion)
	for i := range t.misfit {
		_, t.misfit[i] = moments(func(frame int) float64 {
			return e.Action[frame+i-reach][joint.action] - e.State[frame][joint.state]
		})
	}
	return t
}
