package replay

import (
	"errors"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// maxPublishes is a million a second, at one tick a second.
const maxPublishes = 1_000_000

// run takes one step, and notes whether a guarded controller is stopped after it.
func (p *player) run(step ir.StageID, inputs [][]float64) ([][]float64, error) {
	outputs, err := p.running.Run(step, inputs)
	if reason, stopped := errors.AsType[engine.Stopped](err); stopped {
		p.stopped = string(reason)
		return outputs, nil
	}
	return outputs, err
}

// AsRecorded gives the controller that a trace was recorded with. A simulator may lack what a deployment adds to the
// robot, and guards may have had no torque limit. The start envelope is left out, as it may have been checked on a
// reading that the trace does not hold.
func AsRecorded(controller *lower.Controller, header trace.Header) (*lower.Controller, error) {
	c := controller.Contract
	if !header.MotorSpace {
		c = contract.InSimulator(c, header.Joints)
	}
	if header.Guards && c.Deployment.Guards != nil {
		c = proto.CloneOf(c)
		guards := c.Deployment.Guards
		guards.Start = &pb.Envelope{}
		guards.DriversLimitTorque = guards.DriversLimitTorque || header.TorqueLimit == nil || !*header.TorqueLimit
	}
	if c == controller.Contract {
		return controller, nil
	}
	controller, findings := lower.Lower(c, lower.ForLoops, controller.Features...)
	if findings != nil {
		return nil, findings
	}
	return controller, nil
}

// hintAtTorqueLimit tells of the header's key, if commands differ in a trace with guards that lacks it.
func (p *player) hintAtTorqueLimit() {
	for _, f := range p.report.Findings {
		d, ok := f.Details.(*Difference)
		if ok && d.Joint != "" && d.Input == "" && !d.Output && p.header.Guards && p.header.TorqueLimit == nil {
			f.Hint += `. If the guards limited the torque, the header needs "torque_limit": true`
		}
	}
}

// guardInputs gives what a guarded controller takes after the signals. A trace that lacks the timing was on time.
func (p *player) guardInputs(tick *trace.Tick) (values [][]float64, err error) {
	if !p.header.Guards {
		return nil, nil
	}
	for _, port := range p.Guarded.GuardSignals() {
		value, err := p.perJoint(tick, port.Name)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	for _, key := range []string{ir.StateAge, ir.MissedDeadlines} {
		value := []float64{0}
		if tick.Has(key) {
			if value, err = numbers(tick, 1, key); err != nil {
				return nil, err
			}
		}
		values = append(values, value)
	}
	return values, nil
}

// perJoint reads a value for each joint, in the order of the controller's arrays.
func (p *player) perJoint(tick *trace.Tick, path ...string) ([]float64, error) {
	recorded, err := numbers(tick, len(p.header.Joints), path...)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(p.jointColumns))
	for place, column := range p.jointColumns {
		if column >= 0 {
			values[place] = recorded[column]
		}
	}
	return values, nil
}

// onTime gives the inputs of a publish that has the last tick's signals, and nothing for the guards to object to.
func (p *player) onTime() [][]float64 {
	ports := engine.Inputs(p.Controller, ir.Publish, p.header.Guards)
	given := slices.Clone(p.lastSignals)
	for _, port := range ports[len(given):] {
		given = append(given, make([]float64, port.Shape.Size()))
	}
	return given
}

// takeLastReading repeats a publish between the tick's observe and its act. The command was limited by that reading.
func (p *player) takeLastReading(tick *trace.Tick) (err error) {
	if !p.header.Guards || !tick.Has(trace.LastReadingKey) || p.lastSignals == nil {
		return nil
	}
	given := p.onTime()
	for i, port := range engine.Inputs(p.Controller, ir.Publish, true) {
		if port.Name == ir.StateAge && tick.Has(trace.LastReadingKey, port.Name) {
			given[i], err = numbers(tick, 1, trace.LastReadingKey, port.Name)
		} else if slices.Contains(p.Guarded.Stage(ir.NoteReading).Inputs, port) {
			given[i], err = p.perJoint(tick, trace.LastReadingKey, port.Name)
		}
		if err != nil {
			return err
		}
	}
	_, err = p.run(ir.Publish, given)
	return unlessRefused(err)
}

// unlessRefused passes over a guarded step that had no command to give.
func unlessRefused(err error) error {
	if _, refused := errors.AsType[engine.Refusal](err); refused {
		return nil
	}
	return err
}

// publishSinceLastTick repeats the commands that were sent between two ticks, where a filter remembers them.
func (p *player) publishSinceLastTick(tick *trace.Tick) error {
	if !p.binding.OnRobot || p.Contract.Deployment.PublishEma == 0 || p.lastSignals == nil || p.stopped != "" {
		return nil
	}
	count, err := numbers(tick, 1, trace.PublishesKey)
	if err != nil {
		return err
	}
	if !(count[0] >= 0 && count[0] <= maxPublishes) || count[0] != math.Trunc(count[0]) {
		const notACount = "%s is %g, which is no count of commands"
		return finding.New(finding.Rate, "", notACount, trace.PublishesKey, count[0]).Err()
	}
	publishes := int(count[0])
	if p.header.Guards && tick.Has(trace.LastReadingKey) {
		// takeLastReading makes that one.
		publishes--
	}
	given := p.onTime()
	for i := 0; i < publishes && err == nil; i++ {
		_, err = p.run(ir.Publish, given)
	}
	return err
}

// compareEarlierStop checks a tick that began with the robot stopped. The stop limits its torque by the tick's reading.
func (p *player) compareEarlierStop(tick *trace.Tick) error {
	if tick.Stop == "" {
		return p.compareStop(tick, outsideTrace)
	}
	if _, err := p.run(ir.Stop, nil); unlessRefused(err) != nil {
		return err
	}
	signals, signalsErr := p.signals(tick, p.Program.Observe().Inputs)
	others, othersErr := p.guardInputs(tick)
	// Such a tick need not hold a reading.
	if signalsErr == nil && othersErr == nil {
		if _, err := p.run(ir.Observe, slices.Concat(signals, others)); err != nil {
			return err
		}
	}
	// After a gap, the stop may hold a pose that was read between ticks.
	if missed, _ := tick.Numbers(ir.MissedDeadlines); len(missed) > 0 && missed[0] > 0 {
		p.stopIsKnown = false
	}
	return p.compareStop(tick, outsideTrace)
}

// stopCause says in which step of a tick the guards have seen all that the recorded ones saw.
type stopCause int

const (
	outsideTrace stopCause = iota
	inObserve
	inAct
)

// compareStop checks a tick on which the trace or the controller is stopped.
func (p *player) compareStop(tick *trace.Tick, cause stopCause) error {
	decided := cause != outsideTrace
	if tick.Stop == "" {
		const goesOn = "the trace goes on, but the contract's guards stop the robot: %s"
		return finding.New(finding.Mismatch, "", goesOn, p.stopped).Err()
	}
	if decided && p.stopped == "" {
		f := finding.New(finding.Mismatch, "", "the trace stops (%.200s), but the contract's guards do not", tick.Stop)
		return f.WithHint(`if something else stopped it, the tick needs "` + trace.StopBeforeKey + `": true`).Err()
	}
	// The stop repeats the last pose and command, which a trace holds only if they were those of its own ticks.
	if !p.wasStopped {
		publishes, _ := tick.Numbers(trace.PublishesKey)
		// Guards that had no torque limit did not take the pose of a tick whose observe stopped them either.
		tookPose := p.header.TorqueLimit != nil || cause == inAct
		p.wasStopped = true
		p.stopIsKnown = decided && tookPose && !tick.Reset && slices.Equal(publishes, []float64{0})
	}
	p.report.StoppedTicks++
	if p.report.FirstStop == nil {
		p.report.FirstStop = &Stop{tick.Index, tick.Stop}
	}
	command, err := p.run(ir.Stop, nil)
	if _, nothingToSend := errors.AsType[engine.Refusal](err); nothingToSend {
		p.stopped = tick.Stop
		return nil
	} else if err != nil {
		return err
	}
	guarded := contract.ByName(p.Contract.Deployment.Guards.Joints)
	return p.compareCommand(tick, command, func(channel, joint string) bool {
		return !p.stopIsKnown && (channel == "position" || joint == "" || guarded[joint].Stop == pb.GuardedJoint_GRIP)
	})
}
