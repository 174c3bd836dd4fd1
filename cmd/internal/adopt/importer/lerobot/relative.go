package lerobot

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// relativeActions reads the pair of steps that add the state to the action. LeRobot holds that state for as long as
// it plays the chunk.
func (r *reader) relativeActions() {
	// The second name is the step's in LeRobot 0.5.
	keeper := r.before.take("relative_actions_processor", "delta_actions_processor")
	adder := r.after.take("absolute_actions_processor")
	adds := adder != nil && adder.settings.Get("enabled").True()
	if stated := r.config.Get("use_relative_actions"); stated.Stated() && stated.True() != adds {
		r.Ask(stated.Key, draft.Holef("the config has %s, and no postprocessor beside it agrees: import the "+
			"checkpoint's whole folder, or write action.offset yourself and delete this line", stated.Text()))
	}
	if !adds {
		return
	}
	adder.isUnderstood = keeper != nil && r.stateIsJoints && adder.settings.Unread() == nil &&
		keeper.isBefore(r.before.normalizer) && r.after.normalizer.isBefore(adder)
	if !adder.isUnderstood {
		return
	}
	r.relative = relativeMask(keeper.settings, len(r.Joints))
	keeper.isUnderstood = keeper.settings.Unread("enabled") == nil
	if !slices.Contains(r.relative, true) {
		return
	}
	offsets := draft.Same(r.Joints, "none")
	for i, joint := range r.Joints {
		if r.relative[i] {
			offsets[joint] = "measured"
		}
	}
	r.Action.Semantics = pb.Action_RAW
	r.Action.MeasuredAt = pb.Action_OBSERVE
	r.Scale = draft.Same(r.Joints, 1.0)
	r.Put(r.Action, "offset", offsets.Over(r.Joints, nil))
}

// isBefore holds too if either step is missing.
func (s *step) isBefore(other *step) bool {
	return s == nil || other == nil || s.position < other.position
}

// relativeMask marks all but the joints whose name in the dataset holds an excluded word. Without those names,
// LeRobot excludes none.
func relativeMask(settings *source.Node, count int) []bool {
	mask := slices.Repeat([]bool{true}, count)
	names, excluded := settings.Get("action_names").OptionalItems(), settings.Get("exclude_joints").OptionalItems()
	for i, name := range names[:min(count, len(names))] {
		mask[i] = !slices.ContainsFunc(excluded, func(word *source.Node) bool {
			return word.Text() != "" && strings.Contains(strings.ToLower(name.Text()), strings.ToLower(word.Text()))
		})
	}
	return mask
}
