package resolve

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The fields in this file give each joint one of a few words, or else a number or a formula.

var (
	offsetWords = []string{"q0", "measured", "last_target", "none"}
	startWords  = []string{"zeros", "q0", "measured"}
)

// formulaText spells a number or a formula in its canonical form. It is "" for nil.
func (r *resolver) formulaText(source *node) string {
	if source == nil {
		return ""
	}
	return r.formula(source).String()
}

// wordsOrFormulas expands a field to the action's joints. Each text is "" if the field is not stated.
func (r *resolver) wordsOrFormulas(source *node, field string, kind finding.Kind, words []string) (texts []string) {
	before := len(r.List)
	for _, value := range r.perJoint(source, field, kind, r.withoutSlots(r.actionJoints()), everyJoint) {
		text := r.formulaText(value)
		isUnknown := formula.IsName(text) && !slices.Contains(words, text) && !r.declares(text)
		if isUnknown && len(r.List) == before {
			r.refuse(value, kind, "%q is neither one of this field's words nor a name in the contract", text).
				WithHint(finding.Suggest(text, words))
		}
		texts = append(texts, text)
	}
	return texts
}

// declares reports whether a bare name can be a per-joint position.
func (r *resolver) declares(name string) bool {
	for _, section := range []string{"signals", "constants", "values", "state"} {
		if r.root.Get(section).Get(name) != nil {
			return true
		}
	}
	return Standard().Get("signals").Get(name) != nil || slices.Contains([]string{"lower", "upper", "pi"}, name)
}

// sharedWord gives the value of an enum that all the texts spell, or the unstated one.
func sharedWord[E contract.Enum](source *node, texts []string) E {
	if len(texts) == 0 {
		return contract.AsWord[E](source.String())
	}
	if slices.ContainsFunc(texts, func(text string) bool { return text != texts[0] }) {
		return 0
	}
	return contract.AsWord[E](texts[0])
}

// offsets gives the joints their own only where one word does not say it all.
func (r *resolver) offsets(source *node) {
	action := r.c.Action
	texts := r.wordsOrFormulas(source, "action.offset", finding.ActionMode, offsetWords)
	for i := range texts {
		if texts[i] == "0" {
			texts[i] = contract.Word(pb.Action_NONE)
		}
	}
	action.Offset = sharedWord[pb.Action_Offset](source, texts)
	if action.Offset == pb.Action_OFFSET_UNSTATED {
		for i, joint := range action.Joints {
			joint.Offset = texts[i]
		}
	}
}

// starts reads what stands in for the values from before a reset.
func (r *resolver) starts(source *node) {
	action := r.c.Action
	read := func(key string, kind finding.Kind, further ...string) []string {
		return r.wordsOrFormulas(source.Get(key), "action."+key, kind, slices.Concat(startWords, further))
	}
	target := read("initial_target", finding.ActionMode)
	delay := read("delay_initial", finding.Delay, contract.FirstAction)
	accelLimit, ema := read("accel_limit_initial", finding.Filter), read("ema_initial", finding.Filter)
	action.InitialTarget = sharedWord[pb.Initial](source.Get("initial_target"), target)
	for i, joint := range action.Joints {
		if action.InitialTarget == pb.Initial_INITIAL_UNSTATED {
			joint.InitialTarget = target[i]
		}
		joint.DelayInitial = delay[i]
		joint.AccelLimitInitial, joint.EmaInitial = accelLimit[i], ema[i]
	}
}

func (r *resolver) feedbackStart(feedback *pb.Feedback, source *node) {
	texts := r.wordsOrFormulas(source, source.Path, finding.LastAction, startWords)
	feedback.Initial = sharedWord[pb.Initial](source, texts)
	if feedback.Initial != pb.Initial_INITIAL_UNSTATED {
		return
	}
	for i, joint := range r.withoutSlots(r.actionJoints()) {
		feedback.InitialByJoint = append(feedback.InitialByJoint, &pb.NamedFormula{Name: joint, Formula: texts[i]})
	}
}
