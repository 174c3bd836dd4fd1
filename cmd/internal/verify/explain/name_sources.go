package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// descriptionCost counts among the fitted numbers of a candidate that only says what a term holds, so that any fault
// with a name of its own comes first.
const descriptionCost = 5

// otherSources is for a term that holds another signal, or the same in another body.
func (f *fitter) otherSources() {
	if !f.wants(finding.Frame, finding.TermSource) {
		return
	}
	for _, g := range f.wrongTerms() {
		columns := slices.DeleteFunc(g.wrongNewest(), func(c *column) bool {
			return c.row > 0 || !c.found.Fits() || c.found.Slope == 0 || c.own.Fits()
		})
		if len(columns) == 0 {
			continue
		}
		switch first := columns[0]; {
		case first.from == nil:
			f.otherSignal(g, columns)
		case first.from.group != g && slices.ContainsFunc(columns, func(c *column) bool { return c.found.Offset != 0 }):
			f.otherSignal(g, f.amongSignals(columns))
		case first.from.group != g && first.from.group.wrong == 0:
			f.otherTerm(g, first)
		}
	}
}

// amongSignals gives copies of some columns with their origins among the signals alone.
func (f *fitter) amongSignals(columns []*column) []*column {
	library := &origin.Library{Episodes: f.starts, Sources: f.signalSources(f.length)}
	return lists.Map(columns, func(c *column) *column {
		again := *c
		again.found, again.from = library.Find(c.logged()), nil
		return &again
	})
}

// wordPlace names a term, and says where its newest frame is.
func (f *fitter) wordPlace(g *group) string {
	input := f.contract().Inputs[g.input].Name
	start := slices.Index(f.tensors[key{input, true}].columns, g.newest()[0])
	return fmt.Sprintf("%s, at %s[%d:%d],", g.name, input, start, start+len(g.labels))
}

// otherSignal takes the columns that were found among the signals.
func (f *fitter) otherSignal(g *group, columns []*column) {
	if slices.ContainsFunc(columns, func(c *column) bool { return c.from != nil || !c.found.Fits() }) {
		return
	}
	found := columns[0].found
	isWhole := found.PerJoint == g.term.PerJoint && (found.PerJoint || len(found.Labels) == len(g.labels))
	parts := lists.Map(ir.Span(0, len(g.labels)), func(i int) string { return element(g.term.Formula, i) })
	for _, c := range columns {
		parts[c.element] = element(c.found.Formula, c.found.Element)
		isInPlace := c.found.Element == c.element
		if c.found.PerJoint {
			parts[c.element] = fmt.Sprintf("(%s)[%q]", c.found.Formula, c.found.Label())
			isInPlace = c.found.Label() == g.labels[c.element]
		}
		isWhole = isWhole && isInPlace && c.found.Quantity == found.Quantity
	}
	kind, stated := finding.TermSource, g.term.Formula
	if found.Body != "" {
		kind = finding.Frame
		stated = cmp.Or(g.term.Frame, stated)
	}
	offer := func(formula, wording string) {
		f.offer(edit(kind, descriptionCost, func(c *pb.Contract) {
			g.in(c).Formula, g.in(c).Feedback = formula, nil
			origin.Declare(c, formula)
		}, "%s %s, and the contract has %s", f.wordPlace(g), wording, stated))
	}
	if isWhole {
		offer(found.Formula, "is "+found.Wording)
	}
	holdings := lists.Map(columns, func(c *column) string {
		return fmt.Sprintf("%s of %s for its %s", c.found.Label(), c.found.Wording, g.labels[c.element])
	})
	offer("vec("+strings.Join(parts, ", ")+")", "has "+some(holdings, ", "))
}

func element(formula string, index int) string { return fmt.Sprintf("vec(%s)[%d]", formula, index) }

// otherTerm is for a term that repeats another, by one of its columns.
func (f *fitter) otherTerm(g *group, sample *column) {
	other, slope := sample.from.group, sample.found.Slope
	if len(other.labels) != len(g.labels) {
		return
	}
	wording := other.name
	if slope != 1 {
		wording = fmt.Sprintf("%.4g times %s", slope, wording)
	}
	f.offer(edit(finding.TermSource, descriptionCost, func(c *pb.Contract) {
		own, repeated := g.in(c), proto.CloneOf(other.in(c))
		repeated.Name, repeated.History, repeated.NewBlock = own.Name, own.History, own.NewBlock
		faults.Scale(repeated, []float64{slope})
		c.Inputs[g.input].Terms[g.index] = repeated
	}, "%s is %s, and the contract has %s", f.wordPlace(g), wording, g.term.Formula))
}

// wordOrigins says what some of a group's wrong columns hold, as far as that is certain.
func wordOrigins(g *group) string {
	const nearlyAll, fewestLevels = 0.9, 24
	var wordings []string
	for _, c := range g.wrongNewest() {
		o := c.found
		if o.Share >= nearlyAll && c.logged().Levels(fewestLevels) == fewestLevels && (!c.isOwn() || o.Freedom() > 0) {
			wordings = append(wordings, g.labels[c.element]+" follows "+wordOrigin(o))
		}
	}
	return some(wordings, "; ")
}

func wordOrigin(o origin.Origin) string {
	parts := []string{o.Label() + " of " + o.Wording}
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(o.Lag > 0, "%s late", ticks(o.Lag))
	add(o.Slope != 1, "times %.4g", o.Slope)
	add(o.Offset != 0, "off by %+.4g", o.Offset)
	add(o.Clip != nil, "clipped to %s", contract.RangeText(o.Clip))
	add(o.Turn > 0, "off by whole turns")
	add(o.Step > 0, "rounded to %s", wordStep(o.Step))
	add(o.Weight > 0, "smoothed with a weight of %.4g", o.Weight)
	return strings.Join(parts, ", ")
}
