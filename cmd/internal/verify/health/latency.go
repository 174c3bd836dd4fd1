package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/lists"
)

const (
	milli      = 1000
	loopAdvice = "time the network and the rest of the loop on the robot's computer, and look for other load on it"
	busAdvice  = "look for queues and filters between the loop and the motors, in both directions. " +
		"lockstep sim --margins tells how much delay the policy survives"
)

// latency finds a loop or a bus that is late. A sign's severity is the time that is lost.
func (w *window) latency(lag int, isLate bool) []sign {
	signs := slices.Concat(
		w.longerThanTick("a command is sent %s ms after its readings", loopAdvice,
			func(s *state.State) float64 { return s.Sent - s.Sampled }),
		w.longerThanTick("the readings are %s ms old", busAdvice, func(s *state.State) float64 { return s.Age }),
		w.slowLoop(),
	)
	if !isLate {
		return signs
	}
	// A torque that is read on one tick is from the command of the tick before, at best.
	delay := float64(lag-1) * w.dt
	text := fmt.Sprintf("the motors answer about %s ms late: their torques follow the targets of %d ticks before",
		figure(milli*delay), lag)
	return append(signs, sign{severity: delay, text: text, advice: busAdvice}.during(w.judged())...)
}

func (w *window) longerThanTick(format, advice string, seconds func(*state.State) float64) []sign {
	const slack, leastShare = 1.05, 0.5
	late := w.where(func(s *state.State) bool { return seconds(s) > slack*w.dt })
	if !w.lasts(len(late), leastShare) {
		return nil
	}
	typical := medianSize(lists.Map(late, seconds))
	text := fmt.Sprintf(format+", and a tick is %s ms", figure(milli*typical), figure(milli*w.dt))
	return sign{severity: typical, text: text, advice: advice}.during(late)
}

// slowLoop finds commands that are too far apart, once or throughout.
func (w *window) slowLoop() []sign {
	const stallSeconds, stallTicks, slowShare = 0.1, 3, 1.25
	states := w.judged()
	var intervals []float64
	for at := 1; at < len(states); at++ {
		intervals = append(intervals, states[at].Sent-states[at-1].Sent)
	}
	format, seconds := "commands are %s ms apart", medianSize(intervals)
	if !(seconds > slowShare*w.dt) {
		format, seconds = "the loop stalls: no command is sent for %s ms", slices.Max(intervals)
		// The loop of a fixed robot may well wait for its network's next chunk.
		waits := w.contract.Robot.FixedBase && w.contract.Action.Chunk != nil
		if waits || !(seconds > max(stallSeconds, stallTicks*w.dt)) {
			return nil
		}
		states = states[slices.Index(intervals, seconds):][:2]
	}
	text := fmt.Sprintf(format+", and a tick is %s ms", figure(milli*seconds), figure(milli*w.dt))
	return sign{severity: seconds, text: text, advice: loopAdvice}.during(states)
}

// findLag gives the age of the commands that the torques follow best. isLate tells that this is older than it should
// be, beyond doubt.
func (w *window) findLag() (lag int, isLate bool) {
	const mostUnexplained, leastGain, leastDelay, leastMisfit = 0.1, 4, 0.03, 0.02
	if w.misfit(1) <= leastMisfit {
		return 1, false
	}
	misfits := make([]float64, w.longestLag+1)
	for age := range misfits {
		misfits[age] = w.misfit(age)
	}
	best := slices.Min(misfits)
	if math.IsNaN(best) {
		return 1, false
	}
	lag = slices.Index(misfits, best)
	// One tick more than the contract states is usual on a bus.
	allowed := min(w.longestLag, w.statedLag+max(2, int(math.Ceil(leastDelay/w.dt))))
	onTime := slices.Min(misfits[:min(len(misfits), w.statedLag+2)])
	isClear := best < mostUnexplained && onTime > leastGain*best && onTime > leastMisfit
	// A gait repeats, so an older command may fit by chance. It must fit better than all that are allowed.
	return lag, isClear && lag > allowed && slices.Min(misfits[:allowed+1]) > 2*best
}

// misfit is the share of the torques that the commands of some age do not explain, whatever the gains' scale.
func (w *window) misfit(lag int) float64 {
	var left, total float64
	states := w.judged()
	for joint := range w.contract.Robot.Joints {
		var f fit
		for at, s := range states {
			f.add(w.asked(joint, at, w.sent(joint, at, lag)), s.Joints[joint].Torque)
		}
		if f.xx > 0 && f.yy > 0 {
			left += f.yy * f.unexplained()
			total += f.yy
		}
	}
	return left / total
}
