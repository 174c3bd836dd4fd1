package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// networkKey counts, among what was seen, the ticks whose outputs were compared with the network's.
const networkKey = "outputs."

func (c *comparison) lacksInputs(tick *trace.Tick) bool {
	return slices.ContainsFunc(c.Inputs, func(input lower.Layout) bool { return !tick.Has("inputs", input.Name) })
}

// network gives the one to run on a tick, or nil. Where a tick lacks inputs, only the outputs can show what they were.
func (c *comparison) network(tick *trace.Tick) *network.Network {
	switch {
	case c.options.isVariant && tick.Has("outputs") && !c.lacksInputs(tick):
		return nil
	case c.options.Network != nil:
		return c.options.Network
	case c.options.OwnNetwork == nil || !c.lacksInputs(tick):
		return nil
	case strings.HasPrefix(c.header.Source, trace.VectorsSource) && c.sawInputs:
		return nil // test vectors leave out large inputs, and their outputs may be random
	case c.LateChunks:
		c.networkFailure = errors.New("it ran beside the loop")
		return nil
	}
	n, err := c.options.OwnNetwork()
	if err != nil {
		c.networkFailure = err
		return nil
	}
	c.report.Executor = n.Executor
	return n
}

// outputs gives what to act on: the tick's own outputs or, if it has none, those of the network.
// On a tick where the network is not due to run, any will do.
func (c *comparison) outputs(tick *trace.Tick, computedInputs [][]float64, due bool) ([][]float64, error) {
	if !due {
		zeros := func(port *ir.Port) []float64 { return make([]float64, port.Shape.Size()) }
		return lists.Map(c.Program.Act().Inputs, zeros), nil
	}
	c.networkTicks++
	c.sawInputs = c.sawInputs || !c.lacksInputs(tick)
	n, err := c.runNetwork(tick, computedInputs)
	if err != nil {
		return nil, err
	}
	if n == nil && c.Contract.Action.Chunk != nil && !tick.Has("outputs") {
		const noOutputs = "the contract runs the network on this tick, and the trace has no outputs"
		f := finding.New(finding.ChunkTiming, "", noOutputs)
		return nil, f.WithHint("if the trace has none at all, give --model").Err()
	}
	var all [][]float64
	for _, port := range c.Program.Act().Inputs {
		values, err := numbers(tick, port.Shape.Size(), "outputs", port.Name)
		if n != nil && !tick.Has("outputs", port.Name) {
			values, err = n.Output(port.Name).Values(), nil
		}
		if err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	return all, nil
}

// runNetwork compares the tick's outputs with the network's, and gives the network. It gives nil if none was run.
func (c *comparison) runNetwork(tick *trace.Tick, computedInputs [][]float64) (*network.Network, error) {
	n := c.network(tick)
	if n == nil {
		return nil, nil
	}
	lacking, err := c.feed(n, tick, computedInputs)
	switch {
	case err != nil:
		return nil, err
	case lacking == "":
		return n, c.compareOutputs(n, tick)
	case c.options.Network != nil:
		return nil, fmt.Errorf("%s: the network needs %q, and the tick has neither that nor the cameras' images: "+
			"replay it without --model", tick.Position, lacking)
	}
	c.networkFailure = errors.New("it needs the cameras' images")
	return nil, nil
}

// feed gives the network the recorded inputs where there are any, so that a wrong input is one finding and not two.
// It names an image tensor that there is no way to give.
func (c *comparison) feed(n *network.Network, tick *trace.Tick, computed [][]float64) (lacking string, _ error) {
	for at, input := range n.Inputs {
		values, err := numbers(tick, input.Size(), "inputs", input.Name)
		if err != nil && at >= len(computed) {
			return input.Name, nil
		} else if err != nil {
			values = computed[at]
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

func (c *comparison) compareOutputs(n *network.Network, tick *trace.Tick) error {
	if err := n.Run(""); err != nil {
		return fmt.Errorf("%s: the network fails: %w", tick.Position, err)
	}
	compared := false
	for _, output := range n.Outputs {
		if !tick.Has("outputs", output.Name) {
			continue
		}
		recorded, err := numbers(tick, len(output.Data), "outputs", output.Name)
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
		c.seen[networkKey]++
	}
	return nil
}
