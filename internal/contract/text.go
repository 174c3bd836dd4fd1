package contract

import (
	"math"
	"math/big"
	"strconv"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// RatText prints a number exactly: as a decimal if it has one, else as a fraction.
func RatText(r *big.Rat) string {
	if digits, exact := r.FloatPrec(); exact {
		return r.FloatString(digits)
	}
	return r.RatString()
}

// Number prints a float in the fewest digits that read back as the same.
func Number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// RangeText words a range.
func RangeText(r *pb.Range) string {
	low, high := Bounds(r)
	if math.IsInf(low, 0) && math.IsInf(high, 0) {
		return "none"
	}
	return Number(low) + ".." + Number(high)
}

// StopText words what a joint does when the robot is stopped.
func StopText(joint *pb.GuardedJoint) string {
	if joint.Stop == pb.GuardedJoint_DAMP {
		return "damp with Kd " + Number(joint.Kd)
	}
	return Word(joint.Stop)
}

// MarginText words a joint's margin.
func MarginText(joint *pb.GuardedJoint) string {
	if joint.Margin == nil {
		return "none"
	}
	return strconv.FormatFloat(*joint.Margin, 'g', 6, 64)
}
