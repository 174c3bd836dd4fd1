package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// EachPart visits every part of a formula, and of each value that it uses, once.
func EachPart(text string, values []*pb.NamedFormula, visit func(part *formula.Expr)) {
	unseen := ByName(values)
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		expr, err := formula.Parse(queue[0])
		if err != nil {
			continue
		}
		expr.Rewrite(func(part *formula.Expr) *formula.Expr {
			visit(part)
			if part.Kind == formula.Name && unseen[part.Text] != nil {
				queue = append(queue, unseen[part.Text].Formula)
				delete(unseen, part.Text)
			}
			return nil
		})
	}
}

// Terms lists those of the inputs, and then those of the critic, the rewards and the terminations.
func Terms(c *pb.Contract) (terms []*pb.Term) {
	for _, input := range slices.Concat(c.Inputs, c.Training.GetCritic()) {
		terms = append(terms, input.Terms...)
	}
	for _, score := range slices.Concat(c.Training.GetRewards(), c.Training.GetTerminations()) {
		terms = append(terms, score.Term)
	}
	return terms
}

// Formulas points to every formula of a contract. Those of its values and its state come last.
func Formulas(c *pb.Contract) (texts []*string) {
	for _, term := range Terms(c) {
		texts = append(texts, &term.Formula)
		if term.History != nil {
			texts = append(texts, &term.History.FillValue)
		}
		for _, start := range term.Feedback.GetInitialByJoint() {
			texts = append(texts, &start.Formula)
		}
	}
	for _, network := range c.Networks {
		texts = append(texts, &network.When)
	}
	for _, group := range c.Switches {
		for _, alternative := range group.Cases {
			texts = append(texts, &alternative.When)
		}
	}
	for _, joint := range c.Action.GetJoints() {
		texts = append(texts, JointTexts(joint)...)
	}
	for _, joint := range c.Robot.Joints {
		if joint.Command != nil {
			texts = append(texts, ChannelFormulas(joint.Command)...)
		}
	}
	ofAction := slices.Concat(c.Action.GetChannels(), c.Action.GetFromRow())
	for _, named := range slices.Concat(ofAction, c.Reference.GetSignals(), c.Values, c.Training.GetValues()) {
		texts = append(texts, &named.Formula)
	}
	for _, state := range slices.Concat(c.State, c.Training.GetState()) {
		texts = append(texts, &state.Initial, &state.Update)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}
