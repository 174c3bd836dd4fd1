package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/importer"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// command seals the files that are written here.
const command = "capture"

// writer fills in a draft.
type writer struct {
	*Recording
	c              *draft.Contract
	signals, state draft.Struct
}

// draft also gives its notes on the environment. The file has further ones, on what is left to state.
func (r *Recording) draft() (file *draft.File, notes []string, err error) {
	w := &writer{Recording: r, c: &draft.Contract{Command: command, Notes: r.Notes}}
	if err := w.robot(); err != nil {
		return nil, nil, err
	}
	w.c.Simulate(r.Trainer, r.PhysicsDt, r.Decimation)
	w.actuators()
	if err := w.action(); err != nil {
		return nil, nil, err
	}
	w.c.Joints = w.policyJoints()
	for _, in := range r.Inputs {
		w.c.Inputs = append(w.c.Inputs, draft.Input{
			Name: in.Name, Shape: in.Shape, Layout: in.Layout, Order: "oldest_first", Fill: "first_frame", Terms: uniquelyNamed(lists.Map(in.Terms, w.term)),
		})
	}
	if r.followsMotion() {
		w.c.FutureSteps = []int{0}
		w.c.Inputs = append(w.c.Inputs, draft.Input{
			Name: frameInput, Terms: []draft.Term{{Name: "frame", Formula: "tick"}},
			Comment: "A tracker's exporter adds this input, which picks a frame of the motion that it puts in the model. Delete it if yours does not.",
		})
	}
	w.c.Section("signals", w.signals)
	w.c.Section("state", w.state)
	w.c.Description, notes = strings.Join(r.assumed(), " "), slices.Concat(r.assumed(), w.c.Notes)
	file, err = w.c.File(draft.Identifier(cmp.Or(r.Task, "policy")), r.origin())
	return file, notes, err
}

func (r *Recording) origin() string { return r.Trainer + ": " + cmp.Or(r.Task, "a live environment") }

func (w *writer) robot() error {
	robot := &w.c.Robot
	if w.Model != "" {
		model, err := importer.ReadRobot(w.Model)
		if err != nil {
			return err
		}
		if names := model.JointNames(); !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(w.jointNames()))) {
			return fmt.Errorf("%s is another robot: it has %d joints (%s), and the environment's has %d (%s)", w.Model, len(names), finding.Some(names, 3), len(w.Joints), finding.Some(w.jointNames(), 3))
		} else if w.Floating && model.Root != w.Root {
			return fmt.Errorf("%s has the root %q, and the environment's robot has %q", w.Model, model.Root, w.Root)
		}
		*robot = draft.Robot{Root: model.Root, Bodies: model.Bodies, Joints: model.Joints}
	}
	described := contract.Positions(robot.JointNames())
	robot.Joints = lists.Map(w.Joints, func(j joint) draft.Joint {
		made := draft.Joint{Name: j.Name}
		if at, ok := described[j.Name]; ok {
			made = robot.Joints[at]
		}
		if made.Limits, made.Effort = "none", 0; j.Limits[0] < j.Limits[1] {
			if limits, isLimited := source.Bounded(j.Limits); isLimited {
				made.Limits = limits
			}
		}
		return made
	})
	robot.Root, robot.Base = cmp.Or(robot.Root, w.Root), map[bool]string{true: "floating", false: "fixed"}[w.Floating]
	robot.Quaternion, robot.WhyQuaternion = "unknown", "The hardware's order, which a simulator cannot tell. State it with the motors."
	if w.has("anchor_position", "anchor_rotation") && w.Motion != nil {
		robot.Anchor = w.Motion.Anchor
	}
	return nil
}

func (w *writer) actuators() {
	c := w.c
	c.Q0, c.Kp, c.Kd, c.Effort, c.Modes = draft.PerJoint{}, draft.PerJoint{}, draft.PerJoint{}, draft.PerJoint{}, draft.PerJoint{}
	var unknown []string
	known := func(value *float64) any {
		if value == nil {
			return "unknown"
		}
		return float64(float32(*value))
	}
	for _, j := range w.Joints {
		c.Q0[j.Name], c.Kp[j.Name], c.Kd[j.Name], c.Effort[j.Name] = j.Q0, known(j.Kp), known(j.Kd), known(j.Effort)
		if j.Mode != "position" {
			c.Modes[j.Name] = j.Mode
		}
		if j.Kp == nil || j.Kd == nil {
			unknown = append(unknown, j.Name)
		}
	}
	if unknown != nil {
		c.Note("The environment has no nominal gains for %s, so the export check cannot compare those.", finding.Some(unknown, 3))
	}
}

// policyJoints is the network's own list, if one of its lists holds all the others, and else the simulator's.
func (w *writer) policyJoints() []string {
	lists := append([][]string{w.c.Driven}, lists.Map(w.terms(), func(t term) []string { return t.Joints })...)
	longest := slices.MaxFunc(lists, func(a, b []string) int { return len(a) - len(b) })
	if len(longest) == 0 || len(contract.Positions(slices.Concat(lists...))) > len(longest) {
		return w.jointNames()
	}
	return longest
}
