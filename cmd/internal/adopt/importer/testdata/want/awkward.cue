// Edit freely: lockstep import replaces this file only while it is unchanged (72e3bbf8fb56).
// Imported from MJCF: awkward.xml.
// Each TODO is a fact that the source lacks. Replace it, braces and all, with the value.

package walk

import "lockstep.cue/schema"

#Robot: schema.#Robot & {
	name: "awkward"
	base: "floating"
	root: "trunk"
	quaternion: {TODO: "write the order in which the hardware reports quaternions: \"wxyz\" or \"xyzw\""}
	joints: {
		neck: {body: "head", axis: [0, 1, 0], limits: [-0.5235987755982988, 1.0471975511965976], effort: 7}
		shoulder_a: {body: "shoulder_a_pivot", axis: [0.7071067812, 0.7071067812, 0], limits: [-0.5235987755982988, 1.0471975511965976], effort: 20}
		shoulder_b: {body: "shoulder_b_pivot", axis: [0, 0, 1], limits: [-0.5235987755982988, 1.0471975511965976], effort: 50}
		reach: {type: "prismatic", body: "forearm", axis: [0.7071067812, 0.7071067812, 0], limits: [-0.1, 0.2], effort: 50}
		wrist: {body: "wrist_pivot", axis: [0, 1, 0], limits: [-0.5235987755982988, 1.0471975511965976]}
	}
	bodies: {
		head: {parent: "trunk", pos: [0, 0, 0.3], quat_wxyz: [0.5771467539, 0.449876279, -0.3058336577, 0.6090802343]}
		eye: {parent: "head", pos: [0, 0, 0], quat_wxyz: [0.3148144487, -0.8489484615, 0.4244742308, 0]}
		chin: {parent: "head", pos: [0, 0, 0], quat_wxyz: [0, 1, 0, 0]}
		shoulder_a_pivot: {parent: "trunk", pos: [0.1819684496, 0.2324881242, 0.0873252258], quat_wxyz: [0.3621988623, 0.7196015721, 0.4806035414, 0.3464185295]}
		shoulder_b_pivot: {parent: "shoulder_a_pivot", pos: [-0.01, 0.03, -0.03]}
		arm: {parent: "shoulder_b_pivot", pos: [0, -0.05, 0]}
		forearm: {parent: "arm", pos: [0.2, -0.0212132034, -0.0212132034], quat_wxyz: [0.8164965809, 0.4082482905, 0, 0.4082482905]}
		wrist_pivot: {parent: "forearm", pos: [0.1, 0, 0.02]}
		hand: {parent: "wrist_pivot", pos: [0, 0, -0.02]}
	}
}

// The joints in the order of the file, which need not be the hardware's or a policy's.
#FileOrder: ["neck", "shoulder_a", "shoulder_b", "reach", "wrist"]

// The model's keyframes, for use as actuators.q0.
#Keyframes: {home: {neck: 0.1, shoulder_a: 0.2, shoulder_b: 0.3, reach: 0.05, wrist: 0.4}}
