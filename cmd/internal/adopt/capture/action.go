package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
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
	return fmt.Sprintf("clip(%s, -%s, %[2]s)", part, cuewrite.Number(r.ActionClip))
}

// offset is the one that all position joints have, or none, which leaves each to a formula.
func (w *writer) offset() pb.Action_Offset {
	var shared pb.Action_Offset
	for _, a := range w.Actions {
		for _, j := range a.Joints {
			own := pb.Action_NONE
			_, isLimited := source.Bounded(j.Clip)
			switch {
			case a.Mode == "velocity" || a.Mode == "torque":
				continue
			case a.Mode == "position" && w.c.AreDefaultPose([]string{j.Name}, []float64{j.Offset}):
				own = pb.Action_Q0
			case a.Mode == "relative" && j.Offset == 0 && !isLimited:
				own = pb.Action_MEASURED
			}
			shared = cmp.Or(shared, own)
			if shared != own {
				return pb.Action_NONE
			}
		}
	}
	return cmp.Or(shared, pb.Action_NONE)
}

func (w *writer) action() error {
	c := w.c
	c.Driven = w.driven()
	c.RawAction(actionOutput, w.offset())
	c.Scale, c.TargetClip = draft.PerJoint{}, draft.Ranges{}
	for _, a := range w.Actions {
		start, _ := w.columns(a.Name)
		switch {
		case a.Mode == "":
			w.passOn(a)
		case len(c.Scale) == 0:
			c.Action.FirstColumn = int64(start)
		case start != int(c.Action.FirstColumn)+len(c.Scale):
			return fmt.Errorf("an action that lockstep does not know lies between the joints of %s and earlier ones, "+
				"and a contract's joints are one run of the output", a.Name)
		}
		for _, j := range a.Joints {
			w.drive(j, a.Mode)
		}
	}
	if c.Action.Offset == pb.Action_MEASURED {
		c.Action.MeasuredAt = pb.Action_PUBLISH
		c.Comment(c.Action, "measured_at", "The trainer adds the position anew at every physics step.")
	}
	if w.ActionClip > 0 {
		c.Clip = draft.SameClip(c.Driven, w.ActionClip)
	}
	if c.Action.Channels != nil {
		_, width := w.columns("")
		c.Sections.Outputs = []*pb.Output{{Name: actionOutput, Shape: []int64{1, int64(width)}}}
	}
	w.others()
	return nil
}

// passOn gives the robot an unknown action's part of the output, as a channel.
func (w *writer) passOn(a action) {
	start, end := w.columns(a.Name)
	channel := &pb.NamedFormula{
		Name:    w.signalNames[a.Name],
		Formula: w.clipped(fmt.Sprintf("outputs.%s[%d:%d]", actionOutput, start, end)),
	}
	w.c.Action.Channels = append(w.c.Action.Channels, channel)
	w.c.Note("The action %s is a %s, which lockstep does not know. "+
		"The channel %s gives its raw values, and the robot must do with them what that class does.",
		a.Name, a.Class, channel.Name)
}

// drive states one joint of a known action. What the action's shared offset does not cover goes in its command.
func (w *writer) drive(j drivenJoint, mode string) {
	channel := mode
	if mode == "relative" {
		channel = "position"
	}
	formula := "target"
	ownOffset := j.Offset
	if channel == "position" && w.c.Action.Offset != pb.Action_NONE {
		ownOffset = 0
	} else if mode == "relative" {
		formula += " + fresh.joint_pos"
	}
	if ownOffset != 0 {
		formula += " + " + cuewrite.Number(ownOffset)
	}
	if formula != "target" {
		w.c.SetCommand(j.Name, channel, formula)
	}
	w.c.Scale[j.Name] = j.Scale
	limits := [2]float64{j.Clip[0] - ownOffset, j.Clip[1] - ownOffset}
	maps.Copy(w.c.TargetClip, draft.Clips([]string{j.Name}, [][2]float64{limits}))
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
		rest = append(rest, j.Name)
		switch {
		case slices.ContainsFunc(w.seeded, func(t tick) bool { return t.JointTargets[column] != first }):
			targets[j.Name] = otherTargets
			moving = append(moving, j.Name)
		case j.Mode == "position" && first == j.Q0:
			targets[j.Name] = "q0"
		default:
			targets[j.Name] = first
			if j.Mode == "position" {
				away = append(away, j.Name)
			}
		}
	}
	if away != nil {
		w.c.Note("No action drives %s, and the environment holds them away from the default pose. So will the robot: "+
			"see action.others.", finding.Some(away, 3))
	}
	w.c.Others = targets.Over(rest, nil)
	if moving != nil {
		w.c.Sections.Signals = append(w.c.Sections.Signals, &pb.Signal{
			Name:        otherTargets,
			Description: "the targets of " + finding.Some(moving, 3) + ", which no action that lockstep knows gives",
			Type:        pb.Signal_PER_JOINT,
			Source:      pb.Signal_GIVEN,
		})
	}
}

func (w *writer) previousAction(name string) draft.Term {
	var joints []string
	for _, a := range w.Actions {
		for _, j := range a.Joints {
			if name == "" || name == a.Name {
				joints = append(joints, j.Name)
			}
		}
	}
	start, end := w.columns(name)
	if len(joints) == end-start {
		made := draft.PreviousAction(pb.Feedback_RAW)
		if w.ActionClip > 0 {
			made.Feedback.Stage = pb.Feedback_CLIPPED
		}
		made.Joints = joints
		return made
	}
	_, width := w.columns("")
	w.c.Sections.State = []*pb.State{{
		Name:    lastActions,
		Initial: fmt.Sprintf("zeros(%d)", width),
		Update:  w.clipped("outputs." + actionOutput),
		When:    pb.State_AFTER_READ,
	}}
	return draft.Term{Formula: fmt.Sprintf("%s[%d:%d]", lastActions, start, end)}
}
