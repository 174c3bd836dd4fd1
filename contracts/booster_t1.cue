// The walking controller of Booster Gym (commit da396a0), as deploy/deploy.py runs it on a T1.
import (
	"lockstep.cue/robot/t1"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

contract: schema.#Contract & {
	name:        "booster_t1"
	description: "Walks the legs of a Booster T1 at a commanded velocity."
	robot:       t1.#Robot
	joints:      t1.#LegOrder
	time: {control_hz: 50, tuned_hz: 50}
	actuators: {
		q0: {
			".*_Shoulder_Pitch": 0.2, Left_Shoulder_Roll: -1.35, Right_Shoulder_Roll: 1.35
			Left_Elbow_Yaw:      -0.5, Right_Elbow_Yaw:   0.5
			".*_Hip_Pitch":      -0.2, ".*_Knee_Pitch":   0.4, ".*_Ankle_Pitch": -0.25, otherwise: 0
		}
		kp: {"Waist|.*_(Hip|Knee)_.*": 200, ".*_Ankle_.*": 50, otherwise: 20}
		kd: {".*Head_.*": 0.2, "Waist|.*_(Hip|Knee)_.*": 5, ".*_Ankle_.*": 3, otherwise: 0.5}
		effort: {
			".*Head_.*":   7, "Waist|.*_Hip_Yaw": 30, ".*_(Hip|Knee)_Pitch": 60
			".*_Hip_Roll": 25, ".*_Ankle_Pitch":  24, ".*_Ankle_Roll":       15, otherwise: 10
		}
	}
	// The command changes by at most 1 in a second.
	state: ramped: {initial: [0, 0, 0], update: "ramped + clip(command - ramped, -dt, dt)", when: "before_read"}
	values: {
		moving: "norm(ramped) >= 1e-5"
		// The gait runs at 1 Hz if the robot was moving on the tick before. Its clock is 2 ms ahead.
		phase: "2 * pi * past(moving, 1, true) * (cycle(time, 1) + 0.002)"
	}
	inputs: obs: terms: [
		term.#ProjectedGravity,
		term.#BaseAngVel,
		{name: "command", formula: "moving * ramped"},
		{name: "clock", formula: "moving * vec(cos(phase), sin(phase))"},
		term.#JointPosRel,
		term.#JointVel & {scale: 0.1},
		term.#PreviousAction & {stage: "clipped"},
	]
	action: {
		output: "actions", semantics: "raw", clip: 1, scale: 1, offset: "q0", others: "q0"
		// The host applies the ankles' stiffness, and the motors their damping.
		command: {
			position: ".*_Ankle_.*": "fresh.joint_pos"
			torque: ".*_Ankle_.*":   "clip(kp * (target - fresh.joint_pos), -effort, effort)"
			kp: ".*_Ankle_.*":       0
		}
	}
	deployment: {
		publish_hz:  500
		publish_ema: 0.2
		// The pose in which the source holds the robot before it starts. If yours does not, write "measured".
		publish_ema_initial: {
			".*_Shoulder_Pitch": 0.25, Left_Shoulder_Roll: -1.4, Right_Shoulder_Roll: 1.4
			Left_Elbow_Yaw:      -0.5, Right_Elbow_Yaw:    0.5
			".*_Hip_Pitch":      -0.1, ".*_Knee_Pitch":    0.2, ".*_Ankle_Pitch": -0.1, otherwise: 0
		}
		stop: {mode: "damp", kd: 3}
		guards: margin: "none" // State the joints' limits to have this guard too.
	}
}
