package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const chatterAdvice = "in a simulator, check the armature, damping and friction of the joints in the robot's model, " +
	"and shorten the time step. On a robot, check kd, the noise and the delay of the velocities, and any play"

// rates gives a joint's velocity between each two judged ticks, by its positions.
func (w *window) rates(joint int) (rates []float64) {
	positions := series(w.judged(), joint, position)
	for at := 1; at < len(positions); at++ {
		rates = append(rates, (positions[at]-positions[at-1])/w.dt)
	}
	return rates
}

// trustsVelocity is false if the velocities are a multiple of what the positions show, as they are in other units.
func (w *window) trustsVelocity() bool {
	const mostRatio, mostUnexplained = 3, 0.5
	var f fit
	states := w.judged()
	for joint := range w.contract.Robot.Joints {
		for at, rate := range w.rates(joint) {
			f.add(rate, (states[at].Joints[joint].Velocity+states[at+1].Joints[joint].Velocity)/2)
		}
	}
	return !(math.Abs(f.slope()) > mostRatio && f.unexplained() < mostUnexplained)
}

func reversals(speeds []float64) (count int) {
	for at := 1; at < len(speeds); at++ {
		if speeds[at]*speeds[at-1] < 0 {
			count++
		}
	}
	return count
}

// chatter finds a joint that shakes faster than any gait.
func (w *window) chatter(i int, trustsVelocity bool) []sign {
	// A joint must reverse this often in a second, at this median speed.
	const often, fast, veryOften, brisk = 16, 6, 32, 2.5
	joint, rates := w.contract.Robot.Joints[i], w.rates(i)
	if joint.Type == pb.Joint_PRISMATIC {
		return nil
	}
	speeds := series(w.judged(), i, velocity)[1:]
	isMeasured := trustsVelocity && !slices.ContainsFunc(speeds, math.IsNaN)
	if !isMeasured {
		speeds = rates
	}
	typical, peak := medianSize(speeds), slices.Max(lists.Map(speeds, math.Abs))
	perSecond := float64(reversals(speeds)) / (float64(len(speeds)-1) * w.dt)
	found := sign{joint: joint.Name, severity: typical, advice: chatterAdvice}
	switch {
	case perSecond >= often && typical >= fast, isMeasured && perSecond >= veryOften && typical >= brisk:
		found.text = fmt.Sprintf("%s chatters: it reverses %.0f times a second, at up to %s rad/s",
			joint.Name, perSecond, figure(peak))
	case isMeasured && joint.Mode == pb.Joint_POSITION && shakesUnseen(speeds, rates):
		found.text = fmt.Sprintf("%s chatters faster than the trace's rate: it reads up to %s rad/s, and gets nowhere",
			joint.Name, figure(peak))
	default:
		return nil
	}
	isFast := func(s *state.State) bool { return !(math.Abs(s.Joints[i].Velocity) < typical/2) }
	if !isMeasured {
		return found.during(w.judged())
	}
	return found.during(w.where(isFast))
}

// shakesUnseen finds an oscillation that each tick samples in the same phase, so that it never seems to reverse.
func shakesUnseen(speeds, rates []float64) bool {
	const leastSpeed, leastRatio = 20, 5
	typical := medianSize(speeds)
	return typical >= leastSpeed && typical >= leastRatio*medianSize(rates)
}
