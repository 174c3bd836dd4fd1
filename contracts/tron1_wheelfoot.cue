// LimX's TRON1 on wheels (tron1-rl-deploy-python, commit 08b1f11): an encoder of the last ten frames, and a policy.
// The source's own files call both inputs mlp_input and both outputs mlp_output. To stamp them, rename the tensors here.
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

let Joints = [for side in ["L", "R"] for joint in ["abad", "hip", "knee", "wheel"] {"\(joint)_\(side)_Joint"}]
let Legs = [for name in Joints if name !~ "^wheel" {name}]

contract: schema.#Contract & {
	name:        "tron1_wheelfoot"
	description: "Drives a two-legged robot on wheels at a commanded velocity."
	robot: {
		name: "wf_tron1a", base: "floating", root: "base", quaternion: "wxyz", motors: Joints
		joints: {for name in Legs {(name): limits: "unknown"}}
		joints: {wheel_L_Joint: limits: "none", wheel_R_Joint: limits: "none"}
	}
	joints: Joints
	time: {control_hz: 50, tuned_hz: 50, publish_hz: 500}
	actuators: {
		mode: {"wheel_.*": "velocity", otherwise: "position"}
		q0: 0
		kp: {"wheel_.*": 0, otherwise: 42}
		kd: {"wheel_.*": 0.8, otherwise: 2.5}
		effort: {"wheel_.*": 40, otherwise: 80}
	}
	groups: frame: [
		term.#BaseAngVel & {scale: 0.25},
		term.#ProjectedGravity,
		term.#JointPosRel & {joints: Legs},
		term.#JointVel & {scale: 0.05},
		// What is fed back is the action that would have given the limited target.
		{name: "last_action", formula: "previous_action / action.scale", stage: "filtered", initial: "zeros"},
	]
	networks: encoder: {
		inputs: encoder_input: {
			shape: [280]
			history: {frames: 10, layout: "per_frame", order: "oldest_first", fill: "first_frame"}
			terms: [{group: "frame"}]
		}
		outputs: latent: shape: [3]
	}
	networks: policy: {
		inputs: policy_input: {
			shape: [34]
			terms: [
				{name: "latent", formula: "outputs.latent"},
				{group: "frame", clip: 100},
				term.#Command & {scale: [1.5, 1, 0.5]},
			]
		}
		outputs: actions: shape: [8]
	}
	action: {
		output: "actions", semantics: "raw", clip: 100, offset: "q0"
		scale: {"wheel_.*": 0.8, otherwise: 0.25}
		// Each command limits the tick's target anew. The source limits what the command before it left, and feeds
		// the last result back. The two differ only if a joint at its limit moves within a tick.
		limit_by_effort: "publish"
	}
	deployment: {
		stop: {mode: "damp", kd: {"wheel_.*": 0.8, otherwise: 2.5}}
		guards: margin: "none" // State the legs' limits to have this guard too.
	}
}
