package backend_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

// brightness tells apart the pictures of each tick and episode. The second camera's are 100 higher.
func brightness(episode, tick int) float64 { return float64(10 + 30*episode + tick) }

func flat(size int, levels ...float64) (values []float64) {
	for _, value := range levels {
		values = append(values, slices.Repeat([]float64{value}, size)...)
	}
	return values
}

// flatPictures gives a camera that a tick does not need a picture that would be refused.
func flatPictures(episode, tick int) testkit.Values {
	now := brightness(episode, tick)
	pictures := testkit.Values{"left": {1}, "right": {1}, "infrared": {1}, "range": {math.NaN()}}
	if tick < 0 || tick%6 == 0 || tick%6 == 5 {
		pictures["left"], pictures["right"] = flat(12*9*3, now), flat(12*9*3, now+100)
	}
	if tick <= 0 || tick%6 == 2 {
		pictures["infrared"] = flat(8*6, now)
	}
	if tick <= 0 || tick%6 == 0 {
		pictures["range"] = flat(10*7, now/16)
	}
	return pictures
}

func wantedFrames(episode, tick int) testkit.Values {
	now, before := brightness(episode, tick), brightness(episode, tick-1)
	sparse := []float64{now, 0, 0}
	for i := 1; i < 3 && tick >= 6*i; i++ {
		sparse[i] = brightness(episode, tick-6*i)
	}
	return testkit.Values{
		"encoder/pair":   flat(3*9*12, before, now, before+100, now+100),
		"encoder/sparse": flat(3*9*12, sparse...),
		"encoder/held":   flat(6*8, brightness(episode, max(0, tick-4))),
		"encoder/late":   flat(4*5, brightness(episode, max(0, tick-6))/32-1),
	}
}

type sightedRig struct {
	*testkit.Rig
	t *testing.T
}

func (r sightedRig) must(stage ir.StageID, given testkit.Values) testkit.Values {
	r.t.Helper()
	got, refusal := r.Step(stage, given)
	if refusal != "" {
		r.t.Fatalf("stage %d: %s", stage, refusal)
	}
	return got
}

func (r sightedRig) refuses(stage ir.StageID, given testkit.Values, want string) {
	r.t.Helper()
	_, refusal := r.Step(stage, given)
	if !strings.Contains(refusal, want) {
		r.t.Errorf("stage %d gives %q, and not %q", stage, refusal, want)
	}
}

func (r sightedRig) start(episode int) {
	testkit.Must(r.t, r.Reset())
	r.must(ir.Look, flatPictures(episode, -1))
	r.must(ir.WarmUp, nil)
}

func (r sightedRig) checkFrames(episode, ticks int) {
	r.start(episode)
	for tick := range ticks {
		r.must(ir.Observe, nil)
		if slices.Contains([]int{0, 2, 5}, tick%6) {
			// A second look replaces the first.
			r.must(ir.Look, flatPictures(episode+1, tick))
			got := r.must(ir.Look, flatPictures(episode, tick))
			delete(got, "encoder/boxed")
			diff := cmp.Diff(wantedFrames(episode, tick), got, cmpopts.EquateApprox(0, 1e-6))
			if tick%6 == 0 && diff != "" {
				r.t.Fatalf("episode %d, tick %d: %.1000s", episode, tick, diff)
			}
		}
		r.must(ir.Observe+1, nil)
		r.must(ir.Act, nil)
	}
}

// unevenPictures has holes and an infinity in its depth picture.
func unevenPictures() testkit.Values {
	pictures := flatPictures(0, 0)
	for name, picture := range pictures {
		for i := range picture {
			picture[i] = float64(i * i * 37 % 256)
			if name == "range" {
				picture[i] /= 50
			}
		}
	}
	copy(pictures["range"][22:], []float64{math.NaN(), 0, -1, math.Inf(1)})
	return pictures
}

func TestPicturesAreKeptForTheRunsThatSeeThem(t *testing.T) {
	loaded := testkit.Sighted(t, "")
	start := func(t *testing.T, via string) sightedRig {
		return sightedRig{testkit.Start(t, via, loaded.Controller, lower.Caller{Joints: []string{"lift"}}), t}
	}
	uneven := func(r sightedRig) testkit.Values {
		r.start(0)
		r.must(ir.Observe, nil)
		return r.must(ir.Look, unevenPictures())
	}
	want := uneven(start(t, engine.Interpreter))
	testkit.EachEngine(t, func(t *testing.T, via string) {
		r := start(t, via)
		r.checkFrames(0, 20)
		// Tick 20 needs a picture, though no network that takes one runs. A baked graph has no run without pictures.
		if via != "onnx" {
			r.must(ir.Observe, nil)
			r.must(ir.Observe+1, nil)
			r.refuses(ir.Act, nil, "camera infrared gave no picture")
			testkit.Must(t, r.Reset())
			r.refuses(ir.WarmUp, nil, "camera left gave no picture")
		}
		r.checkFrames(1, 8)
		diff := cmp.Diff(want, uneven(r), cmpopts.EquateApprox(0, 1e-6))
		if diff != "" {
			t.Errorf("%.1000s", diff)
		}
		for _, distance := range []float64{0, math.NaN(), 450} {
			pictures := flatPictures(0, 0)
			pictures["range"] = flat(10*7, distance)
			r.refuses(ir.Look, pictures, "camera range has no usable depth picture")
		}
	})
}

func TestDepthThatIsRefusedUnlessTheContractSaysWhatItMeans(t *testing.T) {
	loaded := testkit.Sighted(t, `cameras: range: no_reading: null
		networks: encoder: images: late: {steps: [{scale: 2}], shape: [1, 7, 10]}`)
	r := sightedRig{testkit.Start(t, engine.Interpreter, loaded.Controller, lower.Caller{Joints: []string{"lift"}}), t}
	for want, distance := range map[string]float64{"NaN or negative": math.NaN(), "or negative": -1, "clips": math.Inf(1)} {
		pictures := flatPictures(0, 0)
		pictures["range"][3] = distance
		r.refuses(ir.Look, pictures, want)
	}
}

func TestGoAsksForPicturesOfARealSizeAndAllocatesNothing(t *testing.T) {
	loaded := testkit.Arms(t, testkit.Queue+`
		cameras: top: {width: 640, height: 480}
		images: image: {stack: ["top"], size: {width: 224, height: 224}, resize: "pad"}
		images: image: history: {frames: 2, order: "oldest_first", fill: "first_frame"}`)
	dir := testkit.Generate(t, t.TempDir(), loaded, "policy", "go")
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module policy\ngo 1.22\n"), 0o600))
	testkit.Must(t, os.CopyFS(filepath.Join(dir, "run"), os.DirFS("testdata/sighted")))
	program := exec.Command("go", "run", "-buildvcs=false", "./run")
	program.Dir = dir
	got := testkit.Output(t, program)
	if got != "[0 3 4 7 8] 0" {
		t.Errorf("the ticks that need pictures, and the allocations: %s", got)
	}
}
