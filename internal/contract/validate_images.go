package contract

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) size(width, height int64, field string) (pixels int64) {
	if min(width, height) < 1 || max(width, height) > MaxImageSide {
		v.Add(finding.TooLarge, field, "a side has from 1 to %d pixels, and this is %d by %d",
			MaxImageSide, width, height)
		return 0
	}
	return width * height
}

// passes runs some checks, and reports whether they found nothing.
func (v *validator) passes(check func()) bool {
	before := len(v.List)
	check()
	return len(v.List) == before
}

func (v *validator) images() {
	var cameraPixels, tensorPixels int64
	camerasAreValid := v.passes(func() {
		for _, camera := range v.c.Cameras {
			cameraPixels += v.camera(camera)
		}
	})
	if !camerasAreValid {
		return
	}
	for _, image := range v.c.Images {
		tensorPixels += v.image(image)
	}
	if max(cameraPixels, tensorPixels) > MaxPixels {
		v.Add(finding.TooLarge, "images", "all cameras together may have %d pixels, "+
			"and so may all image tensors with the frames that are kept for them", MaxPixels)
	} else if len(v.c.Images) > 0 && v.c.Reference != nil {
		v.Add(finding.Invalid, "images",
			"a model that holds its own reference cannot take images, as its priming run has none")
	}
}

func (v *validator) camera(camera *pb.Camera) (pixels int64) {
	field := finding.Path("cameras", camera.Name)
	v.stated(camera.Colors, finding.ChannelOrder, field+".colors",
		"in which order does the camera give a pixel's channels?")
	if camera.NoReading != nil && camera.Colors != pb.Colors_DEPTH {
		v.Add(finding.PixelRange, field+".no_reading", "has no effect: it is for a depth camera")
	} else if distance := camera.GetNoReading(); !(distance >= 0 && distance <= math.MaxFloat32) {
		v.Add(finding.PixelRange, field+".no_reading", "it is a distance in metres")
	}
	return v.size(camera.Width, camera.Height, field)
}

// mostQueuedPixels limits the pictures of one camera that the runtime holds until a network runs.
const mostQueuedPixels = 16 * MaxPixels

// image gives the number of pixels that are kept for a tensor.
func (v *validator) image(image *pb.Image) (pixels int64) {
	field := finding.Path("images", image.Name)
	cameras := v.camerasOf(image, field)
	if cameras == nil {
		return 0
	}
	frames := 0
	isValid := v.passes(func() {
		v.geometry(image, cameras, field)
		v.channels(image, cameras, field)
		v.pixels(image, cameras[0], field)
		frames = v.pastPictures(image, field)
	})
	if !isValid {
		return 0
	}
	v.imageShape(image, field+".shape")
	for _, camera := range cameras {
		if int64(frames)*camera.Width*camera.Height > mostQueuedPixels {
			v.Add(finding.TooLarge, field, "it needs %d pictures of %q kept, and together they may have %d pixels",
				frames, camera.Name, mostQueuedPixels)
		}
	}
	return int64(len(cameras)*frames) * image.Width * image.Height
}

// camerasOf gives a tensor's cameras, or nil if they are not as they must be.
func (v *validator) camerasOf(image *pb.Image, field string) (cameras []*pb.Camera) {
	if len(image.Cameras) == 0 || len(image.Cameras) > 1 && !image.Stacked {
		v.Add(finding.CameraOrder, field, "not stated: which camera is in this tensor?").
			WithHint("give camera, or stack")
		return nil
	}
	known := ByName(v.c.Cameras)
	for _, name := range image.Cameras {
		if known[name] == nil {
			v.Add(finding.CameraOrder, field+".cameras", "there is no camera %q", name).
				WithHint(finding.Suggest(name, Names(v.c.Cameras)))
			return nil
		}
		cameras = append(cameras, known[name])
	}
	if len(Positions(image.Cameras)) < len(image.Cameras) && len(image.Mean) <= ChannelCount(image.Colors) {
		v.Add(finding.CameraOrder, field+".cameras", "a camera is listed twice").
			WithHint("if it is normalised in two ways, give mean and std a value for each channel of the whole stack")
		return nil
	}
	return cameras
}

func (v *validator) geometry(image *pb.Image, cameras []*pb.Camera, field string) {
	if len(image.Steps) > 0 {
		v.imageSteps(image, cameras, field)
		return
	}
	if v.size(image.Width, image.Height, field+".size") == 0 {
		return
	}
	resized := false
	for _, camera := range cameras {
		resized = resized || camera.Width != image.Width || camera.Height != image.Height
		if image.Resize == pb.Image_CENTER_CROP && (camera.Width < image.Width || camera.Height < image.Height) {
			v.Add(finding.ImageGeometry, field+".size",
				"it is larger than the image of %q, so it cannot be cropped from that", camera.Name)
		} else if image.Resize == pb.Image_PAD {
			v.stepFits(ImageSteps(image)[0], PictureOf(camera), field+".size")
		}
	}
	if resized {
		v.stated(image.Resize, finding.ImageGeometry, field+".resize",
			"a camera has another size than the tensor, so how is its picture resized?")
	} else if image.Resize != pb.Image_RESIZE_UNSTATED {
		v.Add(finding.ImageGeometry, field+".resize", "has no effect: each camera has the tensor's size")
	}
}

