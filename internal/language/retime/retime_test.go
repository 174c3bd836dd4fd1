package retime_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func tracker31At(t *testing.T, hz string) string {
	text := testkit.ReadFile(t, testkit.Path("contracts", "tracker31.cue"))
	text = strings.Replace(text, "control_hz: 50", "control_hz: "+hz, 1)
	text = strings.Replace(text, `semantics: "target"`, `semantics: "target", ema: 0.75, accel_limit: 0.04`, 1)
	return testkit.WriteFile(t, "tracker31.cue", strings.Replace(text, "0.95", "0.81", 1))
}

func TestChangingTheControlRateAloneDerivesTheRest(t *testing.T) {
	c := testkit.Load(t, tracker31At(t, "100")).Contract
	got := map[string]any{
		"gamma": c.Training.GetGamma(), "lambda": c.Training.GetGaeLambda(), "episode": c.Training.EpisodeTicks, "steps": c.FutureSteps,
		"age": c.Inputs[0].Terms[0].Feedback.Age, "ema": c.Action.Ema, "acceleration": c.Action.AccelLimit,
		"isaacgym": c.Training.Simulators[0].Decimation, "isaaclab": c.Training.Simulators[1].Decimation,
		"rollout": c.Training.Ppo.RolloutTicks, "weight": c.Training.Rewards[0].Weight, "reward's age": c.Training.Rewards[0].Term.Feedback.Age,
	}
	want := map[string]any{
		"gamma": math.Sqrt(0.99), "lambda": 0.9, "episode": int64(2000), "steps": []int64{2, 4, 8, 16},
		"age": int64(2), "ema": 0.5, "acceleration": 0.01, "isaacgym": int64(1), "isaaclab": int64(2),
		"rollout": int64(64), "weight": -0.05, "reward's age": int64(2),
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNothingIsRounded(t *testing.T) {
	for hz, want := range map[string]string{
		"25":     "future step 1 would be 0.5",
		"75":     "The nearest rates that fit: 50 Hz and 100 Hz",
		"200":    "isaacgym's decimation 2 would be 0.5",
		"50.001": "future step 1 would be 1.00002",
	} {
		_, err := load.Contract(tracker31At(t, hz), "")
		testkit.WantError(t, err, want)
	}
}

func TestRatesAreExactFractions(t *testing.T) {
	c := testkit.LoadText(t, testkit.Starter(t, "control_hz: 50, tuned_hz: 50", "control_hz: 1 / 0.015, tuned_hz: 100 / 3", "500, decimation: 10", "200, decimation: 6")).Contract
	if c.ControlHz.Numerator != 200 || c.ControlHz.Denominator != 3 || c.Training.Simulators[0].Decimation != 3 {
		t.Errorf("got %v, %v", c.ControlHz, c.Training.Simulators)
	}
}

func TestARewardThatDividesByDtKeepsItsAge(t *testing.T) {
	c := testkit.LoadText(t, `extends: "lockstep.cue/contract/unitree_lab_g1.cue"
		contract: {time: control_hz: 100, values: rate: "1 / dt", training: rewards_times_dt: true}
		contract: training: rewards: speed: {weight: -1, formula: "sqnorm((action.raw - previous_action) * rate)", stage: "raw"}`).Contract
	if age := c.Training.Rewards[0].Term.Feedback.Age; age != 1 {
		t.Errorf("the change spans %d ticks, and is divided by one", age)
	}
}
