package policy

import (
	"errors"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// NeedsWarmUp reports whether the next step is to be WarmUp, and not yet Tick. That is so at the start of each
// episode if the model has a history that starts before the reset, unless the robot is stopped or stands.
func (c *Controller) NeedsWarmUp() bool {
	return c.phase() == Running && !c.ticked && c.warmUps < c.lowered.WarmUpTicks
}

var errNoWarmUp = errors.New("the controller takes no reading from before the episode now: ask NeedsWarmUp first")

// WarmUp takes the state as a reading from before the episode. Call it in place of Tick, one period apart, for as long
// as NeedsWarmUp says. With guards, it gives the command that holds the pose. Without, it gives none.
func (c *Controller) WarmUp(timing Timing) (*Command, error) {
	if !c.NeedsWarmUp() {
		return nil, errNoWarmUp
	}
	defer c.state.blank()
	defer c.shots.forgetPictures()
	c.setTiming(timing)
	c.player.follow()
	if c.guards == nil {
		return nil, c.takeReading()
	}
	// The guards see the state first, as they do between ticks.
	err := c.guards.Publish()
	if c.guards.Stopped() == nil {
		if failure := c.takeReading(); failure != nil {
			err = c.guards.Trip(failure)
		}
	}
	return c.result(err)
}

func (c *Controller) takeReading() error {
	err := c.checkSet((*signal).isReadByWarmUp)
	if err != nil {
		return err
	}
	if err := c.takePictures(); err != nil {
		return err
	}
	if err := c.machine.Run(ir.WarmUp); err != nil {
		return c.explain(err)
	}
	c.recorder.warmedUp(c.warmUps)
	c.warmUps++
	c.drawAnew((*signal).isReadByWarmUp)
	return nil
}
