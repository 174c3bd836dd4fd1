package fromlog

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *writer) writeInput(t *tensor) {
	if t.memory != nil {
		link := &pb.Recurrent{Input: w.fullName(t.name), Output: w.fullName(t.memory.name)}
		link.Shape = []int64{1, int64(len(t.columns))}
		w.c.Sections.Recurrent = append(w.c.Sections.Recurrent, link)
		return
	}
	input := draft.Input{Name: w.fullName(t.name)}
	terms, stepLayout := joinSteps(w.termsOf(t))
	if slices.ContainsFunc(terms, func(term *term) bool { return len(term.steps) > 1 }) {
		input.Fields = cuewrite.Of("step_layout", contract.Word(stepLayout))
	}
	names := map[string]bool{}
	for i, term := range terms {
		written := w.term(t, term)
		written.History = w.history(term.block)
		usual := cmp.Or(standardName(written.Standard), written.Name)
		name := unique(usual, func(name string) bool { return names[name] })
		names[name] = true
		if name != usual {
			written.Name = name
		}
		isInterleaved := written.History.GetLayout() == pb.History_PER_FRAME
		startsBlock := i > 0 && terms[i-1].block != term.block
		if startsBlock && isInterleaved && proto.Equal(w.history(terms[i-1].block), written.History) {
			written.Fields = written.Fields.With("new_block", true)
		}
		if term.fill != nil && term.fill.values != nil {
			at := slices.Index(term.frame, term.columns[0])
			written.History.FillValue = vector(term.fill.values[at : at+len(term.columns)])
		}
		input.Terms = append(input.Terms, written)
	}
	w.c.Inputs = append(w.c.Inputs, input)
}

// history gives nil for a block that has none.
func (w *writer) history(b *block) *pb.History {
	if !b.hasHistory() {
		return nil
	}
	h := &pb.History{Frames: int64(len(b.ages)), Layout: pb.History_PER_TERM, Order: pb.History_NEWEST_FIRST}
	if len(w.termsIn(b)) > 1 {
		h.Layout = pb.History_PER_FRAME
	}
	if b.ages[0] > 0 {
		h.Order = pb.History_OLDEST_FIRST
	}
	ages := slices.Sorted(slices.Values(b.ages))
	h.Stride, h.NewestAge = int64(ages[1]), int64(b.newest)
	for i, age := range ages {
		if age != i*ages[1] {
			h.Stride, h.NewestAge = 0, 0
			h.Ages = lists.Map(ages, func(age int) int64 { return int64(age + b.newest) })
		}
	}
	cmp.Or(b.fill, &fill{Fill: pb.History_ZEROS}).applyTo(h)
	if b.fill == nil {
		w.c.Put(h, "fill", w.hole("zeros", `write what stands in for the frames from before a reset, such as "zeros" `+
			`or "first_frame". %s`, w.whyNoStart()))
	} else if w.resetsOnlyAtFirst() {
		w.c.Note("The log has one reset, so it does not show whether a later one clears the history. " +
			"It does here. A log with two episodes would show it.")
	}
	return h
}

func vector(values []float64) string {
	switch {
	case len(values) == 1:
		return contract.Number(values[0])
	case slices.Min(values) == 0 && slices.Max(values) == 0:
		return fmt.Sprintf("zeros(%d)", len(values))
	}
	return "vec(" + strings.Join(lists.Map(values, contract.Number), ", ") + ")"
}

func (w *writer) term(in *tensor, t *term) draft.Term {
	first := t.columns[0]
	switch {
	case first.constant != nil:
		values := lists.Map(t.columns, func(c *column) float64 { return *c.constant })
		return draft.Term{Name: "constant", Formula: vector(values)}
	case first.origin == nil && w.capturing:
		return w.signalTerm(in, t)
	case first.origin == nil && w.standsIn:
		return draft.Term{Name: "unknown", Formula: fmt.Sprintf("zeros(%d)", len(t.columns))}
	case first.origin == nil:
		where := span(in.name, first.index, len(t.columns))
		if t.hasHistory() {
			where += fmt.Sprintf(", the newest of %d frames", len(t.ages))
		}
		return draft.Term{Name: "unknown", Hole: draft.Holef("write the term for %s: %s", where, t.why())}
	}
	var written draft.Term
	if w.roles[first.origin.Quantity].wave != nil {
		written = w.clockTerm(t)
	} else {
		written = w.sourceTerm(t)
	}
	written.Scale = lists.Map(t.columns, func(c *column) float64 { return c.origin.Slope })
	if clips := w.clips(t); slices.ContainsFunc(clips, func(clip *pb.Range) bool { return clip != nil }) {
		written.ScaleFirst = true
		written.Clip = lists.Map(clips, func(clip *pb.Range) [2]float64 {
			ends := closed(cmp.Or(clip, &pb.Range{}))
			return [2]float64{*ends.Min, *ends.Max}
		})
	}
	if slices.Contains(written.Joints, contract.EmptySlot) && slices.Min(written.Scale) != slices.Max(written.Scale) {
		written.Fields = written.Fields.With("scale", written.Scale)
	}
	return written
}

