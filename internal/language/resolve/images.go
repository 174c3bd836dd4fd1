package resolve

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (r *resolver) images(images, cameras *node) {
	for _, source := range sorted(cameras) {
		r.c.Cameras = append(r.c.Cameras, &pb.Camera{
			Name:   source.Key,
			Width:  source.Get("width").Int(),
			Height: source.Get("height").Int(),
			Colors: word[pb.Colors](source.Get("colors")),
		})
	}
	used := map[string]bool{}
	for _, source := range sorted(images) {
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
			image.Width, image.Height = first.GetWidth(), first.GetHeight()
		}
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
