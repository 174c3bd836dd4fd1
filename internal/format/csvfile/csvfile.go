// Package csvfile reads the rows of a table of numbers, however a program or a spreadsheet has saved it.
package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

// sampleBytes is how much of a file's start shows its separator.
const sampleBytes = 1 << 20

var (
	firstNumbers = regexp.MustCompile(`(?m)^[ "]*[-+]?[\d.][^\n]*`)
	anyNumbers   = regexp.MustCompile(`[;\t]"?[-+]?[\d.,]+"?[;\t]`)
	onlyNumbers  = regexp.MustCompile(`^ *[-+.\deE]+( +[-+.\deEnaif]+){2,}\s*$`)
)

// Reader gives one row at a time.
type Reader struct {
	Separator rune

	rows *csv.Reader
}

// NewReader finds the separator: a comma, a semicolon, a tab, or the space of numpy.savetxt.
func NewReader(source io.Reader) *Reader {
	text := bufio.NewReaderSize(textfile.NewReader(source), sampleBytes)
	sample, _ := text.Peek(sampleBytes) // a short file gives less, and a failure comes again in Read
	var lines io.Reader = text
	// Excel on a Mac can still end lines with a carriage return alone.
	if bytes.IndexByte(sample, '\n') < 0 {
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
		lines = transform.NewReader(text, runes.Map(returnToNewline))
	}
	r := &Reader{Separator: separatorOf(sample), rows: csv.NewReader(lines)}
	r.rows.Comma = r.Separator
	r.rows.FieldsPerRecord = -1
	r.rows.LazyQuotes = true
	r.rows.ReuseRecord = true
	r.rows.TrimLeadingSpace = r.Separator == ' '
	return r
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func separatorOf(sample []byte) rune {
	lines := firstNumbers.FindAll(sample, 3)
	if lines == nil {
		// The first column is text, or has no values.
		lines = anyNumbers.FindAll(sample, 1)
	}
	separator := ','
	for _, line := range lines {
		// Beside these two, a comma is a decimal one.
		if at := bytes.IndexAny(line, ";\t"); at >= 0 {
			separator = rune(line[at])
		} else if onlyNumbers.Match(line) {
			separator = ' '
		}
	}
	return separator
}

// Read gives the next row and its line, or io.EOF. The cells are valid until the next call.
func (r *Reader) Read() (cells []string, line int, err error) {
	cells, err = r.rows.Read()
	if err != nil {
		return nil, 0, err
	}
	line, _ = r.rows.FieldPos(0)
	return cells, line, nil
}

// Trimmed leaves out the empty cells at the end of a row.
func Trimmed(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// Number reads a cell, which may have a decimal comma where that is not the separator.
func (r *Reader) Number(cell string) (float64, bool) {
	if r.Separator != ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
	return value, err == nil
}

// IsNumber reports whether Number reads a cell.
func (r *Reader) IsNumber(cell string) bool {
	_, ok := r.Number(cell)
	return ok
}
