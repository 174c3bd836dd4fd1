package schema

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
