package policy

import (
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// lateChunks tells the controller when a slow network was started, and how old its chunk is.
type lateChunks struct {
	// age and started are the machine's inputs ChunkAge and ChunkAsked.
	age, started []float32
	// interval is the least number of ticks between two starts of the network.
	// sinceStart counts those since the last one.
	interval, sinceStart int64
	// pending tells that the network is working on a chunk of this episode, and arrived that the next tick takes one.
	pending, arrived bool
}

// noChunk is the age on a tick that takes no new chunk.
const noChunk = -1

func (c *Controller) connectLateChunks() {
	if !c.lowered.LateChunks {
		return
	}
	// A queue that were played to its end would be empty while the network runs.
	halfAChunk := max(1, contract.PlayableRows(c.lowered.Contract.Action.Chunk)/2)
	c.late = &lateChunks{interval: min(contract.ReplanTicks(c.lowered.Contract), halfAChunk)}
	for _, port := range c.lowered.Program.Act().Inputs {
		switch port.Name {
		case lower.ChunkAge:
			c.late.age = c.machine.Port(port)
		case lower.ChunkAsked:
			c.late.started = c.machine.Port(port)
		}
	}
}

// canTickAlone reports whether a tick can go by while the network runs.
func (c *Controller) canTickAlone() bool { return c.late != nil && c.ticked && c.reason == nil }

func (l *lateChunks) begin(startsNetwork bool) {
	if l == nil {
		return
	}
	l.age[0] = noChunk
	if l.arrived {
		l.age[0] = float32(l.sinceStart)
		l.arrived = false
	}
	l.started[0] = 0
	if startsNetwork {
		l.started[0] = 1
		l.sinceStart = 0
		l.pending = true
	}
	l.sinceStart++
}

// arrive gives a chunk to the tick that waited for it, or else to the next.
func (l *lateChunks) arrive(waited bool) {
	if l == nil {
		return
	}
	l.pending = false
	l.arrived = !waited
	if waited {
		l.age[0] = 0
	}
}
