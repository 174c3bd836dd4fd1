package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

func rotationFunctions() []function {
	return []function{
		define("cross(a, b)", "The cross product.", call.cross),
		define("rotate(q, v)", "A vector in q's body, expressed in the world.", func(c call) value {
			return c.rotate(c.quaternion(0), c.vector(1))
		}),
		define("rotate_inverse(q, v)", "A vector in the world, expressed in q's body.", call.rotateInverse),
		define("conj(q)", "The inverse rotation.", func(c call) value { return c.conjugate(c.quaternion(0)) }),
		define("quat_mul(a, b)", "The Hamilton product: b, and then a.", call.quatMul),
		define("angle(a, b)", "The angle of the shortest rotation between two orientations, from 0 to pi.", call.angle),
		define("yaw(q)", "The heading: the angle about the vertical.", func(c call) value {
			return c.applyHelper("yaw", value{unit: "rad"}, c.quaternion(0))
		}),
		define("rpy(q)", "Roll, pitch and yaw about the fixed x, y and z axes.", func(c call) value {
			tags := value{unit: "rad", labels: []string{"roll", "pitch", "yaw"}}
			return c.applyHelper("roll_pitch_yaw", tags, c.quaternion(0))
		}),
		define("about_z(angle)", "The rotation by an angle about the z axis. It fits any frame.", func(c call) value {
			return c.applyHelper("axis_angle", value{kind: quaternion}, value{node: c.zAxis()}, c.sized(0, 1))
		}),
		define("matrix(q)", "The nine entries of the rotation matrix M, row by row.", func(c call) value {
			return c.matrixEntries("rotation_matrix")
		}),
		define("rot6d(q, layout)",
			`Six entries of M. "xy_rows" is M00 M01 M10 M11 M20 M21, "xy_columns" is M00 M10 M20 M01 M11 M21, `+
				`"xz_columns" is M00 M10 M20 M02 M12 M22, and "top_rows" is M00 M01 M02 M10 M11 M12.`,
			func(c call) value { return c.matrixEntries(c.rot6dLayout()) }),
		define("quat_from_rot6d(x, layout)",
			"The rotation whose `rot6d` is x. The first row or column is scaled to unit length, and the other is "+
				"made perpendicular to it. It fits any frame.",
			call.quatFromRot6d),
		define("rotvec(q)", "The rotation vector: the axis times the angle, from 0 to pi.", func(c call) value {
			return c.applyHelper("rotation_vector", value{labels: xyz, unit: "rad"}, c.quaternion(0))
		}),
		define("quat_from_rotvec(v)", "The rotation about v by an angle of its length. It fits any frame.",
			func(c call) value { return c.applyHelper("from_rotation_vector", value{kind: quaternion}, c.vector(0)) }),
		define("quat_from_rpy(x)", "The rotation whose `rpy` is x. It fits any frame.", func(c call) value {
			return c.applyHelper("from_roll_pitch_yaw", value{kind: quaternion}, c.vector(0))
		}),
		define("quat_as(q, order)", `The four components, in the order "wxyz" or "xyzw". The sign is kept.`,
			func(c call) value {
				return c.pick(c.quaternion(0).components(), reorder("wxyz", c.quaternionOrder())...)
			}),
		define("quat_from(x, order)", "The rotation whose components are x, scaled to unit length. It fits any frame.",
			call.quatFrom),
	}
}

func bodyFunctions() []function {
	const inWorld, inRoot = true, false
	body := func(of func(*scope, string, bool) value, inWorld bool) func(call) value {
		return func(c call) value { return of(c.scope, c.word(0, finding.UnknownName), inWorld) }
	}
	return []function{
		define("body_quat(body)", "A body's orientation in the world, from the root and the joints.",
			body((*scope).bodyQuat, inWorld)),
		define("body_pos(body)", "A body's position in the world. On a floating base it needs `root_pos`.",
			body((*scope).bodyPos, inWorld)),
		define("body_quat_in_root(body)", "A body's orientation in the root's frame, from the joints alone.",
			body((*scope).bodyQuat, inRoot)),
		define("body_pos_in_root(body)", "A body's position in the root's frame, from the joints alone.",
			body((*scope).bodyPos, inRoot)),
	}
}

func (l *lowering) zAxis() *ir.Node { return ir.Named(l.b.Floats(0, 0, 1), "z_axis") }

func (c call) cross() value {
	a, b := c.vector(0), c.vector(1)
	c.sameFrame(a.frame, b.frame)
	return c.applyHelper("cross", value{labels: xyz, frame: cmp.Or(a.frame, b.frame)}, a, b)
}

func (c call) angle() value {
	a, b := c.quaternion(0), c.quaternion(1)
	c.sameFrame(a.to, b.to)
	between := c.applyHelper("quat_mul", value{}, c.conjugate(a), b)
	return c.applyHelper("rotation_angle", value{unit: "rad"}, between)
}

