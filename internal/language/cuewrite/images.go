package cuewrite

import (
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *Writer) image(image *pb.Image) Struct {
	fields := w.plain(image, "name", "cameras", "stacked", "width", "height", "steps")
	if image.Stacked {
		fields = fields.With("stack", image.Cameras)
	} else {
		fields = fields.With("camera", image.Cameras[0])
	}
	camera := contract.ByName(w.contract.Cameras)[image.Cameras[0]]
	if len(image.Steps) > 0 {
		return fields.With("steps", lists.Map(image.Steps, w.imageStep))
	}
	if image.Width != camera.GetWidth() || image.Height != camera.GetHeight() {
		fields = fields.With("size", Of("width", image.Width).With("height", image.Height))
	}
	return fields
}

func (w *Writer) imageStep(step *pb.ImageStep) any {
	region := contract.RegionOf(step)
	if region == nil || region.Width == 0 || region.Anchor != pb.Region_ANCHOR_UNSTATED {
		return row(w.finish(step, w.plain(step)))
	}
	// A box states its corner even where that is 0.
	box := Of("left", region.Left).With("top", region.Top).Join(w.plain(region, "left", "top"))
	if step.Crop != nil {
		return row(Of("crop", box))
	}
	return row(Of("pad", box))
}
