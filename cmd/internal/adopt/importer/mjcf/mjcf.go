// Package mjcf reads a robot from a MuJoCo model.
package mjcf

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

const radiansPerDegree = math.Pi / 180

type model struct {
	radiansPerUnit float64
	eulerSequence  string
	autoLimits     bool
	classes        map[string]class

	robot *draft.Robot
	// positions counts the numbers of qpos, and address gives each joint's place there.
	positions int
	address   map[string]int
	unnamed   int
	// jointTorques holds each joint's actuatorfrcrange.
	jointTorques map[string]interval
	sites        map[string]site
}

// Read takes the root element, <mujoco>, after Expand.
func Read(file *source.Element) *draft.Robot {
	m := &model{
		radiansPerUnit: radiansPerDegree,
		eulerSequence:  "xyz",
		autoLimits:     true,
		classes:        map[string]class{mainClass: {actuator: unstatedActuator}},
		robot:          &draft.Robot{Name: file.Text("model"), IsMJCF: true},
		address:        map[string]int{},
		jointTorques:   map[string]interval{},
		sites:          map[string]site{},
	}
	for _, compiler := range file.All("compiler") {
		m.compiler(compiler)
	}
	for _, defaults := range file.All("default") {
		m.addClass(defaults, defaults.Choice("class", mainClass), m.classes[mainClass])
	}
	m.addTrees(m.robotTrees(file))
	m.robot.CheckNames(file.Place)
	if file.Err() == nil {
		m.efforts(file)
		m.sensors(file)
		m.keyframes(file)
	}
	return m.robot
}

func (m *model) note(format string, args ...any) {
	m.robot.Notes = append(m.robot.Notes, fmt.Sprintf(format, args...))
}

var eulerSequence = regexp.MustCompile("^[xyzXYZ]{3}$")

func (m *model) compiler(e *source.Element) {
	e.Choice("coordinate", "local")
	switch e.Text("angle") {
	case "degree":
		m.radiansPerUnit = radiansPerDegree
	case "radian":
		m.radiansPerUnit = 1
	default:
		e.Choice("angle", "degree", "radian")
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

// keyframes are in radians, whatever the compiler's unit.
func (m *model) keyframes(file *source.Element) {
	for _, key := range entries(file, "keyframe") {
		qpos := key.Numbers("qpos")
		if qpos == nil {
			continue
		}
		name := cmp.Or(key.Text("name"), fmt.Sprint("key_", len(m.robot.Poses)))
		if len(qpos) != m.positions {
			m.note("The keyframe %q is left out: it has %d positions, and the model %d.", name, len(qpos), m.positions)
			continue
		}
		pose := draft.Pose{Name: name, Positions: draft.PerJoint{}}
		for _, joint := range m.robot.Joints {
			pose.Positions[joint.Name] = qpos[m.address[joint.Name]]
		}
		m.robot.Poses = append(m.robot.Poses, pose)
	}
}

// entries returns the children of a section, which a model may open several times.
func entries(file *source.Element, section string) (found []*source.Element) {
	for _, e := range file.All(section) {
		found = append(found, e.Children...)
	}
	return found
}
