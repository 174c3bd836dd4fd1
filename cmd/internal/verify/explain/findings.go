package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
)

// Evidence is what a fault accounts for, or what is left.
type Evidence struct {
	Terms  []string `json:"terms"`
	Joints []string `json:"joints"`
	// FirstTick counts from 0. Values is how many differ, among the ticks that were searched.
	FirstTick    int     `json:"first_tick"`
	Values       int     `json:"values"`
	LargestError float64 `json:"largest_error"`
}

// gather adds what is wrong in some groups, and is less so in others.
func (e *Evidence) gather(before, after []*group, joints map[string]int) {
	var mended []*group
	for _, g := range before {
		at := slices.IndexFunc(after, g.sameAs)
		if at >= 0 && after[at].cost >= g.cost {
			continue
		}
		mended = append(mended, g)
		if !slices.Contains(e.Terms, g.name) {
			e.Terms = append(e.Terms, g.name)
		}
		isComparable := at >= 0 && len(after[at].columns) == len(g.columns)
		for i, c := range g.columns {
			isUnchanged := isComparable && largestGap(c.computed, after[at].columns[i].computed) == 0
			if c.wrong > 0 && !isUnchanged {
				e.addColumn(g, c, joints)
			}
		}
	}
	if first := firstWrong(mended); first >= 0 && (e.FirstTick < 0 || first < e.FirstTick) {
		e.FirstTick = first
	}
}

func (e *Evidence) addColumn(g *group, c *column, joints map[string]int) {
	e.Values += c.wrong
	e.LargestError = min(math.MaxFloat32, max(e.LargestError, largestGap(c.recorded, c.computed)))
	if c.element >= len(g.labels) {
		return
	}
	label := g.labels[c.element]
	if _, isJoint := joints[label]; isJoint && !slices.Contains(e.Joints, label) {
		e.Joints = append(e.Joints, label)
	}
}

func (s *search) newFinding(kind finding.Kind, message string, e *Evidence) *finding.Finding {
	f := finding.New(kind, "", "%s", words.OneLine(message)).At(s.header.Position)
	f.Details = e
	if e.FirstTick >= 0 {
		f.Position = s.ticks[e.FirstTick].Position
	}
	return f
}

func (e *Evidence) String() string {
	return words.OneLine(fmt.Sprintf("%d values of %s differ from tick %d on, by up to %.3g",
		e.Values, some(e.Terms, ", "), e.FirstTick, e.LargestError))
}

func newEvidence() *Evidence { return &Evidence{Terms: []string{}, Joints: []string{}, FirstTick: -1} }

// causes words each kind of a hypothesis. others are hypotheses that fit as well.
func (s *search) causes(
	best *hypothesis, others []*hypothesis, gains []gainChange, rate *finding.Finding,
) finding.List {
	kinds := best.kinds()
	if rate != nil && !slices.Contains(kinds, finding.Rate) {
		kinds = append([]finding.Kind{finding.Rate}, kinds...)
	}
	var findings finding.List
	for _, kind := range kinds {
		var parts []string
		e := newEvidence()
		if kind == finding.Rate && rate != nil {
			parts = []string{rate.Message}
		}
		if kind == finding.Gains {
			e.Joints = slices.Compact(append(e.Joints, jointsOf(gains)...))
		}
		fix := advice[kind].fix
		for _, step := range best.steps {
			if step.Kind == kind {
				fix = cmp.Or(step.fix, fix)
				parts = append(parts, strings.TrimSuffix(step.Description, ","))
				e.gather(step.before.wrongGroups(), step.after.wrongGroups(), contract.Positions(s.header.Joints))
			}
		}
		f := s.newFinding(kind, s.options.Wording.within(strings.Join(slices.Compact(parts), "; ")), e)
		isNamed := func(other finding.Kind) bool { return slices.Contains(kinds, other) }
		f.Alternatives = slices.DeleteFunc(alternativesTo(kind, best, others), isNamed)
		findings = append(findings, f.WithHint(s.hintFor(f, e, fix)))
	}
	return findings
}

// alternativesTo lists the kinds that would fit the log in place of one of the best hypothesis's.
func alternativesTo(kind finding.Kind, best *hypothesis, others []*hypothesis) (alternatives []finding.Kind) {
	for _, step := range best.steps {
		if step.Kind == kind {
			alternatives = append(alternatives, step.alternatives...)
		}
	}
	for _, other := range others {
		if !slices.Contains(other.kinds(), kind) {
			alternatives = append(alternatives, other.kinds()...)
		}
	}
	// That kind only describes what a cause with a name has done.
	alternatives = slices.DeleteFunc(alternatives, func(other finding.Kind) bool { return other == finding.TermSource })
	slices.Sort(alternatives)
	return slices.Compact(alternatives)
}

func (s *search) hintFor(f *finding.Finding, e *Evidence, fix string) string {
	var evidence []string
	if e.Values > 0 {
		evidence = append(evidence, "evidence: "+e.String())
	}
	hints := []string{"fix: " + fix}
	for _, other := range f.Alternatives {
		motions := strings.Join(slices.Compact([]string{advice[f.Kind].reveal, advice[other].reveal}), ", and ")
		hints = append(hints, fmt.Sprintf("%s fits this log too: to tell them apart, %s", other, motions))
	}
	return s.options.Wording.hint(evidence, hints...)
}

// leftovers shows what no fault accounts for.
func (s *search) leftovers(left *outcome) (findings finding.List) {
	if left.misfit != nil {
		return finding.List{left.misfit}
	}
	s.trace(left)
	for name, t := range left.tensors {
		if t.recorded != t.computed {
			const otherSize = "%s has %d values in the log, and %d in the contract"
			findings.Add(finding.TermSet, "", otherSize, name.name, t.recorded, t.computed).At(s.ticks[0].Position)
		}
	}
	slices.SortFunc(findings, func(a, b *finding.Finding) int { return cmp.Compare(a.Message, b.Message) })
	for _, g := range left.wrongGroups() {
		e := newEvidence()
		e.gather([]*group{g}, nil, contract.Positions(s.header.Joints))
		message := "no known fault accounts for this: " + e.String()
		if g.term != nil && len(s.stated.Networks) > 0 && g.input < len(s.stated.Inputs) {
			message += ", in " + s.stated.Inputs[g.input].Name
		}
		f := s.newFinding(finding.Mismatch, message, e)
		c := g.columns[slices.IndexFunc(g.columns, func(c *column) bool { return c.isWrong(e.FirstTick) })]
		label := fmt.Sprint("element ", c.element)
		if g.labels != nil {
			label = g.labels[c.element]
		}
		hint := fmt.Sprintf("on that tick, %s is %.7g in the log, and should be %.7g",
			label, c.recorded[e.FirstTick], c.computed[e.FirstTick])
		hint = words.OneLine(hint)
		if origins := wordOrigins(g); origins != "" {
			hint += "\n    " + words.OneLine(origins)
		}
		findings = append(findings, f.WithHint(hint))
	}
	return findings
}
