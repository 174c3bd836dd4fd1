package logs

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/csvfile"
)

// table gathers the rows of a CSV file.
type table struct {
	*Log
	*csvfile.Reader
	header []string
	// fields has one item for each cell of a row. It is nil until the first row of numbers.
	fields []field
	lines  []int
	values int
}

// field has the columns of one cell: one for a number, several for a list, and none until either is seen.
type field struct {
	columns [][]float64
	isList  bool
	// text is the first that was neither, and textLine its line.
	text     string
	textLine int
}

func (l *Log) openFile() (*os.File, int64, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return nil, 0, err
	}
	if info.Size() > maxFileBytes {
		return nil, 0, l.errorAt(0, "a log of this kind may have at most %d GiB", maxFileBytes>>30)
	}
	file, err := os.Open(l.path)
	return file, info.Size(), err
}

func (l *Log) readTable() (*contents, error) {
	file, _, err := l.openFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	end := &lastByte{Reader: file}
	t := &table{Log: l, Reader: csvfile.NewReader(end)}
	// Each row waits for the next, as only the last may be cut short.
	var waiting []string
	var waitingLine int
	for {
		cells, line, err := t.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, l.errorAt(0, "%v", err)
		}
		if len(csvfile.Trimmed(cells)) == 0 || t.fields != nil && isComment(cells[0]) {
			continue
		}
		if err := t.take(waiting, waitingLine); err != nil {
			return nil, err
		}
		waiting, waitingLine = append(waiting[:0], cells...), line
	}
	if t.isCut(waiting, end.last) {
		l.note("line %d is cut short, and is left out", waitingLine)
	} else if err := t.take(waiting, waitingLine); err != nil {
		return nil, err
	}
	return t.contents()
}

// lastByte remembers how a file ends, but for the zero bytes of UTF-16.
type lastByte struct {
	io.Reader
	last byte
}

func (r *lastByte) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	for _, b := range buffer[max(0, count-2):count] {
		if b != 0 {
			r.last = b
		}
	}
	return count, err
}

// isCut reports whether the last row is one that its writer did not finish.
func (t *table) isCut(cells []string, last byte) bool {
	if t.fields == nil {
		return false
	}
	if len(cells) < len(t.fields) {
		return true
	}
	final := cells[len(t.fields)-1]
	columns := t.fields[len(t.fields)-1].columns
	if last == '\n' || last == '\r' || columns == nil {
		return false
	}
	values, _ := t.parse(final)
	return len(values) != len(columns) || lacksDecimals(cells[:len(t.fields)])
}

// lacksDecimals reports whether the last cell has fewer than the three before it, which all have as many.
func lacksDecimals(cells []string) bool {
	counts := lists.Map(cells[max(0, len(cells)-4):], func(cell string) int {
		_, decimals, _ := strings.Cut(strings.Replace(cell, ",", ".", 1), ".")
		return len(decimals)
	})
	return len(counts) == 4 && counts[0] == counts[1] && counts[1] == counts[2] && counts[3] < counts[2]
}

func (t *table) take(cells []string, line int) error {
	switch {
	case cells == nil:
		return nil
	case len(cells) > maxColumns:
		return t.errorAt(line, tooLarge, maxColumns, maxValues)
	case t.fields != nil:
		return t.addRow(cells, line)
	case !t.isRowOfNumbers(cells):
		// A comment or a row of units may follow the header.
		if names := cleanNames(cells); len(names) >= len(t.header) && !areUnits(names) {
			t.header = names
		}
		return nil
	case t.header == nil || len(t.header) == 1 && len(cells) > 2:
		t.header = make([]string, len(csvfile.Trimmed(cells)))
	}
	t.fields = make([]field, len(t.header))
	return t.addRow(cells, line)
}

// isRowOfNumbers is false of a title, which may have a number or a date.
func (t *table) isRowOfNumbers(cells []string) bool {
	var numbers, texts int
	for _, cell := range cells {
		if values, _ := t.parse(cell); values != nil {
			numbers++
		} else if strings.TrimSpace(cell) != "" {
			texts++
		}
	}
	return numbers > texts && len(cells) > 1 && !isComment(cells[0])
}

// spreadsheetError matches a cell such as #DIV/0!.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])$`)

func isComment(cell string) bool {
	return strings.HasPrefix(cell, "#") && !spreadsheetError.MatchString(cell)
}

func cleanNames(cells []string) []string {
	names := lists.Map(csvfile.Trimmed(cells), strings.TrimSpace)
	if names[0] == "#" && len(names) > 1 {
		return names[1:]
	}
	names[0] = strings.TrimSpace(strings.TrimLeft(names[0], "#%"))
	return names
}

