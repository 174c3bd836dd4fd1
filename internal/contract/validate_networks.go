package contract

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) outputs() {
	driven := ActionWidth(v.c.Action)
	for _, output := range v.c.Outputs {
		field := finding.Path("outputs", output.Name)
		if len(output.Shape) == 0 {
			v.Add(finding.Invalid, field, "an output needs its shape, or per_joint: true")
		} else if v.shape(output.Shape, field+".shape") && output.PerJoint && Size(output.Shape) != driven {
			v.Add(finding.TermSet, field+".shape",
				"the shape has %d elements, but the action drives %d joints", Size(output.Shape), driven)
		}
	}
	outputs := ByName(v.c.Outputs)
	for _, link := range v.c.Recurrent {
		field := finding.Path("recurrent", link.Input)
		if !v.shape(link.Shape, field+".shape") {
			continue
		}
		if output := outputs[link.Output]; output == nil || Size(output.Shape) != Size(link.Shape) {
			v.Add(finding.RecurrentState, field, "the output %q does not have the size of this input", link.Output)
		}
	}
}

func (v *validator) networks() {
	c := v.c
	if len(c.Networks) > MaxNetworks {
		v.Add(finding.TooLarge, "networks", "a contract has at most %d networks", MaxNetworks)
		return
	}
	if len(c.Networks) > 0 && c.Reference.GetSignals() != nil {
		v.Add(finding.Invalid, "reference.from_model", "only a policy of one network can hold its own reference").
			WithHint("give the reference as a clip")
	}
	groups := slices.Concat(entries("networks", Names(c.Networks)), entries("switches", Names(c.Switches)))
	v.distinct(groups)
	for _, group := range groups {
		if !packageName.MatchString(group.name) {
			v.Add(finding.Invalid, group.field, "%q cannot name a method in generated code", group.name).
				WithHint("use lower-case letters, digits and underscores, and start with a letter")
		}
	}
	for _, network := range c.Networks {
		v.network(network)
	}
	taken := map[string]bool{}
	for _, group := range c.Switches {
		v.cases(group, taken)
	}
}

func (v *validator) network(network *pb.Network) {
	c := v.c
	field := finding.Path("networks", network.Name)
	isOwn := func(name string) bool { return strings.HasPrefix(name, TensorName(network.Name, "")) }
	givesAction := slices.Contains(ActionNetworks(c), network.Name)
	switch {
	case !slices.ContainsFunc(slices.Concat(Names(c.Inputs), Names(c.Images)), isOwn):
		v.Add(finding.TermSet, field, "the network needs at least one input")
	case !slices.ContainsFunc(Names(c.Outputs), isOwn):
		v.Add(finding.TermSet, field+".outputs", "not stated: what does the network give?").
			WithHint("name each output that is read, as in outputs: latent: shape: [1, 16]")
	case network.EveryTicks < 0 || network.EveryTicks > MaxTicks:
		v.Add(finding.TooLarge, field+".every_ticks", "a network runs at least once in %d ticks", MaxTicks)
	case network.EveryTicks != 0 && givesAction && c.Action.Chunk != nil:
		v.Add(finding.NetworkTiming, field+".every_ticks", "action.chunk says how often this network runs")
	case network.When != "" && SwitchOf(c, network.Name) != nil:
		v.Add(finding.NetworkTiming, field+".when", "the network's switch says when it runs").
			WithHint("put the condition in its case")
	case network.When != "" && givesAction:
		v.Add(finding.NetworkTiming, field+".when", "there would be no action until the condition first holds").
			WithHint("to run another network in its place, list both under switches")
	}
}

// cases checks a switch. taken marks the networks of the cases so far.
func (v *validator) cases(group *pb.Switch, taken map[string]bool) {
	list := finding.Path("switches", group.Name)
	if len(group.Cases) < 2 {
		v.Add(finding.NetworkChoice, list, "a switch needs at least two cases")
	}
	networks := Names(v.c.Networks)
	for i, alternative := range group.Cases {
		field, name := finding.Item(list, i), alternative.Network
		isLast := i == len(group.Cases)-1
		switch first := group.Cases[0].Network; {
		case !slices.Contains(networks, name):
			v.Add(finding.UnknownName, field+".network", "there is no network %q", name).
				WithHint(finding.Suggest(name, networks))
			return
		case taken[name]:
			v.Add(finding.NetworkChoice, field+".network", "%q is in another case too", name).
				WithHint("join the conditions with ||")
		case isLast && alternative.When != "":
			v.Add(finding.NetworkChoice, field+".when", "no network would run where this does not hold").
				WithHint("remove it: the last case is taken when no other holds")
		case !isLast && alternative.When == "":
			v.Add(finding.NetworkChoice, field+".when", "not stated: when does %s run?", name)
		case RunInterval(v.c, name) != RunInterval(v.c, first):
			v.Add(finding.NetworkTiming, finding.Path("networks", name)+".every_ticks",
				"%s takes turns with %s, so both must run equally often", name, first)
		}
		taken[name] = true
	}
}
