package testkit

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
)

// RandomContracts is how many a property test tries.
var RandomContracts = flag.Int("contracts", 12, "how many random contracts to try")

type object = map[string]any

// Shuffled returns a copy in a random order.
func Shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// author writes a valid contract that uses a random choice of the features.
type author struct {
	*rand.Rand
	all, policy []string
}

func (a author) often() bool     { return a.IntN(2) == 0 }
func (a author) number() float64 { return float64(a.IntN(16)+1) / 8 }

func (a author) some(joints []string) []string {
	return Shuffled(a.Rand, joints)[:1+a.IntN(len(joints))]
}

func (a author) maybe(owner object, key string, value any) {
	if a.IntN(3) == 0 {
		owner[key] = value
	}
}

func (a author) perJoint(joints []string, value func() any) object {
	values := object{}
	for _, joint := range joints {
		values[joint] = value()
	}
	return values
}

// formula combines the leaves. It keeps to smooth functions, where rounding does not grow.
func (a author) formula(depth int, leaves ...string) string {
	if depth == 0 {
		return oneOf(a.Rand, leaves...)
	}
	x, y := a.formula(depth-1, leaves...), a.formula(a.IntN(depth), leaves...)
	// A factor of one drops the units, which random operands would not share.
	return fmt.Sprintf(oneOf(a.Rand,
		"(%s * 1 + %s * 1)",
		"(%s * 0.5 - %s * 1)",
		"tanh(%s) * %s",
		"min(%s * 1, %s * 1)",
		"sin(%s) * norm(%s)",
		"(%[1]s * %[1]s * 0.25 + mean(%s))",
		"select(command.vx > 0, %s * 1, %s * 1)",
		"select(%[1]s * 0 + command.vy > 0, %[1]s * 1, greatest(%s) * 1)",
		"-abs(%s) / (2 + cos(%s))",
	), x, y)
}

func (a author) robot() object {
	joints, bodies, parents := object{}, object{}, []string{"base"}
	triple := func() []float64 { return []float64{a.number(), -a.number(), a.number() - 1} }
	for _, joint := range a.all {
		body := joint + "_link"
		bodies[body] = object{
			"parent": oneOf(a.Rand, parents[len(parents)/2:]...),
			"pos":    triple(),
			"rpy":    oneOf(a.Rand, triple(), []float64{0, 0, 0}),
		}
		joints[joint] = object{
			"body":   body,
			"axis":   triple(),
			"limits": "none",
			"type":   oneOf(a.Rand, "revolute", "revolute", "prismatic"),
		}
		parents = append(parents, body)
	}
	bodies["tip"] = object{"parent": parents[len(parents)-1], "pos": triple()}
	return object{
		"name":       "random",
		"base":       "floating",
		"root":       "base",
		"anchor":     oneOf(a.Rand, parents...),
		"joints":     joints,
		"bodies":     bodies,
		"motors":     Shuffled(a.Rand, a.all),
		"quaternion": oneOf(a.Rand, "wxyz", "xyzw"),
	}
}

// stopModes lists the stops that suit each mode of a joint.
var stopModes = map[any][]string{
	"position": {"damp", "hold", "grip"},
	"velocity": {"damp", "hold"},
	"torque":   {"damp", "grip"},
}

// stop adds what only a robot has. A random orientation passes its limit on tilt.
func (a author) stop(deployment, action, mode object) {
	deployment["publish_hz"] = 500
	if action["measured_at"] != "publish" {
		a.maybe(deployment, "publish_ema", a.number()/4)
	}
	if a.often() {
		return
	}
	stops := object{}
	for _, joint := range a.all {
		stops[joint] = oneOf(a.Rand, stopModes[mode[joint]]...)
	}
	stop := object{"mode": stops, "kd": a.number()}
	if action["channels"] != nil {
		stop["channels"] = object{"extra": oneOf(a.Rand, "last", "zeros")}
	}
	guards := object{"tilt_degrees": 179.9, "blend_seconds": a.number() / 10, "start": "none"}
	deployment["stop"], deployment["guards"] = stop, guards
	// Few random states are inside the usual envelope.
	if len(a.all)%3 == 0 {
		guards["start"] = object{"pose": 5, "speed": 5, "tilt_degrees": 179}
	}
}

