package python

import (
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// demonstrationSections returns the generated parts of demonstrations.py.
func demonstrationSections(c *pb.Contract) map[string]string {
	data, statistics := c.Training.Data, contract.ByName(contract.Applied(c).Action)
	state, action := contract.DataJoints(c)
	labels, _ := contract.Labels(c) // a valid contract has them
	rows := lists.Map(labels, func(label contract.Label) string {
		mean, std := 0.0, 1.0
		if of := statistics[label.Joint]; of != nil {
			mean, std = of.Mean, of.Std
		}
		// An output that is multiplied by 0 may be anything.
		if std == 0 {
			std = 1
		}
		return tuple([]string{spell(label.Action), spell(label.State), spell(label.Offset + label.Scale*mean), spell(label.Scale * std)})
	})
	return map[string]string{
		"Constants": constants([]emit.Constant{
			{Name: "state_column", Doc: "is where a dataset has the measured positions.", Value: data.StateColumn},
			{Name: "action_column", Doc: "is where it has the commanded ones.", Value: data.ActionColumn},
			{Name: "state_joints", Doc: "names the elements of the first.", Value: state},
			{Name: "action_joints", Doc: "names those of the second.", Value: action},
			{Name: "label_offset", Doc: "is added to a frame's index to find its first label.", Value: data.GetLabelOffset()},
			{Name: "horizon", Doc: "is the number of labels for a frame.", Value: max(1, c.Action.Chunk.GetHorizon())},
		}),
		"Tables": strings.Join([]string{
			"# For each of the network's columns: its place in the action, in the state or -1, and what to subtract and divide by.",
			"_LABELS: tuple[tuple[int, int, float, float], ...] = " + tuple(rows),
		}, "\n"),
	}
}
