// Package lerobot reads the config.json of a LeRobot policy, with the processors and statistics beside it.
//
// The contract's network is the policy without its processors and its queues. Its tensors have the names of LeRobot's
// features.
package lerobot

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The names of LeRobot's features.
const (
	stateKey  = "observation.state"
	actionKey = "action"
)

// The types of LeRobot's features.
const (
	stateType  = "STATE"
	actionType = "ACTION"
	visualType = "VISUAL"
)

type reader struct {
	*draft.Contract
	before, after processor
	config        *source.Node
	units         Units
	layout
	// isNamed tells that the joints' names and order are settled.
	isNamed bool
	// stateIsJoints tells that the state has a value for each of the action's, and is taken for their positions.
	stateIsJoints bool
	// relative marks the joints whose action is added to their position. It is nil if none is.
	relative []bool
}

// Read returns the other files that it has read.
func Read(config *source.Node, units Units, c *draft.Contract) ([]string, error) {
	if !config.Has("input_features") {
		config.Fail("has no input_features, so it is not the config.json of a LeRobot policy, " +
			"which is the only JSON that import reads")
	}
	before, unreadBefore := readProcessor(config, "preprocessor", "normalizer_processor")
	after, unreadAfter := readProcessor(config, "postprocessor", "unnormalizer_processor")
	if err := cmp.Or(config.Err(), unreadBefore, unreadAfter); err != nil {
		return nil, err
	}
	r := &reader{Contract: c, before: before, after: after, config: config, units: units}
	action := config.Get("output_features").Get(actionKey)
	r.joints(width(action), action.Place)
	if config.Err() != nil {
		return nil, config.Err()
	}
	conversions, err := units.conversions(c, r.isNamed)
	if err != nil {
		return nil, err
	}
	r.Action = &pb.Action{Output: actionKey, Semantics: pb.Action_TARGET}
	policy := r.policy()
	policy.read(r)
	r.stateIsJoints = r.features().Has(stateKey) && r.stateWidth() == len(r.Joints)
	r.relativeActions()
	r.ask(r.normalization(conversions))
	r.vectors()
	r.images()
	r.training()
	r.unreadSteps()
	c.Unread(slices.DeleteFunc(config.Unread(policy.unused...), isOfTraining)...)
	c.Unread(config.Get("output_features").Unread()...)
	return append(before.files, after.files...), cmp.Or(config.Err(), before.err(), after.err())
}

func (r *reader) features() *source.Node { return r.config.Get("input_features") }

func (r *reader) training() {
	data := &pb.Data{LabelOffset: new(int64(0)), StateColumn: stateKey, ActionColumn: actionKey}
	r.Training().Data = data
	r.Lacks(data, "hz", "write the dataset's fps, which is in its meta/info.json")
	r.Note("For lockstep data align, name the grippers in training.data.grippers.")
}

func width(feature *source.Node) int {
	shape := feature.Get("shape").Ints()
	if len(shape) != 1 || shape[0] < 1 || shape[0] > contract.MaxJoints {
		feature.Fail("must have one axis, of 1 to %d values", contract.MaxJoints)
		return 0
	}
	return shape[0]
}
