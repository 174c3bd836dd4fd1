package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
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
	isResized := a.Width != b.Width || a.Height != b.Height
	if isResized {
		a.Resize = b.Resize
		d.add(finding.ImageGeometry, Weights, p.field("size"), b.Name,
			"%d by %d pixels become %d by %d: the old network does not take that shape",
			a.Width, a.Height, b.Width, b.Height)
	}
	if differs(a, b, "steps") {
		a.Resize = b.Resize
	}
	if differs(a, b, "steps") && !isResized {
		d.imageSteps(a, b, p.field("steps"))
	}
	d.history(p.field("history"), b.Name, a.History, b.History)
	if differs(a, b, "shape") && !slices.Equal(contract.ImageShape(a), contract.ImageShape(b)) {
		d.add(finding.ImageGeometry, Weights, p.field("shape"), b.Name,
			"shape %v to %v: the old network does not take it", contract.ImageShape(a), contract.ImageShape(b))
	} else if differs(a, b, "shape") {
		d.add(finding.ImageGeometry, Callers, p.field("shape"), b.Name, "the same shape is stated on one side alone")
	}
	d.fields(a, b, p, b.Name).except("cameras", "width", "height", "steps", "history", "shape").rest()
}

// imageSteps reports the steps between those that both sides begin and end with.
func (d *differ) imageSteps(a, b *pb.Image, p place) {
	same := func(a, b *pb.ImageStep) bool { return contract.Digest(a) == contract.Digest(b) }
	_, older, newer := withoutSharedEnds(a.Steps, b.Steps, same)
	kind := finding.PixelRange
	if slices.ContainsFunc(slices.Concat(older, newer), contract.MovesPixels) {
		kind = finding.ImageGeometry
	}
	text := func(steps []*pb.ImageStep) string {
		return cmp.Or(strings.Join(lists.Map(steps, contract.ImageStepText), "; then "), "no step")
	}
	d.add(kind, Behavior, p, b.Name, "%q becomes %q: the network sees other values for the same scene",
		text(older), text(newer))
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
