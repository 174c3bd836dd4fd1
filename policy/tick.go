package policy

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// State returns the state to fill in before each Tick and each Publish.
func (c *Controller) State() *State {
	c.callersState = *c.state
	c.callersState.wantsImages = c.reason == nil && c.NeedsNetwork()
	return &c.callersState
}

// Tick observes the state, runs the network, and gives the command. With guards, its only error is
// [ErrNoCommand]. Without, an error says which value was refused, and the controller is as it was.
func (c *Controller) Tick(timing Timing) (*Command, error) {
	if err := c.observe(timing); err != nil {
		return nil, err
	}
	var failure error
	if c.runsNetwork {
		failure = c.infer()
	}
	command, err := c.act(c.runsNetwork, failure)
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
	switch {
	case c.guards != nil:
		err = c.guards.Publish()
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

// observe begins a tick. If runsNetwork is then true, the network has its inputs.
func (c *Controller) observe(timing Timing) error {
	c.setTiming(timing)
	c.player.follow()
	c.recorder.begin(c)
	defer c.state.blank()
	missingImage := c.state.takeImages()
	if c.guards != nil {
		c.guards.Observe()
		c.noteStop()
	} else if err := c.machine.Run(ir.Observe); err != nil {
		return c.explain(err)
	}
	c.runsNetwork = c.reason == nil && c.NeedsNetwork()
	if c.runsNetwork {
		transferAll(c.toNetwork)
		c.missingImage = missingImage
	}
	if c.reason == nil {
		c.late.begin(c.runsNetwork)
		c.recorder.observed()
	}
	return nil
}

// infer touches only the images and the network, so it may run beside the other steps.
func (c *Controller) infer() (err error) {
	defer catch(&err)
	c.running.Lock()
	defer c.running.Unlock()
	if err := c.look(); err != nil {
		return err
	}
	if err := c.network.Run(""); err != nil {
		return fmt.Errorf("the network failed: %w", err)
	}
	return nil
}

// act ends a tick. waited tells that the tick has waited for the network, and failure is the network's.
// It leaves the network alone if the robot is stopped, as that may still be running.
func (c *Controller) act(waited bool, failure error) (*Command, error) {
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
	if waited {
		c.takeOutputs(true)
	}
	c.recorder.inferred()
	if c.guards != nil {
		c.ticked = true
		return c.result(c.guards.Act())
	}
	err := c.machine.Run(ir.Act)
	if err == nil {
		c.ticked, c.acted = true, true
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
