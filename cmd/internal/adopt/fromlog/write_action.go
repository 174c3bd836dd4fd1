package fromlog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// actionStart holds the starting values of the action's memories. Each is empty if it need not be stated.
type actionStart struct{ delay, ema, target string }

func (a *action) hasBase(base string) bool {
	return slices.ContainsFunc(a.driven(), func(d *drive) bool { return d.base == base })
}

// starts lists the usual starting values that suit an action. The first stands in while none is known.
func (a *action) starts() (starts []actionStart) {
	delays, emas, targets := []string{""}, []string{""}, []string{""}
	if a.delay > 0 {
		delays = []string{"zeros", "first", measured, "q0"}
	}
	if a.ema > 0 {
		emas = []string{"", measured, "q0", "zeros"}
	}
	if a.hasBase(lastTarget) {
		targets = []string{measured, "q0", "zeros"}
	}
	for _, delay := range delays {
		for _, ema := range emas {
			for _, target := range targets {
				starts = append(starts, actionStart{delay, ema, target})
			}
		}
	}
	return starts
}

func (w *writer) writeAction() {
	a, c := w.action, w.c
	if a == nil {
		w.writeNoAction()
		return
	}
	c.Driven = a.slots()
	c.Action = &pb.Action{Semantics: pb.Action_TARGET, Delay: int64(a.delay), Ema: a.ema}
	c.Action.Output, c.Action.FirstColumn = w.fullName(a.output.name), int64(a.first)
	if w.networks[a.output.name] != "" {
		c.Put(c.Action, "output", a.output.name)
	}
	c.Clip, c.TargetClip = draft.Ranges{}, draft.Ranges{}
	for _, d := range a.driven() {
		c.Clip[d.joint], c.TargetClip[d.joint] = closed(d.clip), closed(d.targetClip)
	}
	if !a.isFinal() || a.idle > 0 || w.feedsBack(pb.Feedback_RAW) {
		w.writeScaleAndOffset()
	}
	if a.idle > 0 {
		c.Put(c.Action, "formulas.clipped", fmt.Sprintf("select(tick >= %d, action.clipped, 0)", a.idle))
	}
	w.writeOthers()
	w.askAboutHeldJoints()
	w.writeActionStart()
	w.writeEffortLimit()
	if a.differing != nil {
		w.ask("unexplained_targets", "on some ticks, the action as it is written does not give the logged command of %s: "+
			"find what else the controller does with explain, write that, and delete this line",
			finding.Some(a.differing, 3))
	}
	if w.borrowed != "" {
		c.NoteTensorNames()
		w.ask("unconfirmed_action", "the log has no outputs, so %s is taken to be the network's last output, "+
			"with no scale or clip between them: "+
			"delete this line, and confirm that with replay --model", w.borrowed)
	}
}

// closed gives an end that the log never reaches a bound that nothing will.
func closed(limits *pb.Range) *pb.Range {
	const far = 1e9
	if limits == nil {
		return nil
	}
	low, high := contract.Bounds(limits)
	return &pb.Range{Min: new(max(low, -far)), Max: new(min(high, far))}
}

func (w *writer) feedsBack(stage pb.Feedback_Stage) bool {
	return slices.ContainsFunc(w.inputs, func(t *tensor) bool {
		return slices.ContainsFunc(w.termsOf(t), func(term *term) bool {
			return term.origin() != nil && w.roles[term.origin().Quantity].stage == stage
		})
	})
}

// writeNoAction leaves a hole. Its stand-in drives no joint.
func (w *writer) writeNoAction() {
	c := w.c
	c.Action, c.Driven, c.Others = &pb.Action{Output: borrowedOutput}, []string{}, 0.0
	if len(w.outputs) > 0 {
		c.Action.Output = w.outputs[0].name
	}
	if !w.standsIn {
		c.Lacks(c.Action, "", draft.Hole("write the action: "+w.whyNoAction))
		return
	}
	c.Put(c.Action, "joints", []string{})
	c.Put(c.Action, "channels.unused", "action.row")
	if len(w.outputs) == 0 {
		c.Sections.Outputs = []*pb.Output{{Name: borrowedOutput, Shape: []int64{1, 1}}}
	}
}

