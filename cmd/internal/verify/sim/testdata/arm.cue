import "lockstep.cue/schema"

contract: schema.#Contract & {
	name: "arm"
	robot: {name: "arm", base: "fixed", root: "stand", joints: shoulder: limits: [-2, 2], motors: ["shoulder"], quaternion: "wxyz"}
	joints: ["shoulder"]
	time: {control_hz: 10, tuned_hz: 10}
	actuators: {q0: 0, kp: "unknown", kd: "unknown", effort: 50}
	signals: {
		tip: {type: "vector", unit: "m", frame: "world", source: "measured"}
		goal: {type: "array", shape: [2], source: "given"}
	}
	cameras: {
		eye: {width: 2, height: 1, colors: "bgr"}
		sonar: {width: 2, height: 1, colors: "depth"}
	}
	images: {
		color: {camera: "eye", layout: "chw", colors: "rgb", range: [0, 1]}
		distance: {camera: "sonar", layout: "chw", colors: "depth"}
	}
	inputs: obs: terms: [{name: "tip", formula: "tip"}, {name: "goal", formula: "goal"}]
	outputs: seen: shape: [1, 8]
	action: {output: "actions", semantics: "raw", offset: "q0", scale: 1, channels: seen: "outputs.seen"}
	deployment: stop: {mode: "hold", channels: seen: "zeros"}
}
