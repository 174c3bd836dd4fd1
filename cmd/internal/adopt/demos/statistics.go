package demos

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// Statistics are those of one column, in the order of the policy's or the action's joints, or else of the dataset.
type Statistics struct {
	Joints []string  `json:"joints"`
	Mean   []float64 `json:"mean"`
	Std    []float64 `json:"std"`
	// Count is the number of rows.
	Count int `json:"count"`
	// Raised lists the elements whose deviation was below the floor.
	Raised []int `json:"raised_to_floor"`

	squares []float64
}

// add uses Welford's update, which loses no digits to a large mean.
func (s *Statistics) add(row []float64) {
	s.Count++
	if s.Mean == nil {
		s.Mean, s.squares = make([]float64, len(row)), make([]float64, len(row))
	}
	for i, value := range row {
		before := value - s.Mean[i]
		s.Mean[i] += before / float64(s.Count)
		s.squares[i] += before * (value - s.Mean[i])
	}
}

func (s *Statistics) finish(floor float64) {
	for i, squares := range s.squares {
		std := math.Sqrt(squares / float64(s.Count-1))
		s.Std = append(s.Std, max(std, floor))
		if std < floor {
			s.Raised = append(s.Raised, i)
		}
	}
}

// Normalization is what a contract's section of that name takes.
type Normalization struct {
	State  Statistics `json:"state"`
	Action Statistics `json:"action"`
	Method string     `json:"method"`
	Split  Split      `json:"split"`
	Notes  []string   `json:"notes"`
}

// Normalize streams over the frames of the training episodes. With a contract, the action's are those of its labels.
func (d *Dataset) Normalize(split Split, floor float64) (*Normalization, error) {
	const method = "the mean and the sample deviation, raised to %g, over each frame of the training episodes"
	n := &Normalization{Split: split, Method: fmt.Sprintf(method, floor)}
	n.State.Joints, n.Action.Joints = d.StateNames, d.ActionNames
	add := func(e *Episode) {
		for frame := range e.State {
			n.State.add(e.State[frame])
			n.Action.add(e.Action[frame])
		}
	}
	if d.contract != nil {
		var err error
		if add, err = d.labeller(n); err != nil {
			return nil, err
		}
	}
	if err := d.Visit(split.Training, add); err != nil {
		return nil, err
	} else if min(n.State.Count, n.Action.Count) < 2 {
		return nil, refuse(d.Path, finding.Invalid, "", "the training episodes have too few frames for a deviation")
	}
	n.State.finish(floor)
	n.Action.finish(floor)
	n.Notes = d.Notes
	return n, nil
}

func (d *Dataset) labeller(n *Normalization) (func(*Episode), error) {
	c := d.contract
	inState := contract.Positions(d.StateNames)
	labels, lacking := contract.Labels(c)
	if lacking != "" {
		return nil, refuse(d.Path, finding.ActionMode, "", "no label follows from a recording for %q", lacking)
	}
	n.State.Joints, n.Action.Joints = c.PolicyJoints, contract.Names(c.Action.Joints)
	places := lists.Map(c.PolicyJoints, func(joint string) int { return inState[joint] })
	// An absolute action has one value however many chunks hold it. A relative one has another in each.
	first, rows := 0, 1
	for _, label := range labels {
		if label.State >= 0 {
			first = int(c.Training.Data.GetLabelOffset())
			rows = max(1, int(c.Action.Chunk.GetHorizon()))
		}
	}
	if first != 0 || rows > 1 {
		n.Method += fmt.Sprintf(", and for the relative action over its %d rows from the offset %d", rows, first)
	}
	state, action := make([]float64, len(places)), make([]float64, len(labels))
	return func(e *Episode) {
		for frame, measured := range e.State {
			for i, place := range places {
				state[i] = measured[place]
			}
			n.State.add(state)
			for row := max(0, frame+first); row < min(len(e.Action), frame+first+rows); row++ {
				for i, label := range labels {
					action[i] = e.Action[row][label.Action] - label.Offset
					if label.State >= 0 {
						action[i] -= measured[label.State]
					}
					action[i] /= label.Scale
				}
				n.Action.add(action)
			}
		}
	}, nil
}
