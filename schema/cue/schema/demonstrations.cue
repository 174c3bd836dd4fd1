package schema

// Action chunking. Row i of the output is the action for i ticks after the observation.
#Chunk: {
	// The number of rows.
	horizon!: int & >0 @fault(chunk-timing)
	// "queue" executes the rows of one chunk in order. "ensemble" runs the network on every tick, and takes a weighted mean of all the predictions for that tick.
	mode!: "queue" | "ensemble" @fault(chunk-weights)
	// For a queue: how many rows are executed before the network runs again. LeRobot calls it `n_action_steps`.
	replan_ticks?: int & >0 @fault(chunk-timing)
	// For an ensemble: the weights of two predictions that were made one tick apart differ by the factor exp(k). With 0, all weights are equal.
	k?: number & >=0 @fault(chunk-weights)
	// For an ensemble with k above 0: which prediction weighs most. In ACT and LeRobot it is the oldest.
	heaviest?: "oldest" | "newest" @fault(chunk-weights)
}

// A camera. Its image is 8-bit pixels, row by row, with the three channels of each pixel together.
#Camera: {
	// The width in pixels.
	width!: int & >0 @fault(image-geometry)
	// The height in pixels.
	height!: int & >0 @fault(image-geometry)
	// The order of a pixel's channels, as the caller gives them. OpenCV's is "bgr".
	colors!: "rgb" | "bgr" @fault(channel-order)
}

// One input tensor of camera images. Each image is resized, scaled to `range`, and then normalised.
#Image: {
	// The camera, for a tensor that holds one image, as [1, 3, H, W]. Give this or `stack`.
	camera?: string @fault(camera-order)
	// The cameras, in order, for a tensor that stacks several images, as [1, N, 3, H, W].
	stack?: [...string] @fault(camera-order)
	// Whether the tensor has its channels first ("chw") or last ("hwc").
	layout!: "chw" | "hwc" @fault(channel-order)
	// The order of the channels in the tensor.
	colors!: "rgb" | "bgr" @fault(channel-order)
	// The values that the pixel values 0 and 255 are scaled to, such as [0, 1].
	range!: [number, number] @fault(pixel-range)
	// The size of the images in the tensor. Unless stated, the cameras' size.
	size?: #Size
	// How an image is resized. "bilinear", "bilinear_antialias" and "nearest" match torch's `interpolate` without aligned corners. OpenCV's default is "bilinear". That of torchvision and Pillow is "bilinear_antialias".
	resize?: "bilinear" | "bilinear_antialias" | "nearest" | "center_crop" @fault(image-geometry)
	// The mean that is subtracted from each of the tensor's channels.
	mean?: [number, number, number] @fault(normalization)
	// The standard deviation that each channel is then divided by.
	std?: [number & >0, number & >0, number & >0] @fault(normalization)
	// Whether the controller applies `mean` and `std`, or the model does so itself and they are only recorded here. Required with them.
	normalized_by?: "controller" | "model" @fault(normalization)
}

// A size in pixels.
#Size: {
	// The width in pixels.
	width!: int & >0 @fault(image-geometry)
	// The height in pixels.
	height!: int & >0 @fault(image-geometry)
}

// Statistics that normalise the state and the action. In a formula, `normalized(x)` gives (x - mean) / (std + epsilon) with the state's statistics. The network's action x becomes x * std + mean.
#Normalization: {
	// Whether the controller applies the statistics, or the model does so itself and they are only recorded here.
	applied_by!: "controller" | "model" @fault(normalization)
	// What is added to a standard deviation before dividing by it: 0 in ACT, and 1e-8 in LeRobot.
	epsilon: *0 | number & >=0 @fault(normalization)
	// The statistics of the policy's joint positions.
	state?: #Statistics
	// The statistics of the action, before its scale and offset.
	action?: #Statistics
	// Free text on how the statistics were computed.
	method?: string
	// The episodes that the statistics were computed from.
	episodes?: [...string]
	// The episodes that were held out for validation.
	validation_episodes?: [...string]
}

// Each field is a map from joint patterns to numbers, or a list in the order of the policy's joints (for the state) or the action's joints (for the action).
#Statistics: {
	// The mean.
	mean!: [...number] | {[string]: number} @fault(normalization)
	// The standard deviation.
	std!: [...number & >=0] | {[string]: number & >=0} @fault(normalization)
}

// The demonstrations that the policy learns from.
#Data: {
	// The rate that the demonstrations were recorded at. The control rate must be the same.
	hz!: number & >0 @fault(rate)
	// The training label of frame t starts with the action that was recorded at frame t + `label_offset`. ACT uses 0 in simulation, and -1 on the robot.
	label_offset!: int @fault(delay)
	// The column of measured joint positions, such as "observations/qpos" or "observation.state".
	state_column!: string
	// The column of commanded positions.
	action_column!: string
	// The column of each frame's time in seconds. Unless stated, "timestamp" if there is one.
	time_column?: string
	// The joints in both columns, in order. Unless stated, the state column has the policy's joints, and the action column has the action's.
	joints?: [...string] @fault(joint-order)
	// The joints that are grippers.
	grippers?: [...string]
}
