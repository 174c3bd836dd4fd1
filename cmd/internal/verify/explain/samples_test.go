package explain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// walkerLog leaves out the torques, which would not follow from targets that a test changes.
func walkerLog(t *testing.T) lines {
	return parse(t, testkit.ReadFile(t, testkit.WalkerTrace())).without("torque")
}

// editedWalker takes pairs of old and new text.
func editedWalker(t *testing.T, edits ...string) *lower.Controller {
	return testkit.LoadText(t, testkit.Edited(t, testkit.WalkerContract(), edits...)).Controller
}

// walkerPort gives the walker's run as a port with some mistakes would have logged it.
func walkerPort(t *testing.T, edits ...string) lines {
	log, _ := loggedBy(t, editedWalker(t, edits...), walkerLog(t).String())
	return log
}

func wantFinding(t *testing.T, answer *explain.Answer, kind, message string) {
	t.Helper()
	wantKinds(t, answer, kind)
	testkit.WantError(t, answer.Findings.Err(), message)
	if !answer.Explained {
		t.Error("the fault does not reproduce the log")
	}
}

func TestAPortsMistakeIsNamedWithItsSize(t *testing.T) {
	controller := ready(t, "walker")
	for _, c := range []struct{ old, new, kind, message string }{
		{"scale: 0.05", "scale: 0.1", "term-scale", "joint_vel is 2 times the contract's"},
		{"period: 0.5", "period: 0.6", "phase", "a period of 0.6 s, and the contract says 0.5 s"},
		{"frames: 3", "frames: 2", "term-set", "the history of obs has 2 frames, and the contract says 3"},
		{"frames: 3", "frames: 3, stride: 2", "rate", "the history's frames are 2 ticks apart"},
		{"oldest_first", "newest_first", "history-order", "the history has the order newest_first"},
		{"0.51234", "0.6", "default-pose", "0.6, not 0.5123, for fl_hip, fr_hip, rl_hip, rr_hip"},
		{`stage: "raw"`, `stage: "raw", age: 2`, "last-action", "2 ticks ago"},
		{`offset: "q0"`, `offset: "q0", ema: 0.7`, "filter", "with a weight of 0.7"},
		{`offset: "q0"`, `offset: "q0", accel_limit: 0.05`, "filter", "limited to 0.05 a tick squared"},
		{`offset: "q0"`, `offset: "q0", clip: 0.8`, "clip", "the action is clipped to ±0.8"},
		{"scale: 0.05", "scale: 0.05, clip: 2, order: \"clip_then_scale\"", "clip", "joint_vel is clipped to"},
		{"kd:     0.4", "kd: 0.6", "gains", "by the command, kd is 0.6, not 0.4"},
	} {
		t.Run(c.new, func(t *testing.T) {
			t.Parallel()
			wantFinding(t, explained(t, controller, walkerPort(t, c.old, c.new).String()), c.kind, c.message)
		})
	}
}

func TestGainsAreJudgedByTheTorques(t *testing.T) {
	log := parse(t, testkit.ReadFile(t, testkit.WalkerTrace())).without("kp").without("kd").String()
	if answer := explained(t, ready(t, "walker"), log); answer.Findings != nil || slices.Contains(answer.Omissions, replay.TheGains) {
		t.Errorf("%+v", answer)
	}
	answer := explained(t, editedWalker(t, `".*_knee": 25`, `".*_knee": 40`), log)
	wantFinding(t, answer, "gains", "by the torques, kp is 25, not 40, for fl_knee, fr_knee, rl_knee, rr_knee")
}

func TestATargetThatNeverMovesIsGivenAsItWasLogged(t *testing.T) {
	log := walkerLog(t)
	for _, line := range log[1:] {
		line["target"] = slices.Repeat([]float64{9}, 8)
	}
	answer := explained(t, ready(t, "walker"), log.String())
	wantKinds(t, answer, "term-set")
	if message := answer.Findings[0].Message; !strings.HasSuffix(message, "the target is always 9") {
		t.Error(message)
	}
}
