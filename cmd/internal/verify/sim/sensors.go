package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// sensor gives one signal's values, as the hardware would report them.
type sensor struct {
	name string
	size int
	// noise is the error that applies to it, if any does.
	noise *Kind
	read  func(r *run, values []float64)
}

var bodySignals = []string{contract.RootQuat, contract.RootAngVel, contract.RootLinVel, contract.RootPos}

// simulated lists the signals that need nothing of a scene but its joints and bodies.
var simulated = slices.Concat([]string{contract.JointPos, contract.JointVel, contract.JointTorque}, bodySignals)

// chooseSignals lists what the simulator is to supply, and refuses what it has no way to.
func (w *World) chooseSignals() error {
	var findings finding.List
	w.setup.Signals = slices.Clone(simulated)
	for _, signal := range w.contract.Signals {
		_, isConstant := w.options.Signals[signal.Name]
		isOfClip := contract.ClipColumns(w.contract, signal) != nil
		switch {
		case w.signal(signal.Name) == nil || slices.Contains(simulated, signal.Name):
		case isConstant || signal.Name == contract.Command:
			w.setup.Signals = append(w.setup.Signals, signal.Name)
		case isOfClip && w.options.Clip == "":
			refusal := w.refuse(finding.TermSet, "", "the policy tracks a motion, and needs %s", signal.Name)
			return refusal.WithHint("give the motion as --clip FILE").Err()
		case !isOfClip && signal.Random == pb.Signal_RANDOM_UNSTATED:
			w.setup.Signals = append(w.setup.Signals, signal.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.options.Signals)) {
		findings = append(findings, w.checkConstant(name)...)
	}
	return findings.Err()
}

func (w *World) sizeOf(signal *pb.Signal) int { return w.loaded.SignalPort(signal).Shape.Size() }

func (w *World) checkConstant(name string) finding.List {
	signal, count := w.signal(name), len(w.options.Signals[name])
	switch {
	case name == contract.Command || slices.Contains(simulated, name):
		return finding.List{w.refuse(finding.TermSet, "--signal", "%s comes from the simulator, or from --command", name)}
	case signal == nil:
		refusal := w.refuse(finding.UnknownName, "--signal", "the policy reads no signal %q", name)
		isSupplied := func(other string) bool { return other == contract.Command || slices.Contains(simulated, other) }
		if others := slices.DeleteFunc(contract.Names(w.loaded.Program.Signals()), isSupplied); len(others) > 0 {
			return finding.List{refusal.WithHint(finding.Suggest(name, others))}
		}
		return finding.List{refusal.WithHint("the simulator gives all that it reads")}
	case count != 1 && count != w.sizeOf(signal):
		const misfit = "%s has %d values, so give as many, or one for all, and not %d"
		return finding.List{w.refuse(finding.TermSet, "--signal", misfit, name, w.sizeOf(signal), count)}
	}
	return nil
}

// wantedSensors lists the signals that a scene's own sensors may give.
func (w *World) wantedSensors() map[string][]string {
	wanted := map[string][]string{}
	for _, name := range w.setup.Signals {
		isOwn := !slices.Contains(simulated, name) && name != contract.Command && w.options.Signals[name] == nil
		if signal := w.signal(name); signal != nil && (isOwn || name == contract.RootLinVel) {
			wanted[name] = signal.Names
			if signal.Type == pb.Signal_PER_JOINT {
				wanted[name] = w.setup.Joints
			}
		}
	}
	return wanted
}

func (w *World) bindSensors() (findings finding.List) {
	for _, name := range w.setup.Signals {
		var found sensor
		var refusal *finding.Finding
		switch {
		case name == contract.Command || w.options.Signals[name] != nil:
			continue
		case len(w.scene.Sensors[name]) > 0 || !slices.Contains(simulated, name):
			found, refusal = w.sceneSensor(w.signal(name))
		case slices.Contains(bodySignals, name):
			found, refusal = w.bodySensor(name)
		default:
			found = w.jointSensor(name)
		}
		if refusal != nil {
			findings = append(findings, refusal)
		}
		found.name = name
		w.sensors = append(w.sensors, found)
	}
	return findings
}

func (w *World) jointSensor(name string) sensor {
	s := sensor{size: len(w.setup.Joints)}
	measure := func(r *run, i int, m *motor) float64 { return m.sign * r.drives.torques[i] }
	switch name {
	case contract.JointPos:
		s.noise = PositionNoise
		measure = func(r *run, i int, m *motor) float64 {
			return m.sign*m.scale*(r.physics.Qpos[m.Qpos]+r.drives.offsets[i]) + m.zero
		}
	case contract.JointVel:
		s.noise = VelocityNoise
		measure = func(r *run, _ int, m *motor) float64 { return m.sign * m.scale * r.physics.Qvel[m.Dof] }
	}
	s.read = func(r *run, values []float64) {
		for i := range values {
			values[i] = measure(r, i, &w.motors[i])
		}
	}
	return s
}

// placement gives the body that carries a signal's sensor, or contract.World, and the sensor's rotation in it.
func (w *World) placement(name string) (body string, turn spatial.Quaternion) {
	mounted := name
	if name == contract.RootQuat || name == contract.RootAngVel {
		mounted = contract.IMU
	}
	for _, mount := range w.contract.Deployment.Mounts {
		if mount.Sensor == mounted && !w.setup.Simulated {
			return mount.Body, spatial.Quaternion(mount.QuatWxyz)
		}
	}
	if name == contract.RootPos {
		return contract.World, spatial.Identity()
	}
	return cmp.Or(w.signal(name).GetFrame(), w.contract.Robot.Root), spatial.Identity()
}

func (w *World) bodySensor(name string) (sensor, *finding.Finding) {
	frame, mount := w.placement(name)
	body := w.body(frame, w.root)
	if _, isThere := w.scene.Bodies[frame]; !isThere && frame != contract.World && frame != w.contract.Robot.Root {
		return sensor{}, w.refuse(finding.Frame, "", "%s is measured in the body %q, which the scene lacks", name, frame)
	}
	axes := func(r *run) spatial.Quaternion {
		if frame == contract.World {
			return spatial.Identity()
		}
		return r.physics.Pose(body).Quat.Mul(mount)
	}
	s := sensor{size: 3}
	var measure func(r *run) spatial.Vector
	switch name {
	case contract.RootQuat:
		s.size = 4
		s.read = func(r *run, values []float64) { w.putQuaternion(values, axes(r).Mul(r.imuTurn)) }
		return s, nil
	case contract.RootAngVel:
		s.noise = GyroNoise
		measure = func(r *run) spatial.Vector {
			angular, _ := r.physics.Velocity(body)
			return axes(r).Mul(r.imuTurn).Conjugate().Rotate(angular)
		}
	case contract.RootLinVel:
		measure = func(r *run) spatial.Vector {
			_, linear := r.physics.Velocity(body)
			return axes(r).Conjugate().Rotate(linear)
		}
	default:
		measure = func(r *run) spatial.Vector { return r.physics.Pose(body).Pos }
	}
	s.read = func(r *run, values []float64) { *(*spatial.Vector)(values) = measure(r) }
	return s, nil
}

func (w *World) putQuaternion(values []float64, q spatial.Quaternion) {
	if w.setup.Quaternion == policy.XYZW {
		q = spatial.Quaternion{q[1], q[2], q[3], q[0]}
	}
	copy(values, q[:])
}

// sceneSensor takes a signal from the scene's sensor of its name.
func (w *World) sceneSensor(signal *pb.Signal) (sensor, *finding.Finding) {
	places := w.scene.Sensors[signal.Name]
	if len(places) == 0 {
		hint := fmt.Sprintf(
			"give it a constant with --signal %s=VALUES, or add a sensor of that name to the scene",
			signal.Name,
		)
		return sensor{}, w.refuse(finding.TermSet, "", "the simulator cannot supply the signal %s", signal.Name).
			WithHint(hint)
	}
	if len(places) != w.sizeOf(signal) {
		const misfit = "%s has %d values, and the scene's sensor of that name has %d"
		return sensor{}, w.refuse(finding.TermSet, "", misfit, signal.Name, w.sizeOf(signal), len(places))
	}
	w.note("%s comes from the scene's sensor of that name", signal.Name)
	read := func(r *run, values []float64) {
		for i, place := range places {
			values[i] = r.physics.Sensors[place]
		}
		if signal.Type == pb.Signal_QUATERNION {
			w.putQuaternion(values, spatial.Quaternion(values))
		}
	}
	return sensor{size: len(places), read: read}, nil
}

func (w *World) usesSceneSensors() bool {
	return slices.ContainsFunc(w.sensors, func(s sensor) bool { return len(w.scene.Sensors[s.name]) > 0 })
}

// setSignal gives a state a signal of any type. One value stands for all.
func (w *World) setSignal(state *policy.State, name string, values []float64) error {
	if floats := state.Signal(name); floats != nil {
		for i := range floats {
			floats[i] = float32(values[i%len(values)])
		}
		return nil
	}
	signal := w.signal(name)
	values = slices.Repeat(values, w.sizeOf(signal)/len(values))
	if signal.Dtype == pb.DType_BOOL {
		return state.SetBools(name, lists.Map(values, func(value float64) bool { return value != 0 }))
	}
	return state.SetIntegers(name, lists.Map(values, func(value float64) int64 { return int64(value) }))
}

// fillAtRest gives a controller the readings of a robot that stands upright at the origin, in its default pose.
func (w *World) fillAtRest(controller *policy.Controller) {
	state := controller.State()
	for _, name := range w.setup.Signals {
		values := []float64{0}
		if name == contract.RootQuat || w.signal(name).GetType() == pb.Signal_QUATERNION {
			values = make([]float64, 4)
			_, mount := w.placement(name)
			w.putQuaternion(values, mount)
		}
		_ = w.setSignal(state, name, values) // the sizes are the signal's own
	}
	copy(state.JointPos, controller.DefaultPose())
	for _, camera := range w.setup.Cameras {
		blank := make([]byte, 4*camera.Width*camera.Height)
		_ = setPicture(state, camera, blank) // and so are these
	}
}
