package draft

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
)

// Robot is a robot as far as the source describes it. Empty text is a fact that it lacks.
type Robot struct {
	Name, Base, Root string
	// Anchor is a name, a Hole, or nil if the policy has none.
	Anchor any
	// Quaternion and Motors are the hardware's, each with the reason to believe it.
	Quaternion, WhyQuaternion string
	Motors                    []string
	WhyMotors                 string
	// Joints are in the order of the file.
	Joints  []Joint
	Bodies  []Body
	Poses   []Pose
	Sensors []Sensor
	Notes   []string
	// IsMJCF tells that the order of the joints is that of MuJoCo's state.
	IsMJCF bool
}

// Joint is one degree of freedom.
type Joint struct {
	Name, Body string
	Slides     bool
	Axis       []float64
	// Limits is a [2]float64, "none", a Hole, or nil if unknown.
	Limits any
	// Effort is 0 if unknown.
	Effort float64
}

// Body is a rigid body in its parent's frame, with at most one of its two rotations.
type Body struct {
	Name, Parent       string
	Pos, QuatWXYZ, RPY []float64
}

// Sensor is a "gyro" or a "velocimeter", at a pose in a body.
type Sensor struct {
	Name, Kind, Body string
	Pos, QuatWXYZ    []float64
	// Cutoff limits each component of a reading, unless it is 0.
	Cutoff float64
}

// Pose is a named set of joint positions.
type Pose struct {
	Name      string
	Positions PerJoint
}

// JointNames returns the joints in the order of the file.
func (r *Robot) JointNames() (names []string) {
	for _, joint := range r.Joints {
		names = append(names, joint.Name)
	}
	return names
}

// JointsByName returns the joints under their names.
func (r *Robot) JointsByName() map[string]Joint {
	joints := map[string]Joint{}
	for _, joint := range r.Joints {
		joints[joint.Name] = joint
	}
	return joints
}

// HasExactly reports whether the robot has some joints and no others, in any order.
func (r *Robot) HasExactly(names []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(r.JointNames())), slices.Sorted(slices.Values(names)))
}

// CheckNames records a mistake in the file if the robot has no joints, too many, or two parts of one name.
func (r *Robot) CheckNames(file source.Place) {
	if len(r.Joints) == 0 || len(r.Joints) > contract.MaxJoints {
		file.Fail("a robot has from 1 to %d joints that move, and this has %d", contract.MaxJoints, len(r.Joints))
	}
	bodies := []string{r.Root}
	for _, body := range r.Bodies {
		bodies = append(bodies, body.Name)
	}
	for _, names := range [][]string{r.JointNames(), bodies} {
		slices.Sort(names)
		for i := 1; i < len(names); i++ {
			if names[i] == names[i-1] {
				file.Fail("the name %q is used twice", names[i])
			}
		}
	}
}

// UseJoints gives the contract its robot: the user's model, which must have the named joints, or else just those joints.
func (c *Contract) UseJoints(names []string, at source.Place) {
	if len(names) == 0 || len(names) > contract.MaxJoints {
		at.Fail("must name from 1 to %d joints", contract.MaxJoints)
		return
	}
	if len(c.Robot.Joints) == 0 {
		for _, name := range names {
			c.Robot.Joints = append(c.Robot.Joints, Joint{Name: name})
		}
		c.Robot.CheckNames(at)
	}
	known := c.Robot.JointNames()
	index := contract.Positions(known)
	for _, name := range names {
		if _, found := index[name]; !found {
			at.Fail("the robot has no joint %q: %s", name, finding.Suggest(name, known))
			return
		}
	}
}

func statedOr(text string, hole Hole) any {
	if text == "" {
		return hole
	}
	return text
}

func (r *Robot) value() Struct {
	robot := Of("name", cmp.Or(r.Name, "robot")).
		With("base", statedOr(r.Base, "write \"floating\" if the root moves freely, or \"fixed\" if it is bolted down")).
		With("root", statedOr(r.Root, "name the root body, or import again with --robot URDF_OR_MJCF"))
	robot = robot.With("anchor", r.Anchor)
	if r.Base != "fixed" {
		robot = robot.Explained("quaternion", statedOr(r.Quaternion, "write the order in which the hardware reports quaternions: \"wxyz\" or \"xyzw\""), r.WhyQuaternion)
	}
	if r.Motors != nil {
		robot = robot.Explained("motors", r.Motors, r.WhyMotors)
	}
	var joints, bodies Struct
	for _, joint := range r.Joints {
		joints = append(joints, Field{Key: joint.Name, Value: row(joint.value())})
	}
	for _, body := range r.Bodies {
		bodies = append(bodies, Field{Key: body.Name, Value: row(body.value())})
	}
	robot = robot.With("joints", joints)
	if r.Anchor != nil && r.Anchor != r.Root && bodies == nil {
		return robot.With("bodies", Hole("the anchor's pose needs the bodies that lead to it: import again with --robot URDF_OR_MJCF"))
	}
	return robot.With("bodies", bodies)
}

func (j Joint) value() (joint Struct) {
	if j.Slides {
		joint = joint.With("type", "prismatic")
	}
	if j.Body != "" {
		joint = joint.With("body", j.Body).With("axis", j.Axis)
	}
	joint = joint.With("limits", cmp.Or[any](j.Limits, "unknown"))
	if j.Effort > 0 {
		joint = joint.With("effort", j.Effort)
	}
	return joint
}

func (b Body) value() Struct {
	body := Of("parent", b.Parent).With("pos", b.Pos)
	if b.QuatWXYZ != nil && !allEqual(b.QuatWXYZ[1:], 0) {
		return body.With("quat_wxyz", b.QuatWXYZ)
	} else if !allEqual(b.RPY, 0) {
		return body.With("rpy", b.RPY)
	}
	return body
}

func allEqual[T comparable](values []T, want T) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return value != want })
}
