package picture_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/picture"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func TestStepsThatNeedNoLibrary(t *testing.T) {
	crop := func(r *pb.Region) *pb.ImageStep { return &pb.ImageStep{Crop: r} }
	fit := func(fit pb.Resizing_Fit, width, height int64, anchor pb.Region_Anchor) *pb.ImageStep {
		return &pb.ImageStep{Resize: &pb.Resizing{Width: width, Height: height, Fit: fit, Anchor: anchor, PadValue: new(9.0)}}
	}
	half := &pb.ImageStep{Scale: new(0.5), Offset: -1}
	// The picture is 1 2 3 4 above 5 6 7 8.
	for _, c := range []struct {
		steps []*pb.ImageStep
		want  []float64
	}{
		{[]*pb.ImageStep{crop(&pb.Region{Left: 1, Bottom: 1})}, []float64{2, 3, 4}},
		{[]*pb.ImageStep{crop(&pb.Region{Left: 2, Top: 1, Width: 1, Height: 1})}, []float64{7}},
		{[]*pb.ImageStep{crop(&pb.Region{Width: 1, Height: 1, Anchor: pb.Region_CENTER})}, []float64{2}},
		{[]*pb.ImageStep{crop(&pb.Region{Width: 1, Height: 1, Anchor: pb.Region_CENTER_TORCHVISION})}, []float64{3}},
		{[]*pb.ImageStep{crop(&pb.Region{Fraction: 0.7, Anchor: pb.Region_TOP_RIGHT})}, []float64{3, 4}},
		{[]*pb.ImageStep{crop(&pb.Region{Fraction: 0.7, Anchor: pb.Region_BOTTOM_LEFT})}, []float64{5, 6}},
		{[]*pb.ImageStep{fit(pb.Resizing_CROP, 1, 2, pb.Region_BOTTOM_RIGHT)}, []float64{4, 8}},
		{[]*pb.ImageStep{fit(pb.Resizing_PAD, 5, 2, pb.Region_CENTER)}, []float64{1, 2, 3, 4, 9, 5, 6, 7, 8, 9}},
		{[]*pb.ImageStep{fit(pb.Resizing_PAD, 4, 3, pb.Region_BOTTOM_RIGHT)}, []float64{9, 9, 9, 9, 1, 2, 3, 4, 5, 6, 7, 8}},
		{[]*pb.ImageStep{{Flip: pb.ImageStep_HORIZONTAL}}, []float64{4, 3, 2, 1, 8, 7, 6, 5}},
		{[]*pb.ImageStep{{Flip: pb.ImageStep_VERTICAL}}, []float64{5, 6, 7, 8, 1, 2, 3, 4}},
		{[]*pb.ImageStep{{Flip: pb.ImageStep_BOTH}}, []float64{8, 7, 6, 5, 4, 3, 2, 1}},
		{[]*pb.ImageStep{half, {Round: pb.ImageStep_NEAREST}}, []float64{0, 0, 0, 1, 2, 2, 2, 3}},
		{[]*pb.ImageStep{half, {Round: pb.ImageStep_DOWN}}, []float64{0, 0, 0, 1, 1, 2, 2, 3}},
		{[]*pb.ImageStep{{Clip: &pb.Range{Min: new(2.0), Max: new(6.0)}}}, []float64{2, 2, 3, 4, 5, 6, 6, 6}},
	} {
		b := ir.NewBuilder()
		plane := b.Const(ir.Uint8, ir.Shape{2, 4, 1}, []float64{1, 2, 3, 4, 5, 6, 7, 8})
		got := picture.Steps(b, &pb.Image{Steps: c.steps}, &pb.Camera{Width: 4, Height: 2}, plane, "plane")
		if !slices.Equal(got.Data, c.want) {
			t.Errorf("%s gives %v", contract.ImageStepText(c.steps[len(c.steps)-1]), got.Data)
		}
	}
}
