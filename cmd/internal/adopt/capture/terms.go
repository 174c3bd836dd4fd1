package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var standardTerms = map[string]string{
	"base_lin_vel":      "BaseLinVel",
	"base_ang_vel":      "BaseAngVel",
	"projected_gravity": "ProjectedGravity",
	"command":           "Command",
	"joint_pos":         "JointPos",
	"joint_pos_rel":     "JointPosRel",
	"joint_vel":         "JointVel",
	"anchor_position":   "RefAnchorPos",
}

// nameSignals names each unknown term and action after itself, unless a contract or a trace has its own use for that.
func (r *Recording) nameSignals() {
	r.signalNames = map[string]string{}
	taken := []string{otherTargets, lastActions, inputRandomness, targetRandomness, "position", "velocity"}
	name := func(key, wanted string) {
		wanted = snakeCase(wanted)
		for slices.Contains(taken, wanted) || lower.IsReserved(wanted) || isStandardSignal(wanted) {
			wanted += "_term"
		}
		r.signalNames[key] = wanted
		taken = append(taken, wanted)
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

func snakeCase(name string) string { return strings.ToLower(strings.Join(words.Split(name), "_")) }

func isStandardSignal(name string) bool {
	standard := resolve.Standard()
	return standard.Get("signals").Get(name) != nil || standard.Get("per_body").Get(name) != nil
}

func (w *writer) term(t term) draft.Term {
	made := w.formula(t)
	made.Name = t.Name
	made.Frames = t.Frames
	made.Scale = t.Scale
	made.Delay = t.Delay
	if t.Joints != nil {
		made.Joints = t.Joints
	}
	if t.Clip != nil {
		made.Clip = draft.TermClip(*t.Clip)
	}
	var remarks []string
	if t.Kind == "signal" {
		remarks = append(remarks, computedBy+t.Function+".")
	}
	if t.MostDelay > t.Delay {
		remarks = append(remarks, fmt.Sprintf("Training delays it at random by %d to %d ticks.", t.Delay, t.MostDelay))
		w.c.Note("%s", t.randomDelayNote())
	}
	// A term has noise of one distribution at most.
	for distribution, sizes := range t.Noise {
		if compact := slices.Compact(slices.Clone(sizes)); len(compact) == 1 {
			sizes = compact
		}
		made.Noise = &pb.Noise{Distribution: contract.FromWord[pb.Noise_Distribution](distribution), Size: sizes}
	}
	if t.OtherNoise {
		remarks = append(remarks, "Training adds noise that a contract cannot state.")
	}
	made.Description = strings.Join(remarks, " ")
	return made
}

func (t term) randomDelayNote() string {
	return fmt.Sprintf("Training delays %s at random by %d to %d ticks. "+
		"The contract has the least, as a robot's own latency is the rest.", t.Name, t.Delay, t.MostDelay)
}

func (w *writer) formula(t term) draft.Term {
	switch t.Kind {
	case "base_lin_vel":
		if t.Lever != [3]float64{} {
			w.c.Note("%s is the velocity of the sensor's site. "+
				"The controller derives it from root_lin_vel, which is that of the root's origin.", t.Name)
			lever := strings.Join(lists.Map(t.Lever[:], cuewrite.Number), ", ")
			return draft.Term{Formula: "root_lin_vel + cross(root_ang_vel, vec(" + lever + "))"}
		}
	case "anchor_position":
		w.c.EstimateRootPos()
	case "anchor_rotation":
		return draft.AnchorRotation()
	case "motion_command":
		return draft.MotionCommand()
	case "previous_action":
		return w.previousAction(t.Action)
	case "signal":
		name := w.signalNames[t.Key]
		w.c.Sections.Signals = append(w.c.Sections.Signals, &pb.Signal{
			Name:        name,
			Description: computedBy + t.Function,
			Type:        pb.Signal_ARRAY,
			Shape:       draft.Int64s(t.Shape),
			Source:      contract.FromWord[pb.Signal_Source](cmp.Or(t.Source, "estimated")),
		})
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
