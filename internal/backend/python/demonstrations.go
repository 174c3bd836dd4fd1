package python

import (
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// demonstrationSections returns the generated parts of demonstrations.py.
func demonstrationSections(c *pb.Contract) map[string]string {
	data := c.Training.Data
	state, action := contract.DataJoints(c)
	var all emit.Constants
	all.Add("state_column", "is where a dataset has the measured positions.", data.StateColumn)
	all.Add("action_column", "is where it has the commanded ones.", data.ActionColumn)
	all.Add("state_joints", "names the elements of the first.", state)
	all.Add("action_joints", "names those of the second.", action)
	all.Add("label_offset", "is added to a frame's index to find its first label.", contract.FirstLabel(c))
	all.Add("horizon", "is the number of labels for a frame.", max(1, c.Action.Chunk.GetHorizon()))
	return map[string]string{"Constants": constants(all), "Labels": labelTable(c)}
}

// labelTable has a row for each of the network's columns. The template says what is in one.
func labelTable(c *pb.Contract) string {
	statistics := contract.ByName(contract.Applied(c).Action)
	labels, _ := contract.Labels(c) // a valid contract has them
	rows := lists.Map(labels, func(label contract.Label) string {
		mean, std := 0.0, 1.0
		if of := statistics[label.Joint]; of != nil {
			mean, _, std = contract.Moments(c.Normalization, of)
		}
		// An output that is multiplied by 0 may be anything.
		if std == 0 {
			std = 1
		}
		centre := label.Offset + label.Scale*mean
		spread := label.Scale * std
		return tuple([]string{spell(label.Action), spell(label.State), spell(centre), spell(spread)})
	})
	return tuple(rows)
}
