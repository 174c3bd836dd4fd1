package lower_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const turn = 2 * math.Pi

// frequency is the signal freq on every tick. moving is 1 on two ticks of three, and 0 on the third.
const frequency = float64(float32(1.37))

// clock is one way to write a clock. x in its formula is a state, if it has an update.
type clock struct {
	formula, update string
	initial         any
	// want gives the formula's value from the time, the tick and the rate.
	want func(t float64, tick, hz int) float64
}

func sine(period, offset float64) func(float64, int, int) float64 {
	return func(t float64, _, _ int) float64 { return math.Sin(turn*t/period + offset) }
}

// gait is how far a tick is through a period of 0.8 s, after an offset in periods.
func gait(offset float64) func(float64, int, int) float64 {
	return func(_ float64, tick, hz int) float64 {
		period := hz * 4 / 5
		return float64((tick+int(offset*float64(period)))%period) / float64(period)
	}
}

func perTick(step float64) func(float64, int, int) float64 {
	return func(_ float64, tick, _ int) float64 { return math.Sin(step * float64(tick)) }
}

func paused(_ float64, tick, hz int) float64 {
	return math.Sin(turn * float64(tick-tick/3) / float64(hz) / 0.8)
}

var clocks = []clock{
	{formula: "sin(2 * pi * time / 0.8)", want: sine(0.8, 0)},
	{formula: "cos(time * omega)", want: sine(0.8, math.Pi/2)},
	{formula: "sin(2 * pi * (time + 86400.2) / period)", want: sine(0.8, math.Pi/2)},
	{formula: "sin(2 * pi * (turns + vec(0, 0.5)))[1]", want: sine(0.8, math.Pi)},
	{formula: "sin(2 * pi * time * rates)[1]", want: sine(1/1.7, 0)},
	{formula: "sin(vec(turns, -turns) * 2 * pi)[1]", want: sine(-0.8, 0)},
	{formula: "sin(7.3 * time + 0.3)", want: sine(turn/7.3, 0.3)},
	{formula: "sin(2 * pi * time / sqrt(2))", want: sine(math.Sqrt2, 0)},
	{formula: "sin(2 * pi * time / 0.80000001)", want: sine(0.80000001, 0)},
	{formula: "sin(2 * pi * (time % 0.7123) / 0.7123)", want: sine(0.7123, 0)},
	{formula: "sin(2 * pi * cycle(time, 0.7123456789))", want: sine(0.7123456789, 0)},
	{formula: "sin(wrap(7.3 * time))", want: sine(turn/7.3, 0)},
	{formula: "sin(0.15 * tick)", want: perTick(0.15)},
	{formula: "sin(2 * pi * time * freq)", want: sine(1/frequency, 0)},
	{formula: "sin(omega * time + freq)", want: sine(0.8, frequency)},
	{formula: "sin(select(freq > 1, omega * time, pi))", want: sine(0.8, 0)},
	{formula: "sin(omega * max(time, 0))", want: sine(0.8, 0)},
	{formula: "turns % 1", want: gait(0)},
	{formula: "(turns + 0.5) - floor(turns + 0.5)", want: gait(0.5)},
	{formula: "turns % 1 < 0.5", want: func(t float64, tick, hz int) float64 { return 1 - math.Floor(2*gait(0)(t, tick, hz)) }},
	{formula: "floor(2 * turns) % 2", want: func(t float64, tick, hz int) float64 { return math.Floor(2 * gait(0)(t, tick, hz)) }},

	{"sin(2 * pi * x)", "x + dt / 0.8", 0, sine(0.8, 0)},
	{"sin(2 * pi * x)", "x + dt / period", 108000.25, sine(0.8, math.Pi/2)},
	{"sin(x)", "(x + 2 * pi * dt / 0.8) % (2 * pi)", 0, sine(0.8, 0)},
	{"sin(x)", "x - omega * dt", 0.3, sine(-0.8, 0.3)},
	{"sin(x)", "(x + 7.3 * dt) % (2 * pi)", 1, sine(turn/7.3, 1)},
	{"sin(x)[1]", "wrap(x + omega * dt)", "vec(0, pi)", sine(0.8, math.Pi)},
	{"sin(2 * pi * x)[1]", "(x + dt * rates) % 1", "zeros(2)", sine(1/1.7, 0)},
	{"sin(x)", "atan2(sin(x + 7.3 * dt), cos(x + 7.3 * dt))", 0, sine(turn/7.3, 0)},
	{"sin(x)", "select(x > pi, x - 2 * pi, x) + 7.3 * dt", 0, sine(turn/7.3, 0)},
	{"sin(2 * pi * x)", "x + dt / sqrt(2)", 0, sine(math.Sqrt2, 0)},
	{"sin(2 * pi * x / 0.7123)", "(x + dt) % 0.7123", 0, sine(0.7123, 0)},
	{"sin(2 * pi * x / 0.8)", "x + 0.02", 0, perTick(turn / 40)},
	{"sin(2 * pi * cycle(x, 0.8))", "x + 0.02", 0, perTick(turn / 40)},
	{"sin(2 * pi * x)", "(x + 0.025) % 1", 0, perTick(turn / 40)},
	{"x", "(x + dt / 0.8) % 1", 0, gait(0)},
	{"x", "x + dt / 0.8 - floor(x + dt / 0.8)", 0.5, gait(0.5)},
	{"x", "select(x + dt / 0.8 >= 1, 0, x + dt / 0.8)", 0, gait(0)},
	{"sin(2 * pi * x)", "select(moving > 0, x + dt / 0.8, x)", 0, paused},
	{"sin(2 * pi * x)", "x + (moving > 0) * dt / 0.8", 0, paused},
	{"sin(2 * pi * x)", "x + moving * dt / 0.8", 0, paused},
	{"sin(2 * pi * x)", "x + dt * freq", 0, sine(1/frequency, 0)},
	{"sin(x)", "(x - 2 * pi * freq * dt) % (2 * pi)", "freq", sine(-1/frequency, frequency)},
	{"sin(2 * pi * x)[0]", "x + dt * (rates + freq)", "zeros(2)", sine(1/(1.25+frequency), 0)},
}

