// Package words makes users' text safe to use as an identifier, a comment or a row of a table.
package words

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// Split cuts users' text into words of ASCII letters and digits. Any other letter is spelt by its code.
func Split(text string) []string {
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

// Snake spells users' text as an identifier in lower case.
func Snake(text string) string { return strings.ToLower(strings.Join(Split(text), "_")) }

// Camel spells users' text as an identifier with a capital to each word.
func Camel(text string) string {
	capitalize := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	return strings.Join(lists.Map(Split(text), capitalize), "")
}

// OneLine keeps users' text from breaking a row or steering the terminal.
func OneLine(text string) string {
	return strings.ReplaceAll(strings.Join(CommentLines(text), " "), "\t", " ")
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
