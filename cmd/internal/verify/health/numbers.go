package health

import (
	"math"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// fit is that of y = slope * x, by least squares.
type fit struct{ xx, xy, yy float64 }

// add ignores a pair that is not known.
func (f *fit) add(x, y float64) {
	if !math.IsNaN(x + y) {
		f.xx += x * x
		f.xy += x * y
		f.yy += y * y
	}
}

func (f *fit) slope() float64 { return f.xy / f.xx }

// unexplained is the share of y's squares that is left.
func (f *fit) unexplained() float64 { return max(0, 1-f.xy*f.xy/(f.xx*f.yy)) }

// medianSize is that of the absolute values. It is NaN if any is.
func medianSize(values []float64) float64 {
	sizes := lists.Map(values, math.Abs)
	slices.Sort(sizes)
	if math.IsNaN(sizes[0]) {
		return math.NaN()
	}
	return sizes[len(sizes)/2]
}

func span(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// series gives one value of a joint in each state.
func series(states []*state.State, joint int, value func(state.Joint) float64) []float64 {
	return lists.Map(states, func(s *state.State) float64 { return value(s.Joints[joint]) })
}

func position(j state.Joint) float64 { return j.Position }
func velocity(j state.Joint) float64 { return j.Velocity }
func torque(j state.Joint) float64   { return j.Torque }
func target(j state.Joint) float64   { return j.Target }

// effort is infinite if the contract does not know it.
func effort(joint *pb.Joint) float64 {
	if joint.GetEffort() <= 0 {
		return math.Inf(1)
	}
	return joint.GetEffort()
}

// Units gives those of a joint's position and its torque.
func Units(joint *pb.Joint) (position, torque string) {
	if joint.Type == pb.Joint_PRISMATIC {
		return "m", "N"
	}
	return "rad", "N·m"
}

// figure has three digits, or all of those before the point.
func figure(value float64) string {
	if size := math.Abs(value); size >= 100 && size < 1e9 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func torqueText(joint *pb.Joint, value float64) string {
	_, unit := Units(joint)
	return figure(value) + " " + unit
}
