package diff

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) guards() {
	older, newer := d.old.Deployment.Guards, d.new.Deployment.Guards
	if (older == nil) != (newer == nil) {
		d.add(Changed, Setup, at("deployment.stop"), "", "%s", map[bool]string{
			true:  "the stop is now stated, so the robot has guards",
			false: "the stop is no longer stated: there are no guards, and the loop refuses the contract",
		}[older == nil])
	}
	if older == nil || newer == nil {
		return
	}
	d.apply(older, newer, at("deployment.guards"), "", Setup, "joints channels",
		rule{"tilt_degrees", Changed, "", "the robot is stopped at another tilt, or never at 0"},
		rule{"state_age_seconds", Changed, "", "the robot is stopped when its state has another age"},
		rule{"missed_deadlines", Changed, "", "the robot is stopped after another number of them"},
		rule{"blend_seconds", Changed, "", "the policy takes over at another pace"})
	lost, gained := paired(older.Joints, newer.Joints, (*pb.GuardedJoint).GetName, func(a, b *pb.GuardedJoint) {
		if differs(a, b, "stop") || differs(a, b, "kd") {
			d.add(Changed, Setup, at("deployment.stop"), b.Name, "the stop goes from %s to %s", contract.StopText(a), contract.StopText(b))
		}
		// A margin also follows the joint's mode and limits, whose changes have their own findings.
		if was, is := d.old.joints[a.Name], d.new.joints[b.Name]; differs(a, b, "margin") && !differs(was, is, "mode") && !differs(was, is, "limits") {
			d.add(Changed, Setup, at("deployment.guards.margin"), b.Name, "margin %s to %s: the robot is stopped at other targets", contract.MarginText(a), contract.MarginText(b))
		}
		d.unknown(a, b, at("deployment.stop"), Setup, "stop kd margin")
	})
	if d.unexplained(lost, gained) {
		d.add(Changed, Setup, at("deployment.stop"), "", "the list of guarded joints %s", comings(lost, gained))
	}
	lost, gained = paired(older.Channels, newer.Channels, (*pb.StoppedChannel).GetName, func(a, b *pb.StoppedChannel) {
		d.apply(a, b, at("deployment.stop.channels"), b.Name, Setup, "", rule{"stop", Changed, "", "a stopped robot is sent another value"})
	})
	// A channel's stop comes and goes with the channel.
	if len(lost)+len(gained) > 0 && slices.Equal(contract.Names(d.old.Action.Channels), contract.Names(d.new.Action.Channels)) {
		d.add(Changed, Setup, at("deployment.stop.channels"), "", "the list of channels with a stop %s", comings(lost, gained))
	}
}