func (c call) quatFrom() value {
	wxyz := c.pick(c.sized(0, 4), reorder(c.quaternionOrder(), "wxyz")...)
	squares := c.applyHelper("squared_length", value{}, wxyz)
	return c.applyHelper("normalize", value{kind: quaternion}, wxyz, squares)
}

// rot6dLayout gives a key of matrixLayouts.
func (c call) rot6dLayout() string {
	return "rot6d_" + c.word(1, finding.Rot6dLayout, "xy_rows", "xy_columns", "xz_columns", "top_rows")
}

func (c call) quatFromRot6d() value {
	six, layout := c.sized(0, 6), c.rot6dLayout()
	first, second := c.pick(six, 0, 1, 2), c.pick(six, 3, 4, 5)
	if layout == "rot6d_xy_rows" {
		first, second = c.pick(six, 0, 2, 4), c.pick(six, 1, 3, 5)
	}
	ir.Hinted(first.node, "first_axis")
	ir.Hinted(second.node, "second_axis")
	if layout == "rot6d_xz_columns" {
		second = c.applyHelper("cross", value{}, second, first)
	}
	axes := c.applyHelper("orthonormal_axes", value{}, first, second)
	ir.Hinted(axes.node, "axes")
	x, y := c.pick(axes, 0, 1, 2), c.pick(axes, 3, 4, 5)
	ir.Hinted(x.node, "x_axis")
	ir.Hinted(y.node, "y_axis")
	if layout == "rot6d_top_rows" {
		return c.applyHelper("from_top_rows", value{kind: quaternion}, x, y)
	}
	return c.applyHelper("from_axes", value{kind: quaternion}, x, y)
}

func (c call) quaternion(i int) value {
	q := c.arg(i)
	if q.kind != quaternion {
		c.fail(finding.Invalid, "argument %d of %s must be a quaternion, but %s is %s",
			i+1, c.expr.Text, c.expr.Args[i], q)
	}
	return q
}

func (c call) sized(i, width int) value {
	v := c.arg(i)
	if v.kind == quaternion || v.width() != width {
		c.fail(finding.Invalid, "argument %d of %s must be %d plain numbers, but %s is %s",
			i+1, c.expr.Text, width, c.expr.Args[i], v)
	}
	return c.asNumbers(v)
}

func (c call) vector(i int) value { return c.sized(i, 3) }

// applyHelper applies a helper, and gives the result the tags.
func (s *scope) applyHelper(helper string, tags value, operands ...value) value {
	nodes := make([]*ir.Node, len(operands))
	for i, v := range operands {
		nodes[i] = v.node
	}
	tags.rows = s.sharedRows(operands...)
	tags.node = s.call(helper, nodes...)
	return tags
}

func (s *scope) conjugate(q value) value {
	inverse := s.applyHelper("conjugate", value{kind: quaternion, frame: q.to, to: q.frame}, q)
	if q.node.Name != "" {
		ir.Named(inverse.node, q.node.Name+"_inverse")
	}
	return inverse
}

func (s *scope) rotate(q, v value) value {
	if q.frame != "" && v.frame != "" && q.frame != v.frame {
		s.fail(finding.Frame, "the rotation takes vectors from the frame %q to %q, but this vector is in the frame %q",
			q.frame, q.to, v.frame)
	}
	return s.applyHelper("rotate", value{labels: xyz, unit: v.unit, frame: q.to}, q, v)
}

func (c call) rotateInverse() value {
	q := c.quaternion(0)
	v := c.vector(1)
	result := c.rotate(c.conjugate(q), v)
	// Nearly every policy sees gravity, and that takes a third of the work.
	if v.node.Op == ir.Const && slices.Equal(v.node.Data, []float64{0, 0, -1}) {
		result.node = c.call("gravity", q.node)
	}
	return result
}

func (c call) quatMul() value {
	a, b := c.quaternion(0), c.quaternion(1)
	if a.frame != "" && b.to != "" && a.frame != b.to {
		c.failWith("is a conj missing, or are the two swapped?", finding.Frame,
			"%s ends in the frame %q, but %s starts from %q", c.expr.Args[1], b.to, c.expr.Args[0], a.frame)
	}
	product := c.applyHelper("quat_mul", value{kind: quaternion, frame: b.frame, to: a.to}, a, b)
	if body, isInverse := strings.CutSuffix(a.node.Name, "_quat_inverse"); isInverse && b.node.Name != "" {
		ir.Hinted(product.node, b.node.Name+"_in_"+body)
	}
	return product
}

func (c call) matrixEntries(helper string) value {
	return c.applyHelper(helper, value{labels: strings.Fields(matrixLayouts[helper])}, c.quaternion(0))
}

func (c call) quaternionOrder() string {
	order := c.word(1, finding.QuatOrder, "wxyz", "xyzw")
	if !slices.Contains(c.QuaternionOrders, order) {
		c.QuaternionOrders = append(c.QuaternionOrders, order)
	}
	return order
}

// reorder gives, for each component of the order to, its index in the order from.
func reorder(from, to string) []int {
	indices := make([]int, len(to))
	for i, component := range to {
		indices[i] = strings.IndexRune(from, component)
	}
	return indices
}
