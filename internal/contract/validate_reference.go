package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// MaxAverageFrames limits the frames that a clip's velocities are averaged over.
const MaxAverageFrames = 1001

func (v *validator) reference() {
	for _, signal := range v.c.Signals {
		v.alignedAs(signal)
	}
	v.playback()
	reference := v.c.Reference
	if reference == nil {
		return
	}
	v.stated(reference.Align, finding.Anchor, "reference.align",
		"is the reference turned to the robot's heading at a reset?")
	position := ByName(v.c.Signals)[RefAnchorPos]
	isShifted := position != nil && followsModel(v.c, position) && IsAligned(v.c, position)
	if isShifted && ModelSource(v.c, RefAnchorQuat) == nil {
		v.Add(finding.Anchor, "reference.from_model", "the alignment needs anchor_quat too")
	}
	for _, input := range reference.Priming {
		if ByName(v.c.Inputs)[input.Name] == nil || len(input.Values) != 1 {
			v.Add(finding.UnknownName, finding.Path("reference.priming", input.Name),
				"the network has no input %q", input.Name).
				WithHint(finding.Suggest(input.Name, Names(v.c.Inputs)))
		}
	}
}

func (v *validator) alignedAs(signal *pb.Signal) {
	field := finding.Path("signals", signal.Name) + ".aligned_as"
	isUnaligned := v.c.Playback.GetAlign() == pb.Reference_NONE || v.c.Reference.GetAlign() == pb.Reference_NONE
	switch {
	case signal.AlignedAs == pb.Signal_ALIGNED_AS_UNSTATED:
	case v.c.Robot.FixedBase:
		v.Add(finding.Invalid, field, "has no effect: nothing is aligned for a fixed base")
	case !mayBeAligned(signal):
		v.Add(finding.Invalid, field,
			"has no effect: only a ref. signal that is a quaternion, a vector in the world or an array is aligned")
	case isUnaligned:
		v.Add(finding.Invalid, field, `has no effect: the reference has align: "none"`).WithHint("remove it")
	case signal.AlignedAs == pb.Signal_UNCHANGED:
	case signal.Type == pb.Signal_QUATERNION:
		v.Add(finding.Anchor, field, "a quaternion is rotated with the reference, and is no %s",
			Word(signal.AlignedAs)).WithHint("remove aligned_as")
	case !holdsVectors(signal):
		v.Add(finding.Anchor, field, "the array's %d elements are not vectors of three", Size(signal.Shape))
	}
}

func (v *validator) playback() {
	c, playback := v.c, v.c.Playback
	if playback == nil {
		return
	}
	fromClip := slices.DeleteFunc(slices.Concat(c.Signals, c.Training.Signals), func(signal *pb.Signal) bool {
		return ClipColumns(c, signal) == nil
	})
	inWorld := func(signal *pb.Signal) bool { return IsAligned(c, signal) }
	switch {
	case c.Reference != nil:
		v.Add(finding.Invalid, "playback", "it is for a clip, and this contract's reference comes out of the model").
			WithHint("state reference.align, and to loop, wrap the frame's index, as in tick % 500")
	case len(fromClip) == 0:
		v.Add(finding.Invalid, "playback", "has no effect: no formula reads a signal that a clip gives")
	case playback.Align == pb.Reference_NONE && !slices.ContainsFunc(fromClip, inWorld):
		v.Add(finding.Invalid, "playback.align", "has no effect: nothing that is read of the clip would be aligned")
	case playback.Velocities != nil && !slices.ContainsFunc(fromClip, IsMotion):
		v.Add(finding.Invalid, "playback.velocities", "has no effect: no formula reads a velocity of the clip")
	}
	v.loop(playback.Loop)
	v.velocities(playback.Velocities)
}

func (v *validator) loop(loop *pb.Loop) {
	if loop == nil {
		return
	}
	const field = "playback.loop"
	v.stated(loop.LastFrame, finding.Lookahead, field+".last_frame",
		"is the clip's last frame the same moment as the first of the next lap?")
	if !v.c.Robot.FixedBase {
		v.stated(loop.Travel, finding.Anchor, field+".travel",
			"does the next lap start where the first one did, or where the last one ended?")
	} else if loop.Travel != pb.Loop_TRAVEL_UNSTATED {
		v.Add(finding.Invalid, field+".travel", "has no effect: the robot's base is fixed")
	}
}

func (v *validator) velocities(velocities *pb.Velocities) {
	if velocities == nil {
		return
	}
	const field = "playback.velocities"
	v.stated(velocities.Difference, finding.Lookahead, field+".difference", "which frames is a velocity taken from?")
	v.stated(velocities.BetweenFrames, finding.Lookahead, field+".between_frames",
		"what is the velocity between two frames?")
	switch frames := velocities.AverageFrames; {
	case frames == 0 && velocities.BeyondEnds != pb.Velocities_BEYOND_ENDS_UNSTATED:
		v.Add(finding.Invalid, field+".beyond_ends", "has no effect: the velocities are not averaged")
	case frames == 0:
	case frames%2 != 1 || frames > MaxAverageFrames:
		v.Add(finding.Filter, field+".average_frames",
			"a centred average takes an odd number of frames up to %d, not %d", MaxAverageFrames, frames)
	default:
		v.stated(velocities.BeyondEnds, finding.Filter, field+".beyond_ends",
			"what does the average take for the frames beyond the clip's ends?")
	}
}
