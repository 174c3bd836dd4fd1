package lower

import (
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// forgiven is how much of a missed deadline each tick takes off the count.
const forgiven = 0.1

// guarding builds the stages in ir/guards.go. Per-joint values in them are the caller's own: in its order and, on
// the robot, in motor space.
type guarding struct {
	*lowering
	*pb.Guards
	readings
	joints  []string
	guarded map[string]*pb.GuardedJoint
	// These are the inputs of NoteTiming and CheckTiming.
	stateAge, missedDeadlines *ir.Port

	misses, ticks *ir.Slot
	// standTicks counts those of the move to the start pose.
	standTicks *ir.Slot
}

func newSlot(name string, dtype ir.DType, size int) *ir.Slot {
	return &ir.Slot{Name: name, DType: dtype, Shape: ir.Shape{size}, Lasts: true, Initial: make([]float64, size)}
}

// lasting makes a slot that a reset leaves alone, and adds it to a list. It starts as zeros.
func lasting(list *[]*ir.Slot, name string, dtype ir.DType, size int) *ir.Slot {
	slot := &ir.Slot{Name: name, DType: dtype, Shape: ir.Shape{size}, Lasts: true}
	*list = append(*list, slot)
	return slot
}

func numberPort(name, doc string) *ir.Port {
	return &ir.Port{Name: name, Doc: doc, DType: ir.Float32, Shape: ir.Shape{1}}
}

func (l *lowering) lowerGuards() {
	guards := l.Contract.Deployment.Guards
	if guards == nil {
		return
	}
	for id := ir.NoteTiming; id <= ir.Stop; id++ {
		l.guards = append(l.guards, &ir.Stage{ID: id})
	}
	g := &guarding{
		lowering: l,
		Guards:   guards,
		joints:   contract.Names(l.Contract.Robot.Joints),
		guarded:  contract.ByName(guards.Joints),
		stateAge: numberPort(ir.StateAge, "the age of the oldest measurement in the state, in seconds"),
		missedDeadlines: numberPort(ir.MissedDeadlines,
			"how many ticks have ended without their command since the last observe or publish step"),
		misses: newSlot("recent_misses", ir.Float32, 1),
		ticks:  newSlot("ticks_done", ir.Int64, 1),
	}
	if !g.isMeasured(contract.JointPos) {
		fail(finding.MetadataGap, "deployment.stop", "this needs the standard signal %s", contract.JointPos)
	}
	takesVelocity := l.signalPorts[contract.JointVel] != nil
	g.checkTiming()
	g.endTick()
	g.checkState()
	g.rememberReadings()
	g.startUp()
	g.checkAction()
	g.commands()
	// A controller without guards is not asked for velocities that only the torque limit needs.
	if !takesVelocity {
		delete(l.signalPorts, contract.JointVel)
	}
	l.guards = slices.DeleteFunc(l.guards, func(stage *ir.Stage) bool { return stage.Roots() == nil })
}

// isMeasured reports whether the robot supplies a per-joint signal.
func (g *guarding) isMeasured(name string) bool {
	signal := g.signals[name]
	return signal.GetType() == pb.Signal_PER_JOINT && !signal.PerStep && signal.Source != pb.Signal_PRIVILEGED
}

func (g *guarding) stage(id ir.StageID) *ir.Stage { return g.guards[id-ir.NoteTiming] }

func (g *guarding) check(stage ir.StageID, check ir.Check) {
	if check.Detail != "" {
		check.Detail = ": " + check.Detail
	}
	checks := &g.stage(stage).Checks
	*checks = append(*checks, check)
}

func (g *guarding) write(stage ir.StageID, slot *ir.Slot, value *ir.Node) {
	g.stage(stage).Write(slot, value)
}

func (g *guarding) input(stage ir.StageID, port *ir.Port) *ir.Node {
	inputs := &g.stage(stage).Inputs
	*inputs = append(*inputs, port)
	return g.b.Input(stage, port)
}

// readTiming gives a stage the age of the state and the count of missed deadlines.
func (g *guarding) readTiming(stage ir.StageID) (age, missed *ir.Node) {
	age = g.input(stage, g.stateAge)
	return age, g.b.Apply(ir.Abs, g.input(stage, g.missedDeadlines))
}

// isRecent holds for an age within the limit. A negative one comes from mixing two clocks, and must not pass for
// fresh.
func (g *guarding) isRecent(seconds *ir.Node) *ir.Node {
	return g.b.Apply(ir.LessEqual, g.b.Apply(ir.Abs, seconds), g.b.Floats(g.StateAgeSeconds))
}

func (g *guarding) checkTiming() {
	b := g.b
	age, missed := g.readTiming(ir.CheckTiming)
	g.check(ir.CheckTiming, ir.Check{
		Holds:   g.isRecent(age),
		Value:   age,
		Subject: "the state",
		Problem: ir.Stale,
		Detail:  "its age is not within " + contract.Number(g.StateAgeSeconds) + " s",
	})
	misses := ir.Named(b.Apply(ir.Add, b.Read(ir.CheckTiming, g.misses), missed), "misses")
	roundedUp := b.Apply(ir.Neg, b.Apply(ir.Floor, b.Apply(ir.Neg, misses)))
	g.check(ir.CheckTiming, ir.Check{
		Holds:   b.Apply(ir.LessEqual, misses, b.Floats(float64(g.MissedDeadlines-1))),
		Value:   roundedUp,
		Subject: "the loop",
		Problem: ir.Late,
		Detail:  "its missed deadlines have reached " + contract.Number(float64(g.MissedDeadlines)),
	})
	g.write(ir.CheckTiming, g.misses, misses)
}

func (g *guarding) endTick() {
	b := g.b
	g.forgiveMisses(ir.EndTick)
	g.write(ir.EndTick, g.ticks, b.Apply(ir.Add, b.Read(ir.EndTick, g.ticks), b.Ints(1)))
}

func (g *guarding) forgiveMisses(stage ir.StageID) {
	b := g.b
	fewer := b.Apply(ir.Sub, b.Read(stage, g.misses), b.Floats(forgiven))
	g.write(stage, g.misses, b.Apply(ir.Max, fewer, b.Floats(0)))
}

func (g *guarding) checkState() {
	sensors := g.newSensors(ir.CheckState)
	g.checkMargin(ir.CheckState, sensors.raw(g.signals[contract.JointPos]), "a measured position")
	if g.TiltDegrees > 0 {
		g.check(ir.CheckState, g.tiltCheck(sensors, g.TiltDegrees))
	}
	for name := range g.observed.ports {
		// This stage also runs between ticks. Observe checks a signal that only some ticks read.
		if g.Occasional[name] {
			continue
		}
		sensors.raw(g.signals[name])
		maps.Copy(sensors.jointsRead[name], g.observed.jointsRead[name])
	}
	// Each joint is held and limited, whether or not the policy has a use for it.
	clear(sensors.jointsRead[contract.JointPos])
	if g.needsVelocity() {
		sensors.raw(g.signals[contract.JointVel])
		clear(sensors.jointsRead[contract.JointVel])
	}
	sensors.declare(g.stage(ir.CheckState))
}

// checkAction repeats the check of Act on the action, to name the joint.
func (g *guarding) checkAction() {
	action := g.Contract.Action
	port := g.outputPorts[action.Output]
	if port == nil || port.stage != ir.Act || !g.outputs[port.Name].PerJoint || g.networkOf(port.Name).due != nil {
		return
	}
	values := g.b.Pick(g.input(ir.CheckAction, port.Port), 0, contract.JointPlaces(action)...)
	check := g.finiteCheck(values, "output "+action.Output)
	check.Value = values
	check.Joint = ir.Named(g.b.Ints(g.indices(g.driven())...), "driven_joints")
	g.check(ir.CheckAction, check)
}

// tiltCheck compares which way is down, so the heading does not count.
func (g *guarding) tiltCheck(sensors *sensors, mostDegrees float64) ir.Check {
	const field = "deployment.guards.tilt_degrees"
	b := g.b
	root := sensors.standard(contract.RootQuat, field)
	subject, from := "the base", "upright"
	cosine := b.Apply(ir.Neg, b.Pick(g.call("gravity", root), 0, 2))
	if wanted := g.referenceAnchor(sensors); wanted != nil {
		subject, from = "the anchor", "its reference"
		anchor := sensors.pose(g.Contract.Robot.Anchor, pose{quat: root}, field).quat
		down := ir.Hinted(g.call("gravity", anchor), "anchor_down")
		wantedDown := ir.Hinted(g.call("gravity", wanted), "reference_down")
		cosine = b.Reduce(ir.Sum, b.Apply(ir.Mul, down, wantedDown), 0)
	}
	ir.Named(cosine, "cosine_of_tilt")
	fromLevel := b.Apply(ir.Asin, g.between(cosine, b.Floats(-1), b.Floats(1)))
	degrees := b.Apply(ir.Sub, b.Floats(90), b.Apply(ir.Mul, fromLevel, b.Floats(180/math.Pi)))
	return ir.Check{
		Holds:   b.Apply(ir.LessEqual, b.Floats(math.Cos(mostDegrees*math.Pi/180)), cosine),
		Value:   ir.Hinted(degrees, "tilt_degrees"),
		Subject: subject,
		Problem: ir.Tilted,
		Detail:  "it is over " + contract.Number(mostDegrees) + " degrees from " + from,
	}
}

// referenceAnchor gives the orientation that the reference has for the anchor, or nil if the policy reads none.
func (g *guarding) referenceAnchor(sensors *sensors) *ir.Node {
	const name = contract.RefAnchorQuat
	switch signal := g.signals[name]; {
	case signal.GetType() != pb.Signal_QUATERNION:
		return nil
	case g.frames[name] != nil:
		return g.frameAt(sensors.stage, name)
	case g.observed.ports[name] != nil:
		nearest := rows{steps: g.Steps[:min(1, len(g.Steps))]}
		return g.b.Flatten(sensors.read(signal, nil, nearest).node)
	}
	return nil
}

func (g *guarding) between(n, low, high *ir.Node) *ir.Node {
	return g.b.Apply(ir.Min, g.b.Apply(ir.Max, n, low), high)
}

func (g *guarding) checkMargin(stage ir.StageID, positions *ir.Node, subject string) {
	if slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Margin != nil }) {
		g.check(stage, ir.Check{
			Holds:   g.withinMargin(positions),
			Value:   positions,
			Joint:   g.placeJoints,
			Subject: subject,
			Problem: ir.OutOfRange,
			Detail:  "it is past its joint's limits by more than the margin",
		})
	}
}

