package explain

import (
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

var lineKinds = []finding.Kind{
	finding.TermSet, finding.TermScale, finding.Sign, finding.Units, finding.DefaultPose,
	finding.Normalization, finding.ActionScale, finding.OutputSemantics, finding.Phase, finding.LastAction,
}

// linesOf fits each element that is wrong, over all of its columns. x gives what a column is to be a line of, and y the
// values to explain.
func linesOf(g *group, prefersShift bool, series func(*column) (x, y []float64)) []line {
	lines := slices.Repeat([]line{identity}, len(g.labels))
	for element := range lines {
		var xs, ys []float64
		wrong, slack := 0, 0.0
		for _, c := range g.columns {
			if c.element == element {
				x, y := series(c)
				xs, ys = append(xs, x...), append(ys, y...)
				wrong += c.wrong
				slack = max(slack, c.slack)
			}
		}
		if wrong > 0 {
			lines[element] = fitLine(xs, ys, slack, prefersShift)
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

// isOtherUnit reports whether a slope is that of degrees, or of counts or percent, which come with an offset or are no
// round number.
func (l line) isOtherUnit() bool {
	size := math.Abs(l.slope)
	isDegrees := math.Abs(size/degree-1) < 2e-3 || math.Abs(size*degree-1) < 2e-3
	return isDegrees || size > 15 && l.offset != 0 || size > 150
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

// lineParts gives the kinds of fault that a line may be, each with the part of the line that it accounts for.
type lineParts map[finding.Kind]line

// kindLines has, for each element, the part of its line that is of one kind. count is how many have such a part.
type kindLines struct {
	kind  finding.Kind
	lines []line
	count int
}

// byKind sorts the parts of each element's line by their kind.
func byKind(lines []line, parts func(i int, l line) lineParts) (all []kindLines) {
	for _, kind := range lineKinds {
		own := kindLines{kind: kind, lines: slices.Repeat([]line{identity}, len(lines))}
		for i, l := range lines {
			if part, ok := parts(i, l)[kind]; ok && l != identity {
				own.lines[i] = part
				own.count++
			}
		}
		if own.count > 0 {
			all = append(all, own)
		}
	}
	return all
}

func sameSlope(lines []line) bool {
	slopes := lists.Map(lines, func(l line) float64 { return l.slope })
	return slices.Max(slopes)-slices.Min(slopes) < 2e-3*math.Abs(slopes[0])
}

func (f *fitter) termLines(g *group) {
	isAngle := strings.HasPrefix(g.term.Unit, "rad")
	isStandardised := f.calls(g.term.Formula, "normalized") != nil
	isClock := f.isClock(g)
	isMeasuredAngle := g.term.Unit == "rad" && g.term.Feedback == nil
	isPose := g.term.PerJoint && (isMeasuredAngle || g.term.Feedback.GetStage() >= pb.Feedback_TARGET)
	lines := linesOf(g, isPose, func(c *column) (_, _ []float64) { return c.computed, c.recorded })
	parts := func(i int, l line) lineParts {
		switch {
		case isClock && l.slope == -1:
			return lineParts{finding.Phase: l}
		case l.slope == 0:
			return lineParts{finding.TermSet: l}
		case l.slope == -1:
			return lineParts{finding.Sign: l}
		case (isAngle || isStandardised) && l.isOtherUnit():
			return lineParts{finding.Units: l}
		case isStandardised:
			return lineParts{finding.Normalization: l}
		case l.offset == 0 && g.term.Feedback != nil && f.isStatedScale(g.labels[i], l.slope):
			return lineParts{finding.LastAction: l}
		case l.offset == 0:
			return lineParts{finding.TermScale: l}
		case isPose && l.slope == 1:
			return lineParts{finding.DefaultPose: l}
		case isPose && sameSlope(lines):
			return lineParts{finding.TermScale: {l.slope, 0}}
		}
		return lineParts{finding.Normalization: l}
	}
	for _, own := range byKind(lines, parts) {
		f.offerTermLines(g, own)
	}
}

func (f *fitter) offerTermLines(g *group, own kindLines) {
	slopes := lists.Map(own.lines, func(l line) float64 { return l.slope })
	offsets := lists.Map(own.lines, func(l line) float64 { return l.offset })
	wording := byWording(g.labels, func(i int) string { return own.lines[i].String() })
	change := edit(own.kind, own.count, func(c *pb.Contract) {
		term := g.in(c)
		// A scale of 0 would take the offset with it.
		if slices.ContainsFunc(own.lines, func(l line) bool { return l.slope == 0 && l.offset != 0 }) {
			factors := strings.Join(lists.Map(slopes, contract.Number), ", ")
			term.Formula = fmt.Sprintf("(%s) * vec(%s)", term.Formula, factors)
		} else if slices.Min(slopes) != 1 || slices.Max(slopes) != 1 {
			faults.Scale(term, slopes)
		}
		if slices.Min(offsets) != 0 || slices.Max(offsets) != 0 {
			faults.Shift(term, offsets)
		}
	}, "%s is %s", g.name, wording)
	if own.kind == finding.TermSet {
		f.offer(change, finding.TermScale)
	} else {
		f.offer(change)
	}
	if own.kind == finding.DefaultPose && len(g.term.Scale) < 2 {
		scale := 1.0
		if len(g.term.Scale) == 1 && g.term.Scale[0] != 0 {
			scale = g.term.Scale[0]
		}
		f.otherDefaultPose(g.labels, offsets, -1/scale, own.count)
	}
}

// isStatedScale asks the contract as it was given, as another fault may have changed the scale since.
func (f *fitter) isStatedScale(joint string, factor float64) bool {
	return math.Abs(contract.ByName(f.stated.Action.Joints)[joint].GetScale()/factor-1) < 1e-3
}

// otherDefaultPose moves q0 by a factor of some offsets, which shows wherever the contract uses it.
func (f *fitter) otherDefaultPose(joints []string, offsets []float64, factor float64, count int) {
	stated := contract.ByName(f.contract().Robot.Joints)
	if slices.ContainsFunc(joints, func(name string) bool { return stated[name].GetQ0Unknown() }) {
		return
	}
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
	joints, driven := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints)
	isRaw := c.Action.Semantics == pb.Action_RAW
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
	lines := linesOf(g, true, func(c *column) (_, _ []float64) {
		base := minus(c.computed, move(c))
		return move(c), minus(c.recorded, base)
	})
	hasStatistics := len(contract.Applied(c).Action) > 0
	parts := func(i int, l line) lineParts {
		name := g.labels[i]
		switch {
		case l.slope == 0 && driven[name] != nil:
			return lineParts{finding.TermSet: l}
		case l.slope == -1:
			return lineParts{finding.Sign: l}
		case l.isOtherUnit():
			return lineParts{finding.Units: l}
		case hasStatistics:
			return lineParts{finding.Normalization: l}
		case l.slope == 1:
			return lineParts{finding.DefaultPose: l}
		case isMappedAgain(l, isRaw, joints[name].Q0, driven[name].GetScale()):
			return lineParts{finding.OutputSemantics: l, finding.ActionScale: {l.slope, 0}}
		}
		return lineParts{finding.ActionScale: {l.slope, 0}}
	}
	for _, own := range byKind(lines, parts) {
		f.offerTargetLines(g, own)
	}
}

// isMappedAgain reports whether a line is that of q0 + scale * target.
func isMappedAgain(l line, isRaw bool, q0, scale float64) bool {
	if isRaw {
		return math.Abs(l.slope-scale) < 1e-3*scale && math.Abs(l.offset-scale*q0) < 1e-3
	}
	return math.Abs(l.offset-q0) < 1e-3
}

// wordTarget words a line that was fitted to the action's part of a target. For a target that ignores the action, the
// line's offset is counted from q0 or the like, and so is not the value in the log.
func wordTarget(l line, c *column) string {
	if l.slope != 0 {
		return l.String()
	}
	level := median(c.recorded)
	if slices.ContainsFunc(c.recorded, func(v float64) bool { return !math.IsNaN(v) && !c.near(v, level) }) {
		return "not moved by the action"
	}
	return fmt.Sprintf("always %.4g", level)
}

func (f *fitter) offerTargetLines(g *group, own kindLines) {
	action := f.contract().Action
	isRaw := action.Semantics == pb.Action_RAW
	wording := "the target is " + byWording(g.labels, func(i int) string {
		return wordTarget(own.lines[i], g.columns[i])
	})
	if own.kind == finding.ActionScale && isRaw {
		stated := contract.ByName(action.Joints)
		wording = "the action scale is " + byWording(g.labels, func(i int) string {
			if scale := stated[g.labels[i]].GetScale(); own.lines[i] != identity {
				return fmt.Sprintf("%.4g, not %.4g,", own.lines[i].slope*scale, scale)
			}
			return ""
		})
	}
	offsets := f.policyOffsets(own.lines, isRaw)
	offer := func(inCommand bool) {
		f.offer(edit(own.kind, own.count, editTargets(g.labels, own, offsets, inCommand), "%s", wording))
	}
	offer(false)
	if own.kind == finding.DefaultPose {
		f.otherDefaultPose(g.labels, offsets, 1, own.count)
	} else if isRaw && action.Offset == pb.Action_Q0 {
		// A mistake that is made on the way to the motors is not fed back.
		offer(true)
	}
}

// policyOffsets gives the lines' offsets without the motors' signs and zeros, which a robot's log has.
func (f *fitter) policyOffsets(lines []line, isRaw bool) []float64 {
	offsets := make([]float64, len(lines))
	for i, l := range lines {
		sign, zero := 1.0, 0.0
		if f.caller.OnRobot {
			motor := f.contract().Deployment.Motors[i]
			sign, zero = motor.Sign/contract.MotorScale(motor), motor.Zero
		}
		offsets[i] = sign * l.offset
		if !isRaw {
			offsets[i] += sign * (l.slope - 1) * zero
		}
	}
	return offsets
}

// editTargets gives the edit that puts each joint's target on its line: in the action, or else in the command.
func editTargets(names []string, own kindLines, offsets []float64, inCommand bool) func(*pb.Contract) {
	return func(c *pb.Contract) {
		joints, driven := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints)
		statistics := contract.ByName(contract.Applied(c).Action)
		isRaw := c.Action.Semantics == pb.Action_RAW
		for i, name := range names {
			switch l := own.lines[i]; {
			case l == identity:
			case own.kind == finding.Normalization && statistics[name] != nil && !isRaw && l.slope > 0:
				stretch(statistics[name], l.slope, offsets[i])
			case !isRaw || driven[name] == nil || l.slope == 1:
				faults.Send(joints[name], l.slope, offsets[i])
			case inCommand:
				faults.Send(joints[name], l.slope, offsets[i]+(1-l.slope)*joints[name].Q0)
			default:
				driven[name].Scale = new(significant(l.slope*driven[name].GetScale(), 7))
				driven[name].ScaleRule = ""
				if offsets[i] != 0 {
					faults.Send(joints[name], 1, offsets[i])
				}
			}
		}
	}
}

// stretch changes statistics so that they restore slope * x + offset where they restored x.
func stretch(of *pb.Statistics, slope, offset float64) {
	if of.Range != nil {
		of.Range = &pb.Range{Min: new(slope*of.Range.GetMin() + offset), Max: new(slope*of.Range.GetMax() + offset)}
		return
	}
	of.Mean = slope*of.Mean + offset
	of.Std *= slope
}
