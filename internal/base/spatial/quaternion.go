package spatial

import "math"

// Quaternion is w, x, y, z. As an orientation, it rotates vectors from a body's axes into its parent's or the world's.
// Methods that treat it as a rotation need unit length, unless they say otherwise.
type Quaternion [4]float64

// Identity is no rotation.
func Identity() Quaternion { return Quaternion{1, 0, 0, 0} }

// FromXYZW reads four values whose scalar comes last.
func FromXYZW(xyzw []float64) Quaternion { return Quaternion{xyzw[3], xyzw[0], xyzw[1], xyzw[2]} }

// XYZW returns the components with the scalar last.
func (q Quaternion) XYZW() []float64 { return []float64{q[1], q[2], q[3], q[0]} }

// FromAxisAngle is the rotation about a unit axis.
func FromAxisAngle(axis Vector, angle float64) Quaternion {
	sine, cosine := math.Sincos(angle / 2)
	return Quaternion{cosine, axis[0] * sine, axis[1] * sine, axis[2] * sine}
}

// FromYaw is the rotation about the vertical.
func FromYaw(angle float64) Quaternion { return FromAxisAngle(Vector{0, 0, 1}, angle) }

// FromRollPitchYaw rotates about the fixed x, y and z axes, in that order, as URDF does.
func FromRollPitchYaw(roll, pitch, yaw float64) Quaternion {
	sinRoll, cosRoll := math.Sincos(roll / 2)
	sinPitch, cosPitch := math.Sincos(pitch / 2)
	sinYaw, cosYaw := math.Sincos(yaw / 2)
	return Quaternion{
		cosRoll*cosPitch*cosYaw + sinRoll*sinPitch*sinYaw,
		sinRoll*cosPitch*cosYaw - cosRoll*sinPitch*sinYaw,
		cosRoll*sinPitch*cosYaw + sinRoll*cosPitch*sinYaw,
		cosRoll*cosPitch*sinYaw - sinRoll*sinPitch*cosYaw,
	}
}

// FromZAxis is the shortest rotation that takes the z axis to a unit direction.
// For straight down, where every horizontal axis would do, it rotates about x.
func FromZAxis(z Vector) Quaternion {
	sine := math.Hypot(z[0], z[1])
	axis := Vector{1, 0, 0}
	if sine > 1e-10 {
		axis = Vector{-z[1] / sine, z[0] / sine, 0}
	}
	return FromAxisAngle(axis, math.Atan2(sine, z[2]))
}

// Dot returns the scalar product of the four components.
func (q Quaternion) Dot(p Quaternion) float64 { return q[0]*p[0] + q[1]*p[1] + q[2]*p[2] + q[3]*p[3] }

func (q Quaternion) scale(factor float64) Quaternion {
	return Quaternion{q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor}
}

// Unit scales a quaternion to length 1. Normalize does so for a value that a user wrote, which may be zero or huge.
func (q Quaternion) Unit() Quaternion { return q.scale(1 / math.Sqrt(q.Dot(q))) }

// Conjugate returns the inverse rotation.
func (q Quaternion) Conjugate() Quaternion { return Quaternion{q[0], -q[1], -q[2], -q[3]} }

// Mul returns the Hamilton product, which rotates by p and then by q.
func (q Quaternion) Mul(p Quaternion) Quaternion {
	return Quaternion{
		q[0]*p[0] - q[1]*p[1] - q[2]*p[2] - q[3]*p[3],
		q[0]*p[1] + q[1]*p[0] + q[2]*p[3] - q[3]*p[2],
		q[0]*p[2] - q[1]*p[3] + q[2]*p[0] + q[3]*p[1],
		q[0]*p[3] + q[1]*p[2] - q[2]*p[1] + q[3]*p[0],
	}
}

// Rotate takes a vector from the body's axes into its parent's.
func (q Quaternion) Rotate(v Vector) Vector {
	rotated := q.Mul(Quaternion{0, v[0], v[1], v[2]}).Mul(q.Conjugate())
	return Vector(rotated[1:])
}

// Near returns whichever of q and -q, which are the same rotation, is nearer to p.
func (q Quaternion) Near(p Quaternion) Quaternion { return q.scale(math.Copysign(1, q.Dot(p))) }

// RotationTo returns the shortest rotation from q to p in the parent's axes, as its axis times its angle.
func (q Quaternion) RotationTo(p Quaternion) Vector {
	difference := p.Near(q).Mul(q.Conjugate())
	axis := Vector(difference[1:])
	sine := math.Sqrt(axis.Dot(axis))
	if sine > 0 {
		return axis.Scale(2 * math.Atan2(sine, difference[0]) / sine)
	}
	return axis
}

// AngleTo returns the angle of the shortest rotation from q to p.
// It measures the chord between them, which keeps the digits of a tiny angle where an arccosine would lose them.
func (q Quaternion) AngleTo(p Quaternion) float64 {
	opposite := p.scale(-1)
	chord := min(Distance(q[:], p[:]), Distance(q[:], opposite[:]))
	return 4 * math.Asin(chord/2)
}

// Slerp goes a share of the way from q to p, along the shortest arc.
func (q Quaternion) Slerp(p Quaternion, share float64) Quaternion {
	rotation := q.RotationTo(p)
	angle := math.Sqrt(rotation.Dot(rotation))
	if angle == 0 {
		return q
	}
	axis := Vector{rotation[0] / angle, rotation[1] / angle, rotation[2] / angle}
	return FromAxisAngle(axis, share*angle).Mul(q)
}

// Yaw returns the heading of the body's x axis about the vertical. The quaternion may have any length.
func (q Quaternion) Yaw() float64 {
	return math.Atan2(2*(q[0]*q[3]+q[1]*q[2]), q[0]*q[0]+q[1]*q[1]-q[2]*q[2]-q[3]*q[3])
}

// Tilt returns the angle between the body's z axis and the vertical. The quaternion may have any length.
func (q Quaternion) Tilt() float64 {
	return 2 * math.Atan2(math.Hypot(q[1], q[2]), math.Hypot(q[0], q[3]))
}
