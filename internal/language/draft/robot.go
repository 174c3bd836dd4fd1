package draft

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Robot is a robot as far as the source describes it. Empty text is a fact that it lacks.
type Robot struct {
	Name, Base, Root string
	// Anchor is a name, a Hole, or nil if the policy has none.
	Anchor any
	// Quaternion and Motors are the hardware's, each with the reason to believe it. Motors has "-" for an empty slot.
	Quaternion, WhyQuaternion string
	Motors                    []string
	WhyMotors                 string
	// Bus and IMU are nil unless the robot is a ready one that states them.
	Bus *pb.Bus
	IMU *pb.Mount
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

// UseJoints gives the contract its robot. That is the user's model, which must have the named joints, or else just
// those joints.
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

// File writes the robot as a package for contracts to import. command seals it, and origin says where it is from.
func (r *Robot) File(name, command, origin string) (*cuewrite.File, error) {
	var writer cuewrite.Writer
	c := &pb.Contract{}
	r.addTo(c, &writer)
	definitions := cuewrite.Struct{{
		Key:     "FileOrder",
		Value:   r.JointNames(),
		Comment: "The joints in the order of the file, which need not be the hardware's or a policy's.",
	}}
	var poses cuewrite.Struct
	for _, pose := range r.Poses {
		poses = poses.With(pose.Name, pose.Positions.Over(r.JointNames(), nil))
	}
	if poses != nil {
		const use = "The model's keyframes, for use as actuators.q0."
		definitions = append(definitions, cuewrite.Field{Key: "Keyframes", Value: poses, Comment: use})
	}
	return writer.RobotFile(cuewrite.Header{Command: command, Origin: origin, Notes: r.Notes}, name, c, definitions)
}

// Kinematics gives the joints and the bodies as a resolved contract has them.
func (r *Robot) Kinematics() *pb.Robot {
	c := &pb.Contract{}
	r.addTo(c, &cuewrite.Writer{})
	for i, body := range c.Robot.Bodies {
		turn := spatial.Identity()
		if rpy := r.Bodies[i].RPY; rpy != nil {
			turn = spatial.FromRollPitchYaw(rpy[0], rpy[1], rpy[2])
		}
		if body.QuatWxyz == nil {
			body.QuatWxyz = turn[:]
		}
		if body.Pos == nil {
			body.Pos = make([]float64, 3)
		}
	}
	return c.Robot
}

// addTo gives a contract the robot and its hardware's conventions, and gives the writer their holes.
func (r *Robot) addTo(c *pb.Contract, writer *cuewrite.Writer) {
	robot := &pb.Robot{Name: cmp.Or(r.Name, "robot"), FixedBase: r.Base == "fixed", Root: r.Root}
	c.Robot = robot
	for _, joint := range r.Joints {
		robot.Joints = append(robot.Joints, joint.message(writer))
	}
	for _, body := range r.Bodies {
		robot.Bodies = append(robot.Bodies, body.message(writer))
	}
	lacks := func(key string, hole Hole) { writer.Put(robot, key, hole) }
	if r.Base == "" {
		lacks("base", `write "floating" if the root moves freely, or "fixed" if it is bolted down`)
	}
	if r.Root == "" {
		lacks("root", "name the root body, or import again with --robot URDF_OR_MJCF")
	}
	writer.Put(robot, "anchor", r.Anchor)
	if r.Anchor != nil && r.Anchor != r.Root && len(r.Bodies) == 0 {
		lacks("bodies", "the anchor's pose needs the bodies that lead to it: import again with --robot URDF_OR_MJCF")
	}

	c.Deployment = &pb.Deployment{Bus: r.Bus}
	gap := int64(0)
	for _, joint := range r.Motors {
		if joint == contract.EmptySlot {
			gap++
			continue
		}
		c.Deployment.Motors = append(c.Deployment.Motors, &pb.Motor{Joint: joint, Sign: 1, Gap: gap})
		gap = 0
	}
	if r.IMU != nil {
		c.Deployment.Mounts = []*pb.Mount{r.IMU}
	}
	writer.Comment(robot, "motors", r.WhyMotors)
	if robot.FixedBase {
		return
	}
	c.Deployment.Quaternion = contract.FromWord[pb.Deployment_QuaternionOrder](r.Quaternion)
	writer.Comment(robot, "quaternion", r.WhyQuaternion)
	if r.Quaternion == "" {
		lacks("quaternion", `write the order in which the hardware reports quaternions: "wxyz" or "xyzw"`)
	}
}

func (j Joint) message(writer *cuewrite.Writer) *pb.Joint {
	joint := &pb.Joint{Name: j.Name}
	if j.Slides {
		joint.Type = pb.Joint_PRISMATIC
	}
	if j.Body != "" {
		joint.Body, joint.Axis = j.Body, j.Axis
	}
	switch limits := j.Limits.(type) {
	case [2]float64:
		joint.Limits = between(limits)
	case string:
		joint.Limits = &pb.Range{}
	case Hole:
		writer.Put(joint, "limits", limits)
	}
	// This is the model's own limit, which the contract's actuators may override.
	if j.Effort > 0 {
		writer.Put(joint, "effort", j.Effort)
	}
	return joint
}

// message keeps a URDF's angles, which are easier to read than their quaternion.
func (b Body) message(writer *cuewrite.Writer) *pb.Body {
	body := &pb.Body{Name: b.Name, Parent: b.Parent, Pos: b.Pos}
	if b.QuatWXYZ != nil && !allEqual(b.QuatWXYZ[1:], 0) {
		body.QuatWxyz = b.QuatWXYZ
	} else if !allEqual(b.RPY, 0) {
		writer.Put(body, "rpy", b.RPY)
	}
	return body
}
