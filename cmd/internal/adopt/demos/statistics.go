package demos

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
)

// Statistics are those of one column, in the order of the policy's or the action's joints, or else of the dataset.
type Statistics struct {
	Joints []string  `json:"joints"`
	Mean   []float64 `json:"mean"`
	Std    []float64 `json:"std"`
	// Low and High are the ends of the range that was asked for, if any.
	Low  []float64 `json:"low,omitempty"`
	High []float64 `json:"high,omitempty"`
	// Count is the number of rows.
	Count int `json:"count"`
	// Raised lists the elements whose deviation, or else whose range, was below the floor.
	Raised []int `json:"raised_to_floor"`

	squares, least, greatest []float64
	// bins has a histogram for each element, from its least to its greatest value, during a second pass.
	bins [][]int
}

// The kinds of statistics.
const (
	MeanStd   = "mean_std"
	MinMax    = "min_max"
	Quantiles = "quantiles"
)

// Kinds lists them.
var Kinds = []string{MeanStd, MinMax, Quantiles}

var methods = map[string]string{
	MeanStd:   "the mean and the sample deviation, raised to %g",
	MinMax:    "the least and the greatest value, at least %g apart",
	Quantiles: "the 1%% and the 99%% quantile, at least %g apart",
}

// binCount makes a quantile exact to that share of its element's range, with no need to keep every value.
const binCount = 1 << 16

// mostBinned limits the memory of the histograms.
const mostBinned = 256

// add uses Welford's update, which loses no digits to a large mean.
func (s *Statistics) add(row []float64) {
	if s.bins != nil {
		s.addToBins(row)
		return
	}
	s.Count++
	if s.Mean == nil {
		s.Mean, s.squares = make([]float64, len(row)), make([]float64, len(row))
		s.least, s.greatest = slices.Clone(row), slices.Clone(row)
	}
	for i, value := range row {
		s.least[i], s.greatest[i] = min(s.least[i], value), max(s.greatest[i], value)
		before := value - s.Mean[i]
		s.Mean[i] += before / float64(s.Count)
		s.squares[i] += before * (value - s.Mean[i])
	}
}

func (s *Statistics) startBins() {
	for range s.Mean {
		s.bins = append(s.bins, make([]int, binCount))
	}
}

func (s *Statistics) addToBins(row []float64) {
	for i, value := range row {
		if span := s.greatest[i] - s.least[i]; span > 0 {
			bin := int((value - s.least[i]) / span * binCount)
			s.bins[i][min(max(bin, 0), binCount-1)]++
		}
	}
}

// quantile interpolates between the two nearest values, as NumPy does.
func (s *Statistics) quantile(element int, share float64) float64 {
	rank, fraction := math.Modf(share * float64(s.Count-1))
	below, above := s.ranked(element, int(rank)), s.ranked(element, int(rank)+1)
	return below + fraction*(above-below)
}

// ranked gives the middle of the bin of the value that has so many below it.
func (s *Statistics) ranked(element, rank int) float64 {
	least, greatest := s.least[element], s.greatest[element]
	for bin, count := range s.bins[element] {
		rank -= count
		if rank < 0 {
			return least + (float64(bin)+0.5)/binCount*(greatest-least)
		}
	}
	return greatest
}

func (s *Statistics) finish(kind string, floor float64) {
	for i, squares := range s.squares {
		spread := math.Sqrt(squares / float64(s.Count-1))
		s.Std = append(s.Std, max(spread, floor))
		if kind != MeanStd {
			low, high := s.least[i], s.greatest[i]
			if kind == Quantiles {
				low, high = s.quantile(i, 0.01), s.quantile(i, 0.99)
			}
			spread = high - low
			widening := max(0, floor-spread) / 2
			s.Low, s.High = append(s.Low, low-widening), append(s.High, high+widening)
		}
		if spread < floor {
			s.Raised = append(s.Raised, i)
		}
	}
}

// Normalization is what a contract's section of that name takes.
type Normalization struct {
	State  Statistics `json:"state"`
	Action Statistics `json:"action"`
	Kind   string     `json:"kind"`
	Method string     `json:"method"`
	Split  Split      `json:"split"`
	Notes  []string   `json:"notes"`
}

// Normalize streams over the frames of the training episodes. With a contract, the action's are those of its labels.
func (d *Dataset) Normalize(split Split, kind string, floor float64) (*Normalization, error) {
	method := fmt.Sprintf(methods[kind], floor) + ", over each frame of the training episodes"
	n := &Normalization{Split: split, Kind: kind, Method: method}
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
	n.Notes = d.Notes
	if kind == Quantiles {
		if max(len(n.State.Mean), len(n.Action.Mean)) > mostBinned {
			return nil, refuse(d.Path, finding.TooLarge, "",
				"quantiles are for columns of at most %d values", mostBinned)
		}
		n.State.startBins()
		n.Action.startBins()
		if err := d.Visit(split.Training, add); err != nil {
			return nil, err
		}
		d.Notes = n.Notes // the second pass has only repeated them
	}
	n.State.finish(kind, floor)
	n.Action.finish(kind, floor)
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
			first = int(contract.FirstLabel(c))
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
