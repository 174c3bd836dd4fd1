package replay

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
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
}

func newPlayer(s *source, options Options, report *Report) (*player, error) {
	p := &player{comparison: newComparison(s, options, report)}
	var err error
	if p.deviations, err = startDeviations(s, options); err != nil {
		return nil, err
	}
	p.running, err = engine.Start(options.Via, s.Controller, s.binding)
	return p, err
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
	noValues := report.InputError == nil && report.OutputError == nil && report.CommandError == nil
	if p.options.Collect == nil && (noValues || p.comparedNothing()) {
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
	if err := p.startTick(tick); err != nil {
		return err
	}
	if p.stopped != "" || tick.StopBefore {
		return p.compareEarlierStop(tick)
	}
	inputs, err := p.observe(tick)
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
	return p.act(tick, inputs)
}

// startTick does what the recorded loop did between the last tick and this one.
func (p *player) startTick(tick *trace.Tick) error {
	p.report.Ticks++
	if tick.Reset {
		p.report.Episodes++
		p.episodeTicks = 0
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
	return p.publishSinceLastTick(tick)
}

func (p *player) observe(tick *trace.Tick) (inputs [][]float64, err error) {
	if p.lastSignals, err = p.signals(tick); err != nil {
		return nil, err
	}
	forGuards, err := p.guardInputs(tick)
	if err != nil {
		return nil, err
	}
	inputs, err = p.run(ir.Observe, slices.Concat(p.lastSignals, forGuards))
	if err != nil || p.stopped != "" {
		return nil, err
	}
	if err := p.compareInputs(tick, inputs); err != nil {
		return nil, err
	}
	images, err := p.look(tick)
	return slices.Concat(inputs, images), err
}

func (p *player) act(tick *trace.Tick, inputs [][]float64) error {
	due := p.LateChunks || p.episodeTicks%contract.ReplanTicks(p.Contract) == 0
	p.episodeTicks++
	outputs, err := p.outputs(tick, inputs, due)
	if err != nil {
		return err
	}
	command, err := p.run(ir.Act, outputs)
	switch {
	case err != nil && tick.Stop == "":
		return err
	case err != nil:
		return p.compareStop(tick, outsideTrace)
	case p.stopped != "" || tick.Stop != "":
		return p.compareStop(tick, inAct)
	}
	return p.compareCommand(tick, command, func(_, _ string) bool { return false })
}
