// openpi's pi0 on ALOHA's two arms (commit 15a9616), with the tensors of its PyTorch path. The network is the whole sampler.
// The statistics and the small pictures are those of a sample: use your own, and pictures of 224 by 224.
import (
	"lockstep.cue/robot/aloha"
	"lockstep.cue/schema"
)

// The camera behind each of the network's pictures.
_views: {base_0_rgb: "cam_high", left_wrist_0_rgb: "cam_left_wrist", right_wrist_0_rgb: "cam_right_wrist"}

contract: schema.#Contract & {
	name:        "openpi_pi0_aloha"
	description: "Moves ALOHA's two arms as a prompt says, by chunks of joint offsets, from three cameras."
	robot:       aloha.#Robot
	joints:      aloha.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {kp: "unknown", kd: "unknown", effort: "unknown"}
	constants: {
		flip: {".*_(shoulder|elbow)": -1, otherwise: 1}
		is_gripper: {".*_gripper": 1, otherwise: 0}
	}
	// The network knows a gripper by the angle of its motor's horn, and the robot by its opening from 0 to 1.
	values: {
		opening: "0.01844 + 0.03956 * joint_pos"
		horn:    "asin(clip((0.022 * 0.022 + opening * opening - 0.036 * 0.036) / (2 * 0.022 * max(opening, 0.001)), -1, 1))"
	}
	inputs: {
		state: terms: [
			{name: "joints", formula: "normalized(select(is_gripper > 0, (horn - 0.5476) / 1.082, flip * joint_pos))"},
			{name: "padding", formula: "zeros(18)"},
		]
		tokenized_prompt: {shape: [1, 48], dtype: "int64", supplied_by: "caller"}
		tokenized_prompt_mask: {shape: [1, 48], dtype: "bool", supplied_by: "caller"}
		noise: {shape: [1, 50, 32], random: "normal"}
	}
	for view, name in _views {
		cameras: (name): {width: 32, height: 24, colors: "rgb"}
		images: "image/\(view)": {
			camera: name
			size: {width: 16, height: 16}
			resize: "pad"
			layout: "chw"
			colors: "rgb"
			range: [-1, 1]
		}
		inputs: "image_mask/\(view)": {shape: [1], dtype: "bool", terms: [{name: "is_there", formula: "true"}]}
	}
	normalization: {
		applied_by:         "controller"
		epsilon:            1e-6
		always_add_epsilon: true
		state: {
			mean: [0.017, 0.641, -0.783, -0.065, 0.245, 0.022, -0.097, 0.029, 0.618, -0.785, 0.001, 0.227, -0.037, -0.078]
			std: [0.291, 0.336, 0.24, 0.321, 0.261, 0.279, 0.425, 0.284, 0.346, 0.494, 0.488, 0.417, 0.362, 0.283]
		}
		action: {
			mean: [0.002, 0.002, 0.021, -0.011, -0.004, 0.02, 0.006, 0.007, -0.005, -0.016, 0.002, 0.001, -0.012, -0.007]
			std: [0.111, 0.181, 0.141, 0.141, 0.17, 0.098, 0.35, 0.162, 0.174, 0.103, 0.176, 0.103, 0.09, 0.35]
		}
	}
	outputs: actions: shape: [1, 50, 32]
	// An arm's rows are offsets from its pose on the tick of the run. A gripper's are angles, by another map than its reading's.
	action: {
		output:    "actions"
		semantics: "raw"
		scale: {".*_(shoulder|elbow)": -1, ".*_gripper": 1 / 2.1123, otherwise: 1}
		offset: {".*_gripper": (0.5476 + 0.6213) / 2.1123, otherwise: "measured"}
		measured_at: "observe"
		chunk: {horizon: 50, mode: "queue", replan_ticks: 25}
	}
	deployment: stop: mode: {".*_gripper": "grip", otherwise: "hold"}
}
