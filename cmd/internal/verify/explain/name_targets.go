package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// targetLines names what is done to the targets on the way to the motors, and to the part of them that the action
// makes.
func (f *fitter) targetLines(g *group) {
	c := f.contract()
	isRaw := c.Action.Semantics == pb.Action_RAW
	if isRaw {
		f.offerTargetParts(g, f.linesInTheAction(g), true)
	}
	f.offerTargetParts(g, linesOf(g), false)
}

// linesInTheAction gives the line of each target in the part of it that the action makes.
func (f *fitter) linesInTheAction(g *group) []origin.Line {
	const nudge = 1.25
	more := f.probe(edit("", 0, func(c *pb.Contract) {
		for _, joint := range c.Action.Joints {
			joint.Scale = new(nudge * joint.GetScale())
		}
	}, ""), []*group{g})
	lines := slices.Repeat([]origin.Line{origin.Identity}, len(g.labels))
	if more == nil {
		return lines
	}
	library := &origin.Library{Episodes: f.starts}
	for _, column := range g.wrongNewest() {
		moves := series.Minus(more[column.element*f.length:][:f.length], column.computed)
		moves = lists.Map(moves, func(v float64) float64 { return v / (nudge - 1) })
		place := origin.Place{Source: &origin.Source{Values: moves}, Lag: column.shape().Lag}
		base := f.starts.Earlier(series.Minus(column.computed, moves), place.Lag)
		moved := origin.Column{Values: series.Minus(column.recorded, base), Slack: column.slack, PrefersShift: true}
		if o := library.Fit(moved, place); o.Fits() {
			lines[column.element] = o.Line
		}
	}
	return lines
}

// offerTargetParts takes lines in the action's part of each target if isRaw is true, and else in all of it.
func (f *fitter) offerTargetParts(g *group, lines []origin.Line, isRaw bool) {
	c := f.contract()
	joints, driven := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints)
	isOnTheWay := !isRaw && c.Action.Semantics == pb.Action_RAW
	hasStatistics := len(contract.Applied(c).Action) > 0
	parts := func(i int, l origin.Line) lineParts {
		name := g.labels[i]
		switch {
		case l.Slope == 0 && driven[name] != nil:
			return lineParts{finding.TermSet: l}
		case l.Slope == -1:
			return lineParts{finding.Sign: l}
		case l.Slope < 0:
			return lineParts{finding.Sign: flipped}
		case isOtherUnit(l):
			return lineParts{finding.Units: l}
		case hasStatistics && !isMappedAgain(l, isRaw, joints[name].Q0, 0):
			return lineParts{finding.Normalization: l}
		case l.Slope == 1:
			return lineParts{finding.DefaultPose: l}
		case !isOnTheWay && isMappedAgain(l, isRaw, joints[name].Q0, driven[name].GetScale()):
			return lineParts{finding.OutputSemantics: l, finding.ActionScale: {Slope: l.Slope}}
		}
		return lineParts{finding.ActionScale: {Slope: l.Slope}}
	}
	for _, own := range byKind(lines, parts) {
		f.offerTargetLines(g, own, isRaw)
	}
}

// isMappedAgain reports whether a line is that of q0 + scale * target.
func isMappedAgain(l origin.Line, isRaw bool, q0, scale float64) bool {
	if isRaw {
		return math.Abs(l.Slope-scale) < 1e-3*scale && math.Abs(l.Offset-scale*q0) < 1e-3
	}
	return math.Abs(l.Offset-q0) < 1e-3
}

// wordTarget words a line that was fitted to the action's part of a target. For a target that ignores the action, the
// line's offset is counted from q0 or the like, and so is not the value in the log.
func wordTarget(l origin.Line, c *column) string {
	if l.Slope != 0 {
		return wordLine(l)
	}
	level := series.Median(c.recorded)
	if slices.ContainsFunc(c.recorded, func(v float64) bool { return !math.IsNaN(v) && !c.near(v, level) }) {
		return "not moved by the action"
	}
	return fmt.Sprintf("always %.4g", level)
}

// wordScales words the action's scales, as some lines make them.
func (f *fitter) wordScales(joints []string, lines []origin.Line) string {
	stated := contract.ByName(f.contract().Action.Joints)
	return "the action scale is " + byWording(joints, func(i int) string {
		if scale := stated[joints[i]].GetScale(); lines[i] != origin.Identity {
			return fmt.Sprintf("%.4g, not %.4g,", lines[i].Slope*scale, scale)
		}
		return ""
	})
}

