package motion_test

import (
	"math"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/testkit"
)

// walkerWith is a contract that reads a knee and the root's velocity.
func walkerWith(t *testing.T, playback string) *motion.Target {
	loaded := testkit.LoadText(t, testkit.Starter(t, "training: gamma: 0.99", `
		robot: anchor: "pelvis"
		time: future_steps: [0]
		inputs: ahead: terms: [{name: "all", formula: "vec(ref.joint_vel.left_knee, ref.anchor_lin_vel)"}]
		playback: {`+playback+"}"))
	return motion.NewTarget(loaded.Contract, loaded.ClipColumns())
}

const walkerColumns = "left_knee,root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz"

func stride(t float64) []float64 { return []float64{t, 2 * t, 0, 0.7, 1, 0, 0, 0} }

func TestALapLastsAsTheContractSaysAndItsSeamGivesNoSpike(t *testing.T) {
	for _, c := range []struct {
		lastFrame      string
		frames, ticks  int
		speed          float64
		notesItsLength bool
	}{
		{"same_as_first", 31, 50, 1, false},
		{"before_first", 30, 50, 1, false},
		{"before_first", 31, 52, 31.0 / 30 * 50 / 52, true},
	} {
		target := walkerWith(t, `loop: {last_frame: "`+c.lastFrame+`", travel: "jump_back"}`)
		clip, err := resample(table(walkerColumns, c.frames, 30, stride), fifty, motion.Facts{}, target)
		testkit.Must(t, err)
		notes := strings.Join(clip.Notes, "\n")
		if clip.Frames != c.ticks+1 || strings.Contains(notes, "of its speed") != c.notesItsLength ||
			!strings.Contains(notes, "left_knee jumps by 1") {
			t.Errorf("%+v: %d frames, and the notes %q", c, clip.Frames, notes)
		}
		wantColumn(t, clip, "pelvis_x", 1e-5, func(t float64) float64 { return 2 * c.speed * t })
		wantColumn(t, clip, "pelvis_vx", 1e-5, func(float64) float64 { return 2 * c.speed })
		wantColumn(t, clip, "left_knee_vel", 1e-5, func(float64) float64 { return c.speed })

		// What has been prepared once has its whole lap already.
		again, err := resample(string(clip.CSV()), fifty, motion.Facts{}, target)
		if err != nil || again.Frames != clip.Frames {
			t.Errorf("%+v: resampled again, it has %d frames: %v", c, again.Frames, err)
		}
	}
	target := walkerWith(t, `loop: {last_frame: "before_first", travel: "go_on"}`)
	_, err := resample(table(walkerColumns, 1, 30, stride), fifty, motion.Facts{Hz: fifty}, target)
	testkit.WantError(t, err, "a loop needs at least two")
}

func TestVelocitiesAtTheClipsOwnRate(t *testing.T) {
	// The knee's differences at 25 Hz are 1, 3 and 5.
	knee := func(t float64) []float64 { return append([]float64{25 * t * t}, stride(t)[1:]...) }
	for rule, want := range map[string][]float64{
		`difference: "forward", between_frames: "held"`:                                            {1, 1, 3, 3, 5, 5, 5},
		`difference: "backward", between_frames: "interpolated"`:                                   {1, 1, 1, 2, 3, 4, 5},
		`difference: "central", between_frames: "held"`:                                            {1, 1, 2, 2, 4, 4, 5},
		`difference: "forward", between_frames: "held", average_frames: 3, beyond_ends: "zeros"`:   {4. / 3, 4. / 3, 3, 3, 13. / 3, 13. / 3, 10. / 3},
		`difference: "forward", between_frames: "held", average_frames: 3, beyond_ends: "nearest"`: {5. / 3, 5. / 3, 3, 3, 13. / 3, 13. / 3, 5},
	} {
		clip, err := resample(table(walkerColumns, 4, 25, knee), fifty, motion.Facts{}, walkerWith(t, "velocities: {"+rule+"}"))
		testkit.Must(t, err)
		wantColumn(t, clip, "left_knee_vel", 1e-9, func(t float64) float64 { return want[int(math.Round(50*t))] })
	}
}

func TestStoredVelocitiesServeWithoutAPosition(t *testing.T) {
	text := table(strings.NewReplacer("_x", "_vx", "_y", "_vy", "_z", "_vz").Replace(walkerColumns), 4, 25, stride)
	clip, err := resample(text, fifty, motion.Facts{}, walkerWith(t, ""))
	testkit.Must(t, err)
	wantColumn(t, clip, "pelvis_vx", 1e-9, func(t float64) float64 { return 2 * t })
}
