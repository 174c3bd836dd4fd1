extends: "lockstep.cue/contract/act_chunking.cue"
contract: action: chunk: horizon: 1
