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

// stageCommands has the command that each of LimitCommand, Hold and Stop wants, before the torque limit.
type stageCommands map[ir.StageID]command

// commands gives LimitCommand, Hold and Stop their outputs.
func (g *guarding) commands() {
	g.requireGains()
	named := contract.ByName(g.Channels)
	sent := lasting(&g.CommandMemory, "has_sent", ir.Bool, 1)
	commands := stageCommands{ir.LimitCommand: {}, ir.Hold: {}, ir.Stop: {}}
	lasts := map[string]*ir.Slot{}
	for _, output := range g.Program.Act().Outputs {
		channel := output.Port.Name
		wanted := g.input(ir.LimitCommand, output.Port)
		lasts[channel] = lasting(&g.CommandMemory, "last_"+channel, ir.Float32, output.Port.Shape.Size())
		if named[channel] != nil {
			g.addNamedChannel(commands, named[channel], wanted, lasts[channel])
		} else {
			g.addJointChannel(commands, channel, wanted, lasts[channel], sent)
		}
	}
	g.giveOutputs(commands)
	g.requireMemory(sent)
	// Only what the stop repeats is remembered.
	for _, output := range g.Program.Act().Outputs {
		if channel := output.Port.Name; g.stopReads(lasts[channel]) {
			g.write(ir.LimitCommand, lasts[channel], commands[ir.LimitCommand][channel])
		}
	}
	if g.stopReads(sent) {
		g.write(ir.LimitCommand, sent, g.b.Truth(true))
	}
	g.CommandMemory = slices.DeleteFunc(g.CommandMemory, func(slot *ir.Slot) bool { return !g.stopReads(slot) })
}

// addNamedChannel passes on a channel of the contract's own. Hold and Stop give zeros for it, or its last value.
func (g *guarding) addNamedChannel(commands stageCommands, channel *pb.StoppedChannel, wanted *ir.Node, last *ir.Slot) {
	commands[ir.LimitCommand][channel.Name] = wanted
	for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
		if channel.Stop == pb.StoppedChannel_LAST {
			commands[stage][channel.Name] = g.b.Read(stage, last)
		} else {
			commands[stage][channel.Name] = g.zeros(last.Shape.Size())
		}
	}
}

// addJointChannel blends in a channel of the motor law, and gives its values for holding a pose and for the stop.
func (g *guarding) addJointChannel(commands stageCommands, channel string, wanted *ir.Node, last, sent *ir.Slot) {
	b := g.b
	g.checkChannel(channel, wanted)
	// A gripper is neither held where it was measured nor blended from there, as either would let go.
	holdingOrGripping := func(stage ir.StageID, pose *ir.Slot) *ir.Node {
		held := g.holding(channel, b.Read(stage, pose))
		gripping := b.Apply(ir.Select, b.Read(stage, sent), b.Read(stage, last), held)
		return g.where(pb.GuardedJoint_GRIP, ir.Hinted(gripping, "gripping_"+channel), held)
	}
	blended := g.blend(g.holding(channel, b.Read(ir.LimitCommand, g.start)), wanted)
	if blended != wanted {
		ir.Hinted(blended, "mixed_"+channel)
	}
	commands[ir.LimitCommand][channel] = ir.Named(g.where(pb.GuardedJoint_GRIP, wanted, blended), "blended_"+channel)
	commands[ir.Hold][channel] = g.standingGain(channel, holdingOrGripping(ir.Hold, g.start))
	damped := g.damping(channel, b.Read(ir.Stop, g.pose))
	commands[ir.Stop][channel] = g.where(pb.GuardedJoint_DAMP, damped, holdingOrGripping(ir.Stop, g.pose))
}

// checkChannel checks a channel as the policy wants it, so that neither the blend nor the torque limit hides a runaway.
func (g *guarding) checkChannel(channel string, wanted *ir.Node) {
	switch channel {
	case "position":
		g.checkMargin(ir.LimitCommand, wanted, "a position target")
	case "kp", "kd":
		if !g.hasFormulaFor(channel) {
			return
		}
		g.check(ir.LimitCommand, ir.Check{
			Holds:   g.b.Apply(ir.LessEqual, g.b.Floats(0), wanted),
			Value:   wanted,
			Joint:   g.placeJoints,
			Subject: "a commanded " + channel,
			Problem: ir.OutOfRange,
			Detail:  "it is negative",
		})
	}
}

// giveOutputs limits each stage's command, and makes it the stage's outputs. The stages share their ports.
func (g *guarding) giveOutputs(commands stageCommands) {
	var ports []*ir.Port
	for _, output := range g.Program.Act().Outputs {
		ports = append(ports, new(*output.Port))
	}
	for _, id := range []ir.StageID{ir.LimitCommand, ir.Hold, ir.Stop} {
		stage := g.stage(id)
		limited := g.withinEffort(id, commands[id])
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

func (g *guarding) stopNeedsPose() bool {
	return slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Stop != pb.GuardedJoint_DAMP })
}