func areUnits(names []string) bool {
	different := slices.Compact(slices.Sorted(slices.Values(names)))
	return 2*len(different) < len(names)
}

var timeLayouts = []string{time.RFC3339Nano, "2006-01-02T15:04:05", time.DateTime, time.TimeOnly}

// parse gives nil for text. A list is as Python or NumPy prints it.
func (t *table) parse(cell string) (values []float64, isList bool) {
	if value, isNumber := t.Number(cell); isNumber {
		return []float64{value}, false
	}
	cell = strings.TrimSpace(cell)
	if strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]") {
		for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune("[], \r\n", r) }) {
			value, err := strconv.ParseFloat(item, 64)
			if err != nil {
				return nil, false
			}
			values = append(values, value)
		}
		return values, true
	}
	if at := slices.Index([]string{"false", "true"}, strings.ToLower(cell)); at >= 0 {
		return []float64{float64(at)}, false
	}
	for i := 0; i < len(timeLayouts) && strings.Contains(cell, ":"); i++ {
		if moment, err := time.Parse(timeLayouts[i], cell); err == nil {
			if moment.Year() == 0 {
				moment = moment.AddDate(1970, 0, 0)
			}
			return []float64{float64(moment.Unix()) + float64(moment.Nanosecond())/1e9}, false
		}
	}
	return nil, false
}

func (t *table) addRow(cells []string, line int) error {
	filled := len(csvfile.Trimmed(cells))
	if len(cells) < len(t.fields) || filled > len(t.fields) {
		return t.errorAt(line, "the row has %d cells, and the table has %d columns", filled, len(t.fields))
	}
	for i := range t.fields {
		f := &t.fields[i]
		// Most cells are plain numbers, which need no list of their own.
		if value, isNumber := t.Number(cells[i]); isNumber && len(f.columns) == 1 {
			f.columns[0] = append(f.columns[0], value)
		} else if err := t.addCell(i, cells[i], line); err != nil {
			return err
		}
	}
	t.lines = append(t.lines, line)
	if t.values*len(t.lines) > maxValues {
		return t.errorAt(line, tooLarge, maxColumns, maxValues)
	}
	return nil
}

var blanks = []string{"", "none", "null", "na", "n/a", "#n/a", "-nan", "[]"}

func (t *table) addCell(at int, cell string, line int) error {
	f := &t.fields[at]
	values, isList := t.parse(cell)
	if values == nil && f.textLine == 0 && !slices.Contains(blanks, strings.ToLower(strings.TrimSpace(cell))) {
		f.text, f.textLine = strings.Clone(cell), line
	}
	if f.columns == nil && values != nil {
		t.values += len(values)
		if t.values > maxColumns || t.values*len(t.lines) > maxValues {
			return t.errorAt(line, tooLarge, maxColumns, maxValues)
		}
		f.isList = isList
		for range values {
			f.columns = append(f.columns, slices.Repeat([]float64{math.NaN()}, len(t.lines)))
		}
	}
	if values == nil {
		values = slices.Repeat([]float64{math.NaN()}, len(f.columns))
	}
	if len(values) != len(f.columns) {
		return t.errorAt(line, "%s has %d values here, and %d above", t.name(at), len(values), len(f.columns))
	}
	for i, value := range values {
		f.columns[i] = append(f.columns[i], value)
	}
	return nil
}

func (t *table) name(at int) string {
	if t.header[at] == "" {
		return fmt.Sprintf("column%d", at+1)
	}
	return t.header[at]
}

func (t *table) contents() (*contents, error) {
	if t.lines == nil {
		return nil, t.errorAt(0, "it has no rows of numbers. Cells are separated by commas, semicolons or tabs")
	}
	rows := &stream{lines: t.lines}
	file := &contents{streams: []*stream{rows}}
	seen := map[string]bool{}
	for at, f := range t.fields {
		name := t.name(at)
		switch {
		case f.columns == nil:
			file.unread = append(file.unread, name)
		case seen[name]:
			return nil, t.errorAt(0, "two columns have the name %q", name)
		case f.textLine != 0 && 2*countFunc(f.columns[0], isFinite) >= len(t.lines):
			return nil, t.errorAt(f.textLine, "%s is %.40q, and not a number", name, f.text)
		case f.isList:
			rows.addArray(name, f.columns)
		default:
			rows.add(name, f.columns[0])
		}
		seen[name] = true
	}
	return file, nil
}
