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

func (l *lowering) outputNode(name string) *ir.Node {
	if l.outputPorts[name] == nil {
		output := l.outputs[name]
		l.outputPorts[name] = &ir.Port{Name: name, Doc: output.Description, DType: ir.Float32, Shape: ir.Shape{contract.Size(output.Shape)}}
	}
	return l.b.Input(ir.Act, l.outputPorts[name])
}

func (s *scope) output(name string) value {
	if contract.ReplanTicks(s.Contract) > 1 || s.LateChunks {
		s.fail(finding.ChunkTiming, "%s%s is stale on the ticks without a run of the network", outputPrefix, name)
	}
	n := s.outputNode(name)
	if s.priming {
		n = s.b.Input(ir.Prime, n.Port)
	}
	if s.outputs[name].PerJoint {
		return s.overDriven(n)
	}
	return value{node: n}
}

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
		s.failWith("give the term a stage: "+contract.Choices(pb.Feedback_RAW), finding.LastAction, "the stage of the fed-back action is not stated")
	}
	s.needDrivenJoints()
	s.usesFeedback = true
	age := int(s.feedback.Age)
	s.checkSize(age * len(s.driven()))
	at := slices.IndexFunc(s.lowering.feedback, func(f feedbackLine) bool { return proto.Equal(f.Feedback, s.feedback) })
	if at < 0 {
		at = len(s.lowering.feedback)
		name := fmt.Sprintf("last_%s_action", contract.Word(s.feedback.Stage))
		s.lowering.feedback = append(s.lowering.feedback, feedbackLine{s.feedback, s.newDelayLine(name, age, s.startingTarget(s.feedback.Initial, s.field))})
	}
	return s.restrict(s.overDriven(s.lowering.feedback[at].line.at(ir.Observe, age)), joints, "the action")
}

func (s *scope) actionStage(stage pb.Feedback_Stage, joints []string) value {
	s.needDrivenJoints()
	n := s.action[stage]
	if n == nil {
		s.fail(finding.OutputSemantics, "the output is a final target or a chunk, so there is no one %s action", contract.Word(stage))
	}
	if stage >= pb.Feedback_TARGET && s.phase >= commanding && s.Contract.Action.MeasuredAt == pb.Action_PUBLISH {
		n = s.clipTarget(s.b.Apply(ir.Add, s.measured(s.sensorsNow(), s.field), s.action[pb.Feedback_SCALED]))
	}
	if stage == pb.Feedback_FILTERED && s.phase >= commanding && s.Contract.Deployment.PublishEma != 0 {
		n = s.smoothPublished(n)
	}
	return s.restrict(s.overDriven(n), joints, "the action")
}

// smoothPublished takes a step of the robot's own filter, which runs with each command that is sent.
func (s *scope) smoothPublished(target *ir.Node) *ir.Node {
	if s.publishedTarget == nil {
		s.publishedTarget, s.usesFresh = &ir.Slot{Name: "published_target", DType: ir.Float32, Shape: target.Shape, Lasts: true}, true
	}
	stage := s.Program.Act
	if s.phase == publishing {
		stage = s.Program.Publish
	}
	next := s.average(target, s.b.Read(stage.ID, s.publishedTarget), s.Contract.Deployment.PublishEma)
	if stage.ID == ir.Act {
		next = s.b.Apply(ir.Select, s.before(ir.Act, 1), target, next)
	}
	next = ir.Named(s.b.Apply(ir.Select, s.onRobot, next, target), "target_to_publish")
	if write := (ir.Write{Slot: s.publishedTarget, Value: next}); !slices.Contains(stage.Writes, write) {
		stage.Writes = append(stage.Writes, write)
	}
	return next
}

func (l *lowering) average(now, last *ir.Node, weight float64) *ir.Node {
	return l.b.Apply(ir.Add, l.b.Apply(ir.Mul, now, l.b.Floats(weight)), l.b.Apply(ir.Mul, last, l.b.Floats(1-weight)))
}

