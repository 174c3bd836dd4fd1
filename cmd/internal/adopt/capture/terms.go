package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/language/resolve"
)

var standardTerms = map[string]string{
	"base_lin_vel": "BaseLinVel", "base_ang_vel": "BaseAngVel", "projected_gravity": "ProjectedGravity", "command": "Command",
	"joint_pos": "JointPos", "joint_pos_rel": "JointPosRel", "joint_vel": "JointVel", "anchor_position": "RefAnchorPos",
}

// nameSignals names each unknown term and action after itself, unless a contract or a trace has its own use for that.
func (r *Recording) nameSignals() {
	r.signalNames = map[string]string{}
	taken := map[string]bool{otherTargets: true, lastActions: true, inputRandomness: true, targetRandomness: true, "position": true, "velocity": true}
	name := func(key, wanted string) {
		wanted = strings.ToLower(strings.Join(words.Split(wanted), "_"))
		for taken[wanted] || lower.IsReserved(wanted) || resolve.Standard().Get("signals").Get(wanted) != nil || resolve.Standard().Get("per_body").Get(wanted) != nil {
			wanted += "_term"
		}
		r.signalNames[key], taken[wanted] = wanted, true
	}
	for _, t := range r.terms() {
		if t.Kind == "signal" {
			name(t.Key, t.Name)
		}
	}
	for _, a := range r.Actions {
		if a.Mode == "" {
			name(a.Name, a.Name)
		}
	}
}

func (w *writer) term(t term) draft.Term {
	made := w.formula(t)
	made.Name, made.Joints, made.Frames, made.Scale = t.Name, t.Joints, t.Frames, t.Scale
	if t.Clip != nil {
		if limits, isLimited := source.Bounded(*t.Clip); isLimited {
			made.Clip = [][2]float64{limits}
		}
	}
	var remarks []string
	if t.Kind == "signal" {
		remarks = append(remarks, computedBy+t.Function+".")
	}
	if t.Delay > 0 {
		made.More = made.More.With("delay", t.Delay)
	}
	if t.MostDelay > t.Delay {
		remarks = append(remarks, fmt.Sprintf("Training delays it at random by %d to %d ticks.", t.Delay, t.MostDelay))
		w.c.Note("Training delays %s at random by %d to %d ticks. The contract has the least, as a robot's own latency is the rest.", t.Name, t.Delay, t.MostDelay)
	}
	for _, distribution := range slices.Sorted(maps.Keys(t.Noise)) {
		var size any = t.Noise[distribution]
		if sizes := slices.Compact(slices.Clone(t.Noise[distribution])); len(sizes) == 1 {
			size = sizes[0]
		}
		made.More = made.More.With("noise", draft.Of(distribution, size))
	}
	if t.OtherNoise {
		remarks = append(remarks, "Training adds noise that a contract cannot state.")
	}
	if remarks != nil {
		made.More = made.More.With("description", strings.Join(remarks, " "))
	}
	return made
}

func (w *writer) formula(t term) draft.Term {
	switch t.Kind {
	case "base_lin_vel":
		if t.Lever != [3]float64{} {
			w.c.Note("%s is the velocity of the sensor's site. The controller derives it from root_lin_vel, which is that of the root's origin.", t.Name)
			return draft.Term{Formula: fmt.Sprintf("root_lin_vel + cross(root_ang_vel, vec(%s))", strings.Join(lists.Map(t.Lever[:], draft.Number), ", "))}
		}
	case "anchor_position":
		w.signals = slices.DeleteFunc(w.signals, func(f draft.Field) bool { return f.Key == "root_pos" }).With("root_pos", draft.Of("source", "estimated"))
	case "anchor_rotation":
		return draft.AnchorRotation()
	case "motion_command":
		return draft.MotionCommand()
	case "previous_action":
		return w.previousAction(t.Action)
	case "signal":
		name := w.signalNames[t.Key]
		w.signals = w.signals.With(name, draft.Of("type", "array").With("shape", t.Shape).With("source", cmp.Or(t.Source, "estimated")).With("description", computedBy+t.Function))
		return draft.Term{Formula: name}
	}
	return draft.Term{Standard: standardTerms[t.Kind]}
}

// uniquelyNamed exists because two groups that are joined may each have a term of one name.
func uniquelyNamed(terms []draft.Term) []draft.Term {
	taken := map[string]bool{}
	for i := range terms {
		for taken[terms[i].Name] {
			terms[i].Name += "_again"
		}
		taken[terms[i].Name] = true
	}
	return terms
}
