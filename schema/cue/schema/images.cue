package schema

// A camera. Its picture is pixels, row by row, with the channels of each pixel together.
#Camera: {
	// The width in pixels.
	width!: int & >0 @fault(image-geometry)
	// The height in pixels.
	height!: int & >0 @fault(image-geometry)
	// What a pixel is, as the caller gives it: three bytes in the order "rgb" or "bgr", one byte for "grey", or a float32 in metres for "depth". OpenCV's order is "bgr".
	colors!: #Colors @fault(channel-order)
	// For a depth camera: the distance in metres that stands in for a pixel that is NaN, 0 or negative. Unless stated, 0 is a distance, and a picture with either of the others is refused.
	no_reading?: number & >=0 @fault(pixel-range)
}

#Colors: "rgb" | "bgr" | "grey" | "depth"

// One input tensor of camera pictures. Each picture goes through `steps` or `resize`, is scaled to `range`, and is then normalised.
#Image: {
	// The camera, for a tensor that holds one view, as [1, 3, H, W]. Give this or `stack`.
	camera?: string @fault(camera-order)
	// The cameras, in order, for a tensor that stacks several views, as [1, N, 3, H, W].
	stack?: [...string] @fault(camera-order)
	// Whether the tensor has its channels first ("chw") or last ("hwc"). Required, unless the tensor has one channel and states its `shape`.
	layout?: "chw" | "hwc" @fault(channel-order)
	// The tensor's channels. "rgb" and "bgr" repeat the one channel of a grey or a depth camera three times.
	colors!: #Colors @fault(channel-order)
	// The values that the pixel values 0 and 255 are scaled to, such as [0, 1]. Required for a camera of bytes, unless a step has `scale` or `offset`.
	range?: [number, number] @fault(pixel-range)
	// What is done to each picture, in order. The steps see the camera's own values: 0 to 255, or metres. Give these, or `size` and `resize`.
	steps?: [...#ImageStep] @fault(image-geometry)
	// The size of the pictures in the tensor. Unless stated, the cameras' size.
	size?: #Size
	// How a picture gets to `size`. "bilinear", "bilinear_antialias" and "nearest" match torch's `interpolate` without aligned corners, and "center_crop" torchvision's `CenterCrop`. "pad" keeps the proportions, resizes by Pillow's bilinear filter, and centres the result on black.
	resize?: "bilinear" | "bilinear_antialias" | "nearest" | "center_crop" | "pad" @fault(image-geometry)
	// The mean that is subtracted from each of a picture's channels. With `stack`, it may instead have a value for each channel of each picture.
	mean?: [...number] @fault(normalization)
	// The standard deviation that each channel is then divided by.
	std?: [...number & >0] @fault(normalization)
	// Whether the controller applies `mean` and `std`, or the model does so itself and they are only recorded here. Required with them.
	normalized_by?: "controller" | "model" @fault(normalization)
	// The pictures of earlier ticks, which add an axis of frames after the first. Only a stack needs a `layout`: "per_frame" puts the frames before the cameras, and "per_term" after them. `fill` is "first_frame", "before_reset", or "zeros" for zeros in the tensor.
	history?: #History
	// How many ticks late the network sees each picture, at the tuned rate. At the start of an episode the first picture is repeated, unless the history has another `fill`.
	delay?: int & >=0 @fault(delay)
	// The tensor's shape in the model, if that drops or adds axes of size 1, or joins neighbouring axes.
	shape?: [...int & >0] @fault(image-geometry)
}

// A size in pixels.
#Size: {
	// The width in pixels.
	width!: int & >0 @fault(image-geometry)
	// The height in pixels.
	height!: int & >0 @fault(image-geometry)
}

// One change to a picture. Give one field, or both `scale` and `offset`.
#ImageStep: {
	// Keeps a part of the picture.
	crop?: #Region
	// Puts a border around the picture.
	pad?: #Region
	// Gives the picture another size.
	resize?: #Resizing
	// Trades left and right ("horizontal"), top and bottom ("vertical"), or "both", which is a turn by 180 degrees.
	flip?: "horizontal" | "vertical" | "both"
	// Makes bytes of the values, and limits them to 0 to 255. "nearest" takes a half to the even number, as `round` does in NumPy and torch. "down" is a plain cast to uint8.
	round?: "nearest" | "down" @fault(pixel-range)
	// The least and the greatest value.
	clip?: [number, number] @fault(pixel-range)
	// A factor for each value.
	scale?: number @fault(pixel-range)
	// What is added to each value, after `scale`.
	offset?: number @fault(pixel-range)
}

// What a crop keeps, or what padding makes. Give margins; or `width` and `height` with `left` and `top`; or `anchor` with `width` and `height` or with `fraction`.
#Region: {
	// The columns that are cut off or added on the left.
	left?: int & >=0
	// The rows that are cut off or added at the top.
	top?: int & >=0
	// The columns that are cut off or added on the right.
	right?: int & >=0
	// The rows that are cut off or added at the bottom.
	bottom?: int & >=0
	// The width of the result.
	width?: int & >0
	// The height of the result.
	height?: int & >0
	// For a crop: the share of each side that is kept, rounded down to whole pixels.
	fraction?: number & >0 & <1
	// Where the smaller picture lies in the larger. If the margins cannot be equal, "center" has the smaller one on the left or at the top, and "center_torchvision" rounds that one to an even number, as `CenterCrop` does.
	anchor?: #Anchor
	// The value of the border, in the picture's units at this step. Required for padding.
	pad_value?: number @fault(pixel-range)
}

#Anchor: "center" | "center_torchvision" | "top_left" | "top_right" | "bottom_left" | "bottom_right"

// A change of size, as one library computes it.
#Resizing: {
	// The width of the result.
	width!: int & >0
	// The height of the result.
	height!: int & >0
	// The filter. "area" is Pillow's BOX.
	filter!: "nearest" | "bilinear" | "bicubic" | "area" | "lanczos"
	// Whose filter it is, as they differ. "torch" is `interpolate` with its defaults. torchvision's `Resize` is "torch_antialias" for a tensor. "pillow" and "opencv" make bytes of bytes, and the others never round.
	library!: "torch" | "torch_antialias" | "torch_align_corners" | "pillow" | "opencv"
	// Keeps the picture's proportions. "pad" makes it fit inside the result, rounds its size down and pads it. "crop" makes it cover the result, rounds its size up and crops it. Unless stated, the picture is stretched.
	fit?: "pad" | "crop"
	// Where the smaller picture lies in the larger, as for a crop. Required with `fit`.
	anchor?: #Anchor
	// The value of the border. Required with `fit: "pad"`.
	pad_value?: number @fault(pixel-range)
}
