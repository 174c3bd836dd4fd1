//go:build linux

package bench

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

// BenchmarkJoinedTick times a whole tick of a joined model, with guards, beside the bare runs of the networks that it
// runs, each from its own file. The networks are perceptrons of the usual size, with the contract's tensors.
func BenchmarkJoinedTick(b *testing.B) {
	for name, running := range map[string][]string{"tron1_wheelfoot": {"encoder", "policy"}, "groot_wbc_g1": {"balance"}} {
		b.Run(name, func(b *testing.B) { joinedTick(b, name, running) })
	}
}

func joinedTick(b *testing.B, name string, running []string) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	loaded := testkit.Ready(b, name)
	files := testkit.Perceptrons(b, loaded, 512, 256, 128)
	controller, robot := openSwaying(b, loaded, testkit.Join(b, loaded, files))
	var bare []*network.Network
	for _, name := range running {
		model, err := onnxfile.Read(files[name])
		testkit.Must(b, err)
		expected := stamp.Expect(loaded.Controller).Of(name)
		n, err := network.Open(model, expected.Inputs, expected.Outputs, network.Options{})
		testkit.Must(b, err)
		for _, input := range n.Inputs {
			input.Set(slices.Repeat([]float64{0.1}, input.Size()))
		}
		bare = append(bare, n)
	}
	var ticks, runs []time.Duration
	for b.Loop() {
		controller.Reset()
		ticks = append(ticks, timeBatch(func() {
			_, _ = robot.Read(controller.State())
			_, _ = controller.Tick(policy.Timing{})
		})...)
		testkit.Must(b, controller.Stopped())
		runs = append(runs, timeBatch(func() {
			for _, n := range bare {
				_ = n.Run("")
			}
		})...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(ticks, 0.5), "tick-p50-µs")
	b.ReportMetric(quantile(runs, 0.5), "bare-p50-µs")
	b.ReportMetric(quantile(ticks, 0.5)/quantile(runs, 0.5), "ratio")
}

// timeBatch leaves out the first calls, which find the other side's weights in the cache.
func timeBatch(step func()) []time.Duration {
	times := make([]time.Duration, 60)
	for i := range times {
		start := time.Now()
		step()
		times[i] = time.Since(start)
	}
	return times[len(times)/2:]
}
