package policy

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// State returns the state to fill in before each Tick and each Publish.
func (c *Controller) State() *State {
	c.callersState = *c.state
	c.callersState.wantsImages = c.phase() == Running && c.chooseCameras()
	return &c.callersState
}

// Tick observes the state, runs the networks that are due, and gives the command. With guards, its only error is
// [ErrNoCommand]. Without, an error says which value was refused, and the controller is as it was.
func (c *Controller) Tick(timing Timing) (*Command, error) {
	if c.Stands() {
		return c.standTick(timing)
	}
	if err := c.observe(timing); err != nil {
		return nil, err
	}
	var failure error
	for c.runsNetwork && failure == nil {
		failure = c.infer()
		if failure == nil {
			failure = c.resume()
		}
	}
	command, err := c.act(failure)
	c.recorder.acted(command)
	c.recorder.commit(c, nil)
	return command, err
}

// Publish gives the command to send between ticks: the last one, or what the contract makes of the fresh state.
func (c *Controller) Publish(timing Timing) (*Command, error) {
	c.setTiming(timing)
	if c.player != nil && !c.player.hasReference {
		c.player.follow()
	}
	var err error
	if c.ticked && c.reason == nil {
		err = c.checkSet((*signal).isReadByPublish)
	}
	switch {
	case c.guards != nil:
		if err != nil {
			_ = c.refuse(err) // with guards, that is a stop
		}
		err = c.guards.Publish()
	case err != nil:
	case !c.acted:
		err = ErrNoCommand
	case c.lowered.Program.Publish != nil:
		err = c.machine.Run(ir.Publish)
	}
	command, err := c.result(err)
	c.recorder.published(c, timing)
	c.state.blank()
	return command, err
}

func (c *Controller) setTiming(timing Timing) {
	c.stateAge[0] = float32(timing.StateAge.Seconds())
	c.missedDeadlines[0] = float32(timing.MissedDeadlines)
}

// observe begins a tick. If runsNetwork is then true, the first networks that are due have their inputs.
func (c *Controller) observe(timing Timing) error {
	c.setTiming(timing)
	c.player.follow()
	c.recorder.begin(c)
	defer c.state.blank()
	defer c.shots.forgetPictures()
	c.round = 0
	c.runsNetwork, c.looked = false, false
	if c.guards != nil {
		c.guards.Observe()
		c.noteStop()
	} else if err := c.machine.Run(ir.Observe); err != nil {
		return c.explain(err)
	}
	if c.reason != nil {
		return nil
	}
	if err := c.checkSet((*signal).wasRead); err != nil {
		return c.refuse(err)
	}
	if err := c.takePictures(); err != nil {
		return c.refuse(err)
	}
	c.recorder.observed()
	c.drawAnew((*signal).wasRead)
	err := c.seek()
	c.late.begin(c.runsNetwork)
	return err
}

// refuse latches the stop for something that the caller has not given or, without guards, returns the failure.
func (c *Controller) refuse(failure error) error {
	if c.guards == nil {
		return failure
	}
	c.recorder.refused()
	_, _ = c.trip(failure) // the step that ends the tick gives the command
	return nil
}

// act ends a tick. failure is that of an inference or, without guards, of a feed.
func (c *Controller) act(failure error) (*Command, error) {
	if failure != nil && c.guards == nil {
		return nil, failure
	}
	if c.reason != nil {
		failure = c.reason
	}
	if failure != nil {
		c.ticked = true
		return c.trip(failure)
	}
	if c.late != nil {
		c.recorder.answered(c.networks[0])
	}
	if c.guards != nil {
		c.ticked, c.hasDriven = true, true
		c.ticksDone++
		return c.result(c.guards.Act())
	}
	err := c.machine.Run(ir.Act)
	if err == nil {
		c.ticked, c.acted = true, true
		c.ticksDone++
	}
	return c.result(err)
}

// result turns the outcome of a step into its command or its error.
func (c *Controller) result(err error) (*Command, error) {
	if c.guards != nil {
		c.noteStop()
	}
	switch {
	case err != nil && c.guards != nil:
		return nil, ErrNoCommand
	case err != nil:
		return nil, c.explain(err)
	}
	c.callersCommand = c.command
	c.callersCommand.Stopped = c.reason != nil
	return &c.callersCommand, nil
}
