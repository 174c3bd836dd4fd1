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
		d.add(finding.Changed, Setup, at("deployment.guards."+field), subject, "%s %s: %s", field, strings.ReplaceAll(fromTo(older, newer), "+Inf", "none"), effect)
	}
}

func (d *differ) guards() {
	older, newer := d.old.Deployment.Guards, d.new.Deployment.Guards
	if (older == nil) != (newer == nil) {
		d.add(finding.Changed, Setup, at("deployment.stop"), "", "%s", map[bool]string{
			true:  "the stop is now stated, so the robot has guards",
			false: "the stop is no longer stated: there are no guards, and the loop refuses the contract",
		}[older == nil])
	}
	if older == nil || newer == nil {
		return
	}
	d.limit("tilt_degrees", "", cmp.Or(older.TiltDegrees, none), cmp.Or(newer.TiltDegrees, none))
	d.limit("state_age_seconds", "", older.StateAgeSeconds, newer.StateAgeSeconds)
	d.limit("missed_deadlines", "", float64(older.MissedDeadlines), float64(newer.MissedDeadlines))
	d.apply(older, newer, at("deployment.guards"), "", Setup, "joints channels tilt_degrees state_age_seconds missed_deadlines drivers_limit_torque",
		rule{"blend_seconds", finding.Changed, "", "the policy takes over at another pace"})
	if older.DriversLimitTorque != newer.DriversLimitTorque {
		change := `"drivers" to "guards": each command is limited to its joint's effort`
		if newer.DriversLimitTorque {
			change = `"guards" to "drivers": commands are no longer limited, so the drivers must do that`
		}
		d.add(finding.Changed, Setup, at("deployment.guards.torque_limit"), "", "torque_limit %s", change)
	}
	lost, gained := paired(older.Joints, newer.Joints, (*pb.GuardedJoint).GetName, func(a, b *pb.GuardedJoint) {
		if differs(a, b, "stop") || differs(a, b, "kd") {
			d.add(finding.Changed, Setup, at("deployment.stop"), b.Name, "the stop goes from %s to %s", contract.StopText(a), contract.StopText(b))
		}
		// A margin also follows the joint's mode and limits, whose changes have their own findings.
		if was, is := d.old.joints[a.Name], d.new.joints[b.Name]; differs(a, b, "margin") && !differs(was, is, "mode") && !differs(was, is, "limits") {
			d.limit("margin", b.Name, *cmp.Or(a.Margin, &none), *cmp.Or(b.Margin, &none))
		}
		d.unknown(a, b, at("deployment.stop"), Setup, "stop kd margin")
	})
	if d.unexplained(lost, gained) {
		d.add(finding.Changed, Setup, at("deployment.stop"), "", "the list of guarded joints %s", comings(lost, gained))
	}
	lost, gained = paired(older.Channels, newer.Channels, (*pb.StoppedChannel).GetName, func(a, b *pb.StoppedChannel) {
		d.apply(a, b, at("deployment.stop.channels"), b.Name, Setup, "", rule{"stop", finding.Changed, "", "a stopped robot is sent another value"})
	})
	// A channel's stop comes and goes with the channel.
	if len(lost)+len(gained) > 0 && slices.Equal(contract.Names(d.old.Action.Channels), contract.Names(d.new.Action.Channels)) {
		d.add(finding.Changed, Setup, at("deployment.stop.channels"), "", "the list of channels with a stop %s", comings(lost, gained))
	}
}
