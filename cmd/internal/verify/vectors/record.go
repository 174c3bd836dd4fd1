package vectors

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// written gives a port's values with no more digits than its type has.
func written(port *ir.Port, data []float64) any {
	switch {
	case port.DType != ir.Float32:
		return lists.Map(data, func(v float64) int64 { return int64(v) })
	case len(port.Shape) > 1:
		return slices.Collect(slices.Chunk(narrow(data), port.Shape[1]))
	}
	return narrow(data)
}

// record adds a tick to the trace. earlier holds the ticks before its episode.
func (g *generator) record(now stimulus, r result, reset bool, earlier []trace.Object) {
	dt := contract.Dt(g.Contract)
	seconds := float64(int64(len(g.ticks))*dt.Num().Int64()) / float64(dt.Denom().Int64())
	tick := trace.Object{{Key: "t", Value: seconds}, {Key: "reset", Value: reset}}
	if reset && earlier != nil {
		tick = append(tick, trace.Member{Key: trace.BeforeResetKey, Value: earlier})
	}
	if g.caller.OnRobot && g.Contract.Deployment.PublishEma != 0 {
		tick = append(tick, trace.Member{Key: trace.PublishesKey, Value: 0})
	}
	tick = slices.Concat(tick, g.signalMembers(now.signals), g.imageMembers)
	if g.primed != nil && g.ticks == nil {
		tick = append(tick, trace.Member{Key: trace.PrimedKey, Value: members(g.Program.FromNetworks(), g.primed)})
	}
	tick = append(tick, g.networkMembers(now, r)...)
	for _, output := range g.Program.Act().Outputs {
		channel := output.Port.Name
		tick = append(tick, trace.Member{Key: trace.ChannelKey(g.Contract, channel), Value: narrow(r.command[channel])})
	}
	g.ticks = append(g.ticks, tick)
}

func (g *generator) signalMembers(signals values) (all trace.Object) {
	reference := trace.Object{{Key: "steps", Value: g.Steps}}
	for _, port := range g.ports {
		value := written(port, signals[port.Name])
		if key, nested := strings.CutPrefix(port.Name, contract.RefPrefix); nested {
			reference = append(reference, trace.Member{Key: key, Value: value})
		} else {
			all = append(all, trace.Member{Key: key, Value: value})
		}
	}
	if len(g.Steps) > 0 || len(reference) > 1 {
		all = append(all, trace.Member{Key: "ref", Value: reference})
	}
	return all
}

// networkMembers gives the tensors of the networks that ran, but for their images.
func (g *generator) networkMembers(now stimulus, r result) (all trace.Object) {
	images := contract.ByName(g.Contract.Images)
	var inputs, outputs trace.Object
	var cases []string
	for _, network := range g.Program.Networks() {
		if !slices.Contains(r.ran, network.Name) {
			continue
		}
		isSampled := func(p *ir.Port) bool { return images[p.Name] != nil && !g.holdsWhole(p.Name, r.inputs) }
		inputs = append(inputs, members(slices.DeleteFunc(slices.Clone(network.Inputs), isSampled), r.inputs)...)
		outputs = append(outputs, members(network.Outputs, now.outputs)...)
		if contract.SwitchOf(g.Contract, network.Name) != nil {
			cases = append(cases, network.Name)
		}
	}
	if len(cases) == 1 {
		all = append(all, trace.Member{Key: trace.NetworkKey, Value: cases[0]})
	} else if cases != nil {
		all = append(all, trace.Member{Key: trace.NetworkKey, Value: cases})
	}
	if inputs != nil {
		all = append(all, trace.Member{Key: "inputs", Value: inputs})
	}
	if outputs != nil {
		all = append(all, trace.Member{Key: "outputs", Value: outputs})
	}
	return all
}

// members gives the ports that have values.
func members(ports []*ir.Port, all values) (object trace.Object) {
	for _, port := range ports {
		if all[port.Name] != nil {
			object = append(object, trace.Member{Key: port.Name, Value: written(port, all[port.Name])})
		}
	}
	return object
}

func narrow(data []float64) []float32 {
	return lists.Map(data, func(v float64) float32 { return float32(v) })
}
