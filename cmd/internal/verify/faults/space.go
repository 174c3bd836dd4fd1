package faults

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Reorder gives the edit of another policy order, in which each joint keeps its own values.
func Reorder(controller *lower.Controller, order []int) func(*pb.Contract) {
	return func(edited *pb.Contract) {
		if slices.Equal(contract.Names(edited.Action.Joints), edited.PolicyJoints) {
			edited.Action.Joints = Permuted(edited.Action.Joints, order)
		}
		edited.PolicyJoints = Permuted(edited.PolicyJoints, order)
		copy(edited.Robot.Joints, Permuted(edited.Robot.Joints[:len(order)], order))
		for _, constant := range edited.Constants {
			if constant.PerJoint {
				constant.Values = Permuted(constant.Values, order)
			}
		}
		for i, input := range edited.Inputs {
			for j, term := range input.Terms {
				if controller.Inputs[i].Terms[j].PerJoint && term.Joints == nil {
					term.Scale, term.Clip = Permuted(term.Scale, order), Permuted(term.Clip, order)
				}
			}
		}
	}
}

func (c *catalogue) reordered(description string, order []int) {
	c.inContract(description, Reorder(c.Controller, order))
}

// ReorderTerm has a per-joint term take its joints in another order.
func ReorderTerm(term *pb.Term, known *lower.Term, order []int) {
	term.Joints = Permuted(known.Labels, order)
	term.Scale, term.Clip = Permuted(term.Scale, order), Permuted(term.Clip, order)
}

func swapJoints(term *pb.Term, known *lower.Term) {
	if known.PerJoint && known.Width > 1 {
		ReorderTerm(term, known, swapLast(known.Width))
	}
}

