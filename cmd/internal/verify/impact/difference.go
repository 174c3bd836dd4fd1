package impact

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Difference sums up how far two commands lie apart. Where they do not, it names no joint and no tick.
type Difference struct {
	// RMS is over all ticks and joints.
	RMS float64 `json:"rms"`
	// WorstJoint has the largest RMS over the ticks.
	WorstJoint    string  `json:"worst_joint,omitempty"`
	WorstJointRMS float64 `json:"worst_joint_rms"`
	// WorstTick has the Largest single difference, on the joint LargestJoint.
	WorstTick    *int    `json:"worst_tick,omitempty"`
	Largest      float64 `json:"largest"`
	LargestJoint string  `json:"largest_joint,omitempty"`

	// squares has the sum for each joint.
	squares map[string]float64
	count   int
}

// with adds one joint's difference on one tick. It accepts nil, as append does.
func (d *Difference) with(tick int, joint string, change float64) *Difference {
	if d == nil {
		d = &Difference{squares: map[string]float64{}}
	}
	d.count++
	d.squares[joint] += change * change
	if math.Abs(change) > d.Largest {
		d.Largest, d.LargestJoint, d.WorstTick = math.Abs(change), joint, &tick
	}
	return d
}

func (d *Difference) finish() {
	if d == nil {
		return
	}
	ticks := float64(d.count / len(d.squares))
	total := 0.0
	for _, joint := range slices.Sorted(maps.Keys(d.squares)) {
		total += d.squares[joint]
		if rms := math.Sqrt(d.squares[joint] / ticks); rms > d.WorstJointRMS {
			d.WorstJoint, d.WorstJointRMS = joint, rms
		}
	}
	d.RMS = math.Sqrt(total / float64(d.count))
}

// Rows words the figures as a table, whose first row names the columns.
func (r *Result) Rows() [][]string {
	rows := [][]string{{"difference in", "RMS", "worst joint", "worst tick"}}
	add := func(name string, d *Difference) {
		switch {
		case d == nil:
		case d.WorstTick == nil:
			rows = append(rows, []string{name, "0", "none", "none"})
		default:
			rows = append(rows, []string{
				name,
				fmt.Sprintf("%.4g", d.RMS),
				fmt.Sprintf("%s, RMS %.4g", d.WorstJoint, d.WorstJointRMS),
				fmt.Sprintf("%d, %.4g on %s", *d.WorstTick, d.Largest, d.LargestJoint),
			})
		}
	}
	add("targets, rad", r.Target)
	add("targets, rad/s", r.TargetVelocity)
	add("implied torque, N·m", r.Torque)
	for _, name := range slices.Sorted(maps.Keys(r.Channels)) {
		add(name, r.Channels[name])
	}
	return rows
}
