package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// EmptySlot stands in a list of joints for an element that belongs to no joint.
const EmptySlot = "-"

// FirstAction is the starting value of a delay that repeats the first action.
const FirstAction = "first"

// PreviousAction is the name of the fed-back action in formulas.
const PreviousAction = "previous_action"

// WithSlots puts a filler into a list, so that it ends up at each of some ascending positions.
func WithSlots[T any](items []T, positions []int64, filler T) []T {
	items = slices.Clone(items)
	for _, position := range positions {
		items = slices.Insert(items, int(position), filler)
	}
	return items
}

// EmptyPositions lists the elements of the action that drive no joint.
func EmptyPositions(action *pb.Action) []int64 {
	return lists.Map(action.GetEmptyColumns(), (*pb.EmptyColumn).GetPosition)
}

// ActionSlots names each element of the action: a joint, or EmptySlot.
func ActionSlots(action *pb.Action) []string {
	return WithSlots(Names(action.GetJoints()), EmptyPositions(action), EmptySlot)
}

// ActionWidth is the number of the output's columns that the action takes, with the empty ones.
func ActionWidth(action *pb.Action) int { return len(action.Joints) + len(action.EmptyColumns) }

// JointPlaces gives each driven joint's index among the elements of the action, or of an output that is per joint.
func JointPlaces(action *pb.Action) (places []int) {
	for i, drives := range WithSlots(slices.Repeat([]bool{true}, len(action.Joints)), EmptyPositions(action), false) {
		if drives {
			places = append(places, i)
		}
	}
	return places
}

// ActionColumns gives the column of the output for each driven joint.
func ActionColumns(action *pb.Action) []int {
	return lists.Map(JointPlaces(action), func(place int) int { return int(action.FirstColumn) + place })
}

// PlayableRows is the number of a chunk's rows from its first row on.
func PlayableRows(chunk *pb.Chunk) int64 { return chunk.Horizon - chunk.FirstRow }

// OffsetOf gives what a joint's scaled action is added to: a word of pb.Action_Offset, a formula, or "".
func OffsetOf(action *pb.Action, joint *pb.DrivenJoint) string {
	return cmp.Or(joint.Offset, Word(action.Offset))
}

// HasOffset reports whether some joint has one of the named offsets.
func HasOffset(action *pb.Action, offset pb.Action_Offset) bool {
	has := func(joint *pb.DrivenJoint) bool { return joint.Offset == Word(offset) }
	return action.Offset == offset || slices.ContainsFunc(action.Joints, has)
}

// AsWord gives the value of an enum that a text spells exactly, or the unstated one if the text is a formula.
func AsWord[E Enum](text string) E {
	if value := FromWord[E](text); Word(value) == text {
		return value
	}
	return 0
}

// DelaysTarget reports whether the action's delay applies to a target, as there is no one scaled action.
func DelaysTarget(action *pb.Action) bool {
	return action.Semantics != pb.Action_RAW || action.Chunk != nil
}

// FormulaStages lists the stages that a formula can replace.
var FormulaStages = []pb.Feedback_Stage{pb.Feedback_RAW, pb.Feedback_CLIPPED, pb.Feedback_SCALED, pb.Feedback_TARGET}

// StageFormulas points to a joint's formulas, in the order of FormulaStages.
func StageFormulas(f *pb.StageFormulas) []*string {
	return []*string{&f.Raw, &f.Clipped, &f.Scaled, &f.Target}
}

// JointTexts points to each word or formula that a driven joint has.
func JointTexts(joint *pb.DrivenJoint) []*string {
	texts := []*string{
		&joint.Offset, &joint.InitialTarget, &joint.DelayInitial, &joint.AccelLimitInitial, &joint.EmaInitial,
	}
	if joint.Formulas != nil {
		texts = append(texts, StageFormulas(joint.Formulas)...)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}

// StageFormula gives the formula that replaces one stage of a joint's action, or "".
func StageFormula(joint *pb.DrivenJoint, stage pb.Feedback_Stage) string {
	if joint.Formulas == nil {
		return ""
	}
	return *StageFormulas(joint.Formulas)[slices.Index(FormulaStages, stage)]
}

// RemembersAction reports whether a formula for one of some stages reads that stage's value of the tick before.
func RemembersAction(c *pb.Contract, stages ...pb.Feedback_Stage) (remembers bool) {
	visit := func(part *formula.Expr) {
		remembers = remembers || part.Kind == formula.Name && part.Text == PreviousAction
	}
	for _, joint := range c.Action.Joints {
		for _, stage := range stages {
			EachPart(StageFormula(joint, stage), c.Values, visit)
		}
	}
	return remembers
}

// FeedbackStartText words what stands in for the fed-back action after a reset.
func FeedbackStartText(feedback *pb.Feedback) string {
	texts := lists.Map(feedback.InitialByJoint, (*pb.NamedFormula).GetFormula)
	switch len(slices.Compact(slices.Clone(texts))) {
	case 0:
		return Word(feedback.Initial)
	case 1:
		return texts[0]
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// EmptySlotsText words a term's empty slots, or is "none".
func EmptySlotsText(slots *pb.EmptySlots) string {
	if slots == nil {
		return "none"
	}
	content := "the network's action"
	if !slots.HoldAction {
		content = strings.Join(lists.Map(slots.Values, Number), ", ")
	}
	return fmt.Sprint(slots.Positions, " holding ", content)
}
