package explain

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// outcome is how a controller compares with the log's first ticks.
type outcome struct {
	tensors map[key]*tensor
	groups  []*group
	misfit  *finding.Finding
	// omissions is what the replay did not compare, and skipped counts the ticks among that.
	omissions []string
	skipped   int
	// cost is 0 if they agree. It is less for an error that is more orderly, so that mending one of two faults in a
	// term shows.
	cost  float64
	wrong int
	// chosen has the ticks with the readings that suit the controller, if the log has several for each.
	chosen []*trace.Tick
	// These are the largest medianSquares of its tensors, if the search allows for missing readings.
	medianMiss, medianNoise float64
	// isTraced tells that the wrong columns have their origins.
	isTraced bool
}

type key struct {
	name    string
	isInput bool
}

const misfitCost = 1000

// replayOptions are those under which the search replays a controller.
func (s *search) replayOptions(fault faults.Fault) replay.Options {
	options := s.options.forReplay()
	options.WithoutPictures = s.withoutPictures
	options.WithoutDeviations = !s.withDeviations
	options.FollowsTargets = s.isPartial
	options.KeepsReadings = true
	options.Rewire = fault.Rewire
	options.Collect = func(replay.Pair) {}
	return options
}

// replay counts its work.
func (s *search) replay(fault faults.Fault, ticks []*trace.Tick, options replay.Options) *replay.Report {
	header := s.header
	header.Dt = contract.Float(contract.Dt(fault.Controller.Contract))
	work := len(ticks)
	if s.network != nil {
		work *= networkCost
	}
	if s.hasReadings && !options.KeepsReadings {
		work *= readingsCost
	}
	work += ticksPerLowering
	if s.withDeviations {
		work *= deviationsCost
	}
	s.work += work
	report, err := replay.Run(fault.Controller, header, trace.Each(ticks), options)
	if err != nil {
		return &replay.Report{Misfit: finding.New(finding.CouldNotRun, "", "%v", err)}
	}
	return report
}

// collect replays ticks with their own readings, and gives an outcome that is yet to be judged.
func (s *search) collect(fault faults.Fault, ticks []*trace.Tick, length int) *outcome {
	options := s.replayOptions(fault)
	tensors := map[key]*tensor{}
	options.Collect = func(pair replay.Pair) {
		name := key{pair.Name, pair.IsInput}
		if tensors[name] == nil {
			tensors[name] = newTensor(pair, length)
		}
		tensors[name].store(pair)
	}
	report := s.replay(fault, ticks, options)
	return &outcome{tensors: tensors, misfit: report.Misfit, omissions: report.Omissions, skipped: report.Skipped}
}

// compare replays the log's first ticks.
func (s *search) compare(fault faults.Fault, length int) *outcome {
	if s.hasReadings {
		return s.compareOn(fault, s.chooseReadings(fault, s.ticks[:length]))
	}
	return s.compareOn(fault, s.ticks[:length])
}

// compareOn replays the log's first ticks, with the readings that they have.
func (s *search) compareOn(fault faults.Fault, chosen []*trace.Tick) *outcome {
	controller, length := fault.Controller, len(chosen)
	ticks, lacking := s.atSteps(chosen, controller.Steps)
	o := s.collect(fault, ticks, length)
	o.chosen = chosen
	if o.misfit != nil {
		o.cost = misfitCost
		return o
	}
	tensorsOn := func(others []*trace.Tick) map[key]*tensor {
		if others == nil {
			return nil
		}
		others, _ = s.atSteps(others, controller.Steps)
		return s.collect(fault, others, length).tensors
	}
	perturbed, otherwise := tensorsOn(s.perturbedLike(chosen)), tensorsOn(s.withOtherStandIns(chosen))
	var next map[key]*tensor
	if s.mostMiss > 0 {
		next = tensorsOn(lists.Map(chosen, withNextReadings))
	}
	var afterPast map[key]*tensor
	if s.isPartial {
		const networkRuns = 37
		past := networkRuns * int(contract.ReplanTicks(controller.Contract))
		afterPast = s.collect(fault, afterAnotherPast(ticks, past), length).tensors
	}
	o.arrange(controller)
	for name, t := range o.tensors {
		// Under a limit on acceleration, an error grows or dies by chance, so one joint tells little of its own.
		// Nor does it behind a network, which mixes the errors of all its inputs.
		pooled := controller.Contract.Action.AccelLimit > 0 || s.network != nil
		others := comparisons{perturbed: perturbed[name], afterPast: afterPast[name], otherwise: otherwise[name]}
		// One wild tick must not excuse an error of its size on all the others.
		if next[name] != nil {
			miss, noise := t.medianSquares(next[name])
			o.medianMiss, o.medianNoise = max(o.medianMiss, miss), max(o.medianNoise, noise)
			if miss <= min(noise, s.mostMiss) {
				others.next = next[name]
			}
		}
		s.allow(t, s.slackOf(name, t), others, pooled)
		if t.recorded != t.computed {
			o.cost += 2
			o.wrong += length
		}
	}
	for _, g := range o.groups {
		g.judge(lacking)
		o.cost += g.cost
		o.wrong += g.wrong
	}
	return o
}

// slackOf gives the error that a tensor's tolerance and its own rounding account for.
func (s *search) slackOf(name key, t *tensor) float64 {
	switch {
	case name.isInput:
		return s.options.InputTolerance + max(s.halfUnit["inputs"], s.halfUnit[trace.SamplesKey])
	case t.isOutput:
		return s.options.OutputTolerance + s.halfUnit["outputs"]
	}
	return s.options.CommandTolerance + s.halfUnit[name.name]
}

// squares sums those of the errors.
func (o *outcome) squares() float64 { return squaredGap(joined(o.groups)) }

func (o *outcome) wrongGroups() []*group {
	return slices.DeleteFunc(slices.Clone(o.groups), func(g *group) bool { return g.wrong == 0 })
}

func (o *outcome) wrongColumns() (count int) {
	for _, g := range o.groups {
		for _, c := range g.columns {
			count += min(1, c.wrong)
		}
	}
	return count
}

// compared counts values.
func (o *outcome) compared() (count int) {
	for _, g := range o.groups {
		count += g.compared
	}
	return count
}

// isHollow reports whether so much was forgotten that the outcome proves nothing of the targets or the outputs.
func (o *outcome) isHollow() bool {
	return !slices.ContainsFunc(o.groups, func(g *group) bool {
		return (g.isTarget() || g.isOutput) && 4*g.compared > len(g.columns)*len(o.chosen)
	})
}
