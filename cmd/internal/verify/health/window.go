package health

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// checks is in the order in which one tends to cause the next. A symptom is listed after one of an earlier kind that
// began up to `yields` seconds later, as a window cannot tell which of those came first.
var checks = [...]struct {
	kind   Kind
	yields float64
}{{Latency, 0}, {NotFollowing, 0.1}, {Chatter, 0.3}, {Saturation, 0.6}}

const (
	windowSeconds = 0.5
	// fewestTicks is the least that is judged at all.
	fewestTicks = 10
)

// window has the last states of a stretch: ticks in a row on which the robot runs and has its balance.
type window struct {
	contract *pb.Contract
	dt       float64
	// size is how many ticks are judged at once. states has up to longestLag more before those.
	size, longestLag int
	// statedLag is how many ticks late the contract expects the motors to be.
	statedLag int
	// judgedJoints leaves out the grippers, which are meant to stall.
	judgedJoints []int

	states   []*state.State
	unjudged int
}

func newWindow(c *pb.Contract, header trace.Header) window {
	const longestDelay, mostTicks, mostLags = 0.3, 500, 64
	w := window{
		contract:   c,
		dt:         header.Dt,
		size:       int(max(fewestTicks, min(mostTicks, math.Round(windowSeconds/header.Dt)))),
		longestLag: int(max(1, min(mostLags, math.Round(longestDelay/header.Dt)))),
	}
	if header.MotorSpace && c.Deployment.ActionDelay == pb.Deployment_OMITTED {
		w.statedLag = int(c.Action.Delay)
	}
	stops := contract.ByName(c.Deployment.GetGuards().GetJoints())
	for i, joint := range c.Robot.Joints {
		isGripper := slices.Contains(c.Training.GetData().GetGrippers(), joint.Name)
		if !isGripper && stops[joint.Name].GetStop() != pb.GuardedJoint_GRIP {
			w.judgedJoints = append(w.judgedJoints, i)
		}
	}
	return w
}

// add reports whether it is time to judge. Each window shares half of its ticks with the one before.
func (w *window) add(s *state.State) bool {
	w.states = append(w.states, s)
	w.states = w.states[max(0, len(w.states)-w.size-w.longestLag):]
	w.unjudged++
	return len(w.states) >= w.size && 2*w.unjudged >= w.size
}

func (w *window) hasRest() bool { return w.unjudged > 0 && len(w.states) >= fewestTicks }

// judged gives the states that the checks look at.
func (w *window) judged() []*state.State { return w.states[max(0, len(w.states)-w.size):] }

// sent gives the command that a joint was sent some ticks before one of the judged, or else its first.
func (w *window) sent(joint, at, lag int) state.Command {
	return w.states[max(0, max(0, len(w.states)-w.size)+at-lag)].Joints[joint].Command
}

// lasts reports whether some ticks are enough to make a share of a whole window.
func (w *window) lasts(ticks int, share float64) bool {
	const fewest = 6
	return ticks >= fewest && float64(ticks) >= share*float64(w.size)
}

// where gives the judged states of which something is true.
func (w *window) where(holds func(*state.State) bool) (states []*state.State) {
	for _, s := range w.judged() {
		if holds(s) {
			states = append(states, s)
		}
	}
	return states
}

// signs runs every check, and gives the results in the order of checks.
func (w *window) signs() [len(checks)][]sign {
	var notFollowing, chatter, saturation []sign
	hasTorque, trustsVelocity := w.hasTorque(), w.trustsVelocity()
	lag, isLate := 0, false
	if hasTorque && trustsVelocity {
		lag, isLate = w.findLag()
	}
	for _, i := range w.judgedJoints {
		chatter = append(chatter, w.chatter(i, trustsVelocity)...)
	}
	for _, i := range w.judgedJoints {
		var strays []sign
		// A robot that shakes throws its other joints about, and changes too much within a tick to test a law on.
		if chatter == nil {
			strays = w.motion(i)
		}
		if chatter == nil && hasTorque && trustsVelocity {
			strays = append(strays, w.torqueLaw(i, lag)...)
		}
		notFollowing = append(notFollowing, strays...)
		if strays == nil {
			saturation = append(saturation, w.saturation(i)...)
		}
	}
	return [...][]sign{w.latency(lag, isLate), notFollowing, chatter, saturation}
}
