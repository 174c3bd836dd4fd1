// ACT without ensembling: the network runs every 8 ticks.
extends: "../act_chunking.cue"
contract: action: chunk: {mode: "queue", replan_ticks: 8, k: null, heaviest: null}
