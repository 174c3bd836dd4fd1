extends: "../../../../../examples/networks.cue"

contract: networks: encoder: {
	description: "Sums up the terrain."
	when:        "command.vx > 0"
	inputs: tokens: {supplied_by: "caller", dtype: "int64", shape: [1, 2]}
}
