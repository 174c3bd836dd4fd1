package policy_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func TestTheLoopsStartUpSequence(t *testing.T) {
	const envelope = `deployment: {start: seconds: 0.1, guards: start: pose: 0.05}`
	first, second := open(t, biped(t, envelope)), open(t, biped(t, envelope+"\nactuators: q0: 0.5"))
	robot, clock := &follower{pose: make([]float32, 4)}, &policy.SimulatedClock{}
	var loop *policy.Loop
	var phases string
	var refusals []error
	ctx, end := context.WithCancel(t.Context())
	words := map[int]func(){
		1: func() { loop.Start() }, 3: func() { loop.ClearStop() }, 5: func() { loop.Start() }, 10: func() { loop.Start() },
		// The second model starts far from its own default pose, as a switch has no envelope. After a stop, it stands there.
		13: func() { testkit.Must(t, loop.Switch(second)) }, 16: func() { loop.Stop(nil) }, 18: func() { loop.Stand() },
		24: end,
	}
	robot.onWrite = func() {
		if at := int(clock.Time / tick); at == len(phases) {
			phases += loop.Phase().String()[2:3]
			if word := words[at]; word != nil {
				word()
			}
		}
	}
	loop, err := policy.NewLoop(first, robot, policy.LoopOptions{Clock: clock, StartUp: true, OnStart: func(refusal error) { refusals = append(refusals, refusal) }})
	testkit.Must(t, err)
	_ = loop.Run(ctx)
	// The letters are of stOpped, stAnding and ruNning, as the command before left it.
	if phases != "oooooaaaaaaannnnnnooaaaaa" || !slices.Equal(robot.pose, second.DefaultPose()) {
		t.Error(phases, robot.pose)
	}
	if len(refusals) != 3 || !errors.Is(refusals[0], policy.ErrNotReady) || !errors.Is(refusals[1], policy.ErrNotReady) || refusals[2] != nil {
		t.Error(refusals)
	}
}

// follower is a robot whose stiff joints are at their targets at once.
type follower struct {
	pose    []float32
	onWrite func()
}

func (f *follower) Read(state *policy.State) (time.Duration, error) {
	sway(state, 0)
	copy(state.JointPos, f.pose)
	return 0, nil
}

func (f *follower) Write(command *policy.Command) error {
	if !command.Stopped {
		copy(f.pose, command.Position)
	}
	f.onWrite()
	return nil
}

func TestAStandIsNotKeptWhileTheNetworkHangs(t *testing.T) {
	r := newRig(t, `deployment: start: seconds: 0.02`)
	r.latency = func() time.Duration { return 20 * tick }
	var err error
	r.Loop, err = policy.NewLoop(r.controller, r, policy.LoopOptions{Clock: r, StartUp: true})
	testkit.Must(t, err)
	r.onWrite = func() error {
		switch r.Time / tick {
		case 1, 15:
			r.Stand()
		case 5:
			r.Start()
		}
		return nil
	}
	_ = r.runUntil(40 * tick)
	moves := func(s sent) bool { return !s.Stopped && s.At > 15*tick }
	if r.finishes != nil || r.sent[3].Stopped || slices.ContainsFunc(r.sent, moves) {
		t.Errorf("%+v", r.sent)
	}
}

func TestANewControllerStands(t *testing.T) {
	controller := open(t, biped(t, ""))
	if controller.Stand(); !controller.Stands() {
		t.Error("the policy has the robot")
	}
}

func TestTheEnvelopeAppliesAfterAStopThatHadNoCommand(t *testing.T) {
	controller := open(t, biped(t, arm+`deployment: guards: start: pose: 1`))
	sway(controller.State(), 0)
	_, err := controller.Tick(policy.Timing{})
	testkit.Must(t, cmp.Or(err, controller.Stopped()))
	_, err = controller.Tick(policy.Timing{StateAge: time.Second, MissedDeadlines: 50})
	wantIs(t, err, policy.ErrNoCommand)
	controller.ClearStop()
	sway(controller.State(), 0)
	controller.State().JointPos[0] = 1.5
	_, _ = controller.Tick(policy.Timing{})
	wantIs(t, controller.Stopped(), policy.ErrNotReady)
}
