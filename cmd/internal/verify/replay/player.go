package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// player takes a controller through a trace.
type player struct {
	*comparison
	running engine.Engine
	// lastSignals are those of the episode's last tick.
	lastSignals [][]float64
	// stopped is why a guarded controller is stopped, or "".
	stopped string
	// wasStopped tells that the trace has shown this stop.
	wasStopped bool
	// stopIsKnown tells that the trace holds all that the stop's command depends on.
	stopIsKnown bool
	// lost tells that ticks of this episode are missing, so that the controller's state is not known.
	lost         bool
	episodeTicks int64
	sight        sight
	// absent says, for each signal that the tick could do without so far, what to report if it is read.
	absent map[string]error
	// lastExact has the last value of each signal of integers or conditions.
	lastExact map[string][]float64
}

func newPlayer(s *source, options Options, report *Report) (*player, error) {
	p := &player{comparison: newComparison(s, options, report), lastExact: map[string][]float64{}}
	var err error
	if p.deviations, err = startDeviations(s, options); err != nil {
		return nil, err
	}
	if p.running, err = engine.Start(options.Via, s.Controller, s.binding); err != nil {
		return nil, err
	}
	p.drives = p.findDrives()
	return p, nil
}

// playAll goes on to the end of the trace, or to a misfit.
func (p *player) playAll(next Ticks) error {
	for !p.options.FirstOnly || p.ordered == nil {
		tick, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if p.report.Ticks == 0 && p.recovers(tick) && p.model(tick, "") == nil {
			if err := p.deviations.allowAnyOutputs(p.source, p.options); err != nil {
				return err
			}
		}
		p.deviations.play(tick)
		err = p.play(tick)
		if refused, ok := errors.AsType[engine.Refusal](err); ok {
			err = finding.New(finding.Refused, "", "the controller refuses it: %s", refused).Err()
		}
		if misfit, ok := errors.AsType[finding.List](err); ok {
			p.endAt(tick, misfit[0])
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// endAt completes the report of a trace that has a misfit.
func (p *player) endAt(tick *trace.Tick, misfit *finding.Finding) {
	misfit.Position = tick.Position
	misfit.Message = fmt.Sprintf("tick %d: %s", tick.Index, misfit.Message)
	p.report.Misfit = misfit
	p.report.Findings = append(p.findings(), misfit)
	p.report.Omissions = []string{fmt.Sprintf("the ticks from %d on", tick.Index)}
}

// finish completes the report of a trace that has none.
func (p *player) finish() error {
	report, file := p.report, p.header.Position.File
	if report.Ticks == 0 {
		return fmt.Errorf("%s: the trace has a header but no ticks", file)
	}
	noValues := cmp.Or(report.InputError, report.ImageError, report.OutputError, report.CommandError) == nil
	comparedNothing := p.options.Collect == nil && (noValues || p.comparedNothing())
	if comparedNothing && p.recoveredTicks > 0 && !noValues {
		return fmt.Errorf(`%s: no tick has "inputs" or "outputs", so only the network can check the targets: `+
			"give the stamped model in place of the contract", file)
	} else if comparedNothing {
		return fmt.Errorf(`%s: no tick has "inputs" or "target", so there is nothing to compare`, file)
	}
	report.Findings = append(p.findings(), p.timing.findings(p.header)...)
	p.hintAtTorqueLimit()
	report.Gaps = p.gaps()
	report.Omissions = p.omissions()
	p.deviations.describe(report)
	return nil
}

func (p *player) play(tick *trace.Tick) error {
	p.timing.add(tick, p.header.Dt)
	dropped, err := tick.Dropped()
	if err != nil {
		return err
	}
	p.lost = !tick.Reset && (p.lost || dropped > 0)
	if p.lost {
		p.report.Skipped++
		return nil
	}
	p.written = tick
	if tick, err = p.withFullNames(tick); err != nil {
		return err
	}
	if err := p.startTick(tick); err != nil {
		return err
	}
	if p.stopped != "" || tick.StopBefore || strings.Contains(tick.Stop, string(ir.NotReady)) {
		return p.compareEarlierStop(tick)
	}
	if tick, err = p.chooseReadings(tick); err != nil {
		return err
	}
	inputs, due, err := p.observe(tick)
	if err != nil {
		return err
	}
	if err := p.takeLastReading(tick); err != nil {
		return err
	}
	stoppedBeforeAct := tick.Stop != "" && len(tick.Keys("outputs")) == 0
	switch {
	case p.stopped != "" || stoppedBeforeAct && len(tick.Keys("inputs")) == 0:
		return p.compareStop(tick, inObserve)
	case stoppedBeforeAct:
		// It was stopped while its network ran.
		return p.compareStop(tick, outsideTrace)
	}
	return p.act(tick, due, inputs)
}

// startTick does what the recorded loop did between the last tick and this one.
func (p *player) startTick(tick *trace.Tick) error {
	p.report.Ticks++
	if tick.Reset {
		p.report.Episodes++
		p.episodeTicks = 0
		p.sight.startEpisode()
		p.lastSignals = nil
		p.stopped, p.wasStopped = "", false
		if err := p.running.Reset(); err != nil {
			return err
		}
	}
	if p.report.Ticks == 1 {
		if err := misspeltKey(tick); err != nil {
			return err
		}
		if err := p.prime(tick); err != nil {
			return err
		}
	}
	if tick.Reset {
		return p.warmUp(tick)
	}
	return p.publishSinceLastTick(tick)
}

// observe gives the inputs so far, and the networks that are due after Observe.
func (p *player) observe(tick *trace.Tick) (inputs tensors, due []*ir.Network, err error) {
	stage := p.Program.Observe()
	if p.lastSignals, err = p.signals(tick, stage.Inputs); err != nil {
		return nil, nil, err
	}
	forGuards, err := p.guardInputs(tick)
	if err != nil {
		return nil, nil, err
	}
	observed, err := p.run(ir.Observe, slices.Concat(p.lastSignals, forGuards))
	if lacking := p.lackingSignal(tick, err); lacking != nil {
		return nil, nil, lacking
	}
	if err != nil || p.stopped != "" {
		return nil, nil, err
	}
	inputs = tensors{}
	inputs.add(stage, observed)
	if err := p.checkInputNames(tick); err != nil {
		return nil, nil, err
	}
	if due, err = p.dueAfter(tick, stage, inputs); err != nil {
		return nil, nil, err
	}
	images, err := p.look(tick, p.episodeTicks)
	inputs.add(p.Program.Stage(ir.Look), images)
	return inputs, due, err
}

// lackingSignal explains why Observe failed, if it read a signal that the tick lacks.
func (p *player) lackingSignal(tick *trace.Tick, failure error) error {
	reason := p.stopped
	if failure != nil {
		reason = failure.Error()
	}
	for name, lacking := range p.absent {
		if tick.Stop == "" && strings.HasPrefix(reason, "signal "+name+" ") {
			return lacking
		}
	}
	return nil
}

func (p *player) act(tick *trace.Tick, due []*ir.Network, inputs tensors) error {
	outputs, err := p.infer(tick, due, inputs)
	p.episodeTicks++
	switch {
	case err != nil:
		return err
	case p.stopped != "":
		return p.compareStop(tick, inAct)
	case outputs == nil:
		return p.compareStop(tick, outsideTrace)
	case p.recovers(tick):
		return p.actWithoutOutputs(tick, inputs, outputs)
	}
	p.watch(tick, inputs, outputs)
	command, err := p.run(ir.Act, outputs.of(p.Program.Act()))
	switch {
	case err != nil && tick.Stop == "":
		return err
	case err != nil:
		return p.compareStop(tick, outsideTrace)
	case p.stopped != "" || tick.Stop != "":
		return p.compareStop(tick, inAct)
	}
	return p.compareCommand(tick, command, knownThroughout)
}

func (p *player) watch(tick *trace.Tick, inputs, outputs tensors) {
	if p.options.Watch != nil {
		p.options.Watch(tick, inputs, outputs)
	}
}
