package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/contract"
)

// run is one call of Loop.Run. The network has a goroutine of its own,
// so that one which is slow or hangs holds up neither publishing nor the stop.
type run struct {
	*Loop
	clock            Clock
	requests         chan *Controller
	ticks, publishes grid
	// due tells that a tick's time has come and it has not begun, and open that one has begun and not ended.
	due, open bool
	missed    int
	stamps    Stamps
	// drivenAt is when the robot last took a command, or when a gap since then was noted.
	drivenAt time.Duration
	// inGap tells that the robot has taken no command since that gap.
	inGap bool
}

func newRun(l *Loop) *run {
	r := &run{Loop: l, clock: l.options.Clock, requests: make(chan *Controller, 1)}
	go func() {
		for controller := range r.requests {
			l.failure = controller.infer()
			l.done <- struct{}{}
		}
	}()
	l.controller.Reset()
	if l.options.StartUp {
		_, _ = l.controller.trip(ErrWaiting) // the first tick sends the command
	}
	// Nothing drove the robot before this run.
	l.controller.forgetPose()
	r.drivenAt = r.clock.Now()
	r.schedule(r.drivenAt)
	return r
}

// noteGap keeps the stop from holding a pose from before a stall, or before writes that failed.
// It comes before each step that may give the stop, and reports whether it has found a gap.
func (r *run) noteGap() bool {
	oldestState := r.controller.lowered.Contract.Deployment.Guards.StateAgeSeconds
	interval := r.publishes.time(1) - r.publishes.time(0)
	now := r.clock.Now()
	if (now - r.drivenAt - interval).Seconds() <= oldestState {
		return false
	}
	r.controller.forgetPose()
	r.drivenAt = now
	r.inGap = true
	return true
}

func (r *run) schedule(start time.Duration) {
	c := r.controller.lowered.Contract
	r.ticks = newGrid(start, c.ControlHz)
	r.publishes = newGrid(start, cmp.Or(c.Deployment.PublishHz, c.ControlHz))
}

// step waits for the next thing to do, and does it.
func (r *run) step(ctx context.Context) {
	finished := r.wait()
	now := r.clock.Now()
	publish := r.publishes.advance(now) > 0
	if r.countDeadlines(now) {
		publish = true
		// A network that hangs must not leave the operator's word to be obeyed much later.
		if r.inferring && r.options.StartUp {
			r.wantsClear.Store(nil)
		}
	}
	if ctx.Err() != nil {
		return
	}
	r.noteGap()
	if reason := r.wantsStop.Swap(nil); reason != nil {
		command, _ := r.controller.Stop(*reason) // without a command there is nothing to send
		r.send(command)
	}
	r.excuseFirstChunk(finished)
	if finished && !r.open && r.controller.canTickAlone() {
		r.controller.takeOutputs(false)
		if r.failure != nil {
			r.stop(r.failure)
		}
	}
	switch {
	case finished && r.open:
		r.stamps.Inferred = now
		r.continueTick(publish)
	case r.due && (!r.inferring || !r.open && r.controller.canTickAlone()):
		r.beginTick()
	case publish:
		r.publish()
	}
}

// countDeadlines reports whether a tick has come due, and counts those that have ended without their command.
func (r *run) countDeadlines(now time.Duration) bool {
	passed := r.ticks.advance(now)
	if passed == 0 {
		return false
	}
	// A tick's time is also the deadline of the one before.
	r.missed += passed
	if !r.due && !r.open {
		r.missed--
	}
	r.due = true
	return true
}

// excuseFirstChunk lets a slow network take as long for an episode's first chunk as a chunk lasts.
// The robot holds its pose until then.
func (r *run) excuseFirstChunk(finished bool) {
	c := r.controller
	if c.late == nil || !r.open {
		return
	}
	allowed := time.Duration(contract.PlayableRows(c.lowered.Contract.Action.Chunk)) * c.Period()
	if r.clock.Now()-r.stamps.Due > allowed {
		return
	}
	r.missed = 0
	if finished {
		r.due = false
	}
}

// wait reports whether the network has finished.
func (r *run) wait() bool {
	next := min(r.ticks.time(r.ticks.next), r.publishes.time(r.publishes.next))
	if r.inferring {
		r.inferring = !r.clock.Wait(next, r.done)
		return !r.inferring
	}
	if !r.due {
		r.clock.Wait(next, nil)
	}
	return false
}

// takeRequests runs between ticks.
func (r *run) takeRequests() {
	if r.stopShown && r.wantsClear.CompareAndSwap(r.reason.Load(), nil) {
		if r.wantsStand.Load() || r.options.StartUp {
			r.controller.Stand()
		} else {
			r.controller.ClearStop()
		}
		r.reason.Store(nil)
		r.stopShown = false
		r.missed = 0
	}
	if r.wantsReset.Swap(false) {
		r.controller.Reset()
	}
	if r.controller.Stopped() != nil {
		return
	}
	if next := r.wantsSwitch.Swap(nil); next != nil {
		r.controller = next.takeOver(r.controller)
		r.reportedStops = 0
		r.schedule(r.ticks.time(r.ticks.next - 1))
		r.ticks.next, r.publishes.next = 1, 1
	}
}

