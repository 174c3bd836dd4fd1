package stamp

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// Network prepares a model, stamped or not, to run with a contract's tensors.
// If it cannot fit, the error is a finding.List.
func Network(controller *lower.Controller, model *onnxfile.Model, options network.Options) (*network.Network, error) {
	expected := Expect(controller)
	if findings := expected.checkIsJoined(model); findings != nil {
		return nil, findings
	}
	findings := expected.check(expected.NetworkRules(), networkFacts(model), model.Path)
	if findings != nil {
		return nil, findings
	}
	if expected.Networks == nil {
		return network.Open(model, expected.Inputs, expected.Outputs, options)
	}
	parts, err := expected.split(model)
	if err != nil {
		return nil, err
	}
	return network.OpenSeveral(parts, options)
}

// PrimingRun runs a network that holds its own reference on the priming inputs, and gives its outputs by name.
func PrimingRun(controller *lower.Controller, n *network.Network) (map[string][]float64, error) {
	for _, input := range controller.Program.Stage(ir.Priming).Outputs {
		n.Input(input.Port.Name).Set(input.Value.Data)
	}
	if err := n.Run(""); err != nil {
		return nil, fmt.Errorf("the priming run fails: %w", err)
	}
	outputs := map[string][]float64{}
	for _, output := range n.Outputs {
		outputs[output.Name] = output.Values()
	}
	return outputs, nil
}
