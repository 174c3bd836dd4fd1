package backend_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// The command on tick n of a play is (n, 10 n), counted from 1, and the action (n, -n, 0). The fifth tick starts a new
// episode. The expected values were worked out from the manual, not by running lockstep.
const (
	playedTicks = 6
	secondReset = 4
)

// lookingBack has an input, and its values on each tick, with "|" between ticks.
var lookingBack = map[string][2]string{
	"without_now": {`x & {history: three & {newest_age: 1, fill: "zeros"}}`, "0 0 0|0 0 1|0 1 2|1 2 3|0 0 0|0 0 5"},
	"one_frame":   {`x & {history: {frames: 1, newest_age: 2, fill: "first_frame"}}`, "1|1|1|2|5|5"},
	"strided": {
		`x & {history: {frames: 2, stride: 2, newest_age: 1, layout: "per_term", order: "newest_first", fill_value: 9}}`,
		"9 9|1 9|2 9|3 1|9 9|5 9",
	},
	"uneven":       {`x & {history: {ages: [3, 1, 0], layout: "per_term", fill: "zeros"}}`, "0 0 1|0 1 2|0 2 3|1 3 4|0 0 5|0 5 6"},
	"from_formula": {`x & {scale: 2, history: three & {fill_value: "command.vy"}}`, "10 10 2|10 2 4|2 4 6|4 6 8|50 50 10|50 10 12"},
	"skipped":      {`x & {history: three & {skip_ticks: 1, fill: "zeros"}}`, "0 0 0|0 0 2|0 2 3|2 3 4|0 0 0|0 0 6"},
	"skipped_now":  {`x & {history: {frames: 1, skip_ticks: 2, fill_value: "command.vy"}}`, "10|10|3|4|50|50"},
	"refilled":     {`x & {history: three & {skip_ticks: 1, fill: "first_frame"}}`, "1 1 1|2 2 2|2 2 3|2 3 4|5 5 5|6 6 6"},
	"late_fill":    {`x & {history: three & {fill: "zeros_then_first_frame"}}`, "0 0 1|1 1 2|1 2 3|2 3 4|0 0 5|5 5 6"},
	"parkour": {
		`x & {history: three & {newest_age: 1, fill: "zeros_then_first_frame"}}`, "0 0 0|1 1 1|1 1 2|1 2 3|0 0 0|5 5 5",
	},
	"parkour_in_training": {
		`x & {history: three & {newest_age: 1, skip_ticks: 1, fill: "zeros_then_first_frame"}}`,
		"0 0 0|1 1 1|2 2 2|2 2 3|0 0 0|5 5 5",
	},
	"kept":       {`x & {history: three & {keep_on_reset: true, fill: "zeros"}}`, "0 0 1|0 1 2|1 2 3|2 3 4|3 4 5|4 5 6"},
	"kept_first": {`x & {history: three & {keep_on_reset: true, fill: "first_frame"}}`, "1 1 1|1 1 2|1 2 3|2 3 4|3 4 5|4 5 6"},
	"kept_skipping": {
		`x & {history: three & {keep_on_reset: true, skip_ticks: 1, fill_value: 9}}`, "9 9 9|9 9 2|9 2 3|2 3 4|3 4 9|4 9 6",
	},
	"warm": {`x & {scale: 2, history: three & {fill: "before_reset"}}`, "-4 -6 2|-6 2 4|2 4 6|4 6 8|-4 -6 10|-6 10 12"},
	"two_fills": {
		`x & {history: two & {fill: "before_reset"}}, y & {history: two & {fill_value: [7]}}`,
		"-3 7 1 10|1 10 2 20|2 20 3 30|3 30 4 40|-3 7 5 50|5 50 6 60",
	},
	"groups": {
		`{group: "pair", params: k: 2}, {group: "pair", name: "past", clip: 15, history: {ages: [1], fill: "zeros"}}`,
		"2 10 0 0|4 20 1 10|6 30 2 15|8 40 3 15|10 50 0 0|12 60 5 15",
	},
	"blocks": {
		`x & {history: two & {fill: "zeros"}}, {group: "pair", name: "own", history: two & {fill: "zeros"}}`,
		"0 1 0 0 1 10|1 2 1 10 2 20|2 3 2 20 3 30|3 4 3 30 4 40|0 5 0 0 5 50|5 6 5 50 6 60",
	},
	"twice":        {`x, x & {delay: 2, delay_fill: "zeros"}`, "1 0|2 0|3 1|4 2|5 0|6 0"},
	"two_ages":     {`acted, acted & {age: 2}`, "0 0|1 0|2 1|3 2|0 0|5 0"},
	"kept_state":   {`{name: "p", formula: "vec(total, count)"}`, "2 0|4 1|7 2|11 3|16 4|22 5"},
	"logarithms":   {`{name: "p", formula: "log2(pow(2, command.vx)) + log10(100)"}`, "3|4|5|6|7|8"},
	"past":         {`{name: "p", formula: "past(command.vx, 2, command.vy)"}`, "10|10|1|2|50|50"},
	"past_truth":   {`{name: "p", formula: "command.vx == 2 || past(command.vx == 2, 1, false)"}`, "0|1|1|0|0|0"},
	"past_output":  {`{name: "p", formula: "past(outputs.act, 1, zeros(3))[1]"}`, "0|-1|-2|-3|0|-5"},
	"past_change":  {`{name: "p", formula: "past(sum(abs(action.raw - previous_action)), 1, 0)", stage: "raw"}`, "0|2|2|2|0|10"},
	"average":      {`{name: "p", formula: "moving_average(3 * command.vx, 3, 0)"}`, "1|3|6|9|5|11"},
	"at_reset":     {`{name: "p", formula: "at_reset(command.vy)"}`, "10|10|10|10|50|50"},
	"held":         {`{name: "p", formula: "vec(held(command.vx, tick % 2 == 0), (time - held(time, tick == 1)) / dt)"}`, "1 0|1 0|3 1|3 2|5 0|5 0"},
	"from_now":     {`{name: "p", formula: "frames(command.vx) - command.vx", history: three & {fill: "before_reset"}}`, "-3 -4 0|-5 -1 0|-2 -1 0|-2 -1 0|-7 -8 0|-9 -1 0"},
	"beside":       {`x & {history: two & {fill: "zeros"}}, {name: "p", formula: "frames(command.vy) + command.vx", history: two & {fill: "zeros"}}`, "0 1 1 11|1 12 2 22|2 23 3 33|3 34 4 44|0 5 5 55|5 56 6 66"},
	"turned":       {`{name: "p", formula: "10 * yaw(quat_mul(conj(at_reset(heading)), frames(heading)))", history: two & {fill_value: "about_z(0)"}}`, "-1 0|0 1|1 2|2 3|-5 0|0 1"},
	"normalized":   {`x & {normalize: {mean: 1, variance: 3, epsilon: 1, epsilon_on: "variance", clip: 2}}`, "0|0.5|1|1.5|2|2"},
	"outside_root": {`x & {normalize: {mean: 1, variance: 9, epsilon: 1, epsilon_on: "std"}, scale: 4}`, "0|1|2|3|4|5"},
	"quantiles":    {`x & {normalize: {q01: 1, q99: 4, epsilon: 1}}`, "-1|-0.5|0|0.5|1|1.5"},
	"undone":       {`x & {denormalize: {min: 0, max: 4, clip: 3}}`, "4|6|8|8|8|8"},
	"rounding": {
		`{name: "p", formula: "vec(round(command.vx - 3.5), sign(command.vx - 2), ceil(command.vx / 2), least(command[0:2]))"}`,
		"-2 -1 1 1|-2 0 1 2|0 1 2 3|0 1 2 4|2 1 3 5|2 1 3 6",
	},
}

