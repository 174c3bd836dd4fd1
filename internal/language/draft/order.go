package draft

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/format/source"
)

// HasJoints records a mistake if the user's model has another number of joints than a source that names none.
func (c *Contract) HasJoints(count int, at source.Place) {
	if has := len(c.Robot.Joints); has > 0 && has != count {
		at.Fail("is for %d joints, but the robot has %d that move: give the model with exactly these joints", count, has)
	}
}

// UseStatedOrder returns the names that the user gave to the joints that a source numbers, if any.
func (c *Contract) UseStatedOrder(count int, at source.Place) []string {
	if c.StatedOrder == nil {
		return nil
	}
	if len(c.StatedOrder) != count {
		at.Fail("is for %d joints, but --joints names %d", count, len(c.StatedOrder))
		return nil
	}
	c.UseJoints(c.StatedOrder, at)
	return slices.Clone(c.StatedOrder)
}

// NumberJoints returns names such as "motor_0", which the contract then has in place of names that may be wrong.
func (c *Contract) NumberJoints(prefix string, count int, at source.Place) []string {
	for i := range count {
		c.Numbered = append(c.Numbered, fmt.Sprint(prefix, "_", i))
	}
	if len(c.Robot.Joints) == 0 {
		c.UseJoints(c.Numbered, at)
	}
	return slices.Clone(c.Numbered)
}

// jointNames returns the names that the source's values are kept under.
func (c *Contract) jointNames() []string {
	if c.Numbered != nil {
		return c.Numbered
	}
	return c.Robot.JointNames()
}

// Chain returns the joints between the root and a body, from the root outwards.
func (r *Robot) Chain(body string) (chain []Joint) {
	parents := map[string]string{}
	for _, b := range r.Bodies {
		parents[b.Name] = b.Parent
	}
	movers := map[string]Joint{}
	for _, joint := range r.Joints {
		movers[joint.Body] = joint
	}
	for ; parents[body] != ""; body = parents[body] {
		if joint, moves := movers[body]; moves {
			chain = append(chain, joint)
		}
	}
	slices.Reverse(chain)
	return chain
}
