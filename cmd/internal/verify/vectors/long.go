package vectors

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// A history of n frames takes n ticks to fill, and each tick's input holds n frames. So that the trace grows with n and
// not with its square, a long memory is filled by one last episode, of which only the last ticks have such inputs.
const (
	// shortMemory is the most ticks of memory for which each tick is recorded whole.
	shortMemory = 32
	// extraTicks is how many ticks an episode goes on once its memory is full.
	extraTicks = 6
	// mostOutputs bounds the values that the long episode takes from the network.
	// An ensemble takes a chunk on each tick.
	mostOutputs = 1 << 22
)

// memory gives the most ticks that a program remembers, and how many values its state has.
func memory(program *ir.Program) (ticks, size int) {
	for _, slot := range program.Slots {
		if slot.Lasts {
			ticks = max(ticks, slot.Shape[0])
			size += slot.Shape.Size()
		}
	}
	return ticks, size
}

func hasLongHistory(term *lower.Term) bool { return term.History.GetFrames() > shortMemory }

// showsItsPast reports whether an input holds each tick of a short episode, so that its last tick shows them all.
func showsItsPast(input lower.Layout) bool {
	return !slices.ContainsFunc(input.Terms, func(term *lower.Term) bool {
		return !hasLongHistory(term) || term.History.Stride != 1
	})
}

// playLong records the episode that fills a long memory.
// Each tick moves all of that memory, so it runs on the quick machine.
func (g *generator) playLong(ticks int) error {
	quick, findings := lower.Lower(g.Contract, lower.ForTensors)
	if findings != nil {
		return findings
	}
	binding, err := quick.Bind(g.caller)
	if err != nil {
		return err
	}
	run := &quickRun{vm.New(quick.Program, binding), quick.Program}
	if quick.Program.Stage(ir.Prime) != nil {
		_ = run.step(ir.Prime, g.primed) // if it fails, so does each tick
	}
	every := int(contract.ReplanTicks(g.Contract))
	outputSize := 1
	for _, port := range quick.Program.Act().Inputs {
		outputSize += port.Shape.Size()
	}
	ticks = min(ticks, contract.MaxTicks+extraTicks, max(extraTicks, mostOutputs/outputSize)*every)
	var outputs values
	for tick := 0; tick < ticks; tick++ {
		due := tick%every == 0
		var now stimulus
		if !eventually(func() error {
			now = stimulus{g.movingSignals(), outputs}
			if due {
				now.outputs = g.movingOutputs()
			}
			return g.runQuickly(run, now, due)
		}) {
			return nil // as in any episode, what the controller refuses is left out
		}
		outputs = now.outputs
		result := result{make([][]float64, len(g.Inputs)), run.outputs(ir.Act)}
		for i, input := range g.Inputs {
			if tick >= ticks-2 || !slices.ContainsFunc(input.Terms, hasLongHistory) {
				result.inputs[i] = run.output(quick.Program.Observe().Outputs[i])
			}
		}
		if !due {
			now.outputs = nil
		}
		g.record(now, result, tick == 0)
	}
	return nil
}

func (g *generator) runQuickly(run *quickRun, now stimulus, due bool) error {
	if err := run.step(ir.Observe, now.signals); err != nil {
		return err
	}
	g.imageMembers = nil
	if g.network != nil && due {
		images, members, err := g.look(g.machine)
		if err != nil {
			return err
		}
		g.imageMembers = members
		if err := g.infer(slices.Concat(run.outputs(ir.Observe), images), now.outputs); err != nil {
			return err
		}
	}
	return run.step(ir.Act, now.outputs)
}

type quickRun struct {
	machine *vm.Machine
	program *ir.Program
}

func (r *quickRun) step(id ir.StageID, given values) error {
	for _, port := range r.program.Stage(id).Inputs {
		vm.Buffer{Floats: r.machine.Port(port)}.Set(given[port.Name])
	}
	return r.machine.Run(id)
}

func (r *quickRun) output(output ir.Output) []float64 {
	wide := make([]float64, output.Port.Shape.Size())
	vm.Buffer{Floats: r.machine.Port(output.Port)}.Get(wide)
	return wide
}

func (r *quickRun) outputs(id ir.StageID) [][]float64 {
	return lists.Map(r.program.Stage(id).Outputs, r.output)
}
