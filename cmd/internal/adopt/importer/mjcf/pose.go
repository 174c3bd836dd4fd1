package mjcf

import (
	"math"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/source"
)

// origin is the pose of a frame that is its parent's.
var origin = spatial.Translation(spatial.Vector{})

// rotationForms are the attributes that state a rotation.
var rotationForms = []string{"quat", "axisangle", "euler", "xyaxes", "zaxis"}

// unit scales an element's direction or quaternion to length 1.
func unit(element *source.Element, values []float64) []float64 {
	scaled, length := spatial.Normalize(values)
	if scaled == nil || length < 1e-10 {
		element.Fail("an axis or a quaternion has length zero")
		return values
	}
	return scaled
}

func direction(element *source.Element, values []float64) spatial.Vector {
	return spatial.Vector(unit(element, values))
}

// tidy drops the noise that arithmetic leaves in the last digits.
func tidy(values []float64) []float64 { return spatial.Round(values, 10) }

// placement reads the position of a body, a frame or a site, and whichever of the five forms its rotation has.
func (m *model) placement(e *source.Element) spatial.Pose {
	var forms []string
	for _, form := range rotationForms {
		if e.Text(form) != "" {
			forms = append(forms, form)
		}
	}
	placed := spatial.Translation(spatial.Vector(e.Vector("pos", 0, 0, 0)))
	switch form := strings.Join(forms, " and "); form {
	case "":
	case "quat":
		placed.Quat = spatial.Quaternion(unit(e, e.Vector(form, 1, 0, 0, 0)))
	case "axisangle":
		values := e.Vector(form, 0, 0, 1, 0)
		placed.Quat = spatial.FromAxisAngle(direction(e, values[:3]), values[3]*m.radiansPerUnit)
	case "euler":
		placed.Quat = m.fromEuler(e.Vector(form, 0, 0, 0))
	case "xyaxes":
		values := e.Vector(form, 1, 0, 0, 0, 1, 0)
		x := direction(e, values[:3])
		z := x.Cross(spatial.Vector(values[3:]))
		placed.Quat = fromAxes(x, direction(e, z[:]))
	case "zaxis":
		placed.Quat = spatial.FromZAxis(direction(e, e.Vector(form, 0, 0, 1)))
	default:
		e.Fail("has more than one rotation: %s", form)
	}
	return placed
}

// fromAxes tilts the z axis into place, and then rotates about it until the x axis is in place too.
func fromAxes(x, z spatial.Vector) spatial.Quaternion {
	tilt := spatial.FromZAxis(z)
	tiltedX, tiltedY := tilt.Rotate(spatial.Vector{1, 0, 0}), tilt.Rotate(spatial.Vector{0, 1, 0})
	return tilt.Mul(spatial.FromYaw(math.Atan2(x.Dot(tiltedY), x.Dot(tiltedX))))
}

// fromEuler rotates about moving axes for lower-case letters, and fixed ones for capitals.
func (m *model) fromEuler(angles []float64) spatial.Quaternion {
	total := spatial.Identity()
	for i, letter := range m.eulerSequence {
		var axis spatial.Vector
		axis[unicode.ToLower(letter)-'x'] = 1
		rotation := spatial.FromAxisAngle(axis, angles[i]*m.radiansPerUnit)
		if unicode.IsLower(letter) {
			total = total.Mul(rotation)
		} else {
			total = rotation.Mul(total)
		}
	}
	return total
}
