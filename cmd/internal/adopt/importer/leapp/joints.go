package leapp

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
)

// The kinds of tensor that have one value per joint, and that import knows.
const (
	jointPosition  = "state/joint/position"
	jointVelocity  = "state/joint/velocity"
	positionTarget = "target/joint/position"
	stiffness      = "kp"
	damping        = "kd"
)

// meetsJoints reports whether a tensor holds the robot's joint readings or their commands.
func (t *tensor) meetsJoints() bool {
	isReading := (t.kind == jointPosition || t.kind == jointVelocity) && t.from == nil && t.isOfRobot()
	return isReading || slices.Contains([]string{positionTarget, stiffness, damping}, t.kind)
}

// nameJoints sets the policy's joints. A tensor without names gets the user's, if it has as many values.
func (r *reader) nameJoints(at source.Place) error {
	var nameless []*tensor
	for _, t := range slices.Concat(r.inputs, r.outputs) {
		if !t.meetsJoints() {
			continue
		}
		r.Joints = joined(r.Joints, t.elements)
		if t.elements == nil {
			nameless = append(nameless, t)
		}
	}
	order := r.StatedOrder
	switch {
	case r.Joints == nil && order == nil:
		order = r.standInNames(nameless, at)
	case r.Joints != nil && order != nil && nameless == nil:
		return errors.New(at.Position.File + " names its joints, so --joints has no use")
	}
	r.Joints = joined(r.Joints, order)
	r.UseJoints(r.Joints, at)
	for _, t := range nameless {
		if t.width() == len(order) {
			t.elements = order
		}
	}
	return nil
}

// standInNames returns joints for an export that names none, and leaves a hole for the right ones.
func (r *reader) standInNames(nameless []*tensor, at source.Place) []string {
	r.Ask("joint_names", "the source names no joint: import again with --joints and the names in the tensors' "+
		"order, or make joints and robot.joints those names, in that order, and delete this line")
	if len(r.Robot.Joints) > 0 {
		r.WhyJoints = "The order of the robot, which need not be that of the tensors."
		return r.Robot.JointNames()
	}
	count := 1
	for _, t := range nameless {
		count = max(count, min(t.width(), contract.MaxJoints))
	}
	return r.NumberJoints("joint", count, at)
}

// joined adds the names that a list lacks.
func joined(names, more []string) []string {
	known := contract.Positions(names)
	for _, name := range more {
		if _, found := known[name]; !found {
			names = append(names, name)
		}
	}
	return names
}
