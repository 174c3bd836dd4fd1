package lower

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// commands gives Limit, Hold and Stop their outputs.
func (g *guarding) commands() {
	b, named, sent := g.b, contract.ByName(g.Channels), lasting(&g.CommandMemory, "has_sent", ir.Bool, 1)
	g.requireGains()
	start := ir.Named(b.Apply(ir.Select, b.Read(ir.Hold, g.begun), b.Read(ir.Hold, g.start), b.Read(ir.Hold, g.pose)), "start")
	g.write(ir.Hold, g.start, start)
	g.write(ir.Hold, g.begun, g.yes())
	for _, output := range g.Program.Act.Outputs {
		channel, port := output.Port.Name, new(*output.Port)
		give := func(stage ir.StageID, n *ir.Node) {
			outputs := &g.stage(stage).Outputs
			*outputs = append(*outputs, ir.Output{Port: port, Value: n})
		}
		limited, last := g.input(ir.Limit, output.Port), lasting(&g.CommandMemory, "last_"+channel, ir.Float32, port.Shape.Size())
		if channel == "position" {
			g.withinMargin(ir.Limit, limited, "a position target")
		}
		if named[channel] == nil {
			// A gripper is neither held where it was measured nor blended from there, as either would let go.
			gripping := func(stage ir.StageID, pose *ir.Node) *ir.Node {
				held := g.holding(channel, pose)
				return g.where(pb.GuardedJoint_GRIP, b.Apply(ir.Select, b.Read(stage, sent), b.Read(stage, last), held), held)
			}
			limited = ir.Named(g.where(pb.GuardedJoint_GRIP, limited, g.blend(g.holding(channel, b.Read(ir.Limit, g.start)), limited)), "blended_"+channel)
			give(ir.Hold, gripping(ir.Hold, start))
			pose := b.Read(ir.Stop, g.pose)
			give(ir.Stop, g.where(pb.GuardedJoint_DAMP, g.damping(channel, pose), gripping(ir.Stop, pose)))
		} else {
			for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
				give(stage, map[bool]*ir.Node{true: b.Read(stage, last), false: g.zeros(port.Shape.Size())}[named[channel].Stop == pb.StoppedChannel_LAST])
			}
		}
		if give(ir.Limit, limited); g.stopReads(last) {
			g.write(ir.Limit, last, limited)
		}
	}
	if slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Stop != pb.GuardedJoint_DAMP }) {
		g.check(ir.Stop, b.Read(ir.Stop, g.measured), "the robot", ir.NoCommand, "no pose has been measured")
	}
	for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
		if slices.ContainsFunc(g.Channels, func(channel *pb.StoppedChannel) bool { return channel.Stop == pb.StoppedChannel_LAST }) {
			g.check(stage, b.Read(stage, sent), "the controller", ir.NoCommand, "a channel has no last value")
		}
	}
	if g.stopReads(sent) {
		g.write(ir.Limit, sent, g.yes())
	}
	g.CommandMemory = slices.DeleteFunc(g.CommandMemory, func(slot *ir.Slot) bool { return !g.stopReads(slot) })
}

func (g *guarding) stopReads(slot *ir.Slot) bool {
	return slices.ContainsFunc(ir.Order(g.stage(ir.Stop).Roots()...), func(n *ir.Node) bool { return n.Slot == slot })
}

// requireGains refuses a stop that the command has no channel for, or that needs a gain which is unknown.
func (g *guarding) requireGains() {
	for at, channel := range []string{"kp", "kd"} {
		sent := slices.ContainsFunc(g.Program.Act.Outputs, func(output ir.Output) bool { return output.Port.Name == channel })
		for _, joint := range g.Contract.Robot.Joints {
			if field := finding.Item("deployment.stop.mode", joint.Name); !sent && g.guarded[joint.Name].Stop == pb.GuardedJoint_DAMP {
				failWith(`state the gains in actuators, or write "hold"`, "gains", field, "damping sets Kp and Kd, but the command lacks a gain, as it is unknown")
			} else if sent && []*float64{joint.Kp, joint.Kd}[at] == nil {
				failWith("state them in actuators", "gains", field, "the robot holds its pose with its own gains, which are not known for %q", joint.Name)
			}
		}
	}
}

// holding is a channel of the command that keeps the robot in a pose.
func (g *guarding) holding(channel string, pose *ir.Node) *ir.Node {
	switch channel {
	case "position":
		return pose
	case "kp":
		return ir.Named(g.toCaller(g.deployed(channel, g.joints, (*pb.Joint).GetKp, func(m *pb.Motor) *float64 { return m.Kp })), "holding_kp")
	case "kd":
		return ir.Named(g.toCaller(g.deployed(channel, g.joints, (*pb.Joint).GetKd, func(m *pb.Motor) *float64 { return m.Kd })), "holding_kd")
	}
	return g.zeros(len(g.joints))
}

func (g *guarding) damping(channel string, pose *ir.Node) *ir.Node {
	switch channel {
	case "position":
		return pose
	case "kd":
		return g.toCaller(g.perJoint("stop_kd", g.joints, func(joint *pb.Joint) float64 { return g.guarded[joint.Name].Kd }))
	}
	return g.zeros(len(g.joints))
}

// where takes the joints that stop in one way from a value, and the others from another.
func (g *guarding) where(stop pb.GuardedJoint_Stop, value, otherwise *ir.Node) *ir.Node {
	marks := make([]float64, len(g.joints))
	for i, name := range g.joints {
		if g.guarded[name].Stop == stop {
			marks[i] = 1
		}
	}
	return g.b.Apply(ir.Select, ir.Named(g.toCaller(g.b.Const(ir.Bool, ir.Shape{len(marks)}, marks)), "stops_by_"+contract.Word(stop)), value, otherwise)
}

// blend moves from one value to another over an episode's first ticks, and from then on gives the second exactly.
func (g *guarding) blend(from, to *ir.Node) *ir.Node {
	b, ticks := g.b, g.b.Read(ir.Limit, g.ticks)
	seconds, _ := new(big.Rat).SetString(contract.Number(g.BlendSeconds))
	length := contract.Float(seconds.Quo(seconds, g.dt))
	if length <= 1 {
		return to
	}
	weight := ir.Named(b.Apply(ir.Div, b.Apply(ir.Cast, ticks), b.Floats(length)), "weight")
	blending := ir.Named(b.Apply(ir.Less, ticks, b.Ints(int(math.Ceil(length)))), "blending")
	return b.Apply(ir.Select, blending, b.Apply(ir.Add, from, b.Apply(ir.Mul, weight, b.Apply(ir.Sub, to, from))), to)
}
