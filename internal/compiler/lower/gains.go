package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// hasFormulaFor reports whether some joint is sent another gain than its stated one, which cannot be negative.
func (c *Controller) hasFormulaFor(gain string) bool {
	at := slices.Index(contract.Channels, gain)
	return slices.ContainsFunc(c.Contract.Robot.Joints, func(joint *pb.Joint) bool {
		return *contract.ChannelFormulas(joint.Command)[at] != gain
	})
}

// NegativeGains reports each gain whose formula is a negative constant for some joint, in a simulator or on the robot.
// It is no part of Lower, so that a stored model with one still opens. Guards stop such a model's robot.
func (c *Controller) NegativeGains() (findings finding.List) {
	for _, output := range c.Program.Act().Outputs {
		gain := output.Port.Name
		if !isGain(gain) || !c.hasFormulaFor(gain) {
			continue
		}
		if joint, value := c.firstNegative(output.Value); joint != nil {
			field := finding.Item("action.command."+gain, joint.Name)
			const message = "the %s of %q is %.6g: a negative gain drives a joint away from its target"
			findings.Add(finding.Gains, field, message, gain, joint.Name, value).
				WithHint("a motor that turns the other way needs deployment.sign")
		}
	}
	return findings
}

func (c *Controller) firstNegative(channel *ir.Node) (*pb.Joint, float64) {
	joints := c.Contract.Robot.Joints
	for _, onRobot := range []bool{false, true} {
		b := ir.NewBuilder()
		values := c.Program.Bound(b, ir.Binding{Places: ir.Span(0, len(joints)), OnRobot: onRobot}).Copy(channel)
		for i, joint := range joints {
			if value, constant := b.Pick(values, 0, i).Splat(); constant && value < 0 {
				return joint, value
			}
		}
	}
	return nil, 0
}
