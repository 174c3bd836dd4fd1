// ProtoMotions' training environment, which feeds back the unfiltered target of two ticks ago.
extends: "../protomotions_g1.cue"
contract: inputs: historical_previous_processed_actions: terms: previous_target: {stage: "target", age: 2}
