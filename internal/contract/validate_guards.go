package contract

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// StopHint says how to state a stop.
const StopHint = `state it under deployment, as stop: {mode: "damp", kd: 3} for legs, ` +
	`or stop: mode: "hold" for an arm, which damping would drop`

func (v *validator) publishFilter() {
	const field = "deployment.publish_ema"
	switch d := v.c.Deployment; {
	case d.PublishEma == 0:
	case d.PublishEma < 0 || d.PublishEma >= 1:
		v.Add(finding.Filter, field, "a weight lies between 0 and 1")
	case d.PublishHz == nil:
		v.Add(finding.Rate, field, "takes a step with each command, but how many are sent in a second is not stated").
			WithHint("give deployment.publish_hz")
	case len(v.c.Action.Joints) == 0 || v.c.Action.MeasuredAt == pb.Action_PUBLISH:
		v.Add(finding.Filter, field, "needs a target that stays the same through a tick")
	}
	for _, motor := range v.c.Deployment.Motors {
		if !isPublishStart(motor.PublishEmaInitial) {
			v.Add(finding.Filter, finding.Item(field+"_initial", motor.Joint), `it is "q0", "measured" or a number`)
		}
	}
}

// isPublishStart keeps formulas out of the deployment, as the names in them would enter the policy's fingerprint.
func isPublishStart(text string) bool {
	if Word(AsWord[pb.Initial](text)) == text {
		return true
	}
	expr, err := formula.Parse(text)
	return err == nil && expr.Exact() != nil
}

func (v *validator) guards() {
	guards := v.c.Deployment.Guards
	if guards == nil {
		return
	}
	hasEachJoint := slices.Equal(Names(guards.Joints), slices.Sorted(slices.Values(Names(v.c.Robot.Joints))))
	badTiming := guards.StateAgeSeconds <= 0 || guards.MissedDeadlines < 1 || guards.BlendSeconds < 0
	badTilt := guards.TiltDegrees < 0 || guards.TiltDegrees >= 180
	if !hasEachJoint || badTiming || badTilt {
		v.Add(finding.Invalid, "deployment.guards", "the guards need each joint once, and limits above 0")
		return
	}
	if guards.BlendSeconds > MaxTicks*Float(Dt(v.c)) {
		v.Add(finding.TooLarge, "deployment.guards.blend_seconds", "a blend takes at most %d ticks", MaxTicks)
	}
	if tilt := guards.TiltDegrees; tilt > 0 && tilt < math.Pi {
		v.Add(finding.Units, "deployment.guards.tilt_degrees",
			"%s degrees would stop a robot that stands", Number(tilt)).
			WithHint("is it in radians? This one angle is in degrees")
	}
	v.start(guards.Start)
	for _, guarded := range guards.Joints {
		v.guardedJoint(guarded, v.joints[guarded.Name])
	}
	stopped := ByName(guards.Channels)
	named := Names(v.c.Action.Channels)
	for _, name := range named {
		v.stated(stopped[name].GetStop(), finding.Invalid, finding.Path("deployment.stop.channels", name),
			"what does this channel hold when the robot is stopped?")
	}
	for _, channel := range guards.Channels {
		if !slices.Contains(named, channel.Name) {
			v.Add(finding.UnknownName, finding.Path("deployment.stop.channels", channel.Name),
				"action.channels has no %q", channel.Name).
				WithHint(finding.Suggest(channel.Name, named))
		}
	}
}

func (v *validator) start(envelope *pb.Envelope) {
	const field = "deployment.guards.start"
	if seconds := v.c.Deployment.StartSeconds; !(seconds >= 0 && seconds <= MaxTicks*Float(Dt(v.c))) {
		v.Add(finding.TooLarge, "deployment.start.seconds", "the move takes at most %d ticks", MaxTicks)
	}
	tilt := envelope.GetTiltDegrees()
	switch {
	case !(min(envelope.GetPose(), envelope.GetSpeed(), tilt) >= 0 && tilt < 180):
		v.Add(finding.Invalid, field, "the envelope needs limits above 0")
	case envelope.GetPose() > 2*math.Pi:
		v.Add(finding.Units, field+".pose", "%s rad is over a full turn", Number(envelope.Pose)).
			WithHint(`is it in degrees? For no limit, write "none"`)
	case tilt > 0 && tilt < 1:
		v.Add(finding.Units, field+".tilt_degrees", "%s degrees would keep any robot from starting", Number(tilt)).
			WithHint("is it in radians? This one angle is in degrees")
	}
}

// IsLimp reports whether a position joint has no stiffness, in a simulator or on the robot.
func IsLimp(c *pb.Contract, joint *pb.Joint) bool {
	isZero := func(kp *float64) bool { return kp != nil && *kp == 0 }
	isItsLimpMotor := func(motor *pb.Motor) bool { return motor.Joint == joint.Name && isZero(motor.Kp) }
	return joint.Mode == pb.Joint_POSITION &&
		(isZero(joint.Kp) || slices.ContainsFunc(c.Deployment.Motors, isItsLimpMotor))
}

func (v *validator) guardedJoint(guarded *pb.GuardedJoint, joint *pb.Joint) {
	mode := finding.Item("deployment.stop.mode", joint.Name)
	v.stated(guarded.Stop, finding.Invalid, mode, "what does the joint do when the robot is stopped?")
	switch {
	case guarded.Stop == pb.GuardedJoint_DAMP && guarded.Kd <= 0:
		v.Add(finding.Gains, finding.Item("deployment.stop.kd", joint.Name),
			"not stated: with what Kd is %q damped?", joint.Name)
	case guarded.Stop == pb.GuardedJoint_HOLD && joint.Mode == pb.Joint_TORQUE:
		v.Add(finding.Gains, mode, "the torque joint %q has no stiffness to hold with", joint.Name).
			WithHint(`write "damp", or "grip" to keep its torque`)
	case guarded.Stop == pb.GuardedJoint_HOLD && IsLimp(v.c, joint):
		v.Add(finding.Gains, mode, "%q has no stiffness to hold with", joint.Name).WithHint(`write "damp" for it`)
	case guarded.Stop == pb.GuardedJoint_GRIP && joint.Mode == pb.Joint_VELOCITY:
		v.Add(finding.Gains, mode, "the velocity joint %q would keep turning", joint.Name).
			WithHint(`write "damp" or "hold"`)
	}
	margin := finding.Item("deployment.guards.margin", joint.Name)
	if guarded.Margin != nil && joint.Limits == nil {
		v.Add(finding.MetadataGap, margin,
			"the guard on targets needs the limits of %q, which are unknown", joint.Name).
			WithHint(`state them in robot.joints, or do without: deployment: guards: margin: "none"`)
	} else if guarded.GetMargin() < 0 {
		v.Add(finding.Invalid, margin, "a margin is at least 0")
	}
}
