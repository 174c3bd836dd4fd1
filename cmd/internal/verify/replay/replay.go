// Package replay recomputes a trace from its signals and its recorded outputs, and compares.
//
// A difference is a term or a channel whose values are not the contract's. A misfit is a finding that ends the replay,
// such as a missing signal. An omission is something that the trace gave no way to compare. A deviation is a harmless
// way in which a loop may depart from its contract, such as a clock that is summed in float32.
//
// A trace that lacks the network's outputs has them recovered from its targets (recovery.go). One that was taken from
// a log at the publish rate has several readings for each tick, of which one is chosen (readings.go).
package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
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
	// ImageTolerance, unless it is nil, takes the place of InputTolerance for image tensors.
	ImageTolerance *float64
	// FirstOnly ends the replay at the first tick that differs.
	FirstOnly bool
	// WithoutPictures ignores the trace's images, which take far longer than the rest.
	WithoutPictures bool
	// WithoutDeviations tolerates none, and so holds the trace to exact clocks.
	WithoutDeviations bool
	// Rewire, unless it is nil, does to a deviation's program what was done to the controller's.
	Rewire func(*lower.Controller)
	// Collect, unless it is nil, is given the inputs, the outputs and the commands in place of their being compared.
	Collect func(Pair)
	// Watch, unless it is nil, is given each tick with the readings that were chosen, the inputs that the controller
	// computed, and the outputs that it went on from. They are valid during the call.
	Watch func(tick *trace.Tick, inputs, outputs map[string][]float64)
	// FollowsTargets has a controller always go on from the outputs that the targets show, if the trace has none.
	FollowsTargets bool
	// KeepsReadings takes each tick's own readings, where the trace has others too.
	KeepsReadings bool

	isVariant bool
	// guess stands for an output that neither the trace nor a network gives, as far as the targets leave it open.
	guess float64
}

// Pair is the recorded and the computed values of one tensor or one channel on a tick. It is valid during the call.
type Pair struct {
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

// Key is where a trace has the values.
func (p Pair) Key() string {
	if p.IsInput {
		return "inputs." + p.Name
	}
	return p.Name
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
	// ImageError is nil too unless image tensors have a tolerance of their own.
	ImageError *float64 `json:"largest_image_error,omitempty"`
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
	// reference that keeps its velocities past its end. DeviationError is how far that puts it from the contract.
	SummedClock    bool    `json:"float32_clock,omitempty"`
	MovingEnd      bool    `json:"moving_past_the_end,omitempty"`
	DeviationError float64 `json:"largest_excused_error,omitempty"`
	// Executor names what ran the contract's own network, if that was run.
	Executor string `json:"-"`
	// OnRobot is true if the deployment layer was applied.
	OnRobot  bool         `json:"deployment_applied"`
	Findings finding.List `json:"-"`
	// Misfit is the finding that ended the replay, if one did.
	Misfit *finding.Finding `json:"-"`
}

// Lack is the misfit as an error, if it is something that the trace lacks. That is no fault of the controller's.
func (r *Report) Lack() error {
	misfit := r.Misfit
	if misfit == nil || misfit.Kind != finding.CouldNotRun {
		return nil
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", misfit.Position, misfit.Message, misfit.Hint), ": "))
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

// Ticks gives the next tick of a trace, or io.EOF.
type Ticks func() (*trace.Tick, error)

// Run replays a trace. An error means that it could not be read or run.
func Run(controller *lower.Controller, header trace.Header, next Ticks, options Options) (_ *Report, err error) {
	controller, err = asRecorded(controller, header, options)
	if err != nil {
		return nil, err
	}
	source, misfit := newSource(controller, header)
	if misfit != nil {
		findings := finding.List{misfit.At(header.Position)}
		return &Report{Findings: findings, Misfit: misfit, Omissions: []string{"any tick"}}, nil
	}
	report := &Report{Omissions: []string{}, OnRobot: source.binding.OnRobot}
	p, err := newPlayer(source, options, report)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.running.Close()) }()
	if err := p.playAll(next); err != nil {
		return nil, err
	}
	if report.Misfit == nil {
		if err := p.finish(); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// asRecorded gives the controller with the features that a trace's header states.
func asRecorded(controller *lower.Controller, header trace.Header, options Options) (*lower.Controller, error) {
	controller, err := AsRecorded(controller, header)
	if err != nil || !header.LateChunks || controller.LateChunks {
		return controller, err
	}
	controller, findings := lower.Lower(controller.Contract, lower.ForLoops, lower.WithLateChunks)
	if findings != nil || options.Network != nil {
		return nil, fmt.Errorf("%s: the network ran beside the loop, so its outputs are not those of their tick: "+
			"replay the trace with its own contract, and without --model", header.Position)
	}
	return controller, nil
}
