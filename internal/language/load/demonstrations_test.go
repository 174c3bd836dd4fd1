package load_test

import (
	"math/big"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestMistakesWithDemonstrations(t *testing.T) {
	for overlay, want := range map[string]string{
		"normalization: state: mean: [0, 0]":                       "it has 2 values, for 14 joints",
		"normalization: state: std: otherwise: 0":                  "is 0, and is divided by",
		`normalization: applied_by: "model"`:                       "would do it twice",
		`inputs: qpos: terms: [{name: "q", formula: "joint_pos"}]`: "no term does",
		`images: image: stack: ["top", "wirst"]`:                   `there is no camera "wirst"`,
		`images: image: stack: ["top", "top"]`:                     "listed twice",
		"images: image: range: [0, 255]":                           "are not those of pixels from 0 to 255",
		"images: image: mean: [124, 116, 104]":                     "are not those of pixels from 0 to 1",
		"images: image: resize: null":                              "how is its picture resized",
		"images: image: normalized_by: null":                       "does the controller apply",
		"time: control_hz: 25":                                     "collected at 50 Hz",
		"action: chunk: heaviest: null":                            "does the oldest prediction weigh most",
		testkit.Queue + ", action: chunk: horizon: 3":              "cannot last 4 ticks",
	} {
		_, err := load.Contract(testkit.WriteFile(t, "mistake.cue", testkit.ArmsText(t, overlay)), "")
		testkit.WantError(t, err, want)
	}
	_, err := testkit.Arms(t, "").At(big.NewRat(100, 1), false)
	testkit.WantError(t, err, "collected at 50 Hz")
}
