package policy_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// arm holds its pose, and is strong enough that the torque limit could not hide an old one.
const arm = strong + `deployment: stop: {mode: "hold", kd: null}` + "\n"

const before, after = 0.5, -0.75

// sinks has the robot stand at one position until a time, and at another from then on. A read may fail, or give NaN.
func sinks(r *rig, at time.Duration, spoil func(*policy.State) error) {
	r.onRead = func(state *policy.State) (time.Duration, error) {
		position := float32(before)
		if r.Time >= at {
			position = after
		}
		copy(state.JointPos, slices.Repeat([]float32{position}, 4))
		clear(state.JointVel)
		if spoil != nil {
			return 0, spoil(state)
		}
		return 0, nil
	}
}

func wantHeldFrom(t *testing.T, r *rig, from time.Duration) {
	t.Helper()
	later := slices.DeleteFunc(slices.Clone(r.sent), func(s sent) bool { return s.At < from })
	if len(later) == 0 {
		t.Error("nothing was sent")
	}
	for _, s := range later {
		if !s.Stopped || !slices.Equal(s.Position, []float32{after, after, after, after}) {
			t.Fatalf("the robot is at %v, and was sent %+v", after, s)
		}
	}
}

func TestAfterAStallTheStopHoldsTheNewPose(t *testing.T) {
	const onset, back = 10 * tick, 10*tick + 2*time.Second
	errBus := errors.New("bus error")
	stallAfterTick := func(r *rig, then func()) {
		r.onTick = func(s policy.Stamps) {
			if s.Due == onset {
				r.Time = back
				then()
			}
		}
	}
	for name, arrange := range map[string]func(*rig){
		"between ticks":            func(r *rig) { stallAfterTick(r, func() {}) },
		"with the operator's stop": func(r *rig) { stallAfterTick(r, func() { r.Stop(nil) }) },
		"with the end of the run":  func(r *rig) { stallAfterTick(r, func() { r.end() }) },
		"while stopped": func(r *rig) {
			r.Stop(nil)
			stallAfterTick(r, func() {})
		},
		"in a read that then fails": func(r *rig) {
			sinks(r, back, func(*policy.State) error {
				if r.Time == onset {
					r.Time = back
					return errBus
				}
				return nil
			})
		},
		"in a read between ticks": func(r *rig) {
			sinks(r, onset+ms, func(*policy.State) error {
				if r.Time == onset+ms {
					r.Time = back
				}
				return nil
			})
		},
		"with bad readings at first": func(r *rig) {
			stallAfterTick(r, func() {})
			sinks(r, back, func(state *policy.State) error {
				if r.Time >= back && r.Time < back+5*tick {
					state.JointPos[0] = float32(math.NaN())
				}
				return nil
			})
		},
		"of the bus alone": func(r *rig) {
			sinks(r, back, nil)
			r.onWrite = func() error {
				if r.Time >= onset && r.Time < back {
					return errBus
				}
				return nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, arm+publishes)
			sinks(r, back, nil)
			arrange(r)
			_ = r.runUntil(back + time.Second)
			wantHeldFrom(t, r, back)
			testkit.Must(t, r.recorder.Close())
			if findings := replayText(t, r.loaded, r.trace.String(), engine.Interpreter).Findings; findings != nil {
				t.Error(findings)
			}
		})
	}
}

