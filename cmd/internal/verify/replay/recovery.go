package replay

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// farAction is beyond any action that is looked for.
const farAction = 1e4

// drive is where one column of the action shows in the command.
type drive struct {
	column int
	// output is the channel's index among those of Act, and place is the joint's in it.
	output, place int
	// key is the channel's in a tick.
	key string
}

var channelOfMode = map[pb.Joint_Mode]string{
	pb.Joint_POSITION: "position", pb.Joint_VELOCITY: "velocity", pb.Joint_TORQUE: "torque",
}

// findDrives gives nil unless the outputs can be recovered from the targets: those of a sole network that runs on
// each tick, without guards, on an engine that can rehearse.
func (p *player) findDrives() (drives []drive) {
	action := p.Contract.Action
	if action.Chunk != nil || len(p.Contract.Networks) > 0 || p.Contract.Reference != nil {
		return nil
	} else if !engine.CanRehearse(p.running) {
		return nil
	}
	for i, column := range contract.ActionColumns(action) {
		joint := p.joints[action.Joints[i].Name]
		channel := channelOfMode[joint.Mode]
		isChannel := func(output ir.Output) bool { return output.Port.Name == channel }
		d := drive{column: column, key: trace.ChannelKey(p.Contract, channel)}
		d.output = slices.IndexFunc(p.Program.Act().Outputs, isChannel)
		d.place = slices.Index(p.binding.Joints, joint.Name)
		if d.output >= 0 && d.place >= 0 {
			drives = append(drives, d)
		}
	}
	return drives
}

// recovers reports whether a tick's outputs are to be found from its targets.
func (c *comparison) recovers(tick *trace.Tick) bool {
	return c.drives != nil && !c.hasOutputs(tick, "")
}

// guessed gives outputs that the targets are yet to correct.
func (c *comparison) guessed(ports []*ir.Port) tensors {
	outputs := tensors{}
	for _, port := range ports {
		outputs[port.Name] = slices.Repeat([]float64{c.options.guess}, port.Shape.Size())
	}
	return outputs
}

// actWithoutOutputs ends a tick that has none. own are the network's, or else a guess.
//
// The controller goes on from the outputs that the targets show, so that an error does not build up through the
// fed-back action. But a large error may be one of the action's mapping, under which those outputs are not the loop's.
func (p *player) actWithoutOutputs(tick *trace.Tick, inputs, own tensors) error {
	const smallError = 1e-3
	ranNetwork := p.model(tick, "") != nil
	taken, largestError := p.recoverOutputs(tick, own)
	compared := taken
	if ranNetwork {
		compared = own
	} else {
		p.recoveredTicks++
	}
	command, err := engine.Rehearse(p.running, ir.Act, compared.of(p.Program.Act()))
	if err != nil {
		return err
	}
	if err := p.compareCommand(tick, command, knownThroughout); err != nil {
		return err
	}
	if ranNetwork && largestError > smallError && !p.options.FollowsTargets {
		taken = own
	}
	p.watch(tick, inputs, taken)
	_, err = p.run(ir.Act, taken.of(p.Program.Act()))
	return err
}

// recoverOutputs gives the outputs nearest to some others under which the controller sends the tick's targets, and
// the largest error in the targets of those others.
func (p *player) recoverOutputs(tick *trace.Tick, from tensors) (recovered tensors, largestError float64) {
	name := p.Contract.Action.Output
	action := slices.Clone(from[name])
	recovered = tensors{}
	for tensor, values := range from {
		recovered[tensor] = values
	}
	recovered[name] = action
	targetsOf := func(values []float64) []float64 {
		for i, d := range p.drives {
			action[d.column] = values[i]
		}
		return p.rehearseTargets(recovered)
	}
	start := make([]float64, len(p.drives))
	for i, d := range p.drives {
		start[i] = action[d.column]
	}
	wanted := p.recordedTargets(tick)
	for i, target := range targetsOf(start) {
		if miss := math.Abs(target - wanted[i]); miss > largestError {
			largestError = miss
		}
	}
	for i, value := range invert(targetsOf, wanted, start, p.options.CommandTolerance) {
		action[p.drives[i].column] = value
	}
	return recovered, largestError
}

// rehearseTargets gives the target of each drive under some outputs, or NaN if the controller refuses those.
func (p *player) rehearseTargets(outputs tensors) []float64 {
	command, err := engine.Rehearse(p.running, ir.Act, outputs.of(p.Program.Act()))
	targets := make([]float64, len(p.drives))
	for i, d := range p.drives {
		targets[i] = math.NaN()
		if err == nil {
			targets[i] = command[d.output][d.place]
		}
	}
	return targets
}

// recordedTargets gives the tick's target of each drive, or NaN.
func (p *player) recordedTargets(tick *trace.Tick) []float64 {
	targets := make([]float64, len(p.drives))
	var key string
	var recorded []float64
	for i, d := range p.drives {
		if d.key != key {
			key = d.key
			recorded, _ = tick.Numbers(key)
		}
		targets[i] = math.NaN()
		if len(recorded) == len(p.header.Joints) {
			targets[i] = recorded[p.jointColumns[d.place]]
		}
	}
	return targets
}
