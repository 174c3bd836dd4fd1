// Package mjcf reads a robot from a MuJoCo model.
package mjcf

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

type model struct {
	radiansPerUnit float64
	eulerSequence  string
	autoLimits     bool
	classes        map[string]class

	// trees has one robot per body of the world, with or without joints.
	trees []*draft.Robot
	// positions counts the numbers of qpos, and address gives each joint's place there.
	positions int
	address   map[string]int
	unnamed   int
}

// Read takes the root element, <mujoco>, after Expand.
func Read(file *source.Element) *draft.Robot {
	m := &model{radiansPerUnit: math.Pi / 180, eulerSequence: "xyz", autoLimits: true, classes: map[string]class{mainClass: {}}, address: map[string]int{}}
	for _, compiler := range file.All("compiler") {
		m.compiler(compiler)
	}
	for _, defaults := range file.All("default") {
		m.addClass(defaults, defaults.Choice("class", mainClass), m.classes[mainClass])
	}
	for _, world := range file.All("worldbody") {
		m.children(world, nil, "", shift(vector{}), mainClass)
	}
	robots := slices.DeleteFunc(m.trees, func(tree *draft.Robot) bool { return len(tree.Joints) == 0 })
	if len(robots) != 1 {
		file.Fail("exactly one body of the world must have hinge or slide joints in it, and %d do: import the robot's own file", len(robots))
		return &draft.Robot{}
	}
	robot := robots[0]
	robot.Name = file.Text("model")
	robot.CheckNames(file.Place)
	if file.Err() == nil {
		m.efforts(robot, file)
		m.keyframes(robot, file)
	}
	return robot
}

var eulerSequence = regexp.MustCompile("^[xyzXYZ]{3}$")

func (m *model) compiler(e *source.Element) {
	e.Choice("coordinate", "local")
	if e.Text("angle") != "" {
		m.radiansPerUnit = map[string]float64{"degree": math.Pi / 180, "radian": 1}[e.Choice("angle", "degree", "radian")]
	}
	if e.Text("autolimits") != "" {
		m.autoLimits = e.Choice("autolimits", "true", "false") == "true"
	}
	if sequence := e.Text("eulerseq"); eulerSequence.MatchString(sequence) {
		m.eulerSequence = sequence
	} else if sequence != "" {
		e.Fail("eulerseq must be three of the letters xyzXYZ")
	}
}

// children adds the bodies in an element, which lies at a pose in the body named parent.
func (m *model) children(e *source.Element, tree *draft.Robot, parent string, at pose, enclosing string) {
	for _, child := range e.Children {
		childClass := cmp.Or(child.Text("childclass"), enclosing)
		switch {
		case child.Is("body"):
			m.body(child, tree, parent, at.then(m.placement(child)), childClass)
		case child.Is("frame"):
			if child.All("joint") != nil || child.All("freejoint") != nil {
				child.Fail("a joint directly in a frame is not supported: %s", saveFlat)
			}
			m.children(child, tree, parent, at.then(m.placement(child)), cmp.Or(child.Text("class"), childClass))
		case slices.ContainsFunc([]string{"attach", "replicate", "composite", "flexcomp"}, child.Is):
			child.Fail("is not supported: %s", saveFlat)
		}
	}
}

const saveFlat = "load the model in MuJoCo, save it with mj_saveLastXML, and import that"

func (m *model) body(e *source.Element, tree *draft.Robot, parent string, at pose, enclosing string) {
	name := e.Text("name")
	if name == "" {
		m.unnamed++
		name = fmt.Sprint("unnamed_body_", m.unnamed)
	}
	joints, free := m.joints(e, enclosing)
	if free && (tree != nil || joints != nil) {
		e.Fail("a free joint must be the only joint of a body of the world")
	}
	if tree == nil {
		tree = &draft.Robot{Root: name, Base: "fixed"}
		m.trees = append(m.trees, tree)
		if free {
			tree.Base = "floating"
		} else if joints != nil {
			// A root has no joint, so the ground that this body is jointed to becomes the root.
			tree.Root, parent = "world_base", "world_base"
		}
	}
	if parent != "" {
		m.addBody(tree, name, parent, at, joints)
	}
	m.children(e, tree, name, shift(vector{}), enclosing)
}

