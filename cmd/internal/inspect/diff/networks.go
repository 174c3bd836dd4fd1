package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// networks compares when each network runs. The tensors of one that only one side has are no findings of their own.
func (d *differ) networks() {
	networks := paired(d.old.Networks, d.new.Networks, (*pb.Network).GetName, d.network)
	switches := paired(d.old.Switches, d.new.Switches, (*pb.Switch).GetName, d.cases)
	if !networks.any() {
		if switches.any() {
			d.noteFormulas(d.add(finding.NetworkChoice, Behavior, at("switches"), "",
				"the list of switches %s: other networks take turns", switches))
		}
		return
	}
	text := fmt.Sprintf("the list of networks %s", networks)
	if len(d.old.Networks) == 0 {
		text = "one network becomes " + few(networks.added)
		networks.removed = []string{""}
	} else if len(d.new.Networks) == 0 {
		text = few(networks.removed) + " become one network"
		networks.added = []string{""}
	}
	d.noteFormulas(d.add(finding.TermSet, Weights, at("networks"), "", "%s, whose tensors are not compared", text))
	d.old.dropTensors(networks.removed)
	d.new.dropTensors(networks.added)
	d.old.Action.Output = d.new.Action.Output
}

func (s *side) dropTensors(networks []string) {
	isTheirs := func(tensor string) bool {
		network, _ := contract.SplitTensorName(s.Contract, tensor)
		return slices.Contains(networks, network)
	}
	s.Inputs = slices.DeleteFunc(s.Inputs, func(input *pb.Input) bool { return isTheirs(input.Name) })
	s.Images = slices.DeleteFunc(s.Images, func(image *pb.Image) bool { return isTheirs(image.Name) })
	s.Outputs = slices.DeleteFunc(s.Outputs, func(output *pb.Output) bool { return isTheirs(output.Name) })
	s.Recurrent = slices.DeleteFunc(s.Recurrent, func(link *pb.Recurrent) bool { return isTheirs(link.Input) })
}

func (d *differ) network(a, b *pb.Network) {
	p := at(finding.Path("networks", b.Name))
	if a.EveryTicks != b.EveryTicks {
		d.add(finding.NetworkTiming, Behavior, p.field("every_ticks"), b.Name,
			"ran %s, and runs %s: its outputs are held for another time", d.old.interval(a), d.new.interval(b))
	}
	if a.When != b.When {
		d.noteFormulas(d.add(finding.NetworkTiming, Behavior, p.field("when"), b.Name,
			"ran %s, and runs %s", onCondition(a.When), onCondition(b.When)))
	}
	d.fields(a, b, p, b.Name).except("every_ticks", "when").rest()
}

func (s *side) interval(network *pb.Network) string {
	if network.EveryTicks == 0 {
		return "on every tick"
	}
	seconds := float64(network.EveryTicks) * contract.Float(contract.Dt(s.Contract))
	return fmt.Sprintf("once in %d ticks (%.6g s)", network.EveryTicks, seconds)
}

func onCondition(when string) string {
	if when == "" {
		return "on no condition"
	}
	return "when " + when
}

func (d *differ) cases(a, b *pb.Switch) {
	p := at(finding.Path("switches", b.Name))
	older, newer := lists.Map(a.Cases, (*pb.Case).GetNetwork), lists.Map(b.Cases, (*pb.Case).GetNetwork)
	if !slices.Equal(older, newer) {
		d.noteFormulas(d.add(finding.NetworkChoice, Behavior, p, b.Name,
			"its cases run %s, and not %s: another network takes over on the same condition",
			strings.Join(newer, ", "), strings.Join(older, ", ")))
		return
	}
	for i, alternative := range b.Cases {
		field := at(finding.Item(p.new, i))
		if before := a.Cases[i].When; before != alternative.When {
			d.noteFormulas(d.add(finding.NetworkChoice, Behavior, field.field("when"), b.Name,
				"%s ran %s, and runs %s", alternative.Network, onCondition(before), onCondition(alternative.When)))
		}
		d.fields(a.Cases[i], alternative, field, b.Name).except("when").rest()
	}
}
