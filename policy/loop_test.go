package policy_test

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

const (
	publishes = "deployment: publish_hz: 1000\n"
	// strong keeps every command below the torque limit, though the rig's joints do not follow their targets.
	strong = "actuators: effort: 1e6\n"
)

func TestCommandsGoOutOnTheirDeadlines(t *testing.T) {
	r := newRig(t, publishes+strong)
	r.latency = func() time.Duration { return 2500 * time.Microsecond }
	r.onRead = func(*policy.State) (time.Duration, error) { return ms / 2, nil }
	wantIs(t, r.runUntil(time.Second), context.Canceled)
	for i, s := range r.stamps[:50] {
		due := time.Duration(i) * tick
		if want := (policy.Stamps{Due: due, Sampled: due - ms/2, Inferred: due + r.latency(), Sent: due + r.latency()}); s != want {
			t.Fatalf("tick %d: %+v", i, s)
		}
	}
	// Each tick has 19 repeats, and its own command.
	running := slices.DeleteFunc(slices.Clone(r.sent), func(s sent) bool { return s.Stopped })
	if len(running) != 1000 || r.firstStop() != time.Second {
		t.Errorf("%d commands were sent, and the stop at %v", len(running), r.firstStop())
	}
	for i, s := range running[1:] {
		if fresh := s.At%tick == r.latency(); fresh == slices.Equal(s.Position, running[i].Position) || !fresh && s.At%ms != 0 {
			t.Fatalf("at %v: %v after %v", s.At, s.Position, running[i].Position)
		}
	}
	if want := []float32{0, 0.1, 0.2, 0.3}; !slices.Equal(r.sent[0].Position, want) || r.sent[0].At != ms || r.sent[0].Kp[0] != 100 {
		t.Errorf("until the first inference, the robot is sent %+v", r.sent[0])
	}
	r.wantCleanReplay(t, engine.Interpreter)
}

func TestGuardsChangeNoHealthyTickAfterTheBlend(t *testing.T) {
	r, bare := newRig(t, strong), setup()
	_ = r.runUntil(time.Second)
	bare.WithoutGuards = true
	unguarded, err := policy.Open(modelOf(t, r.loaded), bare)
	testkit.Must(t, err)
	for i, s := range r.sent[:50] {
		sway(unguarded.State(), s.At)
		command, err := unguarded.Tick(policy.Timing{})
		if testkit.Must(t, err); slices.Equal(command.Position, s.Position) != (i >= 12) {
			t.Errorf("tick %d: %v with guards, and %v without", i, s.Position, command.Position)
		}
	}
	_, err = policy.NewLoop(unguarded, r, policy.LoopOptions{})
	testkit.WantError(t, err, "only a controller with guards")
}

