package contract

import (
	"slices"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Limits on images.
const (
	MaxImageSide = 4096
	// MaxPixels limits all cameras together, and all image tensors together with the frames that are kept for them.
	MaxPixels = 1 << 22
	// MaxImageSteps and MaxKeptFrames are for one tensor.
	MaxImageSteps = 16
	MaxKeptFrames = 256
	// MaxShrink limits by what factor one step makes a side shorter. Up to it, sums of whole numbers are exact.
	MaxShrink = 64
)

// FarthestReading is the distance in metres that some pixel of a depth picture must lie within.
// One in millimetres has none so near.
const FarthestReading = 100

// ChannelCount is the number of values in a pixel.
func ChannelCount(colors pb.Colors) int {
	if colors == pb.Colors_GREY || colors == pb.Colors_DEPTH {
		return 1
	}
	return 3
}

// IsDepth reports whether a camera gives distances, and not bytes.
func IsDepth(camera *pb.Camera) bool { return camera.Colors == pb.Colors_DEPTH }

// CameraShape gives the rows, columns and channels of a camera's picture.
func CameraShape(camera *pb.Camera) []int64 {
	return []int64{camera.Height, camera.Width, int64(ChannelCount(camera.Colors))}
}

// ImageShape is that of an image tensor in the model.
func ImageShape(image *pb.Image) []int64 {
	if len(image.Shape) > 0 {
		return image.Shape
	}
	return imageAxes(image)
}

// imageAxes is the shape of a tensor that states none.
func imageAxes(image *pb.Image) []int64 {
	channels := int64(ChannelCount(image.Colors))
	pixels := []int64{channels, image.Height, image.Width}
	if image.Layout == pb.Image_HWC {
		pixels = []int64{image.Height, image.Width, channels}
	}
	var views []int64
	if frames := len(ImageAges(image)); frames > 1 {
		views = append(views, int64(frames))
	}
	if image.Stacked {
		views = append(views, int64(len(image.Cameras)))
	}
	if image.History.GetLayout() == pb.History_PER_TERM {
		slices.Reverse(views)
	}
	return slices.Concat([]int64{1}, views, pixels)
}

// View is one picture in an image tensor.
type View struct {
	Camera string
	// Place is the picture's in the stack, which may have a camera twice.
	Place int
	// Age is how many ticks before the network's run the picture was taken.
	Age int
}

// Views lists the pictures of a tensor in order.
func Views(image *pb.Image) (views []View) {
	for _, age := range ImageAges(image) {
		for place, camera := range image.Cameras {
			views = append(views, View{camera, place, age})
		}
	}
	if image.History.GetLayout() == pb.History_PER_TERM {
		slices.SortStableFunc(views, func(a, b View) int { return a.Place - b.Place })
	}
	return views
}

// ImageAges gives the age of each of a tensor's frames, in the tensor's order.
func ImageAges(image *pb.Image) []int {
	ages := Ages(image.History)
	for i := range ages {
		ages[i] += int(image.Delay)
	}
	return ages
}

// HasPast reports whether a tensor has a picture of an earlier tick.
func HasPast(image *pb.Image) bool { return image.History != nil || image.Delay > 0 }

// Exposures says on which ticks a tensor takes pictures: the reset tick, and those that some run of its network sees.
type Exposures struct {
	// Interval is the number of ticks from one run to the next.
	Interval int
	// Leads lists how many ticks before the next run a picture is taken. Each is less than the Interval.
	Leads []int
	// Oldest is the greatest age of a frame.
	Oldest int
}

// ExposuresOf is for a network that runs on time.
func ExposuresOf(c *pb.Contract, image *pb.Image) Exposures {
	network, _ := SplitTensorName(c, image.Name)
	return ExposuresEvery(int(RunInterval(c, network)), image)
}

// ExposuresEvery is for a network that may run once in so many ticks.
func ExposuresEvery(interval int, image *pb.Image) Exposures {
	ages := ImageAges(image)
	e := Exposures{Interval: interval, Oldest: slices.Max(ages)}
	// The warm-up gives a picture for every tick, and the frames must lie as close before each later run.
	takesAll := image.History.GetFill() == pb.History_BEFORE_RESET
	for age := range e.Oldest + 1 {
		if takesAll || slices.Contains(ages, age) {
			e.Leads = append(e.Leads, age%interval)
		}
	}
	slices.Sort(e.Leads)
	e.Leads = slices.Compact(e.Leads)
	return e
}

// On reports whether a picture is taken on a tick, which counts from the reset.
func (e Exposures) On(tick int64) bool {
	interval := int64(e.Interval)
	return tick == 0 || slices.Contains(e.Leads, int((interval-tick%interval)%interval))
}

// Since counts the pictures that have been taken by the time of a run, after the one of some age.
func (e Exposures) Since(age int) (count int) {
	for later := range age {
		if slices.Contains(e.Leads, later%e.Interval) {
			count++
		}
	}
	return count
}

// Kept is the number of frames that must be kept, the newest included.
func (e Exposures) Kept() int { return e.Since(e.Oldest) + 1 }

// ImagesOf lists the tensors that have a camera's pictures.
func ImagesOf(c *pb.Contract, camera string) []*pb.Image {
	lacksIt := func(image *pb.Image) bool { return !slices.Contains(image.Cameras, camera) }
	return slices.DeleteFunc(slices.Clone(c.Images), lacksIt)
}
