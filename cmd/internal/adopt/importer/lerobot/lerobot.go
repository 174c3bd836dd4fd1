// Package lerobot reads the config.json of one of LeRobot's ACT policies, with the statistics beside it.
package lerobot

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The names of LeRobot's features.
const (
	stateKey    = "observation.state"
	actionKey   = "action"
	imagePrefix = "observation.images."
)

type reader struct {
	*draft.Contract
	before, after processor
	config        *source.Node
	units         Units
}

// unused are the settings that say how the network is built, trained and stored.
var unused = []string{
	"device", "dtype", "use_amp", "use_peft", "push_to_hub", "repo_id", "private", "tags", "license",
	"pretrained_path", "pretrained_revision", "trust_remote_code",
	"vision_backbone", "pretrained_backbone_weights", "replace_final_stride_with_dilation",
	"pre_norm", "dim_model", "n_heads", "dim_feedforward", "feedforward_activation",
	"n_encoder_layers", "n_decoder_layers", "use_vae", "latent_dim", "n_vae_encoder_layers", "dropout", "kl_weight",
	"optimizer_lr", "optimizer_weight_decay", "optimizer_lr_backbone", "optimizer_fused",
	// An ensemble runs the network on every tick.
	"n_action_steps",
}

// Read returns the other files that it has read.
func Read(config *source.Node, units Units, c *draft.Contract) ([]string, error) {
	if !config.Has("input_features") {
		config.Fail("has no input_features, so it is not the config.json of a LeRobot policy, " +
			"which is the only JSON that import reads")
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
	r := reader{c, before, after, config, units}
	state, action := config.Get("input_features").Get(stateKey), config.Get("output_features").Get(actionKey)
	width := r.width(action)
	if width != r.width(state) {
		state.Fail("has another width than the action, so import cannot take both for joint positions")
	}
	isNamed := r.joints(width, action.Place)
	if config.Err() != nil {
		return nil, config.Err()
	}
	conversions, err := units.conversions(c, isNamed)
	if err != nil {
		return nil, err
	}
	r.images()
	largest := r.normalization(state, action, conversions, isNamed)
	r.ask(isNamed, largest)
	r.chunk()
	r.training()
	c.Unread(slices.Concat(config.Unread(unused...), config.Get("output_features").Unread())...)
	return append(before.files, after.files...), config.Err()
}

func (r reader) training() {
	data := &pb.Data{LabelOffset: new(int64(0)), StateColumn: stateKey, ActionColumn: actionKey}
	r.Training().Data = data
	r.Lacks(data, "hz", "write the dataset's fps, which is in its meta/info.json")
	r.Note("For lockstep data align, name the grippers in training.data.grippers.")
	r.Note("The tensors have the names of LeRobot's features, and the network is the policy without its " +
		"processors, as examples/lerobot/export.py exports it.")
}

func (r reader) width(feature *source.Node) int {
	shape := feature.Get("shape").Ints()
	if len(shape) != 1 || shape[0] > contract.MaxJoints {
		feature.Fail("must have one axis, of at most %d joints", contract.MaxJoints)
		return 0
	}
	return shape[0]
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
	for _, feature := range r.config.Get("input_features").Fields() {
		shape := feature.Get("shape").Ints()
		switch {
		case feature.Key == stateKey:
		case feature.Get("type").Text() != "VISUAL" || len(shape) != 3 || shape[0] != 3:
			r.Unread(feature.Path)
		default:
			r.image(feature, int64(shape[2]), int64(shape[1]))
		}
	}
}

func (r reader) image(feature *source.Node, width, height int64) {
	name := strings.TrimPrefix(feature.Key, imagePrefix)
	camera := &pb.Camera{Name: name, Width: width, Height: height, Colors: pb.Colors_RGB}
	image := &pb.Image{
		Name:    feature.Key,
		Cameras: []string{name},
		Layout:  pb.Image_CHW,
		Colors:  pb.Colors_RGB,
		Range:   &pb.Range{Min: new(0.0), Max: new(1.0)},
		Width:   width,
		Height:  height,
	}
	r.Sections.Cameras = append(r.Sections.Cameras, camera)
	r.Sections.Images = append(r.Sections.Images, image)
	if !r.normalizes("VISUAL") {
		return
	}
	found := r.before.statistics(feature, 3)
	for i, std := range found.std {
		found.std[i] = float64(float32(std + r.before.epsilon))
	}
	image.Mean, image.Std = found.mean, found.std
	image.NormalizedBy = pb.Side_CONTROLLER
	const remedy = "write those that training used, which are ImageNet's unless it was told otherwise"
	for which, hole := range found.holes(feature, remedy) {
		r.Lacks(image, which, hole)
	}
}

// normalization writes the statistics in the contract's units, so that they also convert to and from the dataset's.
// It returns how far from 0 the dataset's values get.
func (r reader) normalization(state, action *source.Node, conversions []conversion, isNamed bool) (largest float64) {
	converts := false
	epsilon := r.before.epsilon
	for _, conversion := range conversions {
		converts = converts || conversion != unconverted
		// One epsilon serves all joints, so it is the least of theirs, and each deviation takes up the rest.
		epsilon = min(epsilon, r.before.epsilon/conversion.scale)
	}
	remedy := "delete this and let lockstep data stats write it"
	if converts {
		remedy = "write it in radians"
		r.Note("The statistics also convert the dataset's units, so the controller takes and gives radians. " +
			"0 degrees is the joint's 0, and the ends of a range are its limits: " +
			"check both against the arm's calibration.")
	}
	section := &pb.Normalization{AppliedBy: pb.Side_CONTROLLER, Epsilon: epsilon}
	// part is given the epsilons that the feature's deviation has in LeRobot and in the contract.
	part := func(kind string, p processor, feature *source.Node, before, after float64) []*pb.Statistics {
		var found statistics
		isNormalized := r.normalizes(kind)
		if isNormalized {
			found = p.statistics(feature, len(r.Joints))
		}
		largest = max(largest, found.largest())
		switch {
		case isNormalized:
			found = found.converted(conversions, before, after)
			if isNamed && len(r.units) > 0 {
				checkMeans(found.mean, r.Contract, feature)
			}
		case converts:
			found = identity(len(r.Joints)).converted(conversions, 0, after)
		default:
			return nil
		}
		for which, hole := range found.holes(feature, remedy) {
			r.Lacks(section, strings.ToLower(kind)+"."+which, hole)
		}
		return found.messages(r.Joints)
	}
	section.State = part("STATE", r.before, state, r.before.epsilon, epsilon)
	section.Action = part("ACTION", r.after, action, 0, 0)
	term := draft.Term{Standard: "JointPos"}
	if section.State != nil {
		term.Standard = "NormalizedJointPos"
	}
	r.Inputs = []draft.Input{{Name: stateKey, Terms: []draft.Term{term}}}
	if section.State != nil || section.Action != nil {
		r.Sections.Normalization = section
	}
	return largest
}

func (r reader) chunk() {
	chunk := &pb.Chunk{Horizon: int64(r.config.Get("chunk_size").Int(1))}
	r.Action = &pb.Action{Output: actionKey, Semantics: pb.Action_TARGET, Chunk: chunk}
	coefficient := r.config.Get("temporal_ensemble_coeff")
	if !coefficient.Stated() {
		chunk.Mode = pb.Chunk_QUEUE
		chunk.ReplanTicks = int64(r.config.Get("n_action_steps").Int(1))
		return
	}
	chunk.Mode = pb.Chunk_ENSEMBLE
	chunk.K = math.Abs(coefficient.Float())
	if coefficient.Float() > 0 {
		chunk.Heaviest = pb.Chunk_OLDEST
	} else if coefficient.Float() < 0 {
		chunk.Heaviest = pb.Chunk_NEWEST
	}
}
