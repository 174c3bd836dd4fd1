extends: "../lamp.cue"
contract: time: future_steps: [1]
