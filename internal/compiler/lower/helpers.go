package lower

import (
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract/formula"
)

// helper is arithmetic on rotations, one formula per element of its result. Quaternions are wxyz.
type helper struct {
	doc string
	// params holds "name:components" for each operand, or a bare name for a single number.
	params string
	// steps holds "name = formula" for intermediate values, and a bare formula for each result.
	steps []string
}

// matrixLayouts lists entries of the rotation matrix, by the helper that gives them.
var matrixLayouts = map[string]string{
	"rotation_matrix":  "M00 M01 M02 M10 M11 M12 M20 M21 M22",
	"rot6d_xy_rows":    "M00 M01 M10 M11 M20 M21",
	"rot6d_xy_columns": "M00 M10 M20 M01 M11 M21",
	"rot6d_xz_columns": "M00 M10 M20 M02 M12 M22",
	"rot6d_top_rows":   "M00 M01 M02 M10 M11 M12",
}

var matrixEntries = [3][3]string{
	{"1 - 2*(q.y*q.y + q.z*q.z)", "2*(q.x*q.y - q.w*q.z)", "2*(q.x*q.z + q.w*q.y)"},
	{"2*(q.x*q.y + q.w*q.z)", "1 - 2*(q.x*q.x + q.z*q.z)", "2*(q.y*q.z - q.w*q.x)"},
	{"2*(q.x*q.z - q.w*q.y)", "2*(q.y*q.z + q.w*q.x)", "1 - 2*(q.x*q.x + q.y*q.y)"},
}

var yawFormula = "atan2(" + matrixEntries[1][0] + ", " + matrixEntries[0][0] + ")"

// entries is a helper that gives entries of a rotation matrix, each written as its row and column.
func entries(which string) helper {
	h := helper{doc: "gives the entries " + which + " of q's rotation matrix.", params: "q:wxyz"}
	for entry := range strings.FieldsSeq(which) {
		h.steps = append(h.steps, matrixEntries[entry[1]-'0'][entry[2]-'0'])
	}
	return h
}

func withHalfAngle(results ...string) []string {
	return append([]string{"half = 0.5*angle", "sine = sin(half)", "cosine = cos(half)"}, results...)
}

// fromAxes is Shepperd's method for the matrix with the columns a, b and a x b. Each of its four cases is a multiple of
// the quaternion, and the one with the largest component loses no digits. With the sign "-" they are the rows.
func fromAxes(sign string) []string {
	choose := func(w, x, y, z string) string {
		return "select(by_w, " + w + ", select(by_x, " + x + ", select(by_y, " + y + ", " + z + ")))"
	}
	return []string{
		"cx = a.y*b.z - a.z*b.y", "cy = a.z*b.x - a.x*b.z", "cz = a.x*b.y - a.y*b.x",
		"ww = 1 + a.x + b.y + cz", "xx = 1 + a.x - b.y - cz", "yy = 1 - a.x + b.y - cz", "zz = 1 - a.x - b.y + cz",
		"wx = " + sign + "(b.z - cy)", "wy = " + sign + "(cx - a.z)", "wz = " + sign + "(a.y - b.x)",
		"xy = a.y + b.x", "xz = cx + a.z", "yz = b.z + cy",
		"largest = max(max(ww, xx), max(yy, zz))",
		"by_w = ww == largest", "by_x = xx == largest", "by_y = yy == largest",
		"w = " + choose("ww", "wx", "wy", "wz"),
		"scale = select(w < 0, -0.5, 0.5) / sqrt(largest)",
		"w*scale",
		choose("wx", "xx", "xy", "xz") + "*scale",
		choose("wy", "xy", "yy", "yz") + "*scale",
		choose("wz", "xz", "yz", "zz") + "*scale",
	}
}

