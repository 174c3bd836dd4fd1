extends: "horizon_1.cue"
contract: action: chunk: {mode: "queue", replan_ticks: 1, k: null, heaviest: null}
