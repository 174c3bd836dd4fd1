// The weights exp(-0.01 age), which is LeRobot's temporal_ensemble_coeff of -0.01.
extends: "../act_chunking.cue"
contract: action: chunk: heaviest: "newest"
