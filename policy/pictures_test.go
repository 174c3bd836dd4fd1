package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// onePixel is a policy whose two targets are the two frames of a camera of one pixel, in each row of a chunk.
func onePixel(t *testing.T, colors, image string, setup policy.Setup) (*load.Loaded, *policy.Controller) {
	loaded := testkit.LoadText(t, fmt.Sprintf(`contract: {
		name: "pixel"
		robot: {name: "arm", base: "fixed", root: "base", motors: ["a", "b"]}
		robot: joints: {a: limits: [-999, 999], b: limits: [-999, 999]}
		joints: ["a", "b"]
		time: {control_hz: 50, tuned_hz: 50}
		actuators: {q0: 0, kp: 1, kd: 1, effort: 1e6}
		cameras: eye: {width: 1, height: 1, colors: %[1]q}
		images: frames: {camera: "eye", colors: %[1]q, shape: [1, 1, 2], history: {frames: 2, order: "oldest_first"}}
		images: frames: {%s}
		action: {output: "actions", semantics: "target", chunk: {horizon: 16, mode: "queue", replan_ticks: 6}}
		deployment: {stop: mode: "hold", guards: blend_seconds: 0}
	}`, colors, image))
	const float32Type = 1
	graph := &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{testkit.Tensor("frames", float32Type, 1, 1, 2)},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("actions", float32Type, 1, 16, 2)},
		Node: []*onnxpb.Node{{
			OpType: new("Concat"), Input: slices.Repeat([]string{"frames"}, 16), Output: []string{"actions"},
			Attribute: []*onnxpb.Attribute{{Name: new("axis"), Type: new(int32(2)), I: new(int64(1))}},
		}},
	}
	setup.Joints, setup.Signals, setup.Simulated = []string{"a", "b"}, []string{"joint_pos", "joint_vel"}, true
	setup.Cameras = []policy.Camera{{Name: "eye", Width: 1, Height: 1, Colors: policy.Colors(colors)}}
	controller, err := policy.Open(testkit.Stamp(t, loaded, testkit.Model(t, graph, nil)), setup)
	testkit.Must(t, err)
	t.Cleanup(controller.Close)
	return loaded, controller
}

func showDepth(controller *policy.Controller, metres float32) (wanted bool) {
	state := controller.State()
	clear(state.JointPos)
	clear(state.JointVel)
	if metres != 0 {
		_ = state.SetDepth("eye", []float32{metres})
	}
	return state.WantsImage("eye")
}

func TestANetworkSeesThePicturesOfEarlierTicks(t *testing.T) {
	for image, want := range map[string]struct {
		// wanted lists the steps of an episode that need a picture, and seen has the frames of each run.
		wanted []int
		seen   []float32
	}{
		`history: fill: "first_frame"`:            {[]int{0, 5, 6, 11, 12}, []float32{10, 10, 15, 16, 21, 22}},
		`history: fill: "zeros", delay: 2`:        {[]int{0, 3, 4, 9, 10}, []float32{0, 0, 13, 14, 19, 20}},
		`history: {fill: "zeros", stride: 6}`:     {[]int{0, 6, 12}, []float32{0, 10, 10, 16, 16, 22}},
		`history: fill: "before_reset", delay: 1`: {[]int{-2, -1, 0, 4, 5, 6, 10, 11, 12}, []float32{8, 9, 14, 15, 20, 21}},
	} {
		loaded, controller := onePixel(t, "depth", image, policy.Setup{})
		var wanted []int
		var seen []float32
		episode := func() {
			controller.Reset()
			wanted, seen = wanted[:0], seen[:0]
			for at := -loaded.WarmUpTicks; at <= 12; at++ {
				if showDepth(controller, float32(10+at)) {
					wanted = append(wanted, at)
				}
				step := controller.Tick
				if controller.NeedsWarmUp() {
					step = controller.WarmUp
				}
				command, err := step(policy.Timing{})
				testkit.Must(t, err)
				if at%6 == 0 {
					seen = append(seen, command.Position...)
				}
			}
		}
		allocations := testing.AllocsPerRun(2, episode)
		if !slices.Equal(wanted, want.wanted) || !slices.Equal(seen, want.seen) || allocations > 0 {
			t.Errorf("%s: wanted on %d, saw %v, %v allocations: %v", image, wanted, seen, allocations, controller.Stopped())
		}
	}
}

