package draft

import (
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// AddSideInputs describes a model's inputs other than its observation.
func (c *Contract) AddSideInputs(model *onnxfile.Model, observation string) {
	for _, tensor := range model.Inputs() {
		switch tensor.Name {
		case observation:
		case "time_step":
			c.Inputs = append(c.Inputs, Input{
				Name:    tensor.Name,
				Terms:   []Term{{Name: "time_step", Formula: "tick"}},
				Comment: "The frame of the motion in the model, played from its start at one frame per tick.",
			})
			c.Note("The model holds its reference motion, and gives a frame of it as outputs. " +
				"Add a reference section to have the controller take the ref. signals from those, " +
				"as lockstep.cue/contract/holosoma_g1_wbt.cue does.")
		default:
			hole := Holef("the metadata does not say what %q holds: write its terms, or move it to recurrent",
				tensor.Name)
			c.Inputs = append(c.Inputs, Input{Name: tensor.Name, Terms: []Term{{Hole: hole}}})
		}
	}
}
