package backend_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAConstantGainMayNotBeNegative(t *testing.T) {
	t.Parallel()
	for overlay, want := range map[string]string{
		`action: command: kp: -5`:                                `the kp of "a" is -5`,
		`action: command: kd: {a: "action.raw", c: "0 - kd"}`:    `the kd of "c" is -1`,
		`action: command: kp: "kp - 8", deployment: kp: b: 7`:    `the kp of "b" is -1`,
		`constants: drop: 15, action: command: kp: "kp - drop"`:  `the kp of "a" is -5`,
		`action: command: {kp: "kp - 10", kd: "0 - action.raw"}`: "",
	} {
		_, err := load.Contract(variant(t, overlay), "")
		if want == "" {
			testkit.Must(t, err)
		} else {
			testkit.WantError(t, err, want)
		}
	}
}
