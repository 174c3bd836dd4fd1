package replay

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/engine"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/trace"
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

// timing gives what a guarded controller takes after the signals. A trace that lacks it was on time.
func (p *player) timing(tick *trace.Tick) (values [][]float64, err error) {
	for i := 0; p.header.Guards && i < 2 && err == nil; i++ {
		key, value := []string{ir.StateAge, ir.MissedDeadlines}[i], []float64{0}
		if tick.Has(key) {
			value, err = numbers(tick, 1, key)
		}
		values = append(values, value)
	}
	return values, err
}

// publishSinceLastTick repeats the commands that were sent between two ticks, where a filter remembers them.
func (p *player) publishSinceLastTick(tick *trace.Tick) error {
	if !p.binding.OnRobot || p.Contract.Deployment.PublishEma == 0 || p.lastSignals == nil || p.stopped != "" {
		return nil
	}
	count, err := numbers(tick, 1, trace.PublishesKey)
	if err != nil {
		return err
	} else if !(count[0] >= 0 && count[0] <= maxPublishes) || count[0] != math.Trunc(count[0]) {
		return finding.New("rate", "", "%s is %g, which is no count of commands", trace.PublishesKey, count[0]).Err()
	}
	given := p.lastSignals
	if p.header.Guards {
		given = slices.Concat(given, [][]float64{{0}, {0}})
	}
	for i := 0; i < int(count[0]) && err == nil; i++ {
		_, err = p.run(ir.Publish, given)
	}
	return err
}

// compareStop checks a tick on which the trace or the controller is stopped. decided is true if the
// guards have seen all that the recorded ones saw; otherwise the cause may lie outside the trace.
func (p *player) compareStop(tick *trace.Tick, decided bool) error {
	if tick.Stop == "" {
		return finding.New("mismatch", "", "the trace goes on, but the contract's guards stop the robot: %s", p.stopped).Err()
	} else if decided && p.stopped == "" {
		return finding.New("mismatch", "", "the trace stops (%.200s), but the contract's guards do not", tick.Stop).
			WithHint(`if something else stopped it, the tick needs "` + trace.StopBeforeKey + `": true`).Err()
	}
	// The stop repeats the last pose and command, which a trace holds only if they were those of its own ticks.
	if publishes, _ := tick.Numbers(trace.PublishesKey); !p.wasStopped {
		p.wasStopped, p.stopIsKnown = true, decided && !tick.Reset && slices.Equal(publishes, []float64{0})
	}
	if p.report.StoppedTicks++; p.report.FirstStop == nil {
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
