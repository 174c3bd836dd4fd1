package picture_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/picture"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/vm"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var (
	allSizes = flag.Bool("all-sizes", false, "compare the resizes at all the sizes that the manual lists")
	only     = flag.String("only", "", `compare only the resizes whose "library filter colors" match this pattern`)
)

type resizeCase struct {
	Library, Filter, Colors string
	From, To                [2]int64
}

func resizeCases() (cases []resizeCase) {
	// They shrink, grow, do both, keep a side, and shrink by 2 and by other whole factors.
	sizes := [][4]int64{
		{64, 48, 23, 22}, {20, 15, 47, 32}, {50, 20, 17, 33}, {106, 58, 87, 58}, {64, 48, 32, 24}, {60, 48, 20, 12},
		{5, 7, 1, 1}, {1, 1, 3, 2},
	}
	if *allSizes {
		sizes = append(sizes, [][4]int64{
			{640, 480, 224, 224}, {640, 480, 224, 168}, {640, 480, 299, 224}, {640, 480, 320, 240}, {640, 480, 160, 120},
			{1280, 720, 224, 126}, {1920, 1080, 96, 96}, {96, 96, 224, 224}, {320, 240, 512, 384}, {640, 480, 512, 512},
		}...)
	}
	for library := pb.Resizing_TORCH; library <= pb.Resizing_OPENCV; library++ {
		for _, filter := range contract.Filters(library) {
			for _, colors := range []string{"rgb", "grey", "depth"} {
				for _, size := range sizes {
					from, to := [2]int64(size[:2]), [2]int64(size[2:])
					cases = append(cases, resizeCase{contract.Word(library), contract.Word(filter), colors, from, to})
				}
			}
		}
	}
	pattern := regexp.MustCompile(*only)
	return slices.DeleteFunc(cases, func(c resizeCase) bool { return !pattern.MatchString(c.name()) })
}

func (c resizeCase) name() string { return c.Library + " " + c.Filter + " " + c.Colors }

// resize runs a case's step on one channel.
func (c resizeCase) resize(plane []float32) []float32 {
	camera := &pb.Camera{Width: c.From[0], Height: c.From[1], Colors: contract.FromWord[pb.Colors](c.Colors)}
	image := &pb.Image{Steps: []*pb.ImageStep{{Resize: &pb.Resizing{
		Width:   c.To[0],
		Height:  c.To[1],
		Filter:  contract.FromWord[pb.Resizing_Filter](c.Filter),
		Library: contract.FromWord[pb.Resizing_Library](c.Library),
	}}}}
	b := ir.NewBuilder()
	port := &ir.Port{DType: ir.Float32, Shape: ir.Shape{int(camera.Height), int(camera.Width), 1}}
	plan := vm.NewPlan(func(*ir.Node) vm.Buffer { return vm.Buffer{Floats: plane} })
	plan.ByRows = true
	result := plan.Value(picture.Steps(b, image, camera, b.Input(ir.Look, port), "plane"))
	plan.Run()
	return result.Floats
}

// tolerance is in levels for bytes, and in metres for a depth picture that lies between 0 and 1 m.
func (c resizeCase) tolerance() float64 {
	rounds := contract.RoundsBytes(contract.FromWord[pb.Resizing_Library](c.Library))
	switch {
	case c.Colors == "depth":
		return 2e-6
	case !rounds:
		return 255 * 2e-6
	case c.Library == "opencv" && c.Filter == "bicubic":
		return 1
	}
	return 0
}

func TestEachResizeAgreesWithItsLibrary(t *testing.T) {
	cases := resizeCases()
	request, err := json.Marshal(cases)
	testkit.Must(t, err)
	// LeRobot brings all three libraries.
	python := testkit.Installed(t, "LOCKSTEP_LEROBOT_PYTHON", "Python with LeRobot")
	command := exec.Command(python, "testdata/libraries.py")
	command.Stdin = bytes.NewReader(request)
	answer := strings.NewReader(testkit.Output(t, command))
	planes := func(size [2]int64, channels int) [][]float32 {
		pixels := make([]float32, int(size[0]*size[1])*channels)
		testkit.Must(t, binary.Read(answer, binary.LittleEndian, pixels))
		planes := make([][]float32, channels)
		for i, value := range pixels {
			planes[i%channels] = append(planes[i%channels], value)
		}
		return planes
	}
	worst := map[string]float64{}
	for _, c := range cases {
		channels := contract.ChannelCount(contract.FromWord[pb.Colors](c.Colors))
		given := planes(c.From, channels)
		greatest := 0.0
		for channel, want := range planes(c.To, channels) {
			for i, got := range c.resize(given[channel]) {
				greatest = max(greatest, math.Abs(float64(got-want[i])))
			}
		}
		if !(greatest <= c.tolerance()) {
			t.Errorf("%v is off by %.3g", c, greatest)
		}
		worst[c.name()] = max(worst[c.name()], greatest)
	}
	for _, name := range slices.Sorted(maps.Keys(worst)) {
		t.Logf("%s: %.2g", name, worst[name])
	}
}
