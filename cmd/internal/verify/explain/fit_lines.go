package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var lineKinds = []finding.Kind{finding.TermSet, finding.TermScale, finding.Sign, finding.Units, finding.DefaultPose, finding.Normalization, finding.ActionScale, finding.OutputSemantics, finding.Phase, finding.LastAction}

// linesOf fits each element that is wrong, over all of its columns. x gives what a column is to be a line of, and y the values to explain.
func linesOf(g *group, prefersShift bool, series func(*column) (x, y []float64)) []line {
	lines := slices.Repeat([]line{identity}, len(g.labels))
	for element := range lines {
		var xs, ys []float64
		wrong, slack := 0, 0.0
		for _, c := range g.columns {
			if c.element == element {
				x, y := series(c)
				xs, ys, wrong, slack = append(xs, x...), append(ys, y...), wrong+c.wrong, max(slack, c.slack)
			}
		}
		if wrong > 0 {
			lines[element], _ = fitLine(xs, ys, slack, prefersShift)
		}
	}
	return lines
}

func (l line) String() string {
	switch {
	case l == identity:
		return ""
	case l.slope == 0:
		return fmt.Sprintf("always %.4g", l.offset)
	case l.slope == 1:
		return fmt.Sprintf("off by %+.4g", l.offset)
	case l.offset == 0:
		return fmt.Sprintf("%.4g times the contract's", l.slope)
	}
	return fmt.Sprintf("%.4g times the contract's and then off by %+.4g", l.slope, l.offset)
}

// isOtherUnit reports whether a slope is that of degrees, or of counts or percent, which come with an offset or are no round number.
func (l line) isOtherUnit() bool {
	size := math.Abs(l.slope)
	return math.Abs(size/degree-1) < 2e-3 || math.Abs(size*degree-1) < 2e-3 || size > 15 && l.offset != 0 || size > 150
}

func (f *fitter) lines() {
	if !f.wants(lineKinds...) {
		return
	}
	for _, g := range f.wrongTerms() {
		f.termLines(g)
	}
	if g := f.wrongTarget(); g != nil {
		f.targetLines(g)
	}
}

// split offers, for each kind, the parts of the lines that are of that kind.
func split(lines []line, parts func(i int, l line) map[finding.Kind]line, offer func(kind finding.Kind, own []line, count int)) {
	for _, kind := range lineKinds {
		own, count := slices.Repeat([]line{identity}, len(lines)), 0
		for i, l := range lines {
			if part, ok := parts(i, l)[kind]; ok && l != identity {
				own[i], count = part, count+1
			}
		}
		if count > 0 {
			offer(kind, own, count)
		}
	}
}

func sameSlope(lines []line) bool {
	slopes := lists.Map(lines, func(l line) float64 { return l.slope })
	return slices.Max(slopes)-slices.Min(slopes) < 2e-3*math.Abs(slopes[0])
}

