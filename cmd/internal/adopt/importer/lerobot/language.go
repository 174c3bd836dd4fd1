package lerobot

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// paliGemmaTokenizer is the one that pi0 had before its config could name another.
const paliGemmaTokenizer = "google/paligemma-3b-pt-224"

// The prompts that the policies tokenize.
const (
	taskPrompt  = "the task and a line break"
	statePrompt = `"Task: TASK, State: BINS;\nAction: "`
)

func (r *reader) smolVLA() {
	r.padAtTopLeft()
	r.before.take("smolvla_new_line_processor")
	r.visionLanguage(taskPrompt, r.config.Get("vlm_model_name").OptionalText())
}

func (r *reader) pi0() {
	if r.config.Has("resize_imgs_with_padding") {
		// The pi0 of LeRobot 0.3 prepares its images as SmolVLA does.
		r.padAtTopLeft()
	} else {
		r.padAround()
	}
	r.before.take("pi0_new_line_processor")
	r.visionLanguage(taskPrompt, cmp.Or(r.config.Get("text_tokenizer_name").OptionalText(), paliGemmaTokenizer))
}

func (r *reader) pi05() {
	r.padAround()
	r.stateInPrompt = true
	r.before.take("pi05_prepare_state_tokenizer_processor_step")
	r.visionLanguage(statePrompt, cmp.Or(r.config.Get("text_tokenizer_name").OptionalText(), paliGemmaTokenizer))
	r.Ask("state_in_prompt", "pi0.5 reads the state as text in its prompt, which a controller cannot write. "+
		"Each time the network runs, have your program make the tokens with the checkpoint's preprocessor, "+
		"from the state in the dataset's units. Then delete this line")
}

// visionLanguage reads what the policies share that denoise a padded chunk, given images and a prompt.
func (r *reader) visionLanguage(prompt, tokenizer string) {
	r.paddedState = r.count("max_state_dim")
	horizon, columns := r.count("chunk_size"), r.count("max_action_dim")
	if columns < len(r.Joints) {
		r.config.Get("max_action_dim").Fail("is less than the action's %d values", len(r.Joints))
	}
	r.Action.Chunk = queue(horizon, r.count("n_action_steps"))
	r.Sections.Outputs = []*pb.Output{{Name: actionKey, Shape: draft.Int64s([]int{1, horizon, columns})}}
	r.addNoise("noise", "", 1, horizon, columns)
	r.addPrompt(prompt, tokenizer)
	for _, key := range []string{
		"adapt_to_pi_aloha", "use_delta_joint_actions_aloha", "use_visual_memory", "use_proprioceptive_memory",
	} {
		if r.config.Get(key).True() {
			r.Unread(key)
		}
	}
	// Real-time chunking is on unless its section says otherwise.
	if rtc := r.config.Get("rtc_config"); rtc.Stated() && (!rtc.Has("enabled") || rtc.Get("enabled").True()) {
		r.Unread(rtc.Path)
	}
	r.Note("The network is the policy's model.sample_actions. " +
		"Give it the images and their masks in the order that the comments number them.")
}

// addPrompt goes by the tokenizer's step where there is one, as LeRobot does.
func (r *reader) addPrompt(prompt, tokenizer string) {
	length, side := r.count("tokenizer_max_length"), "right"
	if step := r.before.take("tokenizer_processor"); step != nil {
		settings := step.settings
		tokenizer = cmp.Or(settings.Get("tokenizer_name").OptionalText(), tokenizer)
		side = cmp.Or(settings.Get("padding_side").OptionalText(), side)
		length = settings.Get("max_length").Int(1)
		step.isUnderstood = settings.Unread("task_key", "padding", "truncation") == nil
		if step.node.Has("artifacts") {
			tokenizer = "the checkpoint's folder " + tokenizer
		}
	}
	add := func(name, dtype, description string) {
		fields := cuewrite.Of("description", description).With("dtype", dtype).With("supplied_by", "caller")
		r.Inputs = append(r.Inputs, draft.Input{Name: name, Shape: []int{1, length}, Fields: fields})
	}
	add("observation.language.tokens", "int64",
		fmt.Sprintf("The tokens of %s, by the tokenizer in %s, padded on the %s.", prompt, tokenizer, side))
	add("observation.language.attention_mask", "bool", "False for the tokens that are padding.")
}
