package health

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// trackedBody measures a robot by its joints, and compares it with its reference, which may itself bend, crouch or
// lie down.
type trackedBody struct {
	contract *pb.Contract
	// skeleton gives the position of each body, of which anchor is one, and then the anchor's orientation.
	// It is built when it is first needed.
	skeleton *state.Skeleton
	isBuilt  bool
	anchor   int
	// defaultPose has the joints, and defaultStature is the root's height above the lowest body in that pose.
	defaultPose    []float64
	defaultStature float64
	// driven has the places of the policy's joints. hasLegs tells that each has a body, and that some hang below the root.
	driven  []int
	hasLegs bool
}

func (t *trackedBody) build() {
	if t.isBuilt {
		return
	}
	robot := t.contract.Robot
	bodies := contract.AllBodies(robot)
	t.isBuilt = true
	t.anchor = max(0, slices.Index(bodies, robot.Anchor))
	t.skeleton = state.NewSkeleton(t.contract, bodies, bodies[t.anchor:][:1])
	hasBodies := true
	for i, joint := range robot.Joints {
		t.defaultPose = append(t.defaultPose, joint.Q0)
		if slices.Contains(t.contract.PolicyJoints, joint.Name) {
			t.driven = append(t.driven, i)
			hasBodies = hasBodies && joint.Body != ""
		}
	}
	if poses := t.skeleton.Poses(t.defaultPose, state.Origin, state.Level); poses != nil {
		t.defaultStature = stature(poses, spatial.Identity())
	}
	t.hasLegs = hasBodies && t.defaultStature > LeastHeight
}

// statureOf is NaN unless the contract has the robot's bodies, and the tick has the policy's joints.
func (t *trackedBody) statureOf(s *state.State) float64 {
	t.build()
	isUnknown := func(joint int) bool { return math.IsNaN(s.Joints[joint].Position) }
	if !t.hasLegs || slices.ContainsFunc(t.driven, isUnknown) {
		return math.NaN()
	}
	poses := t.posesAt(s.Positions())
	if poses == nil {
		return math.NaN()
	}
	return stature(poses, spatial.Quaternion(s.RootQuat).Unit())
}

// stature is the root's height above the lowest body, once poses with a level root are turned.
func stature(poses [][]float64, turn spatial.Quaternion) (height float64) {
	for _, position := range poses[:len(poses)-1] {
		height = max(height, -turn.Rotate(spatial.Vector(position))[2])
	}
	return height
}

// compare fills in a posture's tilt, and the height that it should have.
func (t *trackedBody) compare(s *state.State, wanted *state.Frame, p Posture) Posture {
	t.build()
	anchor := spatial.Quaternion(s.RootQuat).Unit()
	aboveRoot := 0.0
	if t.anchor > 0 {
		poses := t.skeleton.Poses(s.Positions(), state.Origin, anchor[:])
		if poses == nil {
			return p
		}
		anchor, aboveRoot = spatial.Quaternion(poses[len(poses)-1]), poses[t.anchor][2]
	}
	p.Tilt = state.Tilt(anchor, spatial.Quaternion(wanted.AnchorQuat))
	switch {
	case wanted.AnchorPos != nil && p.isStature:
		// A reference that jumps is higher than its stature, and one that lacks the legs may crouch below it.
		p.usual = min(t.statureIn(wanted), wanted.AnchorPos[2]-aboveRoot)
	case wanted.AnchorPos != nil:
		p.usual = wanted.AnchorPos[2] - aboveRoot
	case !math.IsNaN(p.Height):
		p.usual = t.statureIn(wanted)
	}
	// Near the ground, a few centimetres would be half the height.
	if p.usual < FallenShare*t.defaultStature {
		p.usual = 0
	}
	return p
}

// posesAt has a level root, and is nil if no joint is known. One that is not known is in the default pose.
func (t *trackedBody) posesAt(positions []float64) [][]float64 {
	joints := slices.Clone(t.defaultPose)
	hasAny := false
	for i, position := range positions {
		if !math.IsNaN(position) {
			joints[i], hasAny = position, true
		}
	}
	if !hasAny {
		return nil
	}
	return t.skeleton.Poses(joints, state.Origin, state.Level)
}

// statureIn is 0 if the frame has no joints.
func (t *trackedBody) statureIn(frame *state.Frame) float64 {
	poses := t.posesAt(frame.Joints)
	if poses == nil {
		return 0
	}
	anchorInRoot := spatial.Quaternion(poses[len(poses)-1])
	return stature(poses, spatial.Quaternion(frame.AnchorQuat).Unit().Mul(anchorInRoot.Conjugate()))
}
