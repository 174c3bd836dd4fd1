// Edit freely: lockstep import replaces this file only while it is unchanged (7dec64b72b8b).
// Imported from ProtoMotions: protomotions.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["knee", "hip", "wheel"]
	time: {
		control_hz: 50
		tuned_hz:   50
		future_steps: [1, 4]
		simulators: {protomotions: {physics_hz: 200, decimation: 4}}
	}
	actuators: {
		q0: {hip: 0.1, knee: 0.2, wheel: 0.3}
		kp: {hip: 10, knee: 20, wheel: 30}
		kd: {hip: 1, knee: 2, wheel: 3}
		effort: {hip: 80, otherwise: "unknown"}
	}
	inputs: {
		rot: {terms: [term.#AnchorQuat & {params: {order: "wxyz"}}]}
		future: {shape: [1, 2, 3], terms: [term.#RefJointPos]}
	}
	outputs: {"out/kp": {per_joint: true}}
	action: {
		output:    "targets"
		semantics: "target"
		command: {kp: "outputs[\"out/kp\"]"}
		accel_limit: 0.05
		ema:         0.6
	}
	robot: {
		name: "biped"
		base: {TODO: "write \"floating\" if the root moves freely, or \"fixed\" if it is bolted down"}
		root:   "pelvis"
		anchor: "shin"
		// The deployment loop reads MuJoCo's quaternions. Check this against your hardware when you add its
		// motors.
		quaternion: "wxyz"
		joints: {
			hip: {body: "thigh", axis: [0, 1, 0], limits: [-1, 2], effort: 80}
			knee: {type: "prismatic", body: "shin", axis: [1, 0, 0], limits: [0, 0.5]}
			wheel: {body: "rim", axis: [1, 0, 0], limits: "none"}
		}
		bodies: {
			thigh: {parent: "pelvis", pos: [0, 0.1, -0.1], rpy: [0.1, 0.2, 0.3]}
			shin: {parent: "thigh", pos: [0, 0, 0]}
			rim: {parent: "shin", pos: [0, 0, 0]}
			camera: {parent: "pelvis", pos: [0, 0, 0.4]}
		}
	}
}
