package lerobot

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// layout is how a type of policy hands the features to its network.
type layout struct {
	// frames is the length of each feature's history, whose oldest frame comes first. Up to 1, there is none.
	frames int
	// unknownHistory takes the place of that history if it is not empty.
	unknownHistory draft.Hole
	// paddedState is the length that zeros bring the state to, or 0.
	paddedState int
	// stateInPrompt tells that the state is no tensor of its own.
	stateInPrompt bool
	// letterbox is nil unless the policy is a vision-language model.
	letterbox *letterbox
}

// policy is one type of policy. read sets the layout and the chunk, and adds the inputs that are not features.
type policy struct {
	read func(*reader)
	// unused are the settings that say how the network is built and trained, or what it does inside.
	unused []string
}

var (
	stored = []string{
		"device", "dtype", "use_amp", "use_peft", "push_to_hub", "repo_id", "private", "tags", "license",
		"pretrained_path", "pretrained_revision", "trust_remote_code", "gradient_checkpointing",
	}
	encoder = []string{
		"vision_backbone", "pretrained_backbone_weights", "resize_shape", "crop_ratio", "crop_shape",
		"crop_is_random", "use_group_norm", "spatial_softmax_num_keypoints",
	}
	// These policies read one frame, whatever n_obs_steps says.
	flowMatching = []string{
		"n_obs_steps", "num_steps", "num_inference_steps", "min_period", "max_period", "use_cache",
		"freeze_vision_encoder", "train_expert_only", "train_state_proj",
	}
	paliGemma = []string{
		"paligemma_variant", "action_expert_variant", "proj_width", "attention_implementation",
		// The processors have their own copy, which LeRobot obeys.
		"relative_exclude_joints",
	}
)

var policies = map[string]policy{
	"act": {(*reader).act, slices.Concat(stored, []string{
		"vision_backbone", "pretrained_backbone_weights", "replace_final_stride_with_dilation", "pre_norm",
		"dim_model", "n_heads", "dim_feedforward", "feedforward_activation", "n_encoder_layers", "n_decoder_layers",
		"use_vae", "latent_dim", "n_vae_encoder_layers", "dropout", "kl_weight",
		// An ensemble runs the network on every tick.
		"n_action_steps",
	})},
	"diffusion": {(*reader).diffusion, slices.Concat(stored, encoder, []string{
		"use_separate_rgb_encoder_per_camera", "down_dims", "kernel_size", "n_groups", "diffusion_step_embed_dim",
		"use_film_scale_modulation", "num_train_timesteps", "num_inference_steps", "beta_schedule", "beta_start",
		"beta_end", "prediction_type", "clip_sample", "clip_sample_range", "drop_n_last_frames",
		"do_mask_loss_for_padding",
	})},
	"vqbet": {(*reader).vqbet, slices.Concat(stored, encoder, []string{
		"n_action_pred_token", "n_vqvae_training_steps", "vqvae_n_embed", "vqvae_embedding_dim",
		"vqvae_enc_hidden_dim", "gpt_block_size", "gpt_input_dim", "gpt_output_dim", "gpt_n_layer", "gpt_n_head",
		"gpt_hidden_dim", "mlp_hidden_dim", "dropout", "offset_loss_weight", "primary_code_loss_weight",
		"secondary_code_loss_weight", "bet_softmax_temperature", "sequentially_select",
	})},
	"smolvla": {(*reader).smolVLA, slices.Concat(stored, flowMatching, []string{
		"load_vlm_weights", "add_image_special_tokens", "attention_mode", "prefix_length", "pad_language_to",
		"num_expert_layers", "num_vlm_layers", "self_attn_every_n_layers", "expert_width_multiplier",
	})},
	"pi0": {(*reader).pi0, slices.Concat(stored, flowMatching, paliGemma)},
	"pi05": {(*reader).pi05, slices.Concat(stored, flowMatching, paliGemma, []string{
		"memory_frames", "memory_stride", "memory_temporal_attention_every", "rtc_training_max_delay",
	})},
}

