package policy

import (
	"errors"
	"fmt"
)

// ErrWaiting is why the robot is stopped at the beginning of the start-up sequence.
var ErrWaiting = errors.New("it waits for the operator")

// Stand has a stopped robot move to the start pose, and stay there until Start. That is the default pose, or a
// tracker's first frame. Keep calling Tick, which runs no network meanwhile.
// It also works before an episode's first command, and does nothing at other times.
func (c *Controller) Stand() {
	if c.guards != nil && c.guards.IsFresh() {
		_, _ = c.Stop(ErrWaiting) // the command is not sent
	}
	if c.reason != nil {
		c.standAnew()
	}
}

func (c *Controller) standAnew() {
	c.startEpisode()
	c.guards.Stand()
}

// Stands reports whether the robot is between Stand and Start, and not stopped.
func (c *Controller) Stands() bool { return c.guards != nil && c.guards.Stands() }

// Start hands a robot that stands to the policy, from the next tick. It judges the [State] as it has been filled in,
// and leaves that as it is. If the robot is not ready, it goes on standing, and the error is an [ErrNotReady].
func (c *Controller) Start() error {
	if c.guards == nil {
		return fmt.Errorf("the robot %w: a controller without guards does not stand", ErrNotReady)
	}
	c.player.follow()
	return c.explain(c.guards.Start())
}

// standTick is a tick of a robot that stands. A trace leaves it out.
func (c *Controller) standTick(timing Timing) (*Command, error) {
	defer c.state.blank()
	c.setTiming(timing)
	c.player.follow()
	c.guards.Observe()
	return c.result(c.guards.Act())
}

// Phase is where a [Loop] is in the start-up sequence.
type Phase int32

// The phases, in their order.
const (
	Stopped Phase = iota
	Standing
	Running
)

func (p Phase) String() string { return [...]string{"stopped", "standing", "running"}[p] }

func (c *Controller) phase() Phase {
	switch {
	case c.reason != nil:
		return Stopped
	case c.Stands():
		return Standing
	}
	return Running
}

// Phase is that of the last command.
func (l *Loop) Phase() Phase { return Phase(l.phase.Load()) }

// Stand is [Controller.Stand], on the next tick. Like ClearStop, it does nothing to a stop that is yet to come.
func (l *Loop) Stand() {
	l.wantsStand.Store(true)
	l.wantsClear.Store(l.reason.Load())
}

// Start is [Controller.Start], on the next tick. [LoopOptions.OnStart] is told the outcome.
// A request that is refused is not kept for later.
func (l *Loop) Start() { l.wantsStart.Store(true) }

// standOrStart takes a tick of a robot that does not follow the policy yet, and reports whether this is one.
func (r *run) standOrStart(timing Timing) bool {
	c := r.controller
	wantsStart := r.wantsStart.Swap(false)
	stands := c.Stands()
	var refusal error
	if wantsStart {
		refusal = c.Start()
	}
	if stands {
		r.due = false
		// The tick that starts the policy still holds the pose, as its reading has no pictures.
		take := c.Publish
		if c.Stands() {
			take = c.standTick
		}
		command, _ := take(timing) // without a command there is nothing to send
		r.send(command)
	}
	if wantsStart && r.options.OnStart != nil {
		r.options.OnStart(refusal)
	}
	return stands
}
