package explain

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

// gainChange is one gain of one joint that is not the contract's.
type gainChange struct {
	joint, gain   string
	stated, found float64
}

func gainOf(joint *pb.Joint, name string) **float64 {
	return map[string]**float64{"kp": &joint.Kp, "kd": &joint.Kd}[name]
}

func otherGains(changes []gainChange, source string) suspect {
	wording := byWording(lists.Map(changes, func(c gainChange) string { return c.joint }), func(i int) string {
		return fmt.Sprintf("%s is %.4g, not %.4g,", changes[i].gain, changes[i].found, changes[i].stated)
	})
	if len(slices.CompactFunc(slices.Clone(changes), func(a, b gainChange) bool { a.joint = b.joint; return a == b })) == 1 {
		wording += " for " + some(lists.Map(changes, func(c gainChange) string { return c.joint }), ", ")
	}
	return edit(finding.Gains, len(changes), func(c *pb.Contract) {
		for _, change := range changes {
			*gainOf(contract.ByName(c.Robot.Joints)[change.joint], change.gain) = new(change.found)
		}
	}, "by %s, %s", source, wording)
}

// sentGains is for a log that holds the gains themselves.
func (f *fitter) sentGains() {
	var changes []gainChange
	for _, g := range f.wrong {
		for _, c := range g.columns {
			if g.isChannel && (g.name == "kp" || g.name == "kd") && c.wrong > 0 {
				changes = append(changes, gainChange{g.labels[c.element], g.name, median(c.computed), median(c.recorded)})
			}
		}
	}
	if changes != nil {
		f.offer(otherGains(changes, "the command"))
	}
}

// series gives a joint's values under a key, or NaN.
func (l *log) series(key string) [][]float64 {
	all := make([][]float64, len(l.header.Joints))
	for _, tick := range l.ticks {
		values, _ := tick.Numbers(key)
		for joint := range all {
			if all[joint] = append(all[joint], math.NaN()); len(values) == len(all) && tick.Stop == "" {
				all[joint][tick.Index] = values[joint]
			}
		}
	}
	return all
}

// gainsFromTorque fits each motor's law to the recorded targets, whatever is wrong with those. judged counts the joints that follow one.
func (l *log) gainsFromTorque(c *pb.Contract) (changes []gainChange, judged int) {
	if !l.ticks[0].Has("torque") {
		return nil, 0
	}
	joints, motors := contract.ByName(c.Robot.Joints), map[string]*pb.Motor{}
	if l.header.MotorSpace {
		motors = contract.Motors(c)
	}
	torques, targets, positions, speeds := l.series("torque"), l.series("target"), l.series("joint_pos"), l.series("joint_vel")
	for i, name := range l.header.Joints {
		joint := joints[name]
		if joint == nil || joint.Kp == nil || joint.Kd == nil || joint.Mode != pb.Joint_POSITION ||
			joint.Command.Kp != "kp" || joint.Command.Kd != "kd" || joint.Command.Velocity != "0" || joint.Command.Torque != "0" {
			continue
		}
		// A torque is measured under the last tick's target, or computed for this tick's.
		law := fitMotor(torques[i], minus(targets[i], positions[i]), speeds[i])
		if earlier := fitMotor(torques[i], minus(l.continued(targets[i], 1), positions[i]), speeds[i]); !(law.unexplained <= earlier.unexplained) {
			law = earlier
		}
		const mostUnexplained = 0.2
		if !(law.unexplained < mostUnexplained) {
			continue
		}
		judged++
		stated := [2]float64{*joint.Kp, *joint.Kd}
		if motor := motors[name]; motor != nil {
			stated = [2]float64{*cmp.Or(motor.Kp, joint.Kp), *cmp.Or(motor.Kd, joint.Kd)}
		}
		for at, gain := range []string{"kp", "kd"} {
			if doubt := law.doubt(at, stated, l.header.Dt); math.Abs(law.gains[at]-stated[at]) > doubt {
				changes = append(changes, gainChange{name, gain, stated[at], plainest(law.gains[at], doubt/8, 0)})
			}
		}
	}
	return changes, judged
}

// motorLaw is torque = kp * error - kd * speed.
type motorLaw struct {
	gains [2]float64
	// unexplained is what is left of the torque, as a share of it. spread is how far that much could move each gain.
	unexplained float64
	spread      [2]float64
}

func fitMotor(torque, errors, speed []float64) (law motorLaw) {
	// A motor at its limit follows no law.
	top, count := pileAtTheTop(torque, 1e-3)
	torque = lists.Map(torque, func(v float64) float64 {
		return map[bool]float64{true: math.NaN(), false: v}[count > 1 && math.Abs(v) > top-1e-3]
	})
	kp, damping := solve(torque, errors, speed)
	var known, total, left, ee, es, ss float64
	for i, v := range torque {
		if miss := v - kp*errors[i] - damping*speed[i]; !math.IsNaN(miss) {
			known, total, left = known+1, total+v*v, left+miss*miss
			ee, es, ss = ee+errors[i]*errors[i], es+errors[i]*speed[i], ss+speed[i]*speed[i]
		}
	}
	const fewest = 20
	if known < fewest {
		return motorLaw{unexplained: math.NaN()}
	}
	return motorLaw{[2]float64{kp, -damping}, math.Sqrt(left / total), [2]float64{math.Sqrt(left / (ee - es*es/ss)), math.Sqrt(left / (ss - es*es/ee))}}
}

// doubt allows for the torque being a little older than the state, unless the law holds exactly. That passes for other gains.
func (law motorLaw) doubt(gain int, stated [2]float64, dt float64) float64 {
	const exact = 1e-3
	doubt := 0.02*stated[gain] + 2*law.spread[gain]
	if law.unexplained > exact {
		doubt += 0.1*stated[gain] + float64(gain)*stated[0]*dt/4
	}
	return doubt
}
