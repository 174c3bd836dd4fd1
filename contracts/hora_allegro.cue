// The in-hand rotation policy of HORA (commit 410d958), as its deploy.py runs it. The statistics are made up.
import (
	"lockstep.cue/robot/allegro"
	"lockstep.cue/schema"
	"lockstep.cue/term"
)

_frames: {layout: "per_frame", order: "oldest_first", fill: "first_frame"}
_asTrained: {epsilon: 1e-5, epsilon_on: "variance", clip: 5}

contract: schema.#Contract & {
	name:        "hora_allegro"
	description: "Turns an object in an Allegro hand."
	robot:       allegro.#Robot
	joints:      allegro.#ThumbSecondOrder
	time: {control_hz: 20, tuned_hz: 20}
	actuators: {kp: 3, kd: 0.1, effort: "unknown"}

	groups: frame: [
		{name: "position", formula: "(2 * joint_pos - upper - lower) / (upper - lower)"},
		term.#PreviousAction & {name: "target", stage: "target", age: 1, initial: "measured"},
	]

	// Each element of a tensor has its own statistics, so a frame is scaled differently as it ages.
	inputs: obs: {
		terms: [{group: "frame"}]
		history:   _frames & {frames: 3}
		normalize: allegro.#HoraStatistics.obs & _asTrained
	}
	inputs: proprio_hist: {
		shape: [1, 30, 32]
		terms: [{group: "frame"}]
		history:   _frames & {frames: 30}
		normalize: allegro.#HoraStatistics.proprio_hist & _asTrained
	}

	action: {
		output:         "mu"
		semantics:      "raw"
		clip:           1
		scale:          1 / 24
		offset:         "last_target"
		initial_target: "measured"
		target_clip:    "limits"
	}
	deployment: stop: mode: "hold"
}
