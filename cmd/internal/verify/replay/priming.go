package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/model/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// prime gives the controller the first frame of a reference in the model: as recorded, from the
// network, or from a first tick that asked the network for the same frame.
func (p *player) prime(tick *trace.Tick) error {
	stage := p.Program.Stage(ir.Prime)
	if stage == nil {
		return nil
	}
	key, computed, err := p.findFirstFrame(tick)
	if err != nil {
		return err
	}
	outputs := make([][]float64, len(stage.Inputs))
	for i, port := range stage.Inputs {
		outputs[i] = computed[port.Name]
		if outputs[i] != nil {
			continue
		}
		if outputs[i], err = numbers(tick, port.Shape.Size(), key, port.Name); err != nil {
			return err
		}
	}
	_, err = p.running.Run(ir.Prime, outputs)
	return err
}

// findFirstFrame gives the key under which the tick has the frame, and the network's outputs if it had to be run.
func (p *player) findFirstFrame(tick *trace.Tick) (key string, computed map[string][]float64, err error) {
	asksForAnother := func(input *pb.Constant) bool {
		recorded, _ := tick.Numbers("inputs", input.Name)
		return len(recorded) == 0 || slices.Min(recorded) != input.Values[0] || slices.Max(recorded) != input.Values[0]
	}
	n := cmp.Or(p.options.Network, p.model(tick, ""))
	switch {
	case tick.Has(trace.PrimedKey):
		return trace.PrimedKey, nil, nil
	case n != nil:
		computed, err = stamp.PrimingRun(p.Controller, n)
		return trace.PrimedKey, computed, err
	case slices.ContainsFunc(p.Contract.Reference.Priming, asksForAnother):
		return "", nil, fmt.Errorf("%s: the reference comes out of the model, "+
			"and the trace does not hold its first frame: give --model", tick.Position)
	}
	return "outputs", nil, nil
}