func TestEachGuardLatchesTheStop(t *testing.T) {
	const onset = 405 * ms
	errBus, nan := errors.New("bus error"), float32(math.NaN())
	from := func(change func(*policy.State) (time.Duration, error)) func(*rig) {
		return func(r *rig) {
			r.onRead = func(state *policy.State) (time.Duration, error) {
				if r.Time < onset || r.Time > 500*ms {
					return 0, nil
				}
				return change(state)
			}
		}
	}
	reading := func(change func(*policy.State)) func(*rig) {
		return from(func(state *policy.State) (time.Duration, error) { change(state); return 0, nil })
	}
	// late gives something to do once, on the first chance from the onset.
	late := func(r *rig, do func() error) func() error {
		done := false
		return func() error {
			if done || r.Time < onset {
				return nil
			}
			done = true
			return do()
		}
	}
	slow := func(latency time.Duration) func(*rig) {
		return func(r *rig) {
			r.latency = func() time.Duration { return map[bool]time.Duration{true: latency}[r.Time > onset] }
		}
	}
	for name, c := range map[string]struct {
		arrange func(*rig)
		reason  error
		text    string
		at      time.Duration
	}{
		"stale state":      {from(func(*policy.State) (time.Duration, error) { return 101 * ms, nil }), policy.ErrStale, "not within 0.1 s", onset},
		"NaN position":     {reading(func(s *policy.State) { s.JointPos[1] = nan }), policy.ErrNotFinite, "joint_pos", onset},
		"NaN velocity":     {reading(func(s *policy.State) { s.JointVel[1] = nan }), policy.ErrNotFinite, "joint_vel", onset},
		"no quaternion":    {reading(func(s *policy.State) { clear(s.RootQuat) }), policy.ErrNotUnit, "root_quat", onset},
		"tilt":             {reading(func(s *policy.State) { copy(s.RootQuat, []float32{0.9, 0, 0.436, 0}) }), policy.ErrTilted, "45 degrees", onset},
		"degrees":          {reading(func(s *policy.State) { s.JointPos[3] = 17 }), policy.ErrOutOfRange, `at "right_knee"`, onset},
		"runaway target":   {reading(func(s *policy.State) { s.Command[0] = 1e5 }), policy.ErrOutOfRange, "position target", 420 * ms},
		"read error":       {from(func(*policy.State) (time.Duration, error) { return 0, errBus }), errBus, "could not be read", onset},
		"panic in Read":    {reading(func(s *policy.State) { s.JointPos[9] = 0 }), policy.ErrPanic, "index out of range", onset},
		"write error":      {func(r *rig) { r.onWrite = late(r, func() error { return errBus }) }, errBus, "could not be written", onset},
		"panic in Write":   {func(r *rig) { r.onWrite = late(r, func() error { panic("oops") }) }, policy.ErrPanic, "oops", onset},
		"the caller":       {func(r *rig) { r.onWrite = late(r, func() error { r.Stop(errBus); return nil }) }, errBus, "bus error", onset + ms},
		"a slow network":   {slow(25 * ms), policy.ErrLate, "reached 3", 480 * ms},
		"a hung network":   {slow(time.Hour), policy.ErrLate, "reached 3", 480 * ms},
		"a frozen process": {func(r *rig) { r.onWrite = late(r, func() error { r.Time += 100 * ms; return nil }) }, policy.ErrLate, "reached 3", onset + 100*ms},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, publishes)
			c.arrange(r)
			wantIs(t, r.runUntil(time.Second), context.Canceled)
			if len(r.stops) != 1 || r.stops[0].Error() != r.Stopped().Error() || r.firstStop() != c.at {
				t.Fatalf("stopped at %v, for %v", r.firstStop(), r.stops)
			}
			wantIs(t, r.Stopped(), c.reason)
			testkit.WantError(t, r.Stopped(), c.text)
			stopped := slices.DeleteFunc(r.sent, func(s sent) bool { return s.At <= c.at })
			if len(stopped) < 490 || slices.ContainsFunc(stopped, func(s sent) bool { return !s.Stopped || slices.Max(s.Kp) != 0 || slices.Min(s.Kd) != 3 }) {
				t.Errorf("the %d later commands are not all the stop", len(stopped))
			}
			if report := r.wantCleanReplay(t, engine.Interpreter); !strings.Contains(report.FirstStop.Reason, c.text) {
				t.Errorf("the trace says %q", report.FirstStop.Reason)
			}
		})
	}
}

func TestANetworkThatFails(t *testing.T) {
	errDevice := errors.New("device lost")
	for reason, fail := range map[error]func(*policy.Controller) error{
		errDevice:           func(*policy.Controller) error { return errDevice },
		policy.ErrPanic:     func(*policy.Controller) error { panic("oops") },
		policy.ErrNotFinite: func(c *policy.Controller) error { c.Output("actions")[2] = float32(math.Inf(1)); return nil },
	} {
		r, runs := newRig(t, ""), 0
		r.controller.WrapNetwork(func(run func() error) error {
			if runs++; run() == nil && runs == 5 {
				return fail(r.controller)
			}
			return nil
		})
		if wantIs(t, r.runUntil(time.Second), reason); r.firstStop() != 4*tick || runs != 5 {
			t.Errorf("%v: stopped at %v, after %d runs", reason, r.firstStop(), runs)
		}
		r.wantCleanReplay(t, engine.Interpreter)
	}
}

