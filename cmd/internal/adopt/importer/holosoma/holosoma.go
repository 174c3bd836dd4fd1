// Package holosoma reads the ONNX metadata of Holosoma, whose values are JSON texts.
package holosoma

import (
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/urdf"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// actionLimit is what Holosoma's controller clips a raw action to.
const actionLimit = 100

// Matches reports whether metadata is of this format.
func Matches(metadata *source.Node) bool { return metadata.Has("dof_names") }

// Read fills in a contract.
func Read(model *onnxfile.Model, metadata *source.Node, c *draft.Contract) error {
	if embedded := metadata.Get("robot_urdf"); embedded.Stated() && len(c.Robot.Joints) == 0 {
		file, err := embedded.JSON().XML()
		if err != nil {
			return err
		}
		c.Robot = *urdf.Read(file)
		if file.Err() != nil {
			return file.Err()
		}
		c.Note("The robot is the URDF in the model's metadata.")
	}
	names := metadata.Get("dof_names").JSON()
	c.Joints = names.Names()
	c.UseJoints(c.Joints, names.Place)
	c.Kp = draft.ByJoint(c.Joints, metadata.Get("kp").JSON().Floats(len(c.Joints)))
	c.Kd = draft.ByJoint(c.Joints, metadata.Get("kd").JSON().Floats(len(c.Joints)))

	inputs, outputs := model.Inputs(), model.Outputs()
	if len(inputs) == 0 || len(outputs) == 0 {
		metadata.Fail("the model needs an input and an output")
		return metadata.Err()
	}
	observation := inputs[0].Name
	hole := draft.Holef("the metadata does not give the terms of these %d values: write them in the alphabetical "+
		"order of their names in Holosoma, which is not that of its configuration", source.Width(inputs, observation))
	c.Inputs = []draft.Input{{Name: observation, Terms: []draft.Term{{Hole: hole}}}}
	c.AddSideInputs(model, observation)
	c.RawAction(outputs[0].Name, pb.Action_Q0)
	c.Lacks(c.Action, "scale", "write what the action is multiplied by: "+
		"policy_action_scale in Holosoma's configuration")
	c.Clip = draft.SameClip(c.Joints, actionLimit)
	c.Comment(c.Action, "clip", "Holosoma's controller fixes this limit, "+
		"and that the action is added to the default pose.")
	c.Unread(metadata.Unread("command_ranges", "robot_urdf_path", "iteration", "wandb_run_path")...)
	return metadata.Err()
}
