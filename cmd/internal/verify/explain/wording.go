package explain

import (
	"cmp"
	"strings"
)

// Wording says how findings speak of what made the log. Its zero value speaks to the author of a port.
type Wording struct {
	// Subject takes the place of "your loop".
	Subject string
	// WithoutFixes leaves out the advice on changing the subject, for one that is right where the contract is not.
	WithoutFixes bool
}

func (w Wording) subject() string { return cmp.Or(w.Subject, "your loop") }

// within says that something happens in the subject.
func (w Wording) within(what string) string { return "in " + w.subject() + ", " + what }

// hint gives the lines of evidence, and then the advice if it is wanted.
func (w Wording) hint(evidence []string, advice ...string) string {
	if !w.WithoutFixes {
		evidence = append(evidence, advice...)
	}
	return strings.Join(evidence, "\n    ")
}
