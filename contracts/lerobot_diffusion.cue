// LeRobot's Diffusion Policy (release 0.7.1, which names no commit), on a six-joint arm with two cameras.
// The network is everything from the image encoder to the last denoising step, and crops its pictures itself.
// The joints, the statistics and the small pictures are those of a sample: use your own.
import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_joints: ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]

// The older frame is that of the tick before, and not that of the last run.
_twoFrames: {frames: 2, layout: "per_frame", order: "oldest_first", fill: "first_frame"}

contract: schema.#Contract & {
	name:        "lerobot_diffusion"
	description: "Moves a six-joint arm by denoised chunks of joint targets, from two ticks of two cameras."
	robot: {name: "arm", base: "fixed", root: "base", motors: _joints, joints: {for j in _joints {(j): limits: "unknown"}}}
	joints: _joints
	time: {control_hz: 30, tuned_hz: 30}
	actuators: {kp: "unknown", kd: "unknown", effort: "unknown"}
	inputs: {
		"observation.state": {shape: [1, 2, 6], history: _twoFrames, terms: [term.#NormalizedJointPos]}
		noise: {shape: [1, 16, 6], random: "normal"}
	}
	cameras: {
		front: {width: 24, height: 18, colors: "rgb"}
		wrist: {width: 24, height: 18, colors: "rgb"}
	}
	images: "observation.images": {
		stack: ["front", "wrist"]
		history: _twoFrames
		layout:  "chw"
		colors:  "rgb"
		range: [0, 1]
		mean: [0.485, 0.456, 0.406]
		std: [0.229, 0.224, 0.225]
		normalized_by: "controller"
	}
	normalization: {
		applied_by: "controller"
		epsilon:    1e-8
		state: {min: [-0.9, -1.7, -0.4, 0.1, -1.2, 0], max: [0.8, 0.6, 1.6, 1.5, 0.7, 0.9]}
		action: {min: [-0.95, -1.72, -0.48, 0.07, -1.24, 0], max: [0.83, 0.66, 1.61, 1.57, 0.72, 1]}
	}
	// Row 0 is for the tick before the run.
	action: {output: "action", semantics: "target", chunk: {horizon: 16, first_row: 1, mode: "queue", replan_ticks: 8}}
}
