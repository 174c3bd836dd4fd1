package backend_test

import (
	"maps"
	"math"
	"slices"
	"testing"
)

// level is a robot that stands upright, with the given values laid over it.
func level(changes values) values {
	given := values{"root_quat": {1, 0, 0, 0}, "joint_pos": {1, 1, 1}}
	maps.Copy(given, changes)
	return given
}

func pitched(degrees float64) []float64 {
	return []float64{math.Cos(degrees * math.Pi / 360), 0, math.Sin(degrees * math.Pi / 360), 0}
}

const (
	damping = `deployment: stop: {mode: "damp", kd: 4}` + "\n"
	// anywhere lets the policy start from any state.
	anywhere = `deployment: guards: start: "none"` + "\n"
	damp     = damping + anywhere
	// strong leaves the torque limit out of reach.
	strong = "actuators: effort: 1e9\n"
	atOnce = "deployment: guards: blend_seconds: 0\n"
)

var damped = values{"kp": {0, 0, 0}, "kd": {4, 4, 4}, "velocity": {0, 0, 0}, "torque": {0, 0, 0}}

var healthy = tick{given: level(nil), want: values{"position": {0.1, 0.2, 0.3}, "kp": {10, 20, 30}}}

// trips shows that a guard latches, and that clearing it lets the robot move again.
func trips(reason string, changes values) []tick {
	return []tick{
		{given: level(changes), stopped: reason, want: damped},
		{given: level(nil), stopped: reason, want: damped},
		{reset: true, given: healthy.given, want: healthy.want},
	}
}

func missing(count float64) tick { return tick{given: level(values{"missed_deadlines": {count}})} }

func runWithStrongMotors(t *testing.T, scenarios []scenario) {
	for i := range scenarios {
		scenarios[i].overlay = strong + scenarios[i].overlay
	}
	runScenarios(t, scenarios)
}

func TestGuards(t *testing.T) {
	nan := math.NaN()
	runWithStrongMotors(t, []scenario{
		{name: "each guard, at the usual limits", overlay: damp + atOnce + terms("joint_pos", "joint_vel"), guarded: true, ticks: slices.Concat(
			[]tick{{given: level(values{"state_age": {0.09}, "root_quat": pitched(44), "act": {7.7, -6.3, 1e6}}), want: values{"position": {3.95, -2.95, 500000.3}}}},
			trips("the state is stale: its age is not within 0.1 s (value 0.11)", values{"state_age": {0.11}}),
			trips("within 0.1 s (value -1000)", values{"state_age": {-1000}}),
			trips("within 0.1 s (value nan)", values{"state_age": {nan}}),
			trips(`signal joint_pos is not finite, at "c" (value nan)`, values{"joint_pos": {0, 0, nan}}),
			trips(`signal joint_vel is not finite, at "a" (value inf)`, values{"joint_vel": {math.Inf(1)}}),
			trips("signal root_quat is not a unit quaternion (value 2)", values{"root_quat": {0, 2, 0, 0}}),
			trips(`output act is not finite, at "b" (value -inf)`, values{"act": {0, math.Inf(-1), nan}}),
			trips(`by more than the margin, at "a" (value 4.05)`, values{"act": {7.9}}),
			trips(`by more than the margin, at "b" (value -1e+06)`, values{"act": {0, -2e6}}),
			trips("a position target is out of range", values{"act": {0, -6.5}}),
			trips(`a measured position is out of range: it is past its joint's limits by more than the margin, at "a" (value 57)`,
				values{"joint_pos": {57, 0, 0}}),
			trips("the base is tilted: it is over 45 degrees from upright (value 46)", values{"root_quat": pitched(46)}),
			[]tick{missing(1), missing(1)}, trips("the loop is late", missing(1).given),
			trips("the loop is late: its missed deadlines have reached 3 (value 7)", missing(7).given),
		)},
		{name: "rare misses are forgiven", overlay: damp + atOnce, guarded: true, ticks: slices.Concat(
			[]tick{missing(2)}, slices.Repeat([]tick{healthy}, 11), []tick{missing(1)}, trips("is late", missing(1).given),
		)},
		{name: "other limits", guarded: true, overlay: damp + `deployment: guards: {
			blend_seconds: 0, margin: {a: "none", b: 0}, tilt_degrees: "none", state_age_seconds: 1, missed_deadlines: 1}`, ticks: slices.Concat(
			[]tick{{given: level(values{"state_age": {0.9}, "act": {100}}), want: values{"position": {50.1, 0.2, 0.3}}}},
			trips("out of range", values{"act": {0, 5.7}}),
			trips("is late", missing(1).given),
		)},
		{name: "a tracker may tilt with its reference, at any heading", guarded: true,
			overlay: damp + atOnce + "time: future_steps: [1, 5]\n" + terms("rot6d(ref.anchor_quat, xy_rows)"), ticks: []tick{
				// The arm pitches by b, and the waist turns it about the vertical.
				{given: values{"root_quat": {1, 0, 0, 0}, "joint_pos": {2, 1.5, 0}, "ref.anchor_quat": append(pitched(50), 1, 0, 0, 0)}},
				{given: values{"root_quat": {1, 0, 0, 0}, "joint_pos": {2, 0, 0}, "ref.anchor_quat": append(pitched(50), 1, 0, 0, 0)}, stopped: "45 degrees from its reference"},
			}},
	})
}

