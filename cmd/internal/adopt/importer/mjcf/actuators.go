package mjcf

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/source"
)

// actuator is MuJoCo's one model of an actuator, of which every tag but <general> is a shorthand.
// Its force is gain * input + bias, where the input is the control, or a state that the dynamics drive from that.
type actuator struct {
	// attributes holds the gear, the ranges and their switches.
	attributes map[string]string
	dynamics   string
	gain, bias factor
}

// factor is a gain or a bias. An affine one is parameters[0] + parameters[1] * length + parameters[2] * velocity.
type factor struct {
	kind       string
	parameters [3]float64
}

var unstatedActuator = actuator{dynamics: "none", gain: factor{"fixed", [3]float64{1}}, bias: factor{kind: "none"}}

// actuatorTags are the tags that share a class's one set of defaults for actuators.
var actuatorTags = []string{
	"general", "motor", "position", "velocity", "intvelocity", "damper", "cylinder", "muscle", "adhesion",
	"dcmotor", "pid", "orientation",
}

// constant returns the factor's value, unless that depends on how the robot moves.
func (f factor) constant() (value float64, isConstant bool) {
	switch f.kind {
	case "none":
		return 0, true
	case "fixed":
		return f.parameters[0], true
	case "affine":
		return f.parameters[0], f.parameters[1] == 0 && f.parameters[2] == 0
	}
	return 0, false
}

// with lays an element over the actuator. As in MuJoCo, a shorthand keeps whatever it does not set.
func (a actuator) with(e *source.Element) actuator {
	a.attributes = overlaid(a.attributes, e)
	gain, bias := &a.gain.parameters, &a.bias.parameters
	switch e.Tag {
	case "general":
		a.dynamics = cmp.Or(e.Text("dyntype"), a.dynamics)
		a.gain.kind = cmp.Or(e.Text("gaintype"), a.gain.kind)
		a.bias.kind = cmp.Or(e.Text("biastype"), a.bias.kind)
		copy(gain[:], e.Numbers("gainprm"))
		copy(bias[:], e.Numbers("biasprm"))
	case "motor":
		a.dynamics, a.gain.kind, a.bias.kind = "none", "fixed", "none"
		gain[0] = 1
	case "position", "intvelocity":
		a.gain.kind, a.bias.kind = "fixed", "affine"
		gain[0] = e.Vector("kp", gain[0])[0]
		bias[1] = -gain[0]
		bias[2] = -e.Vector("kv", -bias[2])[0]
		if e.Is("intvelocity") {
			a.dynamics, a.attributes["actlimited"] = "integrator", "true"
		} else if e.Vector("timeconst", 0)[0] > 0 {
			a.dynamics = "filterexact"
		}
	case "velocity":
		a.dynamics, a.gain.kind, a.bias.kind = "none", "fixed", "affine"
		gain[0] = e.Vector("kv", gain[0])[0]
		*bias = [3]float64{0, 0, -gain[0]}
	case "damper":
		a.dynamics, a.gain.kind, a.bias.kind = "none", "affine", "none"
		*gain = [3]float64{0, 0, -e.Vector("kv", 0)[0]}
		a.attributes["ctrllimited"] = "true"
	case "cylinder":
		a.dynamics, a.gain.kind, a.bias.kind = "filter", "fixed", "affine"
		gain[0] = e.Vector("area", gain[0])[0]
		if diameter := e.Vector("diameter", -1)[0]; diameter >= 0 {
			gain[0] = math.Pi / 4 * diameter * diameter
		}
		copy(bias[:], e.Numbers("bias"))
	case "adhesion":
		a.gain.kind, a.bias.kind = "fixed", "none"
		gain[0] = e.Vector("gain", gain[0])[0]
		a.attributes["ctrllimited"] = "true"
	default:
		// A muscle, a plugin and the like have a law of their own, which only forcerange bounds.
		a.gain.kind, a.bias.kind = "user", "user"
	}
	return a
}

// force returns what an actuator can give before its gear, over all controls and all states of the robot.
func (m *model) force(a actuator, e *source.Element, clampsControls bool) interval {
	limits := m.limits(e, "forcerange", "forcelimited")
	gain, fixedGain := a.gain.constant()
	bias, fixedBias := a.bias.constant()
	if !fixedGain || !fixedBias {
		return limits
	}
	input := unlimited
	if clampsControls {
		input = m.limits(e, "ctrlrange", "ctrllimited")
	}
	switch a.dynamics {
	case "none", "filter", "filterexact":
	case "muscle":
		input = input.clampedTo(interval{0, 1})
	default:
		input = unlimited
	}
	if a.dynamics != "none" {
		input = input.clampedTo(m.limits(e, "actrange", "actlimited"))
	}
	return input.times(gain).plus(interval{bias, bias}).clampedTo(limits)
}

