package npzfile

import (
	"reflect"
	"slices"
	"strings"
)

// Array has at least one element. Its first axis counts its rows.
type Array struct {
	Shape []int

	values    reflect.Value
	isFortran bool
}

// Len counts the elements.
func (a *Array) Len() int { return a.values.Len() }

// Width counts the elements of a row.
func (a *Array) Width() int {
	if len(a.Shape) == 0 {
		return 1
	}
	return a.Len() / a.Shape[0]
}

// IsText reports whether the elements are strings.
func (a *Array) IsText() bool { return a.values.Type().Elem().Kind() == reflect.String }

// Texts gives the elements of an array of text.
func (a *Array) Texts() (texts []string) {
	for i := range a.Len() {
		texts = append(texts, strings.TrimRight(a.values.Index(i).String(), "\x00"))
	}
	return texts
}

// Columns gives a column for each element of a row of an array of numbers.
func (a *Array) Columns() [][]float64 {
	columns := make([][]float64, a.Width())
	rows := a.Len() / len(columns)
	for i := range columns {
		first, stride := i, len(columns)
		if a.isFortran && len(a.Shape) > 1 {
			first, stride = a.fortranColumn(i)*rows, 1
		}
		columns[i] = make([]float64, rows)
		for row := range rows {
			columns[i][row] = number(a.values.Index(first + row*stride))
		}
	}
	return columns
}

// fortranColumn gives a column's place where the first axis varies fastest, and the last slowest.
func (a *Array) fortranColumn(column int) (place int) {
	for _, extent := range slices.Backward(a.Shape[1:]) {
		place = place*extent + column%extent
		column /= extent
	}
	return place
}

func number(value reflect.Value) float64 {
	switch {
	case value.CanFloat():
		return value.Float()
	case value.CanInt():
		return float64(value.Int())
	case value.CanUint():
		return float64(value.Uint())
	case value.Bool():
		return 1
	}
	return 0
}
