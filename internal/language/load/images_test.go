package load_test

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

const oneCamera = `contract: {
	name: "eye"
	robot: {name: "arm", base: "fixed", root: "base", joints: lift: limits: "none"}
	joints: ["lift"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {kp: 1, kd: 1, effort: 1}
	cameras: top: {width: 640, height: 480, colors: "rgb"}
	images: image: {camera: "top", layout: "chw", colors: "rgb", range: [0, 1]}
	action: {output: "actions", semantics: "target"}
}`

func withOneCamera(t *testing.T, overlay string) error {
	base := testkit.WriteFile(t, "base.cue", oneCamera)
	_, err := load.Contract(testkit.WriteFile(t, "eye.cue", fmt.Sprintf("extends: %q\ncontract: {%s}", base, overlay)), "")
	return err
}

func TestANetworkMayTakeOnlyPictures(t *testing.T) { testkit.Must(t, withOneCamera(t, "")) }

func TestMistakesInImages(t *testing.T) {
	const resize = `filter: "bilinear", library: "torch"`
	const past = `order: "oldest_first", frames: 2`
	for image, want := range map[string]string{
		`steps: [{}]`:                                                                      "a step does one thing",
		`steps: [{flip: "both", clip: [0, 9]}]`:                                            "a step does one thing",
		`steps: [{crop: {width: 9, height: 9}}]`:                                           "where does the smaller picture lie",
		`steps: [{crop: {fraction: 0.5}}]`:                                                 "which part of the picture is kept",
		`steps: [{crop: {fraction: 0.5, left: 1}}]`:                                        "do not go together",
		`steps: [{crop: {left: 320, right: 320}}]`:                                         "does not fit a picture that is 640 wide",
		`steps: [{crop: {left: 0}}]`:                                                       "has no effect",
		`steps: [{crop: {left: 1, pad_value: 0}}]`:                                         "nothing is padded",
		`steps: [{pad: {left: 1}}]`:                                                        "what is the value of the border",
		`steps: [{pad: {left: 4000, pad_value: 0}}]`:                                       "from 1 to 4096 pixels",
		`steps: [{pad: {left: 9e15, pad_value: 0}}]`:                                       "from 0 to 4096 pixels",
		`steps: [{round: "nearest"}]`:                                                      "has no effect",
		`steps: [{clip: [2, 1]}]`:                                                          "a lower and a higher end",
		`steps: [{scale: 0}]`:                                                              "nothing of the picture",
		`steps: [{scale: 2}]`:                                                              "metres or scaled",
		`steps: [{flip: "both"}], resize: "pad"`:                                           "either steps, or size and resize",
		`steps: [{resize: {width: 9, height: 9, ` + resize + `}}]`:                         "at most 64 times shorter",
		`steps: [{resize: {width: 99, height: 99, fit: "crop", ` + resize + `}}]`:          "where does the smaller picture lie",
		`steps: [{resize: {width: 99, height: 99, anchor: "center", ` + resize + `}}]`:     "without fit",
		`steps: [{resize: {width: 99, height: 99, filter: "lanczos", library: "opencv"}}]`: `no "lanczos" of "opencv"`,
		`steps: [{crop: {width: 700, height: 9, anchor: "center"}}]`:                       "does not fit",
		`size: {width: 1, height: 1}, resize: "pad"`:                                       "from 1 to 4096 pixels",
		`range: null`:             "what do the pixel values 0 and 255 become",
		`layout: null`:            "do the channels come first or last",
		`colors: "grey"`:          `cannot be made "grey"`,
		`shape: [1, 3, 640, 480]`: "Rows come before columns",
		`shape: [9e15, 9e15]`:     "do not make",
		`mean: [0.5], std: [0.5]`: "each a list of length 3",
		`delay: 300`:              "256 is the most",
		`delay: 20`:               "with the frames that are kept",
		`delay: 2, history: {frames: 1, fill: "zeros"}`:         "history.newest_age",
		`history: {` + past + `}`:                               "before the reset",
		`history: {fill_value: 1, ` + past + `}`:                "pictures cannot have it",
		`history: {fill: "zeros", skip_ticks: 1, ` + past + `}`: "neither skip_ticks",
	} {
		t.Run(image, func(t *testing.T) { testkit.WantError(t, withOneCamera(t, "images: image: {"+image+"}"), want) })
	}
	testkit.WantError(t, withOneCamera(t, "cameras: top: no_reading: 1"), "it is for a depth camera")
	testkit.WantError(t, withOneCamera(t, `cameras: top: colors: "depth"`), "metres or scaled")
}
