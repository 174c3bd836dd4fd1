// One camera of 640 by 480, for tools/bench-pictures. The files beside this one add the steps.
import "lockstep.cue/schema"

contract: schema.#Contract & {
	name: "policy"
	robot: {name: "arm", base: "fixed", root: "base", motors: ["lift"], joints: lift: limits: "none"}
	joints: ["lift"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {kp: 10, kd: 1, effort: 10}
	inputs: state: terms: [{name: "joint_pos", formula: "joint_pos"}]
	cameras: top: {width: 640, height: 480, colors: "rgb"}
	images: image: {camera: "top", layout: "chw", colors: "rgb", range: [-1, 1]}
	action: {output: "actions", semantics: "target"}
}
