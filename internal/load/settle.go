package load

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// idleFields reports a term's own joints or steps where its formula has none.
func (l *Loaded) idleFields() (findings finding.List) {
	for _, layout := range l.Inputs {
		for _, term := range layout.Terms {
			for key, used := range map[string]bool{"joints": term.UsesJoints, "steps": term.UsesSteps} {
				if field := term.Field + "." + key; !used && l.Sources[field].Field == field {
					findings.Add(finding.Invalid, field, "has no effect: nothing in %s depends on the term's %s", term.Formula, key)
				}
			}
		}
	}
	return findings
}

// settle fills in what lowering derived, and drops what it did not use, so that two ways of
// writing one contract resolve to the same message.
func settle(controller *lower.Controller) {
	c := controller.Contract
	// A later deployment may need these three, whatever the policy reads.
	for _, name := range []string{contract.JointPos, contract.JointVel, contract.RootQuat} {
		controller.Used[name] = true
	}
	c.Signals, c.Constants = used(controller, c.Signals), used(controller, c.Constants)
	c.Values, c.State = used(controller, c.Values), used(controller, c.State)
	for _, state := range c.State {
		if slices.Equal(state.Joints, c.PolicyJoints) {
			state.Joints = nil
		}
	}
	c.Deployment.Mounts = slices.DeleteFunc(c.Deployment.Mounts, func(mount *pb.Mount) bool {
		return mount.Sensor != contract.IMU && !controller.Used[mount.Sensor]
	})
	for i, input := range c.Inputs {
		layout := controller.Inputs[i]
		input.Shape = layout.Shape
		withSteps := 0
		for _, term := range layout.Terms {
			settleTerm(c, term)
			if len(term.Rows) > 1 {
				withSteps++
			}
		}
		if withSteps < 2 {
			input.StepLayout = pb.Input_STEP_LAYOUT_UNSTATED
		}
	}
}

func used[T contract.Named](controller *lower.Controller, items []T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return !controller.Used[item.GetName()] })
}

func settleTerm(c *pb.Contract, term *lower.Term) {
	if !term.UsesJoints || slices.Equal(term.Joints, c.PolicyJoints) {
		term.Joints = nil
	}
	if !term.UsesSteps || slices.Equal(term.Steps, c.FutureSteps) {
		term.Steps = nil
	}
	term.Scale = collapse(term.Scale, 1, func(a, b float64) bool { return a == b })
	term.Clip = collapse(term.Clip, &pb.Range{}, func(a, b *pb.Range) bool { return proto.Equal(a, b) })
	if term.Scale == nil || term.Clip == nil {
		term.Order = pb.Term_ORDER_UNSTATED
	}
}

// collapse shortens a list of equal items to one, or to none if they do nothing.
func collapse[T any](items []T, neutral T, equal func(a, b T) bool) []T {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return !equal(item, items[0]) }) {
		return items
	}
	if equal(items[0], neutral) {
		return nil
	}
	return items[:1]
}
