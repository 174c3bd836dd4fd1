package contract

import (
	"slices"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Limits on images.
const (
	MaxImageSide = 4096
	// MaxPixels limits all cameras together, and all image tensors together.
	MaxPixels = 1 << 22
)

// ImageShape is that of an image tensor in the model.
func ImageShape(image *pb.Image) []int64 {
	shape := []int64{1, 3, image.Height, image.Width}
	if image.Layout == pb.Image_HWC {
		shape = []int64{1, image.Height, image.Width, 3}
	}
	if image.Stacked {
		shape = slices.Insert(shape, 1, int64(len(image.Cameras)))
	}
	return shape
}
