// The topics of the channels, and an envelope with a tilt.
extends: "../../../../../contracts/playground_go1.cue"
contract: deployment: {
	bus: ros2: {
		joint_state: "/a", imu:      "/b", twist:  "/c", subscribe: "reliable", publish: "best_effort"
		position:    "/d", velocity: "/e", torque: "/f", kp:        "/g", kd:            "/h"
	}
	guards: start: tilt_degrees: 5
	scale: 2
}
