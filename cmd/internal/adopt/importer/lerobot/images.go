package lerobot

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const imagePrefix = "observation.images."

// view is a feature that holds a camera's image.
type view struct {
	*source.Node
	// recordedAs is the feature's name in the dataset, before the preprocessor renames it.
	recordedAs    string
	width, height int64
}

func (r *reader) images() {
	views := r.views()
	if r.letterbox != nil {
		r.letterboxed(views)
		return
	}
	for _, v := range views {
		_, image := r.addImage(v)
		r.normalizeImage(v, image)
		if r.frames > 1 {
			image.History = &pb.History{
				Frames: int64(r.frames), Order: pb.History_OLDEST_FIRST, Fill: pb.History_FIRST_FRAME,
			}
		}
		if r.unknownHistory != "" {
			r.Lacks(image, "history", r.unknownHistory)
		}
	}
}

func (r *reader) views() (views []view) {
	for _, feature := range r.features().Fields() {
		if feature.Key == stateKey || featureType(feature) != visualType {
			continue
		}
		shape := feature.Get("shape").Ints()
		if len(shape) != 3 || shape[0] != 3 {
			r.Unread(feature.Path)
			continue
		}
		views = append(views, view{feature, feature.Key, int64(shape[2]), int64(shape[1])})
	}
	r.rename(views)
	return views
}

// rename understands a step that gives other names to cameras, and to nothing else.
func (r *reader) rename(views []view) {
	step := r.before.take("rename_observations_processor")
	if step == nil {
		return
	}
	names := step.settings.Get("rename_map")
	step.isUnderstood = step.settings.Unread() == nil
	if !names.Stated() {
		return
	}
	for _, entry := range names.Fields() {
		at := slices.IndexFunc(views, func(v view) bool { return v.Key == entry.Text() })
		if at < 0 || views[at].recordedAs != views[at].Key {
			step.isUnderstood = false
			continue
		}
		views[at].recordedAs = entry.Key
	}
}

// addImage names the camera as the dataset does, and the tensor as the policy does.
func (r *reader) addImage(v view) (*pb.Camera, *pb.Image) {
	name := strings.TrimPrefix(strings.TrimPrefix(v.recordedAs, imagePrefix), "observation.")
	if slices.Contains(contract.Names(r.Sections.Cameras), name) {
		v.Fail("is a second feature for the camera %q", name)
	}
	camera := &pb.Camera{Name: name, Width: v.width, Height: v.height, Colors: pb.Colors_RGB}
	image := &pb.Image{
		Name:    v.Key,
		Cameras: []string{name},
		Layout:  pb.Image_CHW,
		Colors:  pb.Colors_RGB,
		Range:   &pb.Range{Min: new(0.0), Max: new(1.0)},
		Width:   v.width,
		Height:  v.height,
	}
	r.Sections.Cameras = append(r.Sections.Cameras, camera)
	r.Sections.Images = append(r.Sections.Images, image)
	return camera, image
}

// normalizeImage writes any pair of statistics as a mean and a deviation.
func (r *reader) normalizeImage(v view, image *pb.Image) {
	const channels = 3
	found := r.statistics(r.before, visualType, v.Node, channels)
	if found == nil {
		return
	}
	image.NormalizedBy = pb.Side_CONTROLLER
	for i := range channels {
		center, spread := found.centerAndSpread(i, r.before.epsilon)
		image.Mean = append(image.Mean, float64(float32(center)))
		image.Std = append(image.Std, float64(float32(spread)))
	}
	for i, key := range pairs[momentsMode] {
		var hole draft.Hole
		if found.mode == momentsMode && found.values[i] == nil {
			hole = found.hole(i, "write those that training used, which are ImageNet's unless it was told otherwise")
		} else if found.mode != momentsMode && !found.isWhole() {
			hole = found.hole(i, "write the middle of each channel's range as mean, and half its length as std")
		}
		if hole != "" {
			r.Lacks(image, key, hole)
		}
	}
}
