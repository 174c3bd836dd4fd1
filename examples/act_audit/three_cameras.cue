// Extend any other cell of the matrix in the same way.
extends: "horizon_100.cue"
contract: {
	cameras: left_wrist: {width: 640, height: 480, colors: "rgb"}
	cameras: right_wrist: {width: 640, height: 480, colors: "rgb"}
	images: image: stack: ["top", "left_wrist", "right_wrist"]
}
