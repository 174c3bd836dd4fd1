// Every kind of camera, of step and of history of pictures.
import "lockstep.cue/schema"

_bytes: {layout: "chw", range: [0, 255], ...}

contract: schema.#Contract & {
	name: "sighted"
	robot: {name: "arm", base: "fixed", root: "base", motors: ["lift"], joints: lift: limits: [-9, 9]}
	joints: ["lift"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: 10, kd: 1, effort: 100}
	cameras: {
		left: {width: 12, height: 9, colors: "rgb"}
		right: {width: 12, height: 9, colors: "bgr"}
		infrared: {width: 8, height: 6, colors: "grey"}
		range: {width: 10, height: 7, colors: "depth", no_reading: 3}
	}
	networks: encoder: {
		every_ticks: 6
		outputs: latent: shape: [1, 2]
		images: pair: _bytes & {
			stack: ["left", "right"]
			colors: "rgb"
			history: {frames: 2, layout: "per_term", order: "oldest_first", fill: "before_reset"}
		}
		images: sparse: _bytes & {
			camera: "left"
			colors: "rgb"
			history: {frames: 3, stride: 6, order: "newest_first", fill: "zeros"}
		}
		images: held: _bytes & {camera: "infrared", colors: "grey", delay: 4}
		images: late: {
			camera: "range"
			colors: "depth"
			steps: [
				{crop: {left: 1, right: 2, top: 1, bottom: 1}},
				{clip: [0, 4]},
				{resize: {width: 5, height: 4, filter: "bicubic", library: "torch"}},
				{scale: 0.5, offset: -1},
			]
			shape: [1, 4, 5]
			delay: 6
		}
		images: boxed: {
			camera: "right"
			layout: "hwc"
			colors: "rgb"
			range: [-1, 1]
			steps: [
				{crop: {left: 1, top: 0, width: 10, height: 8}},
				{resize: {width: 7, height: 9, filter: "bicubic", library: "pillow", fit: "pad", anchor: "center", pad_value: 9}},
				{flip: "both"},
				{resize: {width: 6, height: 5, filter: "area", library: "opencv", fit: "crop", anchor: "top_left"}},
				{pad: {left: 1, bottom: 2, pad_value: 200}},
				{resize: {width: 9, height: 8, filter: "bilinear", library: "opencv"}},
				{crop: {fraction: 0.8, anchor: "center_torchvision"}},
				{scale: 0.75},
				{round: "nearest"},
			]
		}
	}
	networks: actor: {
		inputs: obs: terms: [{name: "latent", formula: "outputs.latent"}, {name: "joint_pos", formula: "joint_pos"}]
		outputs: actions: per_joint: true
	}
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 1}
	deployment: stop: {mode: "damp", kd: 3}
}