// withinMargin holds for each position that is finite and not too far past its joint's limits.
func (g *guarding) withinMargin(positions *ir.Node) *ir.Node {
	middle := g.perJoint("middle", g.joints, func(joint *pb.Joint) float64 {
		middle, _ := g.allowedRange(joint)
		return middle
	})
	reach := g.perJoint("reach", g.joints, func(joint *pb.Joint) float64 {
		_, reach := g.allowedRange(joint)
		return reach
	})
	middle = ir.Named(g.toCaller(g.toMotors("position", middle)), "middle_of_range")
	reach = ir.Named(g.inMotorUnits(g.toCaller(reach)), "allowed_distance")
	distance := g.b.Apply(ir.Abs, g.b.Apply(ir.Sub, positions, middle))
	return ir.Hinted(g.b.Apply(ir.LessEqual, distance, reach), "is_within_margin")
}

// allowedRange gives the middle of a joint's limits, and how far from that its position may be.
func (g *guarding) allowedRange(joint *pb.Joint) (middle, reach float64) {
	low, high := contract.Bounds(joint.Limits)
	margin := g.guarded[joint.Name].Margin
	// It stays finite in the motor's units.
	anyDistance := float64(math.MaxFloat32)
	if scale := contract.MotorScale(g.motors[joint.Name]); scale > 1 {
		anyDistance /= 2 * scale
	}
	if margin == nil || math.IsInf(high-low, 0) {
		return 0, anyDistance
	}
	return (low + high) / 2, min((high-low)/2+*margin, anyDistance)
}