func (r *run) beginTick() {
	// A new episode waits until the network is free for it.
	if !r.inferring {
		r.takeRequests()
	}
	timing, err := r.read(true)
	if err != nil {
		r.stop(err)
	}
	if r.standOrStart(timing) {
		return
	}
	if r.controller.NeedsWarmUp() {
		r.due = false
		command, _ := r.controller.WarmUp(timing) // without a command there is nothing to send
		r.send(command)
		return
	}
	now := r.clock.Now()
	r.due, r.open = false, true
	r.stamps = Stamps{Due: r.ticks.time(r.ticks.next - 1), Sampled: now - timing.StateAge, Inferred: now}
	_ = r.controller.observe(timing) // with guards, an error is a stop
	waits := r.controller.runsNetwork && !r.controller.canTickAlone()
	if r.controller.runsNetwork {
		r.startInference()
	}
	if !waits {
		r.endTick(nil)
	}
}

func (r *run) startInference() {
	r.inferring = true
	r.requests <- r.controller
}

// continueTick follows an inference that the tick has waited for. publish tells that a command is due now.
func (r *run) continueTick(publish bool) {
	// The guards hear of missed deadlines first, so that a command which is long overdue is never sent.
	if r.missed > 0 {
		r.publish()
		publish = false
	}
	if r.failure != nil || r.controller.Stopped() != nil {
		r.endTick(r.failure)
		return
	}
	_ = r.controller.resume() // with guards, an error is a stop
	if !r.controller.runsNetwork {
		r.endTick(nil)
		return
	}
	r.startInference()
	if publish {
		r.publish()
	}
}

// endTick does nothing if a stop has ended the tick already.
func (r *run) endTick(failure error) {
	if !r.open {
		return
	}
	r.open = false
	command, _ := r.controller.act(failure)
	r.controller.recorder.acted(command)
	err := r.write(command)
	r.stamps.Sent = r.clock.Now()
	r.stopShown = r.controller.Stopped() != nil
	r.controller.recorder.commit(r.controller, &r.stamps)
	r.afterWrite(err)
	if r.options.OnTick != nil {
		r.options.OnTick(r.stamps)
	}
}

// publish reads a stopped robot too, as the stop limits its torque by the reading.
func (r *run) publish() {
	timing, err := r.read(false)
	if err != nil && r.controller.Stopped() == nil {
		r.stop(err)
		return
	}
	command, _ := r.controller.Publish(timing)
	r.send(command)
}

func (r *run) stop(reason error) {
	if r.controller.Stopped() == nil {
		r.noteGap()
		command, _ := r.controller.trip(reason)
		r.send(command)
	}
}

// send is for a command between ticks. A stop ends a tick that is waiting for the network.
func (r *run) send(command *Command) {
	if r.open && r.controller.Stopped() != nil {
		r.stamps.Inferred = r.clock.Now()
		r.endTick(nil)
	} else {
		r.afterWrite(r.write(command))
	}
}

func (r *run) afterWrite(err error) {
	if err != nil {
		r.stop(err)
	}
	r.phase.Store(int32(r.controller.phase()))
	if reason := r.controller.Stopped(); reason != nil && r.reportedStops != r.controller.stops {
		r.reportedStops = r.controller.stops
		r.reason.Store(new(reason))
		if r.options.OnStop != nil {
			r.options.OnStop(reason)
		}
	}
}

func (r *run) read(forTick bool) (timing Timing, err error) {
	isFault := false
	defer func() {
		// What a failed read has filled in is no reading.
		if err != nil && !isFault {
			r.controller.state.blank()
		}
		// The read itself may have stalled, and the guards must know before anything is sent.
		if r.noteGap() {
			r.countDeadlines(r.clock.Now())
		}
		timing.MissedDeadlines = r.missed
		r.missed = 0
	}()
	defer catch(&err)
	state := r.controller.State()
	state.wantsImages = state.wantsImages && forTick
	timing.StateAge, err = r.robot.Read(state)
	_, isFault = errors.AsType[Fault](err)
	if err != nil && !isFault && r.controller.Stopped() == nil {
		err = fmt.Errorf("the robot could not be read: %w", err)
	}
	return timing, err
}

func (r *run) write(command *Command) (err error) {
	defer catch(&err)
	if command == nil {
		return nil
	}
	// The time is taken first, as a write that blocks is a gap too.
	began := r.clock.Now()
	err = r.robot.Write(command)
	if err == nil {
		r.drivenAt = began
		r.inGap = false
		return nil
	}
	if r.inGap {
		r.controller.forgetPose()
	}
	if r.controller.Stopped() == nil {
		err = fmt.Errorf("the robot could not be written to: %w", err)
	}
	return err
}

var errAbandoned = errors.New("the loop's goroutine ended")

// end stops the robot, gives the trace a tick that says so, and returns why the robot is stopped.
func (r *run) end(cause error) (reason error) {
	defer close(r.requests)
	cause = cmp.Or(cause, errAbandoned)
	// The stop goes out before anything that may have panicked is called again.
	r.noteGap()
	command, _ := r.controller.trip(cause)
	failed := r.write(command)
	defer func() {
		reason = r.controller.Stopped()
		r.reason.Store(new(reason))
		if !errors.Is(reason, cause) {
			reason = errors.Join(reason, cause)
		}
		if failed != nil {
			reason = errors.Join(reason, fmt.Errorf("the stop could not be sent: %w", failed))
		}
	}()
	defer catch(new(error))
	if command == nil {
		// The stop lacks a pose to hold, which a reading may give it.
		r.publish()
	}
	if !r.open && !r.stopShown {
		now := r.clock.Now()
		_ = r.controller.observe(Timing{}) // which only notes the tick, as the robot is stopped
		r.open = true
		r.stamps = Stamps{Due: now, Sampled: now, Inferred: now, Sent: now}
	}
	r.endTick(nil)
	return nil
}
