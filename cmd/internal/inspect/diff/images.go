package diff

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) images() {
	before := len(d.changes)
	images := paired(d.old.Images, d.new.Images, (*pb.Image).GetName, d.image)
	if images.any() {
		d.add(finding.CameraOrder, Weights, at("images"), "", "the list of image inputs %s", images)
	}
	explained := len(d.changes) > before
	cameras := paired(d.old.Cameras, d.new.Cameras, (*pb.Camera).GetName, d.camera)
	if !explained && cameras.any() {
		d.add(finding.CameraOrder, Callers, at("cameras"), "", "the list of cameras %s", cameras)
	}
}

func (d *differ) image(a, b *pb.Image) {
	p := at(finding.Path("images", b.Name))
	if !slices.Equal(a.Cameras, b.Cameras) {
		d.add(finding.CameraOrder, classBySize(len(a.Cameras) == len(b.Cameras)), p.field("cameras"), b.Name,
			"cameras %s become %s: the old weights look for one view in another",
			strings.Join(a.Cameras, ", "), strings.Join(b.Cameras, ", "))
	}
	if a.Width != b.Width || a.Height != b.Height {
		a.Resize = b.Resize
		d.add(finding.ImageGeometry, Weights, p.field("size"), b.Name,
			"%d by %d pixels become %d by %d: the old network does not take that shape",
			a.Width, a.Height, b.Width, b.Height)
	}
	d.fields(a, b, p, b.Name).except("cameras", "width", "height").rest()
}

func (d *differ) camera(a, b *pb.Camera) {
	p := at(finding.Path("cameras", b.Name))
	if a.Width != b.Width || a.Height != b.Height {
		d.add(finding.ImageGeometry, Behavior, p, b.Name,
			"a camera of %d by %d pixels becomes one of %d by %d: its view or its sharpness is another",
			a.Width, a.Height, b.Width, b.Height)
	}
	d.fields(a, b, p, b.Name).except("width", "height").rest()
}
