package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Report is a whole comparison.
type Report struct {
	Findings       finding.List `json:"-"`
	OldFingerprint string       `json:"old_fingerprint"`
	NewFingerprint string       `json:"new_fingerprint"`
	// WeightsDiffer is nil unless both sides are models. It covers the graph too.
	WeightsDiffer *bool `json:"weights_differ,omitempty"`

	sameMeaning bool
	// otherFormats tells that the hashes are of different kinds of file, and so say nothing.
	otherFormats bool
}

// NewReport compares two contracts.
func NewReport(older, newer *load.Loaded) *Report {
	r := &Report{
		Findings:       Compare(older, newer),
		OldFingerprint: contract.Fingerprint(older.Contract),
		NewFingerprint: contract.Fingerprint(newer.Contract),
	}
	r.sameMeaning = len(r.Findings) == 0
	if older.WeightsHash != "" && newer.WeightsHash != "" {
		r.WeightsDiffer = new(older.WeightsHash != newer.WeightsHash)
	}
	if r.WeightsDiffer != nil && *r.WeightsDiffer {
		r.otherFormats = weights.Matches(older.Files[0]) != weights.Matches(newer.Files[0])
		r.Findings = append(r.Findings, r.otherWeights(older, newer))
		slices.SortStableFunc(r.Findings, func(a, b *finding.Finding) int { return graverFirst(a.Class, b.Class) })
	}
	return r
}

// otherWeights is the finding for two models whose hashes differ.
func (r *Report) otherWeights(older, newer *load.Loaded) *finding.Finding {
	message := "the weights or the graph differ: the same observation gives another action"
	switch {
	case r.otherFormats:
		message = "only one of the models is ONNX, so their weights cannot be compared"
	case older.Baked != nil && newer.Baked != nil && *older.Baked != *newer.Baked:
		message = fmt.Sprintf("the graph was baked for %s, and is now for %s", older.Baked, newer.Baked)
	case older.Contract.Networks != nil && newer.Contract.Networks != nil:
		changes := changedNetworks(stamp.NetworkHashes(older.Files[0]), stamp.NetworkHashes(newer.Files[0]))
		message = cmp.Or(changes, message)
	}
	return &finding.Finding{
		Kind:     finding.Changed,
		Class:    Behavior,
		Message:  message,
		Position: newer.Sources.Find("").Position,
		Old:      new(older.Sources.Find("").Position),
	}
}

// changedNetworks says which networks of a joined model differ, and sees two that were swapped. It takes their hashes.
func changedNetworks(older, newer map[string]string) string {
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(newer)) {
		if older[name] == "" || older[name] == newer[name] {
			continue
		}
		change := "the weights or the graph of " + name + " differ"
		for _, other := range slices.Sorted(maps.Keys(older)) {
			if older[other] == newer[name] {
				change = name + " has the weights that " + other + " had"
			}
		}
		changes = append(changes, change)
	}
	if changes == nil {
		return ""
	}
	return strings.Join(changes, ", and ") + ": the same observation gives another action"
}

// Fails reports whether some finding fails a check for a class.
func (r *Report) Fails(failOn string) bool {
	return slices.ContainsFunc(r.Findings, func(f *finding.Finding) bool { return Fails(f.Class, failOn) })
}

var headings = map[string]string{
	Weights:  "The weights no longer fit",
	Behavior: "It runs, but moves differently",
	Callers:  "Callers must change",
	Setup:    "This robot's set-up only",
	Training: "Training only",
}

func (r *Report) summary() string {
	text := fmt.Sprintf("The policy's fingerprint changes from %.8s to %.8s.", r.OldFingerprint, r.NewFingerprint)
	if r.sameMeaning {
		text = "The contracts mean the same."
	} else if r.OldFingerprint == r.NewFingerprint {
		text = "The policy is the same."
	}
	switch {
	case r.WeightsDiffer == nil:
		return text
	case r.otherFormats:
		return text + " The weights may differ."
	case *r.WeightsDiffer:
		return text + " The weights or the graph differ."
	}
	return text + " The weights are the same."
}

func kinds(f *finding.Finding) string {
	text := string(f.Kind)
	for _, other := range f.Alternatives {
		text += " or " + string(other)
	}
	return text
}

func (r *Report) render(heading string, line func(*finding.Finding) string) string {
	var text strings.Builder
	for _, group := range groupBy(r.Findings, func(f *finding.Finding) string { return f.Class }) {
		fmt.Fprintf(&text, heading, headings[group[0].Class], group[0].Class)
		text.WriteString(strings.Join(lists.Map(group, line), "\n") + "\n\n")
	}
	return text.String() + r.summary() + "\n"
}

// Text words the report for a terminal.
func (r *Report) Text() string {
	return r.render("%s (%s)\n", func(f *finding.Finding) string {
		where := words.OneLine(strings.TrimSuffix(f.Position.String()+": "+f.Field, ": "))
		return fmt.Sprintf("  %s (%s)\n    %s, was %s", f.Message, kinds(f), where, words.OneLine(f.Old.String()))
	})
}

// markup matches what Markdown, or a code host, would take for more than text. An underscore inside a word is none.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$@#!]|\\b_|_\\b|://")

// Markdown words the report for a pull request.
func (r *Report) Markdown() string {
	escape := func(found string) string { return fmt.Sprintf("&#%d;%s", found[0], found[1:]) }
	plain := func(text string) string { return markup.ReplaceAllStringFunc(words.OneLine(text), escape) }
	const heading = "**%s** (`%s`)\n\n| kind | change | new | old |\n| --- | --- | --- | --- |\n"
	return r.render(heading, func(f *finding.Finding) string {
		cells := []string{kinds(f), plain(f.Message), plain(f.Position.String()), plain(f.Old.String())}
		return "| " + strings.Join(cells, " | ") + " |"
	})
}
