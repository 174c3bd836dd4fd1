package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// actionStages is the action on its way from the network to the command.
type actionStages struct {
	// after holds each stage so far, for the driven joints. Those of a chunk before the target have its rows.
	after map[pb.Feedback_Stage]*ir.Node
	// applied is the scaled action after its delay, and unlimited the filtered target before the limit on effort.
	applied, unlimited *ir.Node
	// offsets has those that are read once in a tick, by their text.
	offsets    map[string]*ir.Node
	lastTarget *delayLine
	// published has the memory of the robot's own filter, by name.
	published map[string]*ir.Slot

	chunkRows
}

func actionBuiltins() []builtinName {
	fromActing := func(name, doc string, get getter) builtinName {
		return builtinName{Builtin: Builtin{Usage: name, Doc: doc}, from: acting, get: get}
	}
	stage := func(name, doc string, which pb.Feedback_Stage) builtinName {
		return fromActing(name, doc, func(s *scope, joints []string) value { return s.actionStage(which, joints) })
	}
	return []builtinName{
		builtin(contract.PreviousAction,
			"An earlier action, per joint, as the term's `stage`, `age` and `initial` say. "+
				"In `action.formulas`, that stage on the tick before.",
			(*scope).previousAction),
		builtin("action.scale", "The action's scale, per joint.", (*scope).actionScale),
		fromActing("action.row", "All columns of the action's output, as the network gave them. For a chunk, one row.",
			jointless((*scope).wholeRow)),
		stage("action.raw", "This tick's action as the network gave it, per joint.", pb.Feedback_RAW),
		stage("action.clipped", "The action after `action.clip`.", pb.Feedback_CLIPPED),
		stage("action.scaled", "The action after the scale.", pb.Feedback_SCALED),
		stage("action.target", "The target after the offset and `target_clip`, before the filters.",
			pb.Feedback_TARGET),
		stage("target", "The final target, after the filters and `action.limit_by_effort`.", pb.Feedback_FILTERED),
	}
}

func (l *lowering) driven() []string { return contract.Names(l.Contract.Action.Joints) }

func (l *lowering) overDriven(n *ir.Node) value {
	return value{node: n, labels: l.driven(), perJoint: true}
}

// ofDriven gives one text for each driven joint.
func (l *lowering) ofDriven(field func(*pb.DrivenJoint) string) []string {
	return lists.Map(l.Contract.Action.Joints, field)
}

// pickDriven cuts the last axis of a node from the driven joints to some of them.
func (l *lowering) pickDriven(n *ir.Node, joints []string) *ir.Node {
	positions := contract.Positions(l.driven())
	return l.b.Pick(n, len(n.Shape)-1, lists.Map(joints, func(joint string) int { return positions[joint] })...)
}

func (s *scope) needDrivenJoints() {
	if len(s.Contract.Action.Joints) == 0 {
		s.failWith("read the tensor as outputs.NAME", finding.TermSet, "the action drives no joints")
	}
}

func (s *scope) actionScale(joints []string) value {
	s.needDrivenJoints()
	driven := s.Contract.Action.Joints
	if slices.ContainsFunc(driven, func(joint *pb.DrivenJoint) bool { return joint.Scale == nil }) {
		s.failWith("state action.scale_in_network", finding.ActionScale, "the action has no scale")
	}
	return s.restrict(s.overDriven(s.scales()), joints, "the action")
}

func (l *lowering) scales() *ir.Node {
	return ir.Named(l.b.Floats(lists.Map(l.Contract.Action.Joints, (*pb.DrivenJoint).GetScale)...), "action_scale")
}

func (s *scope) actionStage(stage pb.Feedback_Stage, joints []string) value {
	s.needDrivenJoints()
	action, word := s.Contract.Action, contract.Word(stage)
	n := s.action.after[stage]
	isOfRows := action.Chunk != nil && stage < pb.Feedback_TARGET
	switch {
	case stage < pb.Feedback_TARGET && action.Semantics == pb.Action_TARGET, isOfRows && !s.action.inRows:
		s.fail(finding.OutputSemantics, "the output is a final target or a chunk, so there is no one %s action", word)
	case action.Chunk != nil && !isOfRows && s.action.inRows:
		s.failWith("read it in action.channels, or read action.row here", finding.ChunkTiming,
			"the target is known tick by tick, and this formula is computed for a whole chunk at once")
	case n == nil:
		const hint = `for this formula's own last result, use previous_action. For a later stage on the tick before, ` +
			`read a state with when: "after_read"`
		s.failWith(hint, finding.Invalid, "the %s stage of the action comes after this formula", word)
	}
	if s.phase >= commanding && stage >= pb.Feedback_TARGET {
		n = s.commandedTarget(stage)
	}
	v := s.overDriven(n)
	if isOfRows {
		v.rows = s.rowsOfChunk()
	}
	return s.restrict(v, joints, "the action")
}

// commandedTarget gives a stage of the target as a command sees it, which may be anew at each publish.
func (s *scope) commandedTarget(stage pb.Feedback_Stage) *ir.Node {
	action := s.Contract.Action
	limitsAnew := stage == pb.Feedback_FILTERED && action.LimitByEffort == pb.Action_PUBLISH
	n := s.action.after[stage]
	if limitsAnew {
		n = s.action.unlimited
	}
	if action.MeasuredAt == pb.Action_PUBLISH {
		n = s.clipTarget(s.withOffset(s.action.applied, s.sensorsNow()))
	}
	if stage == pb.Feedback_FILTERED && s.Contract.Deployment.PublishEma != 0 {
		n = s.smoothPublished("target", s.driven(), n)
	}
	if limitsAnew {
		n = s.limitByEffort(n, s.sensorsNow())
	}
	return n
}

