package retime_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/testkit"
)

// withState is a contract that observes a state f, with some values and other state for its update to use.
func withState(t *testing.T, update string) string {
	initial, update, stated := strings.Cut(update, " | ")
	if !stated {
		initial, update = "0", initial
	}
	return testkit.Starter(t, "term.#JointPosRel", `{name: "f", formula: "f"}`, "training: gamma: 0.99", fmt.Sprintf(`
		constants: {keep: 0.95, taus: [0.2, 0.5, 1]}
		values: {x: "0.5 * root_ang_vel.z", still: "abs(x) < 0.1", step: "2 * dt", leaked: "keep * f", alpha: "min(1, dt / 0.3)"}
		state: {
			f: {initial: %q, update: %q, when: "before_read"}
			last: {initial: 0, update: "x", when: "after_read"}
			was_still: {initial: false, update: "still", when: "after_read"}
			echo: {initial: 0, update: "0.9 * f", when: "after_read"}
			smooth: {initial: 0, update: "0.9 * smooth + 0.1 * x", when: "before_read"}
			count: {initial: 0, update: "count + 1", when: "before_read"}
			speed: {initial: 0, update: "speed + x * dt", when: "before_read"}
			start: {initial: "x", update: "start", when: "before_read"}
			begun: {initial: false, update: "begun || !still", when: "before_read"}
		}`, initial, update))
}

func tableAt100(t *testing.T, text string) *retime.Table {
	loaded := testkit.LoadText(t, text)
	moved, err := loaded.At(big.NewRat(100, 1), false)
	testkit.Must(t, err)
	return retime.Compare(loaded.Controller, loaded.Tuned, moved.Contract)
}

func wantMoved(t *testing.T, want bool, updates ...string) {
	for _, update := range updates {
		t.Run(update, func(t *testing.T) {
			table := tableAt100(t, withState(t, update))
			hasRow := slices.ContainsFunc(table.Rows, func(row retime.Row) bool { return row.Name == "dt of f" })
			if listed := slices.Contains(table.NotMoved, "state f"); hasRow != want || listed == want {
				t.Errorf("it has a row: %v, and is listed as not moved: %v", hasRow, listed)
			}
		})
	}
}

func TestClocksAndIntegratorsMove(t *testing.T) {
	wantMoved(t, true,
		"f + dt", "dt + f", "dt | f + dt", "f + dt / 0.8", "f + step", "(f + dt) % 0.8", "(f + 2 * pi * dt / 0.8) % (2 * pi)",
		"wrap(f + x * dt)", "f + dt / 0.8 - floor(f + dt / 0.8)", "atan2(sin(f + x * dt), cos(f + x * dt))",
		"select(f + dt >= 0.8, f + dt - 0.8, f + dt)", "select(f >= 1, 0, f + dt)", "2 | max(0, f - dt)",
		"2 | select(f < dt, 0, f - dt)", "select(still || was_still, 0, f + dt)", "select(still, dt, f + dt)",
		"select(begun, f + dt, f)", "f + select(still, 0, dt)", "select(tick == 0, 0, f + dt)", "select(last > 0.1, 0, f + dt)",
		"select(x > last, 0, f + dt)", "select((x - last) / dt > 1, 0, f + dt)",
		"f + x * dt", "f + (x - start) * dt", "f + 0.5 * (x + last) * dt", "f + speed * dt + 0.5 * x * dt * dt",
		"clip(f + x * dt, -1, 1)", "f + clip(x - f, -dt, dt)", "f + norm(root_ang_vel * dt)", "f + x * x * dt",
		"zeros(3) | f + rotate(root_quat, root_ang_vel) * dt", "zeros(2) | vec(f[0] + f[1] * dt, f[1] + x * dt)",
		"f + (x - f) * dt / 0.1", "(1 - alpha) * f + alpha * x", "f + (x - f) * dt / (0.2 + dt)", "f * (1 - 2 * dt) + x * dt",
		"exp(-dt / 0.01) * f + (1 - exp(-dt / 0.01)) * x", "pow(0.95, dt / 0.02) * f + x * dt",
		"zeros(3) | f + (root_ang_vel - f) * dt / taus",
	)
}

