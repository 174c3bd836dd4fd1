package emit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
)

// Text gathers indented lines of source, for back ends whose language has no writer of its own.
type Text struct {
	// Step is one level of indentation.
	Step  string
	depth int
	text  strings.Builder
}

// Line adds a line, or several. Users' text must be quoted already.
func (t *Text) Line(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		if line != "" {
			t.text.WriteString(strings.Repeat(t.Step, t.depth) + line)
		}
		t.text.WriteByte('\n')
	}
}

// Indented adds what body writes one level further in.
func (t *Text) Indented(body func()) {
	t.depth++
	body()
	t.depth--
}

// Section returns what write adds to an empty text, at a depth of indentation.
func (t *Text) Section(depth int, write func()) string {
	t.depth = depth
	write()
	return t.String()
}

// String returns the lines, without a break after the last.
func (t *Text) String() string { return strings.TrimRight(t.text.String(), "\n") }

// Capitalised starts one of our own sentences with a capital.
func Capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// Wrap puts items between brackets: on one line if they are short, else on as few indented lines as hold them.
func Wrap(open string, items []string, closing, step string) string {
	const (
		width = 88
		// longestUnwrapped leaves room for what stands before the bracket.
		longestUnwrapped = width - 16
		// An item of this length starts a line.
		longItem = width / 3
	)
	joined := strings.Join(items, ", ")
	if len(joined) <= longestUnwrapped && !strings.Contains(joined, "\n") {
		return open + joined + closing
	}
	var lines []string
	for _, item := range items {
		item = strings.ReplaceAll(item, "\n", "\n"+step) + ","
		last := len(lines) - 1
		if last >= 0 && len(lines[last])+len(item) < width && len(item) < longItem {
			lines[last] += " " + item
		} else {
			lines = append(lines, step+item)
		}
	}
	return open + "\n" + strings.Join(lines, "\n") + "\n" + closing
}

// Float spells a number in the fewest digits that read back as the same float of that many bits.
// It always has a point or an exponent.
func Float(value float64, bits int) string {
	text := strconv.FormatFloat(value, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// Integers spells each of some whole numbers.
func Integers[T int | int64](values []T) []string {
	return lists.Map(values, func(v T) string { return strconv.FormatInt(int64(v), 10) })
}
