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

// guarding builds the stages in ir/guards.go. Per-joint values in them are the caller's own: in its order and, on the robot, in motor space.
type guarding struct {
	*lowering
	*pb.Guards
	readings
	joints  []string
	guarded map[string]*pb.GuardedJoint
	// timing has the inputs of NoteTiming and CheckTiming.
	timing []*ir.Port

	misses, ticks *ir.Slot
}

func newSlot(name string, dtype ir.DType, size int) *ir.Slot {
	return &ir.Slot{Name: name, DType: dtype, Shape: ir.Shape{size}, Lasts: true, Initial: make([]float64, size)}
}

// lasting makes a slot that a reset leaves alone, and adds it to a list. It starts as zeros.
func lasting(list *[]*ir.Slot, name string, dtype ir.DType, size int) *ir.Slot {
	*list = append(*list, &ir.Slot{Name: name, DType: dtype, Shape: ir.Shape{size}, Lasts: true})
	return (*list)[len(*list)-1]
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
		lowering: l, Guards: guards, joints: contract.Names(l.Contract.Robot.Joints), guarded: contract.ByName(guards.Joints),
		timing: []*ir.Port{
			{Name: ir.StateAge, Doc: "the age of the oldest measurement in the state, in seconds"},
			{Name: ir.MissedDeadlines, Doc: "how many ticks have ended without their command since the last step that was told"},
		},
		misses: newSlot("recent_misses", ir.Float32, 1),
		ticks:  newSlot("ticks_done", ir.Int64, 1),
	}
	for _, port := range g.timing {
		port.DType, port.Shape = ir.Float32, ir.Shape{1}
	}
	if !g.isMeasured(contract.JointPos) {
		fail(finding.MetadataGap, "deployment.stop", "this needs the standard signal %s", contract.JointPos)
	}
	takesVelocity := l.signalPorts[contract.JointVel] != nil
	g.pace()
	g.watch()
	g.remember()
	g.screen()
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
	writes := &g.stage(stage).Writes
	*writes = append(*writes, ir.Write{Slot: slot, Value: value})
}

func (g *guarding) input(stage ir.StageID, port *ir.Port) *ir.Node {
	inputs := &g.stage(stage).Inputs
	*inputs = append(*inputs, port)
	return g.b.Input(stage, port)
}

func (g *guarding) yes() *ir.Node { return g.b.Const(ir.Bool, ir.Shape{1}, []float64{1}) }

// readTiming gives a stage the age of the state and the count of missed deadlines.
func (g *guarding) readTiming(stage ir.StageID) (age, missed *ir.Node) {
	age = g.input(stage, g.timing[0])
	return age, g.b.Apply(ir.Abs, g.input(stage, g.timing[1]))
}

// isRecent holds for an age within the limit. A negative one comes from mixing two clocks, and must not pass for fresh.
func (g *guarding) isRecent(seconds *ir.Node) *ir.Node {
	return g.b.Apply(ir.LessEqual, g.b.Apply(ir.Abs, seconds), g.b.Floats(g.StateAgeSeconds))
}

func (g *guarding) pace() {
	b := g.b
	age, missed := g.readTiming(ir.CheckTiming)
	g.check(ir.CheckTiming, ir.Check{
		Holds: g.isRecent(age), Value: age, Subject: "the state", Problem: ir.Stale,
		Detail: "its age is not within " + contract.Number(g.StateAgeSeconds) + " s",
	})
	misses := ir.Named(b.Apply(ir.Add, b.Read(ir.CheckTiming, g.misses), missed), "misses")
	roundedUp := b.Apply(ir.Neg, b.Apply(ir.Floor, b.Apply(ir.Neg, misses)))
	g.check(ir.CheckTiming, ir.Check{
		Holds: b.Apply(ir.LessEqual, misses, b.Floats(float64(g.MissedDeadlines-1))), Value: roundedUp,
		Subject: "the loop", Problem: ir.Late, Detail: "its missed deadlines have reached " + contract.Number(float64(g.MissedDeadlines)),
	})
	g.write(ir.CheckTiming, g.misses, misses)

	g.write(ir.EndTick, g.misses, b.Apply(ir.Max, b.Apply(ir.Sub, b.Read(ir.EndTick, g.misses), b.Floats(forgiven)), b.Floats(0)))
	g.write(ir.EndTick, g.ticks, b.Apply(ir.Add, b.Read(ir.EndTick, g.ticks), b.Ints(1)))
}