var helperSources = map[string]helper{
	"squared_length": {"gives the sum of the squares of q's components.", "q:wxyz", []string{
		"q.w*q.w + q.x*q.x + q.y*q.y + q.z*q.z",
	}},
	"normalize": {"scales q to unit length, given its squared length.", "q:wxyz squares", []string{
		"scale = 1 / sqrt(squares)", "q.w*scale", "q.x*scale", "q.y*scale", "q.z*scale",
	}},
	"conjugate": {"gives the inverse of the rotation q.", "q:wxyz", []string{"q.w", "-q.x", "-q.y", "-q.z"}},
	"quat_mul": {"gives the Hamilton product of a and b.", "a:wxyz b:wxyz", []string{
		"a.w*b.w - a.x*b.x - a.y*b.y - a.z*b.z",
		"a.w*b.x + a.x*b.w + a.y*b.z - a.z*b.y",
		"a.w*b.y - a.x*b.z + a.y*b.w + a.z*b.x",
		"a.w*b.z + a.x*b.y - a.y*b.x + a.z*b.w",
	}},
	"rotate": {"turns the vector v by q.", "q:wxyz v:xyz", []string{
		"tx = 2*(q.y*v.z - q.z*v.y)", "ty = 2*(q.z*v.x - q.x*v.z)", "tz = 2*(q.x*v.y - q.y*v.x)",
		"v.x + q.w*tx + (q.y*tz - q.z*ty)", "v.y + q.w*ty + (q.z*tx - q.x*tz)", "v.z + q.w*tz + (q.x*ty - q.y*tx)",
	}},
	"rotation_angle": {"gives the angle that q turns by, from 0 to pi.", "q:wxyz", []string{
		"2*atan2(sqrt(q.x*q.x + q.y*q.y + q.z*q.z), abs(q.w))",
	}},
	"rotation_vector": {"gives the axis of q times its angle, which is from 0 to pi.", "q:wxyz", []string{
		// Below this bound the ratio of the angle to the sine is 2 to the last digit.
		"sine = max(sqrt(q.x*q.x + q.y*q.y + q.z*q.z), 1e-10)",
		"scale = select(q.w < 0, -2, 2) * atan2(sine, abs(q.w)) / sine",
		"q.x*scale", "q.y*scale", "q.z*scale",
	}},
	"from_rotation_vector": {"gives the rotation about v by an angle of its length.", "v:xyz", []string{
		"angle = max(sqrt(v.x*v.x + v.y*v.y + v.z*v.z), 1e-10)", "half = 0.5*angle", "scale = sin(half) / angle",
		"cos(half)", "v.x*scale", "v.y*scale", "v.z*scale",
	}},
	"from_roll_pitch_yaw": {"gives the rotation by turns about the fixed x, y and z axes.", "v:xyz", []string{
		"sx = sin(0.5*v.x)", "sy = sin(0.5*v.y)", "sz = sin(0.5*v.z)",
		"cx = cos(0.5*v.x)", "cy = cos(0.5*v.y)", "cz = cos(0.5*v.z)",
		"cx*cy*cz + sx*sy*sz", "sx*cy*cz - cx*sy*sz", "cx*sy*cz + sx*cy*sz", "cx*cy*sz - sx*sy*cz",
	}},
	"orthonormal_axes": {"gives a at unit length, and then the part of b that is across it.", "a:xyz b:xyz", []string{
		"length = sqrt(a.x*a.x + a.y*a.y + a.z*a.z)", "ux = a.x / length", "uy = a.y / length", "uz = a.z / length",
		"along = ux*b.x + uy*b.y + uz*b.z", "vx = b.x - along*ux", "vy = b.y - along*uy", "vz = b.z - along*uz",
		"across = sqrt(vx*vx + vy*vy + vz*vz)",
		"ux", "uy", "uz", "vx / across", "vy / across", "vz / across",
	}},
	"from_axes":     {"gives the rotation whose matrix starts with the columns a and b.", "a:xyz b:xyz", fromAxes("")},
	"from_top_rows": {"gives the rotation whose matrix starts with the rows a and b.", "a:xyz b:xyz", fromAxes("-")},
	"cross": {"gives the cross product of a and b.", "a:xyz b:xyz", []string{
		"a.y*b.z - a.z*b.y", "a.z*b.x - a.x*b.z", "a.x*b.y - a.y*b.x",
	}},
	"axis_angle": {"gives the rotation by angle about the unit axis n.", "n:xyz angle", withHalfAngle(
		"cosine", "n.x*sine", "n.y*sine", "n.z*sine")},
	"turn_x": {"turns q by angle about its own x axis.", "q:wxyz angle", withHalfAngle(
		"q.w*cosine - q.x*sine", "q.x*cosine + q.w*sine", "q.y*cosine + q.z*sine", "q.z*cosine - q.y*sine")},
	"turn_y": {"turns q by angle about its own y axis.", "q:wxyz angle", withHalfAngle(
		"q.w*cosine - q.y*sine", "q.x*cosine - q.z*sine", "q.y*cosine + q.w*sine", "q.z*cosine + q.x*sine")},
	"turn_z": {"turns q by angle about its own z axis.", "q:wxyz angle", withHalfAngle(
		"q.w*cosine - q.z*sine", "q.x*cosine + q.y*sine", "q.y*cosine - q.x*sine", "q.z*cosine + q.w*sine")},
	"gravity": {"gives the world's down vector in q's body.", "q:wxyz", []string{
		"2*(q.w*q.y - q.x*q.z)", "-2*(q.y*q.z + q.w*q.x)", "2*(q.x*q.x + q.y*q.y) - 1",
	}},
	"yaw": {"gives q's heading about the vertical.", "q:wxyz", []string{yawFormula}},
	"roll_pitch_yaw": {"gives q as turns about the fixed x, y and z axes.", "q:wxyz", []string{
		"atan2(" + matrixEntries[2][1] + ", " + matrixEntries[2][2] + ")",
		"asin(min(max(-" + matrixEntries[2][0] + ", -1), 1))",
		yawFormula,
	}},
}

func (h helper) build(name string) *ir.Func {
	f := &ir.Func{Name: name, Doc: h.doc}
	s := &scope{lowering: &lowering{b: ir.NewBuilder()}, known: map[string]value{}}
	for param := range strings.FieldsSeq(h.params) {
		name, components, _ := strings.Cut(param, ":")
		param := ir.Param{Name: name}
		for _, component := range strings.Split(components, "") {
			param.Components = append(param.Components, s.component(name+component, name+"."+component))
		}
		if components == "" {
			param.Components = []*ir.Port{s.component(name, name)}
		}
		f.Params = append(f.Params, param)
	}
	for _, step := range h.steps {
		local, text, named := strings.Cut(step, " = ")
		if !named {
			text = step
		}
		expr, err := formula.Parse(text)
		if err != nil {
			panic(err)
		}
		if result := s.compile(expr); named {
			s.known[local] = value{node: ir.Named(result.node, local), kind: result.kind}
		} else {
			f.Results = append(f.Results, result.node)
		}
	}
	return f
}

// component declares a port of a helper, and the name that its formulas know it by.
func (s *scope) component(portName, formulaName string) *ir.Port {
	port := &ir.Port{Name: portName, DType: ir.Float32, Shape: ir.Shape{1}}
	s.known[formulaName] = value{node: s.b.Input(ir.Observe, port)}
	return port
}

func (l *lowering) call(name string, args ...*ir.Node) *ir.Node {
	if l.helpers[name] == nil {
		source, ok := helperSources[name]
		if !ok {
			source = entries(matrixLayouts[name])
		}
		l.helpers[name] = source.build(name)
	}
	return l.b.Call(l.helpers[name], args...)
}
