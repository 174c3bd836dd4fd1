package replay_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// arrayIn reads a little-endian array of a NumPy archive, whose type the caller knows.
func arrayIn[T uint16 | float32](t *testing.T, path, name, dtype string) []T {
	archive, err := zip.OpenReader(path)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, archive.Close()) }()
	file, err := archive.Open(name + ".npy")
	testkit.Must(t, err)
	data, err := io.ReadAll(file)
	testkit.Must(t, err)
	end := 10 + int(binary.LittleEndian.Uint16(data[8:]))
	if !bytes.Contains(data[:end], []byte(dtype)) {
		t.Fatalf("%s", data[:end])
	}
	values := make([]T, len(data[end:])/binary.Size(T(0)))
	_, err = binary.Decode(data[end:], binary.LittleEndian, values)
	testkit.Must(t, err)
	return values
}

const depthWidth, depthHeight = 106, 60

func inMillimetres(raw []uint16) string {
	picture := image.NewGray16(image.Rect(0, 0, depthWidth, depthHeight))
	for i, millimetres := range raw {
		picture.SetGray16(i%depthWidth, i/depthWidth, color.Gray16{millimetres})
	}
	return trace.InlinePicture(picture)
}

func inMetres(raw []uint16) string {
	data := fmt.Appendf(nil, "Pf\n%d %d\n-1.0\n", depthWidth, depthHeight)
	for _, row := range slices.Backward(slices.Collect(slices.Chunk(raw, depthWidth))) {
		for _, millimetres := range row {
			data, _ = binary.Append(data, binary.LittleEndian, float32(millimetres)/1000)
		}
	}
	return "data:image/x-portable-floatmap;base64," + base64.StdEncoding.EncodeToString(data)
}

// parkourWithDepth puts the pictures and the whole tensors of depth.npz into the recording.
// A picture that is spelt as "" is left out.
func parkourWithDepth(t *testing.T, spell func(frame int, raw []uint16) string) string {
	path := testkit.Shared(t, "peers/extreme_parkour_a1/depth.npz")
	raw, tensors := arrayIn[uint16](t, path, "raw_mm", "<u2"), arrayIn[float32](t, path, "tensor", "<f4")
	var text bytes.Buffer
	for line := range strings.Lines(testkit.ReadFile(t, testkit.Shared(t, "peers/extreme_parkour_a1/trace.jsonl"))) {
		var tick map[string]any
		testkit.Must(t, json.Unmarshal([]byte(line), &tick))
		if tick["depth_frame"] != nil {
			frame := int(tick["depth_frame"].(float64))
			tick["inputs"].(map[string]any)["depth"] = tensors[frame*58*87:][:58*87]
			picture := spell(frame, raw[frame*depthWidth*depthHeight:][:depthWidth*depthHeight])
			if picture != "" {
				tick["images"] = map[string]string{"front": picture}
			}
		}
		testkit.Must(t, json.NewEncoder(&text).Encode(tick))
	}
	return text.String()
}

func readyWith(t *testing.T, name, overlay string) *load.Loaded {
	return testkit.LoadText(t, fmt.Sprintf("extends: \"lockstep.cue/contract/%s.cue\"\ncontract: {%s}", name, overlay))
}

func TestParkoursDepthSteps(t *testing.T) {
	run := func(text, overlay string) *replay.Report {
		report, err := replayText(readyWith(t, "extreme_parkour_a1", overlay), text, replay.Defaults())
		testkit.Must(t, err)
		return report
	}
	inTurns := parkourWithDepth(t, func(frame int, raw []uint16) string {
		return []func([]uint16) string{inMillimetres, inMetres}[frame%2](raw)
	})
	report := run(inTurns, "")
	testkit.Must(t, report.Findings.Err())
	t.Logf("inputs %.2g", *report.InputError)
	if !slices.Equal(report.Omissions, []string{replay.TheGains}) {
		t.Errorf("not compared: %q", report.Omissions)
	}
	for _, delay := range []int{0, 10} {
		if run(inTurns, fmt.Sprint("networks: depth_encoder: images: depth: delay: ", delay)).Findings == nil {
			t.Errorf("a delay of %d passes too", delay)
		}
	}
	withGap := parkourWithDepth(t, func(frame int, raw []uint16) string {
		if frame == 3 {
			return ""
		}
		return inMetres(raw)
	})
	report = run(withGap, "")
	if report.Findings != nil || !slices.Contains(report.Omissions, "inputs.depth_encoder/depth on 2 of 12 ticks") {
		t.Errorf("%v; not compared: %q", report.Findings, report.Omissions)
	}
}

func TestOtherPicturesFailTheRecordings(t *testing.T) {
	for _, c := range []struct{ name, overlay, want string }{
		{"lerobot_diffusion", `images: "observation.images": history: stride: 8`, "camera front at t-8"},
		{"lerobot_diffusion", `images: "observation.images": history: layout: "per_term"`, "camera front"},
		{"openpi_pi0_aloha", `images: "image/base_0_rgb": {size: null, resize: null, steps: [{resize: {
			width: 16, height: 16, filter: "bilinear", library: "torch_antialias", fit: "pad", anchor: "center", pad_value: 0
		}}, {round: "nearest"}]}`, "camera cam_high"},
	} {
		text := testkit.ReadFile(t, testkit.Shared(t, "peers", c.name, "trace.jsonl"))
		report, err := replayText(readyWith(t, c.name, c.overlay), text, replay.Defaults())
		testkit.Must(t, err)
		testkit.WantError(t, report.Findings.Err(), c.want)
	}
}

func TestImagesHaveAToleranceOfTheirOwn(t *testing.T) {
	made, err := vectors.Make(testkit.Arms(t, "").Controller, vectors.Options{})
	testkit.Must(t, err)
	const darker = `images: image: mean: [0.487, 0.456, 0.406]`
	passes := func(overlay string, tolerance *float64) bool {
		options := replay.Defaults()
		options.ImageTolerance = tolerance
		report, err := replayText(testkit.Arms(t, overlay), string(made), options)
		testkit.Must(t, err)
		return report.Findings == nil
	}
	if passes(darker, nil) || passes(darker, new(0.001)) || !passes(darker, new(0.01)) {
		t.Error("a mean that is half a level off must pass only the wider tolerance")
	}
	if passes(darker+", inputs: qpos: clip: 0.001", new(100.0)) {
		t.Error("the tolerance of images excuses another input")
	}
}
