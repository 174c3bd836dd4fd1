package policy

import (
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// lateChunks tells the controller when a slow network was asked, and how old its answer is.
type lateChunks struct {
	age, asked []float32
	// interval is the least number of ticks between two questions, and since counts those from the last.
	interval, since int64
	// pending tells that the network has a question of this episode, and answered that the next tick has its answer.
	pending, answered bool
}

const noAnswer = -1

func (c *Controller) connectLateChunks() {
	if !c.lowered.LateChunks {
		return
	}
	// A queue that were played to its end would be empty while the network runs.
	c.late = &lateChunks{interval: min(contract.ReplanTicks(c.lowered.Contract), max(1, c.lowered.Contract.Action.Chunk.Horizon/2))}
	for _, port := range c.lowered.Program.Act.Inputs {
		switch port.Name {
		case lower.ChunkAge:
			c.late.age = c.machine.Port(port)
		case lower.ChunkAsked:
			c.late.asked = c.machine.Port(port)
		}
	}
}

// NeedsNetwork reports whether the next tick runs the network. Between the chunks of a queue it does not, and needs no pictures.
func (c *Controller) NeedsNetwork() bool {
	if c.late != nil {
		return !c.ticked || !c.late.pending && c.late.since >= c.late.interval
	}
	return c.lowered.NetworkDue == nil || c.machine.Slot(c.lowered.NetworkDue)[0] != 0
}

// playsOn reports whether a tick can go by while the network runs.
func (c *Controller) playsOn() bool { return c.late != nil && c.ticked && c.reason == nil }

func (l *lateChunks) begin(asks bool) {
	if l == nil {
		return
	}
	if l.age[0], l.asked[0] = noAnswer, 0; l.answered {
		l.age[0], l.answered = float32(l.since), false
	}
	if asks {
		l.asked[0], l.since, l.pending = 1, 0, true
	}
	l.since++
}

// takeAnswer gives the network's outputs to the tick that waited for them, or else to the next.
func (c *Controller) takeAnswer(waited bool) {
	transferAll(c.toMachine)
	if l := c.late; l != nil {
		if l.pending, l.answered = false, !waited; waited {
			l.age[0] = 0
		}
	}
}
