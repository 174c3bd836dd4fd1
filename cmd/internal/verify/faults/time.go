package faults

import (
	"fmt"
	"math/big"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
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

// convention is a setting of a history that has two choices.
type convention interface {
	comparable
	protoreflect.Enum
}

// flipInHistories offers the other choice of a convention, in every history and in each alone.
func flipInHistories[Choice convention](c *catalogue, what string, a, b Choice, of func(*pb.History) *Choice) {
	for _, stated := range []Choice{a, b} {
		wrong := theOther(stated, a, b)
		description := fmt.Sprintf("has the %s %s, and the contract says %s",
			what, contract.Word(wrong), contract.Word(stated))
		flip := func(term *pb.Term) {
			// One frame has no layout and no order.
			if term.History != nil && *of(term.History) == stated && (what == "fill" || term.History.Frames > 1) {
				*of(term.History) = wrong
			}
		}
		c.inAllTerms("the history "+description, flip)
		if what != "layout" {
			c.inEachTerm(description, func(term *pb.Term, known *lower.Term) {
				// A first frame of zeros fills a history alike either way.
				if what != "fill" || !known.IsZeroOnReset() {
					flip(term)
				}
			})
		}
	}
}

func historyLayout(c *catalogue) {
	layout := func(h *pb.History) *pb.History_Layout { return &h.Layout }
	flipInHistories(c, "layout", pb.History_PER_TERM, pb.History_PER_FRAME, layout)
	c.inAllTerms("separate blocks of frames are interleaved", func(term *pb.Term) { term.NewBlock = false })
}

func historyOrder(c *catalogue) {
	order := func(h *pb.History) *pb.History_Order { return &h.Order }
	flipInHistories(c, "order", pb.History_OLDEST_FIRST, pb.History_NEWEST_FIRST, order)
}

func historyFill(c *catalogue) {
	fill := func(h *pb.History) *pb.History_Fill { return &h.Fill }
	flipInHistories(c, "fill", pb.History_FIRST_FRAME, pb.History_ZEROS, fill)
	for _, wrong := range []pb.History_Fill{pb.History_FIRST_FRAME, pb.History_ZEROS} {
		for _, stated := range []pb.History_Fill{pb.History_ZEROS_THEN_FIRST_FRAME, pb.History_BEFORE_RESET} {
			description := fmt.Sprintf("the history has the fill %s, and the contract says %s",
				contract.Word(wrong), contract.Word(stated))
			c.inHistories(description, func(h *pb.History) {
				if h.Fill == stated {
					h.Fill = wrong
				}
			})
		}
	}
	c.inHistories("the history starts from zeros, and not from its fill_value", func(h *pb.History) {
		if h.FillValue != "" {
			h.FillValue = "0"
		}
	})
	c.inAllTerms("the history records the ticks that it should skip", func(term *pb.Term) {
		if term.History != nil {
			term.History.SkipTicks = 0
			dropIdleHistory(term)
		}
	})
	c.inHistories("the history skips the reset tick", func(h *pb.History) {
		if h.SkipTicks == 0 && h.Fill == pb.History_ZEROS {
			h.SkipTicks = 1
		}
	})
	c.inHistories("the history is cleared at a reset", func(h *pb.History) { h.KeepOnReset = false })
	c.inCalls("a formula takes the first value for those before the reset", "past", "past($1, $2, $1)")
	c.inCalls("a moving average starts from its first value", "moving_average", "moving_average($1, $2, $1)")
}

// dropIdleHistory removes a history that an edit has left with this tick's frame alone.
func dropIdleHistory(term *pb.Term) {
	if contract.OldestAge(term.History) == 0 && term.History.GetSkipTicks() == 0 {
		term.History = nil
	}
}

func staleReset(c *catalogue) {
	outlives := func(description string, chosen func(*ir.Slot) bool) {
		c.inProgram(description+" outlives a reset", func(w Wiring) {
			for _, slot := range w.Slots {
				if chosen(slot) {
					slot.IsStale = true
				}
			}
		})
	}
	for i, state := range c.Contract.State {
		c.inContract(state.Name+" is cleared at a reset", func(edited *pb.Contract) {
			edited.State[i].KeepOnReset = false
		})
	}
	var names []string
	for _, slot := range c.Program.Slots {
		alwaysDue := slot == c.NetworkDue() && contract.ReplanTicks(c.Contract) == 1
		if slot.Initial == nil || slot.IsStale || alwaysDue || c.Pictures.IsFlag(slot) || isWarmedUp(c.Program, slot) {
			continue
		}
		names = append(names, slot.Name)
		what := slot.Name
		if what == "tick" {
			what = "the count of ticks, and with it the history, the clocks and the filters,"
		}
		outlives(what, func(s *ir.Slot) bool { return s.Name == slot.Name })
	}
	if len(names) > 1 {
		what := "all state"
		if c.Contract.Action.Chunk.GetMode() == pb.Chunk_QUEUE {
			what = "the queue of actions, with all other state,"
		}
		outlives(what, func(s *ir.Slot) bool { return slices.Contains(names, s.Name) })
	}
}

// isWarmedUp reports whether a slot is written anew before each episode, so that what a reset leaves there is not seen.
func isWarmedUp(program *ir.Program, slot *ir.Slot) bool {
	stage := program.Stage(ir.WarmUp)
	return stage != nil && slices.ContainsFunc(stage.Writes, func(write ir.Write) bool { return write.Slot == slot })
}

func recurrentState(c *catalogue) {
	for i, link := range c.Contract.Recurrent {
		c.inProgram(link.Input+" is not fed back", OnOutputs(ir.Observe, Times(0), link.Input))
		c.inProgram(link.Input+" is fed back a tick late", OnOutputs(ir.Observe, Delayed(1, Start{}), link.Input))
		c.inContract(link.Input+" is crossed with "+c.Contract.Recurrent[0].Input, func(edited *pb.Contract) {
			a, b := edited.Recurrent[0], edited.Recurrent[i]
			a.Output, b.Output = b.Output, a.Output
		})
	}
}

func delay(c *catalogue) {
	actionDelay(c)
	c.probes(func() { lateness(c) })
	wrongAge(c)
}

func lateness(c *catalogue) {
	atReset := signalsOfTheResetTick(c.Controller)
	for _, port := range c.Program.Observe().Inputs {
		if !atReset[port.Name] {
			c.inProgram(port.Name+" is a tick late", OnInputs(ir.Observe, Delayed(1, Start{}), port.Name))
		}
	}
	c.inEachTerm("is not delayed", func(term *pb.Term, _ *lower.Term) { term.Delay = 0 })
	if len(c.Contract.Action.Joints) > 0 {
		c.inProgram("the command is a tick late", OnOutputs(ir.Act, Delayed(1, Start{})))
	}
}

// signalsOfTheResetTick marks the signals that no later tick reads, and that therefore cannot be late.
func signalsOfTheResetTick(controller *lower.Controller) map[string]bool {
	marked := map[string]bool{}
	if len(controller.Occasional) == 0 {
		return marked
	}
	telling, findings := lower.Lower(controller.Contract, lower.ForLoops, lower.WithSignalsRead)
	if findings != nil {
		return marked
	}
	for name, slot := range telling.SignalsRead {
		marked[name] = slices.ContainsFunc(telling.Program.Observe().Writes, func(write ir.Write) bool {
			return write.Slot == slot && lower.IsFirstTick(write.Value)
		})
	}
	return marked
}

// wrongAge offers the mistakes of a port that looks back by other ticks than the contract does.
func wrongAge(c *catalogue) {
	c.inAllTerms("the history holds this tick, which the contract leaves out", func(term *pb.Term) {
		if term.History != nil {
			term.History.NewestAge = 0
			dropIdleHistory(term)
		}
	})
	c.inHistories("the history's frames are consecutive, and not of the stated ages", func(h *pb.History) {
		if len(h.Ages) > 0 {
			h.NewestAge, h.Stride, h.Ages = h.Ages[0], 1, nil
		}
	})
	c.inEachTerm("repeats its first value while it is delayed", func(term *pb.Term, _ *lower.Term) {
		term.DelayFill = pb.Term_DELAY_FILL_UNSTATED
	})
	c.inCalls("a formula reads this tick's value in place of an earlier one", "past", "$1")
	c.inCalls("a formula reads this tick's value in place of the reset tick's", "at_reset", "$1")
	c.inCalls("a formula reads this tick's value in place of a held one", "held", "$1")
	c.inCalls("a moving average is left out", "moving_average", "$1")
}

func rate(c *catalogue) {
	c.inContract("the loop runs twice as fast", func(edited *pb.Contract) {
		edited.ControlHz = contract.Fraction(new(big.Rat).Mul(contract.Rat(edited.ControlHz), big.NewRat(2, 1)))
		edited.Deployment.PublishHz = nil
	})
	c.inNames("clocks advance by another tick length", "dt", "dt + dt")
	c.inHistories("the history is recorded at half the rate", func(h *pb.History) { h.Stride *= 2 })
}

func phase(c *catalogue) {
	c.probes(func() {
		c.inCalls("the clock's period is 2% longer", "cycle", "cycle($1, 1.02 * $2)")
	})
	c.inCalls("the clock starts a tick later", "cycle", "cycle($1 + dt, $2)")
	c.inCalls("the clock is half a cycle off", "cycle", "(cycle($1, $2) + 0.5)")
	if len(c.UsesDt) > 0 {
		c.inCalls("the clock ignores its standing rule", "select", "$3")
	}
}

func lookahead(c *catalogue) {
	later := func(steps []int64) []int64 { return lists.Map(steps, func(step int64) int64 { return step + 1 }) }
	c.probes(func() {
		c.inEachTerm("looks a tick further ahead", func(term *pb.Term, known *lower.Term) {
			if known.Rows != nil {
				term.Steps = later(known.Rows)
			}
		})
	})
	c.inContract("the future steps are in reverse", func(edited *pb.Contract) { slices.Reverse(edited.FutureSteps) })
}
