package resolve

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The usual limits. A walking G1's targets pass its limits by up to 1 rad, and it tilts by up to
// 25 degrees. It topples in a blend of 2 s.
const (
	usualMargin       = 2
	usualTiltDegrees  = 45
	usualStateAge     = 0.1
	usualMisses       = 3
	usualBlendSeconds = 0.25
)

// UsualGuards gives the limits that a contract has if it states none.
func UsualGuards(robot *pb.Robot) *pb.Guards {
	r := &resolver{c: &pb.Contract{Robot: robot, Deployment: &pb.Deployment{}}}
	r.guards(&node{}, nil)
	return r.c.Deployment.Guards
}

func stated(value *node, usual float64) float64 {
	if value == nil {
		return usual
	}
	return value.Float()
}

func (r *resolver) guards(stop, limits *node) {
	if stop == nil {
		if limits != nil {
			r.refuse(limits, finding.Invalid, "has no effect without a stop").WithHint(contract.StopHint)
		}
		return
	}
	if len(r.c.Robot.Joints) == 0 {
		r.refuse(stop, finding.Invalid, "the guards watch and stop joints, and the robot has none").
			WithHint("remove it, and stop the robot in the program that follows action.channels")
		return
	}
	guards := &pb.Guards{
		StateAgeSeconds:    stated(limits.Get("state_age_seconds"), usualStateAge),
		MissedDeadlines:    int64(min(stated(limits.Get("missed_deadlines"), usualMisses), math.MaxInt32)),
		BlendSeconds:       stated(limits.Get("blend_seconds"), usualBlendSeconds),
		DriversLimitTorque: limits.Get("torque_limit").String() == "drivers",
	}
	if tilt := limits.Get("tilt_degrees"); !r.c.Robot.FixedBase {
		guards.TiltDegrees = stated(tilt, usualTiltDegrees)
	} else if tilt.Float() != 0 {
		r.refuse(tilt, finding.Invalid, "has no effect, as the robot's base is fixed")
	}
	guards.Start = r.envelope(limits.Get("start"), guards)
	for _, channel := range sorted(stop.Get("channels")) {
		stopped := &pb.StoppedChannel{Name: channel.Key, Stop: word[pb.StoppedChannel_Stop](channel)}
		guards.Channels = append(guards.Channels, stopped)
	}
	joints := contract.Names(r.c.Robot.Joints)
	modes := r.perJoint(stop.Get("mode"), "deployment.stop.mode", finding.Invalid, joints, everyJoint)
	kd := r.perJoint(stop.Get("kd"), "deployment.stop.kd", finding.Gains, joints, someJoints)
	margins := r.perJoint(limits.Get("margin"), "deployment.guards.margin", finding.Invalid, joints, someJoints)
	for i, joint := range r.c.Robot.Joints {
		guarded := &pb.GuardedJoint{
			Name:   joint.Name,
			Stop:   word[pb.GuardedJoint_Stop](modes[i]),
			Margin: margin(joint, margins[i]),
		}
		isByName := margins[i] != nil && margins[i].Key == joint.Name
		if isByName && margins[i].String() != "none" && joint.Mode != pb.Joint_POSITION {
			r.idle(margins[i], finding.Invalid, "only a position joint has a margin")
		}
		if guarded.Stop == pb.GuardedJoint_DAMP || modes[i] == nil {
			guarded.Kd = kd[i].Float()
		}
		guards.Joints = append(guards.Joints, guarded)
	}
	slices.SortFunc(guards.Joints, func(a, b *pb.GuardedJoint) int { return cmp.Compare(a.Name, b.Name) })
	r.c.Deployment.Guards = guards
}

// envelope is nil if it is the one that the robot has anyway.
func (r *resolver) envelope(source *node, guards *pb.Guards) *pb.Envelope {
	if source == nil {
		return nil
	}
	envelope := &pb.Envelope{}
	if source.String() != "none" {
		usual := contract.UsualEnvelope(guards)
		envelope.Pose = stated(source.Get("pose"), usual.Pose)
		envelope.Speed = stated(source.Get("speed"), usual.Speed)
		envelope.TiltDegrees = stated(source.Get("tilt_degrees"), usual.TiltDegrees)
	}
	if r.c.Robot.FixedBase && envelope.TiltDegrees != 0 {
		r.refuse(source.Get("tilt_degrees"), finding.Invalid, "has no effect, as the robot's base is fixed")
	}
	if proto.Equal(envelope, contract.StartEnvelope(r.c.Robot, guards)) {
		return nil
	}
	return envelope
}

// margin is nil for a joint that no limit applies to.
// One whose limits are unknown keeps its margin, and is refused later.
func margin(joint *pb.Joint, value *node) *float64 {
	low, high := contract.Bounds(joint.Limits)
	switch {
	case value.String() == "none", joint.Mode != pb.Joint_POSITION, joint.Limits != nil && math.IsInf(high-low, 0):
		return nil
	case joint.Type == pb.Joint_PRISMATIC && joint.Limits != nil:
		return new(stated(value, high-low))
	}
	return new(stated(value, usualMargin))
}
