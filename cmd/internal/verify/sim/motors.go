package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// motor drives one joint. The motors are in the order of the setup's joints.
type motor struct {
	mujoco.Place
	name              string
	sign, scale, zero float64
	// kp and kd serve where a command has no gains. effort is +Inf if nothing limits the torque.
	kp, kd, effort float64
	isWheel        bool
}

func (w *World) bindMotors() (findings finding.List) {
	joints, deployed := contract.ByName(w.contract.Robot.Joints), contract.Motors(w.contract)
	var lackGains []string
	for i, name := range w.setup.Joints {
		joint, inScene := joints[name], w.scene.Joints[i]
		kp, kd := cmp.Or(joint.Kp, inScene.Kp), cmp.Or(joint.Kd, inScene.Kd)
		if kp == nil || kd == nil {
			lackGains = append(lackGains, name)
			continue
		}
		m := motor{Place: inScene.Place, name: name, sign: 1, scale: 1, kp: *kp, kd: *kd}
		m.effort = *cmp.Or(joint.Effort, inScene.Effort, new(math.Inf(1)))
		m.isWheel = joint.Mode == pb.Joint_VELOCITY
		if !w.setup.Simulated {
			m.sign, m.zero = deployed[name].Sign, deployed[name].Zero
			m.scale = contract.MotorScale(deployed[name])
		}
		w.motors = append(w.motors, m)
	}
	if lackGains == nil {
		return nil
	}
	const unknown = "the gains of %s are unknown, and the scene has no position actuator to take them from"
	return finding.List{w.refuse(finding.Gains, "actuators.kp", unknown, finding.Some(lackGains, 3))}
}

