package backend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// The base contract has Kp 10, 20 and 30, Kd 1, and an effort of 5.
func TestTheTorqueLimit(t *testing.T) {
	atQ0 := func(changes values) values {
		given := level(values{"joint_pos": {0.1, 0.2, 0.3}})
		for name, value := range changes {
			given[name] = value
		}
		return given
	}
	const modes = `actuators: {mode: {a: "position", b: "velocity", c: "torque"}, kp: {a: 10, b: 0, c: 0}, kd: {a: 1, b: 2, c: 0}}` + "\n"
	runScenarios(t, []scenario{
		{name: "a position target", guarded: true, overlay: damp + atOnce, ticks: []tick{
			{given: atQ0(values{"act": {0.9, 2, -2}}), want: values{"position": {0.55, 0.45, 0.3 - 5.0/30}, "kp": {10, 20, 30}, "kd": {1, 1, 1}}},
			{given: atQ0(values{"act": {4, 0, 0}, "joint_vel": {3, 9, -200}}), want: values{"position": {0.9, 0.4, -0.2}, "velocity": {0, 0, 0}, "kd": {1, 1, 0.1}}},
			// Each repeat of the command is limited at its own reading.
			{given: atQ0(values{"act": {4, 0, 0}}), fresh: level(values{"joint_pos": {2, 1, 0.3}}), want: values{"position": {2.1, 0.75, 0.3}}},
			// The limit hides no runaway.
			{given: atQ0(values{"act": {1e6}}), stopped: "target is out of range"},
		}},
		{name: "velocity and torque targets", guarded: true, overlay: damp + atOnce + modes, ticks: []tick{
			{given: atQ0(values{"act": {0, 2, 8}}), want: values{"velocity": {0, 1, 0}, "torque": {0, 0, 4}}},
			{given: atQ0(values{"act": {0, 1e6, -1e6}, "joint_vel": {0, 1, 0}}), want: values{"velocity": {0, 3.5, 0}, "torque": {0, 0, -5}, "kd": {1, 2, 0}}},
			{given: atQ0(values{"joint_vel": {0, 30, 0}}), want: values{"velocity": {0, 27.5, 0}, "kd": {1, 2, 0}}},
			// The stop brakes by a lower Kd, and never by a target that would keep a wheel turning.
			{given: atQ0(values{"joint_vel": {1, 20, -10}, "act": {math.NaN()}}), stopped: "not finite", want: values{"velocity": {0, 0, 0}, "kd": {4, 0.25, 0.5}}},
			{given: atQ0(values{"joint_vel": {1, 20, -10}, "state_age": {1}}), stopped: "not finite", want: values{"kd": {4, 4, 4}}},
		}},
		{name: "feed-forward goes first", guarded: true, overlay: damp + atOnce + `action: command: torque: {a: 1e6, b: 3, c: -3}`, ticks: []tick{
			{given: atQ0(values{"act": {0.2, 2, 2}}), want: values{"position": {0.2, 0.45, 0.3 + 8.0/30}, "torque": {4, 0, -3}}},
		}},
		{name: "a held arm gives way, and a gripper squeezes no harder", guarded: true,
			overlay: atOnce + anywhere + `deployment: stop: mode: {c: "grip", otherwise: "hold"}`, ticks: []tick{
				{given: atQ0(values{"act": {0, 0, 2}})},
				{given: atQ0(values{"state_age": {1}}), stopped: "stale", want: values{"position": {0.1, 0.2, 0.3 + 5.0/30}}},
				{given: level(values{"joint_pos": {-1, 0.3, 1.2}}), stopped: "stale", want: values{"position": {-0.5, 0.2, 1.3}}},
				// One dead encoder does not blind the limit on the others, but a false reading is not used at all.
				{given: level(values{"joint_pos": {1, math.NaN(), 1.2}}), stopped: "stale", want: values{"position": {0.5, 0.2, 1.3}}},
				{given: level(values{"joint_pos": {-1, 57, 1.2}}), stopped: "stale", want: values{"position": {0.5, 0.2, 1.3}}},
			}},
		{name: "in motor space", guarded: true, onRobot: true,
			overlay: damp + atOnce + `actuators: effort: {a: 1, b: 2, c: "unknown"}, deployment: {sign: b: -1, zero: b: 10, kp: b: 4}`, ticks: []tick{
				{given: level(values{"joint_pos": {0.3, 0.1, 9.8}, "act": {2, 2, 2}}), want: values{"position": {1.3, 0.2, 9.3}}},
			}},
		{name: "the drivers may do it", guarded: true, overlay: damp + atOnce + `deployment: guards: torque_limit: "drivers"`, ticks: []tick{
			{given: atQ0(values{"act": {2, 2, 2}}), want: values{"position": {1.1, 1.2, 1.3}}},
		}},
		{name: "without gains, only feed-forward is known", guarded: true,
			overlay: atOnce + anywhere + `actuators: {kp: "unknown", kd: "unknown"}, action: command: torque: 9, deployment: stop: mode: "hold"`, ticks: []tick{
				{given: atQ0(values{"act": {2, 2, 2}}), want: values{"position": {1.1, 1.2, 1.3}, "torque": {5, 5, 5}}},
			}},
		{name: "a controller without guards neither limits nor takes velocities", overlay: damp, ticks: []tick{
			{given: atQ0(values{"act": {2, 2, 2}}), want: values{"position": {1.1, 1.2, 1.3}}},
		}},
	})
}

