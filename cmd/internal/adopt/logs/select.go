package logs

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// column is one of a stream's, or else a constant.
type column struct {
	name     string
	stream   *stream
	values   []float64
	constant float64
	// element is the part of the name that a pattern's star stood for.
	element string
}

// selection is the columns of an entry, in their order.
type selection struct {
	columns []column
	joints  []string
	hasAxes bool
}

var numberRange = regexp.MustCompile(`^(.*)\{(\d{1,5})\.\.(\d{1,5})\}(.*)$`)

func (b *binder) selectColumns(e *entry) (chosen selection, _ error) {
	for _, item := range e.columns {
		found, err := b.selectItem(e.key, item)
		if err != nil {
			return chosen, b.refuse(e, "%v", err)
		}
		chosen.columns = append(chosen.columns, found.columns...)
		chosen.joints = append(chosen.joints, found.joints...)
		chosen.hasAxes = found.hasAxes
		if len(chosen.columns) > maxColumns {
			return chosen, b.refuse(e, tooLarge, maxColumns, maxValues)
		}
	}
	if len(chosen.joints) != len(chosen.columns) {
		chosen.joints = nil
	}
	if len(e.columns) == 4 && b.isQuaternion(e.key) {
		chosen.orderByLastLetter()
	}
	return chosen, nil
}

// orderByLastLetter puts a quaternion's scalar first, if each name ends in its axis.
func (s *selection) orderByLastLetter() {
	for i := range s.columns {
		name := s.columns[i].name
		s.columns[i].element = name[max(0, len(name)-1):]
	}
	if ordered := inOrder(s.columns, strings.Split(wxyz, "")); ordered != nil {
		s.columns, s.hasAxes = ordered, true
	}
}

func (b *binder) selectItem(key, item string) (chosen selection, _ error) {
	if found, isColumn := b.columns[item]; isColumn {
		return selection{columns: []column{found}}, nil
	}
	if constant, err := strconv.ParseFloat(item, 64); err == nil && isFinite(constant) {
		return selection{columns: []column{{constant: constant}}}, nil
	}
	if parts := numberRange.FindStringSubmatch(item); parts != nil {
		first, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
		last, _ := strconv.Atoi(parts[3])
		for number := first; number <= max(first, last); number++ {
			name := parts[1] + strconv.Itoa(number) + parts[4]
			if b.columns[name].stream == nil {
				return chosen, b.noColumn(name)
			}
			chosen.columns = append(chosen.columns, b.columns[name])
		}
		return chosen, nil
	}
	chosen, err := b.arrange(key, b.matching(item))
	if err == nil && chosen.columns == nil {
		err = b.noColumn(item)
	}
	return chosen, err
}

func (b *binder) noColumn(name string) error {
	return fmt.Errorf("%s has no column %.80q: %s", b.path, name, finding.Suggest(name, b.names))
}

// matching gives the columns of a pattern. One without a star is the name of an array.
func (b *binder) matching(pattern string) (matches []column) {
	before, after, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		before += "."
	}
	for _, name := range b.names {
		rest, hasStart := strings.CutPrefix(name, before)
		element, hasEnd := strings.CutSuffix(rest, after)
		if hasStart && hasEnd && element != "" {
			match := b.columns[name]
			match.element = element
			matches = append(matches, match)
		}
	}
	return matches
}

// arrange keeps the matches whose elements are joints, numbers, axes or the elements of a signal, and orders them.
func (b *binder) arrange(key string, matches []column) (chosen selection, _ error) {
	if b.isPerJoint(key) {
		chosen = named(matches, b.jointNamed)
	} else {
		chosen = b.byAxis(key, matches)
	}
	if chosen.columns != nil {
		return chosen, nil
	}
	numbered, err := inNumberOrder(matches)
	if numbered == nil && err == nil && b.isPerJoint(key) && b.contract == nil {
		return named(matches, func(element string) string { return element }), nil
	}
	return selection{columns: numbered}, err
}

func (b *binder) byAxis(key string, matches []column) selection {
	if b.isQuaternion(key) {
		return selection{columns: inOrder(matches, strings.Split(wxyz, "")), hasAxes: true}
	}
	if ordered := inOrder(matches, b.signal(key).GetNames()); ordered != nil {
		return selection{columns: ordered}
	}
	return selection{columns: inOrder(matches, []string{"x", "y", "z"})}
}

func named(matches []column, jointOf func(element string) string) (chosen selection) {
	for _, match := range matches {
		if joint := jointOf(match.element); joint != "" {
			chosen.columns = append(chosen.columns, match)
			chosen.joints = append(chosen.joints, joint)
		}
	}
	return chosen
}

func inNumberOrder(matches []column) ([]column, error) {
	number := func(c column) int {
		value, err := strconv.ParseUint(c.element, 10, 31)
		if err != nil {
			return -1
		}
		return int(value)
	}
	var numbered []column
	for _, match := range matches {
		if number(match) >= 0 {
			numbered = append(numbered, match)
		}
	}
	slices.SortStableFunc(numbered, func(a, b column) int { return cmp.Compare(number(a), number(b)) })
	for i := 1; i < len(numbered); i++ {
		if number(numbered[i]) != number(numbered[i-1])+1 {
			return nil, fmt.Errorf("the numbers go from %s to %s", numbered[i-1].name, numbered[i].name)
		}
	}
	return numbered, nil
}

// inOrder gives nil unless every element has a column.
func inOrder(matches []column, elements []string) (ordered []column) {
	for _, element := range elements {
		at := slices.IndexFunc(matches, func(c column) bool { return strings.EqualFold(c.element, element) })
		if at < 0 {
			return nil
		}
		ordered = append(ordered, matches[at])
	}
	return ordered
}

// factors gives what each value is multiplied by.
func (e *entry) factors(width int) []float64 {
	factors := slices.Repeat([]float64{1}, width)
	for i := range factors {
		if e.scale != nil {
			factors[i] = e.scale[i%len(e.scale)]
		}
		if e.unit == degrees {
			factors[i] *= math.Pi / 180
		}
	}
	return factors
}
