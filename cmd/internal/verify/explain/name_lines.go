package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var lineKinds = []finding.Kind{
	finding.TermSet, finding.TermScale, finding.Sign, finding.Units, finding.DefaultPose,
	finding.Normalization, finding.ActionScale, finding.OutputSemantics, finding.Phase, finding.LastAction,
}

// linesOf gives the line that each wrong element of a group is on, in its own value, or else the identity.
func linesOf(g *group) []origin.Line {
	lines := slices.Repeat([]origin.Line{origin.Identity}, len(g.labels))
	for _, c := range slices.Backward(g.wrongNewest()) {
		if shape := c.shape(); shape.Fits() {
			lines[c.element] = shape.Line
		} else {
			lines[c.element] = roughLine(c)
		}
	}
	return lines
}

// roughLine recognises a sign or degrees in a column that another fault keeps off any line.
func roughLine(c *column) origin.Line {
	m := series.MomentsOf(c.computed, c.recorded)
	for _, slope := range []float64{-1, origin.Degree, 1 / origin.Degree} {
		// The means count too, as they tell more than a small motion does.
		if overall := (m.XY + m.N*m.X*m.Y) / (m.XX + m.N*m.X*m.X); overall/slope > 0.6 && overall/slope < 1.5 {
			return origin.Line{Slope: slope}
		}
	}
	return origin.Identity
}

func wordLine(l origin.Line) string {
	switch {
	case l == origin.Identity:
		return ""
	case l.Slope == 0:
		return fmt.Sprintf("always %.4g", l.Offset)
	case l.Slope == 1:
		return fmt.Sprintf("off by %+.4g", l.Offset)
	case l.Offset == 0:
		return fmt.Sprintf("%.4g times the contract's", l.Slope)
	}
	return fmt.Sprintf("%.4g times the contract's and then off by %+.4g", l.Slope, l.Offset)
}

// isOtherUnit reports whether a slope is that of degrees, or of counts or percent, which come with an offset or are no
// round number.
func isOtherUnit(l origin.Line) bool {
	size := math.Abs(l.Slope)
	return isDegrees(l) || size > 15 && l.Offset != 0 || size > 150
}

func isDegrees(l origin.Line) bool {
	size := math.Abs(l.Slope)
	return math.Abs(size/origin.Degree-1) < 2e-3 || math.Abs(size*origin.Degree-1) < 2e-3
}

func (f *fitter) lines() {
	if !f.wants(lineKinds...) {
		return
	}
	for _, g := range f.wrongTerms() {
		f.termLines(g, linesOf(g))
	}
	for _, g := range f.wrong {
		if g.isTarget() {
			f.targetLines(g)
		} else if g.isChannel && !slices.Contains(contract.Channels, g.channel) {
			f.channelLines(g)
		}
	}
}

// lineParts gives the kinds of fault that a line may be, each with the part of the line that it accounts for.
type lineParts map[finding.Kind]origin.Line

// kindLines has, for each element, the part of its line that is of one kind. count is how many have such a part.
type kindLines struct {
	kind  finding.Kind
	lines []origin.Line
	count int
}

// withoutSlightLines leaves out those that may be mere consequences of the others, as they are behind a network.
func (k kindLines) withoutSlightLines() kindLines {
	const slight = 3e-3
	k.lines = slices.Clone(k.lines)
	for i, l := range k.lines {
		if l != origin.Identity && math.Abs(l.Slope-1) < slight && math.Abs(l.Offset) < slight {
			k.lines[i] = origin.Identity
			k.count--
		}
	}
	return k
}

// byKind sorts the parts of each element's line by their kind.
func byKind(lines []origin.Line, parts func(i int, l origin.Line) lineParts) (all []kindLines) {
	for _, kind := range lineKinds {
		own := kindLines{kind: kind, lines: slices.Repeat([]origin.Line{origin.Identity}, len(lines))}
		for i, l := range lines {
			if part, ok := parts(i, l)[kind]; ok && l != origin.Identity {
				own.lines[i] = part
				own.count++
			}
		}
		if own.count == 0 {
			continue
		}
		if marked := own.withoutSlightLines(); marked.count > 0 && marked.count < own.count {
			all = append(all, marked)
		}
		all = append(all, own)
		// Among any lines at all, some pass for a scale or an offset alone, as those of still elements do.
		count := len(slices.DeleteFunc(slices.Clone(lines), func(l origin.Line) bool { return l == origin.Identity }))
		if (kind == finding.Normalization || kind == finding.Units) && own.count < count && 2*own.count > count {
			all = append(all, kindLines{kind, lines, count})
		}
	}
	return all
}

