package lower

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// command has a value for each channel of a command, by name.
type command map[string]*ir.Node

// commands gives LimitCommand, Hold and Stop their outputs.
func (g *guarding) commands() {
	g.requireGains()
	b, named := g.b, contract.ByName(g.Channels)
	sent := lasting(&g.CommandMemory, "has_sent", ir.Bool, 1)
	commands := map[ir.StageID]command{ir.LimitCommand: {}, ir.Hold: {}, ir.Stop: {}}
	lasts := map[string]*ir.Slot{}
	for _, output := range g.Program.Act.Outputs {
		channel, size := output.Port.Name, output.Port.Shape.Size()
		wanted := g.input(ir.LimitCommand, output.Port)
		last := lasting(&g.CommandMemory, "last_"+channel, ir.Float32, size)
		lasts[channel] = last
		if named[channel] != nil {
			commands[ir.LimitCommand][channel] = wanted
			for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
				commands[stage][channel] = g.zeros(size)
				if named[channel].Stop == pb.StoppedChannel_LAST {
					commands[stage][channel] = b.Read(stage, last)
				}
			}
			continue
		}
		g.judge(channel, wanted)
		// A gripper is neither held where it was measured nor blended from there, as either would let go.
		gripping := func(stage ir.StageID, pose *ir.Slot) *ir.Node {
			held := g.holding(channel, b.Read(stage, pose))
			return g.where(pb.GuardedJoint_GRIP, b.Apply(ir.Select, b.Read(stage, sent), b.Read(stage, last), held), held)
		}
		blended := g.blend(g.holding(channel, b.Read(ir.LimitCommand, g.start)), wanted)
		commands[ir.LimitCommand][channel] = ir.Named(g.where(pb.GuardedJoint_GRIP, wanted, blended), "blended_"+channel)
		commands[ir.Hold][channel] = gripping(ir.Hold, g.start)
		damped := g.damping(channel, b.Read(ir.Stop, g.pose))
		commands[ir.Stop][channel] = g.where(pb.GuardedJoint_DAMP, damped, gripping(ir.Stop, g.pose))
	}
	g.give(commands)
	g.requireMemory(sent)
	for _, output := range g.Program.Act.Outputs {
		if channel := output.Port.Name; g.stopReads(lasts[channel]) {
			g.write(ir.LimitCommand, lasts[channel], commands[ir.LimitCommand][channel])
		}
	}
	if g.stopReads(sent) {
		g.write(ir.LimitCommand, sent, g.yes())
	}
	g.CommandMemory = slices.DeleteFunc(g.CommandMemory, func(slot *ir.Slot) bool { return !g.stopReads(slot) })
}

// judge checks a channel as the policy wants it, so that neither the blend nor the torque limit hides a runaway.
func (g *guarding) judge(channel string, wanted *ir.Node) {
	switch channel {
	case "position":
		g.checkMargin(ir.LimitCommand, wanted, "a position target")
	case "kp", "kd":
		if !g.hasFormulaFor(channel) {
			return
		}
		g.check(ir.LimitCommand, ir.Check{
			Holds: g.b.Apply(ir.LessEqual, g.b.Floats(0), wanted), Value: wanted, Joint: g.placeJoints,
			Subject: "a commanded " + channel, Problem: ir.OutOfRange, Detail: "it is negative",
		})
	}
}

// give limits each stage's command, and makes it the stage's outputs. The stages share their ports.
func (g *guarding) give(commands map[ir.StageID]command) {
	var ports []*ir.Port
	for _, output := range g.Program.Act.Outputs {
		ports = append(ports, new(*output.Port))
	}
	for _, id := range []ir.StageID{ir.LimitCommand, ir.Hold, ir.Stop} {
		stage, limited := g.stage(id), g.withinEffort(id, commands[id])
		for _, port := range ports {
			value := limited[port.Name]
			stage.Outputs = append(stage.Outputs, ir.Output{Port: port, Value: value})
			if id == ir.LimitCommand && value != commands[id][port.Name] {
				check := g.finiteCheck(value, "the limited "+port.Name)
				check.Value, check.Joint = value, g.placeJoints
				g.check(id, check)
			}
		}
	}
}

// requireMemory leaves Hold and Stop without a command while they lack what they would repeat.
func (g *guarding) requireMemory(sent *ir.Slot) {
	if slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Stop != pb.GuardedJoint_DAMP }) {
		g.check(ir.Stop, ir.Check{Holds: g.b.Read(ir.Stop, g.hasPose), Subject: "the robot", Problem: ir.NoCommand, Detail: "no pose has been measured since the start or the last gap"})
	}
	if slices.ContainsFunc(g.Channels, func(channel *pb.StoppedChannel) bool { return channel.Stop == pb.StoppedChannel_LAST }) {
		for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
			g.check(stage, ir.Check{Holds: g.b.Read(stage, sent), Subject: "the controller", Problem: ir.NoCommand, Detail: "a channel has no last value"})
		}
	}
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
				failWith(`state the gains in actuators, or write "hold"`, finding.Gains, field, "damping sets Kp and Kd, but the command lacks a gain, as it is unknown")
			} else if sent && []*float64{joint.Kp, joint.Kd}[at] == nil {
				failWith("state them in actuators", finding.Gains, field, "the robot holds its pose with its own gains, which are not known for %q", joint.Name)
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
	stops := func(joint *pb.Joint) bool { return g.guarded[joint.Name].Stop == stop }
	return g.b.Apply(ir.Select, g.marked("stops_by_"+contract.Word(stop), stops), value, otherwise)
}

// marked is true for the joints that pass a test, in the caller's order.
func (g *guarding) marked(name string, test func(*pb.Joint) bool) *ir.Node {
	marks := make([]float64, len(g.joints))
	for i, joint := range g.Contract.Robot.Joints {
		if test(joint) {
			marks[i] = 1
		}
	}
	return ir.Named(g.toCaller(g.b.Const(ir.Bool, ir.Shape{len(marks)}, marks)), name)
}

// blend moves from one value to another over an episode's first ticks, and from then on gives the second exactly.
func (g *guarding) blend(from, to *ir.Node) *ir.Node {
	b, ticks := g.b, g.b.Read(ir.LimitCommand, g.ticks)
	seconds, _ := new(big.Rat).SetString(contract.Number(g.BlendSeconds))
	length := contract.Float(seconds.Quo(seconds, g.dt))
	if length <= 1 {
		return to
	}
	weight := ir.Named(b.Apply(ir.Div, b.Apply(ir.Cast, ticks), b.Floats(length)), "weight")
	blending := ir.Named(b.Apply(ir.Less, ticks, b.Ints(int(math.Ceil(length)))), "blending")
	return b.Apply(ir.Select, blending, b.Apply(ir.Add, from, b.Apply(ir.Mul, weight, b.Apply(ir.Sub, to, from))), to)
}
