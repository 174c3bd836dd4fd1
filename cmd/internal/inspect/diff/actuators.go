package diff

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) actuators() {
	var q0, kp, kd, effort shifts
	paired(d.old.Robot.Joints, d.new.Robot.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		q0.note(b.Name, known(contract.DefaultPosition(a)), known(contract.DefaultPosition(b)))
		kd.note(b.Name, known(a.Kd), known(b.Kd))
		effort.note(b.Name, known(a.Effort), known(b.Effort))
		// A mode brings its own Kp and command.
		if a.Mode != b.Mode {
			d.add(finding.ActionMode, Behavior, at(finding.Item("actuators.mode", b.Name)), b.Name,
				"a %s target becomes a %s target", contract.Word(a.Mode), contract.Word(b.Mode))
			return
		}
		kp.note(b.Name, known(a.Kp), known(b.Kp))
		d.command(a, b)
	})
	d.report(d.gain("kp", "Kp", "stiffer", "softer"), kp)
	d.report(d.gain("kd", "Kd", "more damping", "less damping"), kd)
	d.report(d.torqueLimit(), effort)
	for _, c := range d.report(perJoint{"actuators.q0", "q0", finding.DefaultPose, Behavior, d.poseEffect}, q0) {
		// A pose of all zeros may be a default that took over.
		if q0.all(func(s shift) bool { return s.new == 0 }) {
			c.alternatives = []finding.Kind{finding.MetadataGap}
		}
	}
}

func (d *differ) torqueLimit() perJoint {
	return d.gain("effort", "torque limit", "stronger", "weaker")
}

// gain describes a gain or the torque limit. more and less say what a larger and a smaller one do.
func (d *differ) gain(field, name, more, less string) perJoint {
	effect := func(s shift) string {
		if s.old == 0 || s.new == 0 {
			return ": it is off on one side"
		}
		return ": " + times(s.ratio(), more, less) + d.derived[field+" "+s.name]
	}
	return perJoint{"actuators." + field, name, finding.Gains, Behavior, effect}
}

func (d *differ) poseEffect(s shift) string {
	joint := d.new.joints[s.name]
	distance := math.Abs(s.new - s.old)
	switch {
	case s.old*s.new < 0:
		return " " + unit(joint) + ": check axis and zero"
	case unit(joint) == "m":
		return fmt.Sprintf(" m: the pose moves %.3g mm", 1000*distance)
	}
	return fmt.Sprintf(" rad: the pose moves %.3g°", spatial.Degrees(distance))
}

func (d *differ) command(a, b *pb.Joint) {
	older, newer := contract.ChannelFormulas(a.Command), contract.ChannelFormulas(b.Command)
	for i, channel := range contract.Channels {
		from, to := *older[i], *newer[i]
		// A gain that is unknown has no formula.
		if from == to || from == "" || to == "" {
			continue
		}
		kind := finding.ActionMode
		if channel == "kp" || channel == "kd" {
			kind = finding.Gains
		}
		p := at(finding.Item("action.command."+channel, b.Name))
		d.noteFormulas(d.add(kind, Behavior, p, b.Name, "the command's %s, %s, becomes %s", channel, from, to))
	}
	d.fields(a.Command, b.Command, at("action.command"), b.Name).except(contract.Channels...).rest()
}
