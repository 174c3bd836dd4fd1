package fromlog

import (
	"maps"
	"math"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/contract"
)

// findDefaultPose takes the pose from the action's offsets, then from a term of positions, then from held joints.
func (r *recovery) findDefaultPose() {
	r.q0 = r.observedPose()
	if r.action != nil {
		maps.Copy(r.q0, r.action.offsets())
	}
	r.takeStatedPose()
	if r.action == nil {
		return
	}
	for joint, target := range r.action.others {
		if _, isKnown := r.q0[joint]; !isKnown {
			if position, isNumber := target.(float64); isNumber {
				r.q0[joint] = position
			}
		}
	}
}

// offsets gives the numbers that the action is added to. It gives none if they are all 0.
func (a *action) offsets() map[string]float64 {
	offsets := map[string]float64{}
	for _, d := range a.driven() {
		if d.mode == "position" && d.base == "" {
			offsets[d.joint] = d.Offset
		}
	}
	return unlessZeros(offsets)
}

func unlessZeros(pose map[string]float64) map[string]float64 {
	for _, position := range pose {
		if position != 0 {
			return pose
		}
	}
	return map[string]float64{}
}

// observedPose gives what the widest term of positions subtracts. One with several scales has statistics instead.
func (r *recovery) observedPose() map[string]float64 {
	widest := map[string]float64{}
	for _, t := range r.inputs {
		for _, term := range r.termsOf(t) {
			if o := term.origin(); o != nil && o.Formula == contract.JointPos {
				if pose := r.subtracted(term); len(pose) > len(widest) {
					widest = pose
				}
			}
		}
	}
	return widest
}

func (r *recovery) subtracted(t *term) map[string]float64 {
	pose := map[string]float64{}
	for _, c := range t.columns {
		o := c.origin
		if o.Element < 0 || o.Slope == 0 {
			continue
		}
		if o.Slope != t.slope() {
			return nil
		}
		pose[o.Label()] = series.Plainest(-o.Offset/o.Slope, r.slack/8, 0)
	}
	return unlessZeros(pose)
}

// isRelative reports whether a term subtracts the default pose.
func (r *recovery) isRelative(t *term) bool {
	hasOffsets := false
	for _, c := range t.columns {
		o := c.origin
		if !o.PerJoint || o.Element < 0 {
			continue
		}
		q0, isKnown := r.q0[o.Label()]
		if !isKnown || math.Abs(o.At(q0)) > r.slack*max(1, math.Abs(o.Slope)) {
			return false
		}
		hasOffsets = hasOffsets || o.Offset != 0
	}
	return hasOffsets
}

// posesDiffer lists the joints for which the observation subtracts another pose than the action adds.
func (r *recovery) posesDiffer() (joints []string) {
	observed := r.observedPose()
	for _, joint := range r.header.Joints {
		if position, isObserved := observed[joint]; isObserved && !r.same(position, r.q0[joint]) {
			joints = append(joints, joint)
		}
	}
	return joints
}
