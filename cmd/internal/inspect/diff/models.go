package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// modelDiffer compares the files of two models, apart from their contracts.
type modelDiffer struct {
	old, new *Source
	findings finding.List
	gaps     []Gap
	// network names the one of several that is being compared.
	network string
}

const otherAction = "the same observation gives another action"

func (m *modelDiffer) add(kind finding.Kind, class, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if m.network != "" {
		message = "the network " + m.network + ": " + message
	}
	m.findings = append(m.findings, &finding.Finding{
		Kind:     kind,
		Class:    class,
		Message:  words.OneLine(message),
		Position: finding.Position{File: m.new.Path},
		Old:      &finding.Position{File: m.old.Path},
	})
}

func (m *modelDiffer) compare() error {
	older, newer := m.old, m.new
	if older.Model != nil && newer.Model != nil {
		m.tensors()
		m.metadata()
	}
	m.againstContract(older, newer, InOld)
	m.againstContract(newer, older, InNew)
	switch {
	case older.weightsHash() == newer.weightsHash():
	case older.weightsHash() == "":
		m.gaps = append(m.gaps, Gap{What: "the weights", UnknownIn: InOld, isMild: true})
	case newer.weightsHash() == "":
		m.gaps = append(m.gaps, Gap{What: "the weights", UnknownIn: InNew, isMild: true})
	case older.Model != nil && newer.Model != nil:
		m.graphs()
	case older.Weights != nil && newer.Weights != nil && older.Weights.Tensors != nil && newer.Weights.Tensors != nil:
		return m.safetensors()
	case !older.hasFormatOf(newer):
		m.add(finding.Changed, Behavior, "the models are of different formats, so their weights cannot be compared")
	default:
		m.add(finding.Changed, Behavior, "the weights or the graph differ: %s", otherAction)
		m.gaps = append(m.gaps, Gap{What: "the layers and the single weights of TorchScript", UnknownIn: InBoth})
	}
	return nil
}

// tensors compares the inputs and the outputs. Two whole contracts have done that for those which they state.
func (m *modelDiffer) tensors() {
	if m.old.IsWhole() && m.new.IsWhole() {
		return
	}
	m.tensorList("input", m.old.Model.Inputs(), m.new.Model.Inputs())
	m.tensorList("output", m.old.Model.Outputs(), m.new.Model.Outputs())
}

func (m *modelDiffer) tensorList(role string, older, newer []onnxfile.Tensor) {
	describe := func(t onnxfile.Tensor) string {
		return strings.TrimSuffix(t.Name+" "+stamp.ShapeText(t.Shape)+" of "+t.Type, " of "+onnxfile.Float32Type)
	}
	compare := func(a, b onnxfile.Tensor) {
		if describe(a) != describe(b) {
			m.add(finding.TermSet, Weights, "the model's %s %s becomes %s", role, describe(a), describe(b))
		}
	}
	names := paired(older, newer, onnxfile.Tensor.GetName, compare)
	inOld, inNew := contract.ByName(older), contract.ByName(newer)
	if len(names.removed) == 1 && len(names.added) == 1 {
		compare(inOld[names.removed[0]], inNew[names.added[0]])
	} else if names.any() {
		m.add(finding.TermSet, Weights, "the list of the model's %ss %s", role, unpaired{
			removed: lists.Map(names.removed, func(name string) string { return describe(inOld[name]) }),
			added:   lists.Map(names.added, func(name string) string { return describe(inNew[name]) }),
		})
	}
}

// metadata compares, as text, that of models which hold no contract.
func (m *modelDiffer) metadata() {
	if m.old.Contract != nil || m.new.Contract != nil {
		return
	}
	older, newer := stamp.Entries(m.old.Model), stamp.Entries(m.new.Model)
	for _, key := range slices.Sorted(maps.Keys(newer)) {
		before, isShared := older[key]
		if isShared && before != newer[key] && !strings.HasPrefix(key, stamp.Prefix) {
			m.add(finding.Changed, Behavior, "the metadata %s goes from %.60q to %.60q, and %s",
				key, before, newer[key], unknownEffect)
		}
	}
}

