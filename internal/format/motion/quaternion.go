package motion

import "math"

// quaternion is wxyz. Clips are worked on in float64, as velocities are differences.
type quaternion [4]float64

func quaternionAt(columns [][]float64, frame int) quaternion {
	return quaternion{columns[0][frame], columns[1][frame], columns[2][frame], columns[3][frame]}
}

func (q quaternion) dot(p quaternion) float64 { return q[0]*p[0] + q[1]*p[1] + q[2]*p[2] + q[3]*p[3] }

func (q quaternion) times(factor float64) quaternion {
	return quaternion{q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor}
}

func (q quaternion) unit() quaternion      { return q.times(1 / math.Sqrt(q.dot(q))) }
func (q quaternion) conjugate() quaternion { return quaternion{q[0], -q[1], -q[2], -q[3]} }

func (q quaternion) mul(p quaternion) quaternion {
	return quaternion{
		q[0]*p[0] - q[1]*p[1] - q[2]*p[2] - q[3]*p[3], q[0]*p[1] + q[1]*p[0] + q[2]*p[3] - q[3]*p[2],
		q[0]*p[2] - q[1]*p[3] + q[2]*p[0] + q[3]*p[1], q[0]*p[3] + q[1]*p[2] - q[2]*p[1] + q[3]*p[0],
	}
}

// near gives whichever of q and -q, which are one rotation, is nearer to p.
func (q quaternion) near(p quaternion) quaternion { return q.times(math.Copysign(1, q.dot(p))) }

// turnTo gives the shortest rotation from q to p in the world's axes, as its axis times its angle.
func (q quaternion) turnTo(p quaternion) [3]float64 {
	turn := p.near(q).mul(q.conjugate())
	sine := math.Sqrt(turn[1]*turn[1] + turn[2]*turn[2] + turn[3]*turn[3])
	if sine > 0 {
		turn = turn.times(2 * math.Atan2(sine, turn[0]) / sine)
	}
	return [3]float64(turn[1:])
}

// slerp goes a share of the way to p, by the shortest arc.
func (q quaternion) slerp(p quaternion, share float64) quaternion {
	turn := q.turnTo(p)
	angle := math.Sqrt(turn[0]*turn[0] + turn[1]*turn[1] + turn[2]*turn[2])
	if angle == 0 {
		return q
	}
	sine, cosine := math.Sincos(share * angle / 2)
	return quaternion{cosine, turn[0] / angle * sine, turn[1] / angle * sine, turn[2] / angle * sine}.mul(q)
}

// notUnit gives the first frame in which four columns are over 1% from unit length, or -1.
func notUnit(columns [][]float64) int {
	for frame := range columns[0] {
		if q := quaternionAt(columns, frame); !(math.Abs(q.dot(q)-1) <= 0.02) {
			return frame
		}
	}
	return -1
}

// InBodyAxes turns three columns from the world's axes into those of a body.
func InBodyAxes(orientation, vector [][]float64) [][]float64 {
	turned := newColumns(3, len(vector[0]))
	for frame := range vector[0] {
		q := quaternionAt(orientation, frame).unit()
		v := q.conjugate().mul(quaternion{0, vector[0][frame], vector[1][frame], vector[2][frame]}).mul(q)
		setFrame(turned, frame, v[1:])
	}
	return turned
}

func newColumns(count, frames int) [][]float64 {
	columns := make([][]float64, count)
	for i := range columns {
		columns[i] = make([]float64, frames)
	}
	return columns
}

func setFrame(columns [][]float64, frame int, values []float64) {
	for i, column := range columns {
		column[frame] = values[i]
	}
}
