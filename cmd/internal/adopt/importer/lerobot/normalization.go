package lerobot

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// normalization writes the joints' statistics in the contract's units, so that they also convert to and from the
// dataset's. It returns how far from 0 the dataset's values get.
func (r *reader) normalization(conversions []conversion) (largest float64) {
	section := &pb.Normalization{AppliedBy: pb.Side_CONTROLLER, Epsilon: r.before.epsilon}
	for _, conversion := range conversions {
		// One epsilon serves all joints, so it is the least of theirs, and each deviation takes up the rest.
		section.Epsilon = min(section.Epsilon, r.before.epsilon/conversion.scale)
	}
	if converts(conversions) {
		r.Note("The statistics also convert the dataset's units, so the controller takes and gives radians. " +
			"0 degrees is the joint's 0, and the ends of a range are its limits: " +
			"check both against the arm's calibration.")
	}
	if r.stateIsJoints && !r.stateInPrompt {
		feature := r.features().Get(stateKey)
		state := r.statistics(r.before, stateType, feature, len(r.Joints))
		largest = state.largest()
		r.noteStillJoints(state)
		state = r.inRadians(state, feature, conversions, r.before.epsilon, section.Epsilon)
		section.State = r.jointStatistics(section, stateType, state, conversions)
	}
	feature := r.config.Get("output_features").Get(actionKey)
	action := r.statistics(r.after, actionType, feature, len(r.Joints))
	largest = max(largest, action.largest())
	action = r.inRadians(action, feature, r.ofAction(conversions), 0, 0)
	section.Action = r.jointStatistics(section, actionType, action, conversions)
	if section.State != nil || section.Action != nil {
		r.Sections.Normalization = section
	}
	return largest
}

func converts(conversions []conversion) bool {
	return slices.ContainsFunc(conversions, func(c conversion) bool { return c != unconverted })
}

// ofAction allows for relative actions, which are differences and so have no offset.
func (r *reader) ofAction(conversions []conversion) []conversion {
	conversions = slices.Clone(conversions)
	for i, isRelative := range r.relative {
		if isRelative {
			conversions[i].offset = 0
		}
	}
	return conversions
}

// inRadians converts a feature's statistics, or gives some that only convert if it has none. It is given the epsilons
// that a deviation has in LeRobot and in the contract.
func (r *reader) inRadians(
	s *statistics, feature *source.Node, conversions []conversion, before, after float64,
) *statistics {
	if s == nil && converts(conversions) {
		return identity(len(r.Joints)).converted(conversions, 0, after)
	}
	if s == nil {
		return nil
	}
	s = s.converted(conversions, before, after)
	arePositions := feature.Key == stateKey || r.relative == nil
	if r.isNamed && len(r.units) > 0 && arePositions && s.isWhole() {
		checkCenters(s, r.Contract, feature)
	}
	return s
}

// jointStatistics leaves a hole in the section for each statistic that is missing.
func (r *reader) jointStatistics(
	section *pb.Normalization, kind string, s *statistics, conversions []conversion,
) []*pb.Statistics {
	if s == nil {
		return nil
	}
	remedy := "write it from the dataset's meta/stats.json"
	if converts(conversions) {
		remedy = "write it in radians"
	} else if s.mode == momentsMode {
		remedy = "delete this and let lockstep data stats write it"
	}
	for i, key := range s.keys() {
		if s.values[i] == nil {
			r.Lacks(section, strings.ToLower(kind)+"."+key, s.hole(i, remedy))
		}
	}
	return s.messages(r.Joints)
}

// noteStillJoints warns of a state that is divided by the epsilon alone.
func (r *reader) noteStillJoints(state *statistics) {
	if state == nil || !state.isWhole() {
		return
	}
	var still []string
	for i, joint := range r.Joints {
		if _, spread := state.centerAndSpread(i, 0); spread == 0 {
			still = append(still, joint)
		}
	}
	if still != nil {
		r.Note("In the dataset, %s never moved. As in LeRobot, the least difference from that position "+
			"gives the network a huge input.", finding.Some(still, 3))
	}
}