// againstContract holds a model that has no contract to the other side's, as stamp would.
func (m *modelDiffer) againstContract(model, other *Source, side string) {
	if model.Model == nil || model.Contract != nil || !other.IsWhole() || stamp.BakedAs(model.Model) != nil {
		return
	}
	expected := stamp.Expect(other.Contract.Controller)
	if other.Model == nil {
		for _, f := range expected.CheckTensors(model.Model) {
			m.add(f.Kind, Weights, "%s", strings.Replace(f.Message, "the model", "the "+side+" model", 1))
		}
	}
	for _, f := range expected.CheckMetadata(model.Model) {
		m.add(f.Kind, Behavior, "%s", strings.Replace(f.Message, "the model", "the "+side+" model", 1))
	}
}

// graphs compares two ONNX models whose hashes differ.
func (m *modelDiffer) graphs() {
	older, newer := m.old.Model, m.new.Model
	oldBaked, newBaked := stamp.BakedAs(older), stamp.BakedAs(newer)
	before := len(m.findings)
	switch {
	case (oldBaked == nil) != (newBaked == nil):
		m.add(finding.Changed, Behavior, "only one of the models is baked, so their weights cannot be compared")
	case oldBaked != nil && *oldBaked != *newBaked:
		m.add(finding.Changed, Behavior, "the graph was baked for %s, and is now for %s", oldBaked, newBaked)
	case oldBaked != nil:
		m.add(finding.Changed, Behavior, "the baked graphs differ: the same readings give another command")
		m.gaps = append(m.gaps, Gap{What: "the layers and the single weights of baked models", UnknownIn: InBoth})
	case older.IsJoined() && newer.IsJoined():
		m.joined()
	default:
		m.oneNetwork(older, newer)
	}
	if len(m.findings) == before {
		m.add(finding.Changed, Behavior, "the weights or the graph differ: %s", otherAction)
	}
}

// joined compares the networks of two joined models by name, and sees two that were swapped.
func (m *modelDiffer) joined() {
	// A model that cannot be split has no parts, and then gets the general finding.
	older, _ := m.old.Model.Split()
	newer, _ := m.new.Model.Split()
	paired(older, newer, onnxfile.Part.GetName, func(a, b onnxfile.Part) {
		hasTheseWeights := func(part onnxfile.Part) bool { return part.Model.WeightsHash() == b.Model.WeightsHash() }
		switch at := slices.IndexFunc(older, hasTheseWeights); {
		case hasTheseWeights(a):
		case at >= 0:
			m.add(finding.Changed, Behavior, "%s has the weights that %s had: %s", b.Name, older[at].Name, otherAction)
		default:
			m.network = b.Name
			m.oneNetwork(a.Model, b.Model)
			m.network = ""
		}
	})
}

// safetensors compares two files of that format, tensor by tensor.
func (m *modelDiffer) safetensors() error {
	oldDigests, oldErr := m.old.Weights.Digests()
	newDigests, newErr := m.new.Weights.Digests()
	var reshaped, changed []string
	shared := 0
	names := paired(m.old.Weights.Tensors, m.new.Weights.Tensors, weights.Tensor.GetName, func(a, b weights.Tensor) {
		shared++
		if a.Type != b.Type || !slices.Equal(a.Shape, b.Shape) {
			reshaped = append(reshaped, fmt.Sprint(b.Name, " from ", a.Type, a.Shape, " to ", b.Type, b.Shape))
		} else if oldDigests[a.Name] != newDigests[b.Name] {
			changed = append(changed, b.Name)
		}
	})
	if names.any() {
		m.add(finding.Changed, Behavior, "the list of weights %s", names)
	}
	if reshaped != nil {
		m.add(finding.Changed, Behavior, "weights change their shape or type: %s", few(reshaped))
	}
	if changed != nil {
		m.add(
			finding.Changed,
			Behavior,
			"%d of %d weights change, so %s: %s",
			len(changed),
			shared,
			otherAction,
			few(changed),
		)
	}
	if !names.any() && reshaped == nil && changed == nil {
		m.add(finding.Changed, Behavior, "every tensor is the same, but the file's header differs, and %s", unknownEffect)
	}
	return cmp.Or(oldErr, newErr)
}
