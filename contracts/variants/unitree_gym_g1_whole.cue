// The legs-only policy on a G1 with 29 motors. The waist and the arms are held as in unitree_rl_gym's deploy_real.
import "lockstep.cue/robot/g1"

extends: "../unitree_gym_g1.cue"
contract: deployment: {
	robot:      g1.#Robot
	publish_hz: 500
	held: {
		position: 0
		kp: {"waist_.*": 300, ".*_shoulder_(pitch|roll)_joint": 100, ".*_wrist_.*": 20, otherwise: 50}
		kd: {"waist_.*": 3, ".*_wrist_.*": 1, otherwise: 2}
	}
}
