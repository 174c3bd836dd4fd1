// Edit freely: lockstep import replaces this file only while it is unchanged (702a09cf1ef7).
// Imported from LEAPP: leapp_pipeline.yaml and biped.urdf.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.
// Note: The controller does not read "policy/value", as the source gives no kind. To pass an output on
// to your program, add it to action.channels.
// Note: The source does not give the hardware's joint order. State motors, under robot or deployment,
// to build a controller for the robot.

import (
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name: "walk"
	joints: ["hip", "knee", "wheel"]
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {TODO: "write the default pose in radians, which the source lacks"}
		kp: {TODO: "write the stiffness in N·m/rad, which the source lacks"}
		kd: {TODO: "write the damping in N·m·s/rad, which the source lacks"}
		effort: {hip: 80, otherwise: "unknown"}
	}
	state: {fed_last_action: {initial: "zeros(2)", update: "outputs.policy.out", when: "after_read"}}
	networks: {
		obs_encoder: {
			description: "LEAPP exported it as Obs-Encoder.onnx."
			inputs: {
				q: {terms: [term.#JointPos]}
				enabled: {
					shape: [1]
					dtype: "bool"
					supplied_by: {TODO: "the source does not say what \"enabled\" holds: write \"caller\" if your program gives it, or replace this line with its terms"}
				}
				last_action: {terms: [{name: "last_action", formula: "fed_last_action"}]}
			}
			outputs: {out: {shape: [1, 2]}}
		}
		policy: {
			recurrent: {h_in: {from: "h_out", shape: [1, 2]}}
			inputs: {latent: {terms: [{name: "out", formula: "outputs.obs_encoder.out"}]}}
			outputs: {out: {shape: [1, 2]}, targets: {shape: [1, 3]}}
		}
	}
	initial_values: {TODO: "\"last_action\", \"h_in\" start from zeros here, as import could not read their values from \"start.safetensors\": import again with that file beside the YAML. Or write them as state, or delete this line if the file holds only zeros"}
	action: {output: "policy/targets", semantics: "target", joints: ["wheel", "knee", "hip"]}
	robot: {
		name: "biped"
		base: {TODO: "write \"floating\" if the root moves freely, or \"fixed\" if it is bolted down"}
		root: "pelvis"
		quaternion: {TODO: "write the order in which the hardware reports quaternions: \"wxyz\" or \"xyzw\""}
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
