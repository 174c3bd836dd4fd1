// Package lerobot reads the config.json of one of LeRobot's ACT policies, with the statistics beside it.
package lerobot

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/source"
)

const stateKey, actionKey, imagePrefix = "observation.state", "action", "observation.images."

type reader struct {
	*draft.Contract
	before, after processor
	config        *source.Node
}

// Read returns the other files that it has read.
func Read(config *source.Node, c *draft.Contract) ([]string, error) {
	if !config.Has("input_features") {
		config.Fail("has no input_features, so it is not the config.json of a LeRobot policy, which is the only JSON that import reads")
	} else if kind := config.Get("type"); kind.Text() != "act" {
		kind.Fail("is %q, and import knows only how \"act\" plays its chunks", kind.Text())
	} else if steps := config.Get("n_obs_steps"); steps.Int(1) != 1 {
		steps.Fail("must be 1, as it is in ACT")
	}
	before, unreadBefore := readProcessor(config, "preprocessor", "normalizer_processor", c)
	after, unreadAfter := readProcessor(config, "postprocessor", "unnormalizer_processor", c)
	if err := cmp.Or(config.Err(), unreadBefore, unreadAfter); err != nil {
		return nil, err
	}
	r := reader{c, before, after, config}
	state, action := config.Get("input_features").Get(stateKey), config.Get("output_features").Get(actionKey)
	if width := r.width(action); width != r.width(state) {
		state.Fail("has another width than the action, so import cannot take both for joint positions")
	} else if r.joints(width, action); config.Err() == nil {
		r.images()
		r.normalization(state, action)
		r.chunk()
		c.Section("training", draft.Of("data", draft.Of("hz", draft.Hole("write the dataset's fps, which is in its meta/info.json")).
			With("label_offset", 0).With("state_column", stateKey).With("action_column", actionKey)))
		c.Note("For lockstep data align, name the grippers in training.data.grippers.")
		c.Note("The tensors have the names of LeRobot's features, and the network is the policy without its processors, as examples/lerobot/export.py exports it.")
	}
	return append(before.files, after.files...), config.Err()
}

func (r reader) width(feature *source.Node) int {
	shape := feature.Get("shape").Ints()
	if len(shape) != 1 || shape[0] > contract.MaxJoints {
		feature.Fail("must have one axis, of at most %d joints", contract.MaxJoints)
		return 0
	}
	return shape[0]
}

func (r reader) joints(count int, at *source.Node) {
	if len(r.Robot.Joints) == 0 {
		for i := range count {
			r.Joints = append(r.Joints, fmt.Sprint("joint_", i))
		}
		r.UseJoints(r.Joints, at.Place)
		r.Q0, r.Robot.Base = draft.Same(r.Joints, 0.0), "fixed"
		r.Note("The base is fixed and q0 is 0, as the policy uses neither the root nor a default pose.")
	} else {
		r.Joints = r.NumberedJoints(count, at.Place)
	}
	r.Kp, r.Kd = draft.Same(r.Joints, "unknown"), draft.Same(r.Joints, "unknown")
	r.Section("joint_names", draft.Hole("the source names no joint: make joints and robot.joints the names in the dataset's meta/info.json, in that order, and delete this line"))
}

// normalizes reports whether a type of feature has a mean and a deviation.
func (r reader) normalizes(kind string) bool {
	mapping := r.config.Get("normalization_mapping")
	if how := mode(mapping, kind); how != "MEAN_STD" && how != "IDENTITY" {
		r.Unread(mapping.Get(kind).Path)
	}
	return mode(mapping, kind) == "MEAN_STD"
}

func (r reader) images() {
	var cameras, images draft.Struct
	for _, feature := range r.config.Get("input_features").Fields() {
		shape := feature.Get("shape").Ints()
		if feature.Key == stateKey {
			continue
		} else if feature.Get("type").Text() != "VISUAL" || len(shape) != 3 || shape[0] != 3 {
			r.Unread(feature.Path)
			continue
		}
		name := strings.TrimPrefix(feature.Key, imagePrefix)
		image := draft.Of("camera", name).With("layout", "chw").With("colors", "rgb").With("range", []int{0, 1})
		if r.normalizes("VISUAL") {
			image = append(image, r.before.statistics(feature, 3, r.before.epsilon, "write those that training used, which are ImageNet's unless it was told otherwise")...).With("normalized_by", "controller")
		}
		cameras, images = cameras.With(name, draft.Of("width", shape[2]).With("height", shape[1]).With("colors", "rgb")), images.With(feature.Key, image)
	}
	r.Section("cameras", cameras)
	r.Section("images", images)
}

func (r reader) normalization(state, action *source.Node) {
	const remedy = "delete this and let lockstep data stats write it"
	term, statistics := draft.Term{Standard: "JointPos"}, draft.Struct{}
	if r.normalizes("STATE") {
		term.Standard, statistics = "NormalizedJointPos", statistics.With("state", r.before.statistics(state, len(r.Joints), 0, remedy))
	}
	if r.normalizes("ACTION") {
		statistics = statistics.With("action", r.after.statistics(action, len(r.Joints), 0, remedy))
	}
	if r.Inputs = []draft.Input{{Name: stateKey, Terms: []draft.Term{term}}}; len(statistics) > 0 {
		r.Section("normalization", append(draft.Of("applied_by", "controller").With("epsilon", r.before.epsilon), statistics...))
	}
}

func (r reader) chunk() {
	chunk, coefficient := draft.Of("horizon", r.config.Get("chunk_size").Int(1)), r.config.Get("temporal_ensemble_coeff")
	if !coefficient.Stated() {
		chunk = chunk.With("mode", "queue").With("replan_ticks", r.config.Get("n_action_steps").Int(1))
	} else if chunk = chunk.With("mode", "ensemble").With("k", math.Abs(coefficient.Float())); coefficient.Float() != 0 {
		chunk = chunk.With("heaviest", map[bool]string{true: "oldest", false: "newest"}[coefficient.Float() > 0])
	}
	r.Action = draft.Of("output", actionKey).With("semantics", "target").With("chunk", chunk)
}
