package fromlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// isOpen reports whether a column is quiet, and has not been settled yet.
func (r *recovery) isOpen(b *block, c *column) bool {
	return !c.isKnown() && c.candidates == nil && r.isQuiet(r.shown(b, c))
}

// settle takes an origin for a quiet column, if the log agrees with it.
func (r *recovery) settle(b *block, c *column, o origin.Origin) bool {
	if !r.holds(r.shown(b, c), r.Earlier(o.Values, o.Lag), o) {
		return false
	}
	c.origin, c.isSettled = &o, true
	return true
}

// settleVectors settles the quiet elements of a vector whose other elements move.
func (r *recovery) settleVectors(b *block) {
	for at, c := range b.frame {
		if c.origin == nil || c.isSettled || c.origin.PerJoint || r.roles[c.origin.Quantity].kind == clockKind {
			continue
		}
		for _, step := range []int{-1, 1} {
			for i := at + step; i >= 0 && i < len(b.frame) && r.isOpen(b, b.frame[i]); i += step {
				if !r.settleElement(b, i, at) {
					break
				}
			}
		}
	}
}

// settleElement tries, for a quiet column, the element that its distance from a moving one suggests.
func (r *recovery) settleElement(b *block, at, beside int) bool {
	c, o := b.frame[at], *b.frame[beside].origin
	o.Source, o.Offset, o.Clip = r.sibling(o.Source, o.Element+at-beside), 0, nil
	if o.Source == nil {
		return false
	}
	var slopes []float64
	for _, other := range b.frame {
		if other.origin != nil && other.origin.Place == o.Place {
			return false
		}
		if other.origin != nil && !other.isSettled && isSameRow(*other.origin, o) {
			slopes = append(slopes, other.origin.Slope)
		}
	}
	// Zero is zero under any scale, so it takes two neighbours that agree on one.
	low, high := extent(o.Values)
	isZero := r.isQuiet([]float64{0, low, high})
	if isZero && (len(slopes) < 2 || slices.Min(slopes) != slices.Max(slopes)) {
		if r.isQuiet(append(r.shown(b, c), 0)) {
			c.why = fmt.Sprintf("it stays at 0, as does %s, whose place this would be. "+
				"Record a run in which that changes, to show its scale", nameOf(o.Source))
		}
		return c.why != ""
	}
	return r.settle(b, c, o)
}

// jointRun is a stretch of a frame whose moving columns are one quantity's, of different joints.
type jointRun struct {
	*block
	from, to int
}

func (run jointRun) first() origin.Origin { return *run.frame[run.from].origin }

// joints gives "" for a quiet column.
func (run jointRun) joints() []string {
	return lists.Map(run.frame[run.from:run.to], func(c *column) string {
		if c.origin == nil {
			return ""
		}
		return labelOf(c.origin.Source)
	})
}

func (r *recovery) jointRuns(b *block) (runs []jointRun) {
	for at := 0; at < len(b.frame); at++ {
		if o := b.frame[at].origin; o == nil || !o.PerJoint {
			continue
		}
		run := jointRun{b, at, at + 1}
		for i := at + 1; i < len(b.frame); i++ {
			c := b.frame[i]
			if c.origin != nil && isSameRow(*c.origin, run.first()) && !isRepeat(run.joints(), labelOf(c.origin.Source)) {
				run.to = i + 1
			} else if !r.isOpen(b, c) {
				break
			}
		}
		runs = append(runs, run)
		at = run.to - 1
	}
	return runs
}

func isRepeat(joints []string, joint string) bool {
	return joint != contract.EmptySlot && slices.Contains(joints, joint)
}

// settleJoints settles the quiet columns of per-joint terms, by an order of joints that is whole elsewhere.
func (r *recovery) settleJoints(blocks []*block) {
	var runs []jointRun
	var orders [][]string
	if r.action != nil {
		orders = append(orders, r.action.slots())
	}
	for _, b := range blocks {
		for _, run := range r.jointRuns(b) {
			runs = append(runs, run)
			if !slices.Contains(run.joints(), "") {
				orders = append(orders, run.joints())
			}
		}
	}
	slices.SortStableFunc(orders, func(a, b []string) int { return len(b) - len(a) })
	for _, run := range runs {
		for _, order := range orders {
			if r.followOrder(run, order) {
				break
			}
		}
		r.settleGaps(run)
	}
}

// followOrder reports whether a run is an order of joints, with quiet columns in the places that it lacks.
func (r *recovery) followOrder(run jointRun, order []string) bool {
	start := run.from - slices.Index(order, run.first().Label())
	if start < 0 || start > run.from || start+len(order) > len(run.frame) || start+len(order) < run.to {
		return false
	}
	columns := run.frame[start : start+len(order)]
	moving := 0
	for i, c := range columns {
		if c.origin != nil && isSameRow(*c.origin, run.first()) && labelOf(c.origin.Source) == order[i] {
			moving++
		} else if !r.isOpen(run.block, c) {
			return false
		}
	}
	// Zeros after a few joints are more likely padding than the rest of a long order.
	if 2*moving < len(order) {
		return false
	}
	for i, c := range columns {
		if c.origin == nil {
			r.settleJoint(run, c, order[i])
		}
	}
	return true
}

