package emit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Words cuts users' text into words of ASCII letters and digits. Any other letter is spelt by its code.
func Words(text string) []string {
	var spelt strings.Builder
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			spelt.WriteByte(' ')
		case r > unicode.MaxASCII:
			fmt.Fprintf(&spelt, "u%04x", r)
		default:
			spelt.WriteRune(r)
		}
	}
	words := strings.Fields(spelt.String())
	if len(words) == 0 || unicode.IsDigit(rune(words[0][0])) {
		words = append([]string{"x"}, words...)
	}
	return words
}

// Namer hands out identifiers that differ from each other and from the reserved ones.
// Names that callers bind to never clash here: the contract's check has refused that.
type Namer struct {
	outer *Namer
	taken map[string]int
}

// NewNamer returns a namer for a scope inside outer, which may be nil.
func NewNamer(outer *Namer, reserved ...string) *Namer {
	n := &Namer{outer: outer, taken: map[string]int{}}
	for _, name := range reserved {
		n.taken[name] = 1
	}
	return n
}

func (n *Namer) has(name string) bool { return n != nil && (n.taken[name] > 0 || n.outer.has(name)) }

// Take returns the wanted identifier, with a number after it if it is in use.
func (n *Namer) Take(wanted string) string {
	name := wanted
	for count := max(n.taken[wanted], 1); n.has(name); {
		count++
		name, n.taken[wanted] = wanted+strconv.Itoa(count), count
	}
	n.taken[name] = max(n.taken[name], 1)
	return name
}

// CommentLines makes users' text safe to follow a line comment's marker in any of our
// languages: no character in it can end the line, continue it, or reorder what a reader sees.
func CommentLines(text string) []string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.Map(func(r rune) rune {
			if r == '\t' || unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line), " \t\\")
	}
	return lines
}