func (v *validator) channels(image *pb.Image, cameras []*pb.Camera, field string) {
	hasOneChannel := ChannelCount(image.Colors) == 1
	if !hasOneChannel || len(image.Shape) == 0 {
		v.stated(image.Layout, finding.ChannelOrder, field+".layout", "do the channels come first or last?")
	}
	v.stated(image.Colors, finding.ChannelOrder, field+".colors", "in which order are the tensor's channels?")
	for _, camera := range cameras {
		if hasOneChannel && camera.Colors != image.Colors {
			v.Add(finding.ChannelOrder, field+".colors", "the camera %q gives %q, which cannot be made %q",
				camera.Name, Word(camera.Colors), Word(image.Colors)).
				WithHint("convert the picture in your program, and state the camera's colors as the result's")
		} else if PictureOf(camera).IsBytes != PictureOf(cameras[0]).IsBytes {
			v.Add(finding.CameraOrder, field+".cameras", "only one of %q and %q gives depth",
				cameras[0].Name, camera.Name).WithHint("give each a tensor of its own")
		}
	}
}

func (v *validator) pixels(image *pb.Image, camera *pb.Camera, field string) {
	low, high := Bounds(image.Range)
	isLevels := PictureOf(camera).IsBytes
	for _, step := range image.Steps {
		isLevels = isLevels && !IsScaling(step) || step.Round != pb.ImageStep_ROUNDING_UNSTATED
	}
	switch {
	case isLevels && image.Range == nil:
		v.Add(finding.PixelRange, field+".range", "not stated: what do the pixel values 0 and 255 become?").
			WithHint("write the range that the network takes, such as [0, 1], or [0, 255] to leave them")
	case isLevels && (math.IsInf(low, 0) || math.IsInf(high, 0) || low >= high):
		v.Add(finding.PixelRange, field+".range", "a range has a lower and a higher end")
	case !isLevels && image.Range != nil:
		v.Add(finding.PixelRange, field+".range", "it is for values from 0 to 255, and these are metres or scaled").
			WithHint("remove it, and use a step with scale and offset")
	default:
		v.pixelStatistics(image, field)
	}
}

func (v *validator) pixelStatistics(image *pb.Image, field string) {
	low, high := Bounds(image.Range)
	channels := ChannelCount(image.Colors)
	if len(image.Mean) > channels {
		channels *= len(image.Cameras)
	}
	switch {
	case image.Mean == nil && image.Std == nil && image.NormalizedBy == pb.Side_SIDE_UNSTATED:
	case len(image.Mean) != channels || len(image.Std) != channels || slices.Min(image.Std) <= 0:
		v.Add(finding.Normalization, field, "normalising takes both mean and std, each a list of length %d",
			channels)
	// No image has a mean outside its range, or one that is all but black in every channel.
	case slices.Min(image.Mean) < low || slices.Max(image.Mean) > high,
		image.Range != nil && high-low > 100 && slices.Max(image.Std) < (high-low)/200:
		v.Add(finding.PixelRange, field+".range", "the mean %v and the std %v are not those of pixels from %s to %s",
			image.Mean, image.Std, Number(low), Number(high)).
			WithHint("they apply after the range. ImageNet's are for [0, 1]")
	default:
		v.stated(image.NormalizedBy, finding.Normalization, field+".normalized_by",
			"does the controller apply the mean and the std, or does the model do that inside?")
	}
}

// pastPictures checks a tensor's history and delay, and gives the number of frames that are kept for it.
func (v *validator) pastPictures(image *pb.Image, field string) (frames int) {
	if image.Delay < 0 || image.Delay > MaxTicks {
		v.Add(finding.TooLarge, field+".delay", "a delay is at most %d ticks", MaxTicks)
		return 0
	}
	if image.History != nil && !v.passes(func() { v.pictureHistory(image, field+".history") }) {
		return 0
	}
	// A slow network may start on any tick, so the runtime may have to keep the pictures of all.
	network, _ := SplitTensorName(v.c, image.Name)
	interval := max(1, int(RunInterval(v.c, network)))
	if v.c.Action.Chunk != nil {
		interval = 1
	}
	frames = ExposuresEvery(interval, image).Kept()
	if frames > MaxKeptFrames {
		v.Add(finding.TooLarge, field, "its history and delay need the pictures of %d ticks kept, and %d is the most",
			frames, MaxKeptFrames)
	}
	return frames
}

func (v *validator) pictureHistory(image *pb.Image, field string) {
	history := image.History
	const fills = `write fill: "first_frame", "zeros" or "before_reset"`
	switch {
	case history.FillValue != "":
		v.Add(finding.HistoryFill, field+".fill_value", "a history of pictures cannot have it").WithHint(fills)
	case history.Fill == pb.History_ZEROS_THEN_FIRST_FRAME:
		v.Add(finding.HistoryFill, field+".fill", "a history of pictures cannot have this fill").WithHint(fills)
	case history.SkipTicks != 0 || history.KeepOnReset:
		v.Add(finding.HistoryFill, field, "a history of pictures has neither skip_ticks nor keep_on_reset")
	default:
		v.history(history, field)
	}
}

// imageShape accepts a shape that only joins neighbouring axes, or adds and drops those of size 1.
func (v *validator) imageShape(image *pb.Image, field string) {
	if len(image.Shape) == 0 {
		return
	}
	axes := imageAxes(image)
	sizes := []int64{1}
	for _, extent := range axes {
		sizes = append(sizes, sizes[len(sizes)-1]*extent)
	}
	whole := sizes[len(sizes)-1]
	size, fits := int64(1), len(image.Shape) <= MaxRank
	for _, extent := range image.Shape {
		fits = fits && extent > 0 && extent <= whole/size && slices.Contains(sizes, size*extent)
		if fits {
			size *= extent
		}
	}
	if !fits || size != whole {
		v.Add(finding.ImageGeometry, field, "the pictures have the axes %v, which do not make %v", axes, image.Shape).
			WithHint("a shape may join neighbouring axes, and add or drop those of size 1. Rows come before columns")
	}
}
