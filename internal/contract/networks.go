package contract

import (
	"slices"
	"strings"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MaxNetworks limits the networks of one contract.
const MaxNetworks = 16

// TensorName is what a resolved contract calls a tensor of a network or a switch. The sole network of a contract
// has the name "", and its tensors keep their own.
func TensorName(network, tensor string) string {
	if network == "" {
		return tensor
	}
	return network + "/" + tensor
}

// SplitTensorName is the inverse of TensorName. The critic's inputs belong to the network "".
func SplitTensorName(c *pb.Contract, name string) (network, tensor string) {
	network, tensor, _ = strings.Cut(name, "/")
	if !slices.Contains(Names(c.Networks), network) && !slices.Contains(Names(c.Switches), network) {
		return "", name
	}
	return network, tensor
}

// Alternatives lists the networks that a name stands for: those of a switch, or else the one of that name.
func Alternatives(c *pb.Contract, name string) []string {
	group := ByName(c.Switches)[name]
	if group == nil {
		return []string{name}
	}
	networks := make([]string, len(group.Cases))
	for i, alternative := range group.Cases {
		networks[i] = alternative.Network
	}
	return networks
}

// SwitchOf gives the switch that a network is a case of, or nil.
func SwitchOf(c *pb.Contract, network string) *pb.Switch {
	for _, group := range c.Switches {
		if slices.Contains(Alternatives(c, group.Name), network) {
			return group
		}
	}
	return nil
}

// OutputTensors lists the tensors behind an output: one for each case if it is a switch's, and otherwise itself.
func OutputTensors(c *pb.Contract, name string) (tensors []string) {
	owner, tensor := SplitTensorName(c, name)
	for _, network := range Alternatives(c, owner) {
		tensors = append(tensors, TensorName(network, tensor))
	}
	return tensors
}

// FindOutput gives an output by its full name, or nil. A switch has those that all of its cases have with one size.
func FindOutput(c *pb.Contract, name string) (found *pb.Output) {
	outputs := ByName(c.Outputs)
	for _, tensor := range OutputTensors(c, name) {
		output := outputs[tensor]
		if output == nil || found != nil && Size(output.Shape) != Size(found.Shape) {
			return nil
		}
		found = output
	}
	return found
}

// ActionOutput gives the output that holds the action, or nil.
func ActionOutput(c *pb.Contract) *pb.Output { return FindOutput(c, c.Action.Output) }

// OutputsNamed lists the full names that an output's name may stand for, as an author writes it. With more than
// one, the name is ambiguous.
func OutputsNamed(c *pb.Contract, written string) (names []string) {
	if FindOutput(c, written) != nil {
		return []string{written}
	}
	for _, network := range c.Networks {
		name := TensorName(network.Name, written)
		if FindOutput(c, name) == nil {
			continue
		}
		if group := SwitchOf(c, network.Name); group != nil && FindOutput(c, TensorName(group.Name, written)) != nil {
			name = TensorName(group.Name, written)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ActionNetworks lists the networks that can give the action.
func ActionNetworks(c *pb.Contract) []string {
	owner, _ := SplitTensorName(c, c.Action.Output)
	return Alternatives(c, owner)
}

// RunInterval is the number of ticks between two runs of a network, if no condition keeps it from running.
func RunInterval(c *pb.Contract, network string) int64 {
	if c.Action.Chunk != nil && slices.Contains(ActionNetworks(c), network) {
		return ReplanTicks(c)
	}
	return max(1, ByName(c.Networks)[network].GetEveryTicks())
}

// DTypeName spells a type of elements as a contract and a model do.
func DTypeName(dtype pb.DType) string { return strings.ToLower(dtype.String()) }