// randomPrediction gives a reading, and outputs for every channel of the command.
func randomPrediction(random *rand.Rand) values {
	// draw gives values of very different sizes, and some zeros.
	draw := func(largest float64) []float64 {
		drawn := make([]float64, 3)
		for i := range drawn {
			drawn[i] = float64(float32(random.NormFloat64() * math.Pow(largest, 2*random.Float64()-1) * float64(min(random.IntN(4), 1))))
		}
		return drawn
	}
	given := level(values{
		"joint_pos": draw(2), "joint_vel": draw(30),
		"act": draw(10), "speed": draw(100), "push": draw(1e3), "stiffness": draw(100), "damping": draw(10),
	})
	for i := range 3 {
		given["stiffness"][i] = math.Abs(given["stiffness"][i])
		given["damping"][i] = math.Abs(given["damping"][i])
	}
	return given
}

func TestAnyCommandIsWithinTheEffortOrUnchanged(t *testing.T) {
	t.Parallel()
	const effort = 5
	const predicted = atOnce + `
		outputs: {for name in ["speed", "push", "stiffness", "damping"] {(name): per_joint: true}}
		action: command: {velocity: "outputs.speed", torque: "outputs.push", kp: "outputs.stiffness", kd: "outputs.damping"}
		actuators: {mode: {b: "velocity", otherwise: "position"}, kp: {b: 0, otherwise: 10}}
		deployment: {stop: {mode: {a: "hold", b: "damp", c: "grip"}, kd: 4}, guards: {margin: "none", start: "none"}}
		deployment: guards: torque_limit: %q`
	start := func(by string) *testkit.Rig {
		loaded := testkit.Load(t, variant(t, fmt.Sprintf(predicted, by)))
		return testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: []string{"a", "b", "c"}, Guarded: true})
	}
	limited, unlimited := start("guards"), start("drivers")
	random := rand.New(rand.NewPCG(1, 0))
	changed, kept := 0, 0
	for step := range 20000 {
		given := randomPrediction(random)
		// The last three ticks of every ten are those of a stopped robot.
		if step%10 == 7 {
			given["root_quat"] = pitched(90)
		}
		tick := tick{reset: step%10 == 0, given: given}
		got, _ := tick.play(t, limited)
		wanted, _ := tick.play(t, unlimited)
		for i := range 3 {
			q, dq := given["joint_pos"][i], given["joint_vel"][i]
			law := func(c values) float64 {
				return c["kp"][i]*(c["position"][i]-q) + c["kd"][i]*(c["velocity"][i]-dq) + c["torque"][i]
			}
			// This is what rounding each part to float32 can add.
			parts := got["kp"][i]*(math.Abs(q)+math.Abs(got["position"][i])) + got["kd"][i]*(math.Abs(dq)+math.Abs(got["velocity"][i]))
			rounding := 2e-5 * (effort + parts + math.Abs(got["torque"][i]))
			differs := slices.ContainsFunc([]string{"position", "velocity", "torque", "kp", "kd"}, func(name string) bool { return got[name][i] != wanted[name][i] })
			within := math.Abs(law(wanted)) < effort-rounding
			clipped := max(-effort, min(effort, law(wanted)))
			if !(math.Abs(law(got)-clipped) <= rounding) || within && differs || got["kd"][i] < 0 {
				t.Fatalf("step %d, joint %d: %g N·m became %g\ngiven %v\nwanted %v\ngot %v", step, i, law(wanted), law(got), given, wanted, got)
			}
			if differs {
				changed++
			} else {
				kept++
			}
		}
	}
	if changed < 10000 || kept < 10000 {
		t.Errorf("%d commands were limited, and %d were not", changed, kept)
	}
}
