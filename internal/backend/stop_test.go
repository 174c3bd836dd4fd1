package backend_test

import (
	"math"
	"testing"
)

func TestTheStopHoldsWhereTheRobotIsNow(t *testing.T) {
	const hold = strong + atOnce + anywhere + `deployment: stop: mode: "hold"` + "\n"
	nan := math.NaN()
	// at is a reading of every joint at one position, with other values laid over it.
	at := func(position float64, changes values) values {
		given := level(changes)
		given["joint_pos"] = []float64{position, position, position}
		return given
	}
	holds := func(position float64) values {
		return values{"position": {position, position, position}, "kp": {10, 20, 30}}
	}
	stall := func() values { return values{"missed_deadlines": {100}} }
	running := tick{reset: true, given: at(1, nil), want: values{"position": {0.1, 0.2, 0.3}}}
	const nothing = "no pose has been measured"
	runScenarios(t, []scenario{
		{name: "whatever else trips", guarded: true, overlay: hold + terms("joint_vel"), ticks: []tick{
			running, {given: at(-0.5, stall()), stopped: "late", want: holds(-0.5)},
			running, {given: at(-0.6, values{"root_quat": pitched(80)}), stopped: "tilted", want: holds(-0.6)},
			running, {given: at(-0.7, values{"root_quat": {nan}}), stopped: "not a unit", want: holds(-0.7)},
			running, {given: at(-0.8, values{"joint_vel": {nan}}), stopped: "not finite", want: holds(-0.8)},
			running, {given: at(1, nil), fresh: at(-0.9, stall()), stopped: "late", want: holds(-0.9)},
		}},
		{name: "never a pose from before a gap", guarded: true, overlay: hold, ticks: []tick{
			running,
			{given: at(nan, stall()), refusal: nothing},
			{given: at(0.5, values{"state_age": {2}}), refusal: nothing},
			{given: at(57, nil), refusal: nothing},
			{given: at(-0.5, nil), stopped: "late", want: holds(-0.5)},
			// It does not follow a joint that sags.
			{given: at(-0.6, nil), stopped: "late", want: holds(-0.5)},
			// A stopped robot's program can stall too.
			{given: at(-0.9, stall()), stopped: "late", want: holds(-0.9)},
			{given: at(nan, stall()), refusal: nothing},
			{reset: true, given: at(nan, nil), refusal: nothing},
		}},
		{name: "a delay within the limit on the state's age is no gap", guarded: true, overlay: hold, ticks: []tick{
			running, {given: at(nan, values{"missed_deadlines": {4}}), stopped: "late", want: holds(1)},
		}},
		{name: "the pose to start from is taken anew after a gap", guarded: true,
			overlay: strong + anywhere + `deployment: {stop: mode: "hold", guards: {missed_deadlines: 1000, blend_seconds: 0.08}}`, ticks: []tick{
				{given: at(1, nil), waiting: true, want: holds(1)},
				{given: at(2, nil), want: values{"position": {1.525, 1.55, 1.575}}},
				{given: at(0, stall()), want: values{"position": {0.05, 0.1, 0.15}}},
			}},
	})
}