// drives sums the torques that the actuators can put on each joint, directly or through fixed tendons.
// What pulls on a site, a body or a spatial tendon is no joint's motor, and is left out.
func (m *model) drives(file *source.Element) map[string]interval {
	clampsControls, disabledGroups := options(file)
	torques := map[string]interval{}
	pulls := map[string][]pull{}
	for _, element := range entries(file, "actuator") {
		a := m.classOf(element, mainClass).actuator.with(element)
		e := &source.Element{Place: element.Place, Attributes: a.attributes}
		if disabledGroups[e.Vector("group", 0)[0]] {
			continue
		}
		p := pull{force: m.force(a, e, clampsControls), gear: append(e.Numbers("gear"), 1)[0]}
		if joint := cmp.Or(element.Text("joint"), element.Text("jointinparent")); joint != "" {
			torques[joint] = torques[joint].plus(p.force.times(p.gear))
		} else if tendon := element.Text("tendon"); tendon != "" {
			pulls[tendon] = append(pulls[tendon], p)
		}
	}
	for _, tendon := range entries(file, "tendon") {
		if !tendon.Is("fixed") {
			continue
		}
		tension := m.tension(tendon, pulls[tendon.Text("name")])
		for _, wrapped := range tendon.All("joint") {
			joint := wrapped.Text("joint")
			torques[joint] = torques[joint].plus(tension.times(wrapped.Vector("coef", 0)[0]))
		}
	}
	return torques
}

// pull is an actuator's force and its gear.
type pull struct {
	force interval
	gear  float64
}

// tension sums a tendon's actuators. MuJoCo limits the sum of their forces before the gears.
func (m *model) tension(tendon *source.Element, pulls []pull) interval {
	// Unlike the other switches, this one is off unless stated.
	settings := withDefaults(tendon, map[string]string{"actuatorfrclimited": "false"})
	limits := m.limits(settings, "actuatorfrcrange", "actuatorfrclimited")
	var forces, geared interval
	for _, p := range pulls {
		forces = forces.plus(p.force)
		geared = geared.plus(p.force.times(p.gear))
	}
	if pulls == nil || slices.ContainsFunc(pulls, func(p pull) bool { return p.gear != pulls[0].gear }) {
		// With different gears, forces that cancel in that sum still pull, so it bounds nothing.
		return geared
	}
	return forces.clampedTo(limits).times(pulls[0].gear)
}

// options reads the settings of the simulation that change what an actuator can do.
func options(file *source.Element) (clampsControls bool, disabledGroups map[float64]bool) {
	clampsControls = true
	disabledGroups = map[float64]bool{}
	for _, option := range file.All("option") {
		for _, group := range option.Numbers("actuatorgroupdisable") {
			disabledGroups[group] = true
		}
		if flag := option.One("flag"); flag.Text("clampctrl") != "" {
			clampsControls = flag.Choice("clampctrl", "enable", "disable") == "enable"
		}
	}
	return clampsControls, disabledGroups
}

// efforts gives each joint the torque that the model allows it in both directions.
func (m *model) efforts(file *source.Element) {
	drives := m.drives(file)
	var lopsided []string
	for i, joint := range m.robot.Joints {
		torques := m.jointTorques[joint.Name]
		// A model may leave its motors for a trainer to add, and then only the joint's own range counts.
		if driven := drives[joint.Name].clampedTo(torques); driven != (interval{}) {
			torques = driven
		}
		backward, forward := -torques[0], torques[1]
		effort := min(backward, forward)
		if effort <= 0 {
			// The motor drives one way only.
			effort = max(backward, forward)
		}
		if effort > math.MaxFloat32 || math.IsNaN(effort) {
			continue
		}
		m.robot.Joints[i].Effort = tidy([]float64{effort})[0]
		if math.Abs(backward-forward) > 1e-9*effort {
			lopsided = append(lopsided, joint.Name)
		}
	}
	if lopsided != nil {
		m.note("The torque limit of %s depends on the direction. A contract has one limit, which is the "+
			"weaker direction's, or the only one's.", finding.Some(lopsided, 3))
	}
}