func withClocks(t *testing.T, hz int, clocks []clock) *load.Loaded {
	var terms []any
	state := map[string]any{}
	for i, c := range clocks {
		name := fmt.Sprint("x", i)
		rename := strings.NewReplacer("max", "max", "x", name).Replace
		terms = append(terms, map[string]any{"name": fmt.Sprint("term", i), "formula": rename(c.formula)})
		if c.update != "" {
			state[name] = map[string]any{"initial": c.initial, "update": rename(c.update), "when": "after_read"}
		}
	}
	own, err := json.Marshal(map[string]any{"state": state, "inputs": map[string]any{"obs": map[string]any{"terms": terms}}})
	testkit.Must(t, err)
	return testkit.LoadText(t, fmt.Sprintf(`contract: %s
contract: {
	name: "arm", joints: ["hip"], time: {control_hz: %d, tuned_hz: %[2]d}
	robot: {name: "arm", base: "fixed", root: "base", joints: hip: limits: [-1, 1], motors: ["hip"]}
	actuators: {q0: 0, kp: 1, kd: 1, effort: 9}
	signals: {freq: {type: "array", source: "given", shape: [1]}, moving: {type: "array", source: "given", shape: [1]}}
	constants: {period: 0.8, rates: [1.25, 1.7]}
	values: {omega: "2 * pi / period", turns: "time / period"}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 1}
}`, own, hz))
}

func checkClocks(t *testing.T, clocks []clock, tick, hz int, got []float64, tolerance float64) {
	t.Helper()
	for i, c := range clocks {
		if want := c.want(float64(tick)/float64(hz), tick, hz); !(math.Abs(got[i]-want) <= tolerance) {
			t.Errorf("tick %d: %s, with the update %q, is %g, not %g", tick, c.formula, c.update, got[i], want)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

func TestClocksOnEveryBackEnd(t *testing.T) {
	controller := withClocks(t, 50, clocks).Controller
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, controller, lower.Caller{Joints: []string{"hip"}})
		for range 2 {
			testkit.Must(t, rig.Reset())
			for tick := range 90 {
				inputs, _ := rig.Step(ir.Observe, testkit.Values{"freq": {frequency}, "moving": {min(1, float64(2-tick%3))}})
				checkClocks(t, clocks, tick, 50, inputs["obs"], 3e-6)
				rig.Step(ir.Act, nil)
			}
		}
	})
}

const dayLong = `#include <cstdio>
#include "arm.hpp"
int main() {
  auto controller = arm::Controller::for_robot_without_guards();
  arm::State state{}; arm::Inputs inputs{}; arm::Outputs outputs{}; arm::Command command{};
  state.freq[0] = 1.37f;
  for (long tick = 0; tick <= %d; tick++) {
    state.moving[0] = tick %% 3 < 2;
    controller.observe(state, inputs);
    controller.act(outputs, command);
    if (tick %% %d != 0) continue;
    std::printf("[%%ld", tick);
    for (float value : inputs.obs) std::printf(", %%.9g", value);
    std::printf("]\n");
  }
}`

func TestClocksAreRightAfterADay(t *testing.T) {
	t.Setenv("CXXFLAGS", "-O2")
	// At 250 Hz a day has more ticks than float32 can count, and takes too long to run for every clock.
	for hz, clocks := range map[int][]clock{50: clocks, 250: {clocks[0], clocks[13], clocks[21], clocks[39], clocks[41]}} {
		dir := testkit.Generate(t, t.TempDir(), withClocks(t, hz, clocks), "arm", "cpp")
		program := testkit.Compile(t, dir, testkit.WriteFile(t, "day.cpp", fmt.Sprintf(dayLong, 86400*hz, 101*hz+1)))
		for line := range strings.Lines(testkit.Output(t, exec.Command(program))) {
			var row []float64
			testkit.Must(t, json.Unmarshal([]byte(line), &row))
			checkClocks(t, clocks, int(row[0]), hz, row[1:], 1e-4)
		}
	}
}

func TestStateThatIsNoClockStaysFloat32(t *testing.T) {
	for _, c := range []clock{
		{formula: "x", update: "x + dt * freq"}, {formula: "sin(x)", update: "0.95 * x + dt"}, {formula: "sin(x)", update: "x + x + dt / 3"},
	} {
		c.initial = 0
		for _, slot := range withClocks(t, 50, []clock{c}).Program.Slots {
			if slot.Lasts && slot.DType != ir.Float32 {
				t.Errorf("%s is held as %s", c.update, slot.DType)
			}
		}
	}
}

func TestAClockRefusesARateThatIsNotFinite(t *testing.T) {
	controller := withClocks(t, 50, []clock{{formula: "sin(x)", update: "x + dt / freq", initial: 0}}).Controller
	rig := testkit.Start(t, "interpreter", controller, lower.Caller{Joints: []string{"hip"}})
	rig.Step(ir.Observe, nil)
	if _, refusal := rig.Step(ir.Act, nil); refusal != "state x0 is not finite" {
		t.Errorf("a period of 0 gives %q", refusal)
	}
}
