package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) deployment() {
	fields := d.fields(d.old.Deployment, d.new.Deployment, at("deployment"), "").
		except("motors", "mounts", "guards", "start_seconds", "bus").
		first("publish_ema", "sensor_delays")
	d.unknownQuaternion(fields)
	fields.rest()
	d.motorOrder()
	d.motors()
	d.mounts()
	d.additions()
	d.bus()
	if older, newer := contract.StartSeconds(d.old.Contract), contract.StartSeconds(d.new.Contract); older != newer {
		d.add(finding.Changed, Setup, at("deployment.start.seconds"), "",
			"the move to the start pose takes %s s", fromTo(older, newer))
	}
}

// unknownQuaternion reports an order that only one side states, which is not the other order.
func (d *differ) unknownQuaternion(fields *fieldDiff) {
	const unstated = pb.Deployment_QUATERNION_ORDER_UNSTATED
	older, newer := d.old.Deployment.Quaternion, d.new.Deployment.Quaternion
	if older != unstated && newer != unstated || !fields.take("quaternion") {
		return
	}
	word := func(order pb.Deployment_QuaternionOrder) string {
		switch {
		case order != unstated:
			return contract.Word(order)
		case d.eitherHoldsOnly(load.DeploymentSection):
			return leftToContract
		}
		return "unknown"
	}
	d.add(finding.MetadataGap, Setup, at("deployment.quaternion"), "",
		"quaternion %s to %s: the two cannot be compared", word(older), word(newer))
}

// additions compares the joints and bodies that only a deployment has.
func (d *differ) additions() {
	condition := ""
	if d.eitherHoldsOnly(load.DeploymentSection) {
		condition = ", for those joints that the policy lacks"
	}
	paired(d.old.added.Joints, d.new.added.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		for _, setting := range []struct {
			key      string
			kind     finding.Kind
			old, new float64
		}{
			{"position", finding.DefaultPose, a.Q0, b.Q0},
			{"kp", finding.Gains, a.GetKp(), b.GetKp()},
			{"kd", finding.Gains, a.GetKd(), b.GetKd()},
		} {
			if !contract.SameNumber(setting.old, setting.new) {
				d.add(setting.kind, Setup, at(finding.Item("deployment.held."+setting.key, b.Name)), b.Name,
					"the held %s goes from %s%s", setting.key, fromTo(setting.old, setting.new), condition)
			}
		}
		for _, key := range []string{"type", "body", "axis", "limits", "effort"} {
			if differs(a, b, key) {
				d.add(finding.Changed, Setup, at("deployment.robot"), b.Name, "on this robot, %s %s", key, valuesText(a, b, key))
			}
		}
	})
	digest := func(s *side) string { return contract.Digest(&pb.Robot{Bodies: s.added.Bodies}) }
	if digest(d.old) != digest(d.new) {
		d.add(finding.Frame, Setup, at("deployment.robot"), "", "the bodies on the way to the IMU change")
	}
}

func (d *differ) bus() {
	older, newer := d.old.Deployment.Bus, d.new.Deployment.Bus
	// A model that was stamped without a bus runs as it did.
	if older == nil || proto.Equal(older, newer) || newer == nil && d.new.isPartial {
		return
	}
	d.add(finding.Changed, Setup, at("deployment.bus"), "",
		"the bus goes from %s to %s", contract.BusText(older), contract.BusText(newer))
}

// leftToContract words a setting that a deployment file does not state.
const leftToContract = "the contract's value"

// deploymentFiles compares two, each of which is taken to go with the same contract.
func (d *differ) deploymentFiles() {
	d.deployment()
	d.guards()
	removed, _, _ := compareNames(d.old.loaded.Fragment.Removed, d.new.loaded.Fragment.Removed)
	for _, path := range slices.Concat(removed.removed, removed.added) {
		// Without the stop there are no guards, which has its own finding.
		if path != "deployment.stop" {
			d.add(finding.Changed, Setup, at(path), "", "%s is %s null, which drops the contract's",
				strings.TrimPrefix(path, "deployment."), comesOrGoes(slices.Contains(removed.added, path)))
		}
	}
}

func (d *differ) motorOrder() {
	p := at("deployment.motors")
	motors, oldOrder, newOrder := compareNames(contract.MotorOrder(d.old.Contract), contract.MotorOrder(d.new.Contract))
	switch {
	case (d.old.Deployment.Motors == nil) != (d.new.Deployment.Motors == nil):
		d.add(finding.MetadataGap, Setup, p, "",
			"the motors are stated on one side only, and only that side has a controller for the robot")
	case d.unexplained(motors):
		d.add(finding.TermSet, Setup, p, "", "the list of motors %s", motors)
	case !slices.Equal(oldOrder, newOrder):
		d.add(finding.JointOrder, Setup, p, "",
			"of the motors, %s: commands go to other motors", permutation(oldOrder, newOrder))
	case !motors.any() && !slices.Equal(contract.MotorSlots(d.old.Contract), contract.MotorSlots(d.new.Contract)):
		d.add(finding.JointOrder, Setup, p, "", "the empty slots change: commands go to other motors")
	}
}

