package lower

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// forgiven is how much of a missed deadline each tick takes off the count.
const forgiven = 0.1

// guarding builds the stages in ir/guards.go. Per-joint values in them are the caller's own: in its order and, on the robot, in motor space.
type guarding struct {
	*lowering
	*pb.Guards
	joints  []string
	guarded map[string]*pb.GuardedJoint

	misses, ticks, measured, pose, begun, start *ir.Slot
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
	if l.Contract.Deployment.Guards == nil {
		return
	}
	for id := ir.Pace; id <= ir.Stop; id++ {
		l.guards = append(l.guards, &ir.Stage{ID: id})
	}
	joints := contract.Names(l.Contract.Robot.Joints)
	g := &guarding{
		lowering: l, Guards: l.Contract.Deployment.Guards, joints: joints, guarded: contract.ByName(l.Contract.Deployment.Guards.Joints),
		misses: newSlot("recent_misses", ir.Float32, 1), ticks: newSlot("ticks_done", ir.Int64, 1),
		measured: lasting(&l.PoseMemory, "has_pose", ir.Bool, 1), pose: lasting(&l.PoseMemory, "last_pose", ir.Float32, len(joints)),
		begun: newSlot("has_begun", ir.Bool, 1), start: newSlot("first_pose", ir.Float32, len(joints)),
	}
	g.pace()
	g.watch()
	g.commands()
}

func (g *guarding) stage(id ir.StageID) *ir.Stage { return g.guards[id-ir.Pace] }

func (g *guarding) check(stage ir.StageID, holds *ir.Node, subject string, problem ir.Problem, format string, args ...any) {
	checks := &g.stage(stage).Checks
	*checks = append(*checks, ir.Check{Holds: holds, Subject: subject, Problem: problem, Detail: ": " + fmt.Sprintf(format, args...)})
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

func (g *guarding) pace() {
	b := g.b
	// A negative age comes from mixing two clocks, and must not pass for a fresh one.
	size := func(name, doc string) *ir.Node {
		return b.Apply(ir.Abs, g.input(ir.Pace, &ir.Port{Name: name, Doc: doc, DType: ir.Float32, Shape: ir.Shape{1}}))
	}
	age := size(ir.StateAge, "the age of the oldest measurement in the state, in seconds")
	missed := size(ir.MissedDeadlines, "how many ticks have ended without their command since the last step that was told")
	g.check(ir.Pace, b.Apply(ir.LessEqual, age, b.Floats(g.StateAgeSeconds)), "the state", ir.Stale, "its age is not within %s s", contract.Number(g.StateAgeSeconds))
	misses := ir.Named(b.Apply(ir.Add, b.Read(ir.Pace, g.misses), missed), "misses")
	g.check(ir.Pace, b.Apply(ir.LessEqual, misses, b.Floats(float64(g.MissedDeadlines-1))), "the loop", ir.Late, "its missed deadlines have reached %d", g.MissedDeadlines)
	g.write(ir.Pace, g.misses, misses)

	g.write(ir.Count, g.misses, b.Apply(ir.Max, b.Apply(ir.Sub, b.Read(ir.Count, g.misses), b.Floats(forgiven)), b.Floats(0)))
	g.write(ir.Count, g.ticks, b.Apply(ir.Add, b.Read(ir.Count, g.ticks), b.Ints(1)))
}

func (g *guarding) watch() {
	b, sensors, signal := g.b, g.newSensors(ir.Watch), g.signals[contract.JointPos]
	if signal.GetType() != pb.Signal_PER_JOINT || signal.PerStep || signal.Source == pb.Signal_PRIVILEGED {
		fail("metadata-gap", "deployment.stop", "this needs the standard signal %s", contract.JointPos)
	}
	g.withinMargin(ir.Watch, sensors.raw(signal), "a measured position")
	if g.TiltDegrees > 0 {
		g.tilt(sensors)
	}
	// A pose is remembered only from a reading that is sound as a whole.
	for name := range g.observed.ports {
		sensors.raw(g.signals[name])
		maps.Copy(sensors.jointsRead[name], g.observed.jointsRead[name])
	}
	// Each joint is held where it was measured, whether or not the policy has a use for it.
	clear(sensors.jointsRead[signal.Name])
	sensors.declare(g.stage(ir.Watch))
	g.write(ir.Watch, g.pose, sensors.raw(signal))
	g.write(ir.Watch, g.measured, g.yes())

	g.write(ir.Begin, g.start, b.Apply(ir.Select, b.Apply(ir.Less, b.Read(ir.Begin, g.ticks), b.Ints(1)), b.Read(ir.Begin, g.pose), b.Read(ir.Begin, g.start)))
	g.write(ir.Begin, g.begun, g.yes())
}

// tilt compares which way is down, so the heading does not count.
func (g *guarding) tilt(sensors *sensors) {
	const field, reference = "deployment.guards.tilt_degrees", contract.RefAnchorQuat
	b, root := g.b, sensors.standard(contract.RootQuat, field)
	subject, from, cosine := "the base", "upright", b.Apply(ir.Neg, b.Pick(g.call("gravity", root), 0, 2))
	var wanted *ir.Node
	if signal := g.signals[reference]; signal.GetType() == pb.Signal_QUATERNION && g.frames[reference] != nil {
		wanted = g.frameAt(ir.Watch, reference)
	} else if signal.GetType() == pb.Signal_QUATERNION && g.observed.ports[reference] != nil {
		wanted = b.Flatten(sensors.read(signal, nil, g.Steps[:min(1, len(g.Steps))]).node)
	}
	if wanted != nil {
		anchor := sensors.pose(g.Contract.Robot.Anchor, pose{quat: root}, field).quat
		subject, from, cosine = "the anchor", "its reference", b.Reduce(ir.Sum, b.Apply(ir.Mul, g.call("gravity", anchor), g.call("gravity", wanted)), 0)
	}
	holds := b.Apply(ir.LessEqual, b.Floats(math.Cos(g.TiltDegrees*math.Pi/180)), ir.Named(cosine, "cosine_of_tilt"))
	g.check(ir.Watch, holds, subject, ir.Tilted, "it is over %s degrees from %s", contract.Number(g.TiltDegrees), from)
}

func (g *guarding) withinMargin(stage ir.StageID, positions *ir.Node, subject string) {
	if !slices.ContainsFunc(g.Joints, func(joint *pb.GuardedJoint) bool { return joint.Margin != nil }) {
		return
	}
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
	g.check(stage, g.b.Apply(ir.LessEqual, distance, ir.Named(g.toCaller(reach), "reach")), subject, ir.OutOfRange, "it is past its joint's limits by more than the margin")
}
