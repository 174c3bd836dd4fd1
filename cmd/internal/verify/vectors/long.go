package vectors

import (
	"maps"
	"math"
	"slices"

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
	// mostWholeTicks bounds a long episode that must be recorded whole.
	mostWholeTicks = 256
	// mostOutputs bounds the values that the long episode takes from the network.
	// An ensemble takes a chunk on each tick.
	mostOutputs = 1 << 22
)

// memory gives the most ticks that a controller remembers, and how many values its state has.
func memory(controller *lower.Controller) (ticks, size int) {
	// One of several networks shows what it holds on to only from its second run.
	for _, network := range controller.Contract.Networks {
		ticks = max(ticks, 2*int(contract.RunInterval(controller.Contract, network.Name)))
	}
	// A history shows nothing until it has stopped skipping ticks.
	for _, input := range controller.Contract.Inputs {
		for _, term := range input.Terms {
			ticks = max(ticks, int(term.History.GetSkipTicks())+contract.OldestAge(term.History))
		}
	}
	for _, slot := range controller.Program.Slots {
		if slot.Lasts {
			ticks = max(ticks, slot.Shape[0])
			size += slot.Shape.Size()
		}
	}
	return ticks, size
}

// outlivesResets reports whether an episode can see frames of the one before.
func outlivesResets(controller *lower.Controller) bool {
	return slices.ContainsFunc(controller.Inputs, func(input lower.Layout) bool {
		return slices.ContainsFunc(input.Terms, func(term *lower.Term) bool { return term.History.GetKeepOnReset() })
	})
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
	machine, err := g.newQuickMachine()
	if err != nil {
		return err
	}
	ticks = min(ticks, contract.MaxTicks+extraTicks, g.mostTicks())
	tick := 0
	isRecorded := func(name string) bool {
		at := slices.IndexFunc(g.Inputs, func(input lower.Layout) bool { return input.Name == name })
		return tick >= ticks-2 || at < 0 || !slices.ContainsFunc(g.Inputs[at].Terms, hasLongHistory)
	}
	machine.wants = func(name string) bool { return g.network != nil || isRecorded(name) }
	earlier, err := g.warmUp(machine, false)
	outputs := g.movingOutputs()
	for ; tick < ticks && err == nil; tick++ {
		var now stimulus
		var r result
		eventually(func() error {
			now = stimulus{g.movingSignals(), outputs}
			if len(g.Contract.Networks) > 0 || machine.isDue("") {
				now.outputs = g.movingOutputs()
			}
			r, err = g.run(machine, now, false)
			return err
		})
		if err == nil {
			maps.DeleteFunc(r.inputs, func(name string, _ []float64) bool { return !isRecorded(name) })
			g.record(now, r, tick == 0, earlier)
		}
	}
	return nil // as in any episode, what the controller refuses is left out
}

func (g *generator) newQuickMachine() (quick, error) {
	controller, findings := lower.Lower(g.Contract, lower.ForTensors)
	if findings != nil {
		return quick{}, findings
	}
	binding, err := controller.Bind(g.caller)
	if err != nil {
		return quick{}, err
	}
	program := controller.Program
	machine := quick{Machine: vm.New(program, binding), program: program, pictures: controller.Pictures}
	if g.primed != nil {
		_ = machine.step(ir.Prime, g.primed, values{}) // if it fails, so does each tick
	}
	return machine, nil
}

// mostTicks keeps the long episode within mostOutputs.
func (g *generator) mostTicks() int {
	ticks := math.MaxInt
	for _, network := range g.Program.Networks() {
		size := 1
		for _, port := range network.Outputs {
			size += port.Shape.Size()
		}
		ticks = min(ticks, max(extraTicks, mostOutputs/size)*int(contract.RunInterval(g.Contract, network.Name)))
	}
	return ticks
}