func TestGuardedCommands(t *testing.T) {
	nan := math.NaN()
	runWithStrongMotors(t, []scenario{
		{name: "the blend starts from the first tick's pose, and then changes nothing", guarded: true,
			overlay: damp + `deployment: guards: blend_seconds: 0.05, action: command: {torque: 10, kp: a: 0}`, ticks: []tick{
				{given: level(values{"joint_pos": {2, 2, 2}}), waiting: true, want: values{"position": {2, 2, 2}, "kp": {10, 20, 30}, "torque": {0, 0, 0}}},
				{given: level(nil), want: values{"position": {0.64, 0.68, 0.72}, "kp": {6, 20, 30}, "torque": {4, 4, 4}}},
				{given: level(values{"joint_pos": {0, 0, 0}}), want: values{"position": {0.28, 0.36, 0.44}}},
				{given: level(nil), want: values{"position": {0.1, 0.2, 0.3}, "kp": {0, 20, 30}, "torque": {10, 10, 10}}},
				{reset: true, given: level(values{"joint_pos": {0, 0, 0}}), want: values{"position": {0.04, 0.08, 0.12}}},
			}},
		{name: "an arm holds its last good pose, and its gripper keeps gripping", guarded: true,
			overlay: atOnce + anywhere + `deployment: stop: {mode: {a: "damp", b: "hold", c: "grip"}, kd: 4}`, ticks: []tick{
				{given: level(values{"joint_pos": {nan}}), refusal: "no pose has been measured"},
				{reset: true, given: level(values{"act": {nan}}), stopped: "not finite", want: values{"position": {1, 1, 1}, "kp": {0, 20, 30}}},
				{reset: true, given: level(values{"joint_pos": {0.5, 0.6, 0.7}, "act": {1, 1, 1}})},
				{given: level(values{"joint_pos": {nan}}), stopped: "not finite", want: values{"position": {0.5, 0.6, 0.8}, "kp": {0, 20, 30}, "kd": {4, 1, 1}}},
				{given: level(nil), stopped: "not finite", want: values{"position": {0.5, 0.6, 0.8}}},
				// Clearing too early loses neither, and no part of a bad reading is held.
				{reset: true, given: level(values{"joint_pos": {2, 57, 2}}), stopped: "out of range", want: values{"position": {0.5, 0.6, 0.8}}},
				{reset: true, given: level(nil), waiting: true, want: values{"position": {1, 1, 0.8}}},
				{given: level(nil), fresh: level(values{"joint_pos": {2, 2, 2}})},
				{given: level(values{"state_age": {1}}), stopped: "stale", want: values{"position": {2, 2, 0.3}}},
			}},
		{name: "a gripper is not blended, and the blend starts from the newest observation", guarded: true,
			overlay: anywhere + `deployment: {stop: mode: {c: "grip", otherwise: "hold"}, guards: blend_seconds: 0.04}`, ticks: []tick{
				{given: level(values{"joint_pos": {0, 0, 0}}), waiting: true},
				{given: level(nil), want: values{"position": {0.55, 0.6, 0.3}}},
			}},
		{name: "a predicted gain may not be negative", guarded: true,
			overlay: damp + atOnce + `action: command: {kp: a: "action.raw", kd: c: "action.raw"}`, ticks: slices.Concat(
				[]tick{{given: level(values{"act": {2, -1, 0}}), want: values{"kp": {2, 20, 30}, "kd": {1, 1, 0}}}},
				[]tick{{given: level(values{"act": {-0.5}}), stopped: `kp is out of range: it is negative, at "a" (value -0.5)`, want: damped}},
				[]tick{{reset: true, given: level(values{"act": {0, 0, -3}}), stopped: `kd is out of range: it is negative, at "c" (value -3)`, want: damped}},
			)},
		{name: "named channels", guarded: true, overlay: damp + `
			action: channels: {goal: "target", change: "action.scaled"}
			deployment: stop: channels: {goal: "last", change: "zeros"}`, ticks: []tick{
			{given: level(nil), waiting: true, refusal: "no last value"},
			{given: level(values{"act": {1, 1, 1}}), want: values{"goal": {0.6, 0.7, 0.8}, "change": {0.5, 0.5, 0.5}}},
			{given: level(values{"state_age": {1}}), stopped: "stale", want: values{"goal": {0.6, 0.7, 0.8}, "change": {0, 0, 0}}},
		}},
		{name: "on the robot, limits are in motor space", guarded: true, onRobot: true,
			overlay: atOnce + anywhere + `deployment: {stop: {mode: {b: "hold", otherwise: "damp"}, kd: {a: 4, c: 5}}, sign: b: -1, zero: b: 10, kp: b: 7}`, ticks: []tick{
				{given: level(values{"joint_pos": {0, 0, 9}, "act": {0, 9.4}}), want: values{"position": {0.3, 0.1, 5.1}}},
				{given: level(values{"joint_pos": {0, 0, 8}, "act": {0, 9.8}}), stopped: `at "b" (value 4.9)`, want: values{"position": {0, 0, 8}, "kp": {0, 0, 7}, "kd": {5, 4, 1}}},
			}},
	})
}

