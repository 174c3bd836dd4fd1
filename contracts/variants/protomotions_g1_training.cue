// ProtoMotions' training environment, which feeds back the unfiltered target of two ticks ago.
import "lockstep.cue/term"

extends: "../protomotions_g1.cue"
contract: inputs: historical_previous_processed_actions: terms: [
	term.#PreviousAction & {name: "previous_target", stage: "target", age: 2, initial: "zeros"},
]
