package demos

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// edge is the first frame in which a gripper is past the middle of its travel.
type edge struct {
	frame int
	rises bool
}

// edges counts a move only once it has gone from the lowest quarter of the travel to the highest, or back, so that
// noise makes none.
func edges(rows [][]float64, place int, leastTravel float64) (found []edge) {
	values := lists.Map(rows, func(row []float64) float64 { return row[place] })
	low := slices.Min(values)
	travel := slices.Max(values) - low
	side, crossed := 0, 0
	for frame := 0; travel >= leastTravel && frame < len(values); frame++ {
		share := (values[frame] - low) / travel
		if frame > 0 && (share > 0.5) != (values[frame-1]-low > travel/2) {
			crossed = frame
		}
		if now := cmp.Compare(share, 0.5); share < 0.25 || share > 0.75 {
			if now == -side {
				found = append(found, edge{crossed, now > 0})
			}
			side = now
		}
	}
	return found
}

// edgeVotes counts, by offset, the commanded edges that a measured one answers.
type edgeVotes map[int]int

func (v edgeVotes) add(e Episode, grippers []pair) {
	const farthest = 25
	for _, gripper := range grippers {
		measured := edges(e.State, gripper.state, gripper.travel)
		for _, commanded := range edges(e.Action, gripper.action, gripper.travel) {
			for len(measured) > 0 && measured[0].frame < commanded.frame-farthest {
				measured = measured[1:]
			}
			nearest := farthest + 1
			for i := 0; i < len(measured) && measured[i].frame <= commanded.frame+farthest; i++ {
				offset := commanded.frame - measured[i].frame
				if measured[i].rises == commanded.rises && offset*offset < nearest*nearest {
					nearest = offset
				}
			}
			if nearest <= farthest {
				v[nearest]++
			}
		}
	}
}

func (v edgeVotes) evidence(grippers int) Evidence {
	var e Evidence
	best, all := 0, 0
	for offset := -MaxOffset; offset <= MaxOffset; offset++ {
		e.ByOffset = append(e.ByOffset, float64(v[offset]))
	}
	for offset, count := range v {
		all += count
		if count > v[best] {
			best = offset
		}
	}
	switch {
	case grippers == 0:
		e.Why = "no gripper is named in the training.data.grippers of a --contract"
	case all == 0:
		e.Why = "no gripper opens or closes in both columns"
	case 2*v[best] <= all:
		e.Why = fmt.Sprintf("no offset has most of the %d edges", all)
	}
	return e.concluded(best)
}
