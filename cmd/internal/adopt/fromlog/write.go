package fromlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// writer fills in a draft with what has been found.
type writer struct {
	*recovery
	c *draft.Contract
	// standsIn writes a value in place of each hole, so that the contract can be replayed.
	standsIn bool
	// capturing tells that the log is an environment's, which gives each unknown term a signal.
	capturing bool
	networks  map[string]string
	// clockNames has the time and the gate of each clock that has been written.
	clockNames map[*clock][2]string
}

func (r *recovery) newWriter(standsIn bool) *writer {
	c := &draft.Contract{Robot: r.robot}
	return &writer{recovery: r, c: c, standsIn: standsIn, clockNames: map[*clock][2]string{}}
}

func (r *recovery) write(standsIn bool) *draft.Contract {
	w := r.newWriter(standsIn)
	w.writeAll()
	w.writeNotes()
	return w.c
}

func (w *writer) writeAll() {
	w.c.Hz = draft.Rate(w.header.Dt)
	w.c.Joints = w.policyJoints()
	w.writeRobot()
	w.writeNetworks()
	w.writeActuators()
	w.writeAction()
	for _, t := range w.inputs {
		w.writeInput(t)
	}
	w.writeAnchor()
	w.writeOutputs()
}

// hole gives a hole, or else its stand-in.
func (w *writer) hole(standIn any, format string, args ...any) any {
	if w.standsIn {
		return standIn
	}
	return draft.Holef(format, args...)
}

// ask leaves a hole as a field of the contract itself. It needs no stand-in.
func (w *writer) ask(key, format string, args ...any) {
	if !w.standsIn {
		w.c.Ask(key, draft.Holef(format, args...))
	}
}

// policyJoints gives the order of the widest per-joint term, or else the action's.
func (w *writer) policyJoints() (joints []string) {
	if w.action != nil {
		joints = w.action.slots()
	}
	for _, t := range w.inputs {
		for _, term := range w.termsOf(t) {
			if o := term.origin(); o != nil && o.PerJoint && len(term.columns) > len(joints) {
				joints = term.labels()
			}
		}
	}
	if joints == nil {
		w.c.WhyJoints = "No tensor shows an order of the joints, so this is the log's."
		return w.header.Joints
	}
	return joints
}

func (w *writer) writeRobot() {
	robot := &w.c.Robot
	if robot.Root == unnamedRoot && robot.Bodies == nil && !w.capturing {
		w.c.Note("The log names no bodies, so the root is called %q, and the joints' limits are unknown. "+
			"With --robot, import also tries the sensors in other bodies' axes, such as the torso's.", unnamedRoot)
	}
	if w.standsIn {
		robot.Base = cmp.Or(robot.Base, "floating")
		robot.Quaternion = cmp.Or(w.header.Quat, "wxyz")
		robot.Joints = slices.Clone(robot.Joints)
		for i, joint := range robot.Joints {
			if _, isHole := joint.Limits.(draft.Hole); isHole {
				robot.Joints[i].Limits = nil
			}
		}
		robot.Motors, robot.Bus, robot.IMU = nil, nil, nil
		return
	}
	if w.isRaw {
		w.c.Note("The log holds the motors' own values, so any signs, zeros and mounts of that robot are part of " +
			"the scales and the offsets here.")
	}
	if w.isGuarded {
		w.ask("deployment.stop", "the log was recorded with guards, so replay needs the stop and the guards that it had")
		w.c.Note("The commands that the guards blended in or limited are left out of the search and the check.")
	}
	if w.isRaw && robot.Motors == nil {
		w.ask("deployment.motors", "the log is in motor space, so replay needs the joints in the hardware's order. "+
			"The log lists them as %s", finding.Some(w.header.Joints, len(w.header.Joints)))
	}
}

// writeAnchor leaves a hole if a term reads the reference's anchor, and none compares it with a body of the robot.
func (w *writer) writeAnchor() {
	readsAnchor := func(t *term) bool { return t.origin() != nil && strings.Contains(t.origin().Formula, "ref.anchor_") }
	isRead := slices.ContainsFunc(w.inputs, func(t *tensor) bool { return slices.ContainsFunc(w.termsOf(t), readsAnchor) })
	if isRead && w.c.Robot.Anchor == nil {
		w.c.Robot.Anchor = w.hole(w.robot.Root, "name the body whose pose the reference's anchor gives")
	}
}

// writeActuators takes the gains from the log where it has them.
func (w *writer) writeActuators() {
	joints := w.robot.JointNames()
	w.c.Q0 = draft.Same(joints, "unknown")
	for joint, position := range w.q0 {
		w.c.Q0[joint] = position
	}
	w.c.Kp, w.c.Kd = w.gains("kp"), w.gains("kd")
	w.c.Effort, w.c.Modes = draft.PerJoint{}, draft.PerJoint{}
	if w.action != nil {
		for _, d := range w.action.driven() {
			if d.mode != "position" {
				w.c.Modes[d.joint], w.c.Kp[d.joint] = d.mode, 0.0
			}
		}
	}
	for joint, kp := range w.c.Kp {
		if kp == 0.0 && w.c.Modes[joint] == nil {
			w.c.Kp[joint] = "none"
		}
	}
}

