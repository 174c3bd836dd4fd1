package replay

import (
	"fmt"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/vm"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/network"
	"github.com/lockstep/lockstep/internal/trace"
)

// outputs gives what to act on: the tick's own outputs or, if it has none, those of the network. Unless it is due to run, any will do.
func (c *comparison) outputs(tick *trace.Tick, computedInputs [][]float64, due bool) ([][]float64, error) {
	n := c.options.Network
	if !due {
		return gen.Each(c.Program.Act.Inputs, func(port *ir.Port) []float64 { return make([]float64, port.Shape.Size()) }), nil
	} else if c.networkTicks++; n == nil && c.Contract.Action.Chunk != nil && !tick.Has("outputs") {
		return nil, finding.New("chunk-timing", "", "the contract runs the network on this tick, and the trace has no outputs").WithHint("if the trace has none at all, give --model").Err()
	}
	if n != nil {
		if err := c.compareOutputs(tick, computedInputs); err != nil {
			return nil, err
		}
	}
	var all [][]float64
	for _, port := range c.Program.Act.Inputs {
		values, err := numbers(tick, port.Shape.Size(), "outputs", port.Name)
		if n != nil && !tick.Has("outputs", port.Name) {
			values, err = make([]float64, port.Shape.Size()), nil
			vm.Buffer{Floats: network.Data(n.Outputs, port.Name)}.Get(values)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	return all, nil
}

// compareOutputs runs the network on the recorded inputs where there are any, so that a wrong input is one finding and not two.
func (c *comparison) compareOutputs(tick *trace.Tick, computedInputs [][]float64) error {
	n := c.options.Network
	for at, input := range n.Inputs {
		values, err := numbers(tick, len(input.Data), "inputs", input.Name)
		if err != nil && at < len(computedInputs) {
			values = computedInputs[at]
		} else if err != nil {
			return fmt.Errorf("%s: the network needs %q, and the tick has neither that nor the cameras' pictures: replay it without --model", tick.Position, input.Name)
		}
		vm.Buffer{Floats: input.Data}.Set(values)
	}
	if err := n.Run(); err != nil {
		return fmt.Errorf("%s: the network fails: %w", tick.Position, err)
	}
	for _, output := range n.Outputs {
		if !tick.Has("outputs", output.Name) {
			continue
		}
		recorded, err := numbers(tick, len(output.Data), "outputs", output.Name)
		if err != nil {
			return err
		}
		for i, expected := range output.Data {
			if differs(&c.report.OutputError, recorded[i], float64(expected), c.options.OutputTolerance) {
				c.record(tick, Difference{Output: true, Index: i, Term: "outputs." + output.Name, Element: fmt.Sprintf("element %d", i), Recorded: recorded[i], Expected: float64(expected)})
			}
		}
	}
	return nil
}
