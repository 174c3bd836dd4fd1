package demos

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// eachRow gives the numbers that each row has in some columns, and reads no other column: those hold the images.
func eachRow(path string, columns []string, visit func(row [][]float64) error) (err error) {
	defer func() {
		// The library panics on some damaged files.
		if raised := recover(); raised != nil {
			err = fmt.Errorf("%v", raised)
		}
		if _, isFinding := errors.AsType[finding.List](err); err != nil && !isFinding {
			err = refuse(path, finding.Invalid, "", "it cannot be read as Parquet: %v", err)
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	table, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	places := make([]int, len(columns))
	for i, name := range columns {
		places[i] = slices.IndexFunc(table.Schema().Columns(), func(path []string) bool { return path[0] == name })
		if places[i] < 0 {
			return fmt.Errorf("it has no column %q", name)
		}
	}
	for _, group := range table.RowGroups() {
		if err := eachRowOf(group, places, visit); err != nil {
			return err
		}
	}
	return nil
}

func eachRowOf(group parquet.RowGroup, places []int, visit func(row [][]float64) error) (err error) {
	cursors := make([]*cursor, len(places))
	row := make([][]float64, len(places))
	for i, place := range places {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[place])
		cursors[i] = &cursor{reader: reader, buffer: make([]parquet.Value, 1024)}
		defer func() { _ = reader.Close() }()
	}
	for left := group.NumRows(); left > 0 && err == nil; left-- {
		for i, c := range cursors {
			if row[i], err = c.next(row[i][:0]); err != nil {
				return err
			}
		}
		err = visit(row)
	}
	return err
}

// cursor goes through one column. A row starts at each value whose repetition level is 0.
type cursor struct {
	reader         parquet.ColumnChunkValueReader
	buffer, unread []parquet.Value
}

func (c *cursor) next(row []float64) ([]float64, error) {
	for len(row) <= MaxValues {
		if len(c.unread) == 0 {
			count, err := c.reader.ReadValues(c.buffer)
			c.unread = c.buffer[:count]
			if count == 0 && errors.Is(err, io.EOF) && len(row) > 0 {
				break
			} else if count == 0 {
				return nil, errors.Join(err, io.ErrUnexpectedEOF)
			}
		}
		if len(row) > 0 && c.unread[0].RepetitionLevel() == 0 {
			break
		}
		row = append(row, number(c.unread[0]))
		c.unread = c.unread[1:]
	}
	return row, nil
}

func number(value parquet.Value) float64 {
	switch value.Kind() {
	case parquet.Float:
		return float64(value.Float())
	case parquet.Double:
		return value.Double()
	case parquet.Int32:
		return float64(value.Int32())
	case parquet.Int64:
		return float64(value.Int64())
	}
	return math.NaN()
}
