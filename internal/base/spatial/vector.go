// Package spatial is the maths of vectors, rotations and poses, in float64. Angles are in radians.
//
// Results reach fingerprints and written files, so the order of the operations in a function is part of its behaviour.
// A controller's own maths is not here: it is lowered to IR.
package spatial

import "math"

// Vector is x, y, z.
type Vector [3]float64

// Add returns a + b.
func (a Vector) Add(b Vector) Vector { return Vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// Sub returns a - b.
func (a Vector) Sub(b Vector) Vector { return Vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Scale multiplies each component by a factor.
func (a Vector) Scale(factor float64) Vector {
	return Vector{a[0] * factor, a[1] * factor, a[2] * factor}
}

// Dot returns the scalar product.
func (a Vector) Dot(b Vector) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

// Cross returns the vector product.
func (a Vector) Cross(b Vector) Vector {
	return Vector{
		a[1]*b[2] - a[2]*b[1],
		a[2]*b[0] - a[0]*b[2],
		a[0]*b[1] - a[1]*b[0],
	}
}

// Length returns the Euclidean length of any number of components, without overflow.
func Length(components []float64) float64 {
	length := 0.0
	for _, x := range components {
		length = math.Hypot(length, x)
	}
	return length
}

// Distance returns the Euclidean distance between two points. b has at least as many components as a.
func Distance(a, b []float64) float64 {
	length := 0.0
	for i := range a {
		length = math.Hypot(length, a[i]-b[i])
	}
	return length
}

// Normalize returns a copy of an axis or a quaternion at length 1, and the length that it had.
// The copy is nil if that length is zero or NaN.
func Normalize(components []float64) (unit []float64, length float64) {
	length = Length(components)
	if length > 0 {
		for _, x := range components {
			unit = append(unit, x/length)
		}
	}
	return unit, length
}

// Round rounds values in place to a number of decimals, and returns them.
// Terms that should cancel leave a remainder that differs between machines, and must not reach a fingerprint.
func Round(values []float64, decimals int) []float64 {
	grid := math.Pow10(decimals)
	for i, value := range values {
		values[i] = math.Round(value*grid) / grid
	}
	return values
}

// Degrees converts an angle from radians.
func Degrees(radians float64) float64 { return radians * 180 / math.Pi }
