package sim

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
)

// Outcome is what happened in a trial, or since the viewer's last reset. Times are in seconds.
type Outcome struct {
	Seconds float64  `json:"seconds"`
	Fell    bool     `json:"fell"`
	FellAt  *float64 `json:"fell_at,omitempty"`
	// NeverStood tells that the robot started on the ground, and did not get up. That counts as a fall.
	NeverStood bool     `json:"never_stood,omitempty"`
	Stopped    bool     `json:"stopped"`
	StoppedAt  *float64 `json:"stopped_at,omitempty"`
	StopReason string   `json:"stop_reason,omitempty"`
	Diverged   bool     `json:"diverged"`

	// The rest ends at a fall or a stop. Distance is the root's straight line over the ground, in metres.
	Distance float64 `json:"distance"`
	// CommandError is the root's velocity less the command, by the command's elements.
	CommandError map[string]*Spread `json:"command_error,omitempty"`
	// The errors from the reference are in rad, degrees and metres.
	JointError       *Spread `json:"joint_error,omitempty"`
	OrientationError *Spread `json:"orientation_error,omitempty"`
	PositionError    *Spread `json:"position_error,omitempty"`
	// Saturation is the share of torques that are at their limit, of all joints and of the worst.
	// It is nil without limits.
	Saturation      *float64 `json:"saturation,omitempty"`
	WorstJoint      string   `json:"worst_joint,omitempty"`
	WorstSaturation float64  `json:"worst_saturation"`
}

// Failed reports whether the robot did not last to the end.
func (o *Outcome) Failed() bool { return o.Fell || o.Stopped || o.Diverged }

// Spread sums up an error.
type Spread struct {
	Mean float64 `json:"mean"`
	RMS  float64 `json:"rms"`

	sum, squares, count float64
}

// with accepts nil, as append does.
func (s *Spread) with(value float64) *Spread {
	s = cmp.Or(s, &Spread{})
	s.sum += value
	s.squares += value * value
	s.count++
	s.Mean, s.RMS = s.sum/s.count, math.Sqrt(s.squares/s.count)
	return s
}

// meter watches the true state of a run, once in each tick.
type meter struct {
	Outcome
	run    *run
	origin spatial.Vector
	// hasStood tells that the robot has been upright, so that it can fall.
	hasStood bool
	// poser is a second copy of the scene, in which the robot takes the pose that it should have.
	poser *mujoco.Physics
	// defaultStature is the root's height above the feet in the default pose.
	defaultStature float64

	ticks     int
	saturated []int
	// awaited has the references that the policy has seen, and whose time has not come. due is the last that has.
	awaited []frame
	due     *frame
	// drift is how far the anchor was from the reference's, sideways, when they were first compared.
	drift *spatial.Vector
}

// frame is a copy of a policy.Reference.
type frame struct {
	step                            int
	jointPos, anchorQuat, anchorPos []float64
	// motors has the place of each of jointPos.
	motors []int
}

func newMeter(r *run) *meter {
	m := &meter{run: r, poser: r.scene.NewPhysics()}
	m.defaultStature = m.statureIn(&frame{})
	return m
}

func (m *meter) close() { m.poser.Close() }

func (m *meter) reset() {
	r := m.run
	*m = meter{run: r, poser: m.poser, defaultStature: m.defaultStature, saturated: make([]int, len(r.motors))}
	m.origin = r.physics.Pose(r.root).Pos
}

func (m *meter) noteStop(reason error) {
	if !m.Stopped {
		m.Stopped, m.StoppedAt, m.StopReason = true, new(m.run.seconds()), reason.Error()
	}
}

func (m *meter) noteDivergence() {
	if !m.Diverged {
		m.Diverged, m.Seconds = true, m.run.seconds()
	}
}

// noteReference keeps what this tick's policy was asked to track, until its time comes.
func (m *meter) noteReference() {
	r := m.run
	reference := r.controller.Reference()
	if reference.JointPos == nil && reference.AnchorQuat == nil || r.controller.Stopped() != nil {
		return
	}
	f := frame{
		step:       r.step,
		jointPos:   widened(reference.JointPos),
		anchorQuat: widened(reference.AnchorQuat),
		anchorPos:  widened(reference.AnchorPos),
	}
	if steps := r.loaded.Steps; len(steps) > 0 {
		f.step += int(steps[0]) * r.stepsPerTick
	}
	if m.due != nil {
		f.motors = m.due.motors
	} else {
		f.motors = lists.Map(reference.Joints, func(name string) int { return slices.Index(r.setup.Joints, name) })
		m.due = &f
	}
	m.awaited = append(m.awaited, f)
	for len(m.awaited) > 0 && m.awaited[0].step <= r.step {
		m.due, m.awaited = &m.awaited[0], m.awaited[1:]
		m.compareWithReference()
	}
}

