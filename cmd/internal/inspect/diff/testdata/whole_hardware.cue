// The fields of the hardware that no ready contract has.
extends: "whole_action.cue"
contract: deployment: {
	robot: {
		name: "whole", base: "fixed", root: "base", motors: ["a", "-", "b", "c"]
		joints: c: {body: "head", axis: [0, 0, 1], limits: [-1, 1], effort: 2}
		bodies: head: {parent: "base", pos: [0, 0, 1]}
		imu: body: "head"
	}
	held: {position: 0.5, kp: 2, kd: 1}
	bus: unitree: {family: "go", motor_mode: a: 10}
	stop: {mode: "damp", kd: 1}
	start: {seconds: 2, kp: a: 5, kd: 2}
	guards: start: pose: 1
}
