package testkit

// pictures gives a third of the contracts a camera or two, and one of their networks a tensor of the pictures.
func (a author) pictures(c object) {
	if a.IntN(3) > 0 {
		return
	}
	colors := oneOf(a.Rand, "rgb", "bgr", "grey", "depth")
	camera := func() object { return object{"width": 7 + a.IntN(6), "height": 7 + a.IntN(6), "colors": colors} }
	cameras := object{"front": camera()}
	image := object{"camera": "front"}
	if a.often() {
		cameras["wrist"] = camera()
		image = object{"stack": Shuffled(a.Rand, []string{"front", "wrist"})}
	}
	image["layout"], image["colors"] = oneOf(a.Rand, "chw", "hwc"), oneOf(a.Rand, colors, "rgb")
	image["steps"] = a.imageSteps(colors == "depth")
	if colors != "depth" {
		image["range"] = oneOf(a.Rand, []int{0, 1}, []int{-1, 1})
	}
	a.maybe(image, "delay", 1+a.IntN(3))
	if a.often() {
		image["history"] = object{
			"frames": 2 + a.IntN(2),
			"stride": 1 + a.IntN(2),
			"layout": oneOf(a.Rand, "per_frame", "per_term"),
			"order":  oneOf(a.Rand, "oldest_first", "newest_first"),
			"fill":   oneOf(a.Rand, "first_frame", "zeros", "before_reset"),
		}
	}
	owner := c
	if c["networks"] != nil {
		owner = c["networks"].(object)[oneOf(a.Rand, "encoder", "policy")].(object)
	}
	c["cameras"], owner["images"] = cameras, object{"picture": image}
}

// imageSteps ends with a resize to a size that no picture has before it.
func (a author) imageSteps(isDepth bool) []object {
	anchor := func() string { return oneOf(a.Rand, "center", "center_torchvision", "top_left", "bottom_right") }
	steps := Shuffled(a.Rand, []object{
		{"crop": oneOf(a.Rand, object{"left": 1, "bottom": 1}, object{"fraction": 0.9, "anchor": anchor()})},
		{"pad": object{"top": 1, "right": 2, "pad_value": 3}},
		{"flip": oneOf(a.Rand, "horizontal", "vertical", "both")},
		{"clip": []int{1, 200}},
	})[:a.IntN(4)]
	resize := object{"width": oneOf(a.Rand, 4, 17), "height": oneOf(a.Rand, 3, 16)}
	resize["library"] = oneOf(a.Rand, "torch", "torch_antialias", "pillow", "opencv")
	resize["filter"] = oneOf(a.Rand, "bilinear", "bicubic", "area", "nearest")
	if resize["library"] == "torch_antialias" {
		resize["filter"] = oneOf(a.Rand, "bilinear", "bicubic", "lanczos")
	}
	a.maybe(resize, "fit", oneOf(a.Rand, "pad", "crop"))
	if resize["fit"] != nil {
		resize["anchor"] = anchor()
	}
	if resize["fit"] == "pad" {
		resize["pad_value"] = 0
	}
	steps = append(steps, object{"resize": resize})
	if isDepth {
		steps = append(steps, object{"scale": a.number(), "offset": -0.5})
	}
	return steps
}
