package report

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/spatial"
)

// reference gives this tick's frame, as the nearest step had it on an earlier tick.
func (m *meter) reference() (state.Frame, bool) {
	if frame := m.now.Reference; frame != nil {
		m.references[m.age+frame.Step] = *frame
	}
	now, known := m.references[m.age]
	delete(m.references, m.age)
	return now, known
}

func (m *meter) tracking(joints []float64) {
	rootPos, rootQuat := m.now.RootPos, m.now.RootQuat
	m.slip(joints, rootPos, rootQuat)
	wanted, known := m.reference()
	if !known {
		return
	}
	for i := range joints {
		m.add(jointError, joints[i]-wanted.Joints[i])
	}
	m.localErrors(joints, wanted.Joints)
	if rootPos == nil {
		rootPos, wanted.AnchorPos = state.Origin, nil
	}
	poses, anchor := m.body.Poses(joints, rootPos, rootQuat), m.contract.Robot.Anchor
	if poses != nil && anchor != "" {
		m.anchorErrors(wanted, spatial.Pose{
			Pos:  spatial.Vector(poses[slices.Index(m.bodies, anchor)]),
			Quat: spatial.Quaternion(poses[len(poses)-1]),
		})
	}
}

// localErrors measures the bodies' mean distance from the reference's, with both roots in one pose.
func (m *meter) localErrors(joints, wanted []float64) {
	own, theirs := m.body.Poses(joints, state.Origin, state.Level), m.body.Poses(wanted, state.Origin, state.Level)
	if own == nil || theirs == nil || len(m.bodies) < 2 {
		return
	}
	sum := 0.0
	for i := range m.bodies {
		sum += spatial.Distance(own[i], theirs[i])
	}
	m.add(localError, sum/float64(len(m.bodies)-1))
}

// align gives the pose that lays the reference over the robot: a rotation about the vertical, and a shift sideways.
func (m *meter) align(wanted state.Frame, anchor spatial.Pose) *spatial.Pose {
	alignment := &spatial.Pose{Quat: spatial.Identity()}
	if m.contract.Robot.FixedBase || sharesRobotsWorld(m.contract) {
		return alignment
	}
	if wanted.AnchorQuat != nil {
		alignment.Quat = spatial.FromYaw(anchor.Quat.Yaw() - spatial.Quaternion(wanted.AnchorQuat).Yaw())
	}
	if wanted.AnchorPos != nil {
		alignment.Pos = anchor.Pos.Sub(alignment.Apply(spatial.Vector(wanted.AnchorPos)))
		alignment.Pos[2] = 0
	}
	return alignment
}

func (m *meter) anchorErrors(wanted state.Frame, anchor spatial.Pose) {
	if m.alignment == nil {
		m.alignment = m.align(wanted, anchor)
	}
	m.crossSeam(wanted)
	if wanted.AnchorPos != nil {
		aligned := m.alignment.Apply(spatial.Vector(wanted.AnchorPos))
		m.add(globalError, spatial.Distance(anchor.Pos[:], aligned[:]))
	}
	if wanted.AnchorQuat != nil {
		aligned := m.alignment.Quat.Mul(spatial.Quaternion(wanted.AnchorQuat))
		m.add(orientationError, anchor.Quat.Unit().AngleTo(aligned.Unit()))
	}
}

// slip measures how fast each foot moves over the ground, between two ticks on which it touches.
func (m *meter) slip(joints, rootPos, rootQuat []float64) {
	before := m.feet
	m.feet = nil
	feet := m.Tick.Keys("foot_contact")
	if len(feet) == 0 {
		return
	}
	poses := m.body.Poses(joints, rootPos, rootQuat)
	if poses == nil {
		return
	}
	m.feet = map[string][]float64{}
	for _, foot := range feet {
		at := slices.Index(m.bodies, foot)
		if at < 0 || !(m.Number("foot_contact", foot) > 0) {
			continue
		}
		m.feet[foot] = poses[at][:2]
		if before[foot] != nil {
			m.add(slip, spatial.Distance(m.feet[foot], before[foot])/m.header.Dt)
		}
	}
}
