extends: "horizon_100.cue"
contract: action: chunk: {mode: "queue", replan_ticks: 100, k: null, heaviest: null}
