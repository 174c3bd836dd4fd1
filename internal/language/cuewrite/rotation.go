package cuewrite

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/language/resolve"
)

// rotation spells that of a body or a mount.
//
// A quaternion that was stated as angles has been rounded, so its length is not quite 1. Read again, it would be
// normalised, which can change the fingerprint. Where that must stay, the writer gives angles.
func (w *Writer) rotation(quatWXYZ []float64) Struct {
	if quatWXYZ == nil || spatial.Quaternion(quatWXYZ) == spatial.Identity() {
		return nil
	}
	if w.asAuthor {
		if angles := shortestAngles(quatWXYZ); angles != nil {
			return Of("rpy", angles)
		}
	}
	return Of("quat_wxyz", quatWXYZ)
}

// shortestAngles returns the roll, pitch and yaw with the fewest decimals that resolve to a quaternion, or nil.
func shortestAngles(quatWXYZ []float64) []float64 {
	const mostDecimals = 15
	angles := rollPitchYaw(unrounded(spatial.Quaternion(quatWXYZ)))
	for decimals := range mostDecimals + 1 {
		short := spatial.Round(slices.Clone(angles), decimals)
		if slices.Equal(resolve.RollPitchYaw([3]float64(short)), quatWXYZ) {
			return short
		}
	}
	return nil
}

// unrounded returns a unit quaternion that rounds to q. Moving every component equally far keeps each within its
// rounding, where normalising would move the largest too far.
func unrounded(q spatial.Quaternion) spatial.Quaternion {
	size := math.Abs(q[0]) + math.Abs(q[1]) + math.Abs(q[2]) + math.Abs(q[3])
	growth := (1 - q.Dot(q)) / (2 * size)
	for i, component := range q {
		if component != 0 {
			q[i] += growth * math.Copysign(1, component)
		}
	}
	return q
}

// rollPitchYaw inverts spatial.FromRollPitchYaw. It keeps the quaternion's sign, and all digits at a pitch of 90°.
func rollPitchYaw(q spatial.Quaternion) []float64 {
	w, x, y, z := q[0], q[1], q[2], q[3]
	halfSum, halfDifference := math.Atan2(x+z, w-y), math.Atan2(x-z, w+y)
	pitch := 2*math.Atan2(math.Hypot(x-z, w+y), math.Hypot(x+z, w-y)) - math.Pi/2
	return []float64{halfSum + halfDifference, pitch, halfSum - halfDifference}
}
