package explain

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bounds gives each element's lowest and highest recorded value, on a side where the computed ones pass it. It is nil
// unless values pile up there.
func bounds(g *group, series func(*column) (recorded, computed []float64)) (all []*pb.Range) {
	cut, levels := 0, map[float64]bool{}
	for element := range g.labels {
		low, high, r := math.Inf(1), math.Inf(-1), &pb.Range{}
		own := slices.DeleteFunc(slices.Clone(g.columns), func(c *column) bool { return c.element != element })
		for _, c := range own {
			recorded, _ := series(c)
			for _, v := range recorded {
				if !math.IsNaN(v) {
					low, high = min(low, v), max(high, v)
				}
			}
		}
		for _, c := range own {
			recorded, computed := series(c)
			for tick, v := range recorded {
				if c.isWrong(tick) && computed[tick] > high && c.near(v, high) {
					r.Max, cut = new(plainest(high, c.slack/4)), cut+1
				} else if c.isWrong(tick) && computed[tick] < low && c.near(v, low) {
					r.Min, cut = new(plainest(low, c.slack/4)), cut+1
				}
			}
		}
		for _, level := range []*float64{r.Min, r.Max} {
			if level != nil {
				levels[significant(math.Abs(*level), 3)] = true
			}
		}
		all = append(all, r)
		crosses := r.Min != nil && r.Max != nil && *r.Min >= *r.Max
		isZeroed := low == 0 && high == 0 && (r.Min != nil || r.Max != nil)
		if crosses || isZeroed {
			return nil
		}
	}
	if cut < 2*len(levels) || 2*cut < g.wrong {
		return nil
	}
	return all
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
	return median(sizes)
}

func (f *fitter) clips() {
	asIs := func(c *column) (_, _ []float64) { return c.recorded, c.computed }
	for _, g := range f.wrongTerms() {
		found := bounds(g, asIs)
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
	if g := f.wrongTarget(); g != nil && f.wants(finding.Clip) {
		f.targetClips(g, bounds(g, asIs))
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
	joints, driven := contract.ByName(f.contract().Robot.Joints), contract.ByName(f.contract().Action.Joints)
	var actions []float64
	for _, c := range g.columns {
		for tick, v := range c.recorded {
			if name := g.labels[c.element]; c.isWrong(tick) && driven[name].GetScale() != 0 {
				actions = append(actions, math.Abs((v-joints[name].Q0)/driven[name].GetScale()))
			}
		}
	}
	limit := median(actions)
	atLimit := slices.DeleteFunc(actions, func(v float64) bool { return math.Abs(v/limit-1) > 5e-3 })
	if limit > 0 && len(atLimit) > g.wrong/2 {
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
