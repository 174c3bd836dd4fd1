package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
)

// Table is a part of a report that holds no findings. Its first row names the columns.
type Table struct {
	Heading string
	Rows    [][]string
}

var headings = map[string]string{
	Weights:  "The weights no longer fit",
	Behavior: "It runs, but moves differently",
	Callers:  "Callers must change",
	Setup:    "This robot's set-up only",
	Restamp:  "The network cannot feel it",
	Training: "Training only",
}

// heading does not claim a change of the motion for a value that one side leaves unknown.
func heading(group []*finding.Finding) string {
	class := group[0].Class
	isGap := func(f *finding.Finding) bool { return f.Kind == finding.MetadataGap }
	if class == Behavior && slices.ContainsFunc(group, isGap) {
		return headings[class] + " or cannot be compared"
	}
	return headings[class]
}

func kinds(f *finding.Finding) string {
	text := string(f.Kind)
	for _, other := range f.Alternatives {
		text += " or " + string(other)
	}
	return text
}

func (r *Report) byClass() [][]*finding.Finding {
	return groupBy(r.Findings, func(f *finding.Finding) string { return f.Class })
}

// tables lists the caller's, the gaps and the notes.
func (r *Report) tables() []Table {
	tables := slices.Clone(r.Tables)
	if len(r.NotCompared) > 0 {
		rows := lists.Map(r.NotCompared, func(g Gap) []string { return []string{g.UnknownIn, g.What} })
		tables = append(tables, Table{"Not compared", slices.Insert(rows, 0, []string{"unknown in", "what"})})
	}
	keys := slices.Concat(slices.Collect(maps.Keys(r.OldNotes)), slices.Collect(maps.Keys(r.NewNotes)))
	slices.Sort(keys)
	notes := [][]string{{"key", InOld, InNew}}
	for _, key := range slices.Compact(keys) {
		notes = append(notes, []string{key, cmp.Or(r.OldNotes[key], r.noNote[0]), cmp.Or(r.NewNotes[key], r.noNote[1])})
	}
	if len(keys) > 0 {
		tables = append(tables, Table{"Notes", notes})
	}
	return tables
}

// paragraphs ends some with the verdicts.
func (r *Report) paragraphs(all []string) string {
	if r.verdicts != nil {
		all = append(all, strings.Join(r.verdicts, " ")+"\n")
	}
	return strings.Join(all, "\n")
}

// Text words the report for a terminal.
func (r *Report) Text() string {
	var all []string
	for _, group := range r.byClass() {
		var text strings.Builder
		fmt.Fprintf(&text, "%s (%s)\n", heading(group), group[0].Class)
		for _, f := range group {
			where := words.OneLine(strings.TrimSuffix(f.Position.String()+": "+f.Field, ": "))
			fmt.Fprintf(&text, "  %s (%s)\n    %s, was %s\n", f.Message, kinds(f), where, words.OneLine(f.Old.String()))
		}
		all = append(all, text.String())
	}
	for _, table := range r.tables() {
		var text strings.Builder
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range table.Rows {
			_, _ = fmt.Fprintf(columns, "  %s\n", strings.Join(lists.Map(row, words.OneLine), "\t"))
		}
		_ = columns.Flush() // a strings.Builder takes every write
		all = append(all, words.OneLine(table.Heading)+"\n"+text.String())
	}
	return r.paragraphs(all)
}

// markup matches what Markdown, or a code host, would take for more than text. An underscore inside a word is none.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$@#!]|\\b_|_\\b|://")

func plain(text string) string {
	escape := func(found string) string { return fmt.Sprintf("&#%d;%s", found[0], found[1:]) }
	return markup.ReplaceAllStringFunc(words.OneLine(text), escape)
}

func markdownTable(heading string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(lists.Map(cells, plain), " | ") + " |\n" }
	rule := slices.Repeat([]string{"---"}, len(rows[0]))
	return heading + "\n\n" + line(rows[0]) + line(rule) + strings.Join(lists.Map(rows[1:], line), "")
}

// Markdown words the report for a pull request.
func (r *Report) Markdown() string {
	var all []string
	for _, group := range r.byClass() {
		rows := [][]string{{"kind", "change", InNew, InOld}}
		for _, f := range group {
			rows = append(rows, []string{kinds(f), f.Message, f.Position.String(), f.Old.String()})
		}
		all = append(all, markdownTable(fmt.Sprintf("**%s** (`%s`)", heading(group), group[0].Class), rows))
	}
	for _, table := range r.tables() {
		all = append(all, markdownTable("**"+plain(table.Heading)+"**", table.Rows))
	}
	return r.paragraphs(all)
}
