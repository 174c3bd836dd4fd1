package faults

import (
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (c *catalogue) inHistories(description string, edit func(*pb.History)) {
	c.inAllTerms(description, func(term *pb.Term) {
		if term.History != nil {
			edit(term.History)
		}
	})
}

// other gives the other choice of a convention that has two.
func other[Choice ~int32](choice Choice) Choice { return 3 - choice }

func historyLayout(c *catalogue) {
	c.inHistories("the history has the other layout", func(h *pb.History) { h.Layout = other(h.Layout) })
}

func historyOrder(c *catalogue) {
	c.inHistories("the history runs the other way", func(h *pb.History) { h.Order = other(h.Order) })
}

func historyFill(c *catalogue) {
	c.inHistories("the history starts with the other fill", func(h *pb.History) { h.Fill = other(h.Fill) })
}

func staleReset(c *catalogue) {
	for i, slot := range c.Program.Slots {
		if alwaysDue := slot == c.NetworkDue && contract.ReplanTicks(c.Contract) == 1; slot.Initial != nil && !alwaysDue {
			c.inProgram(slot.Name+" outlives a reset", func(w wiring) { w.Slots[i].Initial = nil })
		}
	}
}

func recurrentState(c *catalogue) {
	for i, link := range c.Contract.Recurrent {
		c.inProgram(link.Input+" is not fed back", func(w wiring) {
			input := &w.Observe.Outputs[len(c.Contract.Inputs)+i]
			input.Value = w.b.Floats(make([]float64, input.Value.Shape.Size())...)
		})
		c.inContract(link.Input+" is crossed with another", func(edited *pb.Contract) {
			a, b := edited.Recurrent[0], edited.Recurrent[i]
			a.Output, b.Output = b.Output, a.Output
		})
	}
}

func delay(c *catalogue) {
	c.inEachSignal("is a tick late", 0, func(w wiring, signal *ir.Node) *ir.Node { return w.late(w.Observe, signal) })
	if len(c.Contract.Action.Joints) > 0 {
		c.inProgram("the command is a tick late", func(w wiring) {
			copier := &ir.Rebuilder{Builder: w.b, Stage: ir.Act, Replace: func(*ir.Node, []*ir.Node) *ir.Node { return nil }}
			for i, channel := range w.Act.Outputs {
				w.Act.Outputs[i].Value = w.late(w.Act, copier.Copy(channel.Value))
			}
		})
	}
}

func rate(c *catalogue) {
	c.inContract("the loop runs twice as fast", func(edited *pb.Contract) {
		edited.ControlHz, edited.Deployment.PublishHz = contract.Fraction(new(big.Rat).Mul(contract.Rat(edited.ControlHz), big.NewRat(2, 1))), nil
	})
	c.inNames("clocks advance by another tick length", "dt", "dt + dt")
	c.inHistories("the history is recorded at half the rate", func(h *pb.History) { h.Stride *= 2 })
}

func phase(c *catalogue) {
	c.inCalls("the clock's period is 2% longer", "cycle", "cycle(%s, 1.02 * %s)")
	c.inCalls("the clock starts a tick later", "cycle", "cycle(%s + dt, %s)")
	c.inCalls("the clock is half a cycle off", "cycle", "(cycle(%s, %s) + 0.5)")
	if len(c.UsesDt) > 0 {
		c.inCalls("the clock ignores its standing rule", "select", "%.0s%.0s%s")
	}
}

func lookahead(c *catalogue) {
	later := func(steps []int64) []int64 { return gen.Each(steps, func(step int64) int64 { return step + 1 }) }
	c.inEachTerm("looks a tick further ahead", func(term *pb.Term, known *lower.Term) {
		if known.Rows != nil {
			term.Steps = later(known.Rows)
		}
	})
	c.inContract("the future steps are in reverse", func(edited *pb.Contract) { slices.Reverse(edited.FutureSteps) })
}
