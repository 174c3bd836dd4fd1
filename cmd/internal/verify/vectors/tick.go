package vectors

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// runner is a machine that runs a program's stages by the names of their ports.
type runner interface {
	// step takes the stage's inputs from given, and adds its outputs to results.
	step(id ir.StageID, given, results values) error
	// isDue reports whether a network runs on this tick, once the stage before it has.
	isDue(network string) bool
	// look tells a program that keeps track of pictures that it has this tick's. repeats is 1 if it had already.
	look() (tick int64, repeats float64)
}

// interpreted is exact, and shows the value of each node.
type interpreted struct {
	*interp.Machine
	program  *ir.Program
	pictures *lower.Pictures
}

func (m interpreted) step(id ir.StageID, given, results values) error {
	source, stage := m.program.Stage(id), m.Stage(id)
	for i, port := range source.Inputs {
		copy(stage.Inputs[i], given[port.Name])
	}
	err := stage.Run()
	for i, output := range source.Outputs {
		results[output.Port.Name] = stage.Outputs[i]
	}
	return err
}

func (m interpreted) isDue(network string) bool {
	due := contract.ByName(m.program.Networks())[network].Due
	return due == nil || m.Slot(due)[0] != 0
}

// quick is the runtime's machine. It gives only the results that are asked for, as a long history is large.
type quick struct {
	*vm.Machine
	program  *ir.Program
	pictures *lower.Pictures
	wants    func(port string) bool
}

func (m quick) step(id ir.StageID, given, results values) error {
	stage := m.program.Stage(id)
	for _, port := range stage.Inputs {
		m.Buffer(port).Set(given[port.Name])
	}
	err := m.Run(id)
	for _, output := range stage.Outputs {
		if name := output.Port.Name; id == ir.Act || m.wants(name) {
			results[name] = make([]float64, output.Port.Shape.Size())
			m.Buffer(output.Port).Get(results[name])
		}
	}
	return err
}

func (m quick) isDue(network string) bool {
	due := contract.ByName(m.program.Networks())[network].Due
	return due == nil || m.Slot(due)[0] != 0
}

// result is what a controller gives on one tick.
type result struct {
	// inputs lacks those that are not to be recorded.
	inputs, command values
	// ran names the networks that were due.
	ran []string
}

// run plays one tick. isPlayed tells that it is of a short episode of the trace.
// A model replaces the stimulus's outputs with its own.
func (g *generator) run(machine runner, now stimulus, isPlayed bool) (result, error) {
	r := result{inputs: values{}, command: values{}}
	if err := machine.step(ir.Observe, now.signals, r.inputs); err != nil {
		return r, err
	}
	if err := g.look(machine, isPlayed, r.inputs); err != nil {
		return r, err
	}
	for _, stage := range g.Program.Schedule {
		if stage.ID.IsFeed() {
			if err := machine.step(stage.ID, now.outputs, r.inputs); err != nil {
				return r, err
			}
		}
		for _, network := range stage.Networks {
			if !machine.isDue(network.Name) {
				continue
			}
			r.ran = append(r.ran, network.Name)
			if err := g.infer(network, r.inputs, now.outputs); err != nil {
				return r, err
			}
		}
	}
	return r, machine.step(ir.Act, now.outputs, r.command)
}

// interpret is run on the interpreter.
func (g *generator) interpret(machine *interp.Machine, now stimulus) (result, error) {
	return g.run(interpreted{machine, g.Program, g.Pictures}, now, machine == g.machine)
}

// infer replaces a network's outputs with those of the model, if there is one.
func (g *generator) infer(network *ir.Network, inputs, outputs values) error {
	if g.network == nil {
		return nil
	}
	for _, port := range network.Inputs {
		g.network.Input(port.Name).Set(inputs[port.Name])
	}
	err := g.network.Run(network.Name)
	for _, port := range network.Outputs {
		copy(outputs[port.Name], g.network.Output(port.Name).Values())
	}
	return err
}

// warmUp gives a machine that has been reset the ticks before its episode, and returns what the trace holds of them.
func (g *generator) warmUp(machine runner, isPlayed bool) (earlier []trace.Object, err error) {
	for range g.WarmUpTicks {
		var signals values
		eventually(func() error {
			signals = g.movingSignals()
			if err = g.look(machine, isPlayed, values{}); err == nil {
				err = machine.step(ir.WarmUp, signals, values{})
			}
			return err
		})
		isSample := func(member trace.Member) bool { return member.Key == trace.SamplesKey }
		images := slices.DeleteFunc(slices.Clone(g.imageMembers), isSample)
		earlier = append(earlier, append(g.signalMembers(signals), images...))
	}
	return earlier, err
}

// restart starts an episode on the interpreter.
func (g *generator) restart(machine *interp.Machine) ([]trace.Object, error) {
	machine.Reset()
	return g.warmUp(interpreted{machine, g.Program, g.Pictures}, machine == g.machine)
}