// lookingBackContract also has two tensors that are normalised after their history.
func lookingBackContract(t *testing.T) (*lower.Controller, map[string]string) {
	text := `
		let x = {name: "x", formula: "command.vx"}
		let y = {name: "y", formula: "command.vy"}
		let two = {frames: 2, layout: "per_frame", order: "oldest_first"}
		let three = {frames: 3, layout: "per_frame", order: "oldest_first"}
		let acted = {name: "a", formula: "sum(abs(previous_action)) / 2", stage: "raw"}
		state: total: {initial: "command.vx", update: "total + command.vx", when: "before_read", keep_on_reset: true}
		state: count: {initial: 0, update: "count + 1", when: "after_read", keep_on_reset: true}
		values: heading: "about_z(command.vx / 10)"
		groups: pair: [{name: "x", formula: "k * command.vx", params: k: 1}, y]
		inputs: by_element: {terms: [x], history: two & {fill: "zeros"}, normalize: {mean: [1, 2], std: [1, 0.5], clip: 5}}
		inputs: by_frame: {
			terms: [x, y], normalize: {min: [0, 0], max: [2, 20]}
			history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "first_frame"}
		}
		`
	wants := map[string]string{
		"by_element": "-1 -2|0 0|1 2|2 4|-1 5|4 5",
		"by_frame":   "0 0 0 0|0 1 0 1|1 2 1 2|2 3 2 3|4 4 4 4|4 5 4 5",
	}
	for _, name := range slices.Sorted(maps.Keys(lookingBack)) {
		text += fmt.Sprintf("inputs: %s: terms: [%s]\n", name, lookingBack[name][0])
		wants[name] = lookingBack[name][1]
	}
	return testkit.Load(t, variant(t, text)).Controller, wants
}

