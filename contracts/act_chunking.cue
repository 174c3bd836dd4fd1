// ACT on ALOHA's two arms (commit 742c753), with temporal ensembling.
// The statistics are those of one sample episode, and the horizon is short: use your own. lockstep data stats writes them.
import (
	"lockstep.cue/robot/aloha"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "act_chunking"
	description: "Moves ALOHA's two arms by chunks of joint targets, from one camera."
	robot:       aloha.#Robot
	joints:      aloha.#MotorOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {q0: 0, kp: "unknown", kd: "unknown", effort: "unknown"}
	inputs: qpos: terms: [term.#NormalizedJointPos]
	cameras: top: {width: 640, height: 480, colors: "rgb"}
	images: image: {
		stack: ["top"]
		layout: "chw"
		colors: "rgb"
		range: [0, 1]
		mean: [0.485, 0.456, 0.406]
		std: [0.229, 0.224, 0.225]
		normalized_by: "model"
	}
	normalization: {
		applied_by: "controller"
		state: {
			mean: [0.0070764497, -1.0942882, 1.1622146, -0.034994654, -0.10793302, -0.053295672, 0.55006629, 0.04453006, -1.030031, 1.2743679, 0.0, -0.33129328, -0.0053421319, 0.52496898]
			std: [0.27441919, 0.074996717, 0.085751668, 0.060457546, 0.23495919, 0.35639518, 0.50387615, 0.24635173, 0.19860244, 0.2876296, 0.0099999998, 0.066256933, 0.31268692, 0.50573063]
		}
		action: {
			mean: [0.025422245, -1.0840039, 1.164808, -0.037019368, -0.14016196, -0.0091848979, 0.55000001, 0.0075631877, -1.0176784, 1.2789295, 0.0, -0.33808619, -0.0051766811, 0.57499999]
			std: [0.26573321, 0.086856671, 0.083480142, 0.057093237, 0.2602455, 0.36155418, 0.50383145, 0.24938913, 0.21422164, 0.28012991, 0.0099999998, 0.060663395, 0.31253871, 0.50064063]
		}
		method: "the mean and the sample deviation, raised to 0.01"
		episodes: ["episode_0"]
	}
	action: {
		output:    "actions"
		semantics: "target"
		chunk: {horizon: 8, mode: "ensemble", k: 0.01, heaviest: "oldest"}
	}
	training: data: {
		hz:            50
		label_offset:  0
		state_column:  "observations/qpos"
		action_column: "action"
		grippers: ["left_gripper", "right_gripper"]
	}
	deployment: stop: mode: {".*_gripper": "grip", otherwise: "hold"}
}