func (m *meter) compareWithReference() {
	r, f := m.run, m.due
	if m.Failed() {
		return
	}
	for i, position := range f.jointPos {
		m.JointError = m.JointError.with(r.physics.Qpos[r.motors[f.motors[i]].Qpos] - position)
	}
	r.locate()
	anchor := r.physics.Pose(r.anchor)
	if f.anchorQuat != nil {
		m.OrientationError = m.OrientationError.with(
			spatial.Degrees(anchor.Quat.AngleTo(spatial.Quaternion(f.anchorQuat).Unit())),
		)
	}
	if f.anchorPos != nil {
		gap := anchor.Pos.Sub(spatial.Vector(f.anchorPos))
		m.drift = cmp.Or(m.drift, &spatial.Vector{gap[0], gap[1], 0})
		gap = gap.Sub(*m.drift)
		m.PositionError = m.PositionError.with(spatial.Length(gap[:]))
	}
}

func (m *meter) note() {
	r := m.run
	if m.Diverged {
		return
	}
	m.Seconds = r.seconds()
	if !m.Failed() {
		moved := r.physics.Pose(r.root).Pos.Sub(m.origin)
		m.Distance = math.Hypot(moved[0], moved[1])
		m.noteSaturation()
		m.compareWithCommand()
	}
	isDown := !r.contract.Robot.FixedBase && m.isDown()
	if isDown && m.hasStood && !m.Fell {
		m.Fell, m.FellAt = true, new(m.Seconds)
	}
	m.hasStood = m.hasStood || !isDown
}

func (m *meter) noteSaturation() {
	drives := m.run.drives
	m.ticks++
	for i, torque := range drives.torques {
		if health.IsSaturated(torque, drives.strength*drives.motors[i].effort) {
			m.saturated[i]++
		}
	}
}

// compareWithCommand takes the velocity in the axes of the root's heading.
func (m *meter) compareWithCommand() {
	r := m.run
	angular, linear := r.physics.Velocity(r.root)
	linear = spatial.FromYaw(-r.physics.Pose(r.root).Quat.Yaw()).Rotate(linear)
	velocities := [...]float64{linear[0], linear[1], angular[2]}
	for i, wanted := range r.command() {
		name := r.commands.names[i]
		if at := slices.Index(contract.VelocityCommand, name); at >= 0 && !r.contract.Robot.FixedBase {
			if m.CommandError == nil {
				m.CommandError = map[string]*Spread{}
			}
			m.CommandError[name] = m.CommandError[name].with(velocities[at] - wanted)
		}
	}
}

// isDown reports whether the robot has tipped over or collapsed. A tracker may go as low as its reference does.
func (m *meter) isDown() bool {
	r := m.run
	actual, wanted := r.physics.Pose(r.root).Quat, spatial.Identity()
	if m.due != nil && m.due.anchorQuat != nil {
		actual, wanted = r.physics.Pose(r.anchor).Quat, spatial.Quaternion(m.due.anchorQuat)
	}
	if state.Tilt(actual, wanted) > health.FallenTilt {
		return true
	}
	stature := r.physics.Stature(r.root)
	if r.options.FallHeight != nil {
		return stature < *r.options.FallHeight
	}
	isBelow := func(usual float64) bool { return usual > health.LeastHeight && stature < health.FallenShare*usual }
	return isBelow(m.defaultStature) && (m.due == nil || isBelow(m.statureIn(m.due)))
}

// statureIn poses the robot as a frame says. What that leaves out is upright, and in the default pose.
func (m *meter) statureIn(f *frame) float64 {
	r, p := m.run, m.poser
	joints := contract.ByName(r.contract.Robot.Joints)
	for _, motor := range r.motors {
		p.Qpos[motor.Qpos] = *cmp.Or(contract.DefaultPosition(joints[motor.name]), &r.scene.Start[motor.Qpos])
	}
	for i, position := range f.jointPos {
		p.Qpos[r.motors[f.motors[i]].Qpos] = position
	}
	if base := r.scene.Base; base != nil {
		orientation := (*spatial.Quaternion)(p.Qpos[base.Qpos+3:])
		*orientation = spatial.Identity()
		if f.anchorQuat != nil {
			p.Locate()
			*orientation = spatial.Quaternion(f.anchorQuat).Mul(p.Pose(r.anchor).Quat.Conjugate())
		}
	}
	p.Locate()
	return p.Stature(r.root)
}

func (m *meter) finish() *Outcome {
	if !m.hasStood && !m.Diverged {
		m.Fell, m.NeverStood = true, true
	}
	if !limitsTorque(m.run.World) || m.ticks == 0 {
		return &m.Outcome
	}
	total := 0
	for i, count := range m.saturated {
		total += count
		if share := float64(count) / float64(m.ticks); share > m.WorstSaturation {
			m.WorstJoint, m.WorstSaturation = m.run.motors[i].name, share
		}
	}
	m.Saturation = new(float64(total) / float64(m.ticks*len(m.saturated)))
	return &m.Outcome
}
