package schema

// Row i of the output is the action for i ticks after the observation.
#Chunk: {
	// The number of rows.
	horizon!: int & >0 @fault(chunk-timing)
	// "queue" plays one chunk's rows in turn. "ensemble" runs the network on every tick, and takes a weighted mean of all that was predicted for the tick.
	mode!: "queue" | "ensemble" @fault(chunk-weights)
	// For a queue: how many rows are played before the network runs again. LeRobot calls it `n_action_steps`.
	replan_ticks?: int & >0 @fault(chunk-timing)
	// For an ensemble: each tick of age changes a prediction's weight by the factor exp(k). 0 weighs all alike.
	k?: number & >=0 @fault(chunk-weights)
	// For an ensemble with k above 0: which prediction weighs most. In ACT and LeRobot it is the oldest.
	heaviest?: "oldest" | "newest" @fault(chunk-weights)
}

// A camera gives bytes, row by row, with the three channels of a pixel together.
#Camera: {
	// Pixels in a row.
	width!: int & >0 @fault(image-geometry)
	// Rows.
	height!: int & >0 @fault(image-geometry)
	// The order of a pixel's channels, as the caller gives them. OpenCV's is "bgr".
	colors!: "rgb" | "bgr" @fault(channel-order)
}

// One input tensor of pictures. Each is resized, mapped to the range, and then normalised.
#Image: {
	// The camera of a tensor that holds one picture, as [1, 3, H, W].
	camera?: string @fault(camera-order)
	// Or the cameras, in order, of a tensor with an axis for them, as [1, N, 3, H, W].
	stack?: [...string] @fault(camera-order)
	// Whether the channels come before the rows, or after the columns.
	layout!: "chw" | "hwc" @fault(channel-order)
	// The order of the channels in the tensor.
	colors!: "rgb" | "bgr" @fault(channel-order)
	// What the bytes 0 and 255 become, such as [0, 1].
	range!: [number, number] @fault(pixel-range)
	// The tensor's size, where it is not the cameras'.
	size?: #Size
	// How a picture gets that size. The first three are those of torch's `interpolate`, without aligned corners, and the first is also OpenCV's usual one. torchvision's and Pillow's is the second.
	resize?: "bilinear" | "bilinear_antialias" | "nearest" | "center_crop" @fault(image-geometry)
	// What is subtracted from each of the tensor's channels.
	mean?: [number, number, number] @fault(normalization)
	// What each is then divided by.
	std?: [number & >0, number & >0, number & >0] @fault(normalization)
	// Who applies those two. For "model" they are only recorded. Required with them.
	normalized_by?: "controller" | "model" @fault(normalization)
}

// A size in pixels.
#Size: {
	// Pixels in a row.
	width!: int & >0 @fault(image-geometry)
	// Rows.
	height!: int & >0 @fault(image-geometry)
}

// The function `normalized` gives (x - mean) / (std + epsilon) of the state. The action's output x becomes x * std + mean.
#Normalization: {
	// Who applies the statistics. For "model" they are only recorded.
	applied_by!: "controller" | "model" @fault(normalization)
	// What is added to a deviation before dividing by it: 0 in ACT, and 1e-8 in LeRobot.
	epsilon: *0 | number & >=0 @fault(normalization)
	// Those of the policy's joint positions.
	state?: #Statistics
	// Those of the action, before its scale and offset.
	action?: #Statistics
	// Free text on how they were computed.
	method?: string
	// The episodes that they were computed from.
	episodes?: [...string]
	// The episodes that were kept out.
	validation_episodes?: [...string]
}

// Each is a map of joint patterns, or a list in the order of the policy's or the action's joints.
#Statistics: {
	// The mean.
	mean!: [...number] | {[string]: number} @fault(normalization)
	// The standard deviation.
	std!: [...number & >=0] | {[string]: number & >=0} @fault(normalization)
}

// The demonstrations that the policy learns from.
#Data: {
	// The rate that they were collected at. The control rate must be the same.
	hz!: number & >0 @fault(rate)
	// The label of frame t starts with the action of frame t plus this. ACT takes 0 in simulation, and -1 on the robot.
	label_offset!: int @fault(delay)
	// The column of measured joint positions, such as "observations/qpos" or "observation.state".
	state_column!: string
	// The column of commanded positions.
	action_column!: string
	// The column of each frame's time in seconds. Unless stated, "timestamp" if there is one.
	time_column?: string
	// The joints in both columns, in order, where they are not the policy's and the action's.
	joints?: [...string] @fault(joint-order)
	// The joints that open and close.
	grippers?: [...string]
}
