package lower

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// moments gives the numbers of contract.Moments for some joints, under the names that they have for a mean and a
// deviation, or for a range.
func (l *lowering) moments(name string, stated []*pb.Statistics, joints []string, restores bool) (_, _ *ir.Node) {
	known := contract.ByName(stated)
	centers, spreads := make([]float64, len(joints)), make([]float64, len(joints))
	for i, joint := range joints {
		center, divisor, factor := contract.Moments(l.Contract.Normalization, known[joint])
		centers[i], spreads[i] = center, divisor
		if restores {
			spreads[i] = factor
		}
	}
	centerName, spreadName := name+"_mean", name+"_std"
	if stated[0].Range != nil {
		centerName, spreadName = name+"_center", name+"_half_range"
	}
	return ir.Named(l.b.Floats(centers...), centerName), ir.Named(l.b.Floats(spreads...), spreadName)
}

func (c call) normalized() value {
	x := c.numbers(0)
	stated := c.Contract.Normalization
	switch {
	case len(stated.GetState()) == 0:
		c.failWith("lockstep data stats writes them", finding.Normalization,
			"there are no statistics in normalization.state")
	case stated.AppliedBy == pb.Side_MODEL:
		c.fail(finding.Normalization, "the model normalises its state inside, so this would do it twice")
	case !x.perJoint || x.unit != "" && x.unit != "rad":
		c.fail(finding.Invalid, "normalized takes joint positions, and %s is not such a value", c.expr.Args[0])
	}
	known := contract.ByName(stated.State)
	for _, joint := range x.labels {
		if known[joint] == nil {
			c.fail(finding.Normalization, "normalization.state has nothing for %q", joint)
		}
	}
	c.usesStatistics = true
	mean, std := c.moments("state", stated.State, x.labels, false)
	return c.elementwise(ir.Div, c.elementwise(ir.Sub, x, value{node: mean}), value{node: std})
}

// denormalized takes the normalisation out of the action.
func (l *lowering) denormalized(action *ir.Node) *ir.Node {
	statistics := contract.Applied(l.Contract).Action
	if len(statistics) == 0 {
		return action
	}
	mean, std := l.moments("action", statistics, l.driven(), true)
	return l.b.Apply(ir.Add, l.b.Apply(ir.Mul, action, std), mean)
}

func (l *lowering) checkStatisticsAreUsed() {
	if len(contract.Applied(l.Contract).State) > 0 && !l.usesStatistics {
		failWith(`use term.#NormalizedJointPos, or write applied_by: "model" if the model does it inside`,
			finding.Normalization, "normalization.state", "the controller is to apply these, but no term does")
	}
}
