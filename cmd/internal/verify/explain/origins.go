package explain

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
)

const (
	// longestLag is how late a value may be, and farthestStep how far a reference may be from its step.
	longestLag, farthestStep = 10, 24
	// mostFailures is how many columns in a row may have no origin before only every such count is still searched.
	mostFailures = 4
)

// traced is what a wrong column holds.
type traced struct {
	// own is how it follows what the controller computes for it, which need not fit.
	own origin.Origin
	// found is its best origin. from is the controller's column that this is, or nil if it is none of them.
	found origin.Origin
	from  *column
}

// isOwn reports whether the column holds its own element, whatever was done to that and however late it is.
func (c *column) isOwn() bool {
	return c.found.Fits() && c.from != nil && c.from.group == c.group && c.from.element == c.element
}

// shape gives how the column follows its own element, or an origin that does not fit.
func (c *column) shape() origin.Origin {
	if c.isOwn() {
		return c.found
	}
	return c.own
}

// lateness is by how many ticks the column is older than it should be.
func (c *column) lateness() int { return c.from.age + c.found.Lag - c.age }

// tracer finds the origins of one tensor's columns.
type tracer struct {
	*origin.Library
	sources map[*column]*origin.Source
	columns map[*origin.Source]*column
	// earlier has the last column that was traced for each element of a group.
	earlier  map[*origin.Source]*column
	failures int
}

// trace gives the wrong columns of an outcome their origins. An input's are looked for among all terms and signals,
// and a channel's among its own elements.
func (s *search) trace(o *outcome) {
	if o.isTraced || o.misfit != nil {
		return
	}
	o.isTraced = true
	terms := slices.DeleteFunc(slices.Clone(o.groups), func(g *group) bool { return g.term == nil })
	for _, input := range s.stated.Inputs {
		t := o.tensors[key{input.Name, true}]
		if t == nil || t.recorded == t.computed && !slices.ContainsFunc(t.columns, isEverWrong) {
			continue
		}
		tracer := s.newTracer(terms)
		tracer.Sources = append(tracer.Sources, s.signalSources(len(o.chosen))...)
		tracer.traceAll(t.columns[:t.recorded])
	}
	for _, g := range o.wrongGroups() {
		if g.isChannel {
			s.newTracer([]*group{g}).traceAll(g.columns)
		}
	}
}

func isEverWrong(c *column) bool { return c.wrong > 0 }

// signalSources gives those that follow from the log's signals, on its first ticks.
func (s *search) signalSources(length int) (sources []*origin.Source) {
	if len(s.signals) == 0 || len(s.signals[0].Values) != length {
		ticks := s.ticks[:length]
		if s.hasReadings {
			ticks = s.chooseReadings(s.asStated, ticks)
		}
		// A log that these cannot be read from has a finding of its own.
		s.signals, _ = origin.FromSignals(s.stated, s.header, ticks)
	}
	return s.signals
}

// newTracer searches the newest frames of some groups.
func (s *search) newTracer(groups []*group) *tracer {
	t := &tracer{
		Library: &origin.Library{Episodes: s.starts, LongestLag: longestLag},
		sources: map[*column]*origin.Source{},
		columns: map[*origin.Source]*column{},
		earlier: map[*origin.Source]*column{},
	}
	for _, g := range groups {
		quantity := &origin.Quantity{Wording: g.name, Labels: g.labels}
		newest := g.newestAge()
		for _, c := range g.columns {
			source := &origin.Source{Quantity: quantity, Element: c.element, Row: c.row, Values: c.computed}
			t.sources[c], t.columns[source] = source, c
			if c.age == newest {
				t.Sources = append(t.Sources, source)
			}
		}
	}
	return t
}

func (t *tracer) traceAll(columns []*column) {
	var last *column
	for _, c := range columns {
		own := origin.Place{Source: t.sources[c]}
		switch {
		case own.Source != nil && c.wrong == 0:
			c.own = origin.Origin{Place: own, Line: origin.Identity, Share: 1, Likeness: 1}
			c.found = c.own
		case c.group != nil && c.age > c.group.newestAge() && t.isPlain(c.group):
			continue
		default:
			t.traceOne(c, last)
		}
		c.from, last = t.columns[c.found.Source], c
	}
}

// isPlain reports whether a group's newest frame holds its own elements under some line or shape, and is wrong. Its
// older frames then tell nothing more.
func (t *tracer) isPlain(g *group) bool {
	if g.isPlain == nil {
		wrong := g.wrongNewest()
		isForeign := func(c *column) bool { return !t.fitOwn(c).Fits() }
		g.isPlain = new(len(wrong) > 0 && !slices.ContainsFunc(wrong, isForeign))
	}
	return *g.isPlain
}

func (t *tracer) fitOwn(c *column) origin.Origin {
	if c.own.Source == nil && t.sources[c] != nil {
		c.own = t.Fit(t.asLogged(c), origin.Place{Source: t.sources[c]})
	}
	return c.own
}

func (t *tracer) asLogged(c *column) origin.Column {
	logged := c.logged()
	logged.PrefersShift = c.group != nil && c.group.isPose()
	return logged
}

// traceOne takes the column before it, which may be nil.
func (t *tracer) traceOne(c, last *column) {
	const telling = 4
	logged := t.asLogged(c)
	levels := logged.Levels(telling)
	isNewest := c.group != nil && c.age == c.group.newestAge()
	if isNewest {
		c.found = t.fitOwn(c)
	}
	if levels < 2 || levels == telling && c.found.Share == 1 && c.found.Freedom() < 2 {
		return
	}
	guesses := t.guesses(c, last)
	other := origin.Origin{}
	if t.failures < mostFailures || t.failures%mostFailures == 0 {
		other = t.Find(logged, guesses...)
	} else if guesses != nil {
		other = t.Fit(logged, guesses[0])
	}
	// A term that fits is not replaced by the signal that it is made of.
	isMereSignal := t.columns[other.Source] == nil && c.found.Fits()
	if other.Source != nil && !isMereSignal && origin.Compare(other, c.found) < 0 {
		c.found = other
	}
	t.failures++
	if c.found.Fits() {
		t.failures = 0
	}
}

// guesses lists where a column is likely to be from: where its element was from in another frame, and the element after
// the last column's.
func (t *tracer) guesses(c, last *column) (places []origin.Place) {
	if last != nil && last.found.Fits() && (last.from != last || c.group == nil) {
		isNext := func(s *origin.Source) bool {
			return s.Quantity == last.found.Quantity && s.Row == last.found.Row && s.Element == last.found.Element+1
		}
		if at := slices.IndexFunc(t.Sources, isNext); at >= 0 {
			places = append(places, origin.Place{Source: t.Sources[at], Lag: last.found.Lag})
		}
	}
	if c.group == nil || t.sources[c] == nil {
		return places
	}
	element := t.sources[c.group.newest()[c.element]]
	if other := t.earlier[element]; other != nil && other.found.Fits() && other.row == c.row {
		places = append(places, origin.Place{Source: other.found.Source, Lag: other.found.Lag + c.age - other.age})
	}
	t.earlier[element] = c
	return places
}
