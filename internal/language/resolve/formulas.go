package resolve

import (
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// formula reads text as a formula, and a number, a truth value or a list as the formula that gives it.
func (r *resolver) formula(n *node) *formula.Expr {
	switch n.Kind {
	case cuetree.Number:
		return formula.Literal(n.Number)
	case cuetree.Bool:
		return &formula.Expr{Kind: formula.Name, Text: strconv.FormatBool(n.Bool)}
	case cuetree.List:
		return &formula.Expr{Kind: formula.Call, Text: "vec", Args: cuetree.Each(n, r.formula)}
	}
	expr, err := formula.Parse(n.Text)
	if err != nil {
		r.refuse(n, finding.Syntax, "%.80q is not a formula: %v", n.Text, err)
		return &formula.Expr{Kind: formula.Name}
	}
	return expr
}

func (r *resolver) signals(own *node) {
	all := spec.Definition("#Contract")[0].Field("signals").Options.Overlay(Standard().Get("signals"), own)
	for _, source := range sorted(all) {
		stated := own.Get(source.Key)
		if standard := Standard().Get("signals").Get(source.Key); standard != nil && source.Key != "command" {
			r.checkStandardSignal(stated, standard)
			if r.c.Robot.FixedBase && (standard.Get("frame").String() == "root" || source.Key == contract.RootPos) {
				r.idle(stated, finding.Invalid, "the robot's base is fixed")
				continue
			}
		}
		signal := r.signal(source)
		if stated.Get("shape") != nil && stated.Get("names") == nil {
			signal.Names = nil
		}
		if signal.Shape == nil && signal.Names != nil {
			signal.Shape = []int64{int64(len(signal.Names))}
		}
		r.c.Signals = append(r.c.Signals, signal)
	}
}

// checkStandardSignal refuses a change to what a standard signal holds.
func (r *resolver) checkStandardSignal(stated, standard *node) {
	for _, key := range []string{"type", "shape", "names", "unit", "frame", "per_step"} {
		own, fixed := stated.Get(key), standard.Get(key)
		if own != nil && fixed != nil && spec.Show(own) != spec.Show(fixed) {
			r.refuse(own, finding.Invalid, "the standard signal %q has the %s %s", standard.Key, key, spec.Show(fixed)).
				WithHint("declare a signal under another name, or give a sensor's mounting in deployment.mounts")
		}
	}
}

func (r *resolver) signal(source *node) *pb.Signal {
	return &pb.Signal{
		Name:        source.Key,
		Description: source.Get("description").String(),
		Type:        word[pb.Signal_Type](source.Get("type")),
		Shape:       integers(source.Get("shape")),
		Names:       names(source.Get("names")),
		Unit:        source.Get("unit").String(),
		Frame:       r.frame(source.Get("frame")),
		Source:      word[pb.Signal_Source](source.Get("source")),
		PerStep:     source.Get("per_step").True(),
		PerBody:     source.Get("per_body").True(),
	}
}

func (r *resolver) frame(n *node) string {
	switch n.String() {
	case "root":
		return r.c.Robot.Root
	case "anchor":
		if r.c.Robot.Anchor == "" {
			r.refuse(n, finding.Anchor, "the robot has no anchor").WithHint("name a body in robot.anchor")
		}
		return r.c.Robot.Anchor
	}
	return n.String()
}

func (r *resolver) constants(constants *node) {
	for _, source := range sorted(constants) {
		constant := &pb.Constant{Name: source.Key, PerJoint: source.Is(cuetree.Struct), Values: numbers(source)}
		if source.Is(cuetree.Number) {
			constant.Values = []float64{source.Float()}
		} else if constant.PerJoint {
			constant.Values = r.perPolicyJoint(source)
		}
		r.c.Constants = append(r.c.Constants, constant)
	}
}

// perPolicyJoint reads a number for each of the policy's joints.
func (r *resolver) perPolicyJoint(source *node) []float64 {
	return numbers(&node{Children: r.perJoint(source, source.Path, finding.Invalid, r.c.PolicyJoints, everyJoint)})
}

func (r *resolver) namedFormulas(formulas *node) []*pb.NamedFormula {
	var out []*pb.NamedFormula
	for _, source := range sorted(formulas) {
		out = append(out, &pb.NamedFormula{Name: source.Key, Formula: r.formula(source).String()})
	}
	return out
}

func (r *resolver) state(state *node) {
	for _, source := range sorted(state) {
		r.c.State = append(r.c.State, &pb.State{
			Name:        source.Key,
			Description: source.Get("description").String(),
			Initial:     r.formula(source.Get("initial")).String(),
			Update:      r.formula(source.Get("update")).String(),
			Joints:      names(source.Get("joints")),
			When:        word[pb.State_When](source.Get("when")),
		})
	}
}
