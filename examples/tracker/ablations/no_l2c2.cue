extends: "../lamp.cue"
contract: training: ppo: l2c2_weight: 0