func sameSlope(lines []origin.Line) bool {
	slopes := lists.Map(lines, func(l origin.Line) float64 { return l.Slope })
	return slices.Max(slopes)-slices.Min(slopes) < 2e-3*math.Abs(slopes[0])
}

// flipped is the part of a negative slope that is a fault of the sign. The rest is another fault.
var flipped = origin.Line{Slope: -1}

func (f *fitter) termLines(g *group, lines []origin.Line) {
	isAngle := strings.HasPrefix(g.term.Unit, "rad")
	isStandardised := f.calls(g.term.Formula, "normalized") != nil
	isClock := f.isClock(g)
	isPose := g.isPose()
	parts := func(i int, l origin.Line) lineParts {
		switch {
		case isClock && l.Slope == -1:
			return lineParts{finding.Phase: l}
		case l.Slope == 0:
			return lineParts{finding.TermSet: l}
		case l.Slope == -1:
			return lineParts{finding.Sign: l}
		case l.Slope < 0 && l.Offset == 0:
			return lineParts{finding.Sign: flipped}
		case isDegrees(l) || (isAngle || isStandardised) && isOtherUnit(l):
			return lineParts{finding.Units: l}
		case isStandardised:
			return lineParts{finding.Normalization: l}
		case l.Offset == 0 && g.term.Feedback != nil && f.isStatedScale(g.labels[i], l.Slope):
			return lineParts{finding.LastAction: l}
		case l.Offset == 0:
			return lineParts{finding.TermScale: l}
		case isPose && l.Slope == 1:
			return lineParts{finding.DefaultPose: l}
		case isPose && sameSlope(lines):
			return lineParts{finding.TermScale: {Slope: l.Slope}}
		}
		return lineParts{finding.Normalization: l}
	}
	for _, own := range byKind(lines, parts) {
		f.offerTermLines(g, own)
	}
	if g.term.Feedback != nil && slices.Contains(f.outcome.omissions, replay.TheOutputs) {
		f.scaleOfRecoveredAction(g, lines)
	}
}

// scaleOfRecoveredAction is for a fed-back action that was compared with outputs which were recovered from the targets.
// If it has another scale than they have, the likelier cause is the scale of the action.
func (f *fitter) scaleOfRecoveredAction(g *group, lines []origin.Line) {
	inverses := kindLines{kind: finding.ActionScale, count: 1}
	for _, l := range lines {
		if l.Slope <= 0 || l.Offset != 0 {
			return
		}
		inverses.lines = append(inverses.lines, origin.Line{Slope: series.Significant(1/l.Slope, 5)})
	}
	target := &group{channel: "position", labels: g.labels}
	change := editTargets(target, inverses, make([]float64, len(lines)), false)
	f.found = slices.Insert(f.found, 0, edit(inverses.kind, 0, change, "%s", f.wordScales(g.labels, inverses.lines)))
}

// putOnLines gives each element of a term a further scale and offset.
func putOnLines(term *pb.Term, lines []origin.Line) {
	slopes := lists.Map(lines, func(l origin.Line) float64 { return l.Slope })
	offsets := lists.Map(lines, func(l origin.Line) float64 { return l.Offset })
	// A scale of 0 would take the offset with it.
	if slices.ContainsFunc(lines, func(l origin.Line) bool { return l.Slope == 0 && l.Offset != 0 }) {
		factors := strings.Join(lists.Map(slopes, contract.Number), ", ")
		term.Formula = fmt.Sprintf("(%s) * vec(%s)", term.Formula, factors)
	} else if slices.Min(slopes) != 1 || slices.Max(slopes) != 1 {
		faults.Scale(term, slopes)
	}
	if slices.Min(offsets) != 0 || slices.Max(offsets) != 0 {
		faults.Shift(term, offsets)
	}
}

func (f *fitter) offerTermLines(g *group, own kindLines) {
	offsets := lists.Map(own.lines, func(l origin.Line) float64 { return l.Offset })
	wording := byWording(g.labels, func(i int) string { return wordLine(own.lines[i]) })
	onLines := func(c *pb.Contract) { putOnLines(g.in(c), own.lines) }
	change := edit(own.kind, own.count, onLines, "%s is %s", g.name, wording)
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
	moved := func(i int) float64 { return series.Plainest(stated[joints[i]].Q0+factor*offsets[i], 1e-7, 0) }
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
