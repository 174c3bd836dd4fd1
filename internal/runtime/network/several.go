package network

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// OpenSeveral prepares the networks of a joined model, each on the executor that suits it.
func OpenSeveral(parts []onnxfile.Part, options Options) (*Network, error) {
	n := &Network{parts: map[string]*Network{}}
	n.Run = func(name string) error { return n.parts[name].Run("") }
	n.Close = func() {
		for _, part := range n.parts {
			part.Close()
		}
	}
	var executors []string
	isMixed := false
	for _, part := range parts {
		opened, err := Open(part.Model, part.Inputs, part.Outputs, options)
		if err != nil {
			n.Close()
			return nil, fmt.Errorf("the network %s: %w", part.Name, err)
		}
		n.parts[part.Name] = opened
		n.Inputs = appendUnder(n.Inputs, part.Name, opened.Inputs)
		n.Outputs = appendUnder(n.Outputs, part.Name, opened.Outputs)
		isMixed = isMixed || executors != nil && opened.Executor != n.Executor
		executors = append(executors, part.Name+": "+opened.Executor)
		n.Executor = opened.Executor
	}
	if isMixed {
		n.Executor = strings.Join(executors, "; ")
	}
	return n, nil
}

// appendUnder adds tensors under their full names. They keep their memory.
func appendUnder(all []onnxfile.Tensor, network string, tensors []onnxfile.Tensor) []onnxfile.Tensor {
	for _, tensor := range tensors {
		tensor.Name = contract.TensorName(network, tensor.Name)
		all = append(all, tensor)
	}
	return all
}

// Names lists the networks that Run takes.
func (n *Network) Names() []string {
	if n.parts == nil {
		return []string{""}
	}
	return slices.Sorted(maps.Keys(n.parts))
}

// Part gives one of the networks, whose tensors have their own names and the same memory.
func (n *Network) Part(name string) *Network {
	if name == "" {
		return n
	}
	return n.parts[name]
}