func jointOrder(c *catalogue) {
	c.reordered("two joints change places", swapLast(len(c.Contract.PolicyJoints)))
	c.inContract("two targets change places", func(edited *pb.Contract) {
		edited.Action.Joints = Permuted(edited.Action.Joints, swapLast(len(edited.Action.Joints)))
	})
	c.inContract("the action's columns that drive no joint are not skipped", func(edited *pb.Contract) {
		for i, column := range edited.Action.EmptyColumns {
			column.Position = int64(len(edited.Action.Joints) + i)
		}
	})
	c.inEachTerm("has its empty slots at the end", func(term *pb.Term, known *lower.Term) {
		positions := term.EmptySlots.GetPositions()
		for i := range positions {
			positions[i] = int64(known.Width - len(positions) + i)
		}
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
	c.inEachSignal("is read as xyzw where it is in the order wxyz", pb.Signal_QUATERNION, Reordered(3, 0, 1, 2))
	c.inEachSignal("is read as wxyz where it is in the order xyzw", pb.Signal_QUATERNION, Reordered(1, 2, 3, 0))
	for _, order := range []string{"wxyz", "xyzw"} {
		c.inCalls("the network is given quaternions as "+order, "quat_as", "quat_as($1, "+order+")")
	}
}

func frame(c *catalogue) {
	for _, signal := range c.Contract.Signals {
		if signal.Type == pb.Signal_VECTOR && signal.Frame == c.Contract.Robot.Root {
			name := signal.Name
			c.inNames(name+" is in the world's axes, and not the body's", name, "vec(rotate(root_quat, "+name+"))")
			c.inNames(name+" is rotated into the body twice", name, "rotate_inverse(root_quat, vec("+name+"))")
		}
	}
	const rotation = "rotate_inverse"
	c.inCalls("a vector is left in the world's axes", rotation, "vec($2)")
	c.inCalls("a vector is rotated into the body twice", rotation, "rotate_inverse($1, vec(rotate_inverse($1, $2)))")
	c.inCalls("a vector is rotated the wrong way", rotation, "vec(rotate($1, vec($2)))")
}

// imuOnTheTrunk offers the mistake of reading an IMU as the root's that is on a body where limbs branch off.
func imuOnTheTrunk(c *catalogue) {
	robot := c.Contract.Robot
	children := map[string]int{}
	for _, body := range robot.Bodies {
		children[body.Parent]++
	}
	for _, body := range contract.Names(robot.Bodies) {
		if children[body] < 2 || robot.FixedBase {
			continue
		}
		// A loop that turns the reading by the joints between them leaves out their own speed.
		for _, spin := range []string{contract.SpinFormula(robot, body), contract.RootAngVel} {
			replacements := map[string]*formula.Expr{
				contract.RootQuat:   parse("body_quat(%q)", body),
				contract.RootAngVel: parse("vec(rotate_inverse(body_quat_in_root(%q), %s))", body, spin),
			}
			const description = "the orientation and the angular velocity are those of %s, and the contract has %s"
			c.inContract(fmt.Sprintf(description, body, robot.Root), inFormulas(func(part *formula.Expr) *formula.Expr {
				if part.Kind == formula.Name {
					return replacements[part.Text]
				}
				return nil
			}))
		}
	}
}

func anchor(c *catalogue) {
	bodies := contract.ByName(c.Contract.Robot.Bodies)
	for body := bodies[c.Contract.Robot.Anchor]; body != nil; body = bodies[body.Parent] {
		c.inContract(body.Parent+" stands in for the anchor, "+c.Contract.Robot.Anchor, func(edited *pb.Contract) {
			edited.Robot.Anchor = body.Parent
		})
	}
	if c.Contract.Reference.GetAlign() == pb.Reference_HEADING {
		c.inContract("the model's reference is not aligned to the starting heading", func(edited *pb.Contract) {
			edited.Reference.Align = pb.Reference_NONE
		})
	}
	c.probes(func() {
		const yawed = "quat_mul(about_z(0.3), ref.anchor_quat)"
		c.inNames("the reference is not aligned to the starting heading", contract.RefAnchorQuat, yawed)
	})
}

func rot6dLayout(c *catalogue) {
	layouts := []string{"xy_rows", "xy_columns", "xz_columns"}
	for _, layout := range layouts {
		c.inCalls("the six entries of a rotation are laid out as "+layout, "rot6d", "rot6d($1, "+layout+")")
		c.inContract("rows are taken for columns, and laid out as "+layout, transposed(layout))
	}
	for _, layout := range append(layouts, "top_rows") {
		c.inCalls("six numbers are read as a rotation in the layout "+layout,
			"quat_from_rot6d", "quat_from_rot6d($1, "+layout+")")
	}
	c.inCalls("a rotation is given as roll, pitch and yaw, and not as a rotation vector", "rotvec", "rpy($1)")
	c.inCalls("a rotation vector is read as roll, pitch and yaw", "quat_from_rotvec", "quat_from_rpy($1)")
	c.inCalls("roll, pitch and yaw are read as a rotation vector", "quat_from_rpy", "quat_from_rotvec($1)")
}

// transposed gives rot6d the inverse rotation, whose xy_columns are the top_rows of the rotation itself.
func transposed(layout string) func(*pb.Contract) {
	return inFormulas(func(part *formula.Expr) *formula.Expr {
		if part.Kind != formula.Call || part.Text != "rot6d" {
			return nil
		}
		if layout == "xy_columns" && part.Args[1].Text == "top_rows" {
			return nil
		}
		return parse("rot6d(conj(%s), %s)", part.Args[0], layout)
	})
}

func angleRange(c *catalogue) {
	const wholeTurn = "the angles of %s are wrapped to the range from 0 to 2π, and not from -π to π"
	for _, function := range []string{"rpy", "yaw", "wrap"} {
		c.inCalls(fmt.Sprintf(wholeTurn, function+"()"), function, "("+function+"($1) % (2 * pi))")
	}
	c.inCalls("an angle is not wrapped", "wrap", "$1")
}

func sign(c *catalogue) {
	c.inNames("gravity points up", "down", "-down")
	inFirstAndLast(c, "is driven the other way", drivenJoints, func(joint *pb.DrivenJoint) {
		joint.Scale = new(-joint.GetScale())
	})
	c.probes(func() {
		c.inEachTerm("has its last element negated", func(term *pb.Term, known *lower.Term) {
			scaled(term, 1)
			if len(term.Scale) == 1 {
				term.Scale = slices.Repeat(term.Scale, known.Width)
			}
			term.Scale[known.Width-1] *= -1
		})
	})
}

func units(c *catalogue) {
	c.inEachSignal("is in degrees", pb.Signal_PER_JOINT, Times(180/math.Pi))
	c.inNames("root_ang_vel is in degrees", contract.RootAngVel, "57.29578 * root_ang_vel")
}

func defaultPose(c *catalogue) {
	inFirstAndLast(c, "has a default that is off by 0.01", robotJoints, func(joint *pb.Joint) {
		if joint.Q0Unknown {
			return
		}
		if _, high := contract.Bounds(joint.Limits); joint.Q0+0.01 > high {
			joint.Q0 -= 0.02
		}
		joint.Q0 += 0.01
	})
	c.inNames("the default pose is not subtracted", "q0", "0")
}