func (g *guarding) watch() {
	sensors := g.newSensors(ir.CheckState)
	g.checkMargin(ir.CheckState, sensors.raw(g.signals[contract.JointPos]), "a measured position")
	if g.TiltDegrees > 0 {
		g.tilt(sensors)
	}
	for name := range g.observed.ports {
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

// screen repeats the check of Act on the action, to name the joint.
func (g *guarding) screen() {
	action := g.Contract.Action
	if len(action.Joints) == 0 || !g.outputs[action.Output].PerJoint || g.takesOutputs != nil {
		return
	}
	values := g.input(ir.CheckAction, g.outputPorts[action.Output])
	check := g.finiteCheck(values, "output "+action.Output)
	check.Value, check.Joint = values, ir.Named(g.b.Ints(g.indices(g.driven())...), "driven_joints")
	g.check(ir.CheckAction, check)
}

// tilt compares which way is down, so the heading does not count.
func (g *guarding) tilt(sensors *sensors) {
	const field, reference = "deployment.guards.tilt_degrees", contract.RefAnchorQuat
	b, root := g.b, sensors.standard(contract.RootQuat, field)
	subject, from, cosine := "the base", "upright", b.Apply(ir.Neg, b.Pick(g.call("gravity", root), 0, 2))
	var wanted *ir.Node
	if signal := g.signals[reference]; signal.GetType() == pb.Signal_QUATERNION && g.frames[reference] != nil {
		wanted = g.frameAt(ir.CheckState, reference)
	} else if signal.GetType() == pb.Signal_QUATERNION && g.observed.ports[reference] != nil {
		wanted = b.Flatten(sensors.read(signal, nil, g.Steps[:min(1, len(g.Steps))]).node)
	}
	if wanted != nil {
		anchor := sensors.pose(g.Contract.Robot.Anchor, pose{quat: root}, field).quat
		subject, from, cosine = "the anchor", "its reference", b.Reduce(ir.Sum, b.Apply(ir.Mul, g.call("gravity", anchor), g.call("gravity", wanted)), 0)
	}
	ir.Named(cosine, "cosine_of_tilt")
	fromLevel := b.Apply(ir.Asin, g.between(cosine, b.Floats(-1), b.Floats(1)))
	g.check(ir.CheckState, ir.Check{
		Holds:   b.Apply(ir.LessEqual, b.Floats(math.Cos(g.TiltDegrees*math.Pi/180)), cosine),
		Value:   b.Apply(ir.Sub, b.Floats(90), b.Apply(ir.Mul, fromLevel, b.Floats(180/math.Pi))),
		Subject: subject, Problem: ir.Tilted, Detail: "it is over " + contract.Number(g.TiltDegrees) + " degrees from " + from,
	})
}

func (g *guarding) between(n, low, high *ir.Node) *ir.Node {
	return g.b.Apply(ir.Min, g.b.Apply(ir.Max, n, low), high)
}

func (g *guarding) checkMargin(stage ir.StageID, positions *ir.Node, subject string) {
	if slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Margin != nil }) {
		g.check(stage, ir.Check{
			Holds: g.withinMargin(positions), Value: positions, Joint: g.placeJoints,
			Subject: subject, Problem: ir.OutOfRange, Detail: "it is past its joint's limits by more than the margin",
		})
	}
}

// withinMargin holds for each position that is finite and not too far past its joint's limits.
func (g *guarding) withinMargin(positions *ir.Node) *ir.Node {
	around := func(joint *pb.Joint) (middle, reach float64) {
		low, high := contract.Bounds(joint.Limits)
		if margin := g.guarded[joint.Name].Margin; margin != nil && !math.IsInf(high-low, 0) {
			return (low + high) / 2, min((high-low)/2+*margin, math.MaxFloat32)
		}
		return 0, math.MaxFloat32
	}
	middle := g.perJoint("middle", g.joints, func(joint *pb.Joint) float64 { middle, _ := around(joint); return middle })
	reach := g.perJoint("reach", g.joints, func(joint *pb.Joint) float64 { _, reach := around(joint); return reach })
	distance := g.b.Apply(ir.Abs, g.b.Apply(ir.Sub, positions, ir.Named(g.toCaller(g.toMotors("position", middle)), "middle_of_range")))
	return g.b.Apply(ir.LessEqual, distance, ir.Named(g.toCaller(reach), "reach"))
}
