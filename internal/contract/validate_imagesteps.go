package contract

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Filters lists those that a library has.
func Filters(library pb.Resizing_Library) []pb.Resizing_Filter {
	smooth := []pb.Resizing_Filter{pb.Resizing_BILINEAR, pb.Resizing_BICUBIC}
	switch library {
	case pb.Resizing_TORCH, pb.Resizing_OPENCV:
		return append(smooth, pb.Resizing_NEAREST, pb.Resizing_AREA)
	case pb.Resizing_PILLOW:
		return append(smooth, pb.Resizing_NEAREST, pb.Resizing_AREA, pb.Resizing_LANCZOS)
	case pb.Resizing_TORCH_ANTIALIAS:
		return append(smooth, pb.Resizing_LANCZOS)
	}
	return smooth
}

// mostStepPixels limits the pictures that the steps of one tensor work on, together.
const mostStepPixels = 4 * MaxPixels

func (v *validator) imageSteps(image *pb.Image, cameras []*pb.Camera, field string) {
	if image.Resize != pb.Image_RESIZE_UNSTATED {
		v.Add(finding.ImageGeometry, field+".resize", "give either steps, or size and resize")
		return
	}
	field += ".steps"
	if len(image.Steps) > MaxImageSteps {
		v.Add(finding.TooLarge, field, "a tensor has at most %d steps", MaxImageSteps)
		return
	}
	var work int64
	pictures := make([]Picture, len(cameras))
	for i, camera := range cameras {
		pictures[i] = PictureOf(camera)
	}
	for i, step := range image.Steps {
		at := finding.Item(field, i)
		if !v.passes(func() { v.imageStep(step, at) }) {
			return
		}
		changes := false
		for j, before := range pictures {
			if !v.passes(func() { work += v.stepFits(step, before, at) }) {
				return
			}
			changes = changes || !isIdle(step, before)
			pictures[j] = before.After(step)
		}
		if !changes {
			v.Add(finding.ImageGeometry, at, "has no effect: it leaves the picture of each camera as it is")
		}
	}
	for i, picture := range pictures {
		if picture.Width != image.Width || picture.Height != image.Height {
			v.Add(finding.ImageGeometry, field, "they make the picture of %q %d by %d, and the tensor's are %d by %d",
				cameras[i].Name, picture.Width, picture.Height, image.Width, image.Height).
				WithHint("end with a step that states width and height")
		}
	}
	if work > mostStepPixels {
		v.Add(finding.TooLarge, field, "together, they may work on %d pixels", mostStepPixels)
	}
}

func isIdle(step *pb.ImageStep, before Picture) bool {
	return len(before.Plain(step)) == 0 || step.Round != pb.ImageStep_ROUNDING_UNSTATED && before.IsBytes ||
		step.Scale != nil && *step.Scale == 1 && step.Offset == 0
}

// imageStep checks what does not depend on the picture.
func (v *validator) imageStep(step *pb.ImageStep, field string) {
	kinds := []bool{
		step.Crop != nil, step.Pad != nil, step.Resize != nil, step.Flip != pb.ImageStep_FLIP_UNSTATED,
		step.Round != pb.ImageStep_ROUNDING_UNSTATED, step.Clip != nil, IsScaling(step),
	}
	low, high := Bounds(step.Clip)
	switch first := slices.Index(kinds, true); {
	case first < 0 || slices.Contains(kinds[first+1:], true):
		v.Add(finding.ImageGeometry, field, "a step does one thing, so that the order is plain").
			WithHint("give one of crop, pad, resize, flip, round and clip, or scale with offset")
	case step.Crop != nil:
		v.region(step.Crop, false, field+".crop")
	case step.Pad != nil:
		v.region(step.Pad, true, field+".pad")
	case step.Resize != nil:
		v.resizing(step.Resize, field+".resize")
	case step.Clip != nil && !(low < high && fitFloat32(low, high)):
		v.Add(finding.PixelRange, field+".clip", "a clip has a lower and a higher end")
	case step.Scale != nil && *step.Scale == 0, !fitFloat32(step.GetScale(), step.Offset):
		v.Add(finding.PixelRange, field, "it would leave nothing of the picture")
	}
}

