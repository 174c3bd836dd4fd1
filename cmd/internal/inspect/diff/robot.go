package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) jointOrder() {
	removed, added, oldOrder, newOrder := compareNames(d.old.PolicyJoints, d.new.PolicyJoints)
	lost, gained, _, _ := compareNames(contract.Names(d.old.Robot.Joints), contract.Names(d.new.Robot.Joints))
	d.cameOrWent = contract.Positions(slices.Concat(removed, added, lost, gained))
	switch {
	case (removed != nil || added != nil) && len(removed) == len(added):
		d.add(finding.TermSet, Behavior, at("joints"), "", "the policy %s: unless they are only renamed, the network reads and drives other joints", comings(removed, added))
	case removed != nil || added != nil:
		d.add(finding.TermSet, Weights, at("joints"), "", "the policy %s: %d joints become %d", comings(removed, added), len(d.old.PolicyJoints), len(d.new.PolicyJoints))
	case lost != nil || gained != nil:
		d.add(finding.TermSet, Callers, at("robot.joints"), "", "the robot %s, outside the policy: every per-joint array changes", comings(lost, gained))
	}
	if slices.Equal(oldOrder, newOrder) {
		return
	}
	kind, cause := finding.JointOrder, ""
	twice, backwards := contract.WrongMaps(d.old.Contract)
	for how, order := range [][]int{backwards, twice} {
		if slices.Equal(newOrder, lists.Map(order, func(i int) string { return d.old.PolicyJoints[i] })) {
			kind, cause = finding.DoubleMapping, ", as if the map from the motors were applied "+[]string{"backwards", "twice"}[how]
		}
	}
	c := d.add(kind, Behavior, at("joints"), "", "%s%s: no shape shows it, and the old weights would drive the wrong joints", permutation(oldOrder, newOrder), cause)
	// A map that is its own inverse, applied twice, is no map at all.
	if kind == finding.DoubleMapping && slices.Equal(newOrder, contract.MotorOrder(d.old.Contract)) {
		c.kind, c.alternatives = finding.JointOrder, []finding.Kind{kind}
	}
}

// unexplained reports whether a list lost or gained a joint that the robot and the policy did not.
func (d *differ) unexplained(removed, added []string) bool {
	return slices.ContainsFunc(slices.Concat(removed, added), func(joint string) bool { _, ok := d.cameOrWent[joint]; return !ok })
}

// order reports a list of joints that differs otherwise than the policy's own does. An empty one is the policy's.
func (d *differ) order(kind finding.Kind, p place, subject string, older, newer []string) {
	if slices.Equal(older, newer) {
		return
	}
	older, newer = orElse(older, d.old.PolicyJoints), orElse(newer, d.new.PolicyJoints)
	removed, added, oldOrder, newOrder := compareNames(older, newer)
	follows := func(list []string, s *side) bool {
		_, _, own, policy := compareNames(list, s.PolicyJoints)
		return len(own) == len(list) && slices.Equal(own, policy)
	}
	switch {
	case d.unexplained(removed, added):
		d.add(finding.TermSet, map[bool]string{true: Behavior, false: Weights}[len(older) == len(newer)], p, subject, "%s", comings(removed, added))
	case !slices.Equal(oldOrder, newOrder) && (!follows(older, d.old) || !follows(newer, d.new)):
		d.add(kind, Behavior, p, subject, "%s: each value goes with another joint than before", permutation(oldOrder, newOrder))
	}
}

// degreesBetween measures the turn from one unit quaternion to another. The chord keeps the digits of a tiny one.
func degreesBetween(a, b []float64) float64 {
	var apart, opposite float64
	for i := range a {
		apart, opposite = math.Hypot(apart, a[i]-b[i]), math.Hypot(opposite, a[i]+b[i])
	}
	return 4 * math.Asin(min(apart, opposite)/2) * 180 / math.Pi
}

func turn(a, b []float64) string { return fmt.Sprintf("turned by %.3g°", degreesBetween(a, b)) }

// lastDigits reports a value that two files only print differently.
func (d *differ) lastDigits(p place, subject string, gap float64) bool {
	const largest = 1e-5
	if gap < largest {
		d.add(finding.Precision, Callers, p, subject, "only the last digits differ, too little to move the robot: the fingerprint changes, so generate and stamp again")
	}
	return gap < largest
}

