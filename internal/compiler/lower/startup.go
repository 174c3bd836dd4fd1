package lower

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// startUp builds StandTick, CheckStood and CheckStart. CheckState has seen their signals before they run.
func (g *guarding) startUp() {
	g.standTick()
	g.checkStart()
}

// takeSignals gives a stage the ports that it has read, without checks of their own.
func (g *guarding) takeSignals(sensors *sensors) {
	stage := g.stage(sensors.stage)
	for _, name := range slices.Sorted(maps.Keys(sensors.ports)) {
		stage.Inputs = append(stage.Inputs, sensors.ports[name])
	}
}

// startPose gives the reference's nearest frame where the policy reads one, and otherwise the default pose.
// has tells of each joint whether it has a place there.
func (g *guarding) startPose(sensors *sensors) (pose *ir.Node, has func(*pb.Joint) bool) {
	const name = contract.RefJointPos
	pose = g.perJoint("q0", g.joints, (*pb.Joint).GetQ0)
	var tracked []string
	if g.signals[name].GetType() == pb.Signal_PER_JOINT && !g.Occasional[name] {
		tracked = g.referenceJoints()
	}
	if len(tracked) > 0 {
		var frame *ir.Node
		if g.frames[name] != nil {
			frame = g.frameAt(sensors.stage, name)
		} else {
			frame = g.b.Flatten(sensors.read(g.signals[name], tracked, rows{steps: g.Steps[:min(1, len(g.Steps))]}).node)
		}
		places := ir.Span(0, len(g.joints))
		for i, index := range g.indices(tracked) {
			places[index] = len(g.joints) + i
		}
		pose = g.b.Pick(g.b.Concat(0, pose, frame), 0, places...)
	}
	has = func(joint *pb.Joint) bool {
		return joint.Mode == pb.Joint_POSITION && (!joint.Q0Unknown || slices.Contains(tracked, joint.Name))
	}
	return ir.Named(g.toCaller(g.toMotors("position", pose)), "start_pose"), has
}

// standTick eases in and out, so that the target's speed has no step. After a gap, the move begins anew.
func (g *guarding) standTick() {
	const stage = ir.StandTick
	b, sensors := g.b, g.newSensors(stage)
	length := int(math.Ceil(contract.StartSeconds(g.Contract)/contract.Float(g.dt) - 1e-9))
	g.standTicks = newSlot("stand_ticks", ir.Int64, 1)
	origin := newSlot("stand_origin", ir.Float32, len(g.joints))

	done := b.Apply(ir.Select, b.Read(stage, g.hasBegun), b.Read(stage, g.standTicks), b.Ints(0))
	goesOn := ir.Named(b.Apply(ir.Less, b.Ints(0), done), "goes_on")
	from := ir.Named(b.Apply(ir.Select, goesOn, b.Read(stage, origin), b.Read(stage, g.pose)), "origin")
	isOnItsWay := b.Apply(ir.Less, done, b.Ints(length))
	ticks := ir.Named(b.Apply(ir.Select, isOnItsWay, b.Apply(ir.Add, done, b.Ints(1)), done), "ticks")
	share := ir.Named(b.Apply(ir.Div, b.Apply(ir.Cast, ticks), b.Floats(float64(length))), "share")
	easing := b.Apply(ir.Sub, b.Floats(3), b.Apply(ir.Mul, b.Floats(2), share))
	weight := ir.Named(b.Apply(ir.Mul, b.Apply(ir.Mul, share, share), easing), "weight")

	to, has := g.startPose(sensors)
	partway := b.Apply(ir.Add, from, b.Apply(ir.Mul, weight, b.Apply(ir.Sub, to, from)))
	target := ir.Named(b.Apply(ir.Select, g.marked("has_start_pose", has), partway, from), "stand_target")
	g.checkMargin(stage, target, "a position target")
	g.write(stage, g.start, target)
	g.write(stage, origin, from)
	g.write(stage, g.standTicks, ticks)
	g.write(stage, g.hasBegun, b.Truth(true))
	g.forgiveMisses(stage)
	g.takeSignals(sensors)

	g.check(ir.CheckStood, ir.Check{
		Holds:   b.Apply(ir.LessEqual, b.Ints(length), b.Read(ir.CheckStood, g.standTicks)),
		Subject: "the robot",
		Problem: ir.NotReady,
		Detail:  "it is still on its way to the start pose",
	})
}

