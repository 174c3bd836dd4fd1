package motion

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/csvfile"
)

// ReadFile returns the bytes of a clip's file, unless there are too many.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > MaxBytes || !info.Mode().IsRegular()) {
		return nil, New(path, 0).Refuse(finding.TooLarge, "", "a clip is a file of at most %d MiB", MaxBytes>>20)
	}
	return os.ReadFile(path)
}

// table is a CSV file's cells.
type table struct {
	*csvfile.Reader
	path string
	// titles holds the lines above the header, and lines the line of each frame.
	titles, header []string
	lines          []int
	columns        [][]float64
	// numbered tells that the header names no joint.
	numbered bool
}

var ourTitle = regexp.MustCompile(`lockstep clip: hz=([\d./]{1,20}) quaternions=\w+ (?:velocities=(\w+) )?end=(\w+)`)

// ParseCSV reads a clip with a row for each frame. path is for messages.
func ParseCSV(data []byte, path string, given Facts) (*Clip, error) {
	if !slices.Contains([]string{"", FirstRowHeader, FirstRowFrame}, given.FirstRow) {
		return nil, fmt.Errorf("--first-row is %q or %q, not %.20q", FirstRowHeader, FirstRowFrame, given.FirstRow)
	}
	t, err := parseTable(data, path, given.FirstRow)
	if err != nil {
		return nil, err
	}
	return t.clip(given)
}

// Series is a table of numbers over time.
type Series struct {
	Times []float64
	// Names are those of the other Columns, and Lines has the line of each row.
	Names   []string
	Columns [][]float64
	Lines   []int
}

// ReadSeries reads a CSV file as it would a clip, but with any columns, and with times that need not be even.
func ReadSeries(path string) (*Series, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	t, err := parseTable(data, path, "")
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(t.header, isTime)
	if at < 0 || t.lines == nil {
		return nil, t.refuse(1, finding.Invalid, "it needs a header with a column t, in seconds, and rows of numbers")
	}
	series := &Series{Times: t.columns[at], Lines: t.lines}
	series.Names = slices.Delete(t.header, at, at+1)
	series.Columns = slices.Delete(t.columns, at, at+1)
	return series, nil
}

func parseTable(data []byte, path, firstRow string) (*table, error) {
	t := &table{Reader: csvfile.NewReader(bytes.NewReader(data)), path: path}
	if err := t.read(firstRow); err != nil {
		return nil, err
	}
	for i, name := range t.header {
		t.header[i] = strings.TrimSpace(strings.TrimPrefix(name, "#"))
	}
	return t, nil
}

func (t *table) refuse(line int, kind finding.Kind, format string, args ...any) error {
	return finding.New(kind, "", format, args...).At(finding.Position{File: t.path, Line: line}).Err()
}

func (t *table) read(firstRow string) error {
	for {
		cells, line, err := t.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return t.refuse(0, finding.Syntax, "%v", err)
		}
		cells = csvfile.Trimmed(cells)

		switch {
		case len(cells) > MaxColumns || len(t.lines)*len(cells) > MaxValues:
			const limits = "a clip has at most %d columns and %d values"
			return t.refuse(line, finding.TooLarge, limits, MaxColumns, MaxValues)
		case len(cells) == 0:
		case t.columns != nil || t.numbered:
			err = t.addFrame(cells, line)
		case !slices.ContainsFunc(cells, t.IsNumber) || strings.HasPrefix(cells[0], "#"):
			t.titles = append(t.titles, cells[0])
			t.header = slices.Clone(cells)
		default:
			err = t.takeFirstRow(cells, line, firstRow)
		}
		if err != nil {
			return err
		}
	}
}

