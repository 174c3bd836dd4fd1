package policy_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func armsSetup(loaded *load.Loaded) policy.Setup {
	return policy.Setup{Joints: loaded.Contract.PolicyJoints, Signals: []string{"joint_pos"}, Simulated: true, Cameras: []policy.Camera{
		{Name: "wrist", Width: 32, Height: 24, Colors: policy.BGR}, {Name: "spare"}, {Name: "top", Width: 50, Height: 40, Colors: policy.RGB},
	}}
}

var top, wrist = bytes.Repeat([]byte{7, 99, 200}, 50*40), bytes.Repeat([]byte{180, 3, 60}, 32*24)

func film(state *policy.State) {
	_, _ = state.SetImage("top", top), state.SetImage("wrist", wrist)
}

func openArms(t *testing.T, loaded *load.Loaded, slow bool) *policy.Controller {
	setup := armsSetup(loaded)
	setup.SlowNetwork = slow
	controller, err := policy.Open(modelOf(t, loaded), setup)
	testkit.Must(t, err)
	t.Cleanup(controller.Close)
	return controller
}

// armsRig also gives the times at which pictures were wanted.
func armsRig(t *testing.T, overlay string, latency time.Duration) (*rig, *[]time.Duration) {
	loaded, asked := testkit.Arms(t, overlay), new([]time.Duration)
	r := rigFor(t, loaded, openArms(t, loaded, latency > 0))
	r.latency = func() time.Duration { return latency }
	r.onRead = func(state *policy.State) (time.Duration, error) {
		if film(state); state.WantsImages() {
			*asked = append(*asked, r.Time/ms)
		}
		return 0, nil
	}
	return r, asked
}

func wantAsked(t *testing.T, r *rig, got *[]time.Duration, want ...time.Duration) {
	t.Helper()
	testkit.Must(t, r.recorder.Close())
	if report := replayText(t, r.loaded, r.trace.String(), "interpreter"); report.Findings != nil || !slices.Equal(*got, want) {
		t.Errorf("the network was asked at %d ms: %v", *got, report.Findings)
	}
}

func TestAQueueRunsTheNetworkOnlyWhenItIsDue(t *testing.T) {
	r, asked := armsRig(t, testkit.Queue, 0)
	r.onTick = func(policy.Stamps) {
		if len(r.stamps) == 6 {
			r.Reset()
		}
	}
	_ = r.runUntil(11 * tick)
	wantAsked(t, r, asked, 0, 80, 120, 200)
}

func TestASlowNetworkRunsBesideTheLoop(t *testing.T) {
	for overlay, want := range map[string][]time.Duration{"": {0, 60, 120, 180, 240, 300, 360}, testkit.Queue: {0, 120, 200, 280, 360}} {
		r, asked := armsRig(t, overlay, 50*ms)
		_ = r.runUntil(20 * tick)
		for i, stamps := range r.stamps[1:] {
			if stamps.Sent != time.Duration(i+3)*tick {
				t.Errorf("tick %d was sent at %v", i+1, stamps.Sent)
			}
		}
		if r.firstStop() != 20*tick {
			t.Errorf("stopped: %v", r.stops)
		}
		wantAsked(t, r, asked, want...)
	}
}

// The robot and its pictures stand still, so every chunk is the same, and a target tells its row.
func TestStaleRowsAreDropped(t *testing.T) {
	stand := func(state *policy.State) (time.Duration, error) {
		clear(state.JointPos)
		film(state)
		return 0, nil
	}
	targets := func(latency time.Duration) (all []float32) {
		r, _ := armsRig(t, `deployment: guards: blend_seconds: 0, action: chunk: {mode: "queue", replan_ticks: 8, k: null, heaviest: null}`, latency)
		r.onRead, r.onTick = stand, func(policy.Stamps) { all = append(all, r.sent[len(r.sent)-1].Position[0]) }
		_ = r.runUntil(16 * tick)
		return all
	}
	rows, late := targets(0), targets(50*ms)
	for i, row := range []int{0, 1, 2, 3, 4, 5, 6, 3, 4, 5, 6, 3} {
		if math.Abs(float64(late[i]-rows[row])) > 1e-6 || rows[row] == rows[row+1] {
			t.Fatalf("tick %d does not play row %d of %v: %v", i, row, rows[:8], late)
		}
	}
}

