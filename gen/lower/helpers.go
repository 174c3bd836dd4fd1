package lower

import (
	"strings"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/internal/formula"
)

// helper is arithmetic on rotations, one formula per element of its result. Quaternions are wxyz.
type helper struct {
	doc string
	// params holds "name:components" for each operand.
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
}

var matrixEntries = [3][3]string{
	{"1 - 2*(q.y*q.y + q.z*q.z)", "2*(q.x*q.y - q.w*q.z)", "2*(q.x*q.z + q.w*q.y)"},
	{"2*(q.x*q.y + q.w*q.z)", "1 - 2*(q.x*q.x + q.z*q.z)", "2*(q.y*q.z - q.w*q.x)"},
	{"2*(q.x*q.z - q.w*q.y)", "2*(q.y*q.z + q.w*q.x)", "1 - 2*(q.x*q.x + q.y*q.y)"},
}

// entries is a helper that gives entries of a rotation matrix, each written as its row and column.
func entries(which string) helper {
	h := helper{doc: "gives the entries " + which + " of q's rotation matrix.", params: "q:wxyz"}
	for entry := range strings.FieldsSeq(which) {
		h.steps = append(h.steps, matrixEntries[entry[1]-'0'][entry[2]-'0'])
	}
	return h
}

var helperSources = map[string]helper{
	"squared_length": {"gives the sum of the squares of q's components.", "q:wxyz", []string{"q.w*q.w + q.x*q.x + q.y*q.y + q.z*q.z"}},
	"normalize": {"scales q to unit length.", "q:wxyz", []string{
		"scale = 1 / sqrt(q.w*q.w + q.x*q.x + q.y*q.y + q.z*q.z)", "q.w*scale", "q.x*scale", "q.y*scale", "q.z*scale",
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
	"cross": {"gives the cross product of a and b.", "a:xyz b:xyz", []string{"a.y*b.z - a.z*b.y", "a.z*b.x - a.x*b.z", "a.x*b.y - a.y*b.x"}},
	"axis_angle": {"gives the rotation by angle about a unit axis.", "axis:xyz angle:a", []string{
		"half = 0.5*angle.a", "sine = sin(half)", "cos(half)", "axis.x*sine", "axis.y*sine", "axis.z*sine",
	}},
	"yaw": {"gives q's heading about the vertical.", "q:wxyz", []string{"atan2(" + matrixEntries[1][0] + ", " + matrixEntries[0][0] + ")"}},
	"roll_pitch_yaw": {"gives q as turns about the fixed x, y and z axes.", "q:wxyz", []string{
		"atan2(" + matrixEntries[2][1] + ", " + matrixEntries[2][2] + ")",
		"asin(min(max(-" + matrixEntries[2][0] + ", -1), 1))",
		"atan2(" + matrixEntries[1][0] + ", " + matrixEntries[0][0] + ")",
	}},
}

func (h helper) build(name string) *ir.Func {
	f := &ir.Func{Name: name, Doc: h.doc}
	s := &scope{lowering: &lowering{b: ir.NewBuilder()}, known: map[string]value{}}
	for param := range strings.FieldsSeq(h.params) {
		param, components, _ := strings.Cut(param, ":")
		port := &ir.Port{Name: param, DType: ir.Float32, Shape: ir.Shape{len(components)}}
		f.Params = append(f.Params, port)
		for i, component := range components {
			s.known[param+"."+string(component)] = value{node: s.b.Pick(s.b.Input(ir.Observe, port), 0, i)}
		}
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
			s.known[local] = value{node: ir.Named(result.node, local)}
		} else {
			f.Results = append(f.Results, result.node)
		}
	}
	return f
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
