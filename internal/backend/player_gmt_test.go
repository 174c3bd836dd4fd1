package backend_test

import (
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// gmtTicks gives GMT's recording as a follower takes it, and the frame that each row of its reference shows.
func gmtTicks(t *testing.T) (ticks []tick, frames [][]int) {
	text := testkit.ReadFile(t, testkit.Shared(t, "peers", "gmt", "trace.jsonl"))
	reader, err := trace.NewReader(strings.NewReader(text), "trace")
	testkit.Must(t, err)
	age := 0
	for line, err := reader.Next(); !errors.Is(err, io.EOF); line, err = reader.Next() {
		read := func(path ...string) []float64 {
			numbers, _ := line.Numbers(path...)
			return numbers
		}
		want := values{"ref.anchor_quat": eachRow(read("ref", "anchor_quat"), 4, scalarLast)}
		for _, name := range []string{"anchor_pos", "anchor_lin_vel", "anchor_ang_vel"} {
			want["ref."+name] = read("ref", name)
		}
		// The six wrists come first, and are not read.
		for row := range slices.Chunk(eachRow(read("ref", "joint_pos"), 23, slices.Reverse), 23) {
			want["ref.joint_pos"] = slices.Concat(want["ref.joint_pos"], slices.Repeat([]float64{math.NaN()}, 6), row)
		}
		if line.Reset {
			age = 0
		}
		var shown []int
		for _, step := range read("ref", "steps") {
			shown = append(shown, age+int(step))
		}
		age++
		frames = append(frames, shown)
		given := values{"root_quat": eachRow(read("root_quat"), 4, scalarLast)}
		ticks = append(ticks, tick{reset: line.Reset, given: given, want: want})
	}
	return ticks, frames
}

func TestGMTsClipGivesItsRecordedReference(t *testing.T) {
	t.Parallel()
	ticks, frames := gmtTicks(t)
	loaded := testkit.LoadText(t, `extends: "lockstep.cue/contract/gmt.cue"
		contract: deployment: guards: margin: "none"`)
	source := testkit.Shared(t, "peers", "gmt", "clip.csv")
	clip, err := motion.ParseCSV([]byte(testkit.ReadFile(t, source)), source, motion.Facts{})
	testkit.Must(t, err)
	clip, err = clip.Resample(big.NewRat(50, 1), motion.NewTarget(loaded.Contract, loaded.ClipColumns()))
	testkit.Must(t, err)
	resampled := testkit.WriteFile(t, "clip.csv", string(clip.CSV()))
	for name, follow := range followers(t, loaded) {
		t.Run(name, func(t *testing.T) {
			path := resampled
			if name == "policy" {
				path = source
			}
			got, err := follow(t, path, ticks)
			testkit.Must(t, err)
			for i, now := range ticks {
				for signal, want := range now.want {
					wantGMTs(t, signal, want, got[i][signal], frames[i])
				}
			}
		})
	}
}

// wantGMTs passes over the rows that fall exactly on one of the source's frames, or on the seam.
// There GMT's float32 clock may pick the frame before.
func wantGMTs(t *testing.T, signal string, want, got []float64, frames []int) {
	t.Helper()
	// GMT's quaternions are off unit length by this much.
	const tolerance = 5e-5
	const lap, ticksToAFrame = 110, 5
	for at, value := range want {
		frame := frames[at*len(frames)/len(want)]
		isTie := frame%lap == 0 || strings.HasSuffix(signal, "_vel") && frame%ticksToAFrame == 0
		if !isTie && !math.IsNaN(value) && !(math.Abs(value-got[at]) <= tolerance) {
			t.Fatalf("%s is %g in frame %d, and GMT has %g", signal, got[at], frame, value)
		}
	}
}
