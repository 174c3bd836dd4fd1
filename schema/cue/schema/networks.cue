package schema

// One output tensor. It is float32, and formulas read it as `outputs.NAME`.
#Output: {
	// Free text.
	description?: string
	// The tensor's shape in the model. Required unless `per_joint` is true.
	shape?: [...int & >0]
	// Whether it has one value per driven joint, in the action's order, as predicted gains do.
	per_joint?: bool
}

// Recurrent state: an input tensor that is fed with an output of the previous tick.
#Recurrent: {
	// The name of the output tensor.
	from!: string
	// The shape of both tensors.
	shape!: [...int & >0]
}