func (f *fitter) termLines(g *group) {
	isAngle, isStandardised := strings.HasPrefix(g.term.Unit, "rad"), f.calls(g.term.Formula, "normalized") != nil
	isClock := f.isClock(g)
	isPose := g.term.PerJoint && (g.term.Unit == "rad" && g.term.Feedback == nil || g.term.Feedback.GetStage() >= pb.Feedback_TARGET)
	lines := linesOf(g, isPose, func(c *column) (_, _ []float64) { return c.computed, c.recorded })
	split(lines, func(i int, l line) map[finding.Kind]line {
		kind := finding.Normalization
		switch {
		case isClock && l.slope == -1:
			kind = finding.Phase
		case l.slope == 0:
			kind = finding.TermSet
		case l.slope == -1:
			kind = finding.Sign
		case (isAngle || isStandardised) && l.isOtherUnit():
			kind = finding.Units
		case isStandardised:
		case l.offset == 0 && g.term.Feedback != nil && f.isStatedScale(g.labels[i], l.slope):
			kind = finding.LastAction
		case l.offset == 0:
			kind = finding.TermScale
		case isPose && l.slope == 1:
			kind = finding.DefaultPose
		case isPose && sameSlope(lines):
			return map[finding.Kind]line{finding.TermScale: {l.slope, 0}}
		}
		return map[finding.Kind]line{kind: l}
	}, func(kind finding.Kind, own []line, count int) {
		slopes, offsets := lists.Map(own, func(l line) float64 { return l.slope }), lists.Map(own, func(l line) float64 { return l.offset })
		wording := byWording(g.labels, func(i int) string { return own[i].String() })
		f.offer(edit(kind, count, func(c *pb.Contract) {
			term := g.in(c)
			// A scale of 0 would take the offset with it.
			if slices.ContainsFunc(own, func(l line) bool { return l.slope == 0 && l.offset != 0 }) {
				term.Formula = fmt.Sprintf("(%s) * vec(%s)", term.Formula, strings.Join(lists.Map(slopes, contract.Number), ", "))
			} else if slices.Min(slopes) != 1 || slices.Max(slopes) != 1 {
				faults.Scale(term, slopes)
			}
			if slices.Min(offsets) != 0 || slices.Max(offsets) != 0 {
				faults.Shift(term, offsets)
			}
		}, "%s is %s", g.name, wording), map[finding.Kind][]finding.Kind{finding.TermSet: {finding.TermScale}}[kind]...)
		if kind == finding.DefaultPose && len(g.term.Scale) < 2 {
			f.otherDefaultPose(g.labels, offsets, -1/cmp.Or(append(slices.Clone(g.term.Scale), 1)...), count)
		}
	})
}

// isStatedScale asks the contract as it was given, as another fault may have changed the scale since.
func (f *fitter) isStatedScale(joint string, factor float64) bool {
	return math.Abs(contract.ByName(f.stated.Action.Joints)[joint].GetScale()/factor-1) < 1e-3
}

// otherDefaultPose moves q0 by a factor of some offsets, which shows wherever the contract uses it.
func (f *fitter) otherDefaultPose(joints []string, offsets []float64, factor float64, count int) {
	stated := contract.ByName(f.contract().Robot.Joints)
	moved := func(i int) float64 { return plainest(stated[joints[i]].Q0+factor*offsets[i], 1e-7, 0) }
	change := edit(finding.DefaultPose, count, func(c *pb.Contract) {
		for i, name := range joints {
			joint := contract.ByName(c.Robot.Joints)[name]
			if low, high := contract.Bounds(joint.Limits); moved(i) >= low && moved(i) <= high {
				joint.Q0 = moved(i)
			}
		}
	}, "the default pose is %s", byWording(joints, func(i int) string {
		if offsets[i] == 0 {
			return ""
		}
		return fmt.Sprintf("%.4g, not %.4g,", moved(i), stated[joints[i]].Q0)
	}))
	// Of two changes that fit alike, the first is taken.
	f.found = slices.Insert(f.found, 0, change)
}

// targetLines fits the targets to the part of them that the action makes.
func (f *fitter) targetLines(g *group) {
	c := f.contract()
	joints, driven, isRaw := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints), c.Action.Semantics == pb.Action_RAW
	_, moves := joined([]*group{g})
	if isRaw {
		const nudge = 1.25
		more := f.probe(edit("", 0, func(c *pb.Contract) {
			for _, joint := range c.Action.Joints {
				joint.Scale = new(nudge * joint.GetScale())
			}
		}, ""), []*group{g})
		if more == nil {
			return
		}
		moves = lists.Map(minus(more, moves), func(v float64) float64 { return v / (nudge - 1) })
	}
	move := func(c *column) []float64 { return moves[c.element*f.length:][:f.length] }
	lines := linesOf(g, true, func(c *column) (_, _ []float64) { return move(c), minus(c.recorded, minus(c.computed, move(c))) })
	hasStatistics := len(contract.Applied(c).Action) > 0
	split(lines, func(i int, l line) map[finding.Kind]line {
		q0, kind := joints[g.labels[i]].Q0, finding.Normalization
		switch {
		case l.slope == 0 && driven[g.labels[i]] != nil:
			kind = finding.TermSet
		case l.slope == -1:
			kind = finding.Sign
		case l.isOtherUnit():
			kind = finding.Units
		case hasStatistics && l.slope != 1:
		case l.slope == 1:
			return map[finding.Kind]line{map[bool]finding.Kind{true: finding.Normalization, false: finding.DefaultPose}[hasStatistics]: l}
		case isMappedAgain(l, isRaw, q0, driven[g.labels[i]].GetScale()):
			return map[finding.Kind]line{finding.OutputSemantics: l, finding.ActionScale: {l.slope, 0}}
		default:
			return map[finding.Kind]line{finding.ActionScale: {l.slope, 0}}
		}
		return map[finding.Kind]line{kind: l}
	}, func(kind finding.Kind, own []line, count int) { f.offerTargetLines(g, kind, own, count) })
}

