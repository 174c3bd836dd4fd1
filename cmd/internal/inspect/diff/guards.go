package diff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// none is the limit of a guard that is off.
var none = math.Inf(1)

func (d *differ) limit(field, subject string, older, newer float64) {
	effect := "the guard is tighter, and stops the robot sooner"
	if newer == none {
		effect = "the guard is off"
	} else if newer > older {
		effect = "the guard is looser, and stops the robot later"
	}
	if !contract.SameNumber(older, newer) {
		values := strings.ReplaceAll(fromTo(older, newer), "+Inf", "none")
		d.add(finding.Changed, Setup, at("deployment.guards."+field), subject, "%s %s: %s", field, values, effect)
	}
}

func (d *differ) guards() {
	older, newer := d.old.Deployment.Guards, d.new.Deployment.Guards
	stop := at("deployment.stop")
	switch {
	case older == nil && newer == nil:
	case older == nil:
		d.add(finding.Changed, Setup, stop, "", "the stop is now stated, so the robot has guards")
	case newer == nil:
		d.add(finding.Changed, Setup, stop, "",
			"the stop is no longer stated: there are no guards, and the loop refuses the contract")
	default:
		d.limits(older, newer)
		d.stops(older, newer)
	}
}

func (d *differ) limits(older, newer *pb.Guards) {
	d.limit("tilt_degrees", "", cmp.Or(older.TiltDegrees, none), cmp.Or(newer.TiltDegrees, none))
	d.limit("state_age_seconds", "", older.StateAgeSeconds, newer.StateAgeSeconds)
	d.limit("missed_deadlines", "", float64(older.MissedDeadlines), float64(newer.MissedDeadlines))
	if older.Start != nil || newer.Start != nil {
		was, is := contract.StartEnvelope(d.old.Robot, older), contract.StartEnvelope(d.new.Robot, newer)
		d.limit("start.pose", "", cmp.Or(was.Pose, none), cmp.Or(is.Pose, none))
		d.limit("start.speed", "", cmp.Or(was.Speed, none), cmp.Or(is.Speed, none))
		d.limit("start.tilt_degrees", "", cmp.Or(was.TiltDegrees, none), cmp.Or(is.TiltDegrees, none))
	}
	d.fields(older, newer, at("deployment.guards"), "").
		except("start").
		except("joints", "channels", "tilt_degrees", "state_age_seconds", "missed_deadlines", "drivers_limit_torque").
		rest()
	if older.DriversLimitTorque != newer.DriversLimitTorque {
		change := `"drivers" to "guards": each command is limited to its joint's effort`
		if newer.DriversLimitTorque {
			change = `"guards" to "drivers": commands are no longer limited, so the drivers must do that`
		}
		d.add(finding.Changed, Setup, at("deployment.guards.torque_limit"), "", "torque_limit %s", change)
	}
}

func (d *differ) stops(older, newer *pb.Guards) {
	joints := paired(older.Joints, newer.Joints, (*pb.GuardedJoint).GetName, d.guardedJoint)
	if d.unexplained(joints) {
		d.add(finding.Changed, Setup, at("deployment.stop"), "", "the list of guarded joints %s", joints)
	}
	p := at("deployment.stop.channels")
	channels := paired(older.Channels, newer.Channels, (*pb.StoppedChannel).GetName, func(a, b *pb.StoppedChannel) {
		d.fields(a, b, p, b.Name).rest()
	})
	// A channel's stop comes and goes with the channel.
	if channels.any() && slices.Equal(contract.Names(d.old.Action.Channels), contract.Names(d.new.Action.Channels)) {
		d.add(finding.Changed, Setup, p, "", "the list of channels with a stop %s", channels)
	}
}

func (d *differ) guardedJoint(a, b *pb.GuardedJoint) {
	p := at("deployment.stop")
	if differs(a, b, "stop") || differs(a, b, "kd") {
		d.add(finding.Changed, Setup, p, b.Name,
			"the stop goes from %s to %s", stopText(a), stopText(b))
	}
	// A margin also follows the joint's mode and limits, whose changes have their own findings.
	was, is := d.old.joints[a.Name], d.new.joints[b.Name]
	if !differs(was, is, "mode") && !differs(was, is, "limits") {
		d.limit("margin", b.Name, marginOf(a), marginOf(b))
	}
	d.fields(a, b, p, b.Name).except("stop", "kd", "margin").rest()
}

func marginOf(joint *pb.GuardedJoint) float64 {
	if joint.Margin == nil {
		return none
	}
	return *joint.Margin
}

// stopText also words what a deployment file leaves to the contract.
func stopText(joint *pb.GuardedJoint) string {
	switch {
	case joint.Stop == pb.GuardedJoint_STOP_UNSTATED && joint.Kd == 0:
		return leftToContract
	case joint.Stop == pb.GuardedJoint_STOP_UNSTATED:
		return leftToContract + " with Kd " + number(joint.Kd)
	case joint.Stop == pb.GuardedJoint_DAMP && joint.Kd == 0:
		return "damp with " + leftToContract + " Kd"
	}
	return contract.StopText(joint)
}
