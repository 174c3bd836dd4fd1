package load_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/testkit"
)

// withInput gives a ready contract one more input, with some terms, and any other fields.
func withInput(terms, others string) string {
	return `extends: "lockstep.cue/contract/unitree_gym_g1.cue"
		let x = {name: "x", formula: "command"}
		let two = {frames: 2, layout: "per_frame", order: "oldest_first"}
		_used: [x, two]
		contract: {inputs: more: terms: [` + terms + "]\n" + others + "}"
}

func TestMistakesInLookingBack(t *testing.T) {
	t.Parallel()
	const pair = `groups: pair: [x, {name: "y", formula: "joint_pos", clip: 1}]`
	formula := func(text string) string { return `{name: "f", formula: "` + text + `"}` }
	for _, c := range [][3]string{
		{`x & {delay_fill: "zeros"}`, "", "the term has no delay"},
		{`x & {history: {frames: 1, newest_age: 1}}`, "", "what stands in for frames from before the reset?"},
		{`x & {history: two & {fill: "zeros", fill_value: 1}}`, "", "fill or fill_value, and not both"},
		{`x & {history: two & {fill_value: [1, 2]}}`, "", "history.fill_value: 2 values cannot stand in for 3 values"},
		{`x & {history: two & {fill: "before_reset", skip_ticks: 1}}`, "", "can skip no tick"},
		{`x & {history: two & {fill: "before_reset", keep_on_reset: true}}`, "", "anew at each reset"},
		{`x & {history: {frames: 1, skip_ticks: 1, fill: "first_frame"}}`, "", "its one frame is this tick's"},
		{`x & {history: {ages: [1, 3, 2], layout: "per_term", fill: "zeros"}}`, "", "list each age once"},
		{`x & {history: {ages: [1, 3], order: "oldest_first", layout: "per_term", fill: "zeros"}}`, "", "is newest_first"},
		{`x & {history: {frames: 1, newest_age: 20000, fill: "zeros"}}`, "", "spans at most 10000 ticks"},
		{`x, {name: "y", formula: "command", new_block: true}`, "", "has no effect"},
		{`x, x`, "", "in this tensor twice"},
		{`{name: "x"}`, "", "formula: not stated"},
		{
			`x, {name: "a", formula: "previous_action", stage: "raw"}`, `inputs: more: history: two & {fill: "before_reset"}`,
			"give such a term a fill_value",
		},
		{`{group: "pear"}`, pair, `did you mean "pair"?`},
		{`x`, pair, "no input uses the group"},
		{`{group: "pair", scale: 2}`, pair, "an entry for a group cannot have scale"},
		{`{group: "pair", clip: 2}`, pair, "has a clip of its own"},
		{`{group: "pair", params: k: 2}`, pair, "no formula of the group uses it"},
		{`{group: "g"}`, `groups: g: [{group: "g"}]`, "a group cannot hold another"},
		{`x, {group: "g"}`, `groups: g: [` + formula("tick") + `, {name: "z", formula: "nothing"}]`, "groups.g[1].formula"},
		{`{group: "g"}, {name: "z", formula: "nothing"}`, `groups: g: [x, ` + formula("tick") + `]`, "more.terms[1].formula"},
		{formula("frames(command)"), "", "give the term a history"},
		{formula("yaw(frames(root_quat))"), `inputs: more: history: two & {fill: "zeros"}`, "zeros are none"},
		{formula("past(frames(command), 1, 0)"), `inputs: more: history: two & {fill: "zeros"}`, "cannot take the frames"},
		{formula("yaw(past(root_quat, 1, 0))"), "", "one number cannot stand in for a quaternion"},
		{formula("past(joint_pos, 1, joint_vel)"), "", "a value in rad is combined with one in rad/s"},
		{formula("past(command, 0.03 / dt, 0)"), "", "must be a whole number from 1 to 10000"},
		{formula("past(action.raw, 1, 0)"), "", "write zeros(12)"},
		{formula("held(command, joint_pos > 0)"), "", "3 values cannot be held by 12 conditions"},
		{`x`, `training: {rewards_times_dt: true, rewards: r: {weight: 1, formula: "past(time, 1, 0)"}}`, "between two ticks"},
		{`x & {normalize: {mean: 0, max: 1}}`, "", "give mean and std"},
		{`x & {normalize: {mean: [0, 1], std: 1}}`, "", "normalize.mean: has 2 entries, but the term is 3 values"},
		{`x & {normalize: {mean: 0, std: [1, 0, 1]}}`, "", "element 1 never varied"},
		{`x & {normalize: {min: 1, max: 0}}`, "", "is below its lower end"},
		{`x & {normalize: {mean: 0, variance: 1, epsilon: 1e-5}}`, "", "added to the variance, or to its root?"},
		{
			`x & {history: two & {fill: "zeros"}}`, `inputs: more: normalize: {mean: [1, 2], std: 1}`,
			"the tensor has 6 elements, and one frame 3",
		},
	} {
		t.Run(c[2], func(t *testing.T) {
			t.Parallel()
			_, err := load.Contract(testkit.WriteFile(t, "contract.cue", withInput(c[0], c[1])), "")
			testkit.WantError(t, err, c[2])
		})
	}
}