func TestANetworkThatIsTooSlowStopsTheRobot(t *testing.T) {
	for _, latency := range []time.Duration{150 * ms, time.Second} {
		r, _ := armsRig(t, "", latency)
		wantIs(t, r.runUntil(30*tick), policy.ErrLate)
		if r.firstStop() > 16*tick {
			t.Errorf("stopped at %v", r.firstStop())
		}
	}
}

func TestAResetDropsTheChunkThatIsOnItsWay(t *testing.T) {
	r, asked := armsRig(t, "", 50*ms)
	r.onTick = func(policy.Stamps) {
		if len(r.stamps) == 2 {
			r.Reset()
		}
	}
	_ = r.runUntil(10 * tick)
	if report := replayText(t, r.loaded, func() string { _ = r.recorder.Close(); return r.trace.String() }(), "interpreter"); report.Episodes != 2 {
		t.Errorf("%+v", report)
	}
	wantAsked(t, r, asked, 0, 60, 120, 180)
}

func TestPicturesThatStopTheRobot(t *testing.T) {
	controller := openArms(t, testkit.Arms(t, ""), false)
	for want, give := range map[error]func(*policy.State){
		nil: film,
		policy.ErrNoPicture: func(s *policy.State) {
			_ = s.SetImage("top", top)
			testkit.WantError(t, s.SetImage("wrist", top), "has 6000 bytes")
		},
		policy.ErrBadPixels: func(s *policy.State) { film(s); _ = s.SetImage("top", bytes.Repeat([]byte{0, 1, 0}, 50*40)) },
	} {
		controller.ClearStop()
		for _, fill := range []func(*policy.State){film, give} {
			clear(controller.State().JointPos)
			fill(controller.State())
			_, err := controller.Tick(policy.Timing{})
			testkit.Must(t, err)
		}
		wantIs(t, controller.Stopped(), want)
	}
}

func TestCamerasThatAreRefused(t *testing.T) {
	loaded := testkit.Arms(t, "")
	model := modelOf(t, loaded)
	for want, edit := range map[string]func(*policy.Setup){
		`needs the camera "wrist"`: func(s *policy.Setup) { s.Cameras[0].Name = "hand" },
		"gives 24 by 32 pixels":    func(s *policy.Setup) { s.Cameras[0].Width, s.Cameras[0].Height = 24, 32 },
		`gives the colors "rgb"`:   func(s *policy.Setup) { s.Cameras[0].Colors = policy.RGB },
		"this program at 30 Hz":    func(s *policy.Setup) { s.ControlHz = 30 },
		"trained with another": func(s *policy.Setup) {
			s.Fingerprint = openArms(t, testkit.Arms(t, `images: image: stack: ["wrist", "top"]`), false).Fingerprint()
		},
	} {
		setup := armsSetup(loaded)
		edit(&setup)
		_, err := policy.Open(model, setup)
		testkit.WantError(t, err, want)
	}
	slow := setup()
	slow.SlowNetwork = true
	_, err := policy.Open(modelOf(t, biped(t, "")), slow)
	testkit.WantError(t, err, "gives no chunk")
}

func TestATickWithPicturesAndAnEnsembleAllocatesNothing(t *testing.T) {
	controller := openArms(t, testkit.Arms(t, "action: chunk: horizon: 100"), false)
	if count := testing.AllocsPerRun(120, func() {
		clear(controller.State().JointPos)
		film(controller.State())
		_, _ = controller.Tick(policy.Timing{})
	}); count > 0 || controller.Stopped() != nil {
		t.Errorf("%v allocations: %v", count, controller.Stopped())
	}
}
