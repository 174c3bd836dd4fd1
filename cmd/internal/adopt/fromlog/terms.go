package fromlog

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// term is a run of a frame's columns that one formula gives.
type term struct {
	*block
	columns []*column
	// steps lists the future steps that it is repeated for.
	steps []int64
}

// origin is that of the first column, and nil for a constant or an unknown term.
func (t *term) origin() *origin.Origin { return t.columns[0].origin }

// slope is that of the first column that has one.
func (t *term) slope() float64 {
	for _, c := range t.columns {
		if c.origin.Slope != 0 {
			return c.origin.Slope
		}
	}
	return 0
}

// why gives the reasons of an unknown term's columns. Of many it gives the first few.
func (t *term) why() string {
	const most = 3
	var reasons []string
	for _, c := range t.columns {
		if len(reasons) < most && !slices.Contains(reasons, c.why) {
			reasons = append(reasons, c.why)
		}
	}
	return strings.Join(reasons, ". Of another column: ")
}

func (t *term) labels() []string {
	return lists.Map(t.columns, func(c *column) string { return labelOf(c.origin.Source) })
}

func (r *recovery) termsOf(t *tensor) (terms []*term) {
	for _, b := range t.blocks {
		terms = append(terms, r.termsIn(b)...)
	}
	return terms
}

func (r *recovery) termsIn(b *block) (terms []*term) {
	var last *term
	for _, c := range b.frame {
		if last == nil || !r.continues(last, c) {
			last = &term{block: b}
			terms = append(terms, last)
			if c.origin != nil && c.origin.Steps != nil {
				last.steps = []int64{c.origin.Steps[c.origin.Row]}
			}
		}
		last.columns = append(last.columns, c)
	}
	return terms
}

// continues reports whether a column belongs to the term before it.
func (r *recovery) continues(t *term, next *column) bool {
	last := t.columns[len(t.columns)-1]
	a, b := last.origin, next.origin
	switch {
	case a == nil || b == nil:
		bothConstant := last.constant != nil && next.constant != nil
		return bothConstant || !last.isKnown() && !next.isKnown()
	case r.roles[a.Quantity].wave != nil:
		x, y := r.roles[a.Quantity].wave, r.roles[b.Quantity].wave
		return y != nil && x.clock == y.clock && x.isCosine() == y.isCosine() && (x.rest == nil) == (y.rest == nil)
	case !isSameRow(*a, *b):
		return false
	case a.PerJoint:
		return !isRepeat(t.labels(), labelOf(b.Source))
	}
	return b.Element == a.Element+1
}

func (w *wave) isCosine() bool { return math.Mod(w.phase, 0.5) == 0.25 }

// isAlike reports whether two terms differ only in their future step.
func isAlike(a, b *term) bool {
	same := func(x, y *column) bool {
		p, q := x.origin, y.origin
		return p.Quantity == q.Quantity && p.Element == q.Element && p.Lag == q.Lag && p.Line == q.Line &&
			proto.Equal(p.Clip, q.Clip)
	}
	return a.steps != nil && b.steps != nil && a.block == b.block && !a.hasHistory() &&
		slices.EqualFunc(a.columns, b.columns, same)
}

// joinSteps joins the terms that repeat for each future step. It gives the layout that keeps the columns in place.
func joinSteps(terms []*term) ([]*term, pb.Input_StepLayout) {
	from := slices.IndexFunc(terms, func(t *term) bool { return t.steps != nil })
	if from < 0 {
		return terms, pb.Input_STEP_LAYOUT_UNSTATED
	}
	if joined := joinedPerStep(terms, from); joined != nil {
		return joined, pb.Input_PER_STEP
	}
	var joined []*term
	for _, t := range terms {
		last := len(joined) - 1
		if last >= 0 && isAlike(joined[last], t) && !slices.Contains(joined[last].steps, t.steps[0]) {
			joined[last].steps = append(joined[last].steps, t.steps...)
		} else {
			joined = append(joined, t)
		}
	}
	return joined, pb.Input_PER_TERM
}

// joinedPerStep gives nil unless all terms with steps are one stretch, in which several take turns.
func joinedPerStep(terms []*term, from int) []*term {
	to := from
	for to < len(terms) && terms[to].steps != nil {
		to++
	}
	stepped := terms[from:to]
	period := slices.IndexFunc(stepped, func(t *term) bool { return t.steps[0] != stepped[0].steps[0] })
	hasSteps := func(t *term) bool { return t.steps != nil }
	if period < 2 || len(stepped)%period != 0 || slices.ContainsFunc(terms[to:], hasSteps) {
		return nil
	}
	var steps []int64
	for i, t := range stepped {
		if !isAlike(t, stepped[i%period]) || t.steps[0] != stepped[i-i%period].steps[0] {
			return nil
		}
		if i%period == 0 {
			steps = append(steps, t.steps[0])
		}
	}
	for _, t := range stepped[:period] {
		t.steps = steps
	}
	return slices.Concat(terms[:from+period], terms[to:])
}

// looksBack reports whether a term's own formula reads an earlier tick.
func (t *term) looksBack() bool { return t.origin() != nil && t.origin().Lag > t.newest }

// clips gives a clip for each column. Joints share one that some of them reach, unless one is seen to pass it.
func (r *recovery) clips(t *term) []*pb.Range {
	clips := lists.Map(t.columns, func(c *column) *pb.Range { return c.origin.Clip })
	shared := sharedClip(clips)
	passes := func(c *column) bool {
		return !r.holds(c.values, c.values, origin.Origin{Line: origin.Identity, Clip: shared})
	}
	if shared == nil || !t.origin().PerJoint || slices.ContainsFunc(t.columns, passes) {
		return clips
	}
	return slices.Repeat([]*pb.Range{shared}, len(clips))
}

// span words some columns of a tensor.
func span(tensor string, start, count int) string {
	if count == 1 {
		return fmt.Sprintf("%s[%d]", tensor, start)
	}
	return fmt.Sprintf("%s[%d:%d]", tensor, start, start+count)
}
