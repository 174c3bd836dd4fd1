package capture

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
)

const (
	actionOutput = "actions"
	// otherTargets is the signal for joints that something other than a known action moves.
	otherTargets = "other_targets"
	// lastActions is the state that feeds the output back, where not all of it goes to joints.
	lastActions = "last_actions"
)

func (r *Recording) driven() []string {
	names := []string{}
	for _, a := range r.Actions {
		for _, j := range a.Joints {
			names = append(names, j.Name)
		}
	}
	return names
}

// columns gives where an action term, or all of them, lies in the output.
func (r *Recording) columns(name string) (start, end int) {
	for _, a := range r.Actions {
		if a.Name == name {
			return end, end + a.Width
		}
		end += a.Width
	}
	return 0, end
}

// clipped is the output as the trainer's wrapper passes it on.
func (r *Recording) clipped(part string) string {
	if r.ActionClip == 0 {
		return part
	}
	return fmt.Sprintf("clip(%s, -%s, %[2]s)", part, draft.Number(r.ActionClip))
}

// offset is the one that all position joints have, or "none", which leaves each to a formula.
func (w *writer) offset() string {
	shared := ""
	for _, a := range w.Actions {
		for _, j := range a.Joints {
			own := "none"
			switch _, isLimited := source.Bounded(j.Clip); {
			case a.Mode == "velocity" || a.Mode == "torque":
				continue
			case a.Mode == "position" && w.c.AreDefaultPose([]string{j.Name}, []float64{j.Offset}):
				own = "q0"
			case a.Mode == "relative" && j.Offset == 0 && !isLimited:
				own = "measured"
			}
			if shared = cmp.Or(shared, own); shared != own {
				return "none"
			}
		}
	}
	return cmp.Or(shared, "none")
}

func (w *writer) action() error {
	c, offset := w.c, w.offset()
	c.Driven = w.driven()
	scales, clips, formulas := draft.PerJoint{}, draft.PerJoint{}, map[string]draft.PerJoint{"position": {}, "velocity": {}, "torque": {}}
	var channels draft.Struct
	firstColumn := -1
	for _, a := range w.Actions {
		start, end := w.columns(a.Name)
		if a.Mode == "" {
			channels = channels.With(w.signalNames[a.Name], w.clipped(fmt.Sprintf("outputs.%s[%d:%d]", actionOutput, start, end)))
			c.Note("The action %s is a %s, which lockstep does not know. The channel %s gives its raw values, and the robot must do with them what that class does.", a.Name, a.Class, w.signalNames[a.Name])
			continue
		} else if firstColumn < 0 {
			firstColumn = start
		} else if start != firstColumn+len(scales) {
			return fmt.Errorf("an action that lockstep does not know lies between the joints of %s and earlier ones, and a contract's joints are one run of the output", a.Name)
		}
		for _, j := range a.Joints {
			channel, formula, rest := a.Mode, "target", j.Offset
			if a.Mode == "relative" {
				channel = "position"
			}
			if channel == "position" && offset != "none" {
				rest = 0
			} else if a.Mode == "relative" {
				formula += " + fresh.joint_pos"
			}
			if rest != 0 {
				formula += " + " + draft.Number(rest)
			}
			if scales[j.Name] = j.Scale; formula != "target" {
				formulas[channel][j.Name] = formula
			}
			if limits, isLimited := source.Bounded([2]float64{j.Clip[0] - rest, j.Clip[1] - rest}); isLimited {
				clips[j.Name] = draft.Clip(limits)
			}
		}
	}
	c.Action = draft.RawAction(actionOutput, offset, scales.Over(c.Driven, nil))
	if offset == "measured" {
		c.Action = c.Action.Explained("measured_at", "publish", "The trainer adds the position anew at every physics step.")
	}
	if w.ActionClip > 0 && len(c.Driven) > 0 {
		c.Action = c.Action.With("clip", w.ActionClip)
	}
	if _, width := w.columns(""); channels != nil {
		c.Section("outputs", draft.Of(actionOutput, draft.Of("shape", []int{1, width})))
		c.Action = c.Action.With("first_column", max(0, firstColumn)).With("channels", channels)
	}
	var command draft.Struct
	for _, channel := range []string{"position", "velocity", "torque"} {
		command = command.With(channel, formulas[channel].Over(w.jointNames(), nil))
	}
	c.Action = c.Action.With("target_clip", clips.Over(c.Driven, nil)).With("command", command)
	w.others()
	return nil
}

// others gives each joint that no known action drives the target that it was seen to have.
func (w *writer) others() {
	targets := draft.PerJoint{}
	var rest, moving, away []string
	for column, j := range w.Joints {
		if slices.Contains(w.c.Driven, j.Name) {
			continue
		}
		first := w.seeded[0].JointTargets[column]
		switch rest = append(rest, j.Name); {
		case slices.ContainsFunc(w.seeded, func(t tick) bool { return t.JointTargets[column] != first }):
			targets[j.Name], moving = otherTargets, append(moving, j.Name)
		case j.Mode == "position" && first == j.Q0:
			targets[j.Name] = "q0"
		default:
			if targets[j.Name] = first; j.Mode == "position" {
				away = append(away, j.Name)
			}
		}
	}
	if away != nil {
		w.c.Note("No action drives %s, and the environment holds them away from the default pose. So will the robot: see action.others.", finding.Some(away, 3))
	}
	if w.c.Others = targets.Over(rest, nil); moving != nil {
		w.signals = w.signals.With(otherTargets, draft.Of("type", "per_joint").With("source", "given").
			With("description", "the targets of "+finding.Some(moving, 3)+", which no action that lockstep knows gives"))
	}
}

func (w *writer) previousAction(name string) draft.Term {
	var joints []string
	for _, a := range w.Actions {
		for _, j := range a.Joints {
			if cmp.Or(name, a.Name) == a.Name {
				joints = append(joints, j.Name)
			}
		}
	}
	start, end := w.columns(name)
	if len(joints) == end-start {
		made := draft.PreviousAction(map[bool]string{true: "clipped", false: "raw"}[w.ActionClip > 0])
		// Unless it is told, the term follows the action's joints.
		if !slices.Equal(joints, w.c.Driven) {
			made.More = made.More.With("joints", joints)
		}
		return made
	}
	_, width := w.columns("")
	w.state = draft.Of(lastActions, draft.Of("initial", fmt.Sprintf("zeros(%d)", width)).With("update", w.clipped("outputs."+actionOutput)).With("when", "after_read"))
	return draft.Term{Formula: fmt.Sprintf("%s[%d:%d]", lastActions, start, end)}
}
