package cuewrite

import (
	"regexp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *Writer) action(action *pb.Action) Struct {
	scaleKey := "scale"
	if action.Semantics == pb.Action_TARGET {
		scaleKey = "scale_in_network"
	}
	joints, withEmpty := action.Joints, action.Joints
	if len(action.EmptyColumns) > 0 {
		empty := action.EmptyColumns[0]
		asJoint := &pb.DrivenJoint{Name: contract.EmptySlot, Scale: empty.Scale, Clip: empty.Clip}
		withEmpty = append(slices.Clone(joints), asJoint)
	}
	fields := slices.Concat(
		w.plain(action, "joints", "empty_columns"),
		column(w, withEmpty, scaleKey, w.actionScale),
		column(w, withEmpty, "clip", func(joint *pb.DrivenJoint) any { return clip(joint.Clip) }),
		column(w, joints, "target_clip", w.targetClip()),
	)
	for _, field := range fieldsOf(&pb.DrivenJoint{}, []protoreflect.Name{
		"name", "scale", "scale_rule", "clip", "target_clip", "formulas",
	}) {
		text := func(joint *pb.DrivenJoint) any { return formulaValue(joint.ProtoReflect().Get(field).String()) }
		fields = fields.Join(column(w, joints, string(field.Name()), text))
	}
	fields = fields.With("formulas", w.stageFormulas(joints))
	if slots := contract.ActionSlots(action); w.forOverlay || !slices.Equal(slots, w.contract.PolicyJoints) {
		fields = fields.With("joints", w.jointList(slots))
	}
	return fields.Join(w.commands(contract.Names(joints)))
}

// targetClip gives the function that spells a joint's. An author writes "limits" for the joint's own.
func (w *Writer) targetClip() func(*pb.DrivenJoint) any {
	joints := contract.ByName(w.contract.Robot.GetJoints())
	return func(driven *pb.DrivenJoint) any {
		joint := joints[driven.Name]
		isOwn := joint.GetMode() == pb.Joint_POSITION && proto.Equal(driven.TargetClip, joint.Limits)
		if w.asAuthor && isOwn && !isOpen(driven.TargetClip) {
			return "limits"
		}
		return clip(driven.TargetClip)
	}
}

func (w *Writer) stageFormulas(joints []*pb.DrivenJoint) (fields Struct) {
	for _, stage := range contract.FormulaStages {
		text := func(joint *pb.DrivenJoint) any { return formulaValue(contract.StageFormula(joint, stage)) }
		fields = fields.Join(column(w, joints, contract.Word(stage), text))
	}
	return fields
}

// feedback spells the fields of a term that say what previous_action is.
func (w *Writer) feedback(feedback *pb.Feedback) Struct {
	fields := w.plain(feedback, "initial_by_joint")
	if w.asAuthor && feedback.Age == 1 {
		fields = fields.Without("age")
	}
	if w.asAuthor && feedback.Initial == pb.Initial_ZEROS && feedback.Stage < pb.Feedback_TARGET {
		fields = fields.Without("initial")
	}
	start := func(named *pb.NamedFormula) any { return formulaValue(named.Formula) }
	return fields.Join(column(w, feedback.InitialByJoint, "initial", start))
}

// termJoints spells a term's joints and its empty slots, unless the list is the one that goes without saying.
func (w *Writer) termJoints(term *pb.Term) (fields Struct) {
	joints, implied := term.Joints, w.contract.PolicyJoints
	if len(joints) == 0 {
		joints = w.contract.PolicyJoints
	}
	if term.Feedback != nil {
		implied = contract.ActionSlots(w.contract.Action)
	}
	slots := term.EmptySlots
	joints = contract.WithSlots(joints, slots.GetPositions(), contract.EmptySlot)
	if !slices.Equal(joints, implied) {
		fields = Of("joints", w.jointList(joints))
	}
	if slots.GetHoldAction() {
		return fields.With("empty_slots", "action")
	}
	values := slots.GetValues()
	if len(values) > 0 && slices.Min(values) == slices.Max(values) {
		values = values[:1]
	}
	return fields.With("empty_slots", oneOrEach(values))
}

func (w *Writer) actionScale(joint *pb.DrivenJoint) any {
	switch {
	case joint.ScaleRule != "" && !w.forOverlay:
		return joint.ScaleRule
	case joint.Scale != nil:
		return *joint.Scale
	}
	return nil
}

// commands spells the targets of the joints that the action does not drive, and the formulas that differ from those
// of a joint's mode.
func (w *Writer) commands(driven []string) Struct {
	joints := w.contract.Robot.Joints
	isDriven := func(joint *pb.Joint) bool { return slices.Contains(driven, joint.Name) }
	var command Struct
	for _, channel := range contract.Channels {
		command = command.Join(column(w, joints, channel, func(joint *pb.Joint) any {
			own, mode := channelFormula(joint, channel), contract.Word(joint.Mode)
			isUsual := own == usualFormula(mode, channel)
			isUnderOthers := channel == mode && !isDriven(joint)
			if (isUsual || isUnderOthers) && !w.forOverlay {
				return nil
			}
			return formulaValue(own)
		}))
	}
	others := column(w, slices.DeleteFunc(slices.Clone(joints), isDriven), "others", func(joint *pb.Joint) any {
		return formulaValue(channelFormula(joint, contract.Word(joint.Mode)))
	})
	return Of("command", command).Join(others)
}

func channelFormula(joint *pb.Joint, channel string) string {
	if joint.Command == nil {
		return ""
	}
	return *contract.ChannelFormulas(joint.Command)[slices.Index(contract.Channels, channel)]
}

func usualFormula(mode, channel string) string {
	usual := resolve.Standard().Get("modes").Get(mode).Get(channel)
	if usual.Number != nil {
		return usual.Number.RatString()
	}
	return usual.Text
}

var decimal = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// formulaValue writes a formula that is only a number without quotes. It is nil for no formula.
func formulaValue(formula string) any {
	if decimal.MatchString(formula) {
		return code(formula)
	}
	return unless(formula, "")
}

// chunk writes an ensemble's k even if it is 0, as it has no default.
func (w *Writer) chunk(chunk *pb.Chunk) Struct {
	fields := w.plain(chunk, "k")
	if chunk.Mode == pb.Chunk_ENSEMBLE {
		fields = fields.With("k", chunk.K)
	}
	return fields
}

// Null is the value that removes a field of the contract that a file extends.
const Null = code("null")

func (w *Writer) normalization(n *pb.Normalization) Struct {
	return w.plain(n, "state", "action").
		With("state", statistics(n.State, w.contract.PolicyJoints)).
		With("action", statistics(n.Action, contract.Names(w.contract.Action.GetJoints())))
}

// statistics are lists in the order of some joints. Entries without names keep their order.
func statistics(all []*pb.Statistics, joints []string) Struct {
	if len(all) == 0 {
		return nil
	}
	position := contract.Positions(joints)
	byPosition := func(a, b *pb.Statistics) int { return position[a.Name] - position[b.Name] }
	all = slices.SortedStableFunc(slices.Values(all), byPosition)
	var firsts, seconds []float64
	for _, of := range all {
		first, second := contract.StatisticsValues(of)
		firsts, seconds = append(firsts, first), append(seconds, second)
	}
	firstKey, secondKey := contract.StatisticsKeys(all[0])
	return Of(firstKey, firsts).With(secondKey, seconds)
}
