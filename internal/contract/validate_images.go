package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) size(width, height int64, field string) (pixels int64) {
	if min(width, height) < 1 || max(width, height) > MaxImageSide {
		v.Add(finding.TooLarge, field, "a side has from 1 to %d pixels", MaxImageSide)
		return 0
	}
	return width * height
}

func (v *validator) images() {
	cameras := ByName(v.c.Cameras)
	var cameraPixels, tensorPixels int64
	for _, camera := range v.c.Cameras {
		field := finding.Path("cameras", camera.Name)
		cameraPixels += v.size(camera.Width, camera.Height, field)
		v.stated(camera.Colors, finding.ChannelOrder, field+".colors",
			"in which order does the camera give a pixel's channels?")
	}
	for _, image := range v.c.Images {
		field := finding.Path("images", image.Name)
		unknown := slices.IndexFunc(image.Cameras, func(name string) bool { return cameras[name] == nil })
		switch {
		case len(image.Cameras) == 0 || len(image.Cameras) > 1 && !image.Stacked:
			v.Add(finding.CameraOrder, field, "not stated: which camera is in this tensor?").
				WithHint("give camera, or stack")
		case unknown >= 0:
			v.Add(finding.CameraOrder, field+".cameras", "there is no camera %q", image.Cameras[unknown]).
				WithHint(finding.Suggest(image.Cameras[unknown], Names(v.c.Cameras)))
		case len(Positions(image.Cameras)) < len(image.Cameras):
			v.Add(finding.CameraOrder, field+".cameras", "a camera is listed twice")
		default:
			tensorPixels += int64(len(image.Cameras)) * v.size(image.Width, image.Height, field+".size")
			v.geometry(image, cameras, field)
			v.pixels(image, field)
		}
	}
	if max(cameraPixels, tensorPixels) > MaxPixels {
		v.Add(finding.TooLarge, "images",
			"all cameras together may have %d pixels, and so may all image tensors", MaxPixels)
	} else if len(v.c.Images) > 0 && v.c.Reference != nil {
		v.Add(finding.Invalid, "images",
			"a model that holds its own reference cannot take images, as its priming run has none")
	}
}

func (v *validator) geometry(image *pb.Image, cameras map[string]*pb.Camera, field string) {
	resized := false
	for _, name := range image.Cameras {
		camera := cameras[name]
		resized = resized || camera.Width != image.Width || camera.Height != image.Height
		if image.Resize == pb.Image_CENTER_CROP && (camera.Width < image.Width || camera.Height < image.Height) {
			v.Add(finding.ImageGeometry, field+".size",
				"it is larger than the image of %q, so it cannot be cropped from that", name)
		}
	}
	if resized {
		v.stated(image.Resize, finding.ImageGeometry, field+".resize",
			"a camera has another size than the tensor, so how is its picture resized?")
	} else if image.Resize != pb.Image_RESIZE_UNSTATED {
		v.Add(finding.ImageGeometry, field+".resize", "has no effect: each camera has the tensor's size")
	}
}

func (v *validator) pixels(image *pb.Image, field string) {
	v.stated(image.Layout, finding.ChannelOrder, field+".layout", "do the channels come first or last?")
	v.stated(image.Colors, finding.ChannelOrder, field+".colors", "in which order are the tensor's channels?")
	low, high := Bounds(image.Range)
	switch {
	case image.Range.GetMax() != high || image.Range.GetMin() != low || low >= high:
		v.Add(finding.PixelRange, field+".range", "a range has a lower and a higher end")
	case image.Mean == nil && image.Std == nil && image.NormalizedBy == pb.Side_SIDE_UNSTATED:
	case len(image.Mean) != 3 || len(image.Std) != 3 || slices.Min(image.Std) <= 0:
		v.Add(finding.Normalization, field, "normalising takes both mean and std")
	// No image has a mean outside its range, or one that is all but black in every channel.
	case slices.Min(image.Mean) < low || slices.Max(image.Mean) > high,
		high-low > 100 && slices.Max(image.Std) < (high-low)/200:
		v.Add(finding.PixelRange, field+".range", "the mean %v and the std %v are not those of pixels from %s to %s",
			image.Mean, image.Std, Number(low), Number(high)).
			WithHint("they apply after the range. ImageNet's are for [0, 1]")
	default:
		v.stated(image.NormalizedBy, finding.Normalization, field+".normalized_by",
			"does the controller apply the mean and the std, or does the model do that inside?")
	}
}
