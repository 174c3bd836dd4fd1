// Package allegro describes the Allegro hand. The limits are those that HORA uses, and the joints' names are ours.
package allegro

import "lockstep.cue/schema"

// The hand with 16 joints.
#Robot: schema.#Robot & {
	name:   "allegro"
	base:   "fixed"
	root:   "palm"
	motors: #MotorOrder
	joints: {
		for finger in ["index", "middle", "ring"] {
			"\(finger)_0": limits: [-0.47, 0.47]
			"\(finger)_1": limits: [-0.196, 1.61]
			"\(finger)_2": limits: [-0.174, 1.709]
			"\(finger)_3": limits: [-0.227, 1.618]
		}
		thumb_0: limits: [0.263, 1.396]
		thumb_1: limits: [-0.105, 1.163]
		thumb_2: limits: [-0.189, 1.644]
		thumb_3: limits: [-0.162, 1.719]
	}
}

// The order of the hand's driver.
#MotorOrder: [for finger in ["index", "middle", "ring", "thumb"] for i in [0, 1, 2, 3] {"\(finger)_\(i)"}]

// The order of HORA's network, which has the thumb second.
#ThumbSecondOrder: [for finger in ["index", "thumb", "middle", "ring"] for i in [0, 1, 2, 3] {"\(finger)_\(i)"}]
