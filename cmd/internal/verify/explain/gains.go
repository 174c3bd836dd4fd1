package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// gainChange is one gain of one joint that is not the contract's.
type gainChange struct {
	joint, gain string
	// doubt is how far found may be off.
	stated, found, doubt float64
}

func jointsOf(changes []gainChange) []string {
	return lists.Map(changes, func(c gainChange) string { return c.joint })
}

func (l *log) otherGains(c *pb.Contract, changes []gainChange, source string) candidate {
	wording := byWording(jointsOf(changes), func(i int) string {
		return fmt.Sprintf("%s is %.4g, not %.4g,", changes[i].gain, changes[i].found, changes[i].stated)
	})
	differsFromFirst := func(c gainChange) bool {
		return c.gain != changes[0].gain || c.stated != changes[0].stated || c.found != changes[0].found
	}
	// byWording names no joint then, but these are only some of the robot's.
	if !slices.ContainsFunc(changes, differsFromFirst) {
		wording += " for " + some(jointsOf(changes), ", ")
	}
	cause, fix := l.causeOfGains(c, changes)
	change := edit(finding.Gains, len(changes), func(c *pb.Contract) {
		joints := contract.ByName(c.Robot.Joints)
		for _, change := range changes {
			if change.gain == "kp" {
				joints[change.joint].Kp = new(change.found)
			} else {
				joints[change.joint].Kd = new(change.found)
			}
		}
	}, "%sby %s, %s", cause, source, wording)
	change.fix = fix
	return change
}

const gainsByName = "bind the gains to the joints by name, as the targets are. Do not state them in the deployment"

// causeOfGains recognises the contract's own gains in the wrong places. It gives the start of a message and a fix, or
// nothing.
func (l *log) causeOfGains(c *pb.Contract, changes []gainChange) (cause, fix string) {
	joints := contract.ByName(c.Robot.Joints)
	areAll := func(gainOf func(change gainChange) float64) bool {
		return len(changes) > 1 && !slices.ContainsFunc(changes, func(change gainChange) bool {
			return !(math.Abs(gainOf(change)-change.found) <= change.doubt+1e-3*change.found)
		})
	}
	fromOtherJoint := func(from, to []string) func(gainChange) float64 {
		return func(change gainChange) float64 {
			at := slices.Index(to, change.joint)
			if at < 0 || at >= len(from) {
				return math.NaN()
			}
			return statedGain(joints[from[at]], change.gain)
		}
	}
	for _, motors := range [][]string{contract.MotorOrder(c), l.header.Joints} {
		if areAll(fromOtherJoint(c.PolicyJoints, motors)) {
			return "the gains are the contract's, but in the policy's order: they skip the joint map. So ", gainsByName
		} else if areAll(fromOtherJoint(motors, c.PolicyJoints)) {
			return "the gains are the contract's, but out of order: they go through the joint map twice. So ", gainsByName
		}
	}
	otherGain := map[string]string{"kp": "kd", "kd": "kp"}
	if areAll(func(change gainChange) float64 { return statedGain(joints[change.joint], otherGain[change.gain]) }) {
		return "kp and kd have changed places: ", "send each gain in its own field"
	}
	return "", ""
}

func statedGain(joint *pb.Joint, gain string) float64 {
	if gain == "kp" {
		return joint.GetKp()
	}
	return joint.GetKd()
}

// sentGains is for a log that holds the gains themselves.
func (f *fitter) sentGains() {
	var changes []gainChange
	for _, g := range f.wrong {
		for _, c := range g.columns {
			if g.isChannel && (g.name == "kp" || g.name == "kd") && c.wrong > 0 {
				stated, found := series.Median(c.computed), series.Median(c.recorded)
				changes = append(changes, gainChange{g.labels[c.element], g.name, stated, found, c.slack})
			}
		}
	}
	if changes != nil {
		f.offer(f.otherGains(f.contract(), changes, "the command"))
	}
}

