package policy_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

const loopingTracker = `
	robot: anchor: "pelvis"
	time: future_steps: [1]
	signals: "ref.wind": {type: "vector", frame: "world", unit: "m/s", source: "given"}
	inputs: ahead: terms: [{name: "pose", formula: "vec(ref.wind, ref.anchor_lin_vel, rpy(ref.anchor_quat)[0:2])"}]
	playback: loop: {last_frame: "same_as_first", travel: "go_on_turning"}`

// northwards faces +y and walks along it at 1 m/s, leaning forward by 60 degrees.
const northwards = `t,root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz
0,0,0,0.7,0.612372,-0.353553,0.353553,0.612372
0.1,0,0.1,0.7,0.612372,-0.353553,0.353553,0.612372
`

func TestALoopNeverEndsAndTurnsTheRobotsOwnSignal(t *testing.T) {
	loaded, withClip := biped(t, loopingTracker), setup()
	withClip.Clip = testkit.WriteFile(t, "clip.csv", northwards)
	withClip.Signals = append(withClip.Signals, "ref.wind")
	controller, err := policy.Open(modelOf(t, loaded), withClip)
	testkit.Must(t, err)
	leaning := []float32{0.866025, 0, 0.5, 0}
	step := func(rootQuat []float32) {
		sway(controller.State(), 0)
		copy(controller.State().RootQuat, rootQuat)
		copy(controller.State().Signal("ref.wind"), []float32{0, 2, 0})
		_, _ = controller.Tick(policy.Timing{})
	}
	if allocations := testing.AllocsPerRun(12, func() { step(leaning) }); allocations > 0 || controller.ClipEnded() {
		t.Errorf("%g allocations, and ended is %v", allocations, controller.ClipEnded())
	}
	// The tilt is measured from the reference's, in every lap.
	testkit.Must(t, controller.Stopped())

	var text strings.Builder
	controller.Reset()
	recorder, err := controller.Record(&text)
	testkit.Must(t, err)
	for range 7 {
		step(leaning)
	}
	step([]float32{1, 0, 0, 0})
	testkit.WantError(t, controller.Stopped(), "from its reference")
	testkit.Must(t, recorder.Close())

	reader, err := trace.NewReader(strings.NewReader(text.String()), "trace")
	testkit.Must(t, err)
	for range 7 {
		line, err := reader.Next()
		testkit.Must(t, err)
		got, _ := line.Numbers("inputs", "ahead")
		if diff := cmp.Diff([]float64{2, 0, 0, 1, 0, 0, 0, math.Pi / 3}, got, cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Fatalf("tick %d (-want +got):\n%s", line.Index, diff)
		}
	}
	if report := replayText(t, loaded, text.String(), "interpreter"); report.Findings != nil {
		t.Error(report.Findings)
	}
}

func TestAClipThatCouldNotBeAlignedIsNotObserved(t *testing.T) {
	// Only the reset tick reads the robot's orientation, so on the others Observe does not check it.
	loaded := testkit.LoadText(t, "extends: \""+testkit.WriteFile(t, "base.cue", testkit.Starter(t))+`"
		contract: {
			robot: anchor: "pelvis"
			time: future_steps: [1]
			inputs: obs: terms: [{name: "all", formula: "vec(ref.anchor_lin_vel, select(tick < 1, yaw(root_quat), 0))"}]
		}`)
	withClip := setup()
	withClip.Clip, withClip.WithoutGuards = testkit.WriteFile(t, "clip.csv", northwards), true
	controller, err := policy.Open(modelOf(t, loaded), withClip)
	testkit.Must(t, err)
	sway(controller.State(), 0)
	_, err = controller.Tick(policy.Timing{})
	testkit.Must(t, err)
	_, err = controller.Tick(policy.Timing{})
	testkit.WantError(t, err, "is not finite")
}