// isMappedAgain reports whether a line is that of q0 + scale * target.
func isMappedAgain(l line, isRaw bool, q0, scale float64) bool {
	if isRaw {
		return math.Abs(l.slope-scale) < 1e-3*scale && math.Abs(l.offset-scale*q0) < 1e-3
	}
	return math.Abs(l.offset-q0) < 1e-3
}

func (f *fitter) offerTargetLines(g *group, kind finding.Kind, own []line, count int) {
	stated := contract.ByName(f.contract().Action.Joints)
	isRaw := f.contract().Action.Semantics == pb.Action_RAW
	// The log is in the motors' terms, and the contract in the policy's.
	signs, zeros := slices.Repeat([]float64{1}, len(own)), make([]float64, len(own))
	for i := 0; f.caller.OnRobot && i < len(own); i++ {
		signs[i], zeros[i] = f.contract().Deployment.Motors[i].Sign, f.contract().Deployment.Motors[i].Zero
	}
	offsets := make([]float64, len(own))
	for i, l := range own {
		if offsets[i] = signs[i] * l.offset; !isRaw {
			offsets[i] += signs[i] * (l.slope - 1) * zeros[i]
		}
	}
	what, wording := "the target is", byWording(g.labels, func(i int) string { return own[i].String() })
	if kind == finding.ActionScale && isRaw {
		what, wording = "the action scale is", byWording(g.labels, func(i int) string {
			if scale := stated[g.labels[i]].GetScale(); own[i] != identity {
				return fmt.Sprintf("%.4g, not %.4g,", own[i].slope*scale, scale)
			}
			return ""
		})
	}
	change := func(inCommand bool) func(*pb.Contract) {
		return func(c *pb.Contract) {
			joints, driven, statistics := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints), contract.ByName(contract.Applied(c).Action)
			for i, name := range g.labels {
				switch l := own[i]; {
				case l == identity:
				case kind == finding.Normalization && statistics[name] != nil && !isRaw && l.slope > 0:
					statistics[name].Mean, statistics[name].Std = l.slope*statistics[name].Mean+offsets[i], l.slope*statistics[name].Std
				case !isRaw || driven[name] == nil || l.slope == 1:
					faults.Send(joints[name], l.slope, offsets[i])
				case inCommand:
					faults.Send(joints[name], l.slope, offsets[i]+(1-l.slope)*joints[name].Q0)
				default:
					if driven[name].Scale, driven[name].ScaleRule = new(significant(l.slope*driven[name].GetScale(), 7)), ""; offsets[i] != 0 {
						faults.Send(joints[name], 1, offsets[i])
					}
				}
			}
		}
	}
	f.offer(edit(kind, count, change(false), "%s %s", what, wording))
	// A mistake that is made on the way to the motors is not fed back.
	if isRaw && f.contract().Action.Offset == pb.Action_Q0 && kind != finding.DefaultPose {
		f.offer(edit(kind, count, change(true), "%s %s", what, wording))
	} else if kind == finding.DefaultPose {
		f.otherDefaultPose(g.labels, offsets, 1, count)
	}
}
