package resolve

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) images(images, cameras *node) {
	for _, source := range sorted(cameras) {
		r.c.Cameras = append(r.c.Cameras, &pb.Camera{
			Name:      source.Key,
			Width:     source.Get("width").Int(),
			Height:    source.Get("height").Int(),
			Colors:    word[pb.Colors](source.Get("colors")),
			NoReading: optional(source.Get("no_reading")),
		})
	}
	used := map[string]bool{}
	for _, source := range sorted(images) {
		image := r.image(source)
		for _, camera := range image.Cameras {
			used[camera] = true
		}
		r.c.Images = append(r.c.Images, image)
	}
	// A robot's other cameras are no concern of this policy's, but a misspelt name is best answered with all of them.
	known := slices.DeleteFunc(slices.Clone(r.c.Cameras), func(camera *pb.Camera) bool { return !used[camera.Name] })
	if len(known) == len(used) {
		r.c.Cameras = known
	}
}

func (r *resolver) image(source *node) *pb.Image {
	image := &pb.Image{
		Name:         source.Key,
		Cameras:      names(source.Get("stack")),
		Stacked:      source.Get("stack") != nil,
		Layout:       word[pb.Image_Layout](source.Get("layout")),
		Colors:       word[pb.Colors](source.Get("colors")),
		Range:        interval(source.Get("range")),
		Width:        source.Get("size").Get("width").Int(),
		Height:       source.Get("size").Get("height").Int(),
		Resize:       word[pb.Image_Resize](source.Get("resize")),
		Mean:         numbers(source.Get("mean")),
		Std:          numbers(source.Get("std")),
		NormalizedBy: word[pb.Side](source.Get("normalized_by")),
		Steps:        cuetree.Each(source.Get("steps"), r.imageStep),
		Shape:        integers(source.Get("shape")),
		Delay:        source.Get("delay").Int(),
	}
	if one := source.Get("camera"); one != nil && image.Stacked {
		r.refuse(one, finding.CameraOrder, "give either camera or stack")
	} else if one != nil {
		image.Cameras = []string{one.String()}
	}
	if list := firstStated(source, "camera", "stack"); list != nil {
		list.RecordAs(source.Path+".cameras", r.sources)
	}
	if source.Get("size") == nil && image.Cameras != nil {
		first := contract.ByName(r.c.Cameras)[image.Cameras[0]]
		picture := contract.Picture{Width: first.GetWidth(), Height: first.GetHeight()}.After(image.Steps...)
		image.Width, image.Height = picture.Width, picture.Height
	} else if image.Steps != nil && source.Get("size") != nil {
		r.refuse(source.Get("size"), finding.ImageGeometry, "give either steps, or size and resize")
	}
	r.pictureHistory(source.Get("history"), image)
	return image
}

func (r *resolver) pictureHistory(source *node, image *pb.Image) {
	if source == nil {
		return
	}
	image.History = r.historyOf(source, source.Path)
	if image.History == nil && image.Delay > 0 && source.Get("fill") != nil {
		r.refuse(source.Get("fill"), finding.HistoryFill, "has no effect: the history is only one frame").
			WithHint("write history.newest_age in place of the delay")
	}
	// One camera has the same place in either layout.
	if image.History != nil && len(image.Cameras) == 1 {
		image.History.Layout = pb.History_PER_FRAME
	}
}

func (r *resolver) imageStep(source *node) *pb.ImageStep {
	step := &pb.ImageStep{
		Crop:   r.region(source.Get("crop")),
		Pad:    r.region(source.Get("pad")),
		Flip:   word[pb.ImageStep_Flip](source.Get("flip")),
		Round:  word[pb.ImageStep_Rounding](source.Get("round")),
		Clip:   interval(source.Get("clip")),
		Scale:  optional(source.Get("scale")),
		Offset: source.Get("offset").Float(),
	}
	resize := source.Get("resize")
	if resize != nil {
		step.Resize = &pb.Resizing{
			Width:    resize.Get("width").Int(),
			Height:   resize.Get("height").Int(),
			Filter:   word[pb.Resizing_Filter](resize.Get("filter")),
			Library:  word[pb.Resizing_Library](resize.Get("library")),
			Fit:      word[pb.Resizing_Fit](resize.Get("fit")),
			Anchor:   word[pb.Region_Anchor](resize.Get("anchor")),
			PadValue: optional(resize.Get("pad_value")),
		}
	}
	return step
}

func (r *resolver) region(source *node) *pb.Region {
	if source == nil {
		return nil
	}
	hasCorner := source.Get("left") != nil && source.Get("top") != nil
	if firstStated(source, "width", "height") != nil && source.Get("anchor") == nil && !hasCorner {
		r.refuse(source, finding.ImageGeometry, "not stated: where does the smaller picture lie?").
			WithHint(`give anchor, such as "center", or both left and top`)
	}
	return &pb.Region{
		Left:     source.Get("left").Int(),
		Top:      source.Get("top").Int(),
		Right:    source.Get("right").Int(),
		Bottom:   source.Get("bottom").Int(),
		Width:    source.Get("width").Int(),
		Height:   source.Get("height").Int(),
		Fraction: source.Get("fraction").Float(),
		Anchor:   word[pb.Region_Anchor](source.Get("anchor")),
		PadValue: optional(source.Get("pad_value")),
	}
}
