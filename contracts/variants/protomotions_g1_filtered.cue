// ProtoMotions' deployment loop with both of its filters switched on.
extends: "../protomotions_g1.cue"
contract: action: {accel_limit: 0.05, ema: 0.6}
