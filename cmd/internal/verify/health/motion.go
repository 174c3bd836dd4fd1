package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// motion finds a joint that does not follow by its positions alone, for which a trace needs no torque.
func (w *window) motion(i int) []sign {
	if joint := w.contract.Robot.Joints[i]; joint.Mode != pb.Joint_POSITION || joint.Type == pb.Joint_PRISMATIC {
		return nil
	}
	return slices.Concat(w.stuck(i), w.pinned(i), w.runaway(i))
}

// nearLimit is how close to the end of its range, in rad, a joint may be resting on it.
const nearLimit = 0.05

// stuck finds a joint that stays put while its target moves. Even a foot on the ground gives a little.
func (w *window) stuck(i int) []sign {
	const leastTravel, mostShare = 0.2, 0.005
	joint, states := w.contract.Robot.Joints[i], w.judged()
	positions := series(states, i, position)
	moved, travel := span(positions), span(series(states, i, target))
	low, high := contract.Bounds(joint.Limits)
	isFree := positions[0] > low+nearLimit && positions[0] < high-nearLimit
	isDriven := states[0].Joints[i].Kp != 0
	// A shorter window may end before a late motor has begun to move.
	if len(states) < w.size || !isFree || !isDriven || !(travel >= leastTravel && moved <= mostShare*travel) {
		return nil
	}
	return sign{
		joint:    joint.Name,
		severity: rank(stuck, travel),
		text: fmt.Sprintf("%s does not move: it stays at %.2f rad while its target moves by %.2f rad",
			joint.Name, positions[0], travel),
		advice: "check that the joint is not jammed or braked, that its motor is on, and that its reading is renewed",
	}.during(states)
}

// pinned finds a joint that rests at one end of its range while its command pulls it away with all that it has.
func (w *window) pinned(i int) []sign {
	const leastShare, leastGap = 0.35, 1
	joint := w.contract.Robot.Joints[i]
	low, high := contract.Bounds(joint.Limits)
	held := w.where(func(s *state.State) bool {
		j := s.Joints[i]
		gap := j.Target - j.Position
		isAtFarEnd := gap > 0 && j.Position < low+nearLimit || gap < 0 && j.Position > high-nearLimit
		if !math.IsNaN(j.Kp) && joint.Effort != nil {
			return isAtFarEnd && pullsHard(joint, j)
		}
		return isAtFarEnd && j.Kp != 0 && math.Abs(gap) >= leastGap
	})
	if !w.lasts(len(held), leastShare) {
		return nil
	}
	gap := medianSize(series(held, i, func(j state.Joint) float64 { return j.Target - j.Position }))
	return sign{
		joint:    joint.Name,
		severity: rank(pinned, gap),
		text: fmt.Sprintf("%s stays at the end of its range, at %.2f rad, with its target %s rad the other way",
			joint.Name, held[0].Joints[i].Position, figure(gap)),
		advice: overpoweredAdvice,
	}.during(held)
}

const overpoweredAdvice = "check its load, that its motor has power, and that this turns the way its encoder counts"

// pullsHard reports whether the gap to the target asks for nearly all of a motor's torque.
func pullsHard(joint *pb.Joint, j state.Joint) bool {
	const share = 0.9
	return j.Kp*math.Abs(j.Target-j.Position) >= share*effort(joint)
}

// runaway finds a joint that goes on moving away from its target while its command pulls it back with all that it
// has. A landing does that too, but not for long.
func (w *window) runaway(i int) []sign {
	const leastShare, leastTravel = 0.3, 0.5
	joint, states := w.contract.Robot.Joints[i], w.judged()
	var longest []*state.State
	start := 0
	for at := 1; at < len(states); at++ {
		before, now := states[at-1].Joints[i], states[at].Joints[i]
		isLeaving := (now.Position-before.Position)*(before.Target-before.Position) < 0
		if !isLeaving || !pullsHard(joint, before) {
			start = at
		} else if at+1-start > len(longest) {
			longest = states[start : at+1]
		}
	}
	if !w.lasts(len(longest), leastShare) {
		return nil
	}
	travel := span(series(longest, i, position))
	if travel < leastTravel {
		return nil
	}
	return sign{
		joint:    joint.Name,
		severity: rank(runaway, travel),
		text: fmt.Sprintf("%s moves %.2f rad away from its target, against a command that asks for all of its %s",
			joint.Name, travel, torqueText(joint, effort(joint))),
		advice: overpoweredAdvice,
	}.during(longest)
}
