// Package replay recomputes a trace from its signals and its recorded outputs, and compares.
package replay

import (
	"errors"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/engine"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/trace"
)

// Options says how to replay.
type Options struct {
	// Via names the engine.
	Via string
	// InputTolerance and CommandTolerance are absolute.
	InputTolerance, CommandTolerance float64
	// FirstOnly ends the replay at the first tick that differs.
	FirstOnly bool
}

// Defaults returns the usual options.
func Defaults() Options {
	return Options{Via: engine.Interpreter, InputTolerance: 1e-5, CommandTolerance: 1e-4}
}

// Report is the outcome of a replay.
type Report struct {
	Ticks    int `json:"ticks"`
	Episodes int `json:"episodes"`
	// The largest errors are nil if the trace holds nothing of the sort.
	InputError   *float64 `json:"largest_input_error"`
	CommandError *float64 `json:"largest_command_error"`
	// Gaps lists what the contract computes and the trace holds on few ticks or none.
	Gaps []Gap `json:"not_compared,omitempty"`
	// OnRobot is true if the deployment layer was applied.
	OnRobot  bool         `json:"deployment_applied"`
	Findings finding.List `json:"-"`
}

// Gap is a key of a trace that is not on every tick.
type Gap struct {
	Key   string `json:"key"`
	Ticks int    `json:"ticks_compared"`
}

// Run replays the ticks that next gives, until io.EOF. An error means that it could not be read or run.
func Run(controller *lower.Controller, header trace.Header, next func() (*trace.Tick, error), options Options) (_ *Report, err error) {
	report := &Report{}
	source, refusal := newSource(controller, header)
	if refusal != nil {
		report.Findings = finding.List{refusal.At(header.Position)}
		return report, nil
	}
	running, err := engine.Start(options.Via, controller, source.binding)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, running.Close()) }()
	report.OnRobot = source.binding.OnRobot
	c := newComparison(source, options, report)
	for !options.FirstOnly || c.ordered == nil {
		tick, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		// A trace that does not fit the contract at all ends the replay with one finding.
		err = step(running, c, tick)
		if refused, ok := errors.AsType[engine.Refusal](err); ok {
			err = finding.New("refused", "", "the controller refuses it: %s", refused).Err()
		}
		if misfit, ok := errors.AsType[finding.List](err); ok {
			f := misfit[0]
			f.Position, f.Message = tick.Position, fmt.Sprintf("tick %d: %s", tick.Index, f.Message)
			report.Findings = append(c.findings(), f)
			return report, nil
		} else if err != nil {
			return nil, err
		}
	}
	if report.Ticks == 0 {
		return nil, fmt.Errorf("%s: the trace has a header but no ticks", header.Position.File)
	}
	if report.InputError == nil && report.CommandError == nil {
		return nil, fmt.Errorf(`%s: no tick has "inputs" or "target", so there is nothing to compare`, header.Position.File)
	}
	report.Findings, report.Gaps = append(c.findings(), c.pace.findings(header)...), c.gaps()
	return report, nil
}

func step(running engine.Engine, c *comparison, tick *trace.Tick) error {
	c.report.Ticks++
	c.pace.add(tick, c.header.Dt)
	if tick.Reset {
		c.report.Episodes++
		if err := running.Reset(); err != nil {
			return err
		}
	}
	if c.report.Ticks == 1 {
		if err := misspeltKey(tick); err != nil {
			return err
		}
	}
	signals, err := c.signals(tick)
	if err != nil {
		return err
	}
	inputs, err := running.Run(ir.Observe, signals)
	if err != nil {
		return err
	}
	if err := c.compareInputs(tick, inputs); err != nil {
		return err
	}
	outputs, err := c.outputs(tick)
	if err != nil {
		return err
	}
	command, err := running.Run(ir.Act, outputs)
	if err != nil {
		return err
	}
	return c.compareCommand(tick, command)
}
