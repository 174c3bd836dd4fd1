package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// meter measures one run.
type meter struct {
	*Report
	header trace.Header
	reader *state.Reader
	health *health.Meter
	// body gives the position of each of bodies, which starts with the root, and then the anchor's orientation.
	body   *state.Skeleton
	bodies []string
	// jointIndex gives each joint's place in the robot, and outputSize the size of the action's tensor.
	jointIndex map[string]int
	outputSize int

	run *Column
	// Fields has the tick and the first error, and now is what that tick says of the robot.
	state.Fields
	now *state.State
	episode
}

// episode is what lasts until a reset.
type episode struct {
	// columns are the run's, and the category's if there is one.
	columns []*Column
	age     int
	stretch
	task
	// alignment takes the reference into the robot's world. It is nil until a tick has both.
	alignment *spatial.Pose
}

// stretch is what is known of the ticks just before, until some are missing.
type stretch struct {
	sent float64
	// targets has the last target, and its last first and second difference.
	targets    [3][]float64
	torque     []float64
	feet       map[string][]float64
	references map[int]state.Frame
	// lastReference is the frame of the last tick that had one.
	lastReference state.Frame
}

func newMeter(r *Report, header trace.Header) (*meter, error) {
	c := r.contract
	m := &meter{
		Report:     r,
		header:     header,
		reader:     state.NewReader(c, header),
		health:     health.New(c, header),
		bodies:     contract.AllBodies(c.Robot),
		jointIndex: contract.Positions(contract.Names(c.Robot.Joints)),
		outputSize: contract.Size(contract.ActionOutput(c).GetShape()),
		run:        newColumn(header.Position.File),
	}
	m.run.course = newCourse(c)
	isRecorded := func(joint *pb.Joint) bool { return slices.Contains(header.Joints, joint.Name) }
	if len(c.Robot.Joints) > 0 && !slices.ContainsFunc(c.Robot.Joints, isRecorded) {
		f := finding.New(finding.TermSet, "", "the trace has none of the contract's joints").At(header.Position)
		return nil, f.WithHint("it has " + finding.Some(header.Joints, 6)).Err()
	}
	var oriented []string
	if c.Robot.Anchor != "" {
		oriented = []string{c.Robot.Anchor}
	}
	m.body = state.NewSkeleton(c, m.bodies, oriented)
	return m, nil
}

func (m *meter) note(format string, args ...any) {
	m.run.Notes = append(m.run.Notes, fmt.Sprintf(format, args...))
}

func (m *meter) fail(format string, args ...any) {
	if m.Err == nil {
		m.Err = fmt.Errorf("%s: %s", m.Tick.Position, fmt.Sprintf(format, args...))
	}
}

// add ignores a value that is not known.
func (m *meter) add(of quantity, value float64) {
	if math.Abs(value) <= math.MaxFloat32 {
		m.run.course.note(of, value)
		for _, column := range m.columns {
			column.tallies[of].add(value)
		}
	}
}

func (m *meter) take(tick *trace.Tick) error {
	if tick.Reset {
		m.endEpisode()
	}
	m.Tick = tick
	if tick.Reset {
		m.startEpisode()
	}
	dropped, err := tick.Dropped()
	if err != nil {
		return err
	}
	m.now, err = m.reader.Read(tick)
	if err != nil && tick.Stop == "" {
		return err
	}
	if tick.Reset || dropped > 0 || tick.Stop != "" {
		m.stretch = stretch{sent: math.NaN(), references: map[int]state.Frame{}}
	}
	if !tick.Reset {
		m.age += dropped
	}
	for _, column := range m.columns {
		column.Ticks++
	}
	m.readOutcome()
	if tick.Stop == "" {
		position := m.now.Positions()
		target := lists.Map(m.now.Joints, func(j state.Joint) float64 { return j.Target })
		m.timing()
		m.actions()
		m.commands(target)
		m.tracking(position)
		m.events(position, target)
	} else if !m.wasStopped && len(m.run.Notes) < MaxNames {
		m.note("stopped on tick %d, and the stop's ticks are left out: %.200s", tick.Index, tick.Stop)
	}
	m.run.course.add(m.now, m.health.Take(m.now), m.health)
	m.age++
	m.wasStopped = tick.Stop != ""
	return m.Err
}

func (m *meter) timing() {
	sampled, sent := m.now.Sampled, m.now.Sent
	m.add(interval, sent-m.sent)
	m.add(latency, sent-sampled)
	m.add(inference, m.now.Inferred-sampled)
	m.sent = sent
}

// actionKey gives the name under which this tick has the action: that of the network which ran, or the bare one.
func (m *meter) actionKey() string {
	for _, tensor := range contract.OutputTensors(m.contract, m.contract.Action.Output) {
		if m.Tick.Has("outputs", tensor) {
			return tensor
		}
	}
	_, bare := contract.SplitTensorName(m.contract, m.contract.Action.Output)
	return bare
}

func (m *meter) actions() {
	stated := m.contract.Action
	values := m.Numbers(m.outputSize, "outputs", m.actionKey())
	columns := contract.ActionColumns(stated)
	rows := max(1, int(stated.Chunk.GetHorizon()))
	if len(stated.Joints) == 0 {
		columns = ir.Span(0, len(values)/rows)
	}
	for row := range slices.Chunk(values, max(1, len(values)/rows)) {
		for _, column := range columns {
			m.add(action, row[column])
		}
	}
}

// change is NaN where the earlier value is not known.
func change(now, before []float64, seconds float64) []float64 {
	rates := slices.Repeat([]float64{math.NaN()}, len(now))
	for i := range before {
		rates[i] = (now[i] - before[i]) / seconds
	}
	return rates
}

func (m *meter) commands(target []float64) {
	dt := m.header.Dt
	torque := lists.Map(m.now.Joints, func(j state.Joint) float64 { return j.Torque })
	torqueRate := change(torque, m.torque, dt)
	speed := change(target, m.targets[0], dt)
	acceleration := change(speed, m.targets[1], dt)
	jerk := change(acceleration, m.targets[2], dt)
	m.targets, m.torque = [3][]float64{target, speed, acceleration}, torque
	for i, joint := range m.contract.Robot.Joints {
		m.add(torqueChange, torqueRate[i])
		if joint.Effort != nil && !math.IsNaN(torque[i]) {
			isSaturated := health.IsSaturated(torque[i], joint.GetEffort())
			m.count(saturated, isSaturated, joint.Name, func(c *Column) map[string]int { return c.saturated })
		}
		if joint.Mode != pb.Joint_POSITION {
			continue
		}
		m.add(targetSpeed, speed[i])
		m.add(targetJerk, jerk[i])
		// A target that was clipped to a limit may have been rounded since.
		const slack = 1e-4
		if low, high := contract.Bounds(joint.Limits); !math.IsInf(high-low, 0) && !math.IsNaN(target[i]) {
			isPast := target[i] < low-slack || target[i] > high+slack
			m.count(pastLimits, isPast, joint.Name, func(c *Column) map[string]int { return c.pastLimits })
		}
	}
}

func (m *meter) count(of quantity, happens bool, name string, names func(*Column) map[string]int) {
	if !happens {
		m.add(of, 0)
		return
	}
	m.add(of, 1)
	for _, column := range m.columns {
		names(column)[name]++
	}
}