func (d *differ) motors() {
	var sign, scale, zero, kp, kd shifts
	var publishStarts []jointChange
	paired(d.old.Deployment.Motors, d.new.Deployment.Motors, (*pb.Motor).GetJoint, func(a, b *pb.Motor) {
		sign.note(b.Joint, a.Sign, b.Sign)
		scale.note(b.Joint, contract.MotorScale(a), contract.MotorScale(b))
		for _, gain := range []string{"kp", "kd"} {
			if differs(a, b, "start_"+gain) {
				d.add(finding.Gains, Setup, at(finding.Item("deployment.start."+gain, b.Joint)), b.Joint,
					"the %s of the move to the start pose: %s", gain, valuesText(a, b, "start_"+gain))
			}
		}
		zero.note(b.Joint, a.Zero, b.Zero)
		trained, retrained := d.old.joints[a.Joint], d.new.joints[b.Joint]
		if differs(a, b, "kp") {
			kp = append(kp, shift{b.Joint, known(cmp.Or(a.Kp, trained.Kp)), known(cmp.Or(b.Kp, retrained.Kp))})
		}
		if differs(a, b, "kd") {
			kd = append(kd, shift{b.Joint, known(cmp.Or(a.Kd, trained.Kd)), known(cmp.Or(b.Kd, retrained.Kd))})
		}
		publishStarts = noteText(publishStarts, b.Joint, a.PublishEmaInitial, b.PublishEmaInitial)
		d.fields(a, b, at("deployment"), b.Joint).
			except("sign", "scale", "zero", "kp", "kd", "publish_ema_initial", "gap", "start_kp", "start_kd").
			rest()
	})
	d.jointChanges(finding.Filter, Setup, "deployment.publish_ema_initial", firstTargetsDiffer, publishStarts)
	signEffect := func(shift) string { return ": the motor turns the other way" }
	d.report(perJoint{"deployment.sign", "sign", finding.Sign, Setup, signEffect}, sign)
	scaleEffect := func(shift) string { return ": readings and commands are in another unit" }
	d.report(perJoint{"deployment.scale", "scale", finding.Units, Setup, scaleEffect}, scale)
	zeroEffect := func(s shift) string {
		return fmt.Sprintf(": readings and targets shift by %.3g %s", s.new-s.old, unit(d.new.joints[s.name]))
	}
	d.report(perJoint{"deployment.zero", "zero", finding.DefaultPose, Setup, zeroEffect}, zero)
	d.deployedGain("deployment.kp", "Kp", kp)
	d.deployedGain("deployment.kd", "Kd", kd)
}

// deployedGain takes the gains that the robot runs with, for the motors whose own setting has changed.
func (d *differ) deployedGain(field, name string, list shifts) {
	var changed shifts
	for _, s := range list {
		if d.eitherHoldsOnly(load.DeploymentSection) && math.IsNaN(s.old+s.new) {
			d.add(finding.Gains, Setup, at(finding.Item(field, s.name)), s.name,
				"%s goes from %s", name, strings.Replace(s.text(), "unknown", leftToContract, 1))
		} else if contract.SameNumber(s.old, s.new) {
			d.add(finding.Gains, Setup, at(field), s.name,
				"this robot keeps its %s, which departs from training on one side only", name)
		} else {
			changed = append(changed, s)
		}
	}
	effect := func(shift) string { return " on this robot" }
	d.report(perJoint{field, name, finding.Gains, Setup, effect}, changed)
}

func (d *differ) mounts() {
	older, newer := d.old.Deployment.Mounts, d.new.Deployment.Mounts
	placeOf := func(mount *pb.Mount) place { return at(finding.Path("deployment.mounts", mount.Sensor)) }
	sensors := paired(older, newer, (*pb.Mount).GetSensor, func(a, b *pb.Mount) {
		if differs(a, b, "quat_wxyz") {
			d.add(finding.Frame, Setup, placeOf(b), b.Sensor, "%s on its body", turnedBy(a.QuatWxyz, b.QuatWxyz))
		}
		d.fields(a, b, placeOf(b), b.Sensor).except("quat_wxyz").rest()
	})
	unrotated := spatial.Identity()
	for _, mount := range slices.Concat(older, newer) {
		came := slices.Contains(sensors.added, mount.Sensor)
		if came || slices.Contains(sensors.removed, mount.Sensor) {
			d.add(finding.Frame, Setup, placeOf(mount), mount.Sensor,
				"%s taken to sit on %s, %s", comesOrGoes(came), mount.Body, turnedBy(mount.QuatWxyz, unrotated[:]))
		}
	}
}