func (d *differ) robot() {
	older, newer := d.old.Robot, d.new.Robot
	d.apply(older, newer, at("robot"), "", Behavior, "joints bodies",
		rule{"anchor", finding.Anchor, "", "poses are compared with the reference in another body's frame"},
		rule{"root", finding.Frame, "", "the root's signals describe another body"},
		rule{"fixed_base", finding.Frame, "", "the root's signals come or go"})
	removed, added := paired(older.Bodies, newer.Bodies, (*pb.Body).GetName, func(a, b *pb.Body) {
		p := at(finding.Path("robot.bodies", b.Name))
		if differs(a, b, "quat_wxyz") && !d.lastDigits(p, b.Name, degreesBetween(a.QuatWxyz, b.QuatWxyz)*math.Pi/180) {
			d.add(finding.Frame, Behavior, p, b.Name, "%s in its parent: poses that are computed through it change", turn(a.QuatWxyz, b.QuatWxyz))
		}
		d.apply(a, b, p, b.Name, Behavior, "quat_wxyz",
			rule{"pos", finding.Frame, "", "positions that are computed through it change"}, rule{"parent", finding.Frame, "", "poses that are computed through it change"})
	})
	if (removed != nil || added != nil) && len(d.cameOrWent) == 0 {
		d.add(finding.Changed, Callers, at("robot.bodies"), "", "the robot's tree of bodies %s: the fingerprint changes, so generate and stamp again", comings(removed, added))
	}
	paired(older.Joints, newer.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		p, covered := at(finding.Path("robot.joints", b.Name)), "q0 kp kd effort mode command"
		if added != nil && a.Body == "" || removed != nil && b.Body == "" {
			a.Body, a.Axis = b.Body, b.Axis
		}
		if (a.Limits == nil) != (b.Limits == nil) {
			d.add(finding.MetadataGap, Callers, p.field("limits"), b.Name, "the limits are known on one side only")
			a.Limits = b.Limits
		}
		oldLow, oldHigh := contract.Bounds(a.Limits)
		low, high := contract.Bounds(b.Limits)
		// In a narrow range, a small gap is a large share.
		gap := max(math.Abs(low-oldLow), math.Abs(high-oldHigh)) / min(1, oldHigh-oldLow, high-low)
		if differs(a, b, "limits") && d.lastDigits(p, b.Name, gap) {
			a.Limits = b.Limits
		}
		axis := finding.Frame
		if len(a.Axis) > 0 && slices.EqualFunc(a.Axis, b.Axis, func(x, y float64) bool { return contract.SameNumber(x, -y) }) {
			axis = finding.Sign
		}
		d.apply(a, b, p, b.Name, Behavior, covered,
			rule{"axis", axis, "", "the same angle gives another pose"},
			rule{"body", finding.Frame, "", "it moves another body"},
			rule{"type", finding.Units, "", "radians and metres change places"},
			rule{"limits", finding.Clip, "", "whatever clips to its range moves with it"})
	})
}

func unit(joint *pb.Joint) string {
	return map[bool]string{true: "m", false: "rad"}[joint.GetType() == pb.Joint_PRISMATIC]
}

func (d *differ) actuators() {
	var q0, kp, kd, effort shifts
	paired(d.old.Robot.Joints, d.new.Robot.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		q0.note(b.Name, a.Q0, b.Q0)
		kd.note(b.Name, known(a.Kd), known(b.Kd))
		effort.note(b.Name, known(a.Effort), known(b.Effort))
		// A mode brings its own Kp and command.
		if a.Mode != b.Mode {
			d.add(finding.ActionMode, Behavior, at(finding.Item("actuators.mode", b.Name)), b.Name, "a %s target becomes a %s target", contract.Word(a.Mode), contract.Word(b.Mode))
			return
		}
		kp.note(b.Name, known(a.Kp), known(b.Kp))
		d.command(a, b)
	})
	gain := func(name, more, less string) func(shift) string {
		return func(s shift) string {
			if s.old == 0 || s.new == 0 {
				return ": it is off on one side"
			}
			return ": " + times(s.ratio(), more, less) + d.derived[name+" "+s.name]
		}
	}
	d.report(perJoint{"actuators.kp", "Kp", finding.Gains, Behavior, gain("kp", "stiffer", "softer")}, kp)
	d.report(perJoint{"actuators.kd", "Kd", finding.Gains, Behavior, gain("kd", "more damping", "less damping")}, kd)
	d.report(perJoint{"actuators.effort", "torque limit", finding.Gains, Behavior, gain("effort", "stronger", "weaker")}, effort)
	for _, c := range d.report(perJoint{"actuators.q0", "q0", finding.DefaultPose, Behavior, func(s shift) string {
		joint := d.new.joints[s.name]
		if s.old*s.new < 0 {
			return " " + unit(joint) + ": check axis and zero"
		} else if unit(joint) == "m" {
			return fmt.Sprintf(" m: the pose moves %.3g mm", 1000*math.Abs(s.new-s.old))
		}
		return fmt.Sprintf(" rad: the pose moves %.3g°", math.Abs(s.new-s.old)*180/math.Pi)
	}}, q0) {
		if q0.all(func(s shift) bool { return s.new == 0 }) {
			c.alternatives = []finding.Kind{finding.MetadataGap}
		}
	}
}

