package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// feedbackLine carries one stage of the action to a later tick's observation.
type feedbackLine struct {
	*pb.Feedback
	line *delayLine
	// ofEmptyColumns tells that it carries the columns that drive no joint.
	ofEmptyColumns bool
}

func (s *scope) previousAction(joints []string) value {
	switch {
	case s.feedback != nil:
	case s.phase == observing || s.phase == scoring:
		s.failWith("give the term a stage: "+contract.Choices(pb.Feedback_RAW), finding.LastAction,
			"the stage of the fed-back action is not stated")
	default:
		const hint = "to make the action late, use action.delay. To build on the last one, use action.formulas. " +
			"Elsewhere, write past(target, 1, START)"
		s.failWith(hint, finding.LastAction, "previous_action is known only in a term and in action.formulas")
	}
	s.needDrivenJoints()
	s.usesFeedback = true
	return s.restrict(s.overDriven(s.fedBack(false)), joints, "the action")
}

// fedBack reads the line that all formulas with the scope's feedback share.
func (s *scope) fedBack(ofEmptyColumns bool) *ir.Node {
	age := int(s.feedback.Age)
	s.checkSize(age * contract.ActionWidth(s.Contract.Action))
	for _, known := range s.feedbackLines {
		if proto.Equal(known.Feedback, s.feedback) && known.ofEmptyColumns == ofEmptyColumns {
			return known.line.at(ir.Observe, age)
		}
	}
	name := fmt.Sprintf("last_%s_action", contract.Word(s.feedback.Stage))
	var start *ir.Node
	if ofEmptyColumns {
		name += "_without_joints"
		start = s.zeros(len(s.Contract.Action.EmptyColumns))
	} else {
		start = s.feedbackStart()
	}
	line := s.newDelayLine(name, age, start)
	line.slot.Hint = fmt.Sprintf("%s_of_age_%d", name, age)
	s.feedbackLines = append(s.feedbackLines, feedbackLine{s.feedback, line, ofEmptyColumns})
	return line.at(ir.Observe, age)
}

func (s *scope) feedbackStart() *ir.Node {
	own := contract.ByName(s.feedback.InitialByJoint)
	texts := s.ofDriven(func(joint *pb.DrivenJoint) string {
		return cmp.Or(own[joint.Name].GetFormula(), contract.Word(s.feedback.Initial))
	})
	field := "action.initial_target"
	if s.phase != acting {
		field = strings.TrimSuffix(s.field, ".formula") + ".initial"
	}
	return ir.Hinted(s.startingValues(texts, field), "initial_action")
}

func (l *lowering) initialTargets() []string {
	word := contract.Word(l.Contract.Action.InitialTarget)
	return l.ofDriven(func(joint *pb.DrivenJoint) string { return cmp.Or(joint.InitialTarget, word) })
}

func (l *lowering) initialTarget() *ir.Node {
	return l.startingValues(l.initialTargets(), "action.initial_target")
}

// ownFeedback says what previous_action means in the formula of a stage.
func (l *lowering) ownFeedback(stage pb.Feedback_Stage) *pb.Feedback {
	feedback := &pb.Feedback{Stage: stage, Age: 1, Initial: pb.Initial_ZEROS}
	if stage < pb.Feedback_TARGET {
		return feedback
	}
	feedback.Initial = l.Contract.Action.InitialTarget
	for _, joint := range l.Contract.Action.Joints {
		if joint.InitialTarget != "" {
			start := &pb.NamedFormula{Name: joint.Name, Formula: joint.InitialTarget}
			feedback.InitialByJoint = append(feedback.InitialByJoint, start)
		}
	}
	return feedback
}

// feedBack has the tick end by recording each stage that a formula has asked for.
func (l *lowering) feedBack() {
	for _, feedback := range l.feedbackLines {
		action, stage := l.action.after[feedback.Stage], contract.Word(feedback.Stage)
		if action == nil || len(action.Shape) > 1 {
			fail(finding.LastAction, "action",
				"the output is a final target or a chunk, so there is no one %s action to feed back", stage)
		}
		if feedback.ofEmptyColumns {
			action = l.emptyColumns(feedback.Stage)
		}
		l.keepFinite(l.Program.Act(), action, "the "+stage+" action")
		feedback.line.push(action)
	}
}

// emptyColumns gives a stage of the action for the columns that drive no joint.
func (l *lowering) emptyColumns(stage pb.Feedback_Stage) *ir.Node {
	action := l.Contract.Action
	empty := action.EmptyColumns
	columns := lists.Map(empty, func(of *pb.EmptyColumn) int { return int(action.FirstColumn + of.Position) })
	n := l.actionColumns(columns)
	ir.Named(n, "output_without_joints")
	if stage == pb.Feedback_CLIPPED || stage == pb.Feedback_SCALED {
		n = l.clip(n, "action_without_joints", lists.Map(empty, (*pb.EmptyColumn).GetClip)...)
	}
	if stage == pb.Feedback_SCALED {
		scale := ir.Named(l.b.Floats(lists.Map(empty, (*pb.EmptyColumn).GetScale)...), "scale_without_joints")
		n = l.b.Apply(ir.Mul, n, scale)
	}
	return ir.Hinted(n, contract.Word(stage)+"_action_without_joints")
}

// withEmptySlots puts a term's empty slots among its per-joint values. Any other value stays as it is.
func (s *scope) withEmptySlots(v value, term *pb.Term) value {
	slots := term.EmptySlots
	isPerJoint := v.width() == len(s.joints) && (v.perJoint || v.width() == 1)
	switch {
	case slots == nil, !s.usesJoints, !isPerJoint && v.width() == 1:
		return v
	case !isPerJoint:
		s.failWith(`make a term of each per-joint part, or give this term its own joints without "-"`, finding.TermSet,
			"the list of joints has empty slots, but the formula gives %s that are not tied to joints by name", v)
	}
	v = s.asNumbers(v)
	var content *ir.Node
	if slots.HoldAction {
		content = s.fedBack(true)
	} else {
		content = ir.Hinted(s.b.Floats(slots.Values...), term.Name+"_empty_slots")
	}
	content = s.b.Broadcast(content, v.node.Shape.With(v.lastAxis(), len(slots.Positions)))
	order := ir.Span(0, v.width())
	for i, position := range slots.Positions {
		order = slices.Insert(order, int(position), v.width()+i)
	}
	joined := ir.Hinted(s.b.Concat(v.lastAxis(), v.node, content), term.Name+"_and_empty_slots")
	places := ir.Hinted(s.b.Ints(order...), term.Name+"_places")
	return value{
		node:   s.b.Gather(joined, v.lastAxis(), places),
		rows:   v.rows,
		labels: contract.WithSlots(s.joints, slots.Positions, contract.EmptySlot),
		unit:   v.unit,
	}
}
