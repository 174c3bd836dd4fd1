package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// Driver takes a controller through the recorded states of a trace, without its guards, and compares nothing.
type Driver struct {
	player *player
	// Joints names the elements of each per-joint channel.
	Joints []string
}

// Step is what a controller made of one tick. It is valid until the next.
type Step struct {
	// Inputs holds the networks' by their names, and Command the channels.
	Inputs, Command map[string][]float64
}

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
	p, err := newPlayer(source, options, &Report{})
	return &Driver{player: p, Joints: source.binding.Joints}, err
}

// Close ends the controller.
func (d *Driver) Close() error { return d.player.running.Close() }

// Step runs one tick. It gives nil for one on which the robot was stopped, or that follows a gap.
func (d *Driver) Step(tick *trace.Tick) (*Step, error) {
	step, err := d.step(tick)
	if refusal, isRefused := errors.AsType[engine.Refusal](err); isRefused {
		err = finding.New(finding.Refused, "", "the controller refuses it: %s", refusal).Err()
	}
	if misfit, isMisfit := errors.AsType[finding.List](err); isMisfit {
		misfit[0].At(tick.Position).Message = fmt.Sprintf("tick %d: %s", tick.Index, misfit[0].Message)
	}
	return step, err
}

func (d *Driver) step(tick *trace.Tick) (*Step, error) {
	p := d.player
	dropped, err := tick.Dropped()
	p.lost = !tick.Reset && (p.lost || dropped > 0) || tick.Stop != "" || tick.StopBefore
	if err != nil || p.lost {
		return nil, err
	}
	if tick, err = p.withFullNames(tick); err != nil {
		return nil, err
	}
	tick = d.withoutResults(tick)
	p.written = tick
	if err := p.startTick(tick); err != nil {
		return nil, err
	}
	inputs, due, err := p.observe(tick)
	if err != nil {
		return nil, err
	}
	outputs, err := p.infer(tick, due, inputs)
	if err != nil {
		return nil, err
	}
	p.episodeTicks++
	act := p.Program.Act()
	values, err := p.run(ir.Act, outputs.of(act))
	command := tensors{}
	command.add(act, values)
	return &Step{Inputs: inputs, Command: command}, err
}

// withoutResults takes from a tick what the recorded controller computed, so that this one computes its own.
func (d *Driver) withoutResults(tick *trace.Tick) *trace.Tick {
	p := d.player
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
