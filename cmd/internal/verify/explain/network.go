package explain

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// networkCheck runs a model on the inputs that a log has, and compares its outputs with the log's.
type networkCheck struct {
	*search
	model *network.Network
	// name is that of one of its networks.
	name string
	// runs are the ticks that have all of that network's inputs, and some of its outputs.
	runs []*trace.Tick
}

// checkNetworks gives a finding for each network of the contract's own model that is not the one which made the log.
// It also says what that has covered.
func (s *search) checkNetworks(a *Answer) (findings finding.List) {
	isRandom := strings.HasPrefix(s.header.Source, trace.VectorsSource)
	if s.options.OwnNetwork == nil || !s.has("inputs") || !s.has("outputs") || isRandom || s.header.LateChunks {
		return nil
	}
	model, err := s.options.OwnNetwork()
	if err != nil {
		s.note("the network was not checked: %s", words.OneLine(err.Error()))
		return nil
	}
	for _, name := range model.Names() {
		check := &networkCheck{search: s, model: model, name: name}
		check.runs = slices.DeleteFunc(slices.Clone(s.ticks), func(tick *trace.Tick) bool { return !check.isRun(tick) })
		if len(check.runs) == 0 {
			continue
		}
		if f := check.finding(); f != nil {
			findings = append(findings, f)
		}
		if s.total == len(s.ticks) {
			what := strings.TrimSpace(replay.TheNetwork + " " + name)
			a.Omissions = slices.DeleteFunc(a.Omissions, func(omission string) bool { return omission == what })
		}
	}
	return findings
}

// own picks the network's from some of the model's tensors.
func (n *networkCheck) own(tensors []onnxfile.Tensor) []onnxfile.Tensor {
	return slices.DeleteFunc(slices.Clone(tensors), func(t onnxfile.Tensor) bool {
		owner, _ := contract.SplitTensorName(n.stated, t.Name)
		return owner != n.name
	})
}

// logged gives a tensor as a tick has it, or nil if it has another size there.
func logged(tick *trace.Tick, section string, t onnxfile.Tensor) []float64 {
	if values, _ := tick.Numbers(section, t.Name); len(values) == t.Size() {
		return values
	}
	return nil
}

func (n *networkCheck) isRun(tick *trace.Tick) bool {
	isLacking := func(t onnxfile.Tensor) bool { return logged(tick, "inputs", t) == nil }
	isLogged := func(t onnxfile.Tensor) bool { return logged(tick, "outputs", t) != nil }
	return tick.Stop == "" && !slices.ContainsFunc(n.own(n.model.Inputs), isLacking) &&
		slices.ContainsFunc(n.own(n.model.Outputs), isLogged)
}

// outputs runs the network on each tick's inputs, after a change to each value.
func (n *networkCheck) outputs(change func(float64) float64) map[string]*tensor {
	tensors := map[string]*tensor{}
	inputs, outputs := n.own(n.model.Inputs), n.own(n.model.Outputs)
	for _, tick := range n.runs {
		for _, input := range inputs {
			values := logged(tick, "inputs", input)
			if input.Integers == nil {
				values = lists.Map(values, change)
			}
			input.Set(values)
		}
		if n.model.Run(n.name) != nil {
			continue
		}
		for _, output := range outputs {
			pair := replay.Pair{Tick: tick, IsOutput: true, Recorded: logged(tick, "outputs", output)}
			pair.Computed = output.Values()
			if pair.Recorded != nil && tensors[output.Name] == nil {
				tensors[output.Name] = newTensor(pair, len(n.ticks))
			}
			if pair.Recorded != nil {
				tensors[output.Name].store(pair)
			}
		}
	}
	return tensors
}

