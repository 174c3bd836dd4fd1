package contract

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (v *validator) chunk() {
	const field = "action.chunk"
	// The ratio of the heaviest weight to the lightest may be e to this power.
	const steepest = 60
	action := v.c.Action
	chunk := action.Chunk
	if chunk == nil {
		return
	}
	v.stated(chunk.Mode, finding.ChunkWeights, field+".mode", "are the rows played in turn, or blended?")
	if chunk.K > 0 {
		v.stated(chunk.Heaviest, finding.ChunkWeights, field+".heaviest",
			"does the oldest prediction weigh most, as in ACT and LeRobot, or the newest?")
	}
	shape := ByName(v.c.Outputs)[action.Output].GetShape()
	queue := chunk.Mode == pb.Chunk_QUEUE
	switch {
	case chunk.Horizon < 1 || chunk.Horizon > MaxTicks:
		v.Add(finding.TooLarge, field+".horizon", "a chunk has from 1 to %d rows", MaxTicks)
	case len(action.Joints) == 0:
		v.Add(finding.TermSet, field, "the action drives no joints")
	case !holdsRows(shape, chunk.Horizon, action.FirstColumn+int64(len(action.Joints))):
		v.Add(finding.ChunkTiming, field+".horizon",
			"the output %q has the shape %v, and not %d rows that each hold the action",
			action.Output, shape, chunk.Horizon)
	case queue && chunk.ReplanTicks < 1:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"not stated: how many rows are played before the network runs again?")
	case queue && chunk.ReplanTicks > chunk.Horizon || !queue && chunk.ReplanTicks != 0:
		v.Add(finding.ChunkTiming, field+".replan_ticks",
			"a chunk of %d rows cannot last %d ticks", chunk.Horizon, chunk.ReplanTicks)
	case chunk.K < 0 || chunk.K*float64(chunk.Horizon-1) > steepest:
		v.Add(finding.ChunkWeights, field+".k",
			"the lightest weight would be lost in float32: k times the horizon may be %d", steepest)
	case action.Offset == pb.Action_LAST_TARGET || action.MeasuredAt == pb.Action_PUBLISH:
		v.Add(finding.ActionMode, "action.offset",
			"a chunk's rows are added to what is known when it is observed: q0, the measured position, or nothing")
	case v.c.Reference != nil || chunk.ReplanTicks > 1 && len(v.c.Outputs) > 1:
		v.Add(finding.ChunkTiming, field,
			"the model's other outputs would be stale on the ticks without a run of the network")
	}
	if action.Semantics == pb.Action_RAW {
		v.chunkFeedback()
	}
}

// holdsRows reports whether a tensor is one matrix of some rows, with at least some columns.
func holdsRows(shape []int64, rows, columns int64) bool {
	rank := len(shape)
	return rank >= 2 && Size(shape[:rank-2]) == 1 && shape[rank-2] == rows && shape[rank-1] >= columns
}

func (v *validator) chunkFeedback() {
	for _, input := range v.c.Inputs {
		for i, term := range input.Terms {
			if stage := term.Feedback.GetStage(); stage > 0 && stage < pb.Feedback_TARGET {
				v.Add(finding.LastAction, TermField(input, i)+".stage", "a chunk has many %s actions", Word(stage)).
					WithHint(`feed back "target" or "filtered"`)
			}
		}
	}
}

func (v *validator) size(width, height int64, field string) (pixels int64) {
	if min(width, height) < 1 || max(width, height) > MaxImageSide {
		v.Add(finding.TooLarge, field, "a side has from 1 to %d pixels", MaxImageSide)
		return 0
	}
	return width * height
}

func (v *validator) images() {
	cameras := ByName(v.c.Cameras)
	var cameraPixels, tensorPixels int64
	for _, camera := range v.c.Cameras {
		field := finding.Path("cameras", camera.Name)
		cameraPixels += v.size(camera.Width, camera.Height, field)
		v.stated(camera.Colors, finding.ChannelOrder, field+".colors",
			"in which order does the camera give a pixel's channels?")
	}
	for _, image := range v.c.Images {
		field := finding.Path("images", image.Name)
		unknown := slices.IndexFunc(image.Cameras, func(name string) bool { return cameras[name] == nil })
		switch {
		case len(image.Cameras) == 0 || len(image.Cameras) > 1 && !image.Stacked:
			v.Add(finding.CameraOrder, field, "not stated: which camera is in this tensor?").
				WithHint("give camera, or stack")
		case unknown >= 0:
			v.Add(finding.CameraOrder, field+".cameras", "there is no camera %q", image.Cameras[unknown]).
				WithHint(finding.Suggest(image.Cameras[unknown], Names(v.c.Cameras)))
		case len(Positions(image.Cameras)) < len(image.Cameras):
			v.Add(finding.CameraOrder, field+".cameras", "a camera is listed twice")
		default:
			tensorPixels += int64(len(image.Cameras)) * v.size(image.Width, image.Height, field+".size")
			v.geometry(image, cameras, field)
			v.pixels(image, field)
		}
	}
	if max(cameraPixels, tensorPixels) > MaxPixels {
		v.Add(finding.TooLarge, "images",
			"all cameras together may have %d pixels, and so may all image tensors", MaxPixels)
	} else if len(v.c.Images) > 0 && v.c.Reference != nil {
		v.Add(finding.Invalid, "images",
			"a model that holds its own reference cannot take images, as its priming run has none")
	}
}

