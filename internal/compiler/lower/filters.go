package lower

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// delayAction gives an action as it was some ticks ago. A trainer often delays it because the real motors are late,
// and then the robot must not do so again.
func (l *lowering) delayAction(now *ir.Node) *ir.Node {
	ticks := int(l.Contract.Action.Delay)
	if ticks == 0 {
		return now
	}
	l.newScope("action.delay", acting).checkSize(ticks * now.Shape.Size())
	texts := l.ofDriven((*pb.DrivenJoint).GetDelayInitial)
	start := l.byText(l.driven(), texts, func(text string, joints []string) *ir.Node {
		if text == contract.FirstAction {
			return l.pickDriven(now, joints)
		}
		return l.startingValue(text, "action.delay_initial", joints)
	})
	line := l.newDelayLine("action_queue", ticks, ir.Hinted(start, "delay_start"))
	l.keepFinite(l.Program.Act(), now, "the action")
	line.push(now)
	late := line.at(ir.Act, ticks)
	if l.Contract.Deployment.ActionDelay == pb.Deployment_OMITTED && l.trainer == nil {
		late = l.b.Apply(ir.Select, l.onRobot, now, late)
	}
	return ir.Named(late, "delayed_action")
}

// targetFilter describes a filter that remembers its own last results.
type targetFilter struct {
	name  string
	depth int
	// start gives each joint's starting value, which the field states.
	start func(*pb.DrivenJoint) string
	field string
}

// filter applies one. Without a starting value, the target passes unchanged until there are enough results.
func (l *lowering) filter(f targetFilter, target *ir.Node, from func(*delayLine) *ir.Node) *ir.Node {
	var line *delayLine
	var result *ir.Node
	if starts := l.ofDriven(f.start); starts[0] != "" {
		line = l.newDelayLine(f.name+"_before", f.depth, ir.Hinted(l.startingValues(starts, f.field), f.name+"_start"))
		result = from(line)
	} else {
		line = l.newDelayLine(f.name+"_before", f.depth, l.zeros(target.Shape.Size()))
		line.slot.Initial = nil
		result = l.b.Apply(ir.Select, l.before(ir.Act, f.depth), target, from(line))
	}
	l.keepFinite(l.Program.Act(), ir.Named(result, f.name), "the "+f.name+" target")
	line.push(result)
	return result
}

func (l *lowering) limitAcceleration(target *ir.Node) *ir.Node {
	limit := l.Contract.Action.AccelLimit
	if limit == 0 {
		return target
	}
	limiter := targetFilter{"limited", 2, (*pb.DrivenJoint).GetAccelLimitInitial, "action.accel_limit_initial"}
	return l.filter(limiter, target, func(line *delayLine) *ir.Node {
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
	average := targetFilter{"smoothed", 1, (*pb.DrivenJoint).GetEmaInitial, "action.ema_initial"}
	return l.filter(average, target, func(line *delayLine) *ir.Node {
		return l.average(target, line.at(ir.Act, 1), weight)
	})
}

func (l *lowering) average(now, last *ir.Node, weight float64) *ir.Node {
	fromNow := l.b.Apply(ir.Mul, now, l.b.Floats(weight))
	fromLast := l.b.Apply(ir.Mul, last, l.b.Floats(1-weight))
	return l.b.Apply(ir.Add, fromNow, fromLast)
}

// limitByEffort moves a target as little as will keep the motor law within the effort. The law is then
// gain * (target - reading) - drag. A joint with no gain has no say in its torque, and keeps its target.
func (l *lowering) limitByEffort(target *ir.Node, readings *sensors) *ir.Node {
	const field = "action.limit_by_effort"
	if l.Contract.Action.LimitByEffort == pb.Action_MEASURED_AT_UNSTATED {
		return target
	}
	b, joints := l.b, l.driven()
	kp := l.deployed("kp", joints, (*pb.Joint).GetKp, motorKp)
	kd := l.deployed("kd", joints, (*pb.Joint).GetKd, motorKd)
	effort := l.perJoint("effort", joints, (*pb.Joint).GetEffort)
	isWheel := l.inMode(pb.Joint_VELOCITY, joints)
	wheelGain := b.Apply(ir.Mul, kd, isWheel)
	gain := b.Apply(ir.Add, b.Apply(ir.Add, kp, wheelGain), l.inMode(pb.Joint_TORQUE, joints))
	velocity := readings.standard(contract.JointVel, field, joints...)
	reading := l.measured(readings, field, joints)
	if !isZero(isWheel) {
		reading = ir.Named(b.Apply(ir.Add, reading, b.Apply(ir.Mul, velocity, isWheel)), "reading")
	}
	drag := ir.Named(b.Apply(ir.Mul, ir.Named(b.Apply(ir.Sub, kd, wheelGain), "drag_gain"), velocity), "drag")

	hasGain := ir.Named(b.Apply(ir.Less, b.Floats(0), gain), "has_gain")
	divisor := ir.Named(b.Apply(ir.Select, hasGain, gain, b.Floats(1)), "target_gain")
	bound := func(op ir.Op, name string) *ir.Node {
		lead := b.Apply(ir.Div, b.Apply(op, drag, effort), divisor)
		return ir.Hinted(b.Apply(ir.Add, reading, lead), name+"_within_effort")
	}
	lowest, highest := bound(ir.Sub, "lowest"), bound(ir.Add, "highest")
	limited := b.Apply(ir.Select, hasGain, b.Apply(ir.Min, b.Apply(ir.Max, target, lowest), highest), target)
	// A joint that moves fast could have its target drawn past the clip.
	return ir.Named(l.clipTarget(limited), "target_within_effort")
}

// smoothPublished takes a step of the robot's own filter, which runs with each command that is sent.
func (s *scope) smoothPublished(name string, joints []string, target *ir.Node) *ir.Node {
	if s.action.published == nil {
		s.action.published = map[string]*ir.Slot{}
	}
	if s.action.published[name] == nil {
		slot := &ir.Slot{Name: "published_" + name, DType: ir.Float32, Shape: target.Shape, Lasts: true}
		s.action.published[name] = slot
	}
	s.usesFresh = true
	slot, stage := s.action.published[name], s.Program.Act()
	if s.phase == publishing {
		stage = s.Program.Publish
	}
	next := s.average(target, s.b.Read(stage.ID, slot), s.Contract.Deployment.PublishEma)
	if stage.ID == ir.Act {
		first := s.firstPublished(joints, target)
		next = s.b.Apply(ir.Select, s.before(ir.Act, 1), ir.Hinted(first, "first_published_"+name), next)
	}
	next = ir.Named(s.b.Apply(ir.Select, s.onRobot, next, target), name+"_to_publish")
	if !slices.Contains(stage.Writes, ir.Write{Slot: slot, Value: next}) {
		stage.Write(slot, next)
	}
	return next
}

// firstPublished is the result of the filter's first step in an episode.
func (l *lowering) firstPublished(joints []string, target *ir.Node) *ir.Node {
	texts := make([]string, len(joints))
	for i, joint := range joints {
		texts[i] = l.motors[joint].GetPublishEmaInitial()
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return target
	}
	start := l.byText(joints, texts, func(text string, some []string) *ir.Node {
		if text == "" {
			return l.pickDriven(target, some)
		}
		return l.startingValue(text, "deployment.publish_ema_initial", some)
	})
	return l.average(target, ir.Named(start, "publish_start"), l.Contract.Deployment.PublishEma)
}