func TestASignalThatIsNotFilledInStopsTheRobot(t *testing.T) {
	controller := open(t, biped(t, ""))
	state := controller.State()
	// The controller's own slice stays NaN.
	state.JointVel = make([]float32, 4)
	sway(state, 0)
	command, err := controller.Tick(policy.Timing{})
	if testkit.WantError(t, controller.Stopped(), "signal joint_vel is not finite"); err != nil || !command.Stopped {
		t.Errorf("got %+v, %v", command, err)
	}
	controller.ClearStop()
	sway(controller.State(), 0)
	for _, stops := range []bool{false, true} {
		if command, err := controller.Tick(policy.Timing{}); err != nil || command.Stopped != stops {
			t.Errorf("a state serves one tick, but got %+v, %v", command, err)
		}
	}
}

func TestOneLateTickIsNoReasonToStopOrToRush(t *testing.T) {
	r := newRig(t, "")
	r.latency = func() time.Duration { return map[bool]time.Duration{true: 45 * ms}[r.Time == 5*tick] }
	_ = r.runUntil(time.Second)
	var began []time.Duration
	for _, s := range r.stamps[4:8] {
		began = append(began, s.Sampled)
	}
	if diff := cmp.Diff([]time.Duration{80 * ms, 100 * ms, 145 * ms, 160 * ms}, began); diff != "" || r.firstStop() != time.Second {
		t.Errorf("stopped at %v\n%s", r.firstStop(), diff)
	}
	r.wantCleanReplay(t, engine.Interpreter)
}

func TestAPanicInTheLoopItselfSendsTheStop(t *testing.T) {
	r := newRig(t, "")
	r.onTick = func(s policy.Stamps) {
		if s.Due > 0 {
			panic("oops")
		}
	}
	if wantIs(t, r.runUntil(time.Second), policy.ErrPanic); r.firstStop() != tick {
		t.Errorf("stopped at %v", r.firstStop())
	}
	r.wantCleanReplay(t, engine.Interpreter)
}

// afresh gives what a new controller sends from a time on.
func afresh(t *testing.T, overlay string, from, until time.Duration) []sent {
	r := newRig(t, overlay)
	r.Time = from
	_ = r.runUntil(until)
	return r.sent
}

func TestANewEpisodeHasNothingOfTheLast(t *testing.T) {
	const filtered = "deployment: {publish_hz: 200, publish_ema: 0.3}\n"
	const other = filtered + "time: {control_hz: 25, tuned_hz: 25, simulators: null}, recurrent: null, action: scale: 0.1"
	for name, c := range map[string]struct {
		overlay string
		at400ms func(*rig)
	}{
		"reset":  {filtered, func(r *rig) { r.Reset() }},
		"switch": {other, func(r *rig) { testkit.Must(t, r.Switch(open(t, biped(t, other)))) }},
		"switch to a used controller": {other, func(r *rig) {
			used := open(t, biped(t, other))
			sway(used.State(), 0)
			_, _ = used.Tick(policy.Timing{})
			testkit.Must(t, r.Switch(used))
		}},
	} {
		r := newRig(t, filtered)
		r.onTick = func(s policy.Stamps) {
			if s.Due == 400*ms {
				c.at400ms(r)
			}
		}
		_ = r.runUntil(time.Second)
		if diff := cmp.Diff(afresh(t, c.overlay, 420*ms, time.Second), slices.DeleteFunc(r.sent, func(s sent) bool { return s.At < 420*ms })); diff != "" {
			t.Errorf("%s (-afresh +got):\n%s", name, diff)
		}
	}
}

func TestOnlyClearingEndsAStop(t *testing.T) {
	r := newRig(t, "")
	r.onTick = func(s policy.Stamps) {
		switch s.Due {
		case 1 * tick:
			r.ClearStop() // which must not wait for the stop to come
		case 5 * tick:
			r.Stop(nil)
		case 8 * tick:
			r.Reset()
			testkit.Must(t, r.Switch(r.controller))
		case 10 * tick:
			r.ClearStop()
			r.Stop(nil)
		case 20 * tick:
			r.ClearStop()
		}
	}
	_ = r.runUntil(time.Second)
	for _, s := range r.sent {
		if s.Stopped != (s.At > 5*tick && s.At <= 20*tick || s.At == time.Second) {
			t.Errorf("at %v: %+v", s.At, s)
		}
	}
	if diff := cmp.Diff(afresh(t, "", 21*tick, time.Second), slices.DeleteFunc(r.sent, func(s sent) bool { return s.At < 21*tick })); diff != "" {
		t.Errorf("(-afresh +got):\n%s", diff)
	}
	// The end of a run is a stop like any other.
	r.sent = nil
	if _ = r.runUntil(2 * time.Second); slices.ContainsFunc(r.sent, func(s sent) bool { return !s.Stopped }) {
		t.Error("a second run moves a robot whose stop was not cleared")
	}
	r.ClearStop()
	if _ = r.runUntil(3 * time.Second); r.sent[len(r.sent)-10].Stopped {
		t.Error("a third run does not move it once it is")
	}
	r.wantCleanReplay(t, engine.Interpreter)
}

