package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// Driver takes a controller through the recorded states of a trace, without its guards, and compares nothing.
//
// The recorded robot does not answer to the driver's commands. A network that saw its own earlier actions on such
// states could run away, so the controller runs twice: once for the network's inputs, with the actions that the caller
// chooses, and once for the commands, with the network's own.
type Driver struct {
	observer *player
	// commander is nil if there is no network, as the two would then be given the same.
	commander *player
	// Joints names the elements of each per-joint channel.
	Joints []string
}

// Step is what a controller made of one tick. It is valid until the next.
type Step struct {
	// Inputs holds the networks' by their names, and Command the channels.
	Inputs, Command map[string][]float64
	// FedBack is the action that later inputs will show. It is nil if the network did not run.
	FedBack []float64
}

// Feedback chooses the action that later inputs show. recorded is nil if the tick has none of the same size.
type Feedback func(own, recorded []float64) []float64

// NewDriver starts a controller. If the network is nil, it is given the recorded outputs.
// A trace that does not suit the contract gives a finding.List.
func NewDriver(controller *lower.Controller, header trace.Header, n *network.Network) (*Driver, error) {
	header.Guards = false
	options := Defaults()
	options.Network = n
	options.WithoutDeviations = true
	controller, err := asRecorded(controller, header, options)
	if err != nil {
		return nil, err
	}
	source, misfit := newSource(controller, header)
	if misfit != nil {
		return nil, misfit.At(header.Position).Err()
	}
	d := &Driver{Joints: source.binding.Joints}
	if d.observer, err = newPlayer(source, options, &Report{}); err != nil || n == nil {
		return d, err
	}
	options.WithoutPictures = true
	d.commander, err = newPlayer(source, options, &Report{})
	return d, err
}

// Close ends the controller.
func (d *Driver) Close() error {
	if d.commander == nil {
		return d.observer.running.Close()
	}
	return errors.Join(d.observer.running.Close(), d.commander.running.Close())
}

// Step runs one tick. It gives nil for one on which the robot was stopped, or that follows a gap.
func (d *Driver) Step(tick *trace.Tick, feedback Feedback) (*Step, error) {
	step, err := d.step(tick, feedback)
	if refusal, isRefused := errors.AsType[engine.Refusal](err); isRefused {
		err = finding.New(finding.Refused, "", "the controller refuses it: %s", refusal).Err()
	} else if errors.Is(err, errNoImages) {
		err = finding.New(finding.MetadataGap, "", "the trace lacks images that the network needs").Err()
	}
	if misfit, isMisfit := errors.AsType[finding.List](err); isMisfit {
		misfit[0].At(tick.Position).Message = fmt.Sprintf("tick %d: %s", tick.Index, misfit[0].Message)
	}
	return step, err
}

func (d *Driver) step(recorded *trace.Tick, feedback Feedback) (*Step, error) {
	p := d.observer
	dropped, err := recorded.Dropped()
	p.lost = !recorded.Reset && (p.lost || dropped > 0) || recorded.Stop != "" || recorded.StopBefore
	if err != nil || p.lost {
		return nil, err
	}
	if recorded, err = p.withFullNames(recorded); err != nil {
		return nil, err
	}
	tick := d.withoutResults(recorded)
	inputs, due, err := p.begin(tick)
	if err != nil {
		return nil, err
	}
	outputs, err := p.infer(tick, due, inputs)
	if err != nil {
		return nil, err
	}
	step := &Step{Inputs: inputs}
	fedBack := maps.Clone(outputs)
	for _, name := range contract.OutputTensors(p.Contract, p.Contract.Action.Output) {
		if own := outputs[name]; own != nil && d.commander != nil {
			action, _ := numbers(recorded, len(own), "outputs", name)
			step.FedBack = feedback(own, action)
			fedBack[name] = step.FedBack
		}
	}
	if step.Command, err = p.command(fedBack); err != nil || d.commander == nil {
		return step, err
	}
	step.Command, err = d.commander.follow(tick, outputs)
	return step, err
}

// begin takes a tick up to its first networks.
func (p *player) begin(tick *trace.Tick) (inputs tensors, due []*ir.Network, err error) {
	p.written = tick
	if err := p.startTick(tick); err != nil {
		return nil, nil, err
	}
	return p.observe(tick)
}

// follow takes a whole tick whose outputs are known.
func (p *player) follow(tick *trace.Tick, outputs tensors) (command tensors, err error) {
	if _, _, err := p.begin(tick); err != nil {
		return nil, err
	}
	for _, stage := range p.Program.Schedule[1 : len(p.Program.Schedule)-1] {
		if _, err := p.run(stage.ID, outputs.of(stage)); err != nil {
			return nil, err
		}
	}
	return p.command(outputs)
}

// command ends a tick.
func (p *player) command(outputs tensors) (tensors, error) {
	p.episodeTicks++
	act := p.Program.Act()
	values, err := p.run(ir.Act, outputs.of(act))
	command := tensors{}
	command.add(act, values)
	return command, err
}

// withoutResults takes from a tick what the recorded controller computed, so that this one computes its own.
func (d *Driver) withoutResults(tick *trace.Tick) *trace.Tick {
	p := d.observer
	for _, port := range p.Program.Observe().Inputs {
		if path := p.signalPath(tick, port.Name); path[0] == "inputs" {
			tick = tick.With(port.Name, tick.Value(path...))
		}
	}
	results := []string{"inputs", trace.SamplesKey}
	if p.options.Network != nil {
		results = append(results, "outputs", trace.NetworkKey, trace.PrimedKey)
	}
	for _, key := range results {
		if slices.Contains(tick.Keys(), key) {
			tick = tick.With(key, nil)
		}
	}
	return tick
}
