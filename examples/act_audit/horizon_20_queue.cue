extends: "horizon_20.cue"
contract: action: chunk: {mode: "queue", replan_ticks: 20, k: null, heaviest: null}