func playLookingBack(t *testing.T, rig *testkit.Rig, wants map[string]string) {
	warmUp := func(readings ...float64) {
		for _, reading := range readings {
			if _, refusal := rig.Step(ir.WarmUp, values{"command": {reading, 0, 0}}); refusal != "" {
				t.Fatal(refusal)
			}
		}
	}
	for i := range playedTicks {
		n := float64(i + 1)
		now := values{"command": {n, 10 * n}, "act": {n, -n, 0}}
		if i == 0 || i == secondReset {
			testkit.Must(t, rig.Reset())
			warmUp(-1)
			if _, refusal := rig.Step(ir.Observe, now); !strings.Contains(refusal, string(ir.NotWarm)) {
				t.Fatalf("tick %d: with one reading of two, got the refusal %q", i, refusal)
			}
			warmUp(-2, -3)
		} else {
			warmUp(99) // the episode has begun
		}
		got, refusal := rig.Step(ir.Observe, now)
		if refusal == "" {
			_, refusal = rig.Step(ir.Act, now)
		}
		if refusal != "" {
			t.Fatalf("tick %d: %s", i, refusal)
		}
		for name, ticks := range wants {
			var want []float64
			for word := range strings.FieldsSeq(strings.Split(ticks, "|")[i]) {
				want = append(want, math.NaN())
				_, _ = fmt.Sscan(word, &want[len(want)-1])
			}
			if !cmp.Equal(want, got[name], cmpopts.EquateApprox(0, 1e-5)) {
				t.Errorf("tick %d: %s is %v, want %v", i, name, got[name], want)
			}
		}
	}
}

func TestLookingBack(t *testing.T) {
	t.Parallel()
	controller, wants := lookingBackContract(t)
	caller := lower.Caller{Joints: []string{"a", "b", "c"}}
	testkit.EachEngine(t, func(t *testing.T, via string) {
		playLookingBack(t, testkit.Start(t, via, controller, caller), wants)
	})
	for _, style := range []lower.Style{lower.ForTensors, lower.ForBatches} {
		t.Run(fmt.Sprint("style ", style), func(t *testing.T) {
			styled, findings := lower.Lower(controller.Contract, style)
			if findings != nil {
				t.Fatal(findings)
			}
			playLookingBack(t, testkit.Start(t, engine.Interpreter, styled, caller), wants)
		})
	}
}