// isOfTraining reports whether a setting is one of a family that no type of policy reads when it acts.
func isOfTraining(key string) bool {
	families := []string{"optimizer_", "scheduler_", "compile_", "time_sampling_"}
	return slices.ContainsFunc(families, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func (r *reader) policy() policy {
	known, isKnown := policies[r.config.Get("type").Text()]
	if !isKnown {
		return policy{(*reader).unknown, stored}
	}
	// Each type has a default of its own for this, so it must be stated.
	r.config.Get("normalization_mapping").Fields()
	return known
}

const exported = "The tensors have the names of LeRobot's features, and the network is the policy without its " +
	"processors, as examples/lerobot/export.py exports it."

func (r *reader) count(key string) int { return r.config.Get(key).Int(1) }

func queue(horizon, played int) *pb.Chunk {
	return &pb.Chunk{Horizon: int64(horizon), Mode: pb.Chunk_QUEUE, ReplanTicks: int64(played)}
}

func (r *reader) act() {
	if r.count("n_obs_steps") != 1 {
		r.config.Get("n_obs_steps").Fail("must be 1, as it is in ACT")
	}
	r.Note(exported)
	coefficient := r.config.Get("temporal_ensemble_coeff")
	if !coefficient.Stated() {
		r.Action.Chunk = queue(r.count("chunk_size"), r.count("n_action_steps"))
		return
	}
	chunk := &pb.Chunk{Horizon: int64(r.count("chunk_size")), Mode: pb.Chunk_ENSEMBLE, K: math.Abs(coefficient.Float())}
	if coefficient.Float() > 0 {
		chunk.Heaviest = pb.Chunk_OLDEST
	} else if coefficient.Float() < 0 {
		chunk.Heaviest = pb.Chunk_NEWEST
	}
	r.Action.Chunk = chunk
}

func (r *reader) diffusion() {
	r.frames = r.count("n_obs_steps")
	horizon, first := r.count("horizon"), r.frames-1
	if first >= horizon {
		r.config.Get("horizon").Fail("has no row after those of the %d earlier observations", first)
	}
	// LeRobot plays as many of n_action_steps rows as there are.
	r.Action.Chunk = queue(horizon, min(r.count("n_action_steps"), horizon-first))
	r.Action.Chunk.FirstRow = int64(first)
	r.addNoise("noise", "", 1, horizon, len(r.Joints))
	r.Note(exported + " It resizes and crops the images itself.")

	switch scheduler := r.config.Get("noise_scheduler_type"); scheduler.Text() {
	case "DDIM":
	case "DDPM":
		steps := r.count("num_train_timesteps")
		if r.config.Get("num_inference_steps").Stated() {
			steps = r.count("num_inference_steps")
		}
		if steps > 1 {
			const why = "DDPM adds fresh noise after each denoising step but the last."
			r.addNoise("step_noise", why, 1, steps-1, horizon, len(r.Joints))
		}
	default:
		scheduler.Fail(`is %q, and LeRobot has "DDPM" and "DDIM"`, scheduler.Text())
	}
}

func (r *reader) addNoise(name, comment string, shape ...int) {
	noise := draft.Input{Name: name, Shape: shape, Comment: comment, Fields: cuewrite.Of("random", "normal")}
	r.Inputs = append(r.Inputs, noise)
}

func (r *reader) vqbet() {
	r.frames = r.count("n_obs_steps")
	r.Action.Chunk = queue(r.count("action_chunk_size"), r.count("action_chunk_size"))
	r.Note("The tensors have the names of LeRobot's features, and the network is the policy without its processors " +
		"and its queues. It crops the image itself. It also samples its codes itself, so a replay of the network " +
		"does not give the same outputs twice.")
}

// unknown keeps to what LeRobot does alike for all policies.
func (r *reader) unknown() {
	r.Ask("policy_type", draft.Holef("import knows %s, and not %q. It has written only the features and their "+
		"statistics: read the policy's select_action, add what that does to the state, the images and the action, "+
		"and any further inputs. Then delete this line",
		strings.Join(slices.Sorted(maps.Keys(policies)), ", "), r.config.Get("type").Text()))
	r.Lacks(r.Action, "chunk", `write how the output's rows are played, as {horizon: 50, mode: "queue", `+
		"replan_ticks: 25}, or delete this line if it has one row")
	if steps := r.config.Get("n_obs_steps"); steps.Stated() && steps.Int(0) > 1 {
		r.unknownHistory = draft.Holef("n_obs_steps is %d: write the history that the policy keeps, "+
			"or delete this line if it keeps none", steps.Int(0))
	}
}
