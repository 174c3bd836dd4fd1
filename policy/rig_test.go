package policy_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const tick, ms = 20 * time.Millisecond, time.Millisecond

// biped is the starter with a stop and every sort of state, and an overlay on that.
func biped(t testing.TB, overlay string) *load.Loaded {
	base := testkit.WriteFile(t, "base.cue", testkit.Starter(t, "training: gamma: 0.99", `
		deployment: {stop: {mode: "damp", kd: 3}, sign: right_knee: -1, zero: left_hip: 0.1, guards: start: "none"}
		inputs: obs: history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "first_frame"}
		inputs: clock: terms: [{name: "phase", formula: "sin(time)"}]
		recurrent: memory: {from: "next_memory", shape: [1, 3]}
		action: ema: 0.5`))
	return testkit.LoadText(t, "extends: \""+base+"\"\ncontract: {"+overlay+"\n}")
}

func modelOf(t testing.TB, loaded *load.Loaded) string {
	return testkit.Stamp(t, loaded, testkit.Model(t, testkit.Perceptron(loaded, "Relu", 8), nil))
}

func setup() policy.Setup {
	return policy.Setup{
		Joints: []string{"left_hip", "left_knee", "right_hip", "right_knee"}, Quaternion: policy.WXYZ,
		Signals: []string{"joint_pos", "joint_vel", "root_quat", "root_ang_vel", "command"},
	}
}

func open(t testing.TB, loaded *load.Loaded) *policy.Controller {
	controller, err := policy.Open(modelOf(t, loaded), setup())
	testkit.Must(t, err)
	t.Cleanup(controller.Close)
	return controller
}

// sway fills in a state that depends only on the time.
func sway(state *policy.State, now time.Duration) {
	wave := float32(math.Sin(7 * now.Seconds()))
	for i := range state.JointPos {
		state.JointPos[i], state.JointVel[i] = 0.1*float32(i)+0.1*wave, wave
	}
	copy(state.RootQuat, []float32{1, 0.05 * wave, 0, 0})
	copy(state.RootAngVel, []float32{wave, 0, 0})
	copy(state.Command, []float32{0.5, 0, 0})
}

type sent struct {
	At               time.Duration
	Position, Kp, Kd []float32
	Stopped          bool
}

// rig is a robot and its clock, on which the network takes a set time.
type rig struct {
	policy.SimulatedClock
	*policy.Loop
	loaded     *load.Loaded
	controller *policy.Controller

	latency  func() time.Duration
	finishes *time.Duration
	onRead   func(*policy.State) (time.Duration, error)
	onWrite  func() error
	onTick   func(policy.Stamps)
	sent     []sent
	stamps   []policy.Stamps
	stops    []error
	recorder *policy.Recorder
	trace    bytes.Buffer
	end      context.CancelFunc
	last     time.Duration
}

func newRig(t *testing.T, overlay string) *rig {
	loaded := biped(t, overlay)
	return rigFor(t, loaded, open(t, loaded))
}

func rigFor(t *testing.T, loaded *load.Loaded, controller *policy.Controller) *rig {
	r := &rig{loaded: loaded, controller: controller}
	var err error
	r.recorder, err = r.controller.Record(&r.trace)
	testkit.Must(t, err)
	r.Loop, err = policy.NewLoop(r.controller, r, policy.LoopOptions{Clock: r, OnStop: func(reason error) { r.stops = append(r.stops, reason) }, OnTick: func(s policy.Stamps) {
		if r.stamps = append(r.stamps, s); r.onTick != nil {
			r.onTick(s)
		}
	}})
	testkit.Must(t, err)
	return r
}

func (r *rig) Wait(until time.Duration, done <-chan struct{}) bool {
	if done != nil && r.finishes == nil {
		if r.finishes = new(r.Time); r.latency != nil {
			*r.finishes += r.latency()
		}
	}
	if done != nil && *r.finishes <= max(until, r.Time) {
		r.Time, r.finishes = max(r.Time, *r.finishes), nil
		return r.SimulatedClock.Wait(until, done)
	}
	if r.SimulatedClock.Wait(until, nil); r.Time >= r.last {
		r.end()
	}
	return false
}

func (r *rig) Read(state *policy.State) (time.Duration, error) {
	if sway(state, r.Time); r.onRead != nil {
		return r.onRead(state)
	}
	return 0, nil
}

func (r *rig) Write(command *policy.Command) error {
	r.sent = append(r.sent, sent{r.Time, slices.Clone(command.Position), slices.Clone(command.Kp), slices.Clone(command.Kd), command.Stopped})
	if r.onWrite != nil {
		return r.onWrite()
	}
	return nil
}

// runUntil returns what Run does.
func (r *rig) runUntil(last time.Duration) error {
	var ctx context.Context
	ctx, r.end = context.WithCancel(context.Background())
	defer r.end()
	r.last = last
	return r.Run(ctx)
}

func (r *rig) firstStop() time.Duration {
	return r.sent[slices.IndexFunc(r.sent, func(s sent) bool { return s.Stopped })].At
}

func replayText(t *testing.T, loaded *load.Loaded, text, via string) *testkit.Replayed {
	t.Helper()
	return testkit.Replay(t, loaded.Files[0], testkit.WriteFile(t, "run.jsonl", text), "--via", via)
}

func (r *rig) wantCleanReplay(t *testing.T, via string) *testkit.Replayed {
	t.Helper()
	testkit.Must(t, r.recorder.Close())
	report := replayText(t, r.loaded, r.trace.String(), via)
	if report.Findings != nil || report.Ticks != len(r.stamps) || report.Gaps != nil {
		t.Fatalf("%d ticks were run: %v\n%+v", len(r.stamps), report.Findings, report)
	}
	return report
}

func wantIs(t *testing.T, err, sentinel error) {
	t.Helper()
	if !errors.Is(err, sentinel) {
		t.Errorf("got %v, want %v", err, sentinel)
	}
}
