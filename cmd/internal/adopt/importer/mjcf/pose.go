package mjcf

import (
	"math"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
)

type (
	vector [3]float64
	// quaternion is in the order w, x, y, z.
	quaternion [4]float64
)

// pose places a frame in its parent.
type pose struct {
	pos  vector
	quat quaternion
}

var (
	noRotation = quaternion{1, 0, 0, 0}
	origin     = pose{quat: noRotation}
)

// rotationForms are the attributes that state a rotation.
var rotationForms = []string{"quat", "axisangle", "euler", "xyaxes", "zaxis"}

func (a vector) plus(b vector) vector   { return vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }
func (a vector) times(k float64) vector { return vector{a[0] * k, a[1] * k, a[2] * k} }
func (a vector) dot(b vector) float64   { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func (a vector) cross(b vector) vector {
	return vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

func (a quaternion) times(b quaternion) quaternion {
	u, v := vector(a[1:]), vector(b[1:])
	w := v.times(a[0]).plus(u.times(b[0])).plus(u.cross(v))
	return quaternion{a[0]*b[0] - u.dot(v), w[0], w[1], w[2]}
}

func (a quaternion) rotate(v vector) vector {
	u := vector(a[1:])
	twice := u.cross(v).times(2)
	return v.plus(twice.times(a[0])).plus(u.cross(twice))
}

func about(axis vector, angle float64) quaternion {
	v := axis.times(math.Sin(angle / 2))
	return quaternion{math.Cos(angle / 2), v[0], v[1], v[2]}
}

func (p pose) then(inner pose) pose {
	return pose{p.pos.plus(p.quat.rotate(inner.pos)), p.quat.times(inner.quat)}
}

func shift(by vector) pose { return pose{by, noRotation} }

// unit scales an element's direction or quaternion to length 1.
func unit(element *source.Element, values []float64) []float64 {
	length := 0.0
	for _, value := range values {
		length = math.Hypot(length, value)
	}
	if length < 1e-10 {
		element.Fail("an axis or a quaternion has length zero")
		length = 1
	}
	scaled := make([]float64, len(values))
	for i, value := range values {
		scaled[i] = value / length
	}
	return scaled
}

// tidy drops the noise that arithmetic leaves in the last digits.
func tidy(values []float64) []float64 {
	for i, value := range values {
		values[i] = math.Round(value*1e10) / 1e10
	}
	return values
}

// placement reads the position of a body, a frame or a site, and whichever of the five forms its rotation has.
func (m *model) placement(e *source.Element) pose {
	var forms []string
	for _, form := range rotationForms {
		if e.Text(form) != "" {
			forms = append(forms, form)
		}
	}
	placed := shift(vector(e.Vector("pos", 0, 0, 0)))
	switch form := strings.Join(forms, " and "); form {
	case "":
	case "quat":
		placed.quat = quaternion(unit(e, e.Vector(form, 1, 0, 0, 0)))
	case "axisangle":
		values := e.Vector(form, 0, 0, 1, 0)
		placed.quat = about(vector(unit(e, values[:3])), values[3]*m.radiansPerUnit)
	case "euler":
		placed.quat = m.fromEuler(e.Vector(form, 0, 0, 0))
	case "xyaxes":
		values := e.Vector(form, 1, 0, 0, 0, 1, 0)
		x, y := vector(unit(e, values[:3])), vector(values[3:])
		z := x.cross(y)
		tilt := fromZAxis(vector(unit(e, z[:])))
		placed.quat = tilt.times(about(vector{0, 0, 1}, math.Atan2(x.dot(tilt.rotate(vector{0, 1, 0})), x.dot(tilt.rotate(vector{1, 0, 0})))))
	case "zaxis":
		placed.quat = fromZAxis(vector(unit(e, e.Vector(form, 0, 0, 1))))
	default:
		e.Fail("has more than one rotation: %s", form)
	}
	return placed
}

// fromEuler turns about moving axes for lower-case letters, and fixed ones for capitals.
func (m *model) fromEuler(angles []float64) quaternion {
	total := noRotation
	for i, letter := range m.eulerSequence {
		var axis vector
		at := strings.IndexRune("xyzXYZ", letter)
		axis[at%3] = 1
		if turn := about(axis, angles[i]*m.radiansPerUnit); at < 3 {
			total = total.times(turn)
		} else {
			total = turn.times(total)
		}
	}
	return total
}

// fromZAxis is the shortest rotation that takes the z axis to a direction.
func fromZAxis(z vector) quaternion {
	sine := math.Hypot(z[0], z[1])
	axis := vector{1, 0, 0}
	if sine > 1e-10 {
		axis = vector{-z[1] / sine, z[0] / sine, 0}
	}
	return about(axis, math.Atan2(sine, z[2]))
}
