// Package latch runs a guarded program's stages in the order that package ir gives, for machines written in Go.
//
// The first stage that fails latches the stop: every later command is the stop's, until Clear.
package latch

import "github.com/lockstep/lockstep/internal/compiler/ir"

// Machine runs stages. Those that have the same port share its values.
type Machine interface {
	Run(ir.StageID) error
	Reset()
}

// Controller is a guarded controller. A step that gives a command leaves it in the outputs of
// LimitCommand, and fails only if there is none to send.
type Controller struct {
	machine                     Machine
	observe, start, act, repeat []ir.StageID
	reason                      error
	acted, byCaller, stands     bool
}

// New wraps a machine that is in its reset state.
func New(program *ir.Program, machine Machine) *Controller {
	return &Controller{
		machine: machine,
		observe: program.Present(ir.GuardedObserve),
		start:   program.Present(ir.GuardedStart),
		act:     program.Present(ir.GuardedAct),
		repeat:  program.Present(ir.GuardedRepeat),
	}
}

func (c *Controller) attempt(stages []ir.StageID) {
	for i := 0; i < len(stages) && c.reason == nil; i++ {
		c.reason = c.machine.Run(stages[i])
	}
}

// drive attempts a stage that only the policy needs.
func (c *Controller) drive(id ir.StageID) {
	if !c.stands {
		c.attempt([]ir.StageID{id})
	}
}

func (c *Controller) sense() {
	for _, stage := range ir.GuardedSense {
		_ = c.machine.Run(stage) // it has no checks
	}
}

// Observe takes the robot's state and, unless the robot is stopped or stands, gives the network's inputs.
func (c *Controller) Observe() {
	c.sense()
	if c.stands {
		c.attempt(ir.GuardedStand)
	} else {
		c.attempt(c.observe)
	}
}

// WarmUp takes the robot's state on one tick before an episode, unless the robot is stopped.
func (c *Controller) WarmUp() { c.drive(ir.WarmUp) }

// Feed takes the outputs of the networks before a stage and, unless the robot is stopped, gives the next ones' inputs.
func (c *Controller) Feed(id ir.StageID) { c.drive(id) }

// Look gives the network's image inputs, unless the robot is stopped.
func (c *Controller) Look() { c.drive(ir.Look) }

// Act gives the command, and ends the tick.
func (c *Controller) Act() error {
	if c.Stands() {
		return c.machine.Run(ir.Hold)
	}
	c.attempt(c.act)
	c.acted = true
	return c.Trip(nil)
}

// Publish gives the command between ticks.
func (c *Controller) Publish() error {
	c.sense()
	c.attempt(ir.GuardedPublish)
	if c.reason == nil && !c.acted {
		return c.machine.Run(ir.Hold)
	}
	c.attempt(c.repeat)
	return c.Trip(nil)
}

// Stop is Trip for a reason of the caller's.
// That replaces a guard's reason, or whoever clears the one would clear the other unseen.
func (c *Controller) Stop(reason error) error {
	if !c.byCaller {
		c.reason = reason
		c.byCaller = true
	}
	return c.Trip(nil)
}

// StoppedByCaller reports whether the reason is from Stop.
func (c *Controller) StoppedByCaller() bool { return c.byCaller }

// Trip latches the stop, unless the reason is nil. If the robot is then stopped, it gives the command.
func (c *Controller) Trip(reason error) error {
	if c.reason == nil {
		c.reason = reason
	}
	if c.reason == nil {
		return nil
	}
	return c.machine.Run(ir.Stop)
}

// Stopped returns why the robot is stopped, or nil.
func (c *Controller) Stopped() error { return c.reason }

// Clear lets the robot move again, and starts an episode.
func (c *Controller) Clear() {
	c.reason = nil
	c.byCaller = false
	c.acted, c.stands = false, false
	c.machine.Reset()
}

// IsFresh reports whether the policy has the robot, and has not acted in this episode.
func (c *Controller) IsFresh() bool { return c.reason == nil && !c.stands && !c.acted }

// Stand is Clear, but the robot then moves to the start pose, and stays there until Start.
func (c *Controller) Stand() {
	c.Clear()
	c.stands = true
}

// Stands reports whether the robot is between Stand and Start, and not stopped.
func (c *Controller) Stands() bool { return c.stands && c.reason == nil }

// errNotStanding is the refusal of Start for a robot that does not stand.
var errNotStanding = &ir.Failure{
	Check: ir.Check{Subject: "the robot", Problem: ir.NotReady, Detail: ": it does not stand"},
}

// Start hands a robot that stands to the policy, or says why not.
func (c *Controller) Start() error {
	if !c.Stands() {
		return errNotStanding
	}
	for _, stage := range c.start {
		if err := c.machine.Run(stage); err != nil {
			return err
		}
	}
	c.stands = false
	return nil
}
