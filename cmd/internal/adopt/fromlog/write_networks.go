package fromlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The names of two networks that a log does not name.
const earlyNetwork, lastNetwork = "encoder", "policy"

// fullName gives a tensor's name in the contract.
func (w *writer) fullName(tensor string) string {
	return contract.TensorName(w.networks[tensor], tensor)
}

// readsAtOnce lists the outputs that a tensor holds on the tick on which they are computed.
func (r *recovery) readsAtOnce(t *tensor) (outputs []*output) {
	for _, term := range r.termsOf(t) {
		if o := term.origin(); o != nil && r.roles[o.Quantity].output != nil && o.Lag == term.newest {
			outputs = append(outputs, r.roles[o.Quantity].output)
		}
	}
	return outputs
}

// asSignal names the signal that stands in for an output, so that the stand-in needs only one network.
func (r *recovery) asSignal(o *output) string {
	return fmt.Sprint("logged_output_", slices.Index(r.outputs, o))
}

// writeNetworks tells the networks apart, if there are several.
func (w *writer) writeNetworks() {
	w.networks = map[string]string{}
	if w.standsIn {
		return
	}
	var ran []string
	for _, tick := range w.ticks {
		ran = append(ran, tick.Networks()...)
	}
	ran = slices.Compact(slices.Sorted(slices.Values(ran)))
	if ran != nil {
		w.ask("switches", "the log switches among the networks %s, and does not show by which rule: "+
			"state each under networks, and the rule here", finding.Some(ran, 6))
	}
	lacksNetwork := func(o *output) bool { return !strings.Contains(o.name, "/") }
	if len(w.outputs) > 0 && !slices.ContainsFunc(w.outputs, lacksNetwork) {
		for _, t := range w.inputs {
			name, _, _ := strings.Cut(t.name, "/")
			w.addNetwork(name, t.every)
		}
		return
	}
	var early []*output
	for _, t := range w.inputs {
		early = append(early, w.readsAtOnce(t)...)
	}
	if early != nil {
		w.splitNetworks(early)
	}
}

func (w *writer) addNetwork(name string, every int) {
	if contract.ByName(w.c.Sections.Networks)[name] != nil {
		return
	}
	network := &pb.Network{Name: name}
	if every > 1 {
		network.EveryTicks = int64(every)
	}
	w.c.Sections.Networks = append(w.c.Sections.Networks, network)
}

// splitNetworks gives the outputs that an input reads at once to a network that runs before the policy.
func (w *writer) splitNetworks(early []*output) {
	every := early[0].every
	w.addNetwork(earlyNetwork, every)
	w.addNetwork(lastNetwork, 1)
	var inputs []string
	for _, t := range w.inputs {
		w.networks[t.name] = lastNetwork
		if t.every == every && w.readsAtOnce(t) == nil && (every > 1 || t.memory == nil) {
			inputs = append(inputs, t.name)
		}
	}
	hasMemory := slices.ContainsFunc(w.inputs, func(t *tensor) bool { return t.memory != nil })
	if len(inputs) == 0 || every == 1 && (len(inputs) > 1 || hasMemory) {
		w.ask("unconfirmed_networks", "the log does not show which network takes which input: check that under networks, "+
			"and delete this line")
	}
	for _, name := range inputs {
		w.networks[name] = earlyNetwork
	}
	for _, o := range w.outputs {
		w.networks[o.name] = lastNetwork
		if slices.Contains(early, o) || every > 1 && o.every == every {
			w.networks[o.name] = earlyNetwork
		}
	}
	w.c.Note("An input holds an output of the same tick, so there are two networks. "+
		"The log does not name them, and they are %q and %q here.", earlyNetwork, lastNetwork)
}
