package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/spf13/cobra"
)

func (a *app) say(format string, args ...any) { a.text += fmt.Sprintf(format, args...) + "\n" }

// table says rows whose cells are parted by tabs.
func (a *app) table(rows ...string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n")) // a strings.Builder takes every write
	_ = table.Flush()
	a.text += text.String()
}

// sayNotes says each note on a line of its own.
func (a *app) sayNotes(notes []string) {
	for _, note := range notes {
		a.say("note: %s", words.OneLine(note))
	}
}

func counted(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "y"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// progress returns a function that prints to the standard error.
// It prints nothing until work has gone on for a while, and then not often.
func progress(command *cobra.Command) func(format string, args ...any) {
	last := time.Now()
	return func(format string, args ...any) {
		if time.Since(last) > 2*time.Second {
			last = time.Now()
			command.PrintErrf(format+"\n", args...)
		}
	}
}
