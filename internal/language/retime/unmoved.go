package retime

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const weights = "the trained weights"

// WithoutRule lists what no formula has moved from a contract's tuned rate to its control rate.
func WithoutRule(controller *lower.Controller) []string {
	tunedDt := 1 / contract.Float(contract.Rat(controller.Contract.Training.TunedHz))
	return append([]string{weights}, Unmoved(controller, tunedDt)...)
}

// Unmoved lists what no formula moves to a tick of another length, apart from the weights.
func Unmoved(controller *lower.Controller, otherDt float64) []string {
	items := unmovedFields(controller.Contract)
	if controller.Used["tick"] {
		items = append(items, "formulas that use tick")
	}
	if controller.Used[lower.FixedTicks] {
		items = append(items, "counts of ticks in past and moving_average that do not use dt")
	}
	if contract.RemembersAction(controller.Contract, contract.FormulaStages...) {
		items = append(items, "formulas of the action that use previous_action")
	}
	_, left := States(controller.Contract, otherDt)
	for _, name := range left {
		items = append(items, "state "+name)
	}
	return items
}

var actionOutputField = contract.Field(&pb.Action{}, "output")

// unmovedFields gives the label of each field that a contract sets, and that is marked as having no rule.
func unmovedFields(c *pb.Contract) (labels []string) {
	contract.EachSetField(c.ProtoReflect(), func(_ protoreflect.Message, field protoreflect.FieldDescriptor) {
		options := contract.OptionsOf(field)
		switch {
		case options.Rate == pb.RateRule_NO_RULE && !slices.Contains(labels, options.Label):
			labels = append(labels, options.Label)
		case field == actionOutputField && contract.HasOffset(c.Action, pb.Action_LAST_TARGET):
			labels = append(labels, "the action's increment on the last target")
		}
	})
	return labels
}
