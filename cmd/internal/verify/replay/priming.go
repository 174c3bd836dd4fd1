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
func (p *player) prime(tick *trace.Tick) (err error) {
	stage := p.Program.Stage(ir.Prime)
	if stage == nil {
		return nil
	}
	asksForAnother := func(input *pb.Constant) bool {
		recorded, _ := tick.Numbers("inputs", input.Name)
		return len(recorded) == 0 || slices.Min(recorded) != input.Values[0] || slices.Max(recorded) != input.Values[0]
	}
	key, computed := trace.PrimedKey, map[string][]float64{}
	switch n := cmp.Or(p.options.Network, p.network(tick)); {
	case tick.Has(key):
	case n != nil:
		computed, err = stamp.PrimingRun(p.Controller, n)
	case slices.ContainsFunc(p.Contract.Reference.Priming, asksForAnother):
		err = fmt.Errorf("%s: the reference comes out of the model, and the trace does not hold its first frame: give --model", tick.Position)
	default:
		key = "outputs"
	}
	outputs := make([][]float64, len(stage.Inputs))
	for i, port := range stage.Inputs {
		if outputs[i] = computed[port.Name]; outputs[i] == nil && err == nil {
			outputs[i], err = numbers(tick, port.Shape.Size(), key, port.Name)
		}
	}
	if err == nil {
		_, err = p.running.Run(ir.Prime, outputs)
	}
	return err
}
