package mjcf

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// ground is the root of a robot that has several bodies on the world, or is jointed to it.
const ground = "world_base"

func (m *model) addTrees(trees []*tree) {
	m.robot.Base = "fixed"
	for _, t := range trees {
		if t.free {
			m.robot.Base = "floating"
		}
		// A root has no joint.
		if len(trees) == 1 && m.joints(t.top, true) == nil {
			m.robot.Root = m.bodyName(t.top)
			m.addContents(t.top, m.robot.Root)
			return
		}
		m.robot.Root = ground
		m.addBody(t.top, ground)
	}
}

func (m *model) bodyName(body placed) string {
	if name := body.Text("name"); name != "" {
		return name
	}
	m.unnamed++
	return fmt.Sprint("unnamed_body_", m.unnamed)
}

func (m *model) addContents(body placed, name string) {
	for _, part := range m.contents(body.Element, origin, body.class) {
		if part.Is("body") {
			m.addBody(part, name)
		} else if part.Is("site") {
			m.sites[part.Text("name")] = site{part, name}
		}
	}
}

// joints returns a body's hinges and slides, with their names and defaults.
func (m *model) joints(body placed, mayFloat bool) (joints []*source.Element) {
	for _, e := range body.Children {
		switch m.jointType(e, body.class) {
		case "free":
			if !mayFloat {
				e.Fail("a free joint must be the only joint of a body of the world")
			}
		case "ball":
			e.Fail(`type is "ball", and a robot's joints are hinges and slides`)
		case "hinge", "slide":
			joint := withDefaults(e, m.classOf(e, body.class).joint)
			joint.Attributes["name"] = e.Required("name")
			joints = append(joints, joint)
		}
	}
	return joints
}

// addBody adds a body, its joints and what is in it.
// In a contract a body has one joint, at its origin, so any other joint gets a body of its own.
func (m *model) addBody(body placed, parent string) {
	name := m.bodyName(body)
	joints := m.joints(body, false)
	at := body.frame.Mul(m.placement(body.Element))
	for i, e := range joints {
		pivot := spatial.Vector(e.Vector("pos", 0, 0, 0))
		moved := name
		if i < len(joints)-1 || pivot != (spatial.Vector{}) {
			moved = e.Text("name") + "_pivot"
		}
		toZero := m.addJoint(e, moved)
		m.place(moved, parent, at.Mul(spatial.Translation(pivot)).Mul(toZero))
		parent = moved
		at = spatial.Translation(pivot.Scale(-1))
	}
	if parent != name || joints == nil {
		m.place(name, parent, at)
	}
	m.addContents(body, name)
}

func (m *model) place(body, parent string, at spatial.Pose) {
	made := draft.Body{Name: body, Parent: parent, Pos: tidy(at.Pos[:]), QuatWXYZ: tidy(at.Quat[:])}
	m.robot.Bodies = append(m.robot.Bodies, made)
}

// addJoint returns how the body moves when the joint goes from ref, where the file draws it, to 0.
func (m *model) addJoint(e *source.Element, body string) (toZero spatial.Pose) {
	axis := direction(e, e.Vector("axis", 0, 0, 1))
	joint := draft.Joint{
		Name:   e.Text("name"),
		Body:   body,
		Slides: e.Text("type") == "slide",
		Axis:   tidy(slices.Clone(axis[:])),
		Limits: "none",
	}
	ref := e.Vector("ref", 0)[0]
	scale := m.radiansPerUnit
	toZero = spatial.Pose{Quat: spatial.FromAxisAngle(axis, -ref*scale)}
	if joint.Slides {
		toZero = spatial.Translation(axis.Scale(-ref))
		scale = 1
	}
	if limits, limited := source.Bounded(m.limits(e, "range", "limited").times(scale)); limited {
		joint.Limits = limits
	}
	m.jointTorques[joint.Name] = m.limits(e, "actuatorfrcrange", "actuatorfrclimited")
	m.robot.Joints = append(m.robot.Joints, joint)
	return toZero
}
