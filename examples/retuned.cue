// Three edits to tracker31 that keep every shape valid. The README compares the two.
extends: "../contracts/tracker31.cue"
contract: {
	time: future_steps: [1, 2, 3, 4]
	action: scale_in_network: {".*_shoulder_.*": "0.25 * effort / kp", otherwise: "effort / kp"}
	deployment: sign: left_knee_joint: -1
}