// requireMemory leaves Hold and Stop without a command while they lack what they would repeat.
func (g *guarding) requireMemory(sent *ir.Slot) {
	if g.stopNeedsPose() {
		g.check(ir.Stop, ir.Check{
			Holds:   g.b.Read(ir.Stop, g.hasPose),
			Subject: "the robot",
			Problem: ir.NoCommand,
			Detail:  "no pose has been measured since the start or the last gap",
		})
	}
	repeats := func(channel *pb.StoppedChannel) bool { return channel.Stop == pb.StoppedChannel_LAST }
	if !slices.ContainsFunc(g.Channels, repeats) {
		return
	}
	for _, stage := range []ir.StageID{ir.Hold, ir.Stop} {
		g.check(stage, ir.Check{
			Holds:   g.b.Read(stage, sent),
			Subject: "the controller",
			Problem: ir.NoCommand,
			Detail:  "a channel has no last value",
		})
	}
}

func (g *guarding) stopReads(slot *ir.Slot) bool {
	return slices.ContainsFunc(ir.Order(g.stage(ir.Stop).Roots()...), func(n *ir.Node) bool { return n.Slot == slot })
}

// requireGains refuses a stop that the command has no channel for, or that needs a gain which is unknown.
func (g *guarding) requireGains() {
	g.requireGain("kp", func(joint *pb.Joint) bool { return joint.Kp != nil })
	g.requireGain("kd", func(joint *pb.Joint) bool { return joint.Kd != nil })
}

func (g *guarding) requireGain(channel string, isKnown func(*pb.Joint) bool) {
	isChannel := func(output ir.Output) bool { return output.Port.Name == channel }
	isSent := slices.ContainsFunc(g.Program.Act().Outputs, isChannel)
	for _, joint := range g.Contract.Robot.Joints {
		field := finding.Item("deployment.stop.mode", joint.Name)
		if !isSent && g.guarded[joint.Name].Stop == pb.GuardedJoint_DAMP {
			failWith(`state the gains in actuators, or write "hold"`, finding.Gains, field,
				"damping sets Kp and Kd, but the command lacks a gain, as it is unknown")
		}
		if isSent && !isKnown(joint) {
			failWith("state them in actuators", finding.Gains, field,
				"the robot holds its pose with its own gains, which are not known for %q", joint.Name)
		}
	}
}

// holding is a channel of the command that keeps the robot in a pose.
func (g *guarding) holding(channel string, pose *ir.Node) *ir.Node {
	switch channel {
	case "position":
		return pose
	case "kp":
		return ir.Named(g.sentGain(channel, g.deployed(channel, g.joints, (*pb.Joint).GetKp, motorKp)), "holding_kp")
	case "kd":
		return ir.Named(g.sentGain(channel, g.deployed(channel, g.joints, (*pb.Joint).GetKd, motorKd)), "holding_kd")
	}
	return g.zeros(len(g.joints))
}

// sentGain gives a gain of each joint as the caller sends it.
func (g *guarding) sentGain(channel string, gain *ir.Node) *ir.Node {
	return g.toCaller(g.toMotors(channel, gain))
}

// damping is a channel of the command that only damps the joints.
func (g *guarding) damping(channel string, pose *ir.Node) *ir.Node {
	switch channel {
	case "position":
		return pose
	case "kd":
		kd := g.perJoint("stop_kd", g.joints, func(joint *pb.Joint) float64 { return g.guarded[joint.Name].Kd })
		return g.sentGain(channel, kd)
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
	inRobotOrder := ir.Named(g.b.Const(ir.Bool, ir.Shape{len(marks)}, marks), name)
	return ir.Named(g.toCaller(inRobotOrder), name)
}

// blend moves from one value to another over an episode's first ticks, and from then on gives the second exactly.
func (g *guarding) blend(from, to *ir.Node) *ir.Node {
	b := g.b
	ticks := b.Read(ir.LimitCommand, g.ticks)
	seconds, _ := new(big.Rat).SetString(contract.Number(g.BlendSeconds))
	length := contract.Float(seconds.Quo(seconds, g.dt))
	if length <= 1 {
		return to
	}
	weight := ir.Named(b.Apply(ir.Div, b.Apply(ir.Cast, ticks), b.Floats(length)), "blend_weight")
	blending := ir.Named(b.Apply(ir.Less, ticks, b.Ints(int(math.Ceil(length)))), "blending")
	partway := b.Apply(ir.Add, from, b.Apply(ir.Mul, weight, b.Apply(ir.Sub, to, from)))
	return b.Apply(ir.Select, blending, partway, to)
}
