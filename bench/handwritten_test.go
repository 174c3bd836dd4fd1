package bench

import (
	"errors"
	"math"

	proto "github.com/lockstep/lockstep/bench/generated/protomotions_g1"
	lab "github.com/lockstep/lockstep/bench/generated/unitree_lab_g1"
)

// These are the baselines: each controller written for one robot and for speed, with its orders
// fixed in the source. They make the same promises as generated code: bad input is refused
// before anything changes, quaternions are normalised, and all five channels are filled.

var errBadInput = errors.New("bad input")

// finite has the same trick as generated code, so that the comparison is of everything else.
func finite(values []float32) bool {
	var sum float32
	for ; len(values) >= 8; values = values[8:] {
		sum += values[0] + values[1] + (values[2] + values[3]) + (values[4] + values[5] + (values[6] + values[7]))
	}
	for _, v := range values {
		sum += v
	}
	return math.Float32bits(sum)&0x7f800000 != 0x7f800000
}

type quat struct{ w, x, y, z float32 }

func unitQuat(q *[4]float32) (quat, bool) {
	squares := q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3]
	scale := 1 / float32(math.Sqrt(float64(squares)))
	return quat{q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale}, squares >= 0.98 && squares <= 1.02
}

func (q quat) gravity() (x, y, z float32) {
	return 2 * (q.w*q.y - q.x*q.z), -2 * (q.y*q.z + q.w*q.x), 2*(q.x*q.x+q.y*q.y) - 1
}

var labMotors = [29]uint8{0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28}

type handLab struct {
	history    [480]float32
	lastAction [29]float32
	kp, kd     [29]float32
	started    bool
}

func newHandLab() *handLab {
	c := &handLab{}
	for i, motor := range labMotors {
		c.kp[motor], c.kd[motor] = lab.Kp[i], lab.Kd[i]
	}
	return c
}

func (c *handLab) Observe(s *lab.State, in *lab.Inputs) error {
	q, ok := unitQuat(&s.RootQuat)
	if !ok || !finite(s.JointPos[:]) || !finite(s.JointVel[:]) || !finite(s.RootAngVel[:]) || !finite(s.Command[:]) {
		return errBadInput
	}
	h := &c.history
	// Each term's oldest frame falls into the place of the newest frame of the term before, which is set next.
	copy(h[:42], h[3:45])
	copy(h[45:451], h[74:])
	h[12], h[13], h[14] = 0.2*s.RootAngVel[0], 0.2*s.RootAngVel[1], 0.2*s.RootAngVel[2]
	h[27], h[28], h[29] = q.gravity()
	h[42], h[43], h[44] = min(max(s.Command[0], -0.5), 1), min(max(s.Command[1], -0.3), 0.3), min(max(s.Command[2], -0.2), 0.2)
	for i, motor := range &labMotors {
		h[161+i] = s.JointPos[motor] - lab.Q0[i]
		h[306+i] = 0.05 * s.JointVel[motor]
	}
	copy(h[451:], c.lastAction[:])
	if !c.started {
		c.started = true
		for _, term := range [][2]int{{0, 3}, {15, 3}, {30, 3}, {45, 29}, {190, 29}, {335, 29}} {
			start, width := term[0], term[1]
			for frame := range 4 {
				copy(h[start+frame*width:], h[start+4*width:start+5*width])
			}
		}
	}
	in.Obs = *h
	return nil
}

func (c *handLab) Act(out *lab.Outputs, cmd *lab.Command) error {
	if !finite(out.Actions[:]) {
		return errBadInput
	}
	for i, motor := range &labMotors {
		cmd.Position[motor] = lab.Q0[i] + 0.25*out.Actions[i]
	}
	cmd.Velocity, cmd.Torque, cmd.Kp, cmd.Kd = [29]float32{}, [29]float32{}, c.kp, c.kd
	c.lastAction = out.Actions
	return nil
}

type handProto struct{ lastTarget [29]float32 }

func halfAngle(angle float32) (sin, cos float32) {
	s, c := math.Sincos(float64(angle / 2))
	return float32(s), float32(c)
}

func (c *handProto) Observe(s *proto.State, in *proto.Inputs) error {
	q, ok := unitQuat(&s.RootQuat)
	if !ok || !finite(s.JointPos[:]) || !finite(s.JointVel[:]) || !finite(s.RootAngVel[:]) {
		return errBadInput
	}
	var refs [4]quat
	for step := range refs {
		if refs[step], ok = unitQuat(&s.RefAnchorQuat[step]); !ok || !finite(s.RefJointPos[step][:]) || !finite(s.RefJointVel[step][:]) {
			return errBadInput
		}
	}
	sin, cos := halfAngle(s.JointPos[12])
	q = quat{q.w*cos - q.z*sin, q.x*cos + q.y*sin, q.y*cos - q.x*sin, q.z*cos + q.w*sin}
	sin, cos = halfAngle(s.JointPos[13])
	q = quat{q.w*cos - q.x*sin, q.x*cos + q.w*sin, q.y*cos + q.z*sin, q.z*cos - q.y*sin}
	sin, cos = halfAngle(s.JointPos[14])
	q = quat{q.w*cos - q.y*sin, q.x*cos - q.z*sin, q.y*cos + q.w*sin, q.z*cos + q.x*sin}

	obs := &in.NoisyReducedCoordsObs
	copy(obs[:29], s.JointPos[:])
	copy(obs[29:58], s.JointVel[:])
	copy(obs[58:61], s.RootAngVel[:])
	obs[61], obs[62], obs[63] = q.gravity()
	for step, r := range refs {
		w, x := q.w*r.w+q.x*r.x+q.y*r.y+q.z*r.z, q.w*r.x-q.x*r.w-q.y*r.z+q.z*r.y
		y, z := q.w*r.y+q.x*r.z-q.y*r.w-q.z*r.x, q.w*r.z-q.x*r.y+q.y*r.x-q.z*r.w
		block := (*[64]float32)(in.NoisyMimicReducedCoordsTargetPoses[64*step:])
		block[0], block[1], block[2] = 1-2*(y*y+z*z), 2*(x*y+w*z), 2*(x*z-w*y)
		block[3], block[4], block[5] = 2*(x*z+w*y), 2*(y*z-w*x), 1-2*(x*x+y*y)
		copy(block[6:35], s.RefJointVel[step][:])
		copy(block[35:], s.RefJointPos[step][:])
	}
	in.HistoricalPreviousProcessedActions = c.lastTarget
	return nil
}

func (c *handProto) Act(out *proto.Outputs, cmd *proto.Command) error {
	var target [29]float32
	for i := range target {
		target[i] = proto.Q0[i] + proto.ActionScale[i]*out.Actions[i]
	}
	if !finite(target[:]) {
		return errBadInput
	}
	cmd.Position, cmd.Velocity, cmd.Torque, cmd.Kp, cmd.Kd = target, [29]float32{}, [29]float32{}, proto.Kp, proto.Kd
	c.lastTarget = target
	return nil
}
