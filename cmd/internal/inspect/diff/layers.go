package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/inspect/anatomy"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// oneNetwork compares two graphs whose hashes differ.
func (m *modelDiffer) oneNetwork(oldModel, newModel *onnxfile.Model) {
	older, newer := anatomy.Of(oldModel), anatomy.Of(newModel)
	before := len(m.findings)
	m.layers(older.Layers, newer.Layers)
	changes := compareWeights(older, newer)
	m.normalizer(older.Normalizer, newer.Normalizer, changes.areNone())
	m.operators(older.Operators, newer.Operators)
	m.weights(changes)
	if len(m.findings) == before {
		m.add(finding.Changed, Behavior, "the layers and their weights are the same, but the graph is written otherwise: "+
			"it has other names, constants, attributes or connections. Give --trace to see whether that matters")
	}
}

func (m *modelDiffer) layers(older, newer []string) {
	if slices.Equal(older, newer) {
		return
	}
	// Of a long network, only the stretch that differs is shown.
	const mostShown = 12
	where := ""
	if max(len(older), len(newer)) > mostShown {
		start, oldRest, newRest := withoutSharedEnds(older, newer, func(a, b string) bool { return a == b })
		older, newer, where = oldRest, newRest, fmt.Sprintf("after the first %d, ", start)
	}
	text := func(layers []string) string {
		if len(layers) > mostShown {
			return fmt.Sprintf("%s and %d more", strings.Join(layers[:mostShown], " "), len(layers)-mostShown)
		}
		return cmp.Or(strings.Join(layers, " "), "none")
	}
	m.add(finding.Changed, Behavior, "%sthe layers were %s, and are %s", where, text(older), text(newer))
}

// normalizer compares the statistics that the graphs apply to their inputs.
func (m *modelDiffer) normalizer(older, newer []anatomy.Statistic, sameWeights bool) {
	describe := func(all []anatomy.Statistic) string {
		steps := lists.Map(all, func(s anatomy.Statistic) string { return s.Step + " " + s.Name })
		return fmt.Sprintf("for %s it %s", all[0].Input, some(steps, ", then "))
	}
	effect := "unless the other model has it folded into its first layer, its inputs have another mean and spread"
	if sameWeights {
		effect = "the layers have the same weights, so on one side they get inputs that they were not trained on"
	}
	sameStep := func(a, b anatomy.Statistic) bool { return a.Step == b.Step && a.Fits(b.Weights) }
	switch {
	case older == nil && newer == nil:
	case older == nil:
		m.add(finding.Normalization, Behavior, "a normaliser appears in the graph (%s): %s", describe(newer), effect)
	case newer == nil:
		m.add(finding.Normalization, Behavior, "the graph's normaliser is gone (%s): %s", describe(older), effect)
	case !slices.EqualFunc(older, newer, sameStep):
		m.add(
			finding.Normalization,
			Behavior,
			"the graph has another normaliser: %s, where %s",
			describe(newer),
			describe(older),
		)
	default:
		var changes weightChanges
		for i := range older {
			changes.note(older[i].Weights, newer[i].Weights)
		}
		if changes.changed != nil {
			m.add(finding.Normalization, Behavior, "the statistics of the graph's normaliser change: %s", changes.text())
		}
	}
}

func (m *modelDiffer) operators(older, newer map[string]int) {
	surplus := func(counts, others map[string]int) (operators []string) {
		for _, operator := range slices.Sorted(maps.Keys(counts)) {
			if more := counts[operator] - others[operator]; more > 0 {
				operators = append(operators, fmt.Sprint(more, " ", operator))
			}
		}
		return operators
	}
	if operators := (unpaired{surplus(older, newer), surplus(newer, older)}); operators.any() {
		m.add(finding.Changed, Behavior, "beside its layers, the graph %s", operators)
	}
}

func (m *modelDiffer) weights(changes weightChanges) {
	if changes.areNone() {
		return
	}
	var parts []string
	if changes.changed != nil {
		parts = append(parts, "that change: "+changes.text())
	}
	if changes.same != nil {
		parts = append(parts, "that stay the same: "+few(changes.same))
	}
	if changes.reshaped != nil {
		parts = append(parts, "that change shape: "+few(changes.reshaped))
	}
	if rest := changes.rest; rest.any() {
		parts = append(parts, fmt.Sprintf("without a counterpart: %d old and %d new", len(rest.removed), len(rest.added)))
	}
	if parts != nil {
		m.add(finding.Changed, Behavior, "weight tensors %s", strings.Join(parts, "; "))
	}
}

// weightChanges sorts the tensors of two networks.
type weightChanges struct {
	changed []weightChange
	// same and reshaped hold names.
	same, reshaped []string
	rest           unpaired
}

// weightChange is the length of a tensor's difference, as a share of its old length.
type weightChange struct {
	name  string
	share float64
}

func (c weightChanges) areNone() bool {
	return c.changed == nil && c.reshaped == nil && !c.rest.any() && c.same != nil
}

func (c *weightChanges) note(a, b *anatomy.Weights) {
	if share := a.Change(b); share > 0 {
		c.changed = append(c.changed, weightChange{b.Name, share})
	} else {
		c.same = append(c.same, b.Name)
	}
}

// text lists the largest changes first.
func (c weightChanges) text() string {
	byShare := func(a, b weightChange) int { return cmp.Compare(b.share, a.share) }
	return few(lists.Map(slices.SortedStableFunc(slices.Values(c.changed), byShare), func(change weightChange) string {
		if math.IsInf(change.share, 0) {
			return change.name
		}
		return fmt.Sprintf("%s by %.3g%%", change.name, 100*change.share)
	}))
}

// compareWeights pairs tensors by their places if the layers are the same, as exporters number them. Otherwise it
// goes by their names.
func compareWeights(older, newer *anatomy.Network) (changes weightChanges) {
	if slices.Equal(older.Layers, newer.Layers) &&
		slices.EqualFunc(older.Weights, newer.Weights, (*anatomy.Weights).Fits) {
		for i := range older.Weights {
			changes.note(older.Weights[i], newer.Weights[i])
		}
		return changes
	}
	rest := paired(older.Weights, newer.Weights, (*anatomy.Weights).GetName, func(a, b *anatomy.Weights) {
		if a.Fits(b) {
			changes.note(a, b)
		} else {
			changes.reshaped = append(changes.reshaped, b.Name)
		}
	})
	changes.rest = rest
	return changes
}