// noteDifferences says where the contract's values have replaced others in the scene, and the reverse.
func (w *World) noteDifferences() {
	joints := contract.ByName(w.contract.Robot.Joints)
	limit := func(inScene mujoco.Joint, end int) *float64 {
		if inScene.Limits == nil {
			return nil
		}
		return &inScene.Limits[end]
	}
	differing, taken := map[string][]string{}, map[string][]string{}
	var damped []string
	for i, name := range w.setup.Joints {
		joint, inScene := joints[name], w.scene.Joints[i]
		for what, values := range map[string][2]*float64{
			"Kp":           {joint.Kp, inScene.Kp},
			"Kd":           {joint.Kd, inScene.Kd},
			"torque limit": {joint.Effort, inScene.Effort},
			"lower limit":  {contract.LowerLimit(joint), limit(inScene, 0)},
			"upper limit":  {contract.UpperLimit(joint), limit(inScene, 1)},
		} {
			switch own, other := values[0], values[1]; {
			case other == nil:
			case own == nil:
				taken[what] = append(taken[what], name)
			case math.Abs(*own-*other) > 1e-3*max(1, math.Abs(*own)):
				differing[what] = append(differing[what], fmt.Sprintf("%s has %.4g there, and gets %.4g", name, *other, *own))
			}
		}
		if inScene.IsDampedByJoint && *inScene.Kd > 0 {
			damped = append(damped, name)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(differing)) {
		w.note("the contract's %s replaces another in the scene, on %d of the joints: %s",
			what, len(differing[what]), differing[what][0])
	}
	for _, what := range slices.Sorted(maps.Keys(taken)) {
		w.note("the contract has no %s for %s, so the scene's applies", what, finding.Some(taken[what], 3))
	}
	if damped != nil {
		w.note("the position actuators of %s have no kv, so the joint's damping is taken for their Kd",
			finding.Some(damped, 3))
	}
	w.noteOmissions()
}

// noteOmissions says what a real robot would have, and the simulated one lacks.
func (w *World) noteOmissions() {
	if channels := contract.Names(w.contract.Action.Channels); len(channels) > 0 {
		w.note("nothing in the scene follows the channels %s", finding.Some(channels, 3))
	}
	if !w.setup.Simulated && w.contract.Deployment.SensorDelays == pb.Deployment_OMITTED {
		w.note("the deployment leaves the terms' delays to the real sensors. Add theirs with --with sensor-delay=MS")
	}
}

// ownDelay is the latency that the deployment says its motors have.
func (w *World) ownDelay() float64 {
	if w.setup.Simulated || w.contract.Deployment.ActionDelay != pb.Deployment_OMITTED {
		return 0
	}
	return float64(w.contract.Action.Delay) * contract.Float(contract.Dt(w.contract))
}

// order is one joint's command, in the scene's signs and zeros.
type order struct{ position, velocity, torque, kp, kd float64 }

// sent is a command on its way to the motors.
type sent struct {
	arrivalStep int
	orders      []order
}

// drives is the motors of one trial.
type drives struct {
	motors   []motor
	physics  *mujoco.Physics
	timestep float64
	// These follow from the trial's errors. smoothing is the filter's weight for a new target.
	delaySteps                int
	smoothing, gain, strength float64
	offsets                   []float64

	underway []sent
	// held is the command in force, and filtered its targets so far.
	held, filtered []order
	// torques are those of the last step.
	torques []float64
	// passive is each joint's own damping.
	passive    []float64
	isImplicit bool
}

func (w *World) newDrives(physics *mujoco.Physics, errs Errors, offsets []float64) *drives {
	timestep := w.scene.Timestep
	d := &drives{
		motors:     w.motors,
		physics:    physics,
		timestep:   timestep,
		delaySteps: stepsIn(w.ownDelay()+errs[CommandDelay]/1000, timestep),
		smoothing:  1 - math.Exp(-2*math.Pi*cmp.Or(errs[TargetFilter], math.Inf(1))*timestep),
		gain:       errs.share(HighGains) * errs.share(LowGains),
		strength:   errs.share(WeakMotors),
		offsets:    offsets,
		torques:    make([]float64, len(w.motors)),
		passive:    lists.Map(w.motors, func(m motor) float64 { return physics.Damping[m.Dof] }),
		isImplicit: w.scene.IsImplicit,
	}
	d.reset()
	return d
}

// stepsIn rounds a time up to whole steps.
func stepsIn(seconds, timestep float64) int { return int(math.Ceil(seconds/timestep - 1e-6)) }

// reset holds the present pose until a command arrives.
func (d *drives) reset() {
	d.underway = nil
	d.held = lists.Map(d.motors, func(m motor) order {
		return order{position: d.physics.Qpos[m.Qpos], kp: d.gain * m.kp, kd: d.gain * m.kd}
	})
	d.filtered = slices.Clone(d.held)
	clear(d.torques)
}

func (d *drives) send(command *policy.Command, step int) {
	orders := make([]order, len(d.motors))
	for i, m := range d.motors {
		kp, kd := m.kp, m.kd
		if command.Kp != nil {
			kp = m.scale * float64(command.Kp[i])
		}
		if command.Kd != nil {
			kd = m.scale * float64(command.Kd[i])
		}
		orders[i] = order{
			position: m.sign*(float64(command.Position[i])-m.zero)/m.scale - d.offsets[i],
			velocity: m.sign * float64(command.Velocity[i]) / m.scale,
			torque:   m.sign * float64(command.Torque[i]),
			kp:       d.gain * kp,
			kd:       d.gain * kd,
		}
	}
	d.underway = append(d.underway, sent{arrivalStep: step + d.delaySteps, orders: orders})
}

// apply sets the torques of one step.
func (d *drives) apply(step int) {
	for len(d.underway) > 0 && d.underway[0].arrivalStep <= step {
		d.held = d.underway[0].orders
		d.underway = d.underway[1:]
	}
	p, isImplicit := d.physics, d.isImplicit || d.needsImplicit()
	for i := range d.motors {
		m, wanted, target := &d.motors[i], &d.held[i], &d.filtered[i]
		target.position += d.smoothing * (wanted.position - target.position)
		target.velocity += d.smoothing * (wanted.velocity - target.velocity)
		speed := p.Qvel[m.Dof]
		torque := wanted.kp*(target.position-p.Qpos[m.Qpos]) + wanted.kd*(target.velocity-speed) + wanted.torque
		effort := d.strength * m.effort
		d.torques[i] = max(-effort, min(effort, torque))

		// MuJoCo integrates a joint's damping implicitly. So Kd is added to that, and the force of it is cancelled.
		implicit := 0.0
		if isImplicit {
			implicit = wanted.kd
		}
		p.Damping[m.Dof] = d.passive[i] + implicit
		p.Torques[m.Dof] = d.torques[i] + implicit*speed
	}
}

// needsImplicit reports whether an explicit step of the held command might oscillate, where a real motor does not.
func (d *drives) needsImplicit() bool {
	// The limit is 2 for a joint by itself, and less for joints that move each other.
	const stableBelow = 1
	for i, m := range d.motors {
		if d.held[i].kd*d.timestep*d.physics.InverseInertia[m.Dof] > stableBelow {
			return true
		}
	}
	return false
}
