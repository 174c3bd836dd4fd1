package lower

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// actionStages holds the action after each step, for the driven joints.
type actionStages map[pb.Feedback_Stage]*ir.Node

// feedbackLine carries one stage of the action to a later tick's observation.
type feedbackLine struct {
	*pb.Feedback
	line *delayLine
}

func (l *lowering) driven() []string { return contract.Names(l.Contract.Action.Joints) }

func (l *lowering) overDriven(n *ir.Node) value {
	return value{node: n, labels: l.driven(), perJoint: true}
}

// onPositionJoints zeroes the elements of velocity and torque joints, whose targets are not positions.
func (l *lowering) onPositionJoints(n *ir.Node) *ir.Node {
	mask := l.perJoint("is_position", l.driven(), func(joint *pb.Joint) float64 {
		if joint.Mode == pb.Joint_POSITION {
			return 1
		}
		return 0
	})
	return l.b.Apply(ir.Mul, n, mask)
}

// startingTarget is what stands in for a target from before the reset.
func (l *lowering) startingTarget(initial pb.Initial, field string) *ir.Node {
	switch initial {
	case pb.Initial_Q0:
		return l.onPositionJoints(l.perJoint("q0", l.driven(), (*pb.Joint).GetQ0))
	case pb.Initial_MEASURED:
		return l.measured(l.observed, field)
	default:
		return l.zeros(len(l.driven()))
	}
}

func (l *lowering) measured(from *sensors, field string) *ir.Node {
	return l.onPositionJoints(from.standard(contract.JointPos, field, l.driven()...))
}

func (s *scope) needDrivenJoints() {
	if len(s.Contract.Action.Joints) == 0 {
		s.failWith("read the tensor as outputs.NAME", finding.TermSet, "the action drives no joints")
	}
}

func (s *scope) previousAction(joints []string) value {
	if s.feedback == nil {
		s.failWith("give the term a stage: "+contract.Choices(pb.Feedback_RAW), finding.LastAction,
			"the stage of the fed-back action is not stated")
	}
	s.needDrivenJoints()
	s.usesFeedback = true
	age := int(s.feedback.Age)
	s.checkSize(age * len(s.driven()))
	earlier := s.feedbackLine().at(ir.Observe, age)
	return s.restrict(s.overDriven(earlier), joints, "the action")
}

// feedbackLine gives the line that all terms with the scope's feedback share.
func (s *scope) feedbackLine() *delayLine {
	for _, known := range s.feedbackLines {
		if proto.Equal(known.Feedback, s.feedback) {
			return known.line
		}
	}
	name := fmt.Sprintf("last_%s_action", contract.Word(s.feedback.Stage))
	line := s.newDelayLine(name, int(s.feedback.Age), s.startingTarget(s.feedback.Initial, s.field))
	line.slot.Hint = fmt.Sprintf("%s_of_age_%d", name, s.feedback.Age)
	s.feedbackLines = append(s.feedbackLines, feedbackLine{s.feedback, line})
	return line
}

func (s *scope) actionStage(stage pb.Feedback_Stage, joints []string) value {
	s.needDrivenJoints()
	n := s.action[stage]
	if n == nil {
		s.fail(finding.OutputSemantics,
			"the output is a final target or a chunk, so there is no one %s action", contract.Word(stage))
	}
	inCommand := s.phase >= commanding
	if inCommand && stage >= pb.Feedback_TARGET && s.Contract.Action.MeasuredAt == pb.Action_PUBLISH {
		n = s.clipTarget(s.b.Apply(ir.Add, s.measured(s.sensorsNow(), s.field), s.action[pb.Feedback_SCALED]))
	}
	if inCommand && stage == pb.Feedback_FILTERED && s.Contract.Deployment.PublishEma != 0 {
		n = s.smoothPublished(n)
	}
	return s.restrict(s.overDriven(n), joints, "the action")
}

// smoothPublished takes a step of the robot's own filter, which runs with each command that is sent.
func (s *scope) smoothPublished(target *ir.Node) *ir.Node {
	if s.publishedTarget == nil {
		s.publishedTarget = &ir.Slot{Name: "published_target", DType: ir.Float32, Shape: target.Shape, Lasts: true}
		s.usesFresh = true
	}
	stage := s.Program.Act()
	if s.phase == publishing {
		stage = s.Program.Publish
	}
	next := s.average(target, s.b.Read(stage.ID, s.publishedTarget), s.Contract.Deployment.PublishEma)
	if stage.ID == ir.Act {
		next = s.b.Apply(ir.Select, s.before(ir.Act, 1), target, next)
	}
	next = ir.Named(s.b.Apply(ir.Select, s.onRobot, next, target), "target_to_publish")
	if !slices.Contains(stage.Writes, ir.Write{Slot: s.publishedTarget, Value: next}) {
		stage.Write(s.publishedTarget, next)
	}
	return next
}

func (l *lowering) average(now, last *ir.Node, weight float64) *ir.Node {
	fromNow := l.b.Apply(ir.Mul, now, l.b.Floats(weight))
	fromLast := l.b.Apply(ir.Mul, last, l.b.Floats(1-weight))
	return l.b.Apply(ir.Add, fromNow, fromLast)
}

