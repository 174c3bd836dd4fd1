package demos

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// dropPadding cuts off a tail of zeros. One that repeats its frame may be a robot at rest, so it stays.
func (d *Dataset) dropPadding(e *Episode) {
	const longTail = 10
	last := len(e.State) - 1
	start := last
	for start > 0 && slices.Equal(e.State[start-1], e.State[last]) && slices.Equal(e.Action[start-1], e.Action[last]) {
		start--
	}
	tail := slices.Concat(e.State[last], e.Action[last])
	if start > 0 && start < last && slices.Min(tail) == 0 && slices.Max(tail) == 0 {
		d.note("zeros at an episode's end are left out as padding, such as %d frames of %s", last+1-start, e.ID)
		e.State, e.Action = e.State[:start], e.Action[:start]
		e.Time = e.Time[:min(start, len(e.Time))]
	} else if start > 0 && last-start >= longTail {
		d.note("%s ends with %d copies of one frame, which count: if they are padding, cut them off", e.ID, last-start)
	}
}

// checkUnits lets a position pass a limit, but not by as much as another unit would.
func (d *Dataset) checkUnits(place, column string, names []string, rows [][]float64) error {
	const slack = 1
	joints := contract.ByName(d.contract.GetRobot().GetJoints())
	for i, name := range names {
		low, high := contract.Bounds(joints[name].GetLimits())
		frame := slices.IndexFunc(rows, func(row []float64) bool { return row[i] < low-slack || row[i] > high+slack })
		if frame >= 0 && joints[name].Mode == pb.Joint_POSITION {
			return refuse(place, finding.Units, "is it in degrees or percent, or are the joints in another order?",
				"%s has %.4g for %s in frame %d, far outside its limits of %s",
				column, rows[frame][i], name, frame, contract.RangeText(joints[name].Limits))
		}
	}
	return nil
}