func (v *validator) geometry(image *pb.Image, cameras map[string]*pb.Camera, field string) {
	resized := false
	for _, name := range image.Cameras {
		camera := cameras[name]
		resized = resized || camera.Width != image.Width || camera.Height != image.Height
		if image.Resize == pb.Image_CENTER_CROP && (camera.Width < image.Width || camera.Height < image.Height) {
			v.Add(finding.ImageGeometry, field+".size",
				"it is larger than the image of %q, so it cannot be cropped from that", name)
		}
	}
	if resized {
		v.stated(image.Resize, finding.ImageGeometry, field+".resize",
			"a camera has another size than the tensor, so how is its picture resized?")
	} else if image.Resize != pb.Image_RESIZE_UNSTATED {
		v.Add(finding.ImageGeometry, field+".resize", "has no effect: each camera has the tensor's size")
	}
}

func (v *validator) pixels(image *pb.Image, field string) {
	v.stated(image.Layout, finding.ChannelOrder, field+".layout", "do the channels come first or last?")
	v.stated(image.Colors, finding.ChannelOrder, field+".colors", "in which order are the tensor's channels?")
	low, high := Bounds(image.Range)
	switch {
	case image.Range.GetMax() != high || image.Range.GetMin() != low || low >= high:
		v.Add(finding.PixelRange, field+".range", "a range has a lower and a higher end")
	case image.Mean == nil && image.Std == nil && image.NormalizedBy == pb.Side_SIDE_UNSTATED:
	case len(image.Mean) != 3 || len(image.Std) != 3 || slices.Min(image.Std) <= 0:
		v.Add(finding.Normalization, field, "normalising takes both mean and std")
	// No image has a mean outside its range, or one that is all but black in every channel.
	case slices.Min(image.Mean) < low || slices.Max(image.Mean) > high,
		high-low > 100 && slices.Max(image.Std) < (high-low)/200:
		v.Add(finding.PixelRange, field+".range", "the mean %v and the std %v are not those of pixels from %s to %s",
			image.Mean, image.Std, Number(low), Number(high)).
			WithHint("they apply after the range. ImageNet's are for [0, 1]")
	default:
		v.stated(image.NormalizedBy, finding.Normalization, field+".normalized_by",
			"does the controller apply the mean and the std, or does the model do that inside?")
	}
}

func (v *validator) normalization() {
	n := v.c.Normalization
	if n == nil {
		return
	}
	v.stated(n.AppliedBy, finding.Normalization, "normalization.applied_by",
		"does the controller apply the statistics, or does the model do that inside?")
	if len(n.State)+len(n.Action) == 0 {
		v.Add(finding.Normalization, "normalization", "not stated: the statistics of the state and of the action").
			WithHint("lockstep data stats writes a contract that extends this one with them")
	}
	v.statistics("normalization.state", n.State, v.c.PolicyJoints)
	v.statistics("normalization.action", n.Action, Names(v.c.Action.Joints))
}

func (v *validator) statistics(field string, all []*pb.Statistics, joints []string) {
	if len(all) > 0 && !sameNames(Names(all), joints) {
		v.Add(finding.Normalization, field,
			"it has %d joints, which are not the %d that it applies to", len(all), len(joints))
	}
	for _, s := range all {
		if s.Std < 0 || float32(s.Std+v.c.Normalization.Epsilon) <= 0 {
			v.Add(finding.Normalization, field+".std", "that of %q is 0, and is divided by", s.Name).
				WithHint("state the epsilon that training added, or the floor that it raised a deviation to")
			return
		}
	}
}

func (v *validator) data() {
	data := v.c.Training.Data
	if data == nil {
		return
	}
	offset := data.GetLabelOffset()
	if min(data.Hz.GetNumerator(), data.Hz.GetDenominator()) < 1 || max(offset, -offset) > MaxTicks {
		v.Add(finding.Rate, "training.data", "it needs a rate, and a label offset of at most %d ticks", MaxTicks)
	}
	listsValid := v.jointList(data.Grippers, "training.data.grippers") &&
		v.jointList(data.Joints, "training.data.joints")
	if listsValid && len(data.Joints) > 0 {
		for _, joint := range slices.Concat(v.c.PolicyJoints, Names(v.c.Action.Joints)) {
			if !slices.Contains(data.Joints, joint) {
				v.Add(finding.JointOrder, "training.data.joints",
					"it leaves out %q, which the policy reads or drives", joint)
				return
			}
		}
	}
	if v.List == nil {
		v.columns(data)
	}
}

// columns checks that the recordings hold what the labels and the grippers need.
func (v *validator) columns(data *pb.Data) {
	if _, lacking := Labels(v.c); lacking != "" {
		v.Add(finding.ActionMode, "training.data", "no label follows from a recording for %q: "+
			"its scale is 0, or its offset is the last target or a position that is not recorded", lacking)
		return
	}
	state, action := DataJoints(v.c)
	for _, gripper := range data.Grippers {
		if !slices.Contains(state, gripper) || !slices.Contains(action, gripper) {
			v.Add(finding.JointOrder, "training.data.grippers", "%q is not in both columns", gripper)
			return
		}
	}
}