func (w *writer) writeScaleAndOffset() {
	a, c := w.action, w.c
	c.Action.Semantics = pb.Action_RAW
	c.Scale = draft.PerJoint{}
	offsets := draft.PerJoint{}
	hasPose := len(a.offsets()) > 0
	for _, d := range a.driven() {
		c.Scale[d.joint] = d.Slope
		switch {
		case d.base != "":
			offsets[d.joint] = d.base
		case d.mode != "position" && d.Offset != 0:
			offsets[d.joint] = d.Offset
		case hasPose:
			offsets[d.joint] = "q0"
		default:
			offsets[d.joint] = "none"
		}
	}
	joints := draft.WithoutGaps(c.Driven)
	c.Put(c.Action, "scale", c.Scale.Over(joints, nil))
	c.Put(c.Action, "offset", offsets.Over(joints, nil))
	if a.hasBase(measured) {
		c.Put(c.Action, "measured_at", w.whenRead("adds the action to the measured position"))
	}
}

func (w *writer) writeOthers() {
	others := draft.PerJoint{}
	var joints []string
	for _, joint := range w.robot.JointNames() {
		if slices.Contains(w.c.Driven, joint) {
			continue
		}
		joints = append(joints, joint)
		target := w.action.others[joint]
		position, isNumber := target.(float64)
		switch {
		case isNumber && w.same(position, w.q0[joint]) && w.env.takesPosition(joint):
			others[joint] = "q0"
		case target != nil:
			others[joint] = target
		default:
			others[joint] = w.hole(0.0, "the log lacks this joint: write its target, as a number or a signal's name")
		}
	}
	if joints != nil {
		w.c.Others = others.Over(joints, nil)
	}
}

// askAboutHeldJoints is for a joint whose target never moves while a column of the output drives nothing. That may
// be the joint's column, with the target at a clip. The joint is believed to be held if it is in the default pose.
func (w *writer) askAboutHeldJoints() {
	if len(w.action.driven()) == len(w.action.output.columns) {
		return
	}
	observed := w.observedPose()
	var doubtful []string
	for _, joint := range w.header.Joints {
		target, isHeld := w.action.others[joint].(float64)
		if position, isObserved := observed[joint]; isHeld && (!isObserved || !w.same(target, position)) {
			doubtful = append(doubtful, joint)
		}
	}
	if doubtful != nil {
		w.ask("unconfirmed_others", "the target of %s never moves, and some columns of the output drive no joint. "+
			"If such a joint is held, delete this line. If it may be stuck at a clip, record a longer run",
			finding.Some(doubtful, 3))
	}
}

func (w *writer) writeActionStart() {
	a := w.action
	start := cmp.Or(a.start, &a.starts()[0])
	put := func(key, word string, isNeeded bool) {
		var value any
		if word != "" {
			value = word
		}
		if a.start == nil {
			value = w.hole(value, `write what this holds after a reset, such as "zeros" or "measured". %s`, w.whyNoStart())
		}
		if isNeeded {
			w.c.Put(w.c.Action, key, value)
		}
	}
	put("delay_initial", start.delay, a.delay > 0)
	put("ema_initial", start.ema, a.ema > 0)
	put("initial_target", start.target, a.hasBase(lastTarget))
	if a.delay > 0 && w.c.Robot.Motors != nil {
		w.ask("deployment.action_delay", `write "added" if the robot's controller delays the action as this log's does, `+
			`or "omitted" if the delay stands for the motors' own`)
	}
}

func (r *recovery) whyNoStart() string {
	if r.resets() == nil {
		return "The log has no reset. Record one from the controller's first tick"
	}
	return "The log fits none of the usual values, or more than one. Record a reset while the robot moves"
}

// writeEffortLimit is for targets that stop where the motor's torque would pass a limit.
func (w *writer) writeEffortLimit() {
	driven := w.action.driven()
	// The guards limit the torque by themselves.
	if w.isGuarded || !slices.ContainsFunc(driven, func(d *drive) bool { return d.effort > 0 }) {
		return
	}
	when := w.whenRead("limits each target by the torque that it asks for")
	w.c.Put(w.c.Action, "limit_by_effort", when)
	for _, d := range driven {
		w.c.Effort[d.joint] = d.effort
		if d.effort == 0 {
			w.c.Effort[d.joint] = w.hole(1e6, "write the torque to which the target is limited, which the log never reaches")
		}
	}
}
