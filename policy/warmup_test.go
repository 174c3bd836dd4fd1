package policy_test

import (
	"context"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func TestTheLoopHoldsThePoseWhileItTakesTheReadingsBeforeEachEpisode(t *testing.T) {
	r := newSeveral(t, testkit.WarmingUp...).rig(t, ms)
	r.onTick = func(policy.Stamps) {
		if len(r.stamps) == 3 {
			r.Reset()
		}
	}
	wantIs(t, r.runUntil(10*tick), context.Canceled)
	for i, want := range []time.Duration{2, 3, 4, 7, 8, 9} {
		if r.stamps[i].Due != want*tick {
			t.Errorf("tick %d was due at %v", i, r.stamps[i].Due)
		}
	}
	r.wantCleanReplay(t, "interpreter")
	lines := linesOf(t, r.trace.String())
	for first, start := range map[int]int{0: 0, 3: 5} {
		readings := lines[first].BeforeReset
		// The history's three frames of the first joint, less its default.
		obs := lines[first].Inputs["walk/obs"]
		for age, got := range []float32{obs[3], obs[7], obs[11]} {
			want := 0.1 * math.Sin(7*(time.Duration(start+age)*tick).Seconds())
			if math.Abs(float64(got)-0.15-want) > 1e-6 {
				t.Errorf("tick %d, frame %d: got %g, want %g", first, age, got-0.15, want)
			}
		}
		for _, held := range r.sent[start : start+2] {
			if len(readings) != 2 || held.Stopped || !slices.Equal(held.Position, readings[0]["joint_pos"]) {
				t.Errorf("%+v was sent for the readings %v", held, readings)
			}
		}
	}
}

func TestABadReadingBeforeTheEpisodeStopsTheRobot(t *testing.T) {
	r := newSeveral(t, testkit.WarmingUp...).rig(t, ms)
	r.onRead = func(state *policy.State) (time.Duration, error) {
		sense(state, 0)
		if r.Time == tick {
			state.JointPos[1] = float32(math.NaN())
		}
		return 0, nil
	}
	r.onTick = func(policy.Stamps) { r.ClearStop() }
	wantIs(t, r.runUntil(8*tick), context.Canceled)
	wantIs(t, r.stops[0], policy.ErrNotFinite)
	if r.firstStop() != tick || r.stamps[1].Due != 5*tick {
		t.Errorf("it stopped at %v, and began anew at %v", r.firstStop(), r.stamps[1].Due)
	}
	r.wantCleanReplay(t, "interpreter")
}

func TestWarmUpComesBeforeTheFirstTickAndOnlyThen(t *testing.T) {
	s := newSeveral(t, testkit.WarmingUp...)
	hasty := s.open(t, setupOfSeveral())
	stride(hasty.State(), 0)
	_, _ = hasty.Tick(policy.Timing{})
	wantIs(t, hasty.Stopped(), policy.ErrNotWarm)

	controller := s.open(t, setupOfSeveral())
	episode := func() {
		controller.Reset()
		for controller.NeedsWarmUp() {
			stride(controller.State(), 1)
			_, _ = controller.WarmUp(policy.Timing{})
		}
		stride(controller.State(), 0)
		_, _ = controller.Tick(policy.Timing{})
	}
	recorder, err := controller.Record(io.Discard)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, recorder.Close()) }()
	if allocations := testing.AllocsPerRun(20, episode); allocations > 0 || controller.Stopped() != nil {
		t.Errorf("%g allocations, %v", allocations, controller.Stopped())
	}
	_, err = controller.WarmUp(policy.Timing{})
	testkit.WantError(t, err, "ask NeedsWarmUp first")
}
