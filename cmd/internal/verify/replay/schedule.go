package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// tensors holds a tick's inputs or outputs by name.
type tensors map[string][]float64

// add takes in what a stage gave.
func (t tensors) add(stage *ir.Stage, values [][]float64) {
	for i := range values {
		t[stage.Outputs[i].Port.Name] = values[i]
	}
}

// of gives what a stage takes. Any values will do for a network that has not run.
func (t tensors) of(stage *ir.Stage) [][]float64 {
	return lists.Map(stage.Inputs, func(port *ir.Port) []float64 {
		if t[port.Name] == nil {
			return make([]float64, port.Shape.Size())
		}
		return t[port.Name]
	})
}

// warmUp gives the controller the ticks before an episode, if it needs any.
func (p *player) warmUp(tick *trace.Tick) error {
	if p.WarmUpTicks == 0 {
		return nil
	}
	earlier, err := tick.BeforeReset()
	if err != nil {
		return err
	}
	// A robot that is stopped may not have come so far.
	if len(earlier) < p.WarmUpTicks && tick.Stop == "" {
		const tooFew = "a history starts before the reset, and %s holds %d of the %d ticks that it needs"
		return finding.New(finding.HistoryFill, "", tooFew, trace.BeforeResetKey, len(earlier), p.WarmUpTicks).Err()
	}
	for i, before := range earlier {
		if _, err := p.look(before, int64(i-len(earlier))); err != nil {
			return err
		}
		signals, err := p.signals(before, p.Program.Stage(ir.WarmUp).Inputs)
		if err != nil {
			return err
		}
		if _, err := p.run(ir.WarmUp, signals); err != nil {
			return err
		}
	}
	return nil
}

// dueAfter lists the networks that run after a stage on this tick, and compares the stage's inputs with the tick's.
func (p *player) dueAfter(tick *trace.Tick, stage *ir.Stage, inputs tensors) (due []*ir.Network, err error) {
	for _, network := range stage.Networks {
		isDue, err := p.isDue(network)
		if err != nil {
			return nil, err
		}
		if isDue {
			due = append(due, network)
		}
		// A loop may record the sole network's inputs on every tick.
		if isDue || network.Name == "" && p.absent == nil {
			err = p.compareInputs(tick, network, inputs)
		} else if p.showsRun(network.Name) {
			p.idleTicks[network.Name]++
		}
		if err != nil {
			return nil, err
		}
	}
	return due, nil
}

func (p *player) isDue(network *ir.Network) (bool, error) {
	// A controller with a fault may not keep to the contract's interval. Faults run on the interpreter, which tells.
	if network.Name == "" && (!engine.CanRehearse(p.running) || p.LateChunks) {
		return p.LateChunks || p.episodeTicks%contract.ReplanTicks(p.Contract) == 0, nil
	}
	return p.running.Due(network.Name)
}

// infer goes through the schedule from the networks that follow Observe up to Act, and gives the outputs.
// It gives nil if the robot was stopped on the way.
func (p *player) infer(tick *trace.Tick, due []*ir.Network, inputs tensors) (tensors, error) {
	outputs := tensors{}
	for _, stage := range p.Program.Schedule[1:] {
		for _, network := range due {
			if err := p.checkChoice(tick, network.Name); err != nil {
				return nil, err
			}
			if tick.Stop != "" && !p.hasOutputs(tick, network.Name) {
				return nil, nil
			}
			given, err := p.outputs(tick, network, inputs)
			if err != nil {
				return nil, err
			}
			maps.Copy(outputs, given)
		}
		if stage.ID == ir.Act {
			break
		}
		fed, err := p.run(stage.ID, outputs.of(stage))
		if err != nil || p.stopped != "" {
			return nil, err
		}
		inputs.add(stage, fed)
		if due, err = p.dueAfter(tick, stage, inputs); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// hasOutputs reports whether a tick has any output of a network.
func (c *comparison) hasOutputs(tick *trace.Tick, network string) bool {
	return slices.ContainsFunc(tick.Keys("outputs"), func(name string) bool { return c.owner(name) == network })
}

// showsRun reports whether this tick has both an input and an output of one of several networks, by their full names.
func (c *comparison) showsRun(network string) bool {
	isOwn := func(name string) bool { return network != "" && c.owner(name) == network }
	return slices.ContainsFunc(c.written.Keys("inputs"), isOwn) && slices.ContainsFunc(c.written.Keys("outputs"), isOwn)
}

// owner names the network that a tensor belongs to.
func (c *comparison) owner(tensor string) string {
	network, _ := contract.SplitTensorName(c.Contract, tensor)
	return network
}

// choiceKey counts, among what was seen, the ticks that show which case of a switch ran.
func choiceKey(group string) string { return "switches." + group }

// checkChoice refuses a tick that ran another case of a switch than the one that is due.
func (c *comparison) checkChoice(tick *trace.Tick, due string) error {
	group := contract.SwitchOf(c.Contract, due)
	if group == nil {
		return nil
	}
	cases := contract.Alternatives(c.Contract, group.Name)
	isUnnamed := func(name string) bool { return !slices.Contains(tick.Networks(), name) }
	ran := slices.DeleteFunc(slices.Clone(cases), isUnnamed)
	if len(ran) == 0 {
		ran = slices.DeleteFunc(cases, func(name string) bool { return !c.hasOutputs(tick, name) })
	}
	if len(ran) != 1 {
		return nil
	}
	c.seen[choiceKey(group.Name)]++
	if ran[0] == due {
		return nil
	}
	f := finding.New(finding.NetworkChoice, "", "the trace ran %s, and the contract runs %s", ran[0], due)
	var rules []string
	for _, alternative := range group.Cases[:len(group.Cases)-1] {
		rules = append(rules, alternative.Network+" when "+alternative.When)
	}
	hint := fmt.Sprintf("compare the loop's condition with %s, which runs %s",
		finding.Path("switches", group.Name), strings.Join(rules, ", or else "))
	return f.WithHint(hint).Err()
}
