package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
)

func (v *validator) outputs() {
	driven := len(v.c.Action.Joints)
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
