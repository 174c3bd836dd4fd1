package cuewrite

import (
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *Writer) image(image *pb.Image) Struct {
	fields := w.plain(image, "name", "cameras", "stacked", "width", "height")
	if image.Stacked {
		fields = fields.With("stack", image.Cameras)
	} else {
		fields = fields.With("camera", image.Cameras[0])
	}
	camera := contract.ByName(w.contract.Cameras)[image.Cameras[0]]
	if image.Width != camera.GetWidth() || image.Height != camera.GetHeight() {
		fields = fields.With("size", Of("width", image.Width).With("height", image.Height))
	}
	return fields
}
