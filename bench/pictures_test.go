//go:build linux

package bench

import (
	"runtime"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkPictures times a tick of the runtime whose network does nothing with its picture.
func BenchmarkPictures(b *testing.B) {
	const float32Type = 1
	graph := &onnxpb.Graph{
		Input: []*onnxpb.ValueInfo{
			testkit.Tensor("state", float32Type, 1, 1), testkit.Tensor("image", float32Type, 1, 3, 224, 224),
		},
		Output: []*onnxpb.ValueInfo{testkit.Tensor("actions", float32Type, 1, 1)},
		Node:   []*onnxpb.Node{{OpType: new("Identity"), Input: []string{"state"}, Output: []string{"actions"}}},
	}
	pixels := make([]byte, 480*640*3)
	for i := range pixels {
		pixels[i] = byte(i * i)
	}
	for _, library := range []string{"pillow", "opencv", "torch"} {
		b.Run(library, func(b *testing.B) {
			loaded := testkit.Load(b, "testdata/pictures/"+library+".cue")
			path := testkit.Stamp(b, loaded, testkit.Model(b, graph, nil))
			before := heapBytes()
			controller, err := policy.Open(path, policy.Setup{
				Joints: []string{"lift"}, Signals: []string{"joint_pos"}, Simulated: true, WithoutGuards: true,
				Cameras: []policy.Camera{{Name: "top", Width: 640, Height: 480, Colors: policy.RGB}},
			})
			testkit.Must(b, err)
			size := heapBytes() - before
			quickest := time.Hour
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				state := controller.State()
				clear(state.JointPos)
				testkit.Must(b, state.SetImage("top", pixels))
				_, err := controller.Tick(policy.Timing{})
				testkit.Must(b, err)
				quickest = min(quickest, time.Since(start))
			}
			b.ReportMetric(1e3*quickest.Seconds(), "quickest-ms")
			b.ReportMetric(size/1e6, "MB")
		})
	}
}