func (t *table) addFrame(cells []string, line int) error {
	if t.columns == nil {
		t.columns = make([][]float64, len(cells))
	}
	width := max(len(t.columns), len(t.header))
	if len(cells) != width || t.header != nil && len(t.header) != width {
		above := width
		if t.lines == nil {
			above = len(t.header)
		}
		return t.refuse(line, finding.Invalid, "the row has %d cells, and the one above it has %d", len(cells), above)
	}
	for i, cell := range cells {
		value, ok := t.Number(cell)
		if !ok || math.IsNaN(value) || math.IsInf(value, 0) {
			return t.refuse(line, finding.Invalid, "cell %d is %.40q, and not a finite number", i+1, cell)
		}
		t.columns[i] = append(t.columns[i], value)
	}
	t.lines = append(t.lines, line)
	return nil
}

func (t *table) clip(given Facts) (*Clip, error) {
	c := New(t.path, len(t.lines))
	if c.Frames == 0 {
		return nil, c.Refuse(finding.Invalid, "cells are separated by commas, semicolons or tabs",
			"it has no rows of numbers")
	}
	recorded, rules, err := t.recorded()
	if err == nil && t.numbered {
		err = t.dropNumberedHeader(c)
	}
	if err != nil {
		return nil, err
	}
	c.Rules = rules
	order, err := c.TakeFacts(recorded, given, rules.End)
	switch {
	case err != nil:
	case given.Bodies != nil || t.header != nil && given.Joints != nil:
		err = c.Refuse(finding.Invalid, "",
			"--joints and --bodies name what a file does not, and here they would have no effect")
	case t.header == nil:
		err = c.AddPositions(t.columns, given.Joints, order)
	default:
		err = c.addNamed(t.header, t.columns, order)
	}
	return c, err
}

// recorded takes the rate from the times, and takes their column out.
func (t *table) recorded() (facts Facts, rules contract.ClipRules, err error) {
	if title := ourTitle.FindStringSubmatch(strings.Join(t.titles, "\n")); title != nil {
		facts.Hz, _ = new(big.Rat).SetString(title[1])
		rules = contract.ClipRules{Velocities: title[2], End: title[3]}
	}
	at := slices.IndexFunc(t.header, isTime)
	if at < 0 && t.hasTimeIndex() {
		at = 0
	}
	if at < 0 {
		return facts, rules, nil
	}
	times := t.columns[at]
	t.header = slices.Delete(t.header, at, at+1)
	t.columns = slices.Delete(t.columns, at, at+1)
	if len(times) > 1 {
		facts.Hz, err = t.rate(times, facts.Hz)
	}
	return facts, rules, err
}

// rate gives the rate of the times. One that the title states is exact, and is kept if the times agree with it.
func (t *table) rate(times []float64, inTitle *big.Rat) (*big.Rat, error) {
	hz, uneven := rateOf(times)
	if hz == nil {
		return nil, t.refuse(t.lines[uneven], finding.Rate,
			"the frames are not evenly spaced: the time goes from %g to %g here", times[uneven-1], times[uneven])
	}
	if inTitle == nil {
		return hz, nil
	}
	ratio := contract.Float(hz) / contract.Float(inTitle)
	if ratio > 0.999 && ratio < 1.001 {
		return inTitle, nil
	}
	return nil, t.refuse(1, finding.Rate,
		"this line says %s Hz, and the times say %s", contract.RatText(inTitle), contract.RatText(hz))
}

// CSV spells the clip in the form that generated packages read.
func (c *Clip) CSV() []byte {
	var text bytes.Buffer
	fmt.Fprintln(&text, c.Rules.Title(c.Hz))
	header := csv.NewWriter(&text)
	_ = header.WriteAll([][]string{append([]string{contract.TimeColumn}, c.names...)}) // a buffer takes every write
	columns := make([][]float64, len(c.names))
	for i, name := range c.names {
		columns[i] = c.values[name]
	}
	out := text.Bytes()
	dt := new(big.Rat).Inv(c.Hz)
	for frame := range c.Frames {
		seconds := new(big.Rat).Mul(dt, big.NewRat(int64(frame), 1))
		out = strconv.AppendFloat(out, contract.Float(seconds), 'g', 12, 64)
		for _, column := range columns {
			// Adding zero turns -0 into 0.
			out = strconv.AppendFloat(append(out, ','), column[frame]+0, 'g', 9, 64)
		}
		out = append(out, '\n')
	}
	return out
}
