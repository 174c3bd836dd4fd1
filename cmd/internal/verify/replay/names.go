package replay

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// inputNames lists all inputs of the networks.
func (s *source) inputNames() (names []string) {
	for _, layout := range s.Inputs {
		names = append(names, layout.Name)
	}
	return append(names, contract.Names(s.Contract.Images)...)
}

// withFullNames gives a tick whose tensors are all named NETWORK/TENSOR, if the contract has several networks.
func (s *source) withFullNames(tick *trace.Tick) (*trace.Tick, error) {
	if len(s.Contract.Networks) == 0 {
		return tick, nil
	}
	networks := contract.Names(s.Contract.Networks)
	for _, name := range tick.Networks() {
		if !slices.Contains(networks, name) {
			f := finding.New(finding.NetworkChoice, "", "the trace ran %q, which the contract does not have", name)
			return nil, f.WithHint(finding.Suggest(name, networks)).Err()
		}
	}
	for _, section := range []string{"inputs", trace.SamplesKey, "outputs"} {
		known := s.inputNames()
		if section == "outputs" {
			known = contract.Names(s.Contract.Outputs)
		}
		renamed := map[string]any{}
		for _, key := range tick.Keys(section) {
			names, err := s.fullNames(tick, key, known)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if name == key || !tick.Has(section, name) {
					renamed[name] = tick.Value(section, key)
				}
			}
		}
		if len(renamed) > 0 {
			tick = tick.With(section, renamed)
		}
	}
	return tick, nil
}

// fullNames gives the tensors that a key of a tick stands for. If it is that of several cases of a switch, and the
// tick does not say which ran, it stands for them all.
func (s *source) fullNames(tick *trace.Tick, key string, known []string) ([]string, error) {
	var owners, names []string
	for _, network := range s.Contract.Networks {
		if name := contract.TensorName(network.Name, key); slices.Contains(known, name) {
			owners, names = append(owners, network.Name), append(names, name)
		}
	}
	if slices.Contains(known, key) || len(owners) == 0 {
		return []string{key}, nil
	}
	group := contract.SwitchOf(s.Contract, owners[0])
	isOutside := func(owner string) bool { return group == nil || contract.SwitchOf(s.Contract, owner) != group }
	if len(owners) > 1 && slices.ContainsFunc(owners, isOutside) {
		f := finding.New(finding.TermSet, "", "the trace has the tensor %q, and so do several networks", key)
		return nil, f.WithHint("put the network's name in front, as in " + names[0]).Err()
	}
	for i, owner := range owners {
		if slices.Contains(tick.Networks(), owner) {
			return names[i : i+1], nil
		}
	}
	return names, nil
}
