package explain

import (
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// behindNetwork lists what to try for a log without inputs, whose outputs or targets are wrong. It has no columns to
// trace, so the search tries the usual causes that have no size, and looks for the sizes under which the network gives
// what the log has.
var behindNetwork = []func(*fitter){
	(*fitter).unmappedJoints, (*fitter).oneActionScale, (*fitter).linesBehindNetwork,
	(*fitter).movedTerms, (*fitter).usualLags,
}

// oneActionScale fits a factor for all joints. Readings that were chosen under the wrong one leave no exact line.
func (f *fitter) oneActionScale() {
	action := f.contract().Action
	if !f.hasReadings && !f.isPartial || action.Semantics != pb.Action_RAW || !f.wants(finding.ActionScale) {
		return
	}
	first := action.Joints[0].GetScale()
	joints := &group{channel: "position", labels: contract.Names(action.Joints)}
	scaled := func(scale, _ float64) candidate {
		own := kindLines{kind: finding.ActionScale}
		own.lines = slices.Repeat([]origin.Line{{Slope: scale / first}}, len(action.Joints))
		change := editTargets(joints, own, make([]float64, len(own.lines)), false)
		return edit(own.kind, 1, change, "%s", f.wordScales(joints.labels, own.lines))
	}
	f.offerPlainest(scaled, f.refine(f.results(), scaled, [2]float64{0.99 * first}, [2]float64{1e-3 * first}))
	f.markPromising()
}

func (f *fitter) markPromising() {
	for i := range f.found {
		f.found[i].isPromising = true
	}
}

// movedTerms tries each term in each other place. The catalogue has the moves by one place.
func (f *fitter) movedTerms() {
	const mostTerms = 10
	for i, input := range f.contract().Inputs {
		count := len(input.Terms)
		for move := 0; move < count*count && count <= mostTerms && f.wants(finding.TermOrder); move++ {
			if from, to := move/count, move%count; from > to+1 || to > from+1 {
				f.offerTermOrder(i, slices.Insert(slices.Delete(ir.Span(0, count), from, from+1), to, from))
			}
		}
	}
}

func (f *fitter) usualLags() {
	for lag := 1; lag <= 3 && f.wants(finding.Delay); lag++ {
		f.lateSignals(lag, faults.Start{})
	}
}

// results lists the wrong groups that follow from the network.
func (f *fitter) results() []*group {
	return slices.DeleteFunc(f.wrongGroups(), func(g *group) bool { return !g.isOutput && !g.isTarget() })
}

// allTerms describes the terms of a controller, without their columns.
func allTerms(controller *lower.Controller) (groups []*group) {
	for i, layout := range controller.Inputs[:len(controller.Contract.Inputs)] {
		for j, term := range layout.Terms {
			labels := lists.Map(ir.Span(0, term.Width), term.Label)
			groups = append(groups, &group{name: term.Name, term: term, input: i, index: j, labels: labels})
		}
	}
	return groups
}

// unmappedJoints tries the usual wrong orders of the joints, in each place where a loop may have them.
func (f *fitter) unmappedJoints() {
	if !f.wants(finding.JointOrder, finding.DoubleMapping) {
		return
	}
	c := f.contract()
	twice, backwards := contract.WrongMaps(c)
	inPolicy := contract.Positions(c.PolicyJoints)
	orders := [][]int{twice, backwards}
	for _, joints := range [][]string{contract.MotorOrder(c), f.header.Joints} {
		isForeign := func(name string) bool { return !slices.Contains(c.PolicyJoints, name) }
		joints = slices.DeleteFunc(slices.Clone(joints), isForeign)
		orders = append(orders, lists.Map(joints, func(name string) int { return inPolicy[name] }))
	}
	isOther := func(g *group) bool { return !slices.Equal(g.labels, c.PolicyJoints) }
	terms := slices.DeleteFunc(allTerms(f.Controller), isOther)
	seen := map[string]bool{}
	for _, order := range slices.CompactFunc(orders, slices.Equal) {
		if len(order) != len(c.PolicyJoints) || slices.IsSorted(order) {
			continue
		}
		moves := wordMoves(order, c.PolicyJoints)
		for _, g := range terms {
			f.jointOrders(g, order, moves, seen)
		}
		if targets := f.wrongTargets(); len(targets) > 0 {
			if inTarget := carried(inverse(order), c.PolicyJoints, targets[0].labels); inTarget != nil {
				f.newMixUp(order, moves).inTarget(targets[0], inTarget)
			}
		}
		f.newMixUp(order, moves).offerEdit("in the measured inputs", func(c *pb.Contract) {
			for _, g := range terms {
				if g.term.Feedback == nil {
					faults.ReorderTerm(g.in(c), g.term, order)
				}
			}
		})
	}
}

// elementKnobs gives one for each element of a term, which serves all of its frames.
func elementKnobs(controller *lower.Controller, g *group, isOffset bool) []knob {
	layout := controller.Inputs[g.input]
	knobs := slices.Repeat([]knob{{input: layout.Name, isOffset: isOffset}}, g.term.Width)
	for _, block := range layout.Blocks {
		for i := 0; block.Term == g.term && i < block.Width; i++ {
			knobs[i].places = append(knobs[i].places, block.Offset+i)
		}
	}
	return knobs
}

// trial is some knobs that may account for an error, and the elements that each stands for.
type trial struct {
	knobs []knob
	// terms has an entry for each of the first knobs, and so has elements, where -1 stands for all of the term's.
	terms    []*group
	elements []int
}

func (t *trial) add(g *group, element int, k knob) {
	t.knobs, t.terms, t.elements = append(t.knobs, k), append(t.terms, g), append(t.elements, element)
}

// trials lists them in rounds, the plainest first: a scale for each term, a scale for each element of one term, and
// offsets.
func (f *fitter) trials() [][]trial {
	const widest = 64
	var whole trial
	var scales, offsets []trial
	for _, g := range allTerms(f.Controller) {
		var each, shifts trial
		all := knob{input: f.contract().Inputs[g.input].Name}
		for i, k := range elementKnobs(f.Controller, g, false) {
			all.places = append(all.places, k.places...)
			each.add(g, i, k)
			k.isOffset = true
			shifts.add(g, i, k)
		}
		whole.add(g, -1, all)
		if g.term.Width > widest {
			continue
		}
		scales = append(scales, each)
		if g.isPose() {
			shifts.knobs = append(shifts.knobs, f.recoveredOffsets()...)
		}
		if g.term.Feedback == nil && (g.isPose() || !g.term.PerJoint) {
			offsets = append(offsets, shifts)
		}
	}
	return [][]trial{{whole}, scales, offsets}
}

// recoveredOffsets are those that another default pose gives to outputs which are recovered from the targets.
func (f *fitter) recoveredOffsets() (knobs []knob) {
	if f.has("outputs") {
		return nil
	}
	for _, column := range contract.ActionColumns(f.contract().Action) {
		knobs = append(knobs, knob{places: []int{column}, isOffset: true})
	}
	for _, g := range allTerms(f.Controller) {
		if g.term.Feedback != nil {
			for _, k := range elementKnobs(f.Controller, g, true) {
				k.skipsResets = true
				knobs = append(knobs, k)
			}
		}
	}
	return knobs
}

// linesBehindNetwork names the scales and offsets that take away most of the error.
func (f *fitter) linesBehindNetwork() {
	const mostSteps, eachStep, inAll, enough = 8, 0.7, 0.5, 1e-3
	if !f.wants(lineKinds...) || len(f.contract().Networks) > 0 || f.contract().Action.Chunk != nil {
		return
	}
	// Readings that were chosen to suit the wrong controller would hide some of the fault.
	r := f.regressionOn(f.ticks[:f.length])
	_, before := r.squares(nil, nil)
	for _, round := range f.trials() {
		isSolved := false
		for _, t := range round {
			found := r.fit(t.knobs, r.bestSigns(t.knobs), mostSteps, eachStep)
			if !(found.squares < inAll*before) {
				continue
			}
			// Other readings may suit the controller that has these lines, and they give the lines more exactly.
			for again := 0; f.hasReadings && again < 4 && found.squares > enough*enough*before; again++ {
				if mended, ok := f.With(t.change(found)); ok {
					chosen := f.chooseReadings(mended, f.ticks[:f.length])
					found = f.regressionOn(chosen).fit(t.knobs, found.values, mostSteps, eachStep)
				}
			}
			for g, lines := range t.lines(found) {
				f.termLines(g, lines)
			}
			f.markPromising()
			isSolved = isSolved || found.squares < enough*before
		}
		if isSolved {
			return
		}
	}
}

// lines yields each of a trial's terms, with the line of each element.
func (t trial) lines(found setting) iter.Seq2[*group, []origin.Line] {
	return func(yield func(*group, []origin.Line) bool) {
		for _, g := range slices.Compact(slices.Clone(t.terms)) {
			lines := make([]origin.Line, len(g.labels))
			for i, element := range t.elements {
				for at := 0; t.terms[i] == g && at < len(lines); at++ {
					if element == at || element < 0 {
						lines[at] = found.line(t.knobs[i], i)
					}
				}
			}
			if !yield(g, lines) {
				return
			}
		}
	}
}

// change puts all of a trial's terms on their lines.
func (t trial) change(found setting) faults.Change {
	found.doubts = make([]float64, len(found.doubts))
	return faults.Change{Edit: func(c *pb.Contract) {
		for g, lines := range t.lines(found) {
			putOnLines(g.in(c), lines)
		}
	}}
}

// regressionOn gives the inputs that the hypothesis computes on some ticks, and the outputs that the log shows.
func (f *fitter) regressionOn(ticks []*trace.Tick) *regression {
	const mostPasses, afterFill = 24, 6
	c := f.contract()
	r := &regression{network: f.network, output: c.Action.Output, recurrent: c.Recurrent}
	known := f.results()[0].columns[0].recorded
	// An offset of the fed-back action does not show in the frames that a reset has filled.
	first := max(min(afterFill, len(ticks)/4), firstWrong(f.results()))
	options := f.replayOptions(f.Fault)
	options.FollowsTargets = true
	options.Watch = func(tick *trace.Tick, inputs, outputs map[string][]float64) {
		// The recurrent state must be carried from the start.
		if tick.Index < first && c.Recurrent == nil || tick.Index >= first+mostPasses {
			return
		}
		p := pass{inputs: map[string][]float64{}, isReset: tick.Reset}
		for _, input := range f.network.Inputs {
			if inputs[input.Name] != nil {
				p.inputs[input.Name] = slices.Clone(inputs[input.Name])
			}
		}
		if tick.Index >= first && !math.IsNaN(known[tick.Index]) {
			p.wanted = slices.Clone(outputs[r.output])
		}
		r.passes = append(r.passes, p)
	}
	f.replay(f.Fault, ticks, options)
	return r
}
