package resolve

import (
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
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
			KeepOnReset: source.Get("keep_on_reset").True(),
		})
	}
}
