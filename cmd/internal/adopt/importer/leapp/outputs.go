package leapp

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// leaving returns the one output of a kind that leaves the pipeline, or nil. An output that feeds a later model is
// not final, and among several that are final the export does not say which counts.
func (r *reader) leaving(kind string) (found *tensor) {
	for _, t := range r.outputs {
		if t.kind != kind || t.goesOn {
			continue
		}
		if found != nil {
			return nil
		}
		found = t
	}
	return found
}

func (r *reader) addAction() {
	target := r.leaving(positionTarget)
	if target == nil {
		r.TargetAction("", "", "")
		r.Lacks(r.Action, "semantics", `write "target" if that output holds final targets. `+
			`If it is a raw action, write "raw", and add its scale and offset`)
		return
	}
	target.isRead = true
	r.Driven = target.elements
	r.TargetAction(target.full, r.gains(stiffness, target), r.gains(damping, target))
	if target.elements == nil {
		r.Lacks(r.Action, "joints", draft.Holef("the source does not name the %d joints of %q: "+
			"list them in the tensor's order", target.width(), target.name))
	}
	if rows := target.size() / target.width(); rows > 1 {
		r.Action.Chunk = &pb.Chunk{Horizon: int64(rows)}
		r.Lacks(r.Action.Chunk, "mode", draft.Holef("the output has %d rows, and the source does not say how they "+
			`are played: if they are one tick apart, write "queue" and add replan_ticks, or "ensemble" and add k`,
			rows))
	}
}

// gains names the output of a kind that has a gain for each of the target's joints, if there is one.
func (r *reader) gains(kind string, target *tensor) string {
	t := r.leaving(kind)
	if t == nil || t.size() != target.width() || !slices.Equal(t.elements, target.elements) {
		return ""
	}
	t.isRead = true
	return t.full
}

// addOutputs declares the outputs that formulas may read, and reports those that the contract leaves unused.
func (r *reader) addOutputs() {
	declared := contract.ByName(r.Sections.Outputs)
	var unused []string
	for _, t := range r.outputs {
		switch {
		case !t.isRead && t.kind != "":
			r.Unread(t.node.Path)
		case !t.isRead:
			unused = append(unused, t.port)
		}
		if declared[t.full] != nil || !r.needsEntry(t) {
			continue
		}
		output := &pb.Output{Name: t.full, Shape: t.shape}
		r.Sections.Outputs = append(r.Sections.Outputs, output)
		if t.dtype != float32Name || t.shape == nil {
			r.Lacks(output, "shape", "a contract's outputs are float32 and have at least one axis: "+
				"export the model with such an output here, and write its shape")
		}
	}
	if unused != nil {
		r.Note("The controller does not read %s, as the source gives no kind. "+
			"To pass an output on to your program, add it to action.channels.", finding.Some(unused, 10))
	}
}

// needsEntry reports whether an output must be stated. The action of a sole network need not be, at its usual shape.
func (r *reader) needsEntry(t *tensor) bool {
	if r.Sections.Networks != nil {
		return t.isRead || r.Action.Output == "" && t.dtype == float32Name
	}
	hasUsualShape := slices.Equal(t.shape, []int64{1, int64(t.width())})
	return t.isRead && (t.full != r.Action.Output || !hasUsualShape || t.dtype != float32Name)
}
