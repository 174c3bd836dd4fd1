import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "cart"
	robot: {name: "cart", base: "floating", root: "chassis", quaternion: "unknown", joints: {front: limits: "none", rear: limits: "none"}}
	joints: ["rear", "front"]
	time: {control_hz: 30, tuned_hz: 30}
	actuators: {mode: "velocity", q0: 0, kp: 0, kd: 1, effort: 5}
	inputs: obs: terms: [term.#JointVel]
	action: {output: "actions", semantics: "raw", offset: "none", scale: 1, target_clip: [5, 5.001]}
}