func TestASecondRunHoldsTheNewPose(t *testing.T) {
	for name, between := range map[string]func(*rig){
		"stopped": func(*rig) {},
		"cleared, with a bad first reading": func(r *rig) {
			r.ClearStop()
			sinks(r, time.Minute, func(state *policy.State) error {
				if r.Time == time.Minute {
					state.JointPos[0] = float32(math.NaN())
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, arm)
			sinks(r, time.Minute, nil)
			_ = r.runUntil(time.Second)
			r.Time = time.Minute
			between(r)
			_ = r.runUntil(time.Minute + time.Second)
			wantHeldFrom(t, r, time.Minute)
			r.wantCleanReplay(t, engine.Interpreter)
		})
	}
}

func TestASwitchKeepsTheStop(t *testing.T) {
	r := newRig(t, "")
	for overlay, want := range map[string]string{
		arm:                        `"left_hip" has hold, and not damp`,
		`deployment: stop: kd: 30`: "another stop",
	} {
		testkit.WantError(t, r.Switch(open(t, biped(t, overlay))), want)
	}
	testkit.Must(t, r.Switch(open(t, biped(t, "deployment: guards: tilt_degrees: 60"))))

	const channel = `action: channels: goal: "target", deployment: stop: channels: goal: `
	r = newRig(t, channel+`"last"`)
	testkit.WantError(t, r.Switch(open(t, biped(t, channel+`"zeros"`))), `the channel "goal"`)
}

func TestEveryCommandIsWithinTheEffortAtTheNewestReading(t *testing.T) {
	const effort = 4
	const weak = publishes + "actuators: effort: 4\n"
	for name, overlay := range map[string]string{"damp": weak, "hold": weak + `deployment: {stop: {mode: "hold", kd: null}, publish_ema: 0.3}`} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, overlay)
			r.latency = func() time.Duration { return 2500 * time.Microsecond }
			var q, dq []float32
			r.onRead = func(state *policy.State) (time.Duration, error) {
				state.JointVel[1] *= 5
				q, dq = slices.Clone(state.JointPos), slices.Clone(state.JointVel)
				if r.Time == 600*ms {
					state.RootQuat[0] = 0
				}
				return 0, nil
			}
			saturated := 0
			r.onWrite = func() error {
				s := r.sent[len(r.sent)-1]
				for i := 0; i < len(q) && r.Time < time.Second; i++ {
					torque := math.Abs(float64(s.Kp[i]*(s.Position[i]-q[i]) - s.Kd[i]*dq[i]))
					if torque > effort+1e-4 {
						t.Fatalf("at %v, joint %d is asked for %g N·m", r.Time, i, torque)
					} else if torque > effort-1e-4 {
						saturated++
					}
				}
				return nil
			}
			_ = r.runUntil(time.Second)
			if saturated < 1000 || r.firstStop() != 600*ms {
				t.Errorf("%d commands were at the limit, and the stop came at %v", saturated, r.firstStop())
			}
			for _, via := range []string{engine.Interpreter, "go"} {
				r.wantCleanReplay(t, via)
			}
			// The trace says whether it was limited, and replay holds it to that.
			unlimited := strings.Replace(r.trace.String(), `"torque_limit":true`, `"torque_limit":false`, 1)
			if replayText(t, r.loaded, unlimited, engine.Interpreter).Findings == nil {
				t.Error("a trace with limited commands passes for one without")
			}
		})
	}
}

func TestTheTorqueLimitNeedsVelocities(t *testing.T) {
	const blind = `inputs: obs: terms: [{name: "q", formula: "joint_pos"}]` + "\n"
	without := setup()
	without.Signals = []string{"joint_pos", "root_quat"}
	_, err := policy.Open(modelOf(t, biped(t, blind)), without)
	testkit.WantError(t, err, "the guards need joint_vel")

	controller, err := policy.Open(modelOf(t, biped(t, blind+`deployment: guards: torque_limit: "drivers"`)), without)
	testkit.Must(t, err)
	controller.Close()

	r := newRig(t, blind+"actuators: effort: 4")
	_ = r.runUntil(time.Second)
	r.wantCleanReplay(t, engine.Interpreter)
}

func TestAFaultLeavesTheStopItsReadings(t *testing.T) {
	r := newRig(t, arm)
	sinks(r, 0, func(*policy.State) error { return policy.NewFault(errors.New("a motor is hot")) })
	_ = r.runUntil(5 * tick)
	wantHeldFrom(t, r, 0)
	if r.stops[0].Error() != "a motor is hot" {
		t.Error(r.stops)
	}
}
