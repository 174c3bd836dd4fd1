// Package replay recomputes a trace from its signals and its recorded outputs, and compares.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
)

// Options says how to replay.
type Options struct {
	// Via names the engine.
	Via string
	// Network, if there is one, must give the recorded outputs.
	Network *network.Network
	// OwnNetwork is nil unless the contract is a model. It gives that model's network, which must then give the outputs
	// of each tick that has no inputs. It is called on each of those.
	OwnNetwork func() (*network.Network, error)
	// The tolerances are absolute.
	InputTolerance, OutputTolerance, CommandTolerance float64
	// FirstOnly ends the replay at the first tick that differs.
	FirstOnly bool
	// WithoutPictures ignores the trace's, which take far longer than the rest.
	WithoutPictures bool
	// WithoutRivals holds the trace to the controller alone, and so to exact clocks.
	WithoutRivals bool
	// Rewire, unless it is nil, does to a rival's program what was done to the controller's.
	Rewire func(*lower.Controller)
	// Watch, unless it is nil, is given the inputs, the outputs and the commands in place of their being compared.
	Watch func(Sight)

	isVariant bool
}

// Sight is one tensor or one channel of a tick. It is valid during the call.
type Sight struct {
	Tick *trace.Tick
	// Name is an input's, or else the trace's key of an output or a channel.
	Name              string
	IsInput, IsOutput bool
	// Joints names the elements of a per-joint channel.
	Joints []string
	// Recorded is NaN where it says nothing. An input's may be of another length than Computed.
	Recorded, Computed []float64

	// ignored marks the elements of a channel that are not compared.
	ignored []bool
}

// Key is where a trace has the sight.
func (s Sight) Key() string {
	if s.IsInput {
		return "inputs." + s.Name
	}
	return s.Name
}

// Defaults returns the usual options.
func Defaults() Options {
	return Options{Via: engine.Interpreter, InputTolerance: 1e-5, OutputTolerance: 1e-4, CommandTolerance: 1e-4}
}

// Report is the outcome of a replay.
type Report struct {
	Ticks    int `json:"ticks"`
	Episodes int `json:"episodes"`
	// The largest errors are nil if the trace holds nothing of the sort.
	InputError   *float64 `json:"largest_input_error"`
	OutputError  *float64 `json:"largest_output_error,omitempty"`
	CommandError *float64 `json:"largest_command_error"`
	// Skipped counts further ticks, which follow a gap in their episode.
	Skipped int `json:"ticks_after_a_gap,omitempty"`
	// StoppedTicks counts those on which a guarded robot was stopped.
	StoppedTicks int   `json:"stopped_ticks,omitempty"`
	FirstStop    *Stop `json:"first_stop,omitempty"`
	// Gaps lists what the contract computes and the trace holds on few ticks or none.
	Gaps []Gap `json:"not_compared,omitempty"`
	// Omissions words all that was not compared.
	Omissions []string `json:"omissions"`
	// SummedClock tells that the trace agrees only with clocks that are kept in float32, and MovingEnd only with a
	// reference that keeps its velocities past its end. RivalError is how far that puts it from the contract.
	SummedClock bool    `json:"float32_clock,omitempty"`
	MovingEnd   bool    `json:"moving_past_the_end,omitempty"`
	RivalError  float64 `json:"largest_excused_error,omitempty"`
	// Executor names what ran the contract's own network, if that was run.
	Executor string `json:"-"`
	// OnRobot is true if the deployment layer was applied.
	OnRobot  bool         `json:"deployment_applied"`
	Findings finding.List `json:"-"`
	// Misfit is the finding that ended the replay, if one did.
	Misfit *finding.Finding `json:"-"`
}

// Stop is when and why a robot was stopped.
type Stop struct {
	Tick   int    `json:"tick"`
	Reason string `json:"reason"`
}

// Gap is a key of a trace that is not on every tick.
type Gap struct {
	Key   string `json:"key"`
	Ticks int    `json:"ticks_compared"`
}