func TestPublishedCommands(t *testing.T) {
	runWithStrongMotors(t, []scenario{
		{name: "publishing is guarded too", guarded: true, overlay: damp + atOnce + `action: {offset: "measured", measured_at: "publish"}`, ticks: []tick{
			{given: level(values{"act": {2}}), fresh: level(values{"joint_pos": {2, 2, 2}}), want: values{"position": {3, 2, 2}}},
			{given: level(values{"act": {2}}), fresh: level(values{"joint_pos": {3.5, 2, 2}}), stopped: "target is out of range", want: damped},
			{reset: true, given: level(nil), fresh: level(values{"root_quat": pitched(-90)}), stopped: "tilted", want: damped},
		}},
		{name: "the publish filter steps with each command", onRobot: true, overlay: `deployment: {publish_hz: 100, publish_ema: 0.5}`, ticks: []tick{
			{given: values{}, want: values{"position": {0.3, 0.1, 0.2}}},
			{given: values{"act": {8}}, want: values{"position": {0.3, 2.1, 0.2}}},
			{given: values{"act": {8}}, fresh: values{}, want: values{"position": {0.3, 3.6, 0.2}}},
			{reset: true, given: values{"act": {2}}, want: values{"position": {0.3, 1.1, 0.2}}},
		}},
		{name: "a simulator has no publish filter", overlay: `deployment: {publish_hz: 100, publish_ema: 0.5}`, ticks: []tick{
			{given: values{}}, {given: values{"act": {8}}, fresh: values{}, want: values{"position": {4.1, 0.2, 0.3}}},
		}},
	})
}