func TestTwoWaysToWriteOneHistoryHaveOneFingerprint(t *testing.T) {
	t.Parallel()
	const strided = `x & {history: two & {stride: 2, newest_age: 1, fill: "zeros"}}`
	want := contract.Fingerprint(testkit.LoadText(t, withInput(strided, "")).Contract)
	for _, text := range []string{
		withInput(`x & {history: {ages: [3, 1], layout: "per_frame", fill: "zeros"}}`, ""),
		withInput(`{group: "g", name: "past"}`, "groups: g: ["+strided+"]"),
	} {
		if got := contract.Fingerprint(testkit.LoadText(t, text).Contract); got != want {
			t.Errorf("another fingerprint for\n%s", text)
		}
	}
}

func TestCountsOfTicksFollowTheRateOrAreListed(t *testing.T) {
	t.Parallel()
	for count, want := range map[string]bool{"2": true, "0.04 / dt": false} {
		loaded := testkit.LoadText(t, withInput(
			`{name: "f", formula: "past(command, `+count+`, 0)", history: {ages: [4, 2, 1], layout: "per_term", fill: "zeros"}}`,
			"time: control_hz: 100"))
		isAboutPast := func(item string) bool { return strings.Contains(item, "past") }
		if got := slices.ContainsFunc(retime.WithoutRule(loaded.Controller), isAboutPast); got != want {
			t.Errorf("the count %s is listed: %v", count, got)
		}
		input := contract.ByName(loaded.Contract.Inputs)["more"]
		if ages := contract.Ages(input.Terms[0].History); !slices.Equal(ages, []int{8, 4, 2}) {
			t.Errorf("at twice the rate the ages are %v", ages)
		}
	}
}

func TestTheTrainerNeedsNoReadingsFromBeforeTheReset(t *testing.T) {
	t.Parallel()
	loaded := testkit.LoadText(t, withInput(`{group: "g", history: two & {fill: "before_reset"}}`, `
		groups: g: [x & {noise: uniform: 0.1}, {name: "turn", formula: "yaw(frames(root_quat))", noise: normal: 0.1}]
		training: {
			rewards_times_dt: true
			rewards: drift: {weight: -1, formula: "norm(root_pos - at_reset(root_pos))"}
			critic: all: terms: [{group: "h", history: two & {fill: "zeros", keep_on_reset: true}}]
		}
		groups: h: [x, {name: "v", formula: "past(root_lin_vel, 1, 0)"}]`))
	if loaded.WarmUpTicks != 1 || loaded.Trainer.WarmUpTicks != 0 {
		t.Errorf("the controller needs %d readings, and the trainer %d", loaded.WarmUpTicks, loaded.Trainer.WarmUpTicks)
	}
}

func TestADelayedFrameIsLabelledWithItsTrueAge(t *testing.T) {
	t.Parallel()
	loaded := testkit.LoadText(t, withInput(`x & {delay: 2, delay_fill: "zeros", history: two & {fill: "zeros"}}`, ""))
	if got := loaded.Inputs[0].BlockAt(3).When(); got != "2 ticks ago" {
		t.Errorf("the newest frame is labelled %q", got)
	}
	if notes := loaded.Notes(); notes != nil {
		t.Errorf("the delay states its start, and yet: %v", notes)
	}
	unstated := testkit.LoadText(t, withInput(`x & {delay: 2, history: two & {fill: "zeros"}}`, ""))
	if notes := strings.Join(unstated.Notes(), "\n"); !strings.Contains(notes, "inputs.more.terms[0].delay: x repeats") {
		t.Errorf("got the notes %q", notes)
	}
}