func (w *writer) gains(key string) draft.PerJoint {
	gains := draft.Same(w.robot.JointNames(), "unknown")
	logged := w.perJoint(key)
	if len(logged) == 0 {
		w.c.Note("The log has no %[1]q, so that gain is unknown. Record it, or state actuators.%[1]s.", key)
	}
	if w.action == nil {
		// Without the action, it is not known whether the logged gains are the position loop's.
		return gains
	}
	var changing []string
	for _, joint := range w.header.Joints {
		if values := logged[joint]; values != nil && w.isStill(values) {
			gains[joint] = w.level(values)
		} else if values != nil {
			changing = append(changing, joint)
		}
	}
	if changing != nil {
		w.ask("changing_"+key, "the %[1]s of %[2]s changes during the log: write its formula as action.command.%[1]s, "+
			"and delete this line", key, finding.Some(changing, 3))
	}
	return gains
}

// writeOutputs states the outputs that neither the action nor a recurrent input implies.
func (w *writer) writeOutputs() {
	for _, o := range w.outputs {
		isMemory := slices.ContainsFunc(w.inputs, func(t *tensor) bool { return t.memory == o })
		if !isMemory {
			shape := []int64{1, int64(len(o.columns))}
			isAction := w.action != nil && w.action.output == o && len(w.action.driven()) == len(o.columns)
			output := &pb.Output{Name: w.fullName(o.name), Shape: shape, PerJoint: isAction}
			w.c.Sections.Outputs = append(w.c.Sections.Outputs, output)
		}
	}
}

// writeNotes says what the log could not have shown.
func (w *writer) writeNotes() {
	w.c.Note("A clip or a limit that the log never reaches is left out, also where the action would be fed back " +
		"after it. Compare them with the trainer's, or record a run with large commands and actions.")
	if w.isCut {
		w.c.Note("Only the log's first %d ticks were searched. To use others, cut the log at a reset.", len(w.ticks))
	}
	if tolerance := w.tolerance(); tolerance > 0 {
		w.c.Note("The log is rounded to %g, so the numbers here are no finer. Replay it with --tolerance %g.",
			w.slack, tolerance)
	}
	if !w.sawReset[0] {
		w.c.Note("The log starts in mid-episode. Replay takes its first tick for a reset, and so differs there.")
	}
	if len(w.missed) > 0 {
		w.c.Note("On %d of %d ticks the loop used another reading of a sensor than the log gives it, as when the "+
			"recorder drops a message. Those readings are left out of the search and the check, and replay may "+
			"differ there.", len(w.missed), len(w.ticks))
	}
	w.noteDoubts()
	if len(w.c.Sections.Recurrent) > 0 {
		w.c.Note("A log does not have the tensors' shapes. Give the recurrent ones the model's, which stamp checks.")
	} else {
		w.c.Note("The log shows no recurrent state. If the network has any, as an LSTM or a GRU does, record it " +
			"among the inputs and the outputs, and import again. Stamp checks this against the model.")
	}
	if w.has(trace.ImagesKey) || w.has(trace.SamplesKey) {
		w.ask("cameras", "the log has images, and import does not recover how they are prepared: "+
			"write the cameras, and the tensors under images")
	}
}

// noteDoubts tells of what was found, and may not be meant.
func (w *writer) noteDoubts() {
	if joints := w.posesDiffer(); joints != nil {
		w.c.Note("The observation subtracts another default pose than the action adds, for %s. Both are written "+
			"as they are, and q0 is the action's. Check whether the controller means that.", finding.Some(joints, 3))
	}
	var settled, constants []string
	for _, t := range w.inputs {
		for _, term := range w.termsOf(t) {
			for _, c := range term.columns {
				if c.isSettled && c.origin != nil && c.origin.Element >= 0 && c.origin.Slope != 0 {
					settled = append(settled, span(t.name, c.index, 1)+" as "+nameOf(c.origin.Source))
				}
			}
			if first := term.columns[0]; first.constant != nil {
				constants = append(constants, span(t.name, first.index, len(term.columns)))
			}
		}
	}
	if settled != nil {
		w.c.Note("Some columns hardly move, and are taken from their neighbours: %s. "+
			"A run in which they move would confirm them.", finding.Some(settled, 4))
	}
	if constants != nil {
		w.c.Note("Some columns never change, and are written as constants: %s. "+
			"A setting that the log lacks would look the same.", finding.Some(constants, 4))
	}
}
