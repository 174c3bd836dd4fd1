package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bounds gives the clip of each element of a group. It is nil if none has any.
func bounds(g *group) (all []*pb.Range) {
	isClipped := false
	for range g.labels {
		all = append(all, &pb.Range{})
	}
	for _, c := range g.wrongNewest() {
		if clip := c.shape().Clip; clip != nil {
			all[c.element].Min = cmp.Or(all[c.element].Min, clip.Min)
			all[c.element].Max = cmp.Or(all[c.element].Max, clip.Max)
			isClipped = true
		} else if level := heldLevel(c); level != nil {
			all[c.element], isClipped = level, true
		}
	}
	if !isClipped {
		return nil
	}
	return all
}

// heldLevel gives the bound that a column would be at, if it stands still where the computed values lie beyond it.
func heldLevel(c *column) *pb.Range {
	level, computed := series.Plainest(series.Median(c.recorded), c.slack/4), series.Sorted(c.computed)
	switch {
	case c.logged().Levels(2) != 1 || len(computed) == 0:
	case level > 0 && computed[0] >= level:
		return &pb.Range{Max: &level}
	case level < 0 && computed[len(computed)-1] <= level:
		return &pb.Range{Min: &level}
	}
	return nil
}

// narrowed gives a clip with the bounds that were found.
func narrowed(stated, found *pb.Range) *pb.Range {
	if found.Min == nil && found.Max == nil {
		return stated
	}
	const far = 1e6
	low, high := contract.Bounds(stated)
	foundLow, foundHigh := contract.Bounds(found)
	return &pb.Range{Min: new(max(low, foundLow, -far)), Max: new(min(high, foundHigh, far))}
}

func wordBounds(labels []string, found []*pb.Range) string {
	return byWording(labels, func(i int) string {
		if found[i].Min == nil && found[i].Max == nil {
			return ""
		}
		return "to " + contract.RangeText(found[i])
	})
}

// symmetric gives the one limit that all bounds have, or 0.
func symmetric(found []*pb.Range) float64 {
	var sizes []float64
	for _, r := range found {
		low, high := contract.Bounds(r)
		isOpen := func(v float64) bool { return math.IsInf(v, 0) }
		sizes = append(sizes, slices.DeleteFunc([]float64{-low, high}, isOpen)...)
	}
	if len(sizes) == 0 || slices.Max(sizes) > 1.005*slices.Min(sizes) {
		return 0
	}
	return series.Median(sizes)
}

func (f *fitter) clips() {
	if !f.wants(finding.Clip) {
		return
	}
	for _, g := range f.wrongTerms() {
		found := bounds(g)
		if found == nil {
			continue
		}
		fitted, first := len(found), len(f.found)
		if limit := symmetric(found); limit > 0 {
			// If only one term shows it, the clip is taken for that term's.
			fitted = 1
			f.offer(edit(finding.Clip, 2, func(c *pb.Contract) {
				c.Inputs[g.input].Clip = &pb.Range{Min: new(-limit), Max: &limit}
			}, "%s is clipped to ±%.4g", f.contract().Inputs[g.input].Name, limit))
			if g.term.Feedback != nil {
				f.clippedAction(limit)
			}
			found = slices.Repeat([]*pb.Range{{Min: new(-limit), Max: &limit}}, len(found))
		}
		f.found = slices.Insert(f.found, first, edit(finding.Clip, fitted, func(c *pb.Contract) {
			term := g.in(c)
			if len(term.Clip) < 2 {
				term.Clip = slices.Repeat(append(term.Clip, &pb.Range{})[:1], len(found))
			}
			for i, r := range found {
				if term.Order == pb.Term_CLIP_THEN_SCALE && len(term.Scale) > 0 && len(g.term.Clip) > 0 {
					r = divided(r, term.Scale[i%len(term.Scale)])
				}
				term.Clip[i] = narrowed(term.Clip[i], r)
			}
			if len(g.term.Clip) == 0 && len(term.Scale) > 0 {
				term.Order = pb.Term_SCALE_THEN_CLIP
			}
		}, "%s is clipped %s", g.name, wordBounds(g.labels, found)))
	}
	for _, g := range f.wrongTargets() {
		f.targetClips(g, bounds(g))
	}
}

func divided(r *pb.Range, by float64) *pb.Range {
	out := &pb.Range{}
	if r.Min != nil {
		out.Min = new(*r.Min / by)
	}
	if r.Max != nil {
		out.Max = new(*r.Max / by)
	}
	return out
}

func (f *fitter) clippedAction(limit float64) {
	f.offerPlainest(func(limit, _ float64) candidate {
		return edit(finding.Clip, 1, func(c *pb.Contract) {
			for _, joint := range c.Action.Joints {
				joint.Clip = &pb.Range{Min: new(-limit), Max: &limit}
			}
		}, "the action is clipped to ±%.4g", limit)
	}, [2]float64{limit, 0})
}

func (f *fitter) targetClips(g *group, found []*pb.Range) {
	joints := contract.ByName(f.contract().Robot.Joints)
	if limit := f.actionLimit(g); limit > 0 {
		f.clippedAction(limit)
	}
	f.offer(edit(finding.Clip, 0, func(c *pb.Contract) {
		for _, joint := range c.Action.Joints {
			joint.TargetClip = joints[joint.Name].Limits
		}
	}, "the targets are clipped to the joints' limits"))
	if found != nil && !f.caller.OnRobot {
		f.offer(edit(finding.Clip, len(found), func(c *pb.Contract) {
			for i, name := range g.labels {
				if joint := contract.ByName(c.Action.Joints)[name]; joint != nil {
					joint.TargetClip = narrowed(joint.TargetClip, found[i])
				}
			}
		}, "the target is clipped %s", wordBounds(g.labels, found)))
	}
}

// actionLimit gives the clip on the action that the targets' bounds stand for, or 0.
func (f *fitter) actionLimit(g *group) float64 {
	joints, driven := contract.ByName(f.contract().Robot.Joints), contract.ByName(f.contract().Action.Joints)
	var actions []float64
	for _, c := range g.wrongNewest() {
		name, shape := g.labels[c.element], c.shape()
		clip, line := shape.Clip, shape.Line
		if clip == nil {
			clip, line = heldLevel(c), origin.Identity
		}
		low, high := contract.Bounds(clip)
		for _, bound := range []float64{low, high} {
			target := (bound - line.Offset) / line.Slope
			if g.channel == "position" && f.contract().Action.Offset == pb.Action_Q0 {
				target -= joints[name].Q0
			}
			actions = append(actions, math.Abs(target/driven[name].GetScale()))
		}
	}
	if limit := series.Median(actions); limit > 0 {
		return limit
	}
	return 0
}
