package faults

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// reordered offers the fault of another policy order, in which each joint keeps its own values.
func (c *catalogue) reordered(description string, order []int) {
	c.inContract(description, func(edited *pb.Contract) {
		if slices.Equal(contract.Names(edited.Action.Joints), edited.PolicyJoints) {
			edited.Action.Joints = permuted(edited.Action.Joints, order)
		}
		edited.PolicyJoints = permuted(edited.PolicyJoints, order)
		copy(edited.Robot.Joints, permuted(edited.Robot.Joints[:len(order)], order))
		for _, constant := range edited.Constants {
			if constant.PerJoint {
				constant.Values = permuted(constant.Values, order)
			}
		}
		for i, input := range edited.Inputs {
			for j, term := range input.Terms {
				if c.Inputs[i].Terms[j].PerJoint && term.Joints == nil {
					term.Scale, term.Clip = permuted(term.Scale, order), permuted(term.Clip, order)
				}
			}
		}
	})
}

func swapJoints(term *pb.Term, known *lower.Term) {
	if order := swapLast(known.Width); known.PerJoint && known.Width > 1 {
		term.Joints, term.Scale, term.Clip = permuted(known.Labels, order), permuted(term.Scale, order), permuted(term.Clip, order)
	}
}

func jointOrder(c *catalogue) {
	c.reordered("two joints change places", swapLast(len(c.Contract.PolicyJoints)))
	c.inContract("two targets change places", func(edited *pb.Contract) {
		edited.Action.Joints = permuted(edited.Action.Joints, swapLast(len(edited.Action.Joints)))
	})
	c.inEachTerm("has two joints in each other's place", func(term *pb.Term, known *lower.Term) {
		if term.Feedback == nil {
			swapJoints(term, known)
		}
	})
}

func doubleMapping(c *catalogue) {
	if twice, backwards := contract.WrongMaps(c.Contract); twice != nil {
		c.reordered("the joint map is applied twice", twice)
		c.reordered("the joint map is applied backwards", backwards)
	}
}

func quatOrder(c *catalogue) {
	misread := func(order ...int) func(wiring, *ir.Node) *ir.Node {
		return func(w wiring, q *ir.Node) *ir.Node { return w.b.Pick(q, len(q.Shape)-1, order...) }
	}
	c.inEachSignal("is wxyz, read as xyzw", pb.Signal_QUATERNION, misread(3, 0, 1, 2))
	c.inEachSignal("is xyzw, read as wxyz", pb.Signal_QUATERNION, misread(1, 2, 3, 0))
	for _, order := range []string{"wxyz", "xyzw"} {
		c.inCalls("the network is given quaternions as "+order, "quat_as", "quat_as(%s, "+order+")%.0s")
	}
}

func frame(c *catalogue) {
	for _, signal := range c.Contract.Signals {
		if signal.Type == pb.Signal_VECTOR && signal.Frame == c.Contract.Robot.Root {
			c.inNames(signal.Name+" is in world axes", signal.Name, "vec(rotate(root_quat, "+signal.Name+"))")
			c.inNames(signal.Name+" is rotated into the body twice", signal.Name, "rotate_inverse(root_quat, vec("+signal.Name+"))")
		}
	}
	c.inCalls("a vector is rotated the wrong way", "rotate_inverse", "vec(rotate(%s, vec(%s)))")
}

func anchor(c *catalogue) {
	c.inContract("the root stands in for the anchor", func(edited *pb.Contract) { edited.Robot.Anchor = edited.Robot.Root })
	c.inContract("the anchor's parent stands in for it", func(edited *pb.Contract) {
		if body := contract.ByName(edited.Robot.Bodies)[edited.Robot.Anchor]; body != nil {
			edited.Robot.Anchor = body.Parent
		}
	})
	c.inNames("the reference is not aligned to the starting heading", "ref.anchor_quat", "quat_mul(about_z(0.3), ref.anchor_quat)")
}

func rot6dLayout(c *catalogue) {
	for _, layout := range []string{"xy_rows", "xy_columns", "xz_columns"} {
		c.inCalls("the six entries are laid out as "+layout, "rot6d", "rot6d(%s, "+layout+")%.0s")
	}
	c.inCalls("rows are taken for columns", "rot6d", "rot6d(conj(%s), %s)")
}

func sign(c *catalogue) {
	c.inFormulas("gravity points up", func(part *formula.Expr) *formula.Expr {
		return map[string]*formula.Expr{"down": parse("-down")}[part.String()]
	})
	inFirstAndLast(c, "is driven the other way", drivenJoints, func(joint *pb.DrivenJoint) { joint.Scale = new(-joint.GetScale()) })
	c.inEachTerm("has its last element negated", func(term *pb.Term, known *lower.Term) {
		scaled(term, 1)
		if len(term.Scale) == 1 {
			term.Scale = slices.Repeat(term.Scale, known.Width)
		}
		term.Scale[known.Width-1] *= -1
	})
}

func units(c *catalogue) {
	inDegrees := func(w wiring, x *ir.Node) *ir.Node { return w.b.Apply(ir.Mul, x, w.b.Floats(180/math.Pi)) }
	c.inEachSignal("is in degrees", pb.Signal_PER_JOINT, inDegrees)
	c.inNames("root_ang_vel is in degrees", contract.RootAngVel, "57.29578 * root_ang_vel")
}

func defaultPose(c *catalogue) {
	inFirstAndLast(c, "has a default that is off by 0.01", robotJoints, func(joint *pb.Joint) {
		if _, high := contract.Bounds(joint.Limits); joint.Q0+0.01 > high {
			joint.Q0 -= 0.02
		}
		joint.Q0 += 0.01
	})
	c.inNames("the default pose is not subtracted", "q0", "0")
}
