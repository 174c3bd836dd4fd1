package draft

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// AddSideInputs describes a model's inputs other than its observation.
func (c *Contract) AddSideInputs(model *onnxfile.Model, observation string) {
	for _, tensor := range slices.DeleteFunc(model.Inputs(), func(t onnxfile.Tensor) bool { return t.Name == observation }) {
		input := Input{Name: tensor.Name, Terms: []Term{{Hole: Holef("the metadata does not say what %q holds: write its terms, or move it to recurrent", tensor.Name)}}}
		if tensor.Name == "time_step" {
			input.Terms, input.Comment = []Term{{Name: "time_step", Formula: "tick"}}, "The frame of the motion in the model, played from its start at one frame per tick."
			c.Note("The model holds its reference motion, and gives a frame of it as outputs. Add a reference section to have the controller take the ref. signals from those, as lockstep.cue/contract/holosoma_g1_wbt.cue does.")
		}
		c.Inputs = append(c.Inputs, input)
	}
}