// Run replays the ticks that next gives, until io.EOF. An error means that it could not be read or run.
func Run(controller *lower.Controller, header trace.Header, next func() (*trace.Tick, error), options Options) (_ *Report, err error) {
	report := &Report{Omissions: []string{}}
	if controller, err = AsGuarded(controller, header); err != nil {
		return nil, err
	}
	if header.LateChunks && !controller.LateChunks {
		var findings finding.List
		if controller, findings = lower.Lower(controller.Contract, lower.ForLoops, lower.WithLateChunks); findings != nil || options.Network != nil {
			return nil, fmt.Errorf("%s: the network ran beside the loop, so its outputs are not those of their tick: replay the trace with its own contract, and without --model", header.Position)
		}
	}
	source, refusal := newSource(controller, header)
	if refusal != nil {
		report.Findings, report.Misfit = finding.List{refusal.At(header.Position)}, refusal
		report.Omissions = []string{"any tick"}
		return report, nil
	}
	c, err := newPlayer(source, options, report)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.running.Close()) }()
	report.OnRobot = source.binding.OnRobot
	for !options.FirstOnly || c.ordered == nil {
		tick, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		// A trace that does not fit the contract at all ends the replay with one finding.
		c.rivals.play(tick)
		err = c.play(tick)
		if refused, ok := errors.AsType[engine.Refusal](err); ok {
			err = finding.New(finding.Refused, "", "the controller refuses it: %s", refused).Err()
		}
		if misfit, ok := errors.AsType[finding.List](err); ok {
			f := misfit[0]
			f.Position, f.Message = tick.Position, fmt.Sprintf("tick %d: %s", tick.Index, f.Message)
			report.Findings, report.Misfit = append(c.findings(), f), f
			report.Omissions = []string{fmt.Sprintf("the ticks from %d on", tick.Index)}
			return report, nil
		} else if err != nil {
			return nil, err
		}
	}
	if report.Ticks == 0 {
		return nil, fmt.Errorf("%s: the trace has a header but no ticks", header.Position.File)
	}
	if options.Watch == nil && (c.comparedNothing() || cmp.Or(report.InputError, report.OutputError, report.CommandError) == nil) {
		return nil, fmt.Errorf(`%s: no tick has "inputs" or "target", so there is nothing to compare`, header.Position.File)
	}
	report.Findings, report.Gaps = append(c.findings(), c.pace.findings(header)...), c.gaps()
	c.hintAtTorqueLimit()
	report.Omissions = c.omissions()
	c.rivals.describe(report)
	return report, nil
}

// player takes a controller through a trace.
type player struct {
	*comparison
	running engine.Engine
	// lastSignals are those of the episode's last tick, and stopped is why a guarded controller is.
	lastSignals [][]float64
	stopped     string
	// wasStopped tells that the trace has shown this stop, and stopIsKnown that it holds all that the command depends on.
	wasStopped, stopIsKnown bool
	// lost tells that ticks of this episode are missing, so that the controller's state is not known.
	lost         bool
	episodeTicks int64
}

func newPlayer(s *source, options Options, report *Report) (*player, error) {
	p := &player{comparison: newComparison(s, options, report)}
	var err error
	if p.rivals, err = startRivals(s, options); err != nil {
		return nil, err
	}
	p.running, err = engine.Start(options.Via, s.Controller, s.binding)
	return p, err
}

func (p *player) play(tick *trace.Tick) error {
	p.pace.add(tick, p.header.Dt)
	dropped, err := tick.Dropped()
	if err != nil {
		return err
	}
	p.lost = !tick.Reset && (p.lost || dropped > 0)
	if p.lost {
		p.report.Skipped++
		return nil
	}
	p.report.Ticks++
	if tick.Reset {
		p.report.Episodes++
		p.episodeTicks = 0
		p.lastSignals, p.stopped, p.wasStopped = nil, "", false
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
	if err := p.publishSinceLastTick(tick); err != nil {
		return err
	}
	if p.stopped != "" || tick.StopBefore {
		return p.compareEarlierStop(tick)
	}
	inputs, err := p.observe(tick)
	if err == nil {
		err = p.takeLastReading(tick)
	}
	if err != nil {
		return err
	}
	if p.stopped != "" || tick.Stop != "" && len(tick.Keys("outputs"))+len(tick.Keys("inputs")) == 0 {
		return p.compareStop(tick, inObserve)
	}
	if tick.Stop != "" && len(tick.Keys("outputs")) == 0 {
		// It was stopped while its network ran.
		return p.compareStop(tick, outsideTrace)
	}
	due := p.LateChunks || p.episodeTicks%contract.ReplanTicks(p.Contract) == 0
	p.episodeTicks++
	outputs, err := p.outputs(tick, inputs, due)
	if err != nil {
		return err
	}
	command, err := p.run(ir.Act, outputs)
	if err != nil && tick.Stop == "" {
		return err
	} else if err != nil {
		return p.compareStop(tick, outsideTrace)
	} else if p.stopped != "" || tick.Stop != "" {
		return p.compareStop(tick, inAct)
	}
	return p.compareCommand(tick, command, func(_, _ string) bool { return false })
}

func (p *player) observe(tick *trace.Tick) (inputs [][]float64, err error) {
	if p.lastSignals, err = p.signals(tick); err != nil {
		return nil, err
	}
	timing, err := p.guardInputs(tick)
	if err != nil {
		return nil, err
	}
	if inputs, err = p.run(ir.Observe, slices.Concat(p.lastSignals, timing)); err != nil || p.stopped != "" {
		return nil, err
	}
	if err := p.compareInputs(tick, inputs); err != nil {
		return nil, err
	}
	images, err := p.look(tick)
	return slices.Concat(inputs, images), err
}
