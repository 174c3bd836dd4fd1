package lower

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// readings is what the guards remember of the joints. A reading is good if it is fresh and each
// position is within its margin, whatever is wrong with the rest of the state.
type readings struct {
	// position and velocity are what the torque limit goes by. They also take a reading in which some joints gave
	// no number. velocity is zero unless the very last reading had it, and is nil if the limit has no use for it.
	position, velocity *ir.Slot
	// pose is what the stop holds. It follows position until isHeld, which the stop sets. A gap clears hasPose.
	pose, hasPose, isHeld *ir.Slot
	// start is the pose that an episode blends in from. It follows pose until hasBegun.
	start, hasBegun *ir.Slot
	// noGap is a value of NoteTiming.
	noGap *ir.Node
}

// rememberReadings builds NoteTiming, NoteReading and SetStartPose.
func (g *guarding) rememberReadings() {
	b, joints := g.b, len(g.joints)
	g.readings = readings{
		hasPose:  lasting(&g.PoseMemory, "has_pose", ir.Bool, 1),
		pose:     lasting(&g.PoseMemory, "last_pose", ir.Float32, joints),
		position: lasting(&g.PoseMemory, "last_reading", ir.Float32, joints),
		isHeld:   newSlot("is_held", ir.Bool, 1),
		hasBegun: newSlot("has_begun", ir.Bool, 1),
		start:    newSlot("first_pose", ir.Float32, joints),
	}
	isFresh := &ir.Slot{Name: "is_fresh", DType: ir.Bool, Shape: ir.Shape{1}}
	g.noteTiming(isFresh)
	g.noteReading(b.Read(ir.NoteReading, isFresh))

	isFirstTick := b.Apply(ir.Less, b.Read(ir.SetStartPose, g.ticks), b.Ints(1))
	start := b.Apply(ir.Select, isFirstTick, b.Read(ir.SetStartPose, g.pose), b.Read(ir.SetStartPose, g.start))
	g.write(ir.SetStartPose, g.start, start)
	g.write(ir.SetStartPose, g.hasBegun, b.Truth(true))
	g.write(ir.Hold, g.hasBegun, b.Truth(true))
	g.write(ir.Stop, g.isHeld, b.Truth(true))
}

// noteTiming takes missed deadlines for a gap if they last longer than a state may be old. The robot may have
// moved since.
func (g *guarding) noteTiming(isFresh *ir.Slot) {
	b := g.b
	age, missed := g.readTiming(ir.NoteTiming)
	g.write(ir.NoteTiming, isFresh, g.isRecent(age))
	g.noGap = ir.Named(g.isRecent(b.Apply(ir.Mul, missed, b.Floats(contract.Float(g.dt)))), "no_gap")
	for _, flag := range []*ir.Slot{g.hasPose, g.hasBegun} {
		g.write(ir.NoteTiming, flag, b.Apply(ir.And, b.Read(ir.NoteTiming, flag), g.noGap))
	}
}

func (g *guarding) noteReading(isFresh *ir.Node) {
	b := g.b
	old := func(slot *ir.Slot) *ir.Node { return b.Read(ir.NoteReading, slot) }
	measured := g.input(ir.NoteReading, g.signalPorts[contract.JointPos])
	isWithin := ir.Named(g.withinMargin(measured), "is_within_margin")
	isOutside := ir.Hinted(b.Apply(ir.Not, isWithin), "is_outside_margin")
	isGood := ir.Named(b.Apply(ir.And, isFresh, g.none(isOutside, "joints_outside")), "is_good")
	// A dead encoder says nothing against the others. A false number does, as it may come from wrong units or a
	// wrong order.
	isFalse := ir.Hinted(b.Apply(ir.And, b.Apply(ir.IsFinite, measured), isOutside), "is_false_number")
	isTrusted := ir.Hinted(b.Apply(ir.And, isFresh, g.none(isFalse, "false_joints")), "is_trusted")
	isUsable := ir.Named(b.Apply(ir.And, isTrusted, isWithin), "is_usable")
	g.write(ir.NoteReading, g.position, b.Apply(ir.Select, isUsable, measured, old(g.position)))

	// A held pose that followed the readings would sag without end.
	stays := b.Apply(ir.And, old(g.isHeld), old(g.hasPose))
	follows := ir.Named(b.Apply(ir.And, isGood, b.Apply(ir.Not, stays)), "follows")
	pose := ir.Named(b.Apply(ir.Select, follows, measured, old(g.pose)), "pose")
	g.write(ir.NoteReading, g.pose, pose)
	g.write(ir.NoteReading, g.hasPose, b.Apply(ir.Or, old(g.hasPose), isGood))
	g.write(ir.NoteReading, g.start, b.Apply(ir.Select, old(g.hasBegun), old(g.start), pose))

	if g.needsVelocity() {
		g.velocity = newSlot("last_speed", ir.Float32, len(g.joints))
		speed := g.input(ir.NoteReading, g.signalPorts[contract.JointVel])
		still := g.zeros(len(g.joints))
		hasSpeed := b.Apply(ir.And, isUsable, b.Apply(ir.IsFinite, speed))
		g.write(ir.NoteReading, g.velocity, b.Apply(ir.Select, hasSpeed, speed, still))
		// NoteReading may not get to run, as in Python if it is given no array.
		g.write(ir.NoteTiming, g.velocity, still)
	}
}

// none holds if no joint is marked. count names their number.
func (g *guarding) none(marks *ir.Node, count string) *ir.Node {
	marked := ir.Named(g.b.Reduce(ir.Sum, g.b.Apply(ir.Cast, marks), 0), count)
	return g.b.Apply(ir.Less, marked, g.b.Floats(1))
}
