package report

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// skeleton runs the contract's kinematics.
type skeleton struct {
	*lower.Controller
	machine *interp.Machine
	// bodies starts with the root.
	bodies []string
}

// newSkeleton gives nil if the contract does not have the bodies.
func newSkeleton(c *pb.Contract) *skeleton {
	bodies := append([]string{c.Robot.Root}, contract.Names(c.Robot.Bodies)...)
	var oriented []string
	if c.Robot.Anchor != "" {
		oriented = []string{c.Robot.Anchor}
	}
	kinematics, findings := lower.Kinematics(c, &pb.Deployment{}, bodies, oriented)
	if findings != nil {
		return nil
	}
	s := &skeleton{kinematics, interp.New(kinematics.Program), bodies}
	binding, err := kinematics.Bind(lower.Caller{Joints: contract.Names(c.Robot.Joints)})
	if err != nil || s.machine.BindTo(binding) != nil {
		return nil
	}
	return s
}

var origin, level = []float64{0, 0, 0}, []float64{1, 0, 0, 0}

// poses gives each body's position and then the anchor's orientation, or nil if a value is not known.
func (s *skeleton) poses(joints, rootPos, rootQuat []float64) (poses [][]float64) {
	if s == nil || rootPos == nil || rootQuat == nil {
		return nil
	}
	for i, port := range s.Program.Observe().Inputs {
		switch input := s.machine.Observe.Inputs[i]; port.Name {
		case contract.JointPos:
			copy(input, joints)
		case contract.RootPos:
			copy(input, rootPos)
		case contract.RootQuat:
			copy(input, rootQuat)
		}
	}
	if s.machine.Observe.Run() != nil {
		return nil
	}
	for _, output := range s.machine.Observe.Outputs {
		poses = append(poses, slices.Clone(output))
	}
	return poses
}

// reference is one frame. What the trace lacks is nil.
type reference struct{ joints, anchorPos, anchorQuat []float64 }

// wxyz is nil if the order is not stated.
func (m *meter) wxyz(q []float64) []float64 {
	if q == nil || m.header.Quat == "" {
		return nil
	}
	if m.header.Quat == "wxyz" {
		return q
	}
	reordered := spatial.FromXYZW(q)
	return reordered[:]
}

// reference gives this tick's frame, as the nearest step had it on an earlier tick.
func (m *meter) reference() (reference, bool) {
	m.keepNearestFrame()
	now, known := m.references[m.age]
	delete(m.references, m.age)
	return now, known
}

// keepNearestFrame stores the frame of the tick's nearest step, until the tick that it is for.
func (m *meter) keepNearestFrame() {
	steps := m.numbers(0, "ref", "steps")
	if len(steps) == 0 {
		return
	}
	nearest := slices.Min(steps)
	if !(nearest >= 0 && nearest <= contract.MaxTicks) {
		return
	}
	row := func(key string, width int) []float64 {
		if values := m.numbers(len(steps)*width, "ref", key); values != nil {
			return values[slices.Index(steps, nearest)*width:][:width]
		}
		return nil
	}
	m.references[m.age+int(nearest)] = reference{
		joints:     m.inRobotOrder(row("joint_pos", len(m.header.Joints))),
		anchorPos:  row("anchor_pos", 3),
		anchorQuat: m.wxyz(row("anchor_quat", 4)),
	}
}

// rootPose gives nil for what the tick does not tell.
func (m *meter) rootPose() (pos, quat []float64) {
	pos = m.numbers(3, contract.RootPos)
	quat = m.wxyz(m.numbers(4, contract.RootQuat))
	isIMU := func(mount *pb.Mount) bool { return mount.Sensor == contract.IMU }
	switch {
	case m.contract.Robot.FixedBase:
		return origin, level
	case m.header.MotorSpace && slices.ContainsFunc(m.contract.Deployment.Mounts, isIMU):
		return pos, nil // the orientation is the sensor's
	}
	return pos, quat
}

func (m *meter) tracking(joints []float64) {
	rootPos, rootQuat := m.rootPose()
	m.slip(joints, rootPos, rootQuat)
	wanted, known := m.reference()
	if !known {
		return
	}
	for i := range joints {
		m.add(jointError, joints[i]-wanted.joints[i])
	}
	m.localErrors(joints, wanted.joints)
	if rootPos == nil {
		rootPos, wanted.anchorPos = origin, nil
	}
	poses, anchor := m.body.poses(joints, rootPos, rootQuat), m.contract.Robot.Anchor
	if poses != nil && anchor != "" {
		m.anchorErrors(wanted, spatial.Pose{
			Pos:  spatial.Vector(poses[slices.Index(m.body.bodies, anchor)]),
			Quat: spatial.Quaternion(poses[len(poses)-1]),
		})
	}
}

// localErrors measures the bodies' mean distance from the reference's, with both roots in one pose.
func (m *meter) localErrors(joints, wanted []float64) {
	own, theirs := m.body.poses(joints, origin, level), m.body.poses(wanted, origin, level)
	if own == nil || theirs == nil || len(m.body.bodies) < 2 {
		return
	}
	sum := 0.0
	for i := range m.body.bodies {
		sum += spatial.Distance(own[i], theirs[i])
	}
	m.add(localError, sum/float64(len(m.body.bodies)-1))
}

// align gives the pose that lays the reference over the robot: a rotation about the vertical, and a shift sideways.
func (m *meter) align(wanted reference, anchor spatial.Pose) *spatial.Pose {
	alignment := &spatial.Pose{Quat: spatial.Identity()}
	if m.contract.Robot.FixedBase || sharesRobotsWorld(m.contract) {
		return alignment
	}
	if wanted.anchorQuat != nil {
		alignment.Quat = spatial.FromYaw(anchor.Quat.Yaw() - spatial.Quaternion(wanted.anchorQuat).Yaw())
	}
	if wanted.anchorPos != nil {
		alignment.Pos = anchor.Pos.Sub(alignment.Apply(spatial.Vector(wanted.anchorPos)))
		alignment.Pos[2] = 0
	}
	return alignment
}

func (m *meter) anchorErrors(wanted reference, anchor spatial.Pose) {
	if m.alignment == nil {
		m.alignment = m.align(wanted, anchor)
	}
	m.crossSeam(wanted)
	if wanted.anchorPos != nil {
		aligned := m.alignment.Apply(spatial.Vector(wanted.anchorPos))
		m.add(globalError, spatial.Distance(anchor.Pos[:], aligned[:]))
	}
	if wanted.anchorQuat != nil {
		aligned := m.alignment.Quat.Mul(spatial.Quaternion(wanted.anchorQuat))
		m.add(orientationError, anchor.Quat.Unit().AngleTo(aligned.Unit()))
	}
}

// slip measures how fast each foot moves over the ground, between two ticks on which it touches.
func (m *meter) slip(joints, rootPos, rootQuat []float64) {
	before := m.feet
	m.feet = nil
	feet := m.tick.Keys("foot_contact")
	if len(feet) == 0 {
		return
	}
	poses := m.body.poses(joints, rootPos, rootQuat)
	if poses == nil {
		return
	}
	m.feet = map[string][]float64{}
	for _, foot := range feet {
		at := slices.Index(m.body.bodies, foot)
		if at < 0 || !(m.number("foot_contact", foot) > 0) {
			continue
		}
		m.feet[foot] = poses[at][:2]
		if before[foot] != nil {
			m.add(slip, spatial.Distance(m.feet[foot], before[foot])/m.header.Dt)
		}
	}
}