// lowerAction feeds the action back, and makes the command of it.
func (l *lowering) lowerAction() {
	for _, feedback := range l.feedbackLines {
		action, stage := l.action[feedback.Stage], contract.Word(feedback.Stage)
		if action == nil {
			fail(finding.LastAction, "action",
				"the output is a final target or a chunk, so there is no one %s action to feed back", stage)
		}
		l.keepFinite(l.Program.Act(), action, "the "+stage+" action")
		feedback.line.push(action)
	}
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
	l.action = actionStages{}
	for _, joint := range action.Joints {
		l.Needed[l.jointIndex[joint.Name]] = true
	}
	n := l.denormalized(l.actionColumns())
	var lastTarget *delayLine
	if action.Offset == pb.Action_LAST_TARGET {
		lastTarget = l.newDelayLine("last_target", 1, l.startingTarget(action.InitialTarget, "action.initial_target"))
	}
	if action.Semantics == pb.Action_RAW {
		n = l.withOffset(l.clipAndScale(n), lastTarget)
	}
	if action.Chunk != nil {
		n = l.playChunks(n)
		l.action = actionStages{} // the stages so far have a row for each tick, and so cannot be fed back
	}
	target := ir.Named(l.clipTarget(n), "target")
	filtered := l.smooth(l.limitAcceleration(target))
	l.action[pb.Feedback_TARGET] = target
	l.action[pb.Feedback_FILTERED] = filtered
	if lastTarget != nil {
		l.keepFinite(l.Program.Act(), filtered, "the target")
		lastTarget.push(filtered)
	}
}

// actionColumns gives the driven joints' part of the output. A chunk has a row for each tick.
func (l *lowering) actionColumns() *ir.Node {
	action := l.Contract.Action
	var n *ir.Node
	if action.Chunk == nil {
		n = l.output(action.Output)
	} else {
		n, l.takesOutputs = l.newOutput(action.Output)
		horizon := int(action.Chunk.Horizon)
		n = l.b.Reshape(n, horizon, n.Shape.Size()/horizon)
	}
	first := int(action.FirstColumn)
	return l.b.Pick(n, len(n.Shape)-1, ir.Span(first, first+len(action.Joints))...)
}

func (l *lowering) clipAndScale(raw *ir.Node) *ir.Node {
	var clips []*pb.Range
	var scales []float64
	for _, joint := range l.Contract.Action.Joints {
		clips = append(clips, joint.Clip)
		scales = append(scales, joint.GetScale())
	}
	clipped := ir.Named(l.clip(raw, "action", clips...), "action")
	scale := ir.Named(l.b.Floats(scales...), "action_scale")
	scaled := ir.Named(l.b.Apply(ir.Mul, clipped, scale), "scaled_action")
	l.action[pb.Feedback_RAW] = raw
	l.action[pb.Feedback_CLIPPED] = clipped
	l.action[pb.Feedback_SCALED] = scaled
	return scaled
}

func (l *lowering) withOffset(scaled *ir.Node, lastTarget *delayLine) *ir.Node {
	switch l.Contract.Action.Offset {
	case pb.Action_Q0:
		return l.b.Apply(ir.Add, l.startingTarget(pb.Initial_Q0, "action.offset"), scaled)
	case pb.Action_MEASURED:
		return l.b.Apply(ir.Add, l.whenAsked(l.measured(l.observed, "action.offset")), scaled)
	case pb.Action_LAST_TARGET:
		return l.b.Apply(ir.Add, l.onPositionJoints(lastTarget.at(ir.Act, 1)), scaled)
	}
	return scaled
}

func (l *lowering) clipTarget(n *ir.Node) *ir.Node {
	var clips []*pb.Range
	for _, joint := range l.Contract.Action.Joints {
		clips = append(clips, joint.TargetClip)
	}
	return l.clip(n, "target", clips...)
}

// filter remembers a filter's own results. Until it has depth of them, the target passes unchanged.
func (l *lowering) filter(name string, depth int, target *ir.Node, from func(*delayLine) *ir.Node) *ir.Node {
	line := l.newDelayLine(name+"_before", depth, l.zeros(target.Shape.Size()))
	line.slot.Initial = nil
	result := ir.Named(l.b.Apply(ir.Select, l.before(ir.Act, depth), target, from(line)), name)
	l.keepFinite(l.Program.Act(), result, "the "+name+" target")
	line.push(result)
	return result
}

func (l *lowering) limitAcceleration(target *ir.Node) *ir.Node {
	limit := l.Contract.Action.AccelLimit
	if limit == 0 {
		return target
	}
	return l.filter("limited", 2, target, func(line *delayLine) *ir.Node {
		last := line.at(ir.Act, 1)
		step := ir.Named(l.b.Apply(ir.Sub, last, line.at(ir.Act, 2)), "last_step")
		wanted := l.b.Apply(ir.Sub, l.b.Apply(ir.Sub, target, last), step)
		change := ir.Hinted(l.clip(wanted, "acceleration", &pb.Range{Min: new(-limit), Max: &limit}), "acceleration")
		// Slowing down takes time, so the result can overshoot a limit that the target kept.
		return l.clipTarget(l.b.Apply(ir.Add, l.b.Apply(ir.Add, last, step), change))
	})
}

func (l *lowering) smooth(target *ir.Node) *ir.Node {
	weight := l.Contract.Action.Ema
	if weight == 0 {
		return target
	}
	return l.filter("smoothed", 1, target, func(line *delayLine) *ir.Node {
		return l.average(target, line.at(ir.Act, 1), weight)
	})
}
