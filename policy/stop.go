package policy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

var errByCaller = errors.New("the caller stopped the robot")

// Stop latches the stop, and gives its command. Without guards there is none. The reason replaces
// a guard's, so that a program which clears the one does not clear the other unseen.
func (c *Controller) Stop(reason error) (*Command, error) {
	if c.guards == nil {
		return nil, ErrNoCommand
	}
	if reason == nil {
		reason = errByCaller
	}
	if !c.guards.StoppedByCaller() {
		if c.reason != nil {
			reason = fmt.Errorf("%w (it was stopped already: %s)", reason, c.reason.Error())
		}
		c.setReason(reason)
	}
	return c.result(c.guards.Stop(reason))
}

// Stopped returns why the robot is stopped, or nil.
func (c *Controller) Stopped() error { return c.reason }

// Reset starts an episode: history, clocks, filters, recurrent state and the blend begin anew.
// It does nothing to a robot that is stopped or stands.
func (c *Controller) Reset() {
	if c.phase() == Running {
		c.startEpisode()
	}
}

// ClearStop lets a stopped robot move again, in a new episode.
func (c *Controller) ClearStop() {
	if c.reason != nil {
		c.startEpisode()
	}
}

func (c *Controller) startEpisode() {
	c.reason = nil
	c.ticked, c.acted = false, false
	c.ticksDone, c.warmUps = 0, 0
	if c.player != nil {
		c.player.hasReference = false
	}
	if c.late != nil {
		c.late.pending, c.late.arrived = false, false
	}
	c.shots.startEpisode()
	c.machine.Reset()
	if c.guards != nil {
		c.guards.Clear()
	}
}

// trip is Stop for a failure, which a robot that is stopped already ignores.
func (c *Controller) trip(failure error) (*Command, error) { return c.result(c.guards.Trip(failure)) }

// noteStop takes over the reason of a guard that has just tripped.
func (c *Controller) noteStop() {
	if c.reason == nil && c.guards.Stopped() != nil {
		c.setReason(c.explain(c.guards.Stopped()))
	}
}

func (c *Controller) setReason(reason error) {
	c.reason = reason
	c.stops++
	c.hasDriven = false
}

// forgetPose tells the stop of a gap in which the robot was sent nothing, and may have moved.
func (c *Controller) forgetPose() {
	c.missedDeadlines[0] = float32(math.Inf(1))
	_ = c.machine.Run(ir.NoteTiming) // it has no checks
	c.recorder.paused(c)
}

// takeOver gives a controller the robot of another that is not stopped, in the same phase and in a new episode.
// It inherits what the other's stop knows, so that its own has a command from the start.
func (c *Controller) takeOver(other *Controller) *Controller {
	c.copySlots(c.lowered.PoseMemory, other, other.lowered.PoseMemory)
	c.copySlots(c.lowered.CommandMemory, other, other.lowered.CommandMemory)
	stands, hasDriven := other.Stands(), other.hasDriven
	other.startEpisode()
	if c.reason != nil {
		return c
	}
	c.hasDriven = hasDriven
	if slot := c.lowered.HasStarted; slot != nil {
		clear(c.machine.Slot(slot))
		if hasDriven {
			c.machine.Slot(slot)[0] = 1
		}
	}
	if stands {
		c.standAnew()
	} else {
		c.startEpisode()
	}
	return c
}

// copySlots clears the slots instead if the other controller's are not the same.
func (c *Controller) copySlots(slots []*ir.Slot, other *Controller, theirs []*ir.Slot) {
	same := slices.EqualFunc(slots, theirs, func(a, b *ir.Slot) bool {
		return a.Name == b.Name && slices.Equal(a.Shape, b.Shape)
	})
	for i, slot := range slots {
		if same {
			copy(c.machine.Slot(slot), other.machine.Slot(theirs[i]))
		} else {
			clear(c.machine.Slot(slot))
		}
	}
}