// standingGain gives the gain of Hold, which is the deployment's start gain once the robot has begun to stand.
func (g *guarding) standingGain(channel string, usual *ir.Node) *ir.Node {
	own := func(motor *pb.Motor) *float64 { return motor.StartKp }
	if channel == "kd" {
		own = func(motor *pb.Motor) *float64 { return motor.StartKd }
	}
	hasOwn := func(joint *pb.Joint) bool { return g.motors[joint.Name] != nil && own(g.motors[joint.Name]) != nil }
	if !isGain(channel) || !slices.ContainsFunc(g.Contract.Robot.Joints, hasOwn) {
		return usual
	}
	b := g.b
	gain := g.perJoint("start_"+channel, g.joints, func(joint *pb.Joint) float64 {
		if hasOwn(joint) {
			return *own(g.motors[joint.Name])
		}
		return 0
	})
	stands := ir.Named(b.Apply(ir.Less, b.Ints(0), b.Read(ir.Hold, g.standTicks)), "stands")
	applies := b.Apply(ir.And, stands, g.marked("has_start_"+channel, hasOwn))
	return b.Apply(ir.Select, applies, g.sentGain(channel, gain), usual)
}

// checkStart builds the envelope. Its checks pass from the first time that they all do, until the next stop.
func (g *guarding) checkStart() {
	const stage = ir.CheckStart
	b, sensors := g.b, g.newSensors(stage)
	envelope := contract.StartEnvelope(g.Contract.Robot, g.Guards)
	var checks []ir.Check
	limitJoints := func(name string, values *ir.Node, most float64, counts func(*pb.Joint) bool, detail string) {
		if slices.ContainsFunc(g.Contract.Robot.Joints, counts) {
			checks = append(checks, g.jointsWithin(name, values, most, counts, detail))
		}
	}
	if envelope.Pose > 0 {
		centre, has := g.startPose(sensors)
		distance := b.Apply(ir.Sub, sensors.raw(g.signals[contract.JointPos]), centre)
		// Nothing brings a gripper or a limp joint to the start pose.
		isPlaced := func(joint *pb.Joint) bool {
			return has(joint) && !contract.IsLimp(g.Contract, joint) && g.guarded[joint.Name].Stop != pb.GuardedJoint_GRIP
		}
		detail := "a joint is over " + contract.Number(envelope.Pose) + " from the start pose"
		limitJoints("pose", distance, envelope.Pose, isPlaced, detail)
	}
	if envelope.Speed > 0 && g.signalPorts[contract.JointVel] != nil && g.isMeasured(contract.JointVel) {
		isRead := func(joint *pb.Joint) bool {
			return g.needsVelocity() || g.observed.jointsRead[contract.JointVel][joint.Name] && !g.Occasional[contract.JointVel]
		}
		detail := "a joint's speed is over " + contract.Number(envelope.Speed)
		limitJoints("speed", sensors.raw(g.signals[contract.JointVel]), envelope.Speed, isRead, detail)
	}
	if envelope.TiltDegrees > 0 {
		tilt := g.tiltCheck(sensors, envelope.TiltDegrees)
		tilt.Detail = strings.Replace(tilt.Detail, "it", tilt.Subject, 1)
		ir.Named(tilt.Value, "tilt_degrees")
		checks = append(checks, tilt)
	}
	if checks == nil {
		return
	}
	g.HasStarted = &ir.Slot{Name: "has_started", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true}
	for _, check := range checks {
		check.Holds = ir.Hinted(b.Apply(ir.Or, b.Read(stage, g.HasStarted), check.Holds), check.Value.Name+"_passes")
		check.Subject, check.Problem = "the robot", ir.NotReady
		g.check(stage, check)
	}
	g.write(stage, g.HasStarted, b.Truth(true))
	g.write(ir.Stop, g.HasStarted, b.Truth(false))
	if g.stopNeedsPose() {
		// After a gap, the stop has no command, and its stage then writes nothing.
		g.write(ir.NoteTiming, g.HasStarted, b.Apply(ir.And, b.Read(ir.NoteTiming, g.HasStarted), g.noGap))
	}
	g.takeSignals(sensors)
}

// jointsWithin limits the size of a value of some joints. The values are the caller's own.
func (g *guarding) jointsWithin(
	name string, values *ir.Node, most float64, counts func(*pb.Joint) bool, detail string,
) ir.Check {
	b := g.b
	size := ir.Named(b.Apply(ir.Abs, values), name+"_from_start")
	isWithin := b.Apply(ir.LessEqual, size, g.inMotorUnits(b.Floats(most)))
	isExempt := g.marked("has_no_start_"+name, func(joint *pb.Joint) bool { return !counts(joint) })
	return ir.Check{Holds: b.Apply(ir.Or, isExempt, isWithin), Value: size, Joint: g.placeJoints, Detail: detail}
}