func (a author) deployment() object {
	deployment := object{"sensor_delays": "added"}
	if len(a.all)%2 == 1 {
		deployment["sensor_delays"] = "omitted"
	}
	a.maybe(deployment, "sign", a.perJoint(a.some(a.all), func() any { return -1 }))
	a.maybe(deployment, "zero", a.perJoint(a.some(a.all), func() any { return a.number() }))
	a.maybe(deployment, "kd", a.number())
	if len(a.all)%3 == 1 {
		deployment["scale"] = object{a.all[0]: 0.5}
	}
	imu := object{"body": oneOf(a.Rand, "base", "tip"), "rpy": []float64{1, 2, 3}}
	a.maybe(deployment, "mounts", object{"imu": imu})
	return deployment
}

func (a author) state() object {
	variable := func(initial any, update string) object {
		state := object{"initial": initial, "update": update, "when": oneOf(a.Rand, "before_read", "after_read")}
		a.maybe(state, "keep_on_reset", true)
		return state
	}
	return object{
		"slow":  variable(oneOf(a.Rand, "q0", "joint_pos"), "0.9 * slow + 0.1 * joint_vel"),
		"clock": variable(0, "select(command.vy > 1, 0, clock + dt)"),
		"pair":  variable([]int{1, 2}, "vec(pair[1], tanh(sum(pair) + sum(slow)))"),
	}
}

// playback says how to play the clip, of some contracts that read the anchor's velocity.
func (a author) playback(c object) {
	text, _ := json.Marshal(c)
	if !bytes.Contains(text, []byte("ref.anchor_lin_vel")) {
		return
	}
	playback := object{"align": oneOf(a.Rand, "heading", "none")}
	travel := oneOf(a.Rand, "jump_back", "go_on", "go_on_turning")
	a.maybe(playback, "loop", object{"last_frame": oneOf(a.Rand, "same_as_first", "before_first"), "travel": travel})
	difference := oneOf(a.Rand, "central", "forward", "backward")
	a.maybe(playback, "velocities", object{"difference": difference, "between_frames": "held"})
	c["playback"] = playback
}

// RandomContract writes a valid contract.
func RandomContract(random *rand.Rand) string {
	a := author{Rand: random}
	for i := range 1 + a.IntN(6) {
		a.all = append(a.all, fmt.Sprint("j", i))
	}
	a.policy = oneOf(random, Shuffled(random, a.all), a.some(a.all))
	driven := oneOf(random, a.policy, a.some(a.all))
	anyMode := func() any { return oneOf(random, "position", "position", "position", "velocity", "torque") }
	mode := a.perJoint(a.all, anyMode)
	kp := object{}
	for _, joint := range a.all {
		kp[joint] = 0
		if mode[joint] == "position" {
			kp[joint] = a.number()
		}
	}
	deployment := a.deployment()
	c := object{
		"name":       "random",
		"robot":      a.robot(),
		"joints":     a.policy,
		"deployment": deployment,
		"action":     a.action(driven),
		"time": object{
			"control_hz":   oneOf(random, 50, 50, 100),
			"tuned_hz":     50,
			"future_steps": []int{1, 2, 4}[:1+a.IntN(3)],
		},
		"actuators": object{
			"q0":     a.perJoint(a.all, func() any { return a.number() }),
			"kp":     kp,
			"kd":     1,
			"effort": 9,
			"mode":   mode,
		},
		"inputs": object{"first": a.input(driven), "second": a.input(driven)},
		"state":  a.state(),
	}
	a.stop(deployment, c["action"].(object), mode)
	a.completeAction(c, driven)
	a.maybe(c, "recurrent", object{"memory": object{"from": "next_memory", "shape": []int{1, 1 + a.IntN(3)}}})
	a.group(c)
	a.typedInputs(c)
	if a.IntN(3) == 0 {
		a.severalNetworks(c)
	}
	a.pictures(c)
	a.playback(c)
	text, _ := json.Marshal(object{"contract": c})
	return string(text)
}
