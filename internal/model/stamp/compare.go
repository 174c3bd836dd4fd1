package stamp

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// Comparison is how a rule tests a fact's value. templates/python/model.py.tmpl has a function of the same name.
type Comparison string

// All but OneOf read the value as a list.
const (
	// OneOf wants one of the rule's values. A rule that has none refuses the fact outright.
	OneOf Comparison = "one_of"
	// StartsWith wants the rule's value as the first item. It fills ${first}.
	StartsWith Comparison = "starts_with"
	// Includes wants each of the rule's values. It fills ${missing} and ${items}.
	Includes Comparison = "includes"
	// SameOrder wants the rule's values in order, with any others between. It fills ${index}, ${got} and ${want}.
	SameOrder Comparison = "same_order"
	// FitsShape wants the rule's extents, or "any" in place of some.
	FitsShape Comparison = "fits_shape"
	// JointCount wants one number, or one for each joint. It fills ${count} and ${joints}.
	JointCount Comparison = "joint_count"
	// JointValues wants the rule's PerJoint. It fills ${joint}, ${got}, ${want}, ${differing} and ${count}.
	JointValues Comparison = "joint_values"
)

// comparisons give nil for a value that passes. orders is the result of jointOrders.
var comparisons = map[Comparison]func(r Rule, value string, orders [][]string) placeholders{
	OneOf:       oneOf,
	StartsWith:  startsWith,
	Includes:    includes,
	SameOrder:   sameOrder,
	FitsShape:   fitsShape,
	JointCount:  jointCount,
	JointValues: jointValues,
}

func oneOf(r Rule, value string, _ [][]string) placeholders {
	if slices.Contains(r.Want, value) {
		return nil
	}
	return placeholders{}
}

func startsWith(r Rule, value string, _ [][]string) placeholders {
	first := splitList(value)[0]
	if first == r.Want[0] {
		return nil
	}
	return placeholders{"first": strconv.Quote(first)}
}

func includes(r Rule, value string, _ [][]string) placeholders {
	items := splitList(value)
	for _, name := range r.Want {
		if !slices.Contains(items, name) {
			return placeholders{"missing": strconv.Quote(name), "items": finding.Some(items, 4)}
		}
	}
	return nil
}

func sameOrder(r Rule, value string, _ [][]string) placeholders {
	// A list that lacks a name is left to a rule with Includes.
	if includes(r, value, nil) != nil {
		return nil
	}
	shared := slices.DeleteFunc(splitList(value), func(name string) bool { return !slices.Contains(r.Want, name) })
	for i, name := range r.Want {
		if shared[i] != name {
			return placeholders{"index": strconv.Itoa(i), "got": strconv.Quote(shared[i]), "want": strconv.Quote(name)}
		}
	}
	return nil
}

func fitsShape(r Rule, value string, _ [][]string) placeholders {
	fits := func(got, want string) bool { return got == anyExtent || got == want }
	if slices.EqualFunc(splitList(value), r.Want, fits) {
		return nil
	}
	return placeholders{}
}

func jointCount(_ Rule, value string, orders [][]string) placeholders {
	numbers, order := perJoint(value, orders)
	if order != nil {
		return nil
	}
	return placeholders{"count": strconv.Itoa(len(numbers)), "joints": strconv.Itoa(len(orders[0]))}
}

func jointValues(r Rule, value string, orders [][]string) placeholders {
	numbers, order := perJoint(value, orders)
	rounding := roundingOf(value, len(orders[0]))
	var differing []int
	for i, joint := range order {
		want, known := r.PerJoint[joint]
		if known && !printsAs(want, numbers[i], rounding) {
			differing = append(differing, i)
		}
	}
	if differing == nil {
		return nil
	}
	first := differing[0]
	return placeholders{
		"joint":     order[first],
		"got":       shorten(numbers[first]),
		"want":      contract.Number(r.PerJoint[order[first]]),
		"differing": strconv.Itoa(len(differing)),
		"count":     strconv.Itoa(len(numbers)),
	}
}

// perJoint gives a list's numbers and the joint of each. The order is nil if none has that many joints.
func perJoint(value string, orders [][]string) (numbers, order []string) {
	numbers = splitList(value)
	if len(numbers) == 1 {
		numbers = slices.Repeat(numbers, len(orders[0]))
	}
	for _, order := range orders {
		if len(order) == len(numbers) {
			return numbers, order
		}
	}
	return numbers, nil
}

// splitList gives at least one item. Exporters write JSON, or items joined by commas.
func splitList(text string) []string {
	text = strings.TrimSpace(text)
	var items []string
	if json.Unmarshal([]byte(text), &items) == nil && len(items) > 0 {
		return items
	}
	items = strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.Trim(item, "[]()'\" \r\n\t")
	}
	return items
}

var fixedPoint = regexp.MustCompile(`^-?\d+\.(\d{3,})$`)

// roundingOf gives the most by which an exporter has rounded the numbers in a text.
// BeyondMimic and mjlab join a list with bare commas, and give each number three decimals.
// They print a lone number in full, as Holosoma does all of its JSON.
func roundingOf(text string, joints int) float64 {
	items := strings.Split(strings.TrimSpace(text), ",")
	if len(items) == 1 && joints > 1 {
		return 0
	}
	decimals := 0
	for i, item := range items {
		match := fixedPoint.FindStringSubmatch(item)
		if match == nil || i > 0 && len(match[1]) != decimals {
			return 0
		}
		decimals = len(match[1])
	}
	return 0.5 * math.Pow10(-decimals)
}

// printsAs reports whether a value is within the rounding of a printed one, plus what float32 loses.
func printsAs(value float64, text string, rounding float64) bool {
	printed, err := strconv.ParseFloat(text, 64)
	const relative = 1e-6
	return err == nil && math.Abs(value-printed) <= rounding+relative*math.Abs(value)
}