func (d *differ) command(a, b *pb.Joint) {
	older, newer := contract.ChannelFormulas(a.Command), contract.ChannelFormulas(b.Command)
	for i, channel := range contract.Channels {
		// A gain that is unknown has no formula.
		if *older[i] != *newer[i] && *older[i] != "" && *newer[i] != "" {
			kind := map[string]finding.Kind{"kp": finding.Gains, "kd": finding.Gains}[channel]
			c := d.add(cmp.Or(kind, finding.ActionMode), Behavior, at(finding.Item("action.command."+channel, b.Name)), b.Name, "the command's %s, %s, becomes %s", channel, *older[i], *newer[i])
			d.formulas = cmp.Or(d.formulas, c)
		}
	}
	d.unknown(a.Command, b.Command, at("action.command"), Behavior, "position velocity torque kp kd")
}

func (d *differ) deployment() {
	older, newer := d.old.Deployment, d.new.Deployment
	d.apply(older, newer, at("deployment"), "", Setup, "motors mounts guards",
		rule{"publish_ema", finding.Filter, "", "targets reach the motors with another lag, or with none at 0"},
		rule{"sensor_delays", finding.Delay, "", "the network sees this robot's sensors with another lag"},
		rule{"quaternion", finding.QuatOrder, "", "the hardware's quaternions are read the other way"},
		rule{"publish_hz", finding.Rate, "", "commands reach the motors at another rate"})
	lost, gained, oldOrder, newOrder := compareNames(contract.MotorOrder(d.old.Contract), contract.MotorOrder(d.new.Contract))
	if (older.Motors == nil) != (newer.Motors == nil) {
		d.add(finding.MetadataGap, Setup, at("deployment.motors"), "", "the motors are stated on one side only, and only that side has a controller for the robot")
	} else if d.unexplained(lost, gained) {
		d.add(finding.TermSet, Setup, at("deployment.motors"), "", "the list of motors %s", comings(lost, gained))
	} else if !slices.Equal(oldOrder, newOrder) {
		d.add(finding.JointOrder, Setup, at("deployment.motors"), "", "of the motors, %s: commands go to other motors", permutation(oldOrder, newOrder))
	}
	var sign, zero, kp, kd shifts
	paired(older.Motors, newer.Motors, (*pb.Motor).GetJoint, func(a, b *pb.Motor) {
		sign.note(b.Joint, a.Sign, b.Sign)
		zero.note(b.Joint, a.Zero, b.Zero)
		trained, retrained := d.old.joints[a.Joint], d.new.joints[b.Joint]
		if differs(a, b, "kp") {
			kp = append(kp, shift{b.Joint, known(cmp.Or(a.Kp, trained.Kp)), known(cmp.Or(b.Kp, retrained.Kp))})
		}
		if differs(a, b, "kd") {
			kd = append(kd, shift{b.Joint, known(cmp.Or(a.Kd, trained.Kd)), known(cmp.Or(b.Kd, retrained.Kd))})
		}
		d.unknown(a, b, at("deployment"), Setup, "sign zero kp kd")
	})
	d.report(perJoint{"deployment.sign", "sign", finding.Sign, Setup, func(shift) string { return ": the motor turns the other way" }}, sign)
	d.report(perJoint{"deployment.zero", "zero", finding.DefaultPose, Setup, func(s shift) string {
		return fmt.Sprintf(": readings and targets shift by %.3g %s", s.new-s.old, unit(d.new.joints[s.name]))
	}}, zero)
	for i, list := range []shifts{kp, kd} {
		field, name := []string{"deployment.kp", "deployment.kd"}[i], []string{"Kp", "Kd"}[i]
		d.report(perJoint{field, name, finding.Gains, Setup, func(shift) string { return " on this robot" }}, slices.DeleteFunc(list, func(s shift) bool {
			stays := contract.SameNumber(s.old, s.new)
			if stays {
				d.add(finding.Gains, Setup, at(field), s.name, "this robot keeps its %s, which departs from training on one side only", name)
			}
			return stays
		}))
	}
	removed, added := paired(older.Mounts, newer.Mounts, (*pb.Mount).GetSensor, func(a, b *pb.Mount) {
		p := at(finding.Path("deployment.mounts", b.Sensor))
		if differs(a, b, "quat_wxyz") {
			d.add(finding.Frame, Setup, p, b.Sensor, "%s on its body", turn(a.QuatWxyz, b.QuatWxyz))
		}
		d.apply(a, b, p, b.Sensor, Setup, "quat_wxyz", rule{"body", finding.Frame, "", "its readings are taken to be another body's"})
	})
	for _, mount := range slices.Concat(older.Mounts, newer.Mounts) {
		if went := slices.Contains(removed, mount.Sensor); went || slices.Contains(added, mount.Sensor) {
			d.add(finding.Frame, Setup, at(finding.Path("deployment.mounts", mount.Sensor)), mount.Sensor, "%s taken to sit on %s, %s",
				map[bool]string{true: "no longer", false: "now"}[went], mount.Body, turn(mount.QuatWxyz, []float64{1, 0, 0, 0}))
		}
	}
}