func (l *lowering) lowerAction() {
	for _, feedback := range l.feedback {
		if l.action[feedback.Stage] == nil {
			fail(finding.LastAction, "action", "the output is a final target or a chunk, so there is no one %s action to feed back", contract.Word(feedback.Stage))
		}
		l.keepFinite(l.Program.Act, l.action[feedback.Stage], "the "+contract.Word(feedback.Stage)+" action")
		feedback.line.push(l.action[feedback.Stage])
	}
	l.lowerCommand(l.Program.Act, commanding)
	if l.usesFresh && l.findings == nil {
		l.Program.Publish = &ir.Stage{ID: ir.Publish}
		l.lowerCommand(l.Program.Publish, publishing)
	}
}

func (l *lowering) mapAction() {
	action, width := l.Contract.Action, len(l.Contract.Action.Joints)
	if width == 0 {
		return
	}
	l.action = actionStages{}
	var clips []*pb.Range
	var scales []float64
	for _, joint := range action.Joints {
		clips, scales = append(clips, joint.Clip), append(scales, joint.GetScale())
		l.Needed[l.jointIndex[joint.Name]] = true
	}
	n := l.outputNode(action.Output)
	if chunk := action.Chunk; chunk != nil {
		n = l.b.Reshape(n, int(chunk.Horizon), n.Shape.Size()/int(chunk.Horizon))
	}
	n = l.restored(l.b.Pick(n, len(n.Shape)-1, ir.Span(int(action.FirstColumn), int(action.FirstColumn)+width)...))
	var lastTarget *delayLine
	if action.Offset == pb.Action_LAST_TARGET {
		lastTarget = l.newDelayLine("last_target", 1, l.startingTarget(action.InitialTarget, "action.initial_target"))
	}
	if action.Semantics == pb.Action_RAW {
		l.action[pb.Feedback_RAW] = n
		l.action[pb.Feedback_CLIPPED] = ir.Named(l.clip(n, "action", clips...), "action")
		n = l.b.Apply(ir.Mul, l.action[pb.Feedback_CLIPPED], ir.Named(l.b.Floats(scales...), "action_scale"))
		l.action[pb.Feedback_SCALED] = ir.Named(n, "scaled_action")
		switch action.Offset {
		case pb.Action_Q0:
			n = l.b.Apply(ir.Add, l.startingTarget(pb.Initial_Q0, "action.offset"), n)
		case pb.Action_MEASURED:
			n = l.b.Apply(ir.Add, l.whenAsked(l.measured(l.observed, "action.offset")), n)
		case pb.Action_LAST_TARGET:
			n = l.b.Apply(ir.Add, l.onPositionJoints(lastTarget.at(ir.Act, 1)), n)
		}
	}
	if action.Chunk != nil {
		n = l.playChunks(n)
		l.action = actionStages{}
	}
	n = ir.Named(l.clipTarget(n), "target")
	l.action[pb.Feedback_TARGET] = n
	l.action[pb.Feedback_FILTERED] = l.smooth(l.limitAcceleration(n))
	if lastTarget != nil {
		l.keepFinite(l.Program.Act, l.action[pb.Feedback_FILTERED], "the target")
		lastTarget.push(l.action[pb.Feedback_FILTERED])
	}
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
	l.keepFinite(l.Program.Act, result, "the "+name+" target")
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
		change := l.clip(l.b.Apply(ir.Sub, l.b.Apply(ir.Sub, target, last), step), "acceleration", &pb.Range{Min: new(-limit), Max: &limit})
		// Slowing down takes time, so the result can overshoot a limit that the target kept.
		return l.clipTarget(l.b.Apply(ir.Add, l.b.Apply(ir.Add, last, step), change))
	})
}

func (l *lowering) smooth(target *ir.Node) *ir.Node {
	weight := l.Contract.Action.Ema
	if weight == 0 {
		return target
	}
	return l.filter("smoothed", 1, target, func(line *delayLine) *ir.Node { return l.average(target, line.at(ir.Act, 1), weight) })
}
