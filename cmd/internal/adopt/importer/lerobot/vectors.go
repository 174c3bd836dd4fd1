package lerobot

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// environmentKey is the one vector beside the state that ACT and Diffusion read.
const environmentKey = "observation.environment_state"

// stateWidth allows for a policy that pads its state. Its config may keep the width of the base model that it was
// fine-tuned from, while its statistics have the dataset's.
func (r *reader) stateWidth() int {
	if recorded := r.before.recordedWidth(stateKey); recorded > 0 && r.paddedState > 0 {
		return recorded
	}
	return width(r.features().Get(stateKey))
}

// vectors adds an input for each feature that is not an image.
func (r *reader) vectors() {
	for _, feature := range r.features().Fields() {
		switch {
		case feature.Key == stateKey:
			r.state(feature)
		case feature.Key == environmentKey && r.letterbox == nil:
			r.addVector(feature, width(feature), r.signal(feature, width(feature)))
		case featureType(feature) != visualType:
			r.Unread(feature.Path)
		}
	}
}

func (r *reader) state(feature *source.Node) {
	size := r.stateWidth()
	if !r.stateIsJoints {
		r.Ask("action_space", draft.Holef("the state has %d values and the action has %d, so import cannot take "+
			"both for joint positions. If the action is not position targets, as a gripper's pose is not, "+
			"write what it is under action. Then delete this line", size, len(r.Joints)))
	}
	if r.stateInPrompt {
		return
	}
	term := draft.Term{Standard: "JointPos"}
	if !r.stateIsJoints {
		term = r.signal(feature, size)
	} else if r.Sections.Normalization.GetState() != nil {
		term.Standard = "NormalizedJointPos"
	}
	if r.paddedState <= size {
		r.addVector(feature, size, term)
		return
	}
	padding := draft.Term{Name: "padding", Formula: fmt.Sprintf("zeros(%d)", r.paddedState-size)}
	r.addVector(feature, r.paddedState, term, padding)
}

// signal has the user's program supply a feature whose meaning the checkpoint does not record.
func (r *reader) signal(feature *source.Node, size int) draft.Term {
	signal := &pb.Signal{
		Name:        cuewrite.Identifier(feature.Key),
		Description: "The dataset's " + feature.Key + ", in its order and units.",
		Type:        pb.Signal_ARRAY,
		Shape:       []int64{int64(size)},
	}
	r.Sections.Signals = append(r.Sections.Signals, signal)
	r.Lacks(signal, "source", `write where your program gets this on the robot: "measured", "estimated" or "given"`)
	term := draft.Term{Name: signal.Name, Formula: signal.Name}
	found := r.statistics(r.before, featureType(feature), feature, size)
	if found == nil {
		return term
	}
	for i, key := range found.keys() {
		var value any = found.values[i]
		if found.values[i] == nil {
			value = found.hole(i, "write it from the dataset's meta/stats.json")
		}
		term.Normalize = term.Normalize.With(key, value)
	}
	term.Normalize = term.Normalize.With("epsilon", r.before.epsilon)
	return term
}

func (r *reader) addVector(feature *source.Node, size int, terms ...draft.Term) {
	input := draft.Input{Name: feature.Key, Terms: terms}
	if r.frames > 1 {
		input.Shape = []int{1, r.frames, size}
		input.Layout, input.Order, input.Fill = pb.History_PER_FRAME, pb.History_OLDEST_FIRST, pb.History_FIRST_FRAME
		for i := range terms {
			terms[i].Frames = r.frames
		}
	}
	if r.unknownHistory != "" {
		input.Fields = cuewrite.Of("history", r.unknownHistory)
	}
	r.Inputs = append(r.Inputs, input)
}
