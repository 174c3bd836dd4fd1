package stamp

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

// Rule is one reason to refuse a model. It is plain data, so that a generated Python package can apply it too.
type Rule struct {
	// Facts names the facts that the rule examines. A rule holds if the model has none of them.
	Facts   []string
	Compare Comparison
	Want    []string
	// PerJoint is what JointValues wants, for the joints where it is known.
	PerJoint map[string]float64
	// Exempt is a list that passes without being compared.
	Exempt []string
	// IfNoOther skips the rule when an earlier one is broken, as both would report the same mistake.
	IfNoOther bool
	// Final skips every later rule when this one is broken.
	Final bool

	Kind finding.Kind
	// Field is the contract's field that is at fault. Without one, the finding is placed in the model's file.
	Field string
	// In Message and Hint, ${found} stands for the fact's label, and $$ for a dollar sign.
	// Each Comparison lists the further placeholders that it fills.
	Message, Hint string
}

// placeholders holds the text for each ${name} in a rule's message.
type placeholders map[string]string

func (p placeholders) fill(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return p[name]
	})
}

// message formats a rule's text so that no argument, such as a name from the contract, is read as a placeholder.
func message(format string, args ...string) string {
	escaped := make([]any, len(args))
	for i, arg := range args {
		escaped[i] = strings.ReplaceAll(arg, "$", "$$")
	}
	return fmt.Sprintf(format, escaped...)
}

// check gives a finding for each fact that breaks a rule. path is the model's file.
func (e Expectation) check(rules []Rule, facts []fact, path string) finding.List {
	var findings finding.List
	orders := e.jointOrders(facts)
	for _, rule := range rules {
		if rule.IfNoOther && findings != nil {
			continue
		}
		for _, f := range facts {
			words, broken := rule.examine(f, orders)
			if !broken {
				continue
			}
			findings = append(findings, rule.finding(f, words, path))
			if rule.Final {
				return findings
			}
		}
	}
	return findings
}

func (r Rule) examine(f fact, orders [][]string) (words placeholders, broken bool) {
	if !slices.Contains(r.Facts, f.name) {
		return nil, false
	}
	if r.Exempt != nil && slices.Equal(splitList(f.value), r.Exempt) {
		return nil, false
	}
	words = comparisons[r.Compare](r, f.value, orders)
	return words, words != nil
}

func (r Rule) finding(f fact, words placeholders, path string) *finding.Finding {
	words["found"] = f.label
	refusal := finding.New(r.Kind, r.Field, "%s", words.fill(r.Message)).WithHint(words.fill(r.Hint))
	if r.Field == "" {
		refusal.File = path
	}
	return refusal
}

// jointOrders lists the orders that an exporter's per-joint values may be in, the likeliest first.
func (e Expectation) jointOrders(facts []fact) [][]string {
	orders := [][]string{e.PolicyJoints, e.DrivenJoints}
	for _, f := range facts {
		if slices.Contains(JointNameFacts, f.name) {
			orders = slices.Insert(orders, 0, splitList(f.value))
		}
	}
	return orders
}
