// The weights exp(-0.5 age).
extends: "act_chunking_newest.cue"
contract: action: chunk: k: 0.5
