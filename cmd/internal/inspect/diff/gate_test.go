package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/inspect/diff"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/testkit"
)

const lastField = "training: gamma: 0.99"

func TestAnyChangeOfASetUpFailsEveryCheckButThatOfTheWeights(t *testing.T) {
	const stop = `deployment: stop: {mode: "damp", kd: 3}`
	text := testkit.Starter(t, lastField, lastField+", "+stop)
	original := testkit.LoadText(t, text)
	edits := [][2]string{
		{`motors: ["left_hip", "left_knee",`, `motors: ["left_knee", "left_hip",`},
		{`quaternion: "wxyz"`, `quaternion: "xyzw"`},
		{stop, `deployment: stop: mode: "hold"`},
		{stop, `deployment: stop: {mode: "damp", kd: 30}`},
		{stop, ""},
	}
	for _, setting := range []string{
		"sign: left_hip: -1", "zero: left_hip: 0.1", "kp: left_hip: 10", "kd: left_hip: 9", "publish_ema: 0.5, deployment: publish_hz: 500",
		`mounts: imu: {body: "pelvis", rpy: [0, 0, 1]}`, `guards: tilt_degrees: "none"`, "guards: state_age_seconds: 1",
	} {
		edits = append(edits, [2]string{lastField, lastField + ", deployment: " + setting})
	}
	for _, edit := range edits {
		changes := report(t, original, testkit.LoadText(t, strings.Replace(text, edit[0], edit[1], 1)))
		failed := slices.DeleteFunc(append(slices.Clone(diff.Classes), "none"), func(class string) bool { return !changes.Fails(class) })
		if got := strings.Join(failed, " "); got != "behavior callers setup restamp training" {
			t.Errorf("%s fails %q", edit[1], got)
		}
	}
	if report(t, original, testkit.LoadText(t, strings.Replace(text, lastField, "training: gamma: 0.9", 1))).Fails(diff.Callers) {
		t.Error("a change to training alone fails the check for CI")
	}
}

func TestOnlyASmallShareOfANumberIsItsLastDigits(t *testing.T) {
	for _, place := range [][2]string{
		{`offset: "q0", scale: 0.25`, `offset: "q0", scale: {left_hip: %s, otherwise: 0.25}`},
		{"scale: 0.05", "scale: %s"},
		{lastField, lastField + ", deployment: kd: left_hip: %s"},
		{lastField, lastField + ", deployment: zero: left_hip: %s"},
		{"term.#JointPosRel,", `{name: "q", formula: "k * joint_pos"},`},
	} {
		for numbers, want := range map[[2]string]bool{
			{"0.0004", "0"}: false, {"0", "0.000412"}: false, {"0.0014", "0.001"}: false, {"0.001", "0.001432"}: false,
			{"1e-14", "5e-14"}: false, {"0.0745", "0.075"}: true,
		} {
			var texts [2]string
			for i, number := range numbers {
				texts[i] = testkit.Starter(t, place[0], strings.Replace(place[1], "%s", number, 1)) + fmt.Sprintf("contract: constants: k: %s\n", number)
			}
			findings := diff.Compare(testkit.LoadText(t, texts[0]), testkit.LoadText(t, texts[1]))
			isPrecision := func(f *finding.Finding) bool {
				return f.Kind == "precision" || strings.Contains(f.Message, "last digits")
			}
			if len(findings) == 0 || slices.ContainsFunc(findings, isPrecision) != want {
				t.Errorf("%s, %v: %v", place[1], numbers, findings)
			}
		}
	}
}