// series gives a joint's values under a key, or NaN.
func (l *log) values(key string) [][]float64 {
	all := make([][]float64, len(l.header.Joints))
	for _, tick := range l.ticks {
		values, _ := tick.Numbers(key)
		for joint := range all {
			value := math.NaN()
			if len(values) == len(all) && tick.Stop == "" {
				value = values[joint]
			}
			all[joint] = append(all[joint], value)
		}
	}
	return all
}

// gainsFromTorque fits each motor's law to the recorded targets, whatever is wrong with those. judged counts the joints
// that follow one.
func (l *log) gainsFromTorque(c *pb.Contract) (changes []gainChange, judged int) {
	if !l.ticks[0].Has("torque") {
		return nil, 0
	}
	joints := contract.ByName(c.Robot.Joints)
	var motors map[string]*pb.Motor
	if l.header.MotorSpace {
		motors = contract.Motors(c)
	}
	torques, targets := l.values("torque"), l.values("target")
	positions, speeds := l.values("joint_pos"), l.values("joint_vel")
	for i, name := range l.header.Joints {
		joint := joints[name]
		if joint == nil || !isPlainPD(joint) {
			continue
		}
		// A torque is measured under the last tick's target, or computed for this tick's.
		law := fitMotor(torques[i], series.Minus(targets[i], positions[i]), speeds[i])
		earlier := fitMotor(torques[i], series.Minus(l.starts.Earlier(targets[i], 1), positions[i]), speeds[i])
		if !(law.unexplained <= earlier.unexplained) {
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
			for at := range stated {
				stated[at] /= contract.MotorScale(motor)
			}
		}
		for at, gain := range []string{"kp", "kd"} {
			if doubt := law.doubt(at, stated, l.header.Dt); math.Abs(law.gains[at]-stated[at]) > doubt {
				found := series.Plainest(law.gains[at], doubt/8, 0)
				changes = append(changes, gainChange{name, gain, stated[at], found, law.doubt(at, law.gains, l.header.Dt)})
			}
		}
	}
	return changes, judged
}

// isPlainPD reports whether a joint's motor is sent only a position and its own known gains.
func isPlainPD(joint *pb.Joint) bool {
	if joint.Kp == nil || joint.Kd == nil || joint.Mode != pb.Joint_POSITION {
		return false
	}
	command := joint.Command
	return command.Kp == "kp" && command.Kd == "kd" && command.Velocity == "0" && command.Torque == "0"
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
		if count > 1 && math.Abs(v) > top-1e-3 {
			return math.NaN()
		}
		return v
	})
	kp, damping := series.Solve(torque, errors, speed)
	var known, total, left float64
	// These sum the products of the error and the speed.
	var ee, es, ss float64
	for i, v := range torque {
		if miss := v - kp*errors[i] - damping*speed[i]; !math.IsNaN(miss) {
			known++
			total += v * v
			left += miss * miss
			ee += errors[i] * errors[i]
			es += errors[i] * speed[i]
			ss += speed[i] * speed[i]
		}
	}
	const fewest = 20
	if known < fewest {
		return motorLaw{unexplained: math.NaN()}
	}
	return motorLaw{
		gains:       [2]float64{kp, -damping},
		unexplained: math.Sqrt(left / total),
		spread:      [2]float64{math.Sqrt(left / (ee - es*es/ss)), math.Sqrt(left / (ss - es*es/ee))},
	}
}

// doubt allows for the torque being a little older than the state, unless the law holds exactly. That passes for other
// gains.
func (law motorLaw) doubt(gain int, stated [2]float64, dt float64) float64 {
	const exact = 1e-3
	doubt := 0.02*stated[gain] + 2*law.spread[gain]
	if law.unexplained > exact {
		doubt += 0.1*stated[gain] + float64(gain)*stated[0]*dt/4
	}
	return doubt
}
