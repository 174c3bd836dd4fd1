package lower

import (
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// alignment turns a reference about the vertical so that it starts with the robot's heading, and moves
// it sideways so that it starts above the robot's place. Both are fixed on an episode's first tick.
type alignment struct {
	*lowering
	robot *sensors
	// commit is the stage that stores them, and field is blamed for what the contract lacks.
	commit *ir.Stage
	field  string
	// knowsPlace tells that the robot's position may be read, unless it is privileged.
	knowsPlace bool
	// start gives the reference's anchor in its first frame. It is read on the first tick alone.
	start func(signal string) *ir.Node

	turn, shift *ir.Node
}

func (a *alignment) fixedAtReset(name string, n *ir.Node) *ir.Node {
	slot := &ir.Slot{Name: name, DType: ir.Float32, Shape: ir.Shape{1, n.Shape.Size()}, Lasts: true}
	fixed := ir.Named(a.b.Apply(ir.Select, a.before(a.robot.stage, 1), n, a.b.Flatten(a.b.Read(a.robot.stage, slot))), name)
	a.commit.Writes = append(a.commit.Writes, ir.Write{Slot: slot, Value: a.b.Reshape(fixed, slot.Shape...)})
	return fixed
}

func (a *alignment) anchor() pose {
	return a.robot.pose(a.Contract.Robot.Anchor, pose{quat: a.robot.standard(contract.RootQuat, a.field)}, a.field)
}

func (a *alignment) heading() *ir.Node {
	if a.turn == nil {
		angle := a.b.Apply(ir.Sub, a.call("yaw", a.anchor().quat), a.call("yaw", a.start(contract.RefAnchorQuat)))
		a.turn = a.fixedAtReset("heading_offset", a.call("axis_angle", ir.Named(a.b.Floats(0, 0, 1), "z_axis"), angle))
	}
	return a.turn
}

// apply aligns the rows of a signal. A fixed base has no heading, and joints need none.
func (a *alignment) apply(signal string, rows *ir.Node) *ir.Node {
	if a.Contract.Robot.FixedBase || signal != contract.RefAnchorQuat && signal != contract.RefAnchorPos {
		return rows
	} else if signal == contract.RefAnchorQuat {
		return a.call("quat_mul", a.heading(), rows)
	}
	if a.shift == nil {
		// A controller that is not told where the robot is takes it to start at the origin.
		place := a.b.Floats(0, 0, 0)
		if signal := a.signals[contract.RootPos]; a.knowsPlace && signal != nil && signal.Source != pb.Signal_PRIVILEGED {
			place = a.b.Apply(ir.Add, a.robot.standard(contract.RootPos, a.field), a.anchor().offset())
		}
		gap := a.b.Apply(ir.Sub, place, a.call("rotate", a.heading(), a.start(contract.RefAnchorPos)))
		a.shift = a.fixedAtReset("place_offset", a.b.Apply(ir.Mul, gap, ir.Named(a.b.Floats(1, 1, 0), "sideways")))
	}
	return a.b.Apply(ir.Add, a.call("rotate", a.heading(), rows), a.shift)
}
