package policy

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Robot is the hardware or a simulator. A loop calls it from one goroutine, and no guard can act while a call blocks.
// An error or a panic stops the robot.
type Robot interface {
	// Read fills in every signal that the [Setup] names, and returns the age of the oldest measurement among them.
	Read(state *State) (age time.Duration, err error)
	// Write sends a command to the motors.
	Write(command *Command) error
}

// Fault is an error of Read that stops the robot, and leaves the reading valid, as for a motor that is too hot.
// The stop then goes on using the readings. After any other error, they are discarded.
type Fault struct{ error }

// NewFault gives nil for a nil cause.
func NewFault(cause error) error {
	if cause == nil {
		return nil
	}
	return Fault{cause}
}

func (f Fault) Unwrap() error { return f.error }

// Stamps says when things happened in a tick, on the loop's clock.
type Stamps struct {
	// Due is when the tick was to begin, and Sampled when its state was measured.
	Due, Sampled, Inferred, Sent time.Duration
}

// LoopOptions are all optional. The functions run in the loop, so they must be quick.
type LoopOptions struct {
	// Clock replaces the system's.
	Clock Clock
	// OnTick is called when a tick's command has been sent. The stop that ends a run is a tick of its own.
	OnTick func(Stamps)
	// OnStop is called once for each reason, when the stop has been sent if it has a command.
	OnStop func(reason error)
	// StartUp asks for the start-up sequence. Each run then begins stopped, with [ErrWaiting], and the robot reaches
	// the policy only by Stand and then Start. ClearStop is the same as Stand.
	StartUp bool
	// OnStart is called for each Start, with nil or with why the robot is not ready.
	OnStart func(refusal error)
}

// Loop runs the network at the control rate, and sends commands at the publish rate.
// Any goroutine may call its methods.
type Loop struct {
	robot   Robot
	options LoopOptions
	// first is the controller that says which robot this is.
	first *Controller

	// These are what other goroutines ask for, and what they are told.
	// wantsClear is the reason that was seen, so that it cannot clear a later one.
	wantsReset, running           atomic.Bool
	wantsStand, wantsStart        atomic.Bool
	phase                         atomic.Int32
	wantsStop, wantsClear, reason atomic.Pointer[error]
	wantsSwitch                   atomic.Pointer[Controller]

	// The rest is Run's, and lasts from one run to the next.
	controller *Controller
	// inferring is true from a request to the network until done is received, which makes failure readable.
	inferring bool
	done      chan struct{}
	failure   error
	// stopShown tells that a whole tick has sent and recorded the present stop. Until then, it cannot be cleared.
	stopShown bool
	// reportedStops is the controller's count of stops when OnStop was last called.
	reportedStops int
}

// NewLoop returns a loop that has not begun.
func NewLoop(controller *Controller, robot Robot, options LoopOptions) (*Loop, error) {
	if options.Clock == nil {
		options.Clock = newSystemClock()
	}
	l := &Loop{robot: robot, options: options, first: controller, controller: controller, done: make(chan struct{}, 1)}
	if err := l.Accepts(controller); err != nil {
		return nil, err
	}
	if reason := controller.Stopped(); reason != nil {
		l.reason.Store(&reason)
		l.reportedStops = controller.stops
	}
	return l, nil
}

// Run starts an episode, and drives the robot until the context ends. A stop does not end it: the loop then sends
// the stop's command. However it ends, it latches and sends the stop. It returns the reason, which is never nil.
func (l *Loop) Run(ctx context.Context) (reason error) {
	if !l.running.CompareAndSwap(false, true) {
		return errors.New("the loop is running already")
	}
	defer l.running.Store(false)
	r := newRun(l)
	defer func() { reason = r.end(reason) }()
	defer catch(&reason)
	for ctx.Err() == nil {
		r.step(ctx)
	}
	return context.Cause(ctx)
}

// Stop latches the stop before the next command is sent. The reason replaces a guard's.
func (l *Loop) Stop(reason error) {
	l.wantsClear.Store(nil)
	l.wantsStop.CompareAndSwap(nil, new(cmp.Or(reason, errByCaller)))
}

// Stopped returns why the robot is stopped, or nil.
func (l *Loop) Stopped() error {
	if reason := l.reason.Load(); reason != nil {
		return *reason
	}
	return nil
}

// ClearStop lets a stopped robot move again from the next tick, in a new episode.
// It does nothing to a stop that is yet to come.
func (l *Loop) ClearStop() {
	l.wantsStand.Store(false)
	l.wantsClear.Store(l.reason.Load())
}

// Reset starts a new episode on the next tick. It does not clear a stop.
func (l *Loop) Reset() { l.wantsReset.Store(true) }

// Switch hands the robot to another controller on the next tick, in a new episode and at its rates.
// If the robot is stopped, that waits until the stop is cleared.
// If it stands, it moves to the other's start pose. It refuses a controller with another calibration or stop.
func (l *Loop) Switch(controller *Controller) error {
	if err := l.Accepts(controller); err != nil {
		return err
	}
	l.wantsSwitch.Store(controller)
	return nil
}