// settleJoint tries a joint for a quiet column, under the scale that the rest of its run shares.
func (r *recovery) settleJoint(run jointRun, c *column, joint string) {
	o := run.first()
	o.Offset, o.Clip = 0, nil
	if joint == contract.EmptySlot {
		o.Source = r.emptySlot(o.Source)
		r.settle(run.block, c, o)
		return
	}
	o.Source = r.sibling(o.Source, slices.Index(o.Labels, joint))
	if o.Source == nil {
		return
	}
	if !r.isQuiet(lists.Map(o.Values, o.At)) {
		o.Slope = 0
		r.settle(run.block, c, o)
		return
	}
	hasOffsets := false
	for _, other := range run.frame[run.from:run.to] {
		if other.origin != nil && !other.isSettled {
			if other.origin.Slope != o.Slope {
				return
			}
			hasOffsets = hasOffsets || other.origin.Offset != 0
		}
	}
	if hasOffsets {
		values := r.shown(run.block, c)
		o.Offset = series.Plainest(series.Median(values)-o.Slope*series.Median(o.Values), r.slack, 0)
	}
	r.settle(run.block, c, o)
}

// emptySlot gives a source of zeros that stands for no joint in another source's row.
func (r *recovery) emptySlot(beside *origin.Source) *origin.Source {
	return &origin.Source{Quantity: beside.Quantity, Element: -1, Row: beside.Row, Values: make([]float64, len(r.ticks))}
}

// labelOf is a source's label, also for an empty slot.
func labelOf(s *origin.Source) string {
	if s.Element < 0 {
		return contract.EmptySlot
	}
	return s.Label()
}

// settleGaps takes the zeros inside a run for empty slots, if no joint of the log could be hiding in them.
func (r *recovery) settleGaps(run jointRun) {
	o := run.first()
	for element := range o.Labels {
		if s := r.sibling(o.Source, element); s != nil && r.isQuiet(lists.Map(s.Values, o.At)) {
			return
		}
	}
	if r.roles[o.Quantity].kind == feedbackKind {
		return
	}
	for _, c := range run.frame[run.from:run.to] {
		if c.origin == nil {
			r.settleJoint(run, c, contract.EmptySlot)
		}
	}
}

// settleConstants takes the remaining still columns of a tensor for constants, unless they could be a still signal.
func (r *recovery) settleConstants(t *tensor) {
	var idle []*origin.Source
	for _, s := range r.sources {
		if role := r.roles[s.Quantity]; (role.isSignal || role.stage == pb.Feedback_RAW) && r.isQuiet(s.Values) {
			idle = append(idle, s)
		}
	}
	for _, b := range t.blocks {
		for _, c := range b.frame {
			idle = slices.DeleteFunc(idle, func(s *origin.Source) bool { return c.origin != nil && c.origin.Source == s })
		}
	}
	outlastsLog := slices.ContainsFunc(t.blocks, r.mayGoOn)
	for _, b := range t.blocks {
		for _, c := range b.frame {
			switch {
			case !r.isOpen(b, c) || c.why != "":
			case outlastsLog && !b.hasHistory():
				c.why = "it never changes, and may be a frame of the history that is older than the log. Record a longer episode"
			default:
				r.settleConstant(c, r.shown(b, c), idle)
			}
		}
	}
}

// mayGoOn reports whether a history could have a further frame that no episode is long enough to show.
func (r *recovery) mayGoOn(b *block) bool {
	if !b.hasHistory() {
		return false
	}
	ages := slices.Sorted(slices.Values(b.ages))
	// A frame shows as a copy only once it has changed a few times.
	const margin = 3
	next := max(b.newest, b.blank) + ages[len(ages)-1] + ages[1] + margin
	for tick := range r.ticks {
		if r.age(tick) >= next {
			return false
		}
	}
	return true
}

func (r *recovery) settleConstant(c *column, values []float64, idle []*origin.Source) {
	if !r.isStill(values) {
		c.why = "it moves too little to be told from anything else. Record a run with more motion"
		return
	}
	level := r.level(values)
	// A scale keeps zero at zero, and only a joint's position usually has an offset.
	var suspects []string
	for _, s := range idle {
		if s.Formula == contract.JointPos || r.same(0, series.Median(s.Values)) == (level == 0) {
			suspects = append(suspects, s.Wording)
		}
	}
	switch suspects = slices.Compact(suspects); {
	case suspects != nil:
		c.why = fmt.Sprintf("it never changes, so it may be a constant, or an element of %s that does not change "+
			"either. Record a run in which every joint moves and every command changes", strings.Join(suspects, " or "))
	case !r.has(commandKey) && !r.has("ref"):
		c.why = `it never changes, so it may be a constant, or a command. Record the command under "command", and vary it`
	default:
		c.constant = &level
	}
}