func TestASwitchIsBetweenControllersOfOneRobot(t *testing.T) {
	r, simulated := newRig(t, ""), setup()
	simulated.Simulated = true
	other, err := policy.Open(modelOf(t, r.loaded), simulated)
	testkit.Must(t, err)
	testkit.WantError(t, r.Switch(other), "another robot")
	for _, overlay := range []string{"sign: left_hip: -1", "zero: left_hip: 0", `mounts: imu: {body: "pelvis", rpy: [0, 0, 3]}`} {
		testkit.WantError(t, r.Switch(open(t, biped(t, "deployment: "+overlay))), "not this robot's")
	}
}

func TestAnArmIsHeldWhenANewEpisodeStartsBadly(t *testing.T) {
	const gripping = `deployment: stop: mode: {left_knee: "grip", otherwise: "hold"}`
	for name, begin := range map[string]func(*rig){
		"reset":  func(r *rig) { r.Reset() },
		"switch": func(r *rig) { testkit.Must(t, r.Switch(open(t, biped(t, gripping)))) },
	} {
		r := newRig(t, gripping)
		r.onRead = func(*policy.State) (time.Duration, error) { return r.Time / (21 * tick) * time.Second, nil }
		r.onTick = func(s policy.Stamps) {
			if r.ClearStop(); s.Due == 20*tick {
				begin(r)
			}
		}
		_ = r.runUntil(30 * tick)
		state := r.controller.State()
		sway(state, 20*tick)
		want := slices.Clone(state.JointPos)
		if want[1] = r.sent[20].Position[1]; len(r.sent) < 30 || slices.ContainsFunc(r.sent[21:], func(s sent) bool { return !s.Stopped || !slices.Equal(s.Position, want) }) {
			t.Errorf("%s: want %v, got %+v", name, want, r.sent[21:])
		}
	}
}

func TestAnOperatorsStopIsNotClearedWithAGuards(t *testing.T) {
	r, errButton := newRig(t, ""), errors.New("button")
	r.onRead = func(*policy.State) (time.Duration, error) {
		return map[bool]time.Duration{true: time.Second}[r.Time == 5*tick], nil
	}
	r.onTick = func(s policy.Stamps) {
		if s.Due == 6*tick {
			r.Stop(errButton)
		} else if s.Due > 8*tick && errors.Is(r.Stopped(), policy.ErrStale) {
			r.ClearStop()
		}
	}
	if wantIs(t, r.runUntil(time.Second), errButton); len(r.stops) != 2 || slices.ContainsFunc(r.sent[5:], func(s sent) bool { return !s.Stopped }) {
		t.Errorf("the robot moved again, after %v", r.stops)
	}
	if r.wantCleanReplay(t, engine.Interpreter); !strings.Contains(r.trace.String(), "button (it was stopped already: the state is stale") {
		t.Error("the trace lacks the second reason")
	}
}

func TestAParallelAnkleFollowsFreshState(t *testing.T) {
	r := newRig(t, publishes+`deployment: guards: blend_seconds: 0
		action: command: {position: left_knee: "target - fresh.joint_pos"}`)
	_ = r.runUntil(tick)
	state := r.controller.State()
	for _, s := range r.sent[:20] {
		if sway(state, s.At); math.Abs(float64(s.Position[1]+state.JointPos[1]-r.sent[0].Position[1]-0.1)) > 1e-6 {
			t.Errorf("at %v: %v", s.At, s.Position)
		}
	}
}

type counter struct {
	*policy.SimulatedClock
	writes int
}

func (c *counter) Read(state *policy.State) (time.Duration, error) {
	sway(state, c.Time)
	return 0, nil
}
func (c *counter) Write(*policy.Command) error { c.writes++; return nil }