func fitFloat32(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= math.MaxFloat32) })
}

func (v *validator) region(region *pb.Region, pads bool, field string) {
	lengths := []int64{region.Left, region.Top, region.Right, region.Bottom, region.Width, region.Height}
	hasSize := region.Width > 0 || region.Height > 0
	hasFraction := region.Fraction != 0
	isAnchored := region.Anchor != pb.Region_ANCHOR_UNSTATED
	switch {
	case slices.Min(lengths) < 0 || slices.Max(lengths) > MaxImageSide:
		v.Add(finding.TooLarge, field, "a length is from 0 to %d pixels", MaxImageSide)
	case hasFraction && (pads || !(region.Fraction > 0 && region.Fraction < 1)):
		v.Add(finding.ImageGeometry, field+".fraction", "it is for a crop, and lies between 0 and 1")
	case hasSize && (hasFraction || min(region.Width, region.Height) == 0 || region.Right+region.Bottom > 0),
		(isAnchored || hasFraction) && slices.Max(lengths[:4]) > 0,
		isAnchored && !hasSize && !hasFraction:
		v.Add(finding.ImageGeometry, field, "these fields do not go together").WithHint(
			"give margins; or width, height, left and top; or anchor, with width and height or with fraction")
	case hasFraction:
		v.stated(region.Anchor, finding.ImageGeometry, field+".anchor", "which part of the picture is kept?")
	}
	v.padValue(region.PadValue, pads, field)
}

func (v *validator) padValue(value *float64, pads bool, field string) {
	field += ".pad_value"
	switch {
	case pads && value == nil:
		v.Add(finding.PixelRange, field, "not stated: what is the value of the border?").WithHint("0 is black")
	case !pads && value != nil:
		v.Add(finding.PixelRange, field, "has no effect: nothing is padded")
	case pads && !fitFloat32(*value):
		v.Add(finding.PixelRange, field, "it is too large for a float32")
	}
}

func (v *validator) resizing(resize *pb.Resizing, field string) {
	v.size(resize.Width, resize.Height, field)
	v.stated(resize.Library, finding.ImageGeometry, field+".library", "whose filter is it?")
	v.stated(resize.Filter, finding.ImageGeometry, field+".filter", "how are the pixels weighted?")
	filters := lists.Map(Filters(resize.Library), func(filter pb.Resizing_Filter) string { return Word(filter) })
	if filter := Word(resize.Filter); !slices.Contains(filters, filter) {
		v.Add(finding.ImageGeometry, field+".filter", "there is no %q of %q", filter, Word(resize.Library)).
			WithHint("it has " + finding.Some(filters, len(filters)))
	}
	if resize.Fit != pb.Resizing_FIT_UNSTATED {
		v.stated(resize.Anchor, finding.ImageGeometry, field+".anchor", "where does the smaller picture lie?")
	} else if resize.Anchor != pb.Region_ANCHOR_UNSTATED {
		v.Add(finding.ImageGeometry, field+".anchor", "has no effect: without fit, the picture is stretched")
	}
	v.padValue(resize.PadValue, resize.Fit == pb.Resizing_PAD, field)
}

// stepFits checks a step against the picture that it gets, and gives the number of pixels that it works on.
func (v *validator) stepFits(step *pb.ImageStep, picture Picture, field string) (work int64) {
	for _, plain := range picture.Plain(step) {
		next, r := picture.AfterPlain(plain), RegionOf(plain)
		switch {
		case r != nil && min(r.Left, r.Top, r.Right, r.Bottom, next.Width-1, next.Height-1) < 0:
			v.Add(finding.ImageGeometry, field, "it does not fit a picture that is %d wide and %d high at this step",
				picture.Width, picture.Height)
			return 0
		case v.size(next.Width, next.Height, field) == 0:
			return 0
		case plain.Resize != nil && (picture.Width > MaxShrink*next.Width || picture.Height > MaxShrink*next.Height):
			v.Add(finding.TooLarge, field, "one step may make a side at most %d times shorter", MaxShrink)
			return 0
		}
		work += max(picture.Width, next.Width) * max(picture.Height, next.Height)
		picture = next
	}
	return work
}
