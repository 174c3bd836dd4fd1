// HoST's policy that stands a G1 up from the ground (commit 70bb580), as its environment runs it in play.py.
import (
	"lockstep.cue/robot/g1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

// The G1 with 23 joints has one in the waist, and one in each wrist.
let Joints = [for name in g1.#MotorOrder if name !~ "waist_(roll|pitch)|wrist_(pitch|yaw)" {name}]

contract: schema.#Contract & {
	name:        "host_g1_getup"
	description: "Stands a Unitree G1 up from the ground."
	robot: {
		name: "g1_23dof", base: "floating", root: "pelvis", quaternion: "unknown"
		joints: {for name in Joints {(name): limits: "unknown"}}
	}
	joints: Joints
	time: {control_hz: 50, tuned_hz: 50, publish_hz: 200}
	actuators: {
		kp: {".*_hip_.*": 150, ".*_knee_joint": 200, ".*_ankle_.*": 40, otherwise: 100}
		kd: {".*_knee_joint": 6, ".*_ankle_.*": 2, otherwise: 4}
		effort: {".*_hip_.*|waist_.*": 88, ".*_knee_joint": 139, ".*_ankle_.*": 50, otherwise: 25}
	}
	signals: scale_draw: {type: "array", shape: [1], random: "uniform"}
	// For its first 31 ticks the robot settles: the network sees zeros, and the motors only damp.
	inputs: obs: {
		history: {frames: 6, layout: "per_frame", order: "oldest_first", fill: "zeros", skip_ticks: 31, keep_on_reset: true}
		clip: 100
		terms: [
			term.#BaseAngVel & {scale: 0.25},
			term.#ProjectedGravity,
			term.#JointPos,
			term.#JointVel & {scale: 0.05},
			term.#PreviousAction & {stage: "clipped"},
			{name: "action_scale", formula: "0.3 + 0.05 * (scale_draw - 0.5)"},
		]
	}
	action: {
		output: "actions", semantics: "raw", clip: 100, scale: 0.3, offset: "measured", measured_at: "publish"
		formulas: clipped: "select(time > 0.6, action.clipped, 0)"
	}
}
