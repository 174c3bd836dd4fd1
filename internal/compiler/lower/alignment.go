package lower

import (
	"strings"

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

	// These are made when they are first needed.
	rotation, shift *ir.Node
}

// fixedAtReset gives the value that a node had on the episode's first tick.
func (a *alignment) fixedAtReset(name string, n *ir.Node) *ir.Node {
	slot := &ir.Slot{Name: name, DType: ir.Float32, Shape: ir.Shape{1, n.Shape.Size()}, Lasts: true}
	b, stage := a.b, a.robot.stage
	kept := b.Flatten(b.Read(stage, slot))
	ir.Hinted(n, "new_"+name)
	fixed := ir.Named(b.Apply(ir.Select, a.before(stage, 1), n, kept), name)
	a.commit.Write(slot, b.Reshape(fixed, slot.Shape...))
	return fixed
}

func (a *alignment) anchor() pose {
	root := pose{quat: a.robot.standard(contract.RootQuat, a.field)}
	return a.robot.pose(a.Contract.Robot.Anchor, root, a.field)
}

// heading gives the rotation from the reference's heading to the robot's.
func (a *alignment) heading() *ir.Node {
	if a.rotation == nil {
		robot := ir.Hinted(a.call("yaw", a.anchor().quat), "robot_yaw")
		reference := ir.Hinted(a.call("yaw", a.start(contract.RefAnchorQuat)), "reference_yaw")
		angle := ir.Hinted(a.b.Apply(ir.Sub, robot, reference), "yaw_offset")
		a.rotation = a.fixedAtReset("heading_offset", a.call("axis_angle", a.zAxis(), angle))
	}
	return a.rotation
}

// place gives the horizontal shift from the turned reference to the robot.
func (a *alignment) place() *ir.Node {
	if a.shift == nil {
		// A controller that is not told where the robot is takes it to start at the origin.
		place := a.b.Floats(0, 0, 0)
		position := a.signals[contract.RootPos]
		if a.knowsPlace && position != nil && position.Source != pb.Signal_PRIVILEGED {
			place = a.b.Apply(ir.Add, a.robot.standard(contract.RootPos, a.field), a.anchor().offset())
		}
		gap := a.b.Apply(ir.Sub, place, a.call("rotate", a.heading(), a.start(contract.RefAnchorPos)))
		a.shift = a.fixedAtReset("place_offset", a.sideways(gap))
	}
	return a.shift
}

// sideways takes the height out of a vector.
func (l *lowering) sideways(v *ir.Node) *ir.Node {
	return l.b.Apply(ir.Mul, v, ir.Named(l.b.Floats(1, 1, 0), "sideways"))
}

// turned rotates the rows of a signal, which are quaternions or vectors.
func (l *lowering) turned(signal *pb.Signal, rotation, rows *ir.Node) *ir.Node {
	if signal.Type == pb.Signal_QUATERNION {
		return l.call("quat_mul", rotation, rows)
	}
	return l.call("rotate", rotation, rows)
}

// apply aligns the rows of a signal for which contract.IsAligned holds.
func (a *alignment) apply(signal *pb.Signal, rows *ir.Node) *ir.Node {
	name := strings.TrimPrefix(signal.Name, contract.RefPrefix)
	aligned := rows
	if signal.Type == pb.Signal_ARRAY {
		aligned = a.b.Reshape(rows, rows.Shape.Size()/3, 3)
	}
	if contract.AlignedAs(a.Contract, signal) == pb.Signal_POSITION {
		shift := a.place()
		aligned = a.b.Apply(ir.Add, ir.Hinted(a.turned(signal, a.heading(), aligned), "turned_"+name), shift)
	} else {
		aligned = a.turned(signal, a.heading(), aligned)
	}
	return a.b.Reshape(ir.Hinted(aligned, "aligned_"+name), rows.Shape...)
}
