package contract

import (
	"fmt"
	"math"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Picture is what is known of a picture between two steps.
type Picture struct {
	Width, Height int64
	// IsBytes tells that a library would hold it as uint8, and not as floats.
	IsBytes bool
}

// PictureOf describes what a camera gives.
func PictureOf(camera *pb.Camera) Picture {
	return Picture{camera.Width, camera.Height, camera.Colors != pb.Colors_DEPTH}
}

// ImageSteps gives a tensor's steps, or those that its fields size and resize are short for.
func ImageSteps(image *pb.Image) []*pb.ImageStep {
	resize := &pb.Resizing{
		Width:   image.Width,
		Height:  image.Height,
		Filter:  pb.Resizing_BILINEAR,
		Library: pb.Resizing_TORCH,
	}
	switch image.Resize {
	case pb.Image_RESIZE_UNSTATED:
		return image.Steps
	case pb.Image_CENTER_CROP:
		crop := &pb.Region{Width: image.Width, Height: image.Height, Anchor: pb.Region_CENTER_TORCHVISION}
		return []*pb.ImageStep{{Crop: crop}}
	case pb.Image_BILINEAR_ANTIALIAS:
		resize.Library = pb.Resizing_TORCH_ANTIALIAS
	case pb.Image_NEAREST:
		resize.Filter = pb.Resizing_NEAREST
	case pb.Image_PAD:
		resize.Library = pb.Resizing_PILLOW
		resize.Fit = pb.Resizing_PAD
		resize.Anchor = pb.Region_CENTER
		resize.PadValue = new(0.0)
	}
	return []*pb.ImageStep{{Resize: resize}}
}

// RoundsBytes reports whether a library makes bytes of bytes.
func RoundsBytes(library pb.Resizing_Library) bool {
	return library == pb.Resizing_PILLOW || library == pb.Resizing_OPENCV
}

// IsScaling reports whether a step gives the values another unit.
func IsScaling(step *pb.ImageStep) bool { return step.Scale != nil || step.Offset != 0 }

// Plain rewrites a step as steps that have no fit, and whose regions have only margins. It leaves out those that
// keep this picture's size. A margin is negative where a region does not fit.
func (p Picture) Plain(step *pb.ImageStep) []*pb.ImageStep {
	switch {
	case step.Resize != nil:
		return p.plainResize(step.Resize)
	case step.Crop != nil:
		step = &pb.ImageStep{Crop: p.margins(step.Crop, 1)}
	case step.Pad != nil:
		step = &pb.ImageStep{Pad: p.margins(step.Pad, -1)}
	default:
		return []*pb.ImageStep{step}
	}
	if r := RegionOf(step); r.Left == 0 && r.Top == 0 && r.Right == 0 && r.Bottom == 0 {
		return nil
	}
	return []*pb.ImageStep{step}
}

// RegionOf gives the region of a step that crops or pads, or nil.
func RegionOf(step *pb.ImageStep) *pb.Region {
	if step.Crop != nil {
		return step.Crop
	}
	return step.Pad
}

func (p Picture) plainResize(resize *pb.Resizing) (steps []*pb.ImageStep) {
	width, height := p.fitted(resize)
	if width != p.Width || height != p.Height {
		stretch := &pb.Resizing{Width: width, Height: height, Filter: resize.Filter, Library: resize.Library}
		steps = append(steps, &pb.ImageStep{Resize: stretch})
	}
	region := &pb.Region{Width: resize.Width, Height: resize.Height, Anchor: resize.Anchor, PadValue: resize.PadValue}
	rest := &pb.ImageStep{Crop: region}
	if resize.Fit == pb.Resizing_PAD {
		rest = &pb.ImageStep{Pad: region}
	}
	return append(steps, Picture{Width: width, Height: height}.Plain(rest)...)
}

// fitted gives the size that a picture is stretched to. Its arithmetic is that of openpi and LeRobot for padding, and
// of UMI for cropping, because the last bit of a quotient can decide over a whole row.
func (p Picture) fitted(resize *pb.Resizing) (width, height int64) {
	fromWidth, fromHeight := float64(p.Width), float64(p.Height)
	toWidth, toHeight := float64(resize.Width), float64(resize.Height)
	switch {
	case resize.Fit == pb.Resizing_PAD:
		ratio := max(fromWidth/toWidth, fromHeight/toHeight)
		return int64(fromWidth / ratio), int64(fromHeight / ratio)
	case resize.Fit != pb.Resizing_CROP:
		return resize.Width, resize.Height
	case fromWidth/fromHeight >= toWidth/toHeight:
		return int64(math.Ceil(toHeight / fromHeight * fromWidth)), resize.Height
	}
	return resize.Width, int64(math.Ceil(toWidth / fromWidth * fromHeight))
}

// margins gives a region by its margins. inward is 1 for a crop, and -1 for padding.
func (p Picture) margins(region *pb.Region, inward int64) *pb.Region {
	width, height := region.Width, region.Height
	if region.Fraction > 0 {
		width = int64(float64(p.Width) * region.Fraction)
		height = int64(float64(p.Height) * region.Fraction)
	} else if width == 0 {
		return region
	}
	columns := inward * (p.Width - width)
	rows := inward * (p.Height - height)
	left, top := region.Left, region.Top
	switch region.Anchor {
	case pb.Region_CENTER:
		left, top = columns/2, rows/2
	case pb.Region_CENTER_TORCHVISION:
		left = int64(math.RoundToEven(float64(columns) / 2))
		top = int64(math.RoundToEven(float64(rows) / 2))
	case pb.Region_TOP_RIGHT:
		left = columns
	case pb.Region_BOTTOM_LEFT:
		top = rows
	case pb.Region_BOTTOM_RIGHT:
		left, top = columns, rows
	}
	return &pb.Region{Left: left, Top: top, Right: columns - left, Bottom: rows - top, PadValue: region.PadValue}
}

// AfterPlain describes the result of a step from Plain.
func (p Picture) AfterPlain(step *pb.ImageStep) Picture {
	areBytes := func(values ...float64) bool {
		for _, value := range values {
			if value != math.Trunc(value) || value < 0 || value > math.MaxUint8 {
				return false
			}
		}
		return p.IsBytes
	}
	switch crop, pad := step.Crop, step.Pad; {
	case crop != nil:
		return Picture{p.Width - crop.Left - crop.Right, p.Height - crop.Top - crop.Bottom, p.IsBytes}
	case pad != nil:
		return Picture{p.Width + pad.Left + pad.Right, p.Height + pad.Top + pad.Bottom, areBytes(pad.GetPadValue())}
	case step.Resize != nil:
		staysBytes := RoundsBytes(step.Resize.Library) || step.Resize.Filter == pb.Resizing_NEAREST
		return Picture{step.Resize.Width, step.Resize.Height, p.IsBytes && staysBytes}
	case step.Round != pb.ImageStep_ROUNDING_UNSTATED:
		p.IsBytes = true
	case step.Clip != nil:
		p.IsBytes = areBytes(Bounds(step.Clip))
	case IsScaling(step):
		p.IsBytes = false
	}
	return p
}

// After describes the result of some steps.
func (p Picture) After(steps ...*pb.ImageStep) Picture {
	for _, step := range steps {
		for _, plain := range p.Plain(step) {
			p = p.AfterPlain(plain)
		}
	}
	return p
}

// MovesPixels reports whether a step changes the picture's geometry, and not only each value.
func MovesPixels(step *pb.ImageStep) bool {
	return RegionOf(step) != nil || step.Resize != nil || step.Flip != pb.ImageStep_FLIP_UNSTATED
}

// ImageStepText says what a step does.
func ImageStepText(step *pb.ImageStep) string {
	switch {
	case step.Crop != nil:
		return "crop " + regionText(step.Crop)
	case step.Pad != nil:
		return "pad " + regionText(step.Pad) + ", with " + Number(step.Pad.GetPadValue())
	case step.Resize != nil:
		return resizeText(step.Resize)
	case step.Flip != pb.ImageStep_FLIP_UNSTATED:
		return "flip " + Word(step.Flip)
	case step.Round != pb.ImageStep_ROUNDING_UNSTATED:
		return "round to bytes, " + Word(step.Round)
	case step.Clip != nil:
		return "clip to " + RangeText(step.Clip)
	case step.Scale == nil:
		return "add " + Number(step.Offset)
	}
	return "multiply by " + Number(*step.Scale) + " and add " + Number(step.Offset)
}

func regionText(r *pb.Region) string {
	switch {
	case r.Fraction != 0:
		return fmt.Sprintf("to %s of each side, at %s", Number(r.Fraction), Word(r.Anchor))
	case r.Anchor != pb.Region_ANCHOR_UNSTATED:
		return fmt.Sprintf("to %d by %d, at %s", r.Width, r.Height, Word(r.Anchor))
	case r.Width != 0:
		return fmt.Sprintf("to %d by %d, at column %d and row %d", r.Width, r.Height, r.Left, r.Top)
	}
	return fmt.Sprintf("by %d left, %d top, %d right and %d bottom", r.Left, r.Top, r.Right, r.Bottom)
}

func resizeText(r *pb.Resizing) string {
	text := fmt.Sprintf("resize to %d by %d, %s as in %s", r.Width, r.Height, Word(r.Filter), Word(r.Library))
	switch r.Fit {
	case pb.Resizing_PAD:
		return fmt.Sprintf("%s, at %s in a border of %s", text, Word(r.Anchor), Number(r.GetPadValue()))
	case pb.Resizing_CROP:
		return fmt.Sprintf("%s, cropped at %s", text, Word(r.Anchor))
	}
	return text
}
