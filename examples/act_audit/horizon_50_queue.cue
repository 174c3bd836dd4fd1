extends: "horizon_50.cue"
contract: action: chunk: {mode: "queue", replan_ticks: 50, k: null, heaviest: null}
