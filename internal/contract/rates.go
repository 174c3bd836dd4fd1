package contract

import (
	"math/big"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Rat returns a fraction as a number to compute with.
func Rat(f *pb.Fraction) *big.Rat { return big.NewRat(f.GetNumerator(), f.GetDenominator()) }

// Fraction is the inverse of Rat.
func Fraction(r *big.Rat) *pb.Fraction {
	return &pb.Fraction{Numerator: r.Num().Int64(), Denominator: r.Denom().Int64()}
}

// RateFits reports whether both parts of a positive rate are within MaxRatePart.
func RateFits(hz *big.Rat) bool {
	limit := big.NewInt(MaxRatePart)
	return hz.Num().Cmp(limit) <= 0 && hz.Denom().Cmp(limit) <= 0
}

// Dt is the length of one tick in seconds.
func Dt(c *pb.Contract) *big.Rat { return new(big.Rat).Inv(Rat(c.ControlHz)) }

// Float returns the nearest float64.
func Float(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}
