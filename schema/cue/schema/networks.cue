package schema

// One of a policy's several networks. A network runs after those whose outputs it reads. On a tick where it does not run, its outputs and its recurrent state keep their values. They are zeros until its first run in an episode.
#Network: {
	// Free text.
	description?: string
	// The input tensors, by their names in this network's model. A term reads another network's output as `outputs.NAME`.
	inputs?: [string]: #Input
	// The image inputs, by their names in this network's model.
	images?: [string]: #Image
	// The output tensors, by their names in this network's model. State each one that the action or a formula reads.
	outputs?: [string]: #Output
	// Recurrent state, by the name of the input tensor. It is zero after a reset.
	recurrent?: {
		[string]: #Recurrent @fault(recurrent-state)
	}
	// The network runs on the reset tick, and then once in this many ticks, at the tuned rate. Unless stated, it runs on every tick.
	every_ticks?: int & >0 @fault(network-timing)
	// A condition that must also hold for the network to run. To run one network in place of another, use `switches`.
	when?: string @fault(network-timing)
}

// One case of a switch.
#Case: {
	// The network that runs in this case.
	network!: string @fault(network-choice)
	// The condition. The last case has none, and is taken when no other holds.
	when?: string @fault(network-choice)
}

// One output tensor. It is float32, and formulas read it as `outputs.NAME`, or as `outputs.NETWORK.NAME` if several networks have that name.
#Output: {
	// Free text.
	description?: string
	// The tensor's shape in the model. Required unless `per_joint` is true.
	shape?: [...int & >0]
	// Whether it has one value per driven joint, in the action's order, as predicted gains do.
	per_joint?: bool
}

// Recurrent state: an input tensor that is fed with an output of the network's previous run.
#Recurrent: {
	// The name of the output tensor.
	from!: string
	// The shape of both tensors.
	shape!: [...int & >0]
}
