package fromlog

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// start is what a term that looks back holds in place of values from before a reset.
type start struct {
	// word is for a term's initial, or for the last argument of past.
	word string
	at   func(o *origin.Origin, reset int) float64
}

// startOf gives nil unless the log shows exactly one of the usual starts.
func (r *recovery) startOf(t *term) *start {
	if r.resets() == nil {
		return nil
	}
	fitting := slices.DeleteFunc(r.startsFor(t), func(s start) bool {
		return slices.ContainsFunc(t.columns, func(c *column) bool { return !r.startsAs(t.block, c, s) })
	})
	if len(fitting) == 0 {
		return nil
	}
	// A raw action has no use for a pose, and a start that is blanked out has no effect.
	stage := r.roles[t.origin().Quantity].stage
	isRaw := stage == pb.Feedback_RAW || stage == pb.Feedback_CLIPPED
	if len(fitting) == 1 || isRaw && fitting[0].word == "zeros" || t.blank >= t.origin().Lag {
		return &fitting[0]
	}
	return nil
}

func (r *recovery) startsAs(b *block, c *column, s start) bool {
	o := c.origin
	for _, reset := range r.resets() {
		first := valueOf(*o, s.at(o, reset))
		for tick := reset + max(b.blank, b.newest); tick < min(reset+o.Lag, len(r.ticks)); tick++ {
			if v := c.values[tick]; r.Episodes[tick] == reset && !math.IsNaN(v) && !r.agrees(v, first, o.Line) {
				return false
			}
		}
	}
	return true
}

// startsFor lists the usual starts. Each gives the source's value, before the term's scale and offset.
func (r *recovery) startsFor(t *term) []start {
	zero := func(*origin.Origin, int) float64 { return 0 }
	pose := func(o *origin.Origin, _ int) float64 { return r.q0[labelOf(o.Source)] }
	if r.roles[t.origin().Quantity].kind != feedbackKind {
		first := start{"", func(o *origin.Origin, reset int) float64 { return o.Values[reset] }}
		if r.isRelative(t) {
			zero = pose
		}
		zeros := start{fmt.Sprintf("zeros(%d)", len(t.columns)), zero}
		if t.origin().PerJoint {
			zeros.word = "0"
		}
		if r.roles[t.origin().Quantity].output != nil {
			return []start{zeros}
		}
		return []start{zeros, first}
	}
	signal := func(key string) func(*origin.Origin, int) float64 {
		byJoint := r.perJoint(key)
		return func(o *origin.Origin, reset int) float64 {
			if values := byJoint[labelOf(o.Source)]; values != nil {
				return values[reset]
			}
			return 0
		}
	}
	starts := []start{{"zeros", zero}, {measured, signal(contract.JointPos)}}
	if len(unlessZeros(r.q0)) > 0 {
		starts = append(starts, start{"q0", pose})
	}
	for _, s := range r.signals {
		if s.Type == pb.Signal_PER_JOINT {
			starts = append(starts, start{s.Name, signal(s.Name)})
		}
	}
	return starts
}
