package lower

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// moments gives the means, and the deviations plus an epsilon, of some joints.
func (l *lowering) moments(name string, stated []*pb.Statistics, joints []string, eps float64) (mean, std *ir.Node) {
	known := contract.ByName(stated)
	mean = l.perJoint(name+"_mean", joints, func(joint *pb.Joint) float64 { return known[joint.Name].Mean })
	std = l.perJoint(name+"_std", joints, func(joint *pb.Joint) float64 { return known[joint.Name].Std + eps })
	return mean, std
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
	mean, std := c.moments("state", stated.State, x.labels, stated.Epsilon)
	return c.elementwise(ir.Div, c.elementwise(ir.Sub, x, value{node: mean}), value{node: std})
}

// denormalized takes the normalisation out of the action.
func (l *lowering) denormalized(action *ir.Node) *ir.Node {
	statistics := contract.Applied(l.Contract).Action
	if len(statistics) == 0 {
		return action
	}
	mean, std := l.moments("action", statistics, l.driven(), 0)
	return l.b.Apply(ir.Add, l.b.Apply(ir.Mul, action, std), mean)
}

func (l *lowering) checkStatisticsAreUsed() {
	if len(contract.Applied(l.Contract).State) > 0 && !l.usesStatistics {
		failWith(`use term.#NormalizedJointPos, or write applied_by: "model" if the model does it inside`,
			finding.Normalization, "normalization.state", "the controller is to apply these, but no term does")
	}
}
