package cuewrite

import (
	"path"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// readyPart is a definition in one of the library's robot packages: a robot, an order of joints, or something else.
type readyPart struct {
	*cuetree.Node
	// definition is how a file refers to it, such as g1.#Robot.
	definition string
}

var readyParts = sync.OnceValue(func() (parts []readyPart) {
	for _, importPath := range cuetree.ImportPaths() {
		if !strings.HasPrefix(importPath, cuetree.RobotPrefix) {
			continue
		}
		for _, source := range definitions(importPath) {
			parts = append(parts, readyPart{source, path.Base(importPath) + "." + source.Key})
		}
	}
	return parts
})

// resolved is for a part that is a robot.
func (p readyPart) resolved() *pb.Contract {
	c, _ := resolve.RobotAlone(p.Node, finding.Sources{}) // the library's robots have no mistakes
	return c
}

// ReadyRobots gives each of the library's robots as a contract of only that robot and its hardware.
func ReadyRobots() (robots []*pb.Contract) {
	for _, part := range readyParts() {
		if part.Get("root") != nil {
			robots = append(robots, part.resolved())
		}
	}
	return robots
}

func texts(list *cuetree.Node) []string { return cuetree.Each(list, (*cuetree.Node).String) }

// belongsTo reports whether a part is in the package of a robot with that name.
func (p readyPart) belongsTo(robot *pb.Robot) bool {
	own, _, _ := strings.Cut(p.definition, ".")
	return slices.ContainsFunc(readyParts(), func(other readyPart) bool {
		return strings.HasPrefix(other.definition, own+".") && other.Get("name").String() == robot.Name
	})
}

// jointList spells an order of joints, by its name if the library has one for it.
func (w *Writer) jointList(joints []string) any {
	if !w.asAuthor || len(joints) == 0 {
		return joints
	}
	for _, part := range readyParts() {
		if part.Is(cuetree.List) && slices.Equal(texts(part.Node), joints) && part.belongsTo(w.contract.Robot) {
			return refined{definition: part.definition}
		}
	}
	if slices.Equal(joints, w.contract.PolicyJoints) && w.isMotorOrder(joints) {
		return w.helper("joints", joints)
	}
	return joints
}

func (w *Writer) isMotorOrder(joints []string) bool {
	return slices.Equal(joints, contract.SlotOrder(w.contract))
}

// useReadyRobot has the robot written as one of the library's, if it is that with no more than some additions.
func (w *Writer) useReadyRobot(c *pb.Contract) {
	for _, part := range readyParts() {
		if part.Get("name").String() != c.Robot.Name || spec.Definition("#Robot").Check(part.Node) != nil {
			continue
		}
		// A contract cannot take these away from a ready robot.
		lacksMotors := part.Get("motors") != nil && len(c.Deployment.Motors) == 0
		lacksOrder := contract.AsWord[pb.Deployment_QuaternionOrder](part.Get("quaternion").String()) != 0 &&
			c.Deployment.Quaternion == 0
		ready := resolve.Robot(part.Node, c.PolicyJoints)
		lacksMount := part.Get("imu") != nil && contract.IMUMount(c.Deployment) == nil
		if !lacksMotors && !lacksOrder && !lacksMount && ready != nil && isPartOf(ready, c.Robot) {
			w.extendRobot(c, part, ready)
			return
		}
	}
}

// isPartOf reports whether a robot has all that a ready one says of its joints and bodies.
func isPartOf(ready, robot *pb.Robot) bool {
	sameJoint := func(a, b *pb.Joint) bool {
		described := &pb.Joint{Name: b.Name, Type: b.Type, Body: b.Body, Axis: b.Axis, Limits: b.Limits, Effort: a.Effort}
		return contract.Digest(a) == contract.Digest(described) && a.Description == b.Description
	}
	bodies := contract.ByName(robot.Bodies)
	lacksBody := func(body *pb.Body) bool { return contract.Digest(body) != contract.Digest(bodies[body.Name]) }
	sameFrames := ready.FixedBase == robot.FixedBase && ready.Root == robot.Root &&
		(ready.Anchor == "" || ready.Anchor == robot.Anchor)
	return sameFrames && slices.EqualFunc(ready.Joints, robot.Joints, sameJoint) &&
		!slices.ContainsFunc(ready.Bodies, lacksBody)
}

// extendRobot states what the contract adds to a ready robot, and what it has otherwise.
func (w *Writer) extendRobot(c *pb.Contract, part readyPart, ready *pb.Robot) {
	readyBodies := contract.ByName(ready.Bodies)
	isReady := func(body *pb.Body) bool { return readyBodies[body.Name] != nil }
	further := slices.DeleteFunc(slices.Clone(c.Robot.Bodies), isReady)
	added := Of("anchor", unless(c.Robot.Anchor, ready.Anchor)).With("bodies", byName(w, further))
	w.addTo(c.Robot).instead = refined{part.definition, added}

	hasSameMotors := w.isMotorOrder(texts(part.Get("motors")))
	if !hasSameMotors && w.added == nil {
		w.Put(c.Deployment, "motors", w.jointList(contract.SlotOrder(c)))
	}
	if hasSameMotors && w.added == nil && proto.Equal(c.Deployment.Bus, part.resolved().Deployment.Bus) {
		w.Put(c.Deployment, "bus", nil)
	}
	order := contract.Word(c.Deployment.Quaternion)
	w.Put(c.Deployment, "quaternion", unless(order, "", part.Get("quaternion").String()))
	sameEffort := func(a, b *pb.Joint) bool {
		return a.Effort != nil && *a.Effort == b.GetEffort()
	}
	if slices.EqualFunc(ready.Joints, c.Robot.Joints, sameEffort) {
		w.Put(c, "actuators.effort", nil)
	}
}
