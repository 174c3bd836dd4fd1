package policy

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// A tick has a round for each stage before Act: the stage runs, and then those of its networks that are due.
// Only the networks and Look run in a loop's second goroutine. The stages stay in the first, with the guards.

type round struct {
	stage    ir.StageID
	networks []*scheduled
}

// scheduled is one of the model's networks.
type scheduled struct {
	*ir.Network
	// index is its place among all of them.
	index int
	// due is the machine's slot, or nil if the network runs on every tick.
	due []float32
	// interval is the number of ticks between those on which it may run.
	interval    int64
	takesImages bool

	toNetwork, fromNetwork []transfer
}

// inference is what the networks' goroutine is to do. It changes only while that is idle.
type inference struct {
	networks []*scheduled
	looks    bool
}

// transfer copies a tensor between the machine and a network.
type transfer struct {
	to, from     []float32
	toIntegers   []int64
	fromIntegers []float64
}

func transferAll(transfers []transfer) {
	for i := range transfers {
		t := &transfers[i]
		copy(t.to, t.from)
		for at, value := range t.fromIntegers {
			t.toIntegers[at] = int64(value)
		}
	}
}

func (c *Controller) connectNetworks() {
	program := c.lowered.Program
	for _, stage := range program.Schedule[:len(program.Schedule)-1] {
		next := round{stage: stage.ID}
		for _, network := range stage.Networks {
			n := c.newScheduled(stage, network)
			next.networks = append(next.networks, n)
			c.networks = append(c.networks, n)
		}
		c.rounds = append(c.rounds, next)
	}
	c.inference.networks = make([]*scheduled, 0, len(c.networks))
}

func (c *Controller) newScheduled(before *ir.Stage, network *ir.Network) *scheduled {
	n := &scheduled{Network: network, index: len(c.networks)}
	n.interval = contract.RunInterval(c.lowered.Contract, network.Name)
	if network.Due != nil {
		n.due = c.machine.Slot(network.Due)
	}
	n.toNetwork = c.transfersToNetwork(&ir.Stage{Outputs: outputsFor(before, network)})
	n.takesImages = len(n.toNetwork) < len(network.Inputs)
	for _, port := range network.Outputs {
		tensor := c.network.Output(port.Name)
		n.fromNetwork = append(n.fromNetwork, transfer{to: c.machine.Port(port), from: tensor.Data})
	}
	return n
}

// outputsFor lists the outputs of a stage that a network takes.
func outputsFor(stage *ir.Stage, network *ir.Network) []ir.Output {
	isAnothers := func(output ir.Output) bool { return !slices.Contains(network.Inputs, output.Port) }
	return slices.DeleteFunc(slices.Clone(stage.Outputs), isAnothers)
}

func (c *Controller) transfersToNetwork(stage *ir.Stage) []transfer {
	var transfers []transfer
	for _, output := range stage.Outputs {
		to, from := c.network.Input(output.Port.Name), c.machine.Buffer(output.Port)
		transfers = append(transfers, transfer{to.Data, from.Floats, to.Integers, from.Integers})
	}
	return transfers
}

// mayRun tells before a tick whether it can run a network. A condition may yet say no.
func (c *Controller) mayRun(n *scheduled) bool {
	if c.late != nil {
		return !c.ticked || !c.late.pending && c.late.sinceStart >= c.late.interval
	}
	return c.ticksDone%n.interval == 0
}

// isDue tells whether a network runs on this tick, once the stage before it has run.
func (c *Controller) isDue(n *scheduled) bool {
	if c.late != nil {
		return c.mayRun(n)
	}
	return n.due == nil || n.due[0] != 0
}

// NeedsNetwork reports whether the next tick may run a network.
// Between the chunks of a queue it does not.
func (c *Controller) NeedsNetwork() bool { return slices.ContainsFunc(c.networks, c.mayRun) }

// seek follows a stage of the schedule. It goes on to the first round that has a network due, and then sets
// runsNetwork, or to the last.
func (c *Controller) seek() error {
	for c.reason == nil {
		c.prepareRound()
		if c.runsNetwork || c.isLastRound() {
			return nil
		}
		if err := c.feed(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) isLastRound() bool { return c.round == len(c.rounds)-1 }

// prepareRound gives this round's networks their inputs, if they are due.
func (c *Controller) prepareRound() {
	networks := c.rounds[c.round].networks
	if slices.ContainsFunc(networks, c.isDue) {
		c.runsNetwork = true
		c.inference = inference{networks: c.inference.networks[:0]}
	}
	for _, n := range networks {
		switch {
		case c.isDue(n):
			transferAll(n.toNetwork)
			c.inference.networks = append(c.inference.networks, n)
			c.recorder.fed(n)
			if n.takesImages && !c.looked {
				c.looked, c.inference.looks = true, true
				c.shots.handOver(c.eyes)
			}
		case c.late != nil:
			c.recorder.fed(n)
		default:
			// What it gave earlier may be the NaN of a tick that was refused.
			for _, t := range n.fromNetwork {
				clear(t.to)
			}
		}
	}
}

// feed runs the stage that begins the next round. With guards, a failure is a stop.
func (c *Controller) feed() error {
	c.round++
	stage := c.rounds[c.round].stage
	if c.guards == nil {
		return c.explain(c.machine.Run(stage))
	}
	c.guards.Feed(stage)
	c.noteStop()
	return nil
}

// infer touches only the images and the networks, so it may run beside the other steps.
func (c *Controller) infer() (err error) {
	defer catch(&err)
	c.running.Lock()
	defer c.running.Unlock()
	if c.inference.looks {
		if err := c.eyes.look(); err != nil {
			return c.explain(err)
		}
	}
	for _, n := range c.inference.networks {
		err := c.network.Run(n.Name)
		if err != nil && n.Name != "" {
			return fmt.Errorf("the network %s failed: %w", n.Name, err)
		} else if err != nil {
			return fmt.Errorf("the network failed: %w", err)
		}
	}
	return nil
}

// resume goes on with a tick that has waited for an inference. If runsNetwork is then true, it waits for another.
func (c *Controller) resume() error {
	c.runsNetwork = false
	c.takeOutputs(true)
	if c.isLastRound() {
		return nil
	}
	if err := c.feed(); err != nil {
		return err
	}
	return c.seek()
}

// takeOutputs gives the networks' outputs to the tick that waited for them, or else to the next.
func (c *Controller) takeOutputs(waited bool) {
	for _, n := range c.inference.networks {
		transferAll(n.fromNetwork)
		if c.late == nil {
			c.recorder.answered(n)
		}
	}
	c.late.arrive(waited)
}