// lowerAction feeds the action back, and makes the command of it.
func (l *lowering) lowerAction() {
	l.feedBack()
	l.lowerCommand(l.Program.Act(), commanding)
	if l.usesFresh && l.findings == nil {
		l.Program.Publish = &ir.Stage{ID: ir.Publish}
		l.lowerCommand(l.Program.Publish, publishing)
	}
}

// mapAction takes the network's output through each stage of the action, up to the filtered target.
func (l *lowering) mapAction() {
	action := l.Contract.Action
	if len(action.Joints) == 0 {
		return
	}
	l.action.after = map[pb.Feedback_Stage]*ir.Node{}
	l.action.offsets = map[string]*ir.Node{}
	for _, joint := range action.Joints {
		l.Needed[l.jointIndex[joint.Name]] = true
	}
	l.action.inRows = action.Chunk != nil
	n := l.denormalized(l.actionColumns(contract.ActionColumns(action)))
	if contract.HasOffset(action, pb.Action_LAST_TARGET) {
		l.action.lastTarget = l.newDelayLine("last_target", 1, l.initialTarget())
	}
	if action.Semantics == pb.Action_RAW {
		l.action.applied = l.clipAndScale(n)
		if !contract.DelaysTarget(action) {
			l.action.applied = l.delayAction(l.action.applied)
		}
		n = l.withOffset(l.action.applied, l.observed)
	}
	l.action.inRows = false
	if action.Chunk != nil {
		n = l.playChunks("rows", n, numbers)
	}
	if contract.DelaysTarget(action) {
		n = l.delayAction(n)
	}
	l.finishTarget(n)
}

// finishTarget takes the steps that run once on each tick, whether or not the action is a chunk.
func (l *lowering) finishTarget(n *ir.Node) {
	target := ir.Named(l.clipTarget(l.endStage(pb.Feedback_TARGET, n)), "target")
	l.action.after[pb.Feedback_TARGET] = target
	l.action.unlimited = l.smooth(l.limitAcceleration(target))
	final := l.limitByEffort(l.action.unlimited, l.observed)
	l.action.after[pb.Feedback_FILTERED] = final
	if l.action.lastTarget != nil {
		l.keepFinite(l.Program.Act(), final, "the target")
		l.action.lastTarget.push(final)
	}
}

// actionColumns gives some columns of the output. A chunk has a row for each tick.
func (l *lowering) actionColumns(columns []int) *ir.Node {
	n := l.outputRows()
	return l.b.Pick(n, len(n.Shape)-1, columns...)
}

func (l *lowering) clipAndScale(raw *ir.Node) *ir.Node {
	raw = l.endStage(pb.Feedback_RAW, raw)
	clips := lists.Map(l.Contract.Action.Joints, (*pb.DrivenJoint).GetClip)
	clipped := l.endStage(pb.Feedback_CLIPPED, ir.Named(l.clip(raw, "action", clips...), "action"))
	return l.endStage(pb.Feedback_SCALED, ir.Named(l.b.Apply(ir.Mul, clipped, l.scales()), "scaled_action"))
}

// endStage applies the author's formulas for a stage, and records the result.
func (l *lowering) endStage(stage pb.Feedback_Stage, plain *ir.Node) *ir.Node {
	l.action.after[stage] = plain
	word := contract.Word(stage)
	formulas := l.ofDriven(func(joint *pb.DrivenJoint) string { return contract.StageFormula(joint, stage) })
	if !slices.ContainsFunc(formulas, func(text string) bool { return text != "" }) {
		return plain
	}
	n := l.byText(l.driven(), formulas, func(text string, joints []string) *ir.Node {
		if text == "" {
			return l.pickDriven(plain, joints)
		}
		s := l.newScope(finding.Item("action.formulas."+word, joints[0]), acting).over(joints)
		s.feedback = l.ownFeedback(stage)
		return s.forJoints(text, "an action")
	})
	n = ir.Named(l.b.Broadcast(n, plain.Shape), "custom_"+word+"_action")
	l.action.after[stage] = n
	return n
}

// withOffset adds each joint's offset. readings gives the positions for the offset "measured".
func (l *lowering) withOffset(scaled *ir.Node, readings *sensors) *ir.Node {
	action := l.Contract.Action
	texts := l.ofDriven(func(joint *pb.DrivenJoint) string { return contract.OffsetOf(action, joint) })
	offset := l.byText(l.driven(), texts, func(text string, joints []string) *ir.Node {
		if text == contract.Word(pb.Action_MEASURED) {
			return l.measured(readings, "action.offset", joints)
		}
		if l.action.offsets[text] == nil {
			l.action.offsets[text] = l.offset(text, joints)
		}
		return l.action.offsets[text]
	})
	if action.Offset == pb.Action_OFFSET_UNSTATED {
		ir.Hinted(offset, "action_offset")
	}
	return l.b.Apply(ir.Add, offset, scaled)
}

func (l *lowering) offset(text string, joints []string) *ir.Node {
	field := finding.Item("action.offset", joints[0])
	switch contract.AsWord[pb.Action_Offset](text) {
	case pb.Action_NONE:
		return l.zeros(len(joints))
	case pb.Action_Q0:
		return l.defaultPose(field, joints)
	case pb.Action_LAST_TARGET:
		return l.onPositionJoints(l.pickDriven(l.action.lastTarget.at(ir.Act, 1), joints), joints)
	}
	return l.newScope(field, acting).over(joints).forJoints(text, "an offset")
}

func (l *lowering) clipTarget(n *ir.Node) *ir.Node {
	return l.clip(n, "target", lists.Map(l.Contract.Action.Joints, (*pb.DrivenJoint).GetTargetClip)...)
}