func (f *fitter) offerTargetLines(g *group, own kindLines, isRaw bool) {
	action := f.contract().Action
	wording := "the " + g.name + " is " + byWording(g.labels, func(i int) string {
		return wordTarget(own.lines[i], g.columns[i])
	})
	if own.kind == finding.ActionScale && isRaw {
		wording = f.wordScales(g.labels, own.lines)
	}
	offsets := f.policyOffsets(own.lines, isRaw)
	offer := func(inCommand bool) {
		f.offer(edit(own.kind, own.count, editTargets(g, own, offsets, inCommand), "%s", wording))
	}
	if !isRaw && action.Semantics == pb.Action_RAW {
		f.offer(edit(own.kind, own.count, sendTargets(g, own.lines, offsets), "%s", wording))
		return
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
func (f *fitter) policyOffsets(lines []origin.Line, isRaw bool) []float64 {
	offsets := make([]float64, len(lines))
	for i, l := range lines {
		sign, zero := 1.0, 0.0
		if f.caller.OnRobot {
			motor := f.contract().Deployment.Motors[i]
			sign, zero = motor.Sign/contract.MotorScale(motor), motor.Zero
		}
		offsets[i] = sign * l.Offset
		if !isRaw {
			offsets[i] += sign * (l.Slope - 1) * zero
		}
	}
	return offsets
}

// editTargets gives the edit that puts each joint's target on its line: in the action, or else in the command.
func editTargets(g *group, own kindLines, offsets []float64, inCommand bool) func(*pb.Contract) {
	return func(c *pb.Contract) {
		joints, driven := contract.ByName(c.Robot.Joints), contract.ByName(c.Action.Joints)
		statistics := contract.ByName(contract.Applied(c).Action)
		isRaw := c.Action.Semantics == pb.Action_RAW
		for i, name := range g.labels {
			switch l := own.lines[i]; {
			case l == origin.Identity:
			case own.kind == finding.Normalization && statistics[name] != nil && !isRaw && l.Slope > 0:
				stretch(statistics[name], l.Slope, offsets[i])
			case !isRaw || driven[name] == nil || l.Slope == 1:
				faults.Send(joints[name], g.channel, l.Slope, offsets[i])
			case inCommand:
				faults.Send(joints[name], g.channel, l.Slope, offsets[i]+(1-l.Slope)*joints[name].Q0)
			default:
				driven[name].Scale = new(series.Significant(l.Slope*driven[name].GetScale(), 7))
				driven[name].ScaleRule = ""
				if offsets[i] != 0 {
					faults.Send(joints[name], g.channel, 1, offsets[i])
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

// sendTargets gives the edit that puts each joint's whole target on its line.
func sendTargets(g *group, lines []origin.Line, offsets []float64) func(*pb.Contract) {
	return func(c *pb.Contract) {
		for i, name := range g.labels {
			if lines[i] != origin.Identity {
				faults.Send(contract.ByName(c.Robot.Joints)[name], g.channel, lines[i].Slope, offsets[i])
			}
		}
	}
}

// channelLines is for one of the contract's own channels, such as a pose for a gripper.
func (f *fitter) channelLines(g *group) {
	parts := func(_ int, l origin.Line) lineParts {
		switch {
		case l.Slope == 0:
			return lineParts{finding.TermSet: l}
		case l.Slope == -1:
			return lineParts{finding.Sign: l}
		case isOtherUnit(l):
			return lineParts{finding.Units: l}
		case l.Offset == 0:
			return lineParts{finding.ActionScale: l}
		}
		return lineParts{finding.Normalization: l}
	}
	for _, own := range byKind(linesOf(g), parts) {
		slopes := lists.Map(own.lines, func(l origin.Line) string { return contract.Number(l.Slope) })
		offsets := lists.Map(own.lines, func(l origin.Line) string { return contract.Number(l.Offset) })
		f.offer(edit(own.kind, own.count, func(c *pb.Contract) {
			channel := contract.ByName(c.Action.Channels)[g.channel]
			channel.Formula = fmt.Sprintf("vec(%s) * vec(%s) + vec(%s)",
				channel.Formula, strings.Join(slopes, ", "), strings.Join(offsets, ", "))
		}, "%s is %s", g.channel, byWording(g.labels, func(i int) string { return wordLine(own.lines[i]) })))
	}
}
