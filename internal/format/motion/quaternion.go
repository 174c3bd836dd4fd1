package motion

import (
	"math"

	"github.com/lockstep/lockstep/internal/base/spatial"
)

func quaternionAt(columns [][]float64, frame int) spatial.Quaternion {
	return spatial.Quaternion{columns[0][frame], columns[1][frame], columns[2][frame], columns[3][frame]}
}

func vectorAt(columns [][]float64, frame int) spatial.Vector {
	return spatial.Vector{columns[0][frame], columns[1][frame], columns[2][frame]}
}

// notUnit gives the first frame in which four columns are over 1% from unit length, or -1.
func notUnit(columns [][]float64) int {
	for frame := range columns[0] {
		if q := quaternionAt(columns, frame); !(math.Abs(q.Dot(q)-1) <= 0.02) {
			return frame
		}
	}
	return -1
}

// InBodyAxes rotates three columns from the world's axes into those of a body.
func InBodyAxes(orientation, vector [][]float64) [][]float64 {
	rotated := newColumns(3, len(vector[0]))
	for frame := range vector[0] {
		worldToBody := quaternionAt(orientation, frame).Unit().Conjugate()
		v := worldToBody.Rotate(vectorAt(vector, frame))
		setFrame(rotated, frame, v[:])
	}
	return rotated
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
