// A slow encoder of the terrain, and two policies that take turns. docs/networks.md explains it.
import (
	"lockstep.cue/robot/go1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:   "three_networks"
	robot:  go1.#Robot
	joints: go1.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: {".*_thigh_joint": 0.9, ".*_calf_joint": -1.8, otherwise: 0}, kp: 35, kd: 0.5}
	signals: scan: {type: "array", shape: [8], source: "measured"}
	groups: body: [term.#BaseAngVel, term.#ProjectedGravity, term.#JointPosRel, term.#PreviousAction & {stage: "raw"}]
	networks: {
		encoder: {
			every_ticks: 3
			inputs: heights: terms: [{name: "scan", formula: "scan"}]
			inputs: noise: {random: "normal", shape: [1, 2]}
			outputs: latent: shape: [1, 4]
		}
		walk: {
			inputs: obs: terms: [{group: "body"}, term.#Command, {name: "terrain", formula: "outputs.latent"}]
			outputs: actions: per_joint: true
		}
		stand: {
			inputs: obs: terms: [{group: "body"}]
			outputs: actions: per_joint: true
		}
	}
	switches: gait: [{network: "stand", when: "norm(command) < 0.1"}, {network: "walk"}]
	action: {output: "actions", semantics: "raw", scale: 0.25, offset: "q0"}
	deployment: stop: {mode: "damp", kd: 2}
}
