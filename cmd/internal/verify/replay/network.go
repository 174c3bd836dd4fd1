package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

var errNoImages = errors.New("the tick has neither that nor the cameras' images")

// networkKey counts, among what was seen, the ticks whose outputs were compared with a network's.
func networkKey(name string) string { return "outputs." + name }

func (c *comparison) lacksInputs(tick *trace.Tick, network string) bool {
	isLacking := func(input lower.Layout) bool {
		return c.owner(input.Name) == network && !tick.Has("inputs", input.Name)
	}
	return slices.ContainsFunc(c.Inputs, isLacking)
}

// model gives the one to run for a network on a tick, or nil. Where a tick lacks inputs, only the outputs can show
// what they were. Where it lacks the outputs, the model gives them, unless other ticks show that a chunk was not due.
func (c *comparison) model(tick *trace.Tick, name string) *network.Network {
	isRecorded := !c.lacksInputs(tick, name) && (c.hasOutputs(tick, name) || name == "" && c.sawOutputs)
	switch {
	case c.options.isVariant && tick.Has("outputs") && isRecorded:
		return nil
	case c.options.Network != nil:
		return c.options.Network
	// Once the model has stood in for one of several networks, it must be the one that made the trace.
	case c.options.OwnNetwork == nil || isRecorded && (name == "" || c.report.Executor == ""):
		return nil
	case strings.HasPrefix(c.header.Source, trace.VectorsSource) && c.sawInputs:
		return nil // test vectors leave out large inputs, and their outputs may be random
	case c.LateChunks:
		c.networkFailures[name] = errors.New("it ran beside the loop")
		return nil
	}
	n, err := c.options.OwnNetwork()
	if err != nil {
		c.networkFailures[name] = err
		return nil
	}
	c.report.Executor = n.Executor
	return n
}

// outputs gives those of a network that is due: the tick's own or, if it has none, those of the model.
func (c *comparison) outputs(tick *trace.Tick, due *ir.Network, computed tensors) (tensors, error) {
	c.networkTicks[due.Name]++
	c.sawInputs = c.sawInputs || !c.lacksInputs(tick, due.Name)
	c.sawOutputs = c.sawOutputs || tick.Has("outputs")
	n, err := c.runNetwork(tick, due.Name, computed)
	if err != nil {
		return nil, err
	}
	if n == nil && c.recovers(tick) {
		return c.guessed(due.Outputs), nil
	}
	if n == nil && !c.hasOutputs(tick, due.Name) {
		return nil, c.lackingOutputs(due).Err()
	}
	ports := due.Outputs
	if c.LateChunks {
		ports = c.Program.FromNetworks()
	}
	outputs := tensors{}
	for _, port := range ports {
		values, err := numbers(tick, port.Shape.Size(), "outputs", port.Name)
		if n != nil && !tick.Has("outputs", port.Name) {
			values, err = n.Output(port.Name).Values(), nil
		}
		if err != nil {
			return nil, err
		}
		outputs[port.Name] = values
	}
	return outputs, nil
}

// lackingOutputs blames the schedule for a tick without a network's outputs, if other ticks have some.
func (c *comparison) lackingOutputs(due *ir.Network) *finding.Finding {
	switch {
	case c.sawOutputs && due.Name != "":
		const noOutputs = "the contract runs %s on this tick, and the trace has no outputs of it"
		f := finding.New(finding.NetworkTiming, "", noOutputs, due.Name)
		return f.WithHint("if the trace has none at all, give --model")
	case c.sawOutputs && c.Contract.Action.Chunk != nil:
		const noOutputs = "the contract runs the network on this tick, and the trace has no outputs"
		return finding.New(finding.ChunkTiming, "", noOutputs)
	}
	f := finding.New(finding.CouldNotRun, "", "the trace has no outputs, and its targets cannot show them")
	return f.WithHint("record the network's outputs, or give the stamped model in place of the contract")
}

// runNetwork compares the tick's outputs with a network's, and gives its model. It gives nil if none was run.
func (c *comparison) runNetwork(tick *trace.Tick, name string, computed tensors) (*network.Network, error) {
	n := c.model(tick, name)
	if n == nil {
		return nil, nil
	}
	lacking, err := c.feed(n, name, tick, computed)
	switch {
	case err != nil:
		return nil, err
	case lacking == "":
		return n, c.compareOutputs(n, name, tick)
	// The other networks can be compared without this one.
	case c.options.Network != nil && (name == "" || !c.hasOutputs(tick, name)):
		return nil, fmt.Errorf("%s: the network needs %q, and %w: replay it without --model",
			tick.Position, lacking, errNoImages)
	}
	c.networkFailures[name] = errors.New("it needs the cameras' images")
	return nil, nil
}

// feed gives a network the recorded inputs where there are any, so that a wrong input is one finding and not two.
// It names an image tensor that there is no way to give.
func (c *comparison) feed(n *network.Network, name string, tick *trace.Tick, computed tensors) (string, error) {
	for _, input := range n.Inputs {
		if c.owner(input.Name) != name {
			continue
		}
		values, err := numbers(tick, input.Size(), "inputs", input.Name)
		if err != nil && computed[input.Name] == nil {
			return input.Name, nil
		} else if err != nil {
			values = computed[input.Name]
		}
		// A contract with a fault that explain tries may no longer fit.
		if len(values) != input.Size() {
			const misfit = "the network takes %d values of %s, not %d"
			return "", finding.New(finding.TermSet, "", misfit, input.Size(), input.Name, len(values)).Err()
		}
		input.Set(values)
	}
	return "", nil
}

func (c *comparison) compareOutputs(n *network.Network, name string, tick *trace.Tick) error {
	if err := n.Run(name); err != nil {
		return fmt.Errorf("%s: the network fails: %w", tick.Position, err)
	}
	compared := false
	for _, output := range n.Outputs {
		if c.owner(output.Name) != name || !tick.Has("outputs", output.Name) {
			continue
		}
		recorded, err := numbers(tick, output.Size(), "outputs", output.Name)
		if err != nil {
			return err
		}
		compared = true
		pair := Pair{Tick: tick, Name: "outputs." + output.Name, IsOutput: true, Recorded: recorded}
		pair.Computed = output.Values()
		c.compare(pair, &c.report.OutputError, c.options.OutputTolerance, func(i int) Difference {
			return Difference{Output: true, Index: i, Term: pair.Name, Element: fmt.Sprintf("element %d", i)}
		})
	}
	if compared {
		c.seen[networkKey(name)]++
	}
	return nil
}
