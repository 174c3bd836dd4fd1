package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// mostListed keeps a finding to a line or two.
const mostListed = 6

func few(items []string) string { return some(items, ", ") }

func some(items []string, separator string) string {
	if len(items) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed-1], separator), len(items)-mostListed+1)
	}
	return strings.Join(items, separator)
}

func number(v float64) string { return strconv.FormatFloat(v+0, 'g', 5, 64) }

// fromTo words two numbers as "old to new".
func fromTo(a, b float64) string {
	from, to := distinctDigits(a, b)
	return from + " to " + to
}

// distinctDigits words two numbers, with as many digits as it takes to tell them apart. NaN stands for an unknown one.
func distinctDigits(a, b float64) (from, to string) {
	text := func(v float64, digits int) string {
		if math.IsNaN(v) {
			return "unknown"
		}
		return strconv.FormatFloat(v+0, 'g', digits, 64)
	}
	for digits := 5; ; digits++ {
		from, to = text(a, digits), text(b, digits)
		if from != to || contract.SameNumber(a, b) || digits > 12 {
			return from, to
		}
	}
}

// times words a positive ratio.
func times(ratio float64, more, less string) string {
	direction := more
	if ratio < 1 {
		direction = less
	}
	if factor := max(ratio, 1/ratio); factor >= 1.5 {
		return fmt.Sprintf("%.3g times %s", factor, direction)
	}
	return fmt.Sprintf("%.2g%% %s", 100*math.Abs(ratio-1), direction)
}

func comesOrGoes(comes bool) string {
	if comes {
		return "now"
	}
	return "no longer"
}

// permutation words how two orders of the same names differ.
func permutation(older, newer []string) string {
	var moved []int
	for i := range older {
		if older[i] != newer[i] {
			moved = append(moved, i)
		}
	}
	if len(moved) == 2 {
		return fmt.Sprintf("%s and %s change places, at %d and %d",
			older[moved[0]], older[moved[1]], moved[0], moved[1])
	}
	first := older[moved[0]]
	return fmt.Sprintf("%d of the %d are in another place, first %s from %d to %d",
		len(moved), len(older), first, moved[0], slices.Index(newer, first))
}

// phrases lists the words of a joint's name, and each two neighbours.
func phrases(name string) []string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' })
	for i := range len(words) - 1 {
		words = append(words, words[i]+"_"+words[i+1])
	}
	return words
}

func countPhrases(names []string) map[string]int {
	counts := map[string]int{}
	for _, name := range names {
		for _, phrase := range phrases(name) {
			counts[phrase]++
		}
	}
	return counts
}

// groupName names some joints by the words that they share and no other has, such as "hip, knee".
func (d *differ) groupName(group []string) string {
	if len(group) == len(d.new.joints) && len(group) > 1 {
		return "every joint"
	}
	var names []string
	inGroup := countPhrases(group)
	used := map[string]bool{}
	for _, name := range group {
		best, most := name, 1
		for _, phrase := range phrases(name) {
			if inGroup[phrase] == d.phrases[phrase] && inGroup[phrase] > most {
				best, most = phrase, inGroup[phrase]
			}
		}
		if !slices.ContainsFunc(phrases(name), func(phrase string) bool { return used[phrase] }) {
			names = append(names, best)
			used[best] = most > 1
		}
	}
	return few(names)
}

func rangeText(r *pb.Range) string {
	if low, high := contract.Bounds(r); !math.IsInf(low, 0) || !math.IsInf(high, 0) {
		return fmt.Sprintf("%.12g..%.12g", low, high)
	}
	return "none"
}

// valuesText words the change of any field, as "old to new".
func valuesText(a, b proto.Message, name string) string {
	return valueText(a, name) + " to " + valueText(b, name)
}

// valueText words any field's value.
func valueText(message proto.Message, name string) string {
	field := contract.Field(message, name)
	one := func(value protoreflect.Value) string {
		switch inner := value.Interface().(type) {
		case protoreflect.EnumNumber:
			return contract.EnumWord(field.Enum(), inner)
		case float64:
			return strconv.FormatFloat(inner, 'g', 12, 64)
		case protoreflect.Message:
			if fraction, ok := inner.Interface().(*pb.Fraction); ok {
				return contract.RatText(contract.Rat(fraction))
			}
			r, _ := inner.Interface().(*pb.Range)
			return rangeText(r)
		}
		return cmp.Or(value.String(), "none")
	}
	switch {
	case field.IsList():
		return "[" + few(lists.Map(contract.Values(message.ProtoReflect(), field), one)) + "]"
	case !message.ProtoReflect().Has(field) && (field.HasPresence() || field.Enum() != nil):
		return "none"
	}
	return one(message.ProtoReflect().Get(field))
}
