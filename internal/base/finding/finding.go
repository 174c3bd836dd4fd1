// Package finding is the one form in which commands report what is wrong with their input.
package finding

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Position is a place in a file. Line and Column count from 1, and are 0 where unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	text := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n > 0 {
			text += ":" + strconv.Itoa(n)
		}
	}
	return text
}

// Finding is one thing that is invalid, different or refused.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	Position
	// Field is a path in the contract, such as inputs.obs.terms[2].scale.
	Field string `json:"field,omitempty"`
	Hint  string `json:"hint,omitempty"`
	// Class and Old belong to a difference of two contracts: whom it hurts, and where the old one states the field.
	Class string    `json:"class,omitempty"`
	Old   *Position `json:"old,omitempty"`
	// Alternatives are other kinds that fit as well.
	Alternatives []Kind `json:"alternatives,omitempty"`
	// Details holds the facts of the message, for programs.
	Details any `json:"details,omitempty"`
}

// New returns a finding about a field.
func New(kind Kind, field, format string, args ...any) *Finding {
	return &Finding{Kind: kind, Field: field, Message: fmt.Sprintf(format, args...)}
}

// At sets the finding's position.
func (f *Finding) At(position Position) *Finding {
	f.Position = position
	return f
}

// WithHint sets the finding's second line.
func (f *Finding) WithHint(hint string) *Finding {
	f.Hint = hint
	return f
}

// Err returns the finding as an error, or nil if there is none.
func (f *Finding) Err() error {
	if f == nil {
		return nil
	}
	return List{f}
}

func (f *Finding) String() string {
	parts := []string{f.Position.String(), f.Field, f.Message}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	text := fmt.Sprintf("%s (%s)", strings.Join(parts, ": "), f.Kind)
	if f.Hint != "" {
		text += "\n    " + f.Hint
	}
	return text
}

// List is several findings, as an error.
type List []*Finding

// Add appends a new finding, and returns it.
func (l *List) Add(kind Kind, field, format string, args ...any) *Finding {
	f := New(kind, field, format, args...)
	*l = append(*l, f)
	return f
}

// Err returns the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// OnePerPlace sorts the findings by position, and keeps the first of each kind at each
// place: one wrong value is one mistake, however many joints or terms it reaches.
func (l List) OnePerPlace() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return slices.CompactFunc(sorted, func(a, b *Finding) bool {
		return a.Line > 0 && a.Position == b.Position && a.Kind == b.Kind
	})
}

var plainKey = regexp.MustCompile(`^[\pL_#][\pL\pN_]*$`)

// Path appends a key to a field path, quoted as CUE would need it.
func Path(parent, key string) string {
	if !plainKey.MatchString(key) {
		key = strconv.Quote(key)
	}
	if parent == "" {
		return key
	}
	return parent + "." + key
}

// Item appends a list index, or the name of a joint, to a field path.
func Item[Key int | string](parent string, key Key) string {
	return fmt.Sprintf("%s[%v]", parent, key)
}

// Source is where a field was written. Its Field differs from the path that it is filed
// under when the value came from elsewhere, as a term's history may from its tensor.
type Source struct {
	Position
	Field string
}

// Sources maps field paths to their source. The empty path is the file itself.
type Sources map[string]Source

// Find returns the source of a field, or of the nearest field around it.
func (s Sources) Find(field string) Source {
	path := field
	for s[path].File == "" && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return Source{s[path].Position, s[path].Field + field[len(path):]}
}

// Locate gives each finding without a position that of its field.
func (s Sources) Locate(findings List) List {
	for _, f := range findings {
		if f.File != "" {
			continue
		}
		source := s.Find(f.Field)
		f.Position, f.Field = source.Position, source.Field
	}
	return findings.OnePerPlace()
}