func TestAMillionTicks(t *testing.T) {
	// No whole number of nanoseconds is a tick at this rate.
	const ticks, settled, hz = 1_000_000, 10_000, 30
	controller, robot := open(t, biped(t, "time: {control_hz: 30, tuned_hz: 30, simulators: null}, deployment: publish_hz: 60")), &counter{SimulatedClock: &policy.SimulatedClock{}}
	recorder, err := controller.Record(io.Discard)
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var before, after runtime.MemStats
	var goroutines [2]int
	count := int64(0)
	loop, err := policy.NewLoop(controller, robot, policy.LoopOptions{Clock: robot, OnTick: func(s policy.Stamps) {
		if drift := s.Sent.Nanoseconds()*hz - count*1e9; count < ticks && (drift < 0 || drift >= hz) {
			t.Fatalf("tick %d is at %v", count, s.Sent)
		}
		switch count++; count {
		case settled:
			runtime.GC()
			runtime.ReadMemStats(&before)
			goroutines[0] = runtime.NumGoroutine()
		case ticks:
			runtime.ReadMemStats(&after)
			goroutines[1] = runtime.NumGoroutine()
			cancel()
		}
	}})
	testkit.Must(t, err)
	if reason := loop.Run(ctx); reason.Error() != context.Canceled.Error() || robot.writes < 2*ticks-1 {
		t.Errorf("%d commands were sent: %v", robot.writes, reason)
	}
	_ = recorder.Close() // it need not keep up with a clock that never waits
	// The runtime itself takes a few objects to park a goroutine or start a thread.
	allocations := after.Mallocs - before.Mallocs
	t.Logf("%d allocations, %d bytes", allocations, after.TotalAlloc-before.TotalAlloc)
	if allocations > 500 || goroutines[1] > goroutines[0] {
		t.Errorf("%d allocations in %d ticks, and the goroutines went from %v", allocations, ticks, goroutines)
	}
}

func TestAStepDoesNotAllocate(t *testing.T) {
	controller := open(t, biped(t, "deployment: {publish_hz: 200, publish_ema: 0.3}"))
	step := func() {
		sway(controller.State(), 0)
		_, _ = controller.Tick(policy.Timing{})
		sway(controller.State(), 0)
		_, _ = controller.Publish(policy.Timing{})
		controller.Reset()
	}
	running := testing.AllocsPerRun(100, step)
	testkit.Must(t, controller.Stopped())
	_, _ = controller.Stop(nil)
	if stopped := testing.AllocsPerRun(100, step); running+stopped > 0 {
		t.Errorf("%g allocations while running, and %g while stopped", running, stopped)
	}
}

// TestEveryMethodFromOtherGoroutines is for the race detector, and runs on the system's clock.
func TestEveryMethodFromOtherGoroutines(t *testing.T) {
	loaded, robot := biped(t, publishes+"time: {control_hz: 500, tuned_hz: 500, simulators: null}"), &counter{SimulatedClock: &policy.SimulatedClock{}}
	controllers := []*policy.Controller{open(t, loaded), open(t, loaded)}
	var text strings.Builder
	recorder, err := controllers[0].Record(&text)
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ticks := 0
	loop, err := policy.NewLoop(controllers[0], robot, policy.LoopOptions{OnTick: func(policy.Stamps) {
		if ticks++; ticks == 300 {
			cancel()
		}
	}})
	testkit.Must(t, err)
	var others sync.WaitGroup
	for i, call := range []func(int){
		func(int) { loop.ClearStop() }, func(int) { _ = loop.Stopped() }, func(int) { loop.Reset() },
		func(n int) { _ = loop.Switch(controllers[n%2]) }, func(int) { loop.Stop(nil) },
	} {
		others.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				time.Sleep(time.Duration(1+i*i*3) * ms)
				call(n)
			}
		})
	}
	wantIs(t, loop.Run(ctx), context.Canceled)
	others.Wait()
	testkit.Must(t, recorder.Close())
	for _, f := range replayText(t, loaded, text.String(), engine.Interpreter).Findings {
		if f.Kind != "rate" { // which depends on the machine's load
			t.Error(f)
		}
	}
}