func TestNoFrameIsEverMadeUp(t *testing.T) {
	play := func(controller *policy.Controller, metres ...float32) (command *policy.Command, err error) {
		for _, distance := range metres {
			showDepth(controller, distance)
			command, err = controller.Tick(policy.Timing{})
		}
		return command, err
	}
	const image = `history: fill: "first_frame"`
	_, guarded := onePixel(t, "depth", image, policy.Setup{})
	_, _ = play(guarded, 1, 0, 0, 0, 0, 0)
	wantIs(t, guarded.Stopped(), policy.ErrNoPicture)
	testkit.WantError(t, guarded.State().SetImage("eye", []byte{1}), "SetDepth")

	// Without guards, a tick may be repeated with a better picture.
	_, bare := onePixel(t, "depth", image, policy.Setup{WithoutGuards: true})
	_, err := play(bare, 1, 0, 0, 0, 0, 0)
	wantIs(t, err, policy.ErrNoPicture)
	_, err = play(bare, 2, 500)
	wantIs(t, err, policy.ErrBadDepth)
	command, err := play(bare, 3)
	if err != nil || !slices.Equal(command.Position, []float32{2, 3}) {
		t.Errorf("%v: %v", command, err)
	}
	// That of an earlier tick cannot be mended.
	_, err = play(bare, 0, 0, 0, 0, 500, 4, 4)
	wantIs(t, err, policy.ErrBadDepth)
	bare.Reset()
	_, err = play(bare, 5)
	testkit.Must(t, err)
}

func TestASlowNetworkSeesThePicturesBeforeItsStart(t *testing.T) {
	loaded, controller := onePixel(t, "grey", `range: [0, 255], history: {fill: "first_frame", stride: 2}`,
		policy.Setup{SlowNetwork: true})
	r := rigFor(t, loaded, controller)
	// Every other run ends too late for the next to start on time.
	runs := 0
	r.latency = func() time.Duration {
		runs++
		return time.Duration(3+runs%2*4)*tick + ms
	}
	r.onRead = func(state *policy.State) (time.Duration, error) {
		return 0, state.SetImage("eye", []byte{byte(10 + len(r.stamps))})
	}
	_ = r.runUntil(50 * tick)
	var starts []float32
	for _, sent := range r.sent {
		older, newer := sent.Position[0], sent.Position[1]
		if !sent.Stopped && newer > 10 && !slices.Contains(starts, newer) {
			starts = append(starts, newer)
			if older != newer-2 {
				t.Errorf("the frames are of the ticks %v and %v", older-10, newer-10)
			}
		}
	}
	if len(starts) < 4 || starts[1]-starts[0] == starts[2]-starts[1] {
		t.Errorf("the network started at %v", starts)
	}
}

func TestTheTraceOfAStopForAMissingPictureReplays(t *testing.T) {
	loaded, controller := onePixel(t, "grey", `range: [0, 255], history: fill: "before_reset"`, policy.Setup{})
	r := rigFor(t, loaded, controller)
	r.onRead = func(state *policy.State) (time.Duration, error) {
		if len(r.stamps) == 11 {
			return 0, nil
		}
		return 0, state.SetImage("eye", []byte{7})
	}
	wantIs(t, r.runUntil(15*tick), policy.ErrNoPicture)
	testkit.Must(t, r.recorder.Close())
	report := replayText(t, loaded, r.trace.String(), "interpreter")
	if report.Findings != nil || report.Ticks-report.StoppedTicks != 11 {
		t.Errorf("%+v", report)
	}
}
