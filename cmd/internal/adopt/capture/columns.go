package capture

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// columnSpan is the columns from start up to end of the one input that an environment without managers has.
type columnSpan struct{ start, end int }

// columnsName is how a signal that stands for columns is named, so that a later check can supply it.
var columnsName = regexp.MustCompile(`^obs_(\d{1,9})_(\d{1,9})$`)

// columnSignal declares a signal, and has the traces of the recording supply it.
func (r *Recording) columnSignal(input string, start, end int) *pb.Signal {
	name := fmt.Sprintf("%s_%d_%d", input, start, end)
	r.supply(name, columnSpan{start, end})
	return &pb.Signal{
		Name:        name,
		Description: computedBy + r.wordSignal(name),
		Type:        pb.Signal_ARRAY,
		Shape:       []int64{int64(end - start)},
		Source:      pb.Signal_ESTIMATED,
	}
}

func (r *Recording) supply(name string, span columnSpan) {
	if r.columnSignals == nil {
		r.columnSignals = map[string]columnSpan{}
	}
	r.columnSignals[name] = span
}

// expect has the recording supply a stated contract's signals of columns, whatever a search makes of those now.
func (r *Recording) expect(c *pb.Contract) {
	r.isChecked = true
	for _, signal := range c.Signals {
		numbers := columnsName.FindStringSubmatch(signal.Name)
		if numbers == nil {
			continue
		}
		start, _ := strconv.Atoi(numbers[1]) // the pattern has only a few digits
		end, _ := strconv.Atoi(numbers[2])
		if start < end && end <= len(r.ColumnLabels) {
			r.supply(signal.Name, columnSpan{start, end})
		}
	}
}

func (r *Recording) columnValues(t tick) (members trace.Object) {
	for _, name := range slices.Sorted(maps.Keys(r.columnSignals)) {
		span := r.columnSignals[name]
		members = append(members, trace.Member{Key: name, Value: t.Inputs[r.Inputs[0].Name][span.start:span.end]})
	}
	return members
}

// wordSignal says what a signal is in the environment. It is empty if there is no more to say than the name does.
func (r *Recording) wordSignal(name string) string {
	span, isColumns := r.columnSignals[name]
	if !isColumns {
		return r.Signals[name]
	}
	var parts []string
	for start := span.start; start < span.end; {
		end := start + 1
		part := r.ColumnLabels[start]
		if part == "" {
			for end < span.end && r.ColumnLabels[end] == "" {
				end++
			}
			part = fmt.Sprintf("the columns %d:%d", start, end)
		}
		parts = append(parts, part)
		start = end
	}
	if slices.Contains(r.ColumnLabels[span.start:span.end], "") {
		return strings.Join(parts, ", ") + " of " + r.Computation
	}
	return strings.Join(parts, ", ")
}

// describeSignals covers the signals that the contract reads.
func (w *writer) describeSignals() {
	// A standard signal is declared only for its description.
	if w.Signals[contract.RootLinVel] != "" && slices.ContainsFunc(w.c.Inputs, readsVelocity) {
		w.c.Sections.Signals = append(w.c.Sections.Signals, &pb.Signal{Name: contract.RootLinVel})
	}
	for _, signal := range w.c.Sections.Signals {
		if description := w.Signals[signal.Name]; description != "" {
			signal.Description = computedBy + description
		}
	}
}

func readsVelocity(input draft.Input) bool {
	return slices.ContainsFunc(input.Terms, func(t draft.Term) bool {
		return t.Standard == standardTerms["base_lin_vel"] || strings.Contains(t.Formula, contract.RootLinVel)
	})
}

// otherSignals finds what no replay can, as the recording supplies a signal from whatever now stands in its place.
func (r *Recording) otherSignals(c *pb.Contract) (findings finding.List) {
	for _, signal := range c.Signals {
		was, isCaptured := strings.CutPrefix(signal.Description, computedBy)
		now := r.wordSignal(signal.Name)
		if r.isUnmanaged() && isCaptured && !startsWithSentence(was, now) {
			findings.Add(finding.TermSet, finding.Path("signals", signal.Name)+".description",
				"%s was %s, and the environment now has %s", signal.Name, was, cmp.Or(now, "something else")).
				WithHint("if the robot's side still fits, capture again or correct this description")
		}
	}
	return findings
}

// startsWithSentence allows for further sentences, which a user may have added.
func startsWithSentence(text, sentence string) bool {
	return strings.HasPrefix(strings.TrimSuffix(text, ".")+". ", sentence+". ")
}
