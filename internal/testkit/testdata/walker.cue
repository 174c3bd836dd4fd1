// A small quadruped with a history and a gait clock. make.py writes the same controller by hand, and records it.
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walker"
	robot: {
		name:       "walker"
		base:       "floating"
		root:       "trunk"
		quaternion: "wxyz"
		motors: ["fl_hip", "fl_knee", "fr_hip", "fr_knee", "rl_hip", "rl_knee", "rr_hip", "rr_knee"]
		joints: {for name in motors {(name): limits: [-2, 2]}}
	}
	joints: ["fl_hip", "fr_hip", "rl_hip", "rr_hip", "fl_knee", "fr_knee", "rl_knee", "rr_knee"]
	time: {control_hz: 50, tuned_hz: 50, simulators: mujoco: {physics_hz: 500, decimation: 10}}
	actuators: {
		q0: {".*_hip": 0.51234, ".*_knee": -1.02468}
		kp: {".*_hip": 20, ".*_knee": 25}
		kd:     0.4
		effort: 30
	}
	state: gait_time: {initial: 0, update: "gait_time + dt", when: "after_read"}
	let Gait = {params: {clock: "gait_time", period: 0.5}}
	inputs: obs: {
		history: {frames: 3, layout: "per_term", order: "oldest_first", fill: "first_frame"}
		terms: [
			term.#BaseAngVel & {scale: 0.25},
			term.#ProjectedGravity,
			term.#Command & {scale: [2, 2, 0.25]},
			term.#JointPosRel,
			term.#JointVel & {scale: 0.05},
			term.#PreviousAction & {stage: "raw"},
			term.#ClockSin & Gait,
			term.#ClockCos & Gait,
		]
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 0.25}
	deployment: stop: {mode: "damp", kd: 1}
}
