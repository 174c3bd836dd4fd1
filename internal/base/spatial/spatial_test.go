package spatial_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/base/spatial"
)

// matrix is the independent method: rotations are built by Rodrigues' formula, without a quaternion.
type matrix [3][3]float64

var xAxis, yAxis, zAxis = spatial.Vector{1, 0, 0}, spatial.Vector{0, 1, 0}, spatial.Vector{0, 0, 1}

func rodrigues(axis spatial.Vector, angle float64) (m matrix) {
	skew := matrix{{0, -axis[2], axis[1]}, {axis[2], 0, -axis[0]}, {-axis[1], axis[0], 0}}
	for i := range 3 {
		for j := range 3 {
			m[i][j] = math.Sin(angle)*skew[i][j] + (1-math.Cos(angle))*axis[i]*axis[j]
		}
		m[i][i] += math.Cos(angle)
	}
	return m
}

func (m matrix) mul(n matrix) (product matrix) {
	for i := range 3 {
		for j := range 3 {
			product[i][j] = m[i][0]*n[0][j] + m[i][1]*n[1][j] + m[i][2]*n[2][j]
		}
	}
	return product
}

func (m matrix) apply(v spatial.Vector) (result spatial.Vector) {
	for i := range 3 {
		result[i] = m[i][0]*v[0] + m[i][1]*v[1] + m[i][2]*v[2]
	}
	return result
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Fatalf("%s: got %g, want %g", what, got, want)
	}
}

func wantVector(t *testing.T, what string, got, want spatial.Vector) {
	t.Helper()
	for i := range got {
		wantNear(t, what, got[i], want[i])
	}
}

func wantRotation(t *testing.T, what string, got spatial.Quaternion, want matrix) {
	t.Helper()
	for _, axis := range []spatial.Vector{xAxis, yAxis, zAxis} {
		wantVector(t, what, got.Rotate(axis), want.apply(axis))
	}
}

func randomAxis(random *rand.Rand) spatial.Vector {
	z, azimuth := 2*random.Float64()-1, 2*math.Pi*random.Float64()
	radius := math.Sqrt(1 - z*z)
	return spatial.Vector{radius * math.Cos(azimuth), radius * math.Sin(azimuth), z}
}

func TestRotationsAgreeWithMatrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		// An angle of up to two full turns gives both signs of a quaternion.
		axis, angle := randomAxis(random), 4*math.Pi*random.Float64()
		q, m := spatial.FromAxisAngle(axis, angle), rodrigues(axis, angle)
		wantRotation(t, "FromAxisAngle", q, m)
		wantRotation(t, "Conjugate", q.Conjugate(), rodrigues(axis, -angle))
		wantRotation(t, "FromYaw", spatial.FromYaw(angle), rodrigues(zAxis, angle))

		long := spatial.Quaternion{3 * q[0], 3 * q[1], 3 * q[2], 3 * q[3]}
		wantRotation(t, "Unit", long.Unit(), m)
		wantNear(t, "Yaw", long.Yaw(), math.Atan2(m[1][0], m[0][0]))
		wantNear(t, "Tilt", long.Tilt(), math.Acos(m[2][2]))

		stepAxis, step := randomAxis(random), math.Pi*random.Float64()
		p := spatial.FromAxisAngle(stepAxis, step).Mul(q)
		wantRotation(t, "Mul", p, rodrigues(stepAxis, step).mul(m))
		for _, p := range []spatial.Quaternion{p, {-p[0], -p[1], -p[2], -p[3]}} {
			wantVector(t, "RotationTo", q.RotationTo(p), stepAxis.Scale(step))
			wantNear(t, "AngleTo", q.AngleTo(p), step)
			wantNear(t, "Near", p.Near(q).Dot(q), math.Cos(step/2))
			wantRotation(t, "Slerp", q.Slerp(p, 0.3), rodrigues(stepAxis, 0.3*step).mul(m))
		}

		roll, pitch, yaw := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		euler := rodrigues(zAxis, yaw).mul(rodrigues(yAxis, pitch)).mul(rodrigues(xAxis, roll))
		wantRotation(t, "FromRollPitchYaw", spatial.FromRollPitchYaw(roll, pitch, yaw), euler)

		upright := spatial.FromZAxis(axis)
		wantVector(t, "FromZAxis", upright.Rotate(zAxis), axis)
		wantNear(t, "the angle of FromZAxis", upright.AngleTo(spatial.Identity()), math.Acos(axis[2]))

		outer, inner := spatial.Pose{Pos: axis, Quat: q}, spatial.Pose{Pos: stepAxis, Quat: p}
		inOuter := rodrigues(stepAxis, step).mul(m).apply(xAxis).Add(stepAxis)
		wantVector(t, "Pose.Mul", outer.Mul(inner).Apply(xAxis).Sub(axis), m.apply(inOuter))
	}
}

func TestEdges(t *testing.T) {
	level := spatial.Identity()
	wantRotation(t, "straight down", spatial.FromZAxis(zAxis.Scale(-1)), rodrigues(xAxis, math.Pi))
	wantRotation(t, "no way to go", level.Slerp(level, 0.5), rodrigues(xAxis, 0))
	wantNear(t, "a tiny angle", level.AngleTo(spatial.FromYaw(1e-12))*1e12, 1)
	wantVector(t, "Cross", spatial.Vector{1, 2, 3}.Cross(spatial.Vector{4, 5, 7}), spatial.Vector{-1, 5, -3})
	wantVector(t, "Translation", spatial.Translation(xAxis).Apply(yAxis), spatial.Vector{1, 1, 0})
	wantNear(t, "a huge length", spatial.Length([]float64{3e200, 4e200})/1e200, 5)
	wantNear(t, "Degrees", spatial.Degrees(math.Pi/2), 90)

	xyzw := []float64{1, 2, 3, 4}
	if q := spatial.FromXYZW(xyzw); q != (spatial.Quaternion{4, 1, 2, 3}) || !slices.Equal(q.XYZW(), xyzw) {
		t.Errorf("xyzw %v is read as %v, and written as %v", xyzw, q, q.XYZW())
	}
	if unit, length := spatial.Normalize([]float64{0, 3, -4}); length != 5 || !slices.Equal(unit, []float64{0, 0.6, -0.8}) {
		t.Errorf("got the direction %v and the length %g", unit, length)
	}
	if unit, _ := spatial.Normalize([]float64{0, 0, 0}); unit != nil {
		t.Errorf("zero has the direction %v", unit)
	}
	if got := spatial.Round([]float64{1e-17, 0.1 + 2e-13}, 12); !slices.Equal(got, []float64{0, 0.1}) {
		t.Errorf("rounding left %v", got)
	}
}
