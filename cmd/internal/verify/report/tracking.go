package report

import (
	"math"
	"slices"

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
	kinematics, findings := lower.Kinematics(c, bodies, slices.DeleteFunc([]string{c.Robot.Anchor}, func(body string) bool { return body == "" }))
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

// poses gives each body's place and then the anchor's orientation, or nil if a value is not known.
func (s *skeleton) poses(joints, place, turn []float64) (poses [][]float64) {
	if s == nil || place == nil || turn == nil {
		return nil
	}
	for i, port := range s.Program.Observe.Inputs {
		copy(s.machine.Observe.Inputs[i], map[string][]float64{contract.JointPos: joints, contract.RootPos: place, contract.RootQuat: turn}[port.Name])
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
type reference struct{ joints, place, turn []float64 }

// alignment lays the reference over the robot: a turn about the vertical, and then a shift sideways.
type alignment struct{ angle, x, y float64 }

func (a *alignment) place(p []float64) []float64 {
	sine, cosine := math.Sincos(a.angle)
	return []float64{cosine*p[0] - sine*p[1] + a.x, sine*p[0] + cosine*p[1] + a.y, p[2]}
}

// angleTo gives how far an orientation is from the aligned one.
func (a *alignment) angleTo(own, q []float64) float64 {
	s, c := math.Sincos(a.angle / 2)
	dot := own[0]*(c*q[0]-s*q[3]) + own[1]*(c*q[1]-s*q[2]) + own[2]*(c*q[2]+s*q[1]) + own[3]*(c*q[3]+s*q[0])
	return 2 * math.Acos(min(1, math.Abs(dot)/distance(q, nil)/distance(own, nil)))
}

func heading(q []float64) float64 {
	return math.Atan2(2*(q[0]*q[3]+q[1]*q[2]), q[0]*q[0]+q[1]*q[1]-q[2]*q[2]-q[3]*q[3])
}

// distance is from the origin if b is nil.
func distance(a, b []float64) (length float64) {
	for i, value := range a {
		if b != nil {
			value -= b[i]
		}
		length = math.Hypot(length, value)
	}
	return length
}

// wxyz is nil if the order is not stated.
func (m *meter) wxyz(q []float64) []float64 {
	if q == nil || m.header.Quat == "wxyz" {
		return q
	} else if m.header.Quat == "" {
		return nil
	}
	return []float64{q[3], q[0], q[1], q[2]}
}

// reference gives this tick's frame, as the nearest step had it on an earlier tick.
func (m *meter) reference() (reference, bool) {
	if steps := m.numbers(0, "ref", "steps"); len(steps) > 0 && slices.Min(steps) >= 0 && slices.Min(steps) <= contract.MaxTicks {
		row := func(key string, width int) []float64 {
			if values := m.numbers(len(steps)*width, "ref", key); values != nil {
				return values[slices.Index(steps, slices.Min(steps))*width:][:width]
			}
			return nil
		}
		m.references[m.age+int(slices.Min(steps))] = reference{m.inRobotOrder(row("joint_pos", len(m.header.Joints))), row("anchor_pos", 3), m.wxyz(row("anchor_quat", 4))}
	}
	now, known := m.references[m.age]
	delete(m.references, m.age)
	return now, known
}

func (m *meter) tracking(joints []float64) {
	place, turn := m.numbers(3, contract.RootPos), m.wxyz(m.numbers(4, contract.RootQuat))
	if m.contract.Robot.FixedBase {
		place, turn = origin, level
	} else if m.header.MotorSpace && slices.ContainsFunc(m.contract.Deployment.Mounts, func(mount *pb.Mount) bool { return mount.Sensor == contract.IMU }) {
		turn = nil
	}
	m.slip(joints, place, turn)
	wanted, known := m.reference()
	if !known {
		return
	}
	for i := range joints {
		m.add(jointError, joints[i]-wanted.joints[i])
	}
	if own, theirs := m.body.poses(joints, origin, level), m.body.poses(wanted.joints, origin, level); own != nil && theirs != nil && len(m.body.bodies) > 1 {
		sum := 0.0
		for i := range m.body.bodies {
			sum += distance(own[i], theirs[i])
		}
		m.add(localError, sum/float64(len(m.body.bodies)-1))
	}
	if place == nil {
		place, wanted.place = origin, nil
	}
	if poses := m.body.poses(joints, place, turn); poses != nil && m.contract.Robot.Anchor != "" {
		m.anchorErrors(poses[slices.Index(m.body.bodies, m.contract.Robot.Anchor)], poses[len(poses)-1], wanted)
	}
}

func (m *meter) anchorErrors(place, turn []float64, wanted reference) {
	if m.alignment == nil {
		if m.alignment = (&alignment{}); wanted.turn != nil && !m.contract.Robot.FixedBase {
			m.alignment.angle = heading(turn) - heading(wanted.turn)
		}
		if wanted.place != nil && !m.contract.Robot.FixedBase {
			turned := m.alignment.place(wanted.place)
			m.alignment.x, m.alignment.y = place[0]-turned[0], place[1]-turned[1]
		}
	}
	if wanted.place != nil {
		m.add(globalError, distance(place, m.alignment.place(wanted.place)))
	}
	if wanted.turn != nil {
		m.add(turnError, m.alignment.angleTo(turn, wanted.turn))
	}
}

func (m *meter) slip(joints, place, turn []float64) {
	feet, before := m.tick.Keys("foot_contact"), m.feet
	if m.feet = nil; len(feet) == 0 {
		return
	}
	poses := m.body.poses(joints, place, turn)
	m.feet = map[string][]float64{}
	for i := 0; poses != nil && i < len(feet); i++ {
		if at := slices.Index(m.body.bodies, feet[i]); at >= 0 && m.number("foot_contact", feet[i]) > 0 {
			if m.feet[feet[i]] = poses[at][:2]; before[feet[i]] != nil {
				m.add(slip, distance(poses[at][:2], before[feet[i]])/m.header.Dt)
			}
		}
	}
}