// wrongOutputs allows for the rounding of the logged inputs.
func (n *networkCheck) wrongOutputs() (wrong []*group) {
	tensors := n.outputs(func(v float64) float64 { return v })
	var perturbed map[string]*tensor
	if half := n.halfUnit["inputs"]; half > 0 {
		random := rand.New(rand.NewPCG(1, 2))
		perturbed = n.outputs(func(v float64) float64 { return v + half*float64(2*random.IntN(2)-1) })
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		t, key := tensors[name], key{name: "outputs." + name}
		// Float32's error follows the largest output, whichever element has it.
		largest := 0.0
		for _, c := range t.columns {
			largest = max(largest, largestGap(c.computed, make([]float64, len(c.computed))))
		}
		n.allow(t, n.slackOf(key, t)+origin.RelativeSlack*largest, comparisons{perturbed: perturbed[name]}, true)
		g := wholeGroup(n.asStated.Controller, key, t)
		g.labels = lists.Map(ir.Span(0, len(g.columns)), func(i int) string { return fmt.Sprint("element ", i) })
		if g.judge(nil); g.wrong > 0 {
			wrong = append(wrong, g)
		}
	}
	return wrong
}

func (n *networkCheck) finding() *finding.Finding {
	wrong := n.wrongOutputs()
	if wrong == nil {
		return nil
	}
	e := newEvidence()
	e.gather(wrong, nil, nil)
	message := strings.TrimSpace("the model's network " + n.name)
	message += " does not give the logged outputs from the logged inputs"
	recorded, computed := joined(wrong)
	const slight = 1e-4
	kind := finding.Network
	n.newTracer(wrong[:1]).traceAll(wrong[0].columns[:min(len(wrong[0].columns), 64)])
	switch origins := wordOrigins(wrong[0]); {
	case squaredGap(recorded, computed) < slight*series.MomentsOf(recorded, recorded).XX:
		kind = finding.Precision
		message += ", but comes within 1%, as a network does that was run with fewer bits"
	case origins != "":
		message += ": " + origins
	case n.lacksNormaliser(strings.TrimPrefix(wrong[0].name, "outputs.")):
		kind = finding.Normalization
		message += ". It does once each input has a scale and an offset of its own, so one of the two lacks a normaliser"
	}
	f := n.newFinding(kind, message, e)
	return f.WithHint(n.options.Wording.hint([]string{"evidence: " + e.String()}, "fix: "+networkFixes[kind]))
}

var networkFixes = map[finding.Kind]string{
	finding.Precision:     "run it in float32, or give --tolerance if you chose that precision",
	finding.Normalization: "export the network with its observation normaliser, once, or state that in the contract",
	finding.Network:       advice[finding.Network].fix,
}

// lacksNormaliser reports whether a scale and an offset for each element of the terms take away nearly all of an
// output's error. There must be several values to compare for each of those numbers.
func (n *networkCheck) lacksNormaliser(output string) bool {
	const valuesPerKnob, mostWork, leftOver = 6, 2e7, 1e-3
	controller := n.asStated.Controller
	var knobs []knob
	for _, g := range allTerms(controller) {
		if owner, _ := contract.SplitTensorName(n.stated, n.stated.Inputs[g.input].Name); owner == n.name {
			knobs = slices.Concat(knobs, elementKnobs(controller, g, false), elementKnobs(controller, g, true))
		}
	}
	r := &regression{network: n.model, name: n.name, output: output}
	wanted := valuesPerKnob*len(knobs)/n.model.Output(output).Size() + 1
	work := 0
	for i := range min(wanted, len(n.runs)) {
		tick := n.runs[i*len(n.runs)/min(wanted, len(n.runs))]
		p := pass{inputs: map[string][]float64{}, wanted: logged(tick, "outputs", n.model.Output(output))}
		for _, input := range n.own(n.model.Inputs) {
			p.inputs[input.Name] = logged(tick, "inputs", input)
			work += input.Size() * len(knobs)
		}
		r.passes = append(r.passes, p)
	}
	misses, before := r.squares(nil, nil)
	if len(knobs) == 0 || 2*len(misses) < valuesPerKnob*len(knobs) {
		return false
	}
	// The error falls slowly at first, as a normaliser takes the network far from where it starts.
	return r.fit(knobs, make([]float64, len(knobs)), mostWork/work, 0.995).squares < leftOver*before
}
