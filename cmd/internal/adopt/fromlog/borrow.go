package fromlog

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/lists"
)

// borrowedOutput is the name of the output that a log lacks.
const borrowedOutput = "actions"

// withBorrowedOutputs gives a recovery of a log that has the fed-back action for its outputs, or nil if there is none.
func (r *recovery) withBorrowedOutputs() *recovery {
	var widest []*column
	var from *tensor
	for _, t := range r.inputs {
		for _, b := range t.blocks {
			for at, c := range b.frame {
				// An input that follows its own tick's target shows a delay, whose length is then unknown.
				if o := c.likeliest(); o.Fits() && o.Lag == 0 && r.roles[o.Quantity].kind == feedbackKind {
					return nil
				}
				if columns := r.fedBack(b.frame[at:]); len(columns) > len(widest) && r.looksRaw(columns) {
					widest, from = columns, t
				}
			}
		}
	}
	if widest == nil {
		return nil
	}
	lent := *r.log
	lent.ticks = nil
	for at, tick := range r.ticks {
		values := lists.Map(widest, func(c *column) float64 { return r.actionOn(at, c) })
		lent.ticks = append(lent.ticks, tick.With("outputs", map[string]any{borrowedOutput: values}))
	}
	return &recovery{log: &lent, robot: r.robot, borrowed: span(from.name, widest[0].index, len(widest))}
}

// likeliest gives a column's origin, or else the one that accounts for the most of it.
func (c *column) likeliest() origin.Origin { return *cmp.Or(c.origin, &c.nearest) }

// fedBack gives the first of some columns, as long as they follow earlier targets, each of another joint.
// Where a target is clipped, the action follows it on most ticks only.
func (r *recovery) fedBack(columns []*column) []*column {
	var joints []string
	for _, c := range columns {
		o := c.likeliest()
		if o.Source == nil || o.Element < 0 || !o.Fits() || r.roles[o.Quantity].kind != feedbackKind {
			break
		}
		if slices.Contains(joints, o.Label()) || o.Lag != columns[0].likeliest().Lag {
			break
		}
		joints = append(joints, o.Label())
	}
	return columns[:len(joints)]
}

// looksRaw tells an action from fed-back targets, which may be normalised: it has one scale, or starts from zeros.
func (r *recovery) looksRaw(columns []*column) bool {
	isScaled, hasOneScale, startsFromZeros := false, true, r.resets() != nil
	for _, c := range columns {
		o := c.likeliest()
		isScaled = isScaled || o.Line != origin.Identity
		hasOneScale = hasOneScale && math.Abs(o.Slope/columns[0].likeliest().Slope-1) < 0.01
		startsFromZeros = startsFromZeros && c.values[r.resets()[0]] == 0
	}
	return isScaled && (hasOneScale || startsFromZeros)
}

// actionOn undoes a tick's target. Where that may be clipped, it takes the later input that holds the action.
func (r *recovery) actionOn(tick int, c *column) float64 {
	o := c.likeliest()
	later := tick + o.Lag
	if c.origin == nil && later < len(r.ticks) && r.age(later) >= o.Lag && !math.IsNaN(c.values[later]) {
		return c.values[later]
	}
	return o.At(o.Values[tick])
}