func TestStateThatWouldBehaveOtherwiseIsListed(t *testing.T) {
	wantMoved(t, false,
		// Leaks.
		"0.95 * f + x * dt", "0.999999 * f + x * dt", "keep * (f + dt)", "f - f / 50 + x * dt", "leaked + x * dt", "-f + dt",
		"select(still, 0.9 * f, f + dt)", "clip(0.95 * f + x * dt, -1, 1)", "f + 0.1 * (x * dt - f)", "(0.9 * f + dt) % 1",
		// Other functions of the state.
		"tanh(f + x * dt)", "f * f + dt", "sin(f) + dt", "floor(100 * (f + x * dt)) / 100", "zeros(2) | vec(f[1], f[0]) + dt",
		"zeros(3) | vec(f[1:3], x * dt)", "zeros(2) | vec(f[0] + dt, x)",
		// Other state.
		"echo + x * dt", "f + smooth * dt", "select(count > 9, 0, f + dt)", "f + (x - last) * dt", "(x - last) * dt",
		"(x - f) / dt", "(x - last) / dt", "select(abs(x - last) > 0.1, 0, f + dt)", "select(x > last + 0.1, 0, f + dt)",
		// Amounts for each tick.
		"f + 0.02", "f + dt + 0.02", "f + x + 0 * dt", "f + clip(x * dt, -0.01, 0.01)", "select(still, f + 1, f + dt)",
		"f + tick * dt * dt + tick * dt", "select(tick > 50, 0, f + dt)", "select(f < 1, f + 0.1, f + dt)",
		// dt in the wrong place.
		"x * dt", "f + x / dt", "f + x * dt * dt", "f + x * sqrt(dt)", "f * dt + x", "f + dt / dt", "f + dt + 100 * dt * dt",
		"(f + dt) % (40 * dt)", "min(f + dt, 10 * dt)", "select(f > 10 * dt, 0, f + dt)", "10 * dt | max(0, f - dt)",
		"f + sin(x + dt)", "select(x * dt > 0.01, 0, f + dt)", "f * (1 - dt) + x * dt * dt",
		// A tick is nearly the whole time constant.
		"f + (x - f) * dt / 0.025",
	)
}

func TestAnUpdateWithTooManyBranchesIsListed(t *testing.T) {
	update := "f"
	for i := range 40 {
		update += fmt.Sprintf(" + select(x > %d, dt, 0)", i)
	}
	if table := tableAt100(t, withState(t, update)); !slices.Contains(table.NotMoved, "state f") {
		t.Error(table)
	}
}

func TestTheTrainersStateIsJudgedToo(t *testing.T) {
	table := tableAt100(t, testkit.Starter(t, "training: gamma: 0.99", `
		state: heat: {initial: 0, update: "0.99 * heat + sqnorm(joint_vel) * dt", when: "after_read"}
		state: work: {initial: 0, update: "work + sqnorm(joint_vel) * dt", when: "after_read"}
		training: {rewards_times_dt: true, rewards: cool: {weight: -1, formula: "heat + work"}}`))
	if text := table.String(); !strings.Contains(text, "dt of work") || !slices.Contains(table.NotMoved, "state heat") {
		t.Error(text)
	}
}

func TestAContractThatChangesItsControlRateAloneListsTheSame(t *testing.T) {
	loaded := testkit.LoadText(t, strings.Replace(withState(t, "leaked + speed * dt"), "control_hz: 50", "control_hz: 100", 1))
	if got := retime.WithoutRule(loaded.Controller); !slices.Equal(got, []string{"the trained weights", "state f"}) {
		t.Error(got)
	}
}
