package faults

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func networkChoice(c *catalogue) {
	for i, group := range c.Contract.Switches {
		for at, alternative := range group.Cases[:len(group.Cases)-1] {
			name, next := alternative.Network, group.Cases[at+1].Network
			c.inContract(fmt.Sprintf("%s and %s trade places", name, next), func(edited *pb.Contract) {
				cases := edited.Switches[i].Cases
				cases[at].Network, cases[at+1].Network = next, name
			})
			c.inContract(name+" is never chosen", func(edited *pb.Contract) {
				edited.Switches[i].Cases[at].When = parse("(%s) && false", alternative.When).String()
			})
			c.inContract(name+" is chosen whatever its condition", func(edited *pb.Contract) {
				edited.Switches[i].Cases[at].When = parse("(%s) || true", alternative.When).String()
			})
		}
	}
}

func networkTiming(c *catalogue) {
	for i, network := range c.Contract.Networks {
		if every := network.EveryTicks; every != 0 {
			c.runsEvery(network.Name, 1)
			c.runsEvery(network.Name, every+1)
		}
		if network.When != "" {
			c.inContract(network.Name+" runs whatever its condition", func(edited *pb.Contract) {
				edited.Networks[i].When = parse("(%s) || true", network.When).String()
			})
		}
	}
	for _, feed := range c.Program.Feeds() {
		for _, port := range feed.Inputs {
			description := fmt.Sprintf("%s is read before its network has run, and so is a tick late", port.Name)
			c.inProgram(description, OnInputs(feed.ID, Delayed(1, FromZero), port.Name))
		}
	}
	for _, network := range c.Program.Networks() {
		c.heldOutputs(network)
	}
}

// runsEvery changes the interval of a network, and of those that it takes turns with.
func (c *catalogue) runsEvery(name string, ticks int64) {
	names := []string{name}
	if group := contract.SwitchOf(c.Contract, name); group != nil {
		names = contract.Alternatives(c.Contract, group.Name)
	}
	if names[0] != name {
		return
	}
	c.inContract(fmt.Sprintf("%s runs once in %d ticks", name, ticks), func(edited *pb.Contract) {
		for _, network := range edited.Networks {
			if slices.Contains(names, network.Name) {
				network.EveryTicks = ticks
			}
		}
	})
}

// heldOutputs has a loop clear a network's outputs on the ticks between its runs.
func (c *catalogue) heldOutputs(network *ir.Network) {
	for _, port := range network.Outputs {
		held := c.HeldOutputs[port.Name]
		if held == nil {
			continue
		}
		c.inProgram(port.Name+" is zero between the runs of its network", func(w Wiring) {
			for i, write := range w.Act().Writes {
				if write.Slot.Name == held.Name {
					w.Act().Writes[i].Value = w.b.Const(held.DType, held.Shape, make([]float64, held.Shape.Size()))
				}
			}
		})
	}
}
