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
	machine         Machine
	act, repeat     []ir.StageID
	reason          error
	acted, byCaller bool
}

// New wraps a machine that is in its reset state.
func New(program *ir.Program, machine Machine) *Controller {
	return &Controller{
		machine: machine,
		act:     program.Present(ir.GuardedAct),
		repeat:  program.Present(ir.GuardedRepeat),
	}
}

func (c *Controller) attempt(stages []ir.StageID) {
	for i := 0; i < len(stages) && c.reason == nil; i++ {
		c.reason = c.machine.Run(stages[i])
	}
}

func (c *Controller) sense() {
	for _, stage := range ir.GuardedSense {
		_ = c.machine.Run(stage) // it has no checks
	}
}

// Observe takes the robot's state and, unless the robot is stopped, gives the network's inputs.
func (c *Controller) Observe() {
	c.sense()
	c.attempt(ir.GuardedObserve)
}

// WarmUp takes the robot's state on one tick before an episode, unless the robot is stopped.
func (c *Controller) WarmUp() { c.attempt([]ir.StageID{ir.WarmUp}) }

// Feed takes the outputs of the networks before a stage and, unless the robot is stopped, gives the next ones' inputs.
func (c *Controller) Feed(id ir.StageID) { c.attempt([]ir.StageID{id}) }

// Look gives the network's image inputs, unless the robot is stopped.
func (c *Controller) Look() { c.attempt([]ir.StageID{ir.Look}) }

// Act gives the command, and ends the tick.
func (c *Controller) Act() error {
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
	c.acted = false
	c.machine.Reset()
}