// sourceTerm writes all but the scale and the clip.
func (w *writer) sourceTerm(t *term) draft.Term {
	o := t.origin()
	role := w.roles[o.Quantity]
	written := draft.Term{Name: termName(o.Quantity), Formula: w.formulaOf(t)}
	if o.PerJoint {
		written.Joints = t.labels()
	}
	if w.isRelative(t) {
		written.Formula += " - q0"
	} else {
		written.Normalize = w.offsets(t)
	}
	if t.steps != nil {
		steps, _ := w.ticks[0].Numbers("ref", "steps")
		w.c.FutureSteps = slices.Sorted(slices.Values(lists.Map(steps, func(step float64) int { return int(step) })))
		if !slices.Equal(t.steps, draft.Int64s(w.c.FutureSteps)) {
			written.Fields = written.Fields.With("steps", t.steps)
		}
	}
	if role.kind == feedbackKind {
		w.writeFeedback(t, &written)
	} else if t.looksBack() {
		w.writePast(t, &written)
	}
	isSoleAnchor := role.anchor == "" || w.c.Robot.Anchor == nil || w.c.Robot.Anchor == role.anchor
	if role.anchor != "" && isSoleAnchor {
		w.c.Robot.Anchor = role.anchor
	}
	if written.Formula == o.Formula && role.standard != "" && isSoleAnchor {
		written.Standard, written.Params = role.standard, role.params
	} else {
		written.Standard = standardTerms[written.Formula]
	}
	if written.Standard != "" {
		written.Name, written.Formula = "", ""
	}
	return written
}

// termName makes a short name of the words in a formula that are not functions or layouts.
func termName(q *origin.Quantity) string {
	const longest = 40
	name := cuewrite.Identifier(strings.TrimPrefix(q.Wording, "the "))
	return strings.TrimRight(name[:min(len(name), longest)], "_")
}

// formulaOf gives the elements of a term's quantity, and declares what they are read from.
func (w *writer) formulaOf(t *term) string {
	o := t.origin()
	role, text := w.roles[o.Quantity], o.Formula
	if role.output != nil {
		text = w.readOutput(role.output)
	}
	if role.state != nil && !slices.Contains(w.c.Sections.State, role.state) {
		w.c.Sections.State = append(w.c.Sections.State, role.state)
	}
	if role.state != nil {
		w.declare(commandKey)
	}
	if strings.Contains(text, contract.RootPos) || strings.Contains(text, "body_pos(") {
		w.c.EstimateRootPos()
	}
	w.declare(text)
	if o.PerJoint || len(t.columns) == len(o.Labels) {
		return text
	}
	return span(text, o.Element, len(t.columns))
}

func (w *writer) readOutput(o *output) string {
	if !w.standsIn {
		return w.c.OutputFormula(w.fullName(o.name))
	}
	name := w.asSignal(o)
	if contract.ByName(w.c.Sections.Signals)[name] == nil {
		w.c.Sections.Signals = append(w.c.Sections.Signals, arraySignal(name, len(o.columns)))
	}
	return name
}

// declare states the signal of that name, if it is one of the log's own.
func (w *writer) declare(name string) {
	signal := contract.ByName(w.signals)[name]
	switch {
	case signal == nil || signal.PerStep || contract.ByName(w.c.Sections.Signals)[name] != nil:
	case name != commandKey:
		w.c.Sections.Signals = append(w.c.Sections.Signals, signal)
		if !w.capturing {
			w.c.Note("The log does not say where the signal %q comes from. It is written as given.", name)
		}
	case len(signal.Names) != 3:
		w.c.Sections.Signals = append(w.c.Sections.Signals, &pb.Signal{Name: name, Names: signal.Names})
	}
}

// offsets gives the means that a term subtracts before its scale, or nil.
func (w *writer) offsets(t *term) cuewrite.Struct {
	var means []float64
	for _, c := range t.columns {
		mean := 0.0
		if o := c.origin; o.Offset != 0 {
			mean = series.Significant(series.Plainest(-o.Offset/o.Slope, w.slack/16/math.Abs(o.Slope)), 8)
		}
		if c.origin.Element >= 0 {
			means = append(means, mean)
		}
	}
	switch low, high := extent(means); {
	case low == 0 && high == 0:
		return nil
	case low == high:
		return cuewrite.Of("mean", low).With("std", 1.0)
	}
	return cuewrite.Of("mean", means).With("std", 1.0)
}

func (w *writer) writeFeedback(t *term, written *draft.Term) {
	o := t.origin()
	written.Name = "previous_action"
	if w.action == nil {
		*written = draft.Term{Name: "unknown", Formula: fmt.Sprintf("zeros(%d)", len(t.columns))}
		return
	}
	written.Feedback = &pb.Feedback{Stage: w.roles[o.Quantity].stage, Age: int64(o.Lag - t.newest)}
	if slices.Contains(written.Joints, contract.EmptySlot) {
		written.Fields = written.Fields.With("empty_slots", "action")
	}
	switch start := w.startOf(t); {
	case start == nil:
		hole := w.hole("zeros", `write the action that is fed back after a reset, such as "zeros". %s`, w.whyNoStart())
		written.Fields = written.Fields.With("initial", hole)
	case start.word == "zeros":
		written.Feedback.Initial = pb.Initial_ZEROS
	default:
		w.declare(start.word)
		written.Fields = written.Fields.With("initial", start.word)
	}
}

func (w *writer) writePast(t *term, written *draft.Term) {
	word := "start"
	if start := w.startOf(t); start != nil {
		word = cmp.Or(start.word, written.Formula)
	} else {
		hole := w.hole(w.startsFor(t)[0].word, "write what stands in for this after a reset. %s", w.whyNoStart())
		written.Params = cuewrite.Of(word, hole)
	}
	written.Formula = fmt.Sprintf("past(%s, %d, %s)", written.Formula, t.origin().Lag-t.newest, word)
	if w.roles[t.origin().Quantity].output == nil {
		w.c.Note("Some terms read a signal of an earlier tick, with past. Check that the controller does so, " +
			"and that the log does not merely record that signal late or early.")
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// standardName gives the name that a standard term has unless it is given another.
func standardName(standard string) string {
	return strings.ToLower(wordStart.ReplaceAllString(standard, "${1}_$2"))
}
