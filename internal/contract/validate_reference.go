package contract

import (
	"github.com/lockstep/lockstep/internal/base/finding"
)

func (v *validator) reference() {
	reference := v.c.Reference
	if reference == nil {
		return
	}
	v.stated(reference.Align, finding.Anchor, "reference.align",
		"is the reference turned to the robot's heading at a reset?")
	for _, input := range reference.Priming {
		if ByName(v.c.Inputs)[input.Name] == nil || len(input.Values) != 1 {
			v.Add(finding.UnknownName, finding.Path("reference.priming", input.Name),
				"the network has no input %q", input.Name).
				WithHint(finding.Suggest(input.Name, Names(v.c.Inputs)))
		}
	}
}
