package mjcf

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/format/source"
)

const saveFlat = "load the model in MuJoCo, save it with mj_saveLastXML, and import that"

// placed is an element of a body, with the frames around it taken into its pose and its default class.
type placed struct {
	*source.Element
	// frame is where those frames put it in the body.
	frame spatial.Pose
	// class is the default class of the element and of what is in it.
	class string
}

// contents returns what is in a body, through any frames.
func (m *model) contents(e *source.Element, frame spatial.Pose, class string) (found []placed) {
	for _, child := range e.Children {
		childClass := cmp.Or(child.Text("childclass"), class)
		switch {
		case child.Is("frame"):
			if child.All("joint") != nil || child.All("freejoint") != nil {
				child.Fail("a joint directly in a frame is not supported: %s", saveFlat)
			}
			inner := frame.Mul(m.placement(child))
			found = append(found, m.contents(child, inner, cmp.Or(child.Text("class"), childClass))...)
		case slices.ContainsFunc([]string{"attach", "replicate", "composite", "flexcomp"}, child.Is):
			child.Fail("is not supported: %s", saveFlat)
		default:
			found = append(found, placed{child, frame, childClass})
		}
	}
	return found
}

// tree is a body of the world, with all that hangs from it.
type tree struct {
	top  placed
	free bool
	// joints names the hinges and slides.
	joints        []string
	bodies, geoms int
}

// survey counts what is in a body, and gives each joint its place in qpos.
func (m *model) survey(t *tree, body placed) {
	const freePositions, ballPositions = 7, 4
	t.bodies++
	for _, e := range body.Children {
		switch m.jointType(e, body.class) {
		case "free":
			t.free = true
			m.positions += freePositions
		case "ball":
			m.positions += ballPositions
		case "hinge", "slide":
			t.joints = append(t.joints, e.Text("name"))
			m.address[e.Text("name")] = m.positions
			m.positions++
		}
	}
	for _, part := range m.contents(body.Element, origin, body.class) {
		if part.Is("body") {
			m.survey(t, part)
		} else if part.Is("geom") {
			t.geoms++
		}
	}
}

// jointType is empty for an element that is no joint.
func (m *model) jointType(e *source.Element, class string) string {
	if e.Is("freejoint") {
		return "free"
	}
	if !e.Is("joint") {
		return ""
	}
	return withDefaults(e, m.classOf(e, class).joint).Choice("type", "hinge", "slide", "ball", "free")
}

// robotTrees returns the trees that make up the robot: one that floats, or any number that are bolted down.
func (m *model) robotTrees(file *source.Element) []*tree {
	jointed := m.jointedTrees(file)
	// Unitree's models fill each empty motor slot with a lone body that has a joint and no shape.
	trees := narrowed(jointed, func(t *tree) bool { return t.bodies > 1 || t.geoms > 0 })
	isFree := func(t *tree) bool { return t.free }
	if slices.ContainsFunc(trees, isFree) {
		// Nothing else can be part of a robot that floats, so what is left to decide is which tree is the robot.
		trees = narrowed(trees, func(t *tree) bool { return t.bodies > 1 })
		driven := m.drives(file)
		trees = narrowed(trees, func(t *tree) bool {
			return slices.ContainsFunc(t.joints, func(joint string) bool { return driven[joint] != (interval{}) })
		})
	}
	if len(trees) > 1 && slices.ContainsFunc(trees, isFree) {
		file.Fail("a robot that floats is one body of the world, and %d have joints in them (%s): "+
			"import the robot's own file", len(trees), finding.Some(topNames(trees), 4))
		return nil
	}
	kept := map[*tree]bool{}
	for _, t := range trees {
		kept[t] = true
	}
	loose := slices.DeleteFunc(jointed, func(t *tree) bool { return kept[t] })
	if len(loose) > 0 {
		m.note("These bodies are not joined to the robot, and are left out with their joints: %s.",
			finding.Some(topNames(loose), 8))
	}
	return trees
}

func (m *model) jointedTrees(file *source.Element) (trees []*tree) {
	for _, world := range file.All("worldbody") {
		for _, part := range m.contents(world, origin, mainClass) {
			if !part.Is("body") {
				continue
			}
			t := &tree{top: part}
			m.survey(t, part)
			if t.joints != nil {
				trees = append(trees, t)
			}
		}
	}
	return trees
}

// narrowed returns the trees that pass a test, or all of them if none does.
func narrowed(trees []*tree, passes func(*tree) bool) []*tree {
	passing := slices.DeleteFunc(slices.Clone(trees), func(t *tree) bool { return !passes(t) })
	if len(passing) == 0 {
		return slices.Clone(trees)
	}
	return passing
}

func topNames(trees []*tree) (names []string) {
	for _, t := range trees {
		names = append(names, cmp.Or(t.top.Text("name"), t.joints[0]))
	}
	return names
}