// joints returns a body's hinges and slides, with their names and defaults.
func (m *model) joints(body *source.Element, enclosing string) (joints []*source.Element, free bool) {
	const freePositions = 7
	free = body.All("freejoint") != nil
	for _, e := range body.All("joint") {
		joint := withDefaults(e, m.classOf(e, enclosing).joint)
		if joint.Choice("type", "hinge", "slide", "free") == "free" {
			free = true
			continue
		}
		joint.Attributes["name"] = e.Required("name")
		joints, m.address[e.Text("name")] = append(joints, joint), m.positions
		m.positions++
	}
	if free {
		m.positions += freePositions
	}
	return joints, free
}

// addBody adds a body and its joints. In a contract a body has one joint, at its origin, so any other joint gets a body of its own.
func (m *model) addBody(tree *draft.Robot, name, parent string, at pose, joints []*source.Element) {
	place := func(body string) {
		placed := at
		tree.Bodies = append(tree.Bodies, draft.Body{Name: body, Parent: parent, Pos: tidy(placed.pos[:]), QuatWXYZ: tidy(placed.quat[:])})
		parent = body
	}
	for i, e := range joints {
		pivot, axis := vector(e.Vector("pos", 0, 0, 0)), vector(unit(e, e.Vector("axis", 0, 0, 1)))
		joint := draft.Joint{Name: e.Text("name"), Body: name, Slides: e.Text("type") == "slide", Axis: tidy(slices.Clone(axis[:])), Limits: "none"}
		if i < len(joints)-1 || pivot != (vector{}) {
			joint.Body = joint.Name + "_pivot"
		}
		// The file draws the body with its joint at ref, and a contract with its joint at 0.
		ref, scale := e.Vector("ref", 0)[0], m.radiansPerUnit
		toZero := pose{quat: about(axis, -ref*scale)}
		if joint.Slides {
			toZero, scale = shift(axis.times(-ref)), 1
		}
		if limits, limited := m.limits(e, "range", "limited"); limited {
			joint.Limits = [2]float64{limits[0] * scale, limits[1] * scale}
		}
		joint.Effort = m.symmetricLimit(e, "actuatorfrcrange", "actuatorfrclimited")
		tree.Joints = append(tree.Joints, joint)
		at = at.then(shift(pivot)).then(toZero)
		if place(joint.Body); joint.Body == name {
			return
		}
		at = shift(pivot.times(-1))
	}
	place(name)
}

// symmetricLimit returns what a range allows both ways, or 0 if there is no such limit.
func (m *model) symmetricLimit(e *source.Element, rangeName, switchName string) float64 {
	if limits, limited := m.limits(e, rangeName, switchName); limited {
		return max(0, min(-limits[0], limits[1]))
	}
	return 0
}

// tighter returns the smaller of two limits, where 0 is none.
func tighter(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// efforts lowers each joint's torque limit to that of its actuator, if it has just one.
func (m *model) efforts(robot *draft.Robot, file *source.Element) {
	limits := map[string][]float64{}
	for _, section := range file.All("actuator") {
		for _, e := range section.Children {
			actuator := withDefaults(e, m.classOf(e, mainClass).actuator)
			force := m.symmetricLimit(actuator, "forcerange", "forcelimited")
			if e.Is("motor") {
				force = tighter(force, m.symmetricLimit(actuator, "ctrlrange", "ctrllimited"))
			}
			gear := append(actuator.Numbers("gear"), 1)[0]
			limits[e.Text("joint")] = append(limits[e.Text("joint")], force*math.Abs(gear))
		}
	}
	for i, joint := range robot.Joints {
		if own := limits[joint.Name]; len(own) == 1 {
			robot.Joints[i].Effort = tighter(joint.Effort, own[0])
		}
	}
}

// keyframes are in radians, whatever the compiler's unit.
func (m *model) keyframes(robot *draft.Robot, file *source.Element) {
	for _, section := range file.All("keyframe") {
		for _, key := range section.All("key") {
			qpos := key.Numbers("qpos")
			if qpos == nil {
				continue
			}
			pose := draft.Pose{Name: cmp.Or(key.Text("name"), fmt.Sprint("key_", len(robot.Poses))), Positions: draft.PerJoint{}}
			if len(qpos) != m.positions {
				robot.Notes = append(robot.Notes, fmt.Sprintf("The keyframe %q is left out: it has %d positions, and the model %d.", pose.Name, len(qpos), m.positions))
				continue
			}
			for _, joint := range robot.Joints {
				pose.Positions[joint.Name] = qpos[m.address[joint.Name]]
			}
			robot.Poses = append(robot.Poses, pose)
		}
	}
}
