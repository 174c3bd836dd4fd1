package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A policy makes torque by holding its target far from the joint, so a gap between the two is no sign of anything.
// These are, from the weakest evidence to the strongest. A sign's severity is one of them and a fraction.
const (
	runaway = iota
	pinned
	otherGain
	capped
	stuck
	dead
	reversed
)

// rank orders signs by their sort first, and then by a size that is not negative.
func rank(sort int, size float64) float64 { return float64(sort) + size/(1+size) }

// hasTorque is false if a driver leaves every torque at 0.
func (w *window) hasTorque() bool {
	isLoaded := func(j state.Joint) bool { return math.Abs(j.Torque) > 0 }
	return slices.ContainsFunc(w.judged(), func(s *state.State) bool { return slices.ContainsFunc(s.Joints, isLoaded) })
}

// asked gives the torque that a judged tick should have under a command.
func (w *window) asked(joint, at int, command state.Command) float64 {
	limit := effort(w.contract.Robot.Joints[joint])
	return max(-limit, min(limit, command.Asks(w.judged()[at].Joints[joint])))
}

// nearestAsked gives the motor the benefit of the doubt: as to which command it has, and as to its damping, as a
// logged velocity is often noisier than the one that the motor uses.
func (w *window) nearestAsked(joint, at, lag int) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, age := range []int{0, 1, max(0, lag-1), lag, lag + 1} {
		command := w.sent(joint, at, age)
		damped := w.asked(joint, at, command)
		if command.Kp != 0 {
			command.Kd = 0
		}
		undamped := w.asked(joint, at, command)
		low, high = min(low, damped, undamped), max(high, damped, undamped)
	}
	return max(low, min(high, w.judged()[at].Joints[joint].Torque))
}

// torqueLaw finds a motor whose torque is far from what its command asks for.
func (w *window) torqueLaw(i, lag int) []sign {
	// Only a torque that is well above friction and noise counts: that of this gap, or this share of the effort.
	const leastGap, leastEffort = 0.06, 0.5
	const leastRatio, mostRatio, leastShare, mostlyWrong = 0.55, 1.8, 0.3, 0.8
	joint := w.contract.Robot.Joints[i]
	var wrong []*state.State
	var asked []float64
	tested, before := 0, 0.0
	for at, s := range w.judged() {
		wanted, least := w.nearestAsked(i, at, lag), leastEffort*effort(joint)
		if kp := s.Joints[i].Kp; kp > 0 {
			least = min(least, leastGap*kp)
		}
		// Noise asks for torques too, but not in one direction for long.
		isSustained := wanted*before > 0 && min(math.Abs(wanted), math.Abs(before)) >= least
		before = wanted
		if !isSustained {
			continue
		}
		if ratio := s.Joints[i].Torque / wanted; ratio < leastRatio || ratio > mostRatio {
			wrong, asked = append(wrong, s), append(asked, wanted)
		}
		// The fault may begin within the window.
		if wrong != nil {
			tested++
		}
	}
	if !w.lasts(len(wrong), leastShare) || float64(len(wrong)) < mostlyWrong*float64(tested) {
		return nil
	}
	found, isKnown := describeLaw(joint, asked, series(wrong, i, torque))
	if !isKnown {
		return nil
	}
	return found.during(wrong)
}

// describeLaw says how a motor's torques differ from those that were asked, if they do so in one way.
func describeLaw(joint *pb.Joint, asked, given []float64) (_ sign, isKnown bool) {
	const deadShare, flatShare, mostUnexplained = 0.15, 0.03, 0.25
	var f fit
	for at := range asked {
		f.add(asked[at], given[at])
	}
	wanted, got := medianSize(asked), medianSize(given)
	amounts := fmt.Sprintf("%s where its command asks for %s", torqueText(joint, got), torqueText(joint, wanted))
	found := sign{joint: joint.Name}
	isFlat := span(lists.Map(given, math.Abs)) < flatShare*got && span(asked) > flatShare*wanted
	switch {
	case isFlat && f.unexplained() < 2*mostUnexplained && f.slope() > 0 && got < wanted:
		found.severity = rank(capped, wanted)
		found.text = joint.Name + " is too weak: its torque stops at " + amounts
		found.advice = "check the driver's torque or current limit, the motor's temperature and the battery"
	case got < deadShare*wanted:
		found.severity = rank(dead, wanted)
		found.text = joint.Name + " gives next to no torque: " + amounts
		found.advice = "check that the motor is enabled and has no error, its cable, and its slot in the command"
	case f.unexplained() > mostUnexplained:
		return found, false
	case f.slope() < 0:
		found.severity = rank(reversed, wanted)
		found.text = joint.Name + " pushes the wrong way: it gives " + amounts + " in the other direction"
		found.advice = "check the sign of this motor's torque against that of its position, in the driver and the log"
	default:
		found.severity = rank(otherGain, wanted)
		found.text = fmt.Sprintf("%s gives %.0f%% of the torque of its PD law: %s", joint.Name, 100*f.slope(), amounts)
		found.advice = "check the kp and kd that reach this motor, its gear ratio, and the unit of the logged torque"
	}
	return found, true
}
