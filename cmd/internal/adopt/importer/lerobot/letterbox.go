package lerobot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// emptyPrefix starts the features that a policy adds for its empty_cameras.
const emptyPrefix = imagePrefix + "empty_camera_"

// letterbox is how a vision-language model takes its images: resized in proportion, padded with black, from -1 to 1,
// and each with a mask.
type letterbox struct {
	// width and height are 0 if the images keep their size.
	width, height int64
	anchor        pb.Region_Anchor
	// blanksAll tells that each camera that the robot lacks is a blank image. Otherwise only empty_cameras of them are.
	blanksAll bool
	// unknownBorder tells that the checkpoint may be from a release that pads with another value.
	unknownBorder bool
}

func (r *reader) padAtTopLeft() {
	r.letterbox = &letterbox{anchor: pb.Region_BOTTOM_RIGHT}
	if size := r.config.Get("resize_imgs_with_padding"); size.Stated() {
		r.letterbox.width, r.letterbox.height = sides(size)
	}
}

func (r *reader) padAround() {
	// This setting came with LeRobot 0.5.1, just after the border had changed.
	isOld := !r.config.Has("use_relative_actions")
	r.letterbox = &letterbox{anchor: pb.Region_CENTER, blanksAll: true, unknownBorder: isOld}
	r.letterbox.height, r.letterbox.width = sides(r.config.Get("image_resolution"))
}

func sides(size *source.Node) (first, second int64) {
	lengths := size.Shape(contract.MaxPixels)
	if len(lengths) != 2 {
		size.Fail("must have two sides")
		return 0, 0
	}
	return int64(lengths[0]), int64(lengths[1])
}

// letterboxed adds the images in the order that the network takes them: the robot's cameras, and then the blank ones.
func (r *reader) letterboxed(views []view) {
	if r.mode(visualType) != identityMode {
		r.Unread("normalization_mapping." + visualType)
	}
	present, absent := r.splitViews(views)
	if present == nil {
		r.features().Fail("has no camera, and this policy needs one")
		return
	}
	for i, v := range present {
		image := r.addLetterboxed(v)
		r.Comment(image, "", fmt.Sprintf("Image %d.", i))
		r.addMask(v.Key, "true")
	}
	width, height := r.letterbox.width, r.letterbox.height
	if width == 0 {
		width, height = present[len(present)-1].width, present[len(present)-1].height
	}
	for i, key := range absent {
		r.Inputs = append(r.Inputs, draft.Input{
			Name:    key,
			Comment: fmt.Sprintf("Image %d. The robot has no such camera, so it is black and masked.", len(present)+i),
			Shape:   []int{1, 3, int(height), int(width)},
			Terms:   []draft.Term{{Name: "black", Formula: fmt.Sprintf("zeros(%d) - 1", 3*height*width)}},
		})
		r.addMask(key, "false")
	}
}

// splitViews finds the cameras that the dataset had, and the features that are blank. A fine-tuned policy keeps the
// features of its base model, and only the statistics tell which of them training saw.
func (r *reader) splitViews(views []view) (present []view, absent []string) {
	isRecorded := func(v view) bool { return r.before.recordedWidth(v.Key)+r.before.recordedWidth(v.recordedAs) > 0 }
	isKnown := slices.ContainsFunc(views, isRecorded)
	for _, v := range views {
		if strings.HasPrefix(v.Key, emptyPrefix) || isKnown && !isRecorded(v) {
			absent = append(absent, v.Key)
		} else {
			present = append(present, v)
		}
	}
	if !isKnown && len(present) > 1 && r.config.Get("pretrained_path").Stated() {
		r.Ask("dataset_cameras", "a fine-tuned policy may list cameras of its base model, and no statistics show "+
			"which its dataset had: remove any other from cameras, images and inputs. Then delete this line")
	}
	empty := r.config.Get("empty_cameras")
	count := empty.Int(0)
	if count > maxEmptyCameras {
		empty.Fail("must be at most %d", maxEmptyCameras)
		return present, nil
	}
	for i := range count {
		if key := fmt.Sprint(emptyPrefix, i); !slices.Contains(absent, key) {
			absent = append(absent, key)
		}
	}
	if r.letterbox.blanksAll {
		return present, absent
	}
	for _, key := range absent[count:] {
		r.Note("The network gets no image for %s, as in LeRobot when the robot lacks that camera.", key)
	}
	return present, absent[:count]
}

const maxEmptyCameras = 64

func (r *reader) addLetterboxed(v view) *pb.Image {
	box := r.letterbox
	camera, image := r.addImage(v)
	image.Range.Min = new(-1.0)
	// A renamed feature is the base model's, and so is its shape.
	hasOwnSize := v.recordedAs == v.Key || box.width == 0
	if !hasOwnSize {
		const advice = "write the %s of %s in the dataset's meta/info.json. The config's %d may be its base model's"
		r.Lacks(camera, "width", draft.Holef(advice, "width", v.recordedAs, v.width))
		r.Lacks(camera, "height", draft.Holef(advice, "height", v.recordedAs, v.height))
	} else if r.config.Get("pretrained_path").Stated() {
		r.Note("A fine-tuned policy may keep its base model's camera sizes. " +
			"Check those under cameras against the dataset's meta/info.json, as the padding depends on them.")
	}
	if box.width == 0 || hasOwnSize && v.width == box.width && v.height == box.height {
		return image
	}
	resize := &pb.Resizing{
		Width: box.width, Height: box.height, Filter: pb.Resizing_BILINEAR, Library: pb.Resizing_TORCH,
		Fit: pb.Resizing_PAD, Anchor: box.anchor, PadValue: new(0.0),
	}
	image.Steps = []*pb.ImageStep{{Resize: resize}}
	image.Width, image.Height = 0, 0
	hasBorder := !hasOwnSize || v.width*box.height != v.height*box.width
	if box.unknownBorder && hasBorder {
		r.Lacks(resize, "pad_value", "write 0 if the policy was trained with LeRobot 0.5 or later. "+
			"Write -255 if it was with 0.4, whose border reaches the network as -3")
	}
	return image
}

func (r *reader) addMask(key, value string) {
	r.Inputs = append(r.Inputs, draft.Input{
		Name:   key + "_mask",
		Shape:  []int{1},
		Terms:  []draft.Term{{Name: "has_camera", Formula: value}},
		Fields: cuewrite.Of("dtype", "bool"),
	})
}
