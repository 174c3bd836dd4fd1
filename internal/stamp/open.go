package stamp

import (
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/network"
	"github.com/lockstep/lockstep/internal/onnxfile"
)

// Network prepares a model, stamped or not, to run with a contract's tensors. If it cannot fit, the error is a finding.List.
func Network(controller *lower.Controller, model *onnxfile.Model, options network.Options) (*network.Network, error) {
	expected := Expect(controller)
	if findings := expected.checkNetwork(model); findings != nil {
		return nil, findings
	}
	return network.Open(model, expected.Inputs, expected.Outputs, options)
}

// checkNetwork gives the reasons for which a model could not be a contract's bare network.
func (e Expectation) checkNetwork(model *onnxfile.Model) (findings finding.List) {
	if _, baked := model.Lookup(BakedKey); baked {
		findings.Add("metadata-gap", "", "the model is baked already: give the network that was exported")
	} else {
		findings = e.CheckTensors(model)
		if err := model.CheckFinite(); err != nil {
			findings.Add("precision", "", "%v", err)
		}
	}
	for _, f := range findings {
		f.File = model.Path
	}
	return findings
}
