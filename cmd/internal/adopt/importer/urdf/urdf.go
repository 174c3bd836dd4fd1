// Package urdf reads a robot from a URDF file.
package urdf

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// Read takes the root element, <robot>.
func Read(file *source.Element) *draft.Robot {
	robot := &draft.Robot{Name: file.Text("name")}
	joints := file.All("joint")
	robot.Root = rootLink(file, joints)
	mount := mountingJoint(joints, robot.Root)
	if mount != nil {
		robot.Root, robot.Base = link(mount, "child"), mount.Text("type")
	} else if robot.Root == "world" {
		robot.Root, robot.Base = "world_base", "fixed"
	}
	for _, joint := range joints {
		if joint != mount {
			addJoint(robot, joint)
		}
	}
	robot.CheckNames(file.Place)
	return robot
}

// mountingJoint returns the joint between the ground and the robot, if the root link is the ground.
// That is so if its only joint is a floating one, or if it is named "world" and its only joint is fixed.
func mountingJoint(joints []*source.Element, root string) *source.Element {
	elsewhere := func(joint *source.Element) bool { return link(joint, "parent") != root }
	fromRoot := slices.DeleteFunc(slices.Clone(joints), elsewhere)
	if len(fromRoot) != 1 {
		return nil
	}
	if kind := fromRoot[0].Text("type"); kind == "floating" || root == "world" && kind == "fixed" {
		return fromRoot[0]
	}
	return nil
}

func link(joint *source.Element, role string) string { return joint.One(role).Required("link") }

// rootLink checks that the links form one tree, and returns its root.
func rootLink(file *source.Element, joints []*source.Element) string {
	var roots []string
	declared, hasParent := map[string]bool{}, map[string]bool{}
	children := map[string][]string{}
	for _, element := range file.All("link") {
		declared[element.Required("name")] = true
	}
	for _, joint := range joints {
		parent, child := link(joint, "parent"), link(joint, "child")
		for _, name := range []string{parent, child} {
			if !declared[name] {
				joint.Fail("there is no link %q", name)
			}
		}
		if hasParent[child] {
			joint.Fail("the link %q has a parent already", child)
			return ""
		}
		hasParent[child] = true
		children[parent] = append(children[parent], child)
	}
	for _, element := range file.All("link") {
		if name := element.Text("name"); !hasParent[name] {
			roots = append(roots, name)
		}
	}
	if len(roots) != 1 {
		file.Fail("exactly one link must have no parent, and %d have none: %s", len(roots), finding.Some(roots, 4))
		return ""
	}
	reached := roots
	for i := 0; i < len(reached); i++ {
		reached = append(reached, children[reached[i]]...)
	}
	if len(reached) < len(declared) {
		file.Fail("some joints form a loop that is not joined to %q", roots[0])
	}
	return roots[0]
}

func addJoint(robot *draft.Robot, element *source.Element) {
	origin := element.One("origin")
	body := draft.Body{
		Name:   link(element, "child"),
		Parent: link(element, "parent"),
		Pos:    origin.Vector("xyz", 0, 0, 0),
		RPY:    origin.Vector("rpy", 0, 0, 0),
	}
	if origin.Text("quat_xyzw") != "" {
		origin.Fail("quat_xyzw is not supported: write the rotation as rpy")
	}
	if body.Parent == "world" {
		body.Parent = robot.Root
	}
	robot.Bodies = append(robot.Bodies, body)
	element.Required("type")
	kind := element.Choice("type", "fixed", "revolute", "continuous", "prismatic")
	if kind == "fixed" {
		return
	}
	limit := element.One("limit")
	joint := draft.Joint{
		Name:   element.Required("name"),
		Body:   body.Name,
		Slides: kind == "prismatic",
		Axis:   element.One("axis").Vector("xyz", 1, 0, 0),
		Effort: limit.Vector("effort", 0)[0],
	}
	if slices.Equal(joint.Axis, []float64{0, 0, 0}) {
		element.Fail("the axis of %q is zero", joint.Name)
	}
	switch lower, upper := limit.Vector("lower", 0)[0], limit.Vector("upper", 0)[0]; {
	case kind == "continuous":
		joint.Limits = "none"
	case lower < upper:
		joint.Limits = [2]float64{lower, upper}
	default:
		joint.Limits = draft.Holef("the URDF's limits, %g to %g, leave no room to move: "+
			"write [lower, upper], \"none\" or \"unknown\"", lower, upper)
	}
	if leader := element.One("mimic").Text("joint"); leader != "" {
		note := fmt.Sprintf("%q mimics %q in the URDF. Here it is a joint of its own.", joint.Name, leader)
		robot.Notes = append(robot.Notes, note)
	}
	robot.Joints = append(robot.Joints, joint)
}
