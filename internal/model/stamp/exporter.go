package stamp

import (
	"encoding/json"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// checkOwnMetadata compares a contract with what the model's exporter wrote.
func (e Expectation) checkOwnMetadata(model *onnxfile.Model) finding.List {
	var findings finding.List
	orders := [][]string{e.PolicyJoints, e.DrivenJoints}
	for entry, names := range lists(model, e.JointKeys) {
		if !slices.Equal(names, e.DrivenJoints) {
			findings = append(findings, checkJointOrder(entry.Key, names, e.PolicyJoints)...)
		}
		orders = slices.Insert(orders, 0, names)
	}
	for entry, names := range lists(model, e.AnchorKeys) {
		if e.Anchor != "" && names[0] != e.Anchor {
			findings.Add(finding.Anchor, "", "the model's metadata %q is %q, but the contract's anchor is %q", entry.Key, names[0], e.Anchor)
		}
	}
	for _, quantity := range e.Quantities {
		for entry, numbers := range lists(model, quantity.Keys) {
			key, rounding := entry.Key, roundingOf(entry.Value, len(orders[0]))
			if len(numbers) == 1 {
				numbers = slices.Repeat(numbers, len(orders[0]))
			}
			at := slices.IndexFunc(orders, func(order []string) bool { return len(order) == len(numbers) })
			if at < 0 {
				findings.Add(quantity.Kind, "", "the model's metadata %q has %d values, for %d joints", key, len(numbers), len(orders[0]))
				continue
			}
			var differing []int
			for i, joint := range orders[at] {
				if value, known := quantity.Values[joint]; known && !printsAs(value, numbers[i], rounding) {
					differing = append(differing, i)
				}
			}
			if differing != nil {
				joint := orders[at][differing[0]]
				findings.Add(quantity.Kind, "", "the model's metadata %q gives %.40s for %s, but the contract's %s is %s; %d of %d joints differ",
					key, numbers[differing[0]], joint, quantity.Name, contract.Number(quantity.Values[joint]), len(differing), len(numbers))
			}
		}
	}
	return findings
}

// checkJointOrder allows an exporter to list the whole robot where the policy has some of its joints.
func checkJointOrder(key string, exported, policy []string) finding.List {
	var findings finding.List
	inPolicy := contract.Positions(policy)
	shared := slices.DeleteFunc(slices.Clone(exported), func(name string) bool { _, ok := inPolicy[name]; return !ok })
	for i, name := range policy {
		if !slices.Contains(shared, name) {
			findings.Add(finding.JointOrder, "", "the model's metadata %q lacks the contract's joint %q", key, name).WithHint("it lists " + finding.Some(exported, 4))
			break
		} else if len(shared) >= len(policy) && shared[i] != name {
			findings.Add(finding.JointOrder, "", "joint %d is %q in the model's metadata %q, but %q in the contract", i, shared[i], key, name)
			break
		}
	}
	return findings
}

// lists yields those of the keys that have a value, each split into its items. Exporters
// write JSON, or items joined by commas.
func lists(model *onnxfile.Model, keys []string) iter.Seq2[onnxfile.Entry, []string] {
	return func(yield func(onnxfile.Entry, []string) bool) {
		for _, entry := range model.Metadata {
			text := strings.TrimSpace(entry.Value)
			if !slices.Contains(keys, strings.ToLower(entry.Key)) || slices.Contains([]string{"", "null", "None", "[]"}, text) {
				continue
			}
			var items []string
			if json.Unmarshal([]byte(text), &items) != nil || len(items) == 0 {
				items = strings.Split(text, ",")
				for i, item := range items {
					items[i] = strings.Trim(item, "[]()'\" \r\n\t")
				}
			}
			if !yield(entry, items) {
				return
			}
		}
	}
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
