// States each field of a clip's playback.
extends: "lockstep.cue/contract/tracker31.cue"
contract: {
	signals: "ref.goal": {type: "vector", frame: "world", unit: "m", source: "given", aligned_as: "position"}
	inputs: goal: terms: [{name: "goal", formula: "vec(ref.goal, ref.anchor_lin_vel)"}]
	playback: {
		loop: {last_frame: "before_first", travel: "go_on"}
		velocities: {difference: "forward", average_frames: 5, beyond_ends: "nearest", between_frames: "held"}
	}
}
