package backend_test

import (
	"math"
	"slices"
	"testing"
)

// posed is a robot that stands upright in the default pose, with the given values laid over it.
func posed(changes values) values {
	given := level(values{"joint_pos": {0.1, 0.2, 0.3}})
	for name, value := range changes {
		given[name] = value
	}
	return given
}

func TestTheStartEnvelope(t *testing.T) {
	refused := func(reason string, changes values) []tick {
		return []tick{{reset: true, given: posed(changes), stopped: "the robot is not ready to start: " + reason, want: damped}}
	}
	crouched := posed(values{"joint_pos": {0.1, 2.2, 0.3}})
	runWithStrongMotors(t, []scenario{
		{name: "the usual one", overlay: damping + atOnce + terms("joint_pos", "joint_vel"), guarded: true, ticks: slices.Concat(
			refused(`a joint is over 0.4 from the start pose, at "b" (value 2)`, crouched),
			refused(`a joint's speed is over 2, at "c" (value 2.1)`, values{"joint_vel": {0, 0, -2.1}}),
			refused("the base is over 10 degrees from upright (value 1", values{"root_quat": pitched(11)}),
			[]tick{
				{reset: true, given: posed(values{"joint_pos": {0.49, -0.19, 0.3}, "joint_vel": {1.9}, "root_quat": pitched(9)}), want: healthy.want},
				// It does not apply while the policy runs, or to a reset. It does after a stop.
				{given: crouched, want: healthy.want},
				{reset: true, given: crouched, want: healthy.want},
				{stop: true, given: crouched, stopped: "caller"},
			},
			refused("a joint is over", crouched),
		)},
		{name: "stated, and in the motors' units", onRobot: true, guarded: true,
			overlay: damping + atOnce + `deployment: {scale: a: "degrees", guards: start: {pose: 0.1, tilt_degrees: "none"}}`, ticks: []tick{
				{given: posed(values{"joint_pos": {0.3, 12, 0.2}}), stopped: `at "a" (value 6.27`},
				{reset: true, given: posed(values{"joint_pos": {0.3, 11, 0.2}, "root_quat": pitched(30)})},
			}},
		{name: "a fixed base has none", overlay: damping + `robot: base: "fixed"`, guarded: true, ticks: []tick{{given: crouched}}},
		{name: "a tracker's is around its reference", guarded: true,
			overlay: damping + "time: future_steps: [0, 2]\n" + terms("ref.joint_pos.b", "joint_pos"), ticks: []tick{
				{given: posed(values{"ref.joint_pos": {math.NaN(), 2, 0, 0, 0.2, 0}}), stopped: `at "b" (value 1.8)`},
				{reset: true, given: posed(values{"joint_pos": {0.1, 2, 0.3}, "ref.joint_pos": {math.NaN(), 2, 0, 0, 0.2, 0}})},
			}},
	})
}

func TestTheStartUpSequence(t *testing.T) {
	const quickly = "deployment: start: {seconds: 0.08, kp: a: 50, kd: 3}\n"
	limp := posed(values{"joint_pos": {1.1, 2.2, 0.3}})
	// The move eases in and out: after a quarter of its time, it has gone 5/32 of the way.
	at := func(share float64) values {
		return values{"position": {1.1 - share, 2.2 - 2*share, 0.3}, "kp": {50, 20, 30}, "kd": {3, 3, 3}}
	}
	runWithStrongMotors(t, []scenario{
		{name: "from limp to the policy", overlay: damping + atOnce + quickly, guarded: true, ticks: []tick{
			{stop: true, given: limp, stopped: "caller", want: damped},
			{start: true, notReady: "it does not stand", given: posed(nil), stopped: "caller", want: damped},
			{stand: true, given: limp, want: at(5.0 / 32)},
			{start: true, notReady: "still on its way", given: posed(nil), want: at(0.5)},
			{reset: true, stand: true, given: limp, fresh: limp, want: at(27.0 / 32)},
			{given: limp, want: at(1)},
			// A robot that has not followed is refused, and goes on standing.
			{start: true, notReady: `from the start pose, at "a" (value 1)`, given: limp, want: at(1)},
			{start: true, given: posed(values{"act": {1}}), want: values{"position": {0.6, 0.2, 0.3}, "kp": {10, 20, 30}, "kd": {1, 1, 1}}},
			// Only a robot that is stopped begins to stand.
			{stand: true, given: posed(values{"act": {1}}), want: values{"position": {0.6, 0.2, 0.3}}},
			{stop: true, given: limp, stopped: "caller", want: damped},
			{stand: true, given: limp, want: at(5.0 / 32)},
			{given: posed(values{"root_quat": pitched(50)}), stopped: "is tilted", want: damped},
			{stand: true, given: limp, want: at(5.0 / 32)},
			{stop: true, given: limp, stopped: "caller", want: damped},
		}},
		{name: "a tracker goes to its first frame", guarded: true,
			overlay: damping + "deployment: start: seconds: 0.02\ntime: future_steps: [0]\n" + terms("ref.joint_pos.b", "joint_pos"), ticks: []tick{
				{stop: true, stand: true, given: posed(values{"ref.joint_pos": {0, 1.5, 0}}), want: values{"position": {0.1, 1.5, 0.3}, "kp": {10, 20, 30}}},
			}},
	})
	t.Run("the move keeps within the torque limit", func(t *testing.T) {
		runScenarios(t, []scenario{{name: "limited", overlay: damping + "deployment: start: seconds: 0.02", guarded: true, ticks: []tick{
			{stop: true, stand: true, given: limp, want: values{"position": {0.6, 1.95, 0.3}}},
		}}})
	})
}
